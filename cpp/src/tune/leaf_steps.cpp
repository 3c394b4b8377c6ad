#include "tune/leaf_steps.hpp"

#include <algorithm>

#include "base/number.hpp"

namespace bagwood {
namespace {

/// Far from the optimum, Newton's step on the log loss overshoots.
constexpr double kLongestStep = 4;

struct Bounds {
  double lower = -kLongestStep;
  double upper = kLongestStep;
};

void add_up(const std::vector<RoutedNode>& nodes, std::size_t width, Derivatives* sums) {
  for (std::size_t node = nodes.size(); node-- > 0;) {
    if (nodes[node].is_leaf()) continue;
    const Derivatives* left = sums + (node + 1) * width;
    const Derivatives* right = sums + nodes[node].right * width;
    for (std::size_t k = 0; k < width; ++k) {
      sums[node * width + k] = {left[k].residual + right[k].residual,
                                left[k].curvature + right[k].curvature};
    }
  }
}

/// Every node's steps, from the root down.
std::vector<double> shrunk_steps(const std::vector<RoutedNode>& nodes, const Derivatives* sums,
                                 const StepRules& rules, std::vector<double>& gains) {
  const std::size_t width = rules.width;
  std::vector<double> steps(nodes.size() * width);
  std::vector<Bounds> bounds(nodes.size());
  const auto fit = [&](std::size_t node, std::size_t parent) {
    const auto [lower, upper] = bounds[node] = bounds[parent];
    double gain = 0;
    for (std::size_t k = 0; k < width; ++k) {
      const auto [residual, curvature] = sums[node * width + k];
      const double before = steps[parent * width + k];
      const double change = (residual - curvature * before) / (curvature + rules.shrinkage);
      steps[node * width + k] = std::min(std::max(before + change, lower), upper);
      gain += curvature * change * change;
    }
    return gain;
  };
  fit(0, 0);
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const auto [right, feature, begin, end] = nodes[node];
    if (nodes[node].is_leaf()) continue;
    gains[feature] += rules.rate * (fit(node + 1, node) + fit(right, node));
    const int direction = feature < rules.monotonic.size() ? rules.monotonic[feature] : 0;
    if (direction == 0) continue;
    const std::size_t low = direction > 0 ? node + 1 : right;
    const std::size_t high = direction > 0 ? right : node + 1;
    const double middle = (steps[low] + steps[high]) / 2;
    bounds[low].upper = bounds[high].lower = middle;
    steps[low] = std::min(steps[low], middle);
    steps[high] = std::max(steps[high], middle);
  }
  return steps;
}

}  // namespace

std::size_t steps_per_leaf(std::size_t width) { return std::min<std::size_t>(width, 4); }

std::vector<Step> find_steps(const std::vector<RoutedNode>& nodes, std::vector<Derivatives>& sums,
                             const StepRules& rules, std::vector<double>& gains) {
  const std::size_t width = rules.width;
  const std::size_t kept = steps_per_leaf(width);
  add_up(nodes, width, sums.data());
  const std::vector<double> steps = shrunk_steps(nodes, sums.data(), rules, gains);

  std::vector<Step> found(nodes.size() * kept);
  std::vector<double> worth(width);
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (!nodes[node].is_leaf()) continue;
    for (std::size_t k = 0; k < width; ++k) {
      worth[k] = steps[node * width + k] * sums[node * width + k].residual;
    }
    for (std::size_t i = 0; kept < width && i < kept; ++i) {
      *std::max_element(worth.begin(), worth.end()) = -kInfinity;
    }
    Step* next = &found[node * kept];
    for (std::uint32_t k = 0; k < width; ++k) {
      if (kept == width || worth[k] == -kInfinity)
        *next++ = {k, rules.rate * steps[node * width + k]};
    }
  }
  return found;
}

}  // namespace bagwood
