#include "kinds/leaf_targets.hpp"

#include <algorithm>
#include <functional>

namespace bagwood {

void TreeTargets::add_leaf(std::vector<Keyed<std::uint32_t>>& rows,
                           const std::vector<double>& weights) {
  const auto differs = [first = rows[0].key](auto row) { return row.key != first; };
  if (std::none_of(rows.begin(), rows.end(), differs)) return codes_.push_back(rows[0].key);

  const std::size_t size = rows.size();
  rows.resize(2 * size);
  const Keyed<std::uint32_t>* sorted = radix_sort(rows.data(), rows.data() + size, size);
  double total = 0;
  for (std::size_t i = 0; i < size; ++i) {
    total += weights[sorted[i].index];
    if (i + 1 < size && sorted[i + 1].key == sorted[i].key) continue;
    ranks_.push_back(sorted[i].key);
    shares_.push_back(total);
  }
  for (std::size_t i = starts_.back(); i < shares_.size(); ++i) shares_[i] /= total;
  codes_.push_back(kMixed + static_cast<std::uint32_t>(starts_.size() - 1));
  starts_.push_back(static_cast<std::uint32_t>(ranks_.size()));
}

void TreeTargets::write(Writer& writer) const {
  writer.array(codes_);
  writer.array(starts_);
  writer.array(ranks_);
  writer.array(shares_);
}

void TreeTargets::read(Reader& reader, std::size_t leaves, std::size_t distinct_targets) {
  codes_ = reader.array<std::uint32_t>();
  starts_ = reader.array<std::uint32_t>();
  ranks_ = reader.array<std::uint32_t>();
  shares_ = reader.array<double>();
  const auto ascends = [](auto begin, auto end) {
    return std::adjacent_find(begin, end, std::greater_equal<>()) == end;
  };
  expect(codes_.size() == leaves && !starts_.empty() && starts_.front() == 0 &&
             ascends(starts_.begin(), starts_.end()) && starts_.back() == ranks_.size() &&
             shares_.size() == ranks_.size(),
         "a tree's targets do not suit its leaves");
  bool sound = true;
  for (const std::uint32_t code : codes_) {
    sound &= code < kMixed ? code < distinct_targets : code - kMixed < starts_.size() - 1;
  }
  for (std::size_t mixed = 0; mixed + 1 < starts_.size(); ++mixed) {
    const std::uint32_t first = starts_[mixed];
    const std::uint32_t last = starts_[mixed + 1] - 1;
    sound &= ascends(&ranks_[first], &ranks_[last] + 1) && ranks_[last] < distinct_targets &&
             shares_[first] >= 0 && shares_[last] == 1;
    for (std::uint32_t i = first; i < last; ++i) sound &= shares_[i] <= shares_[i + 1];
  }
  expect(sound, "a leaf's targets are out of range or order");
}

void TreeTargets::index_cells(int cell_shift, std::uint32_t cells) {
  for (const std::uint32_t& code : codes_) {
    const LeafDistribution own = leaf(code);
    middle_ranks_.push_back(own.ranks[own.size / 2]);
  }
  if (cells == 1) return;
  tables_.assign(starts_.size() - 1, kNoTable);
  for (std::uint32_t mixed = 0; mixed < tables_.size(); ++mixed) {
    const std::uint32_t code = kMixed + mixed;
    const LeafDistribution own = leaf(code);
    if (own.size < cells / 4) continue;
    tables_[mixed] = entries_below_cell_.size();
    for (std::uint32_t cell = 0, entry = 0; cell <= cells; ++cell) {
      while (entry < own.size && own.ranks[entry] >> cell_shift < cell) ++entry;
      entries_below_cell_.push_back(entry);
      share_below_cell_.push_back(own.share_before(entry));
    }
  }
}

/// The cells take about half as much memory as the entries, and at most four times as much.
void LeafTargets::index() {
  constexpr double kFewestCells = 16;
  constexpr double kMostCells = 2048;
  double entries = 0;
  double squares = 0;
  for (const TreeTargets& tree : trees) {
    const std::vector<std::uint32_t>& starts = tree.starts();
    entries += starts.back();
    for (std::size_t i = 1; i < starts.size(); ++i) {
      const double size = starts[i] - starts[i - 1];
      squares += size * size;
    }
  }
  typical_size = entries > 0 ? squares / entries : 1;
  const double wanted = std::min(typical_size / 2, kMostCells);
  const std::size_t last = values.size() - 1;
  cell_shift = bit_width(wanted < kFewestCells ? last : last / static_cast<std::size_t>(wanted));
  cells = static_cast<std::uint32_t>(last >> cell_shift) + 1;
  if (typical_size < kLargeLeaf) return;
  for (TreeTargets& tree : trees) tree.index_cells(cell_shift, cells);
  matrix = LeafMatrix::of(trees, values.size());
}

}  // namespace bagwood
