// From a node's labels to the sufficient statistics that suit them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "split/class_runs.hpp"
#include "split/class_stats.hpp"
#include "split/pair_stats.hpp"
#include "split/search.hpp"

BAGWOOD_KERNEL_BEGIN

/// Whether there are several outputs, of two classes each.
inline bool has_yes_or_no_outputs(const Shape& shape) {
  const auto is_two = [](std::uint32_t classes) { return classes == 2; };
  return shape.outputs > 1 && std::all_of(shape.classes.begin(), shape.classes.end(), is_two);
}

/// In each output, the later class counts as 1 and the earlier as 0.
template <class Sum, bool SeveralOutputs>
BAGWOOD_INLINE PairStats<Sum, SeveralOutputs> two_class_stats(const NodeRows& node,
                                                              SearchSpace& space) {
  const Weights<Sum> weights(node, space.data, space.scratch);
  const std::size_t outputs = SeveralOutputs ? space.data.shape().outputs : 1;
  const std::size_t end = padded(node.size());
  const std::int32_t last_of_first_class = node.tags[0] | space.data.count_mask();
  Sum* const pairs = space.scratch.take<Sum>(2 * outputs * end + 1 + outputs);
  Sum* const totals = pairs + 2 * outputs * end;
  for (std::size_t output = 0; output < outputs; ++output) {
    const std::int32_t* labels = SeveralOutputs ? space.data.labels(output) : nullptr;
    Lanes<Sum> all{};
    Lanes<Sum> later{};
    for (std::size_t i = 0; i < end; i += kLanes) {
      const Ints is_later =
          output == 0 ? load(node.tags + i) > last_of_first_class
                      : -(make_lanes([&](int lane) { return labels[node.rows[i + lane]]; }) & 1);
      const Lanes<Sum> weight = weights.of_rows(static_cast<int>(i));
      const Lanes<Sum> if_later = keep(is_later, weight);
      store_pairs(pairs + 2 * (output * end + i), weight, if_later);
      all += weight;
      later += if_later;
    }
    totals[0] = total(all);
    totals[1 + output] = total(later);
  }
  return {space.scratch, {pairs, node.size(), 0}, static_cast<int>(outputs),
          totals,        {weights.unit()},        {0, 1}};
}

/// Numbers the classes of the outputs after the first from `classes` on, and adds up their
/// weights. Returns the number of classes in all.
template <class Sum>
int number_later_outputs(const NodeRows& node, SearchSpace& space, const Sum* weights,
                         std::int32_t* numbers, int classes, Sum* totals) {
  std::vector<std::int32_t>& local = space.local_classes;
  local.resize(space.data.shape().width(), -1);
  const int end = padded(node.size());
  for (std::size_t output = 1; output < space.data.shape().outputs; ++output) {
    const std::int32_t* labels = space.data.labels(output);
    for (int i = 0; i < end; ++i) {
      std::int32_t& number = local[labels[node.rows[i]]];
      if (number < 0) totals[1 + (number = classes++)] = 0;
      totals[1 + number] += weights[i];
      numbers[output * end + i] = number;
    }
    for (int i = 0; i < end; ++i) local[labels[node.rows[i]]] = -1;
  }
  return classes;
}

template <class Sum>
BAGWOOD_INLINE ClassStats<Sum> class_stats(const NodeRows& node, SearchSpace& space) {
  Scratch& scratch = space.scratch;
  const Weights<Sum> node_weights(node, space.data, scratch);
  const int end = padded(node.size());
  const std::size_t outputs = space.data.shape().outputs;
  Sum* weights = scratch.take<Sum>(end);
  auto* numbers = scratch.take<std::int32_t>(outputs * end);
  Sum* totals = scratch.take<Sum>(1 + std::min(outputs * end, space.data.shape().width()));

  // Most vectors lie within one run of a class. One that does not is taken again for the next.
  const int shift = space.data.label_shift();
  int first_classes = 0;
  totals[0] = 0;
  for (int first = 0, row = 0; row < node.size(); ++first_classes) {
    const std::int32_t label = node.tags[row] >> shift;
    const std::int32_t last_tag = node.tags[row] | space.data.count_mask();
    const Ints in_run = load(node.tags + first) >> shift >= label;
    store(numbers + first, in_run ? splat(first_classes) : load(numbers + first));
    Lanes<Sum> weight = node_weights.of_rows(first);
    store(weights + first, weight);
    weight = keep(in_run, weight);
    Lanes<Sum> run{};
    while (first + kLanes < end && node.tags[first + kLanes] <= last_tag) {
      run += weight;
      first += kLanes;
      weight = node_weights.of_rows(first);
      store(weights + first, weight);
      store(numbers + first, splat(first_classes));
    }
    const Ints not_later = load(node.tags + first) <= last_tag;
    totals[0] += totals[1 + first_classes] = total(run + keep(not_later, weight));
    row = first + count_lanes(to_bits(not_later));
    first = row & -kLanes;
  }

  const int classes =
      outputs == 1 ? first_classes
                   : number_later_outputs(node, space, weights, numbers, first_classes, totals);
  return {scratch,
          {weights, numbers, node.size()},
          {static_cast<int>(outputs), classes, first_classes},
          totals,
          {node_weights.unit()}};
}

template <template <class> class Criterion, class Sum, bool SeveralOutputs = false>
BAGWOOD_NOINLINE bool search_two_classes(const NodeRows& node, SearchSpace& space, Split& split) {
  return search_sums<Criterion>(two_class_stats<Sum, SeveralOutputs>(node, space), 2, node, space,
                                split);
}

template <template <class> class Criterion, class Sum>
BAGWOOD_NOINLINE bool search_classes(const NodeRows& node, SearchSpace& space, Split& split) {
  return search_sums<Criterion>(class_stats<Sum>(node, space), 1, node, space, split);
}

template <template <class> class Criterion>
BAGWOOD_INLINE bool find_class_split(const NodeRows& node, SearchSpace& space, Split& split) {
  const bool counted = space.data.real_weights() == nullptr;
  if (has_two_classes(node.tags, node.size(), space.data)) {
    return counted ? search_two_classes<Criterion, std::int32_t>(node, space, split)
                   : search_two_classes<Criterion, double>(node, space, split);
  }
  return counted ? search_classes<Criterion, std::int32_t>(node, space, split)
                 : search_classes<Criterion, double>(node, space, split);
}

BAGWOOD_KERNEL_END
