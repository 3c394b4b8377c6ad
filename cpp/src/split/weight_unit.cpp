#include "split/weight_unit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/bits.hpp"

namespace bagwood {
namespace {

/// Any number is within rounding of some fraction with a much larger denominator than this.
constexpr double kMostParts = 0x1p20;

/// To within a few roundings.
bool is_whole(double value) { return std::abs(value - std::floor(value + 0.5)) <= value * 0x1p-49; }

/// The least whole factor that makes `value` whole, from its continued fraction; or one above
/// kMostParts.
double denominator(double value) {
  double previous = 0;
  double current = 1;
  for (double rest = value; current <= kMostParts && !is_whole(value * current);) {
    rest = 1 / (rest - std::floor(rest));
    previous = std::exchange(current, std::floor(rest) * current + previous);
  }
  return current;
}

}  // namespace

double common_unit(const double* weights, const std::int32_t* rows, int size, double most_units) {
  double least = weights[rows[0]];
  double greatest = least;
  for (int i = 1; i < size; ++i) {
    least = std::min(least, weights[rows[i]]);
    greatest = std::max(greatest, weights[rows[i]]);
  }
  const auto fits = [&](double parts) {
    return parts <= kMostParts && greatest / least * parts <= most_units;
  };
  double parts = 1;  // Of the least weight.
  for (int i = 0; i < size && fits(parts); ++i)
    parts *= denominator(weights[rows[i]] / least * parts);
  return fits(parts) && std::isnormal(least / parts) ? least / parts : 0;
}

double to_common_unit(double* weights, const std::int32_t* rows, int size, double most_units) {
  if (size == 0) return 1;
  if (const double unit = common_unit(weights, rows, size, most_units); unit > 0) {
    for (int i = 0; i < size; ++i) weights[rows[i]] = std::floor(weights[rows[i]] / unit + 0.5);
    return unit;
  }
  double greatest = 0;
  for (int i = 0; i < size; ++i) greatest = std::max(greatest, weights[rows[i]]);
  const double unit = greatest * scale_to_bits(greatest, 1);  // From 1 to 2.
  constexpr std::uint64_t kDropped = 0x1ff;
  for (int i = 0; i < size; ++i) {
    const auto bits = bit_cast<std::uint64_t>(weights[rows[i]] / unit);
    weights[rows[i]] = bit_cast<double>(std::max((bits + kDropped / 2) & ~kDropped, kDropped + 1));
  }
  return unit;
}

}  // namespace bagwood
