#pragma once

#include "bagwood/train.hpp"
#include "bindings.hpp"

namespace bagwood::python {

/// Targets, with an owner for their array.
class OwnedTargets {
 public:
  OwnedTargets(const py::array& y, const std::vector<std::uint32_t>& classes) {
    if (y.ndim() != 2) throw InvalidData("Expected y as rows by outputs");
    targets_ = {nullptr, nullptr, static_cast<std::size_t>(y.shape(0)),
                static_cast<std::size_t>(y.shape(1)), classes};
    if (classes.empty()) {
      targets_.values = values_.emplace(y).data();
    } else {
      targets_.labels = labels_.emplace(y).data();
    }
  }

  const Targets& view() const { return targets_; }

 private:
  std::optional<Array<std::int32_t>> labels_;
  std::optional<Array<double>> values_;
  Targets targets_;
};

}  // namespace bagwood::python
