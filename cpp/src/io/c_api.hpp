// What the files of the C interface share.
#pragma once

#include <exception>
#include <filesystem>
#include <utility>

#include "bagwood/bagwood.h"
#include "bagwood/error.hpp"
#include "bagwood/model.hpp"
#include "base/check.hpp"

struct bagwood_model {  // NOLINT(readability-identifier-naming)
  bagwood::Model model;
};

struct bagwood_table {  // NOLINT(readability-identifier-naming)
 public:
  explicit bagwood_table(bagwood::Table numbers) : view_(std::move(numbers)) {}
  explicit bagwood_table(bagwood::OwnedTable rows)
      : owned_(std::move(rows)), view_(owned_.table()) {}

  const bagwood::Table& table() const { return view_; }

 private:
  bagwood::OwnedTable owned_;
  bagwood::Table view_;
};

namespace bagwood {

/// Keeps the message for bagwood_last_error(), and returns the code.
int report(const std::exception& error, int code);

/// Makes the call if no argument is null, and turns any exception into a code.
template <class Call>
int guarded(bool has_arguments, const Call& call) noexcept {
  try {
    require<InvalidData>(has_arguments, "An argument is null");
    call();
    return 0;
  } catch (const std::invalid_argument& error) {
    return report(error, BAGWOOD_BAD_INPUT);
  } catch (const FormatError& error) {
    return report(error, BAGWOOD_BAD_FORMAT);
  } catch (const std::filesystem::filesystem_error& error) {
    return report(error, BAGWOOD_BAD_FILE);
  } catch (const std::exception& error) {
    return report(error, BAGWOOD_FAILED);
  }
}

}  // namespace bagwood
