#include <algorithm>
#include <cmath>

#include "bagwood/error.hpp"
#include "bagwood/sampler.hpp"
#include "base/bits.hpp"
#include "base/check.hpp"

namespace bagwood {

std::size_t Amount::of(std::size_t total, const char* name) const {
  const auto whole = static_cast<double>(total);
  double amount = value;
  if (rule == Rule::count) {
    require<InvalidOption>(value >= 1, "The '", name, "' parameter must be at least 1, got ",
                           value);
  } else if (rule == Rule::fraction) {
    require<InvalidOption>(value > 0 && std::isfinite(value), "The '", name,
                           "' parameter must be above 0 and finite as a fraction, got ", value);
    amount = value * whole;
  } else if (rule == Rule::sqrt) {
    amount = std::sqrt(whole);
  } else if (rule == Rule::log2) {
    amount = bit_width(total) - 1;
  } else {
    amount = whole / 3;
  }
  return static_cast<std::size_t>(std::clamp(amount, 1.0, 0x1p62));
}

}  // namespace bagwood
