#include "kinds/intervals.hpp"

#include <algorithm>
#include <cmath>

#include "kinds/quantile_search.hpp"

namespace bagwood {

std::vector<Anchors> find_anchors(const LeafTargets& leaves, const Batch& batch, double level,
                                  const Execution& execution) {
  std::vector<double> found(3 * batch.table.rows());
  find_quantiles(leaves, batch, {level, 0.5, 1 - level}, found.data(), execution);
  std::vector<Anchors> anchors(batch.table.rows());
  for (std::size_t row = 0; row < anchors.size(); ++row) {
    anchors[row] = {found[3 * row], found[3 * row + 1], found[3 * row + 2]};
  }
  return anchors;
}

Calibration Calibration::read(Reader& reader) {
  Calibration own{reader.take<Family>(), reader.take<double>(),        reader.take<double>(),
                  reader.take<double>(), reader.take<std::uint64_t>(), reader.array<double>()};
  own.check();
  return own;
}

void Calibration::check() const {
  const auto is_finite = [](double score) { return std::isfinite(score); };
  expect(family <= Family::format_2 && row_mass > 0 && row_mass <= 1 && least_tail >= 0 &&
             least_tail <= 0.5 && least_reach >= 0 && units <= scores.size() &&
             std::all_of(scores.begin(), scores.end(), is_finite) &&
             std::is_sorted(scores.begin(), scores.end()),
         "the calibration of its intervals is out of range");
}

void Calibration::write(Writer& writer) const {
  writer.put(family);
  writer.put(row_mass);
  writer.put(least_tail);
  writer.put(least_reach);
  writer.put(units);
  writer.array(scores);
}

double Calibration::score_for(double coverage) const {
  constexpr double kRounding = 1 - 1e-12;
  require<InvalidOption>(coverage > 0 && coverage < 1,
                         "The 'coverage' parameter must be between 0 and 1, got ", coverage);
  require<InvalidData>(units > 0, "An interval is calibrated on out-of-bag rows, and there were ",
                       "none. Fit with bootstrap=True, and draw the copies of a row as one group");
  const auto count = static_cast<double>(units);
  const double needed = std::ceil(coverage * (count + 1) * kRounding);
  require<InvalidOption>(needed <= count, "A 'coverage' of ", coverage, " needs at least ",
                         std::ceil(coverage / (1 - coverage) * (1 - 1e-9)),
                         " out-of-bag rows to calibrate on, but there were ", units,
                         units < scores.size() ? ", counting a group or a row's copies once" : "");
  const double rows = std::ceil(needed / count * static_cast<double>(scores.size()) * kRounding);
  return scores[static_cast<std::size_t>(rows) - 1];
}

void Calibration::find_intervals(const LeafTargets& leaves, const Batch& batch, double coverage,
                                 double* ends, const Execution& execution) const {
  const double score = score_for(coverage);
  const bool is_stretched = family != Family::tails;
  const bool is_format_2 = family == Family::format_2;
  const double tail = std::max(-score, least_tail);
  const double level =
      is_stretched ? kStretchedLevel
                   : std::clamp(level_of(tail, static_cast<double>(batch.forest.size())), 0.0, 0.5);

  // A new target is outside the range of n earlier ones twice in n + 1 times. Intervals keep to
  // that range only where this is a small part of what they may miss.
  const bool keeps_to_range =
      is_format_2 || static_cast<double>(units + 1) * (1 - coverage) >= 2 * 20;
  const double least = leaves.values.front();
  const double lowest = keeps_to_range ? least : (least >= 0 ? 0 : -kInfinity);
  const double highest = keeps_to_range ? leaves.values.back() : kInfinity;

  // The margin keeps a target inside the interval of its own score, whatever the rounding. Where
  // all targets are whole numbers, a fraction at an end would cover nothing more.
  const double push = std::max(score, 0.0) * (is_format_2 ? 1 : 1 + 1e-9);
  const auto is_whole = [](double value) { return std::floor(value) == value; };
  const bool rounds =
      !is_format_2 && push > 0 && std::all_of(leaves.values.begin(), leaves.values.end(), is_whole);
  for (const auto [low, median, high] : find_anchors(leaves, batch, level, execution)) {
    const double start = (is_stretched ? median : low) - push * (median - low + least_reach);
    const double end = (is_stretched ? median : high) + push * (high - median + least_reach);
    *ends++ = std::max(lowest, rounds ? std::ceil(start) : start);
    *ends++ = std::min(highest, rounds ? std::floor(end) : end);
  }
}

}  // namespace bagwood
