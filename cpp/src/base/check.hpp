// Throwing an error with a message built from parts.
#pragma once

#include <locale>
#include <sstream>

namespace bagwood {

template <class Error, class... Parts>
[[noreturn]] __attribute__((cold, noinline)) void fail(const Parts&... parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  message.precision(12);
  (message << ... << parts);
  throw Error(message.str());
}

template <class Error, class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail<Error>(parts...);
}

}  // namespace bagwood
