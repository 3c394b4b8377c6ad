// Partial dependence. The rows and the grid go down a tree together: a split on a column of the
// grid divides that axis's points and passes all the rows to both sides, and any other split
// divides the rows. So a leaf is reached by exactly every pairing of the rows and the points that
// arrive there.

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>

#include "bagwood/error.hpp"
#include "bagwood/explain.hpp"
#include "base/check.hpp"
#include "data/cells.hpp"
#include "explain/row_splitter.hpp"
#include "score/kind.hpp"

namespace bagwood {
namespace {

/// The rows, and the points of two axes. A grid of one column has a second axis of one point.
constexpr std::size_t kLists = 3;

using Lists = std::array<Span<std::uint32_t>, kLists>;

struct Grid {
  Grid(const Shape& shape, const std::vector<GridAxis>& axes) {
    require<InvalidOption>(axes.size() == 1 || axes.size() == 2,
                           "Partial dependence takes one or two columns, got ", axes.size());
    require<InvalidOption>(axes.size() == 1 || axes[0].column != axes[1].column,
                           "Partial dependence takes two different columns");
    static constexpr double kZero = 0;
    for (const GridAxis& axis : axes) {
      require<InvalidOption>(axis.column < shape.features, "The model has no column ", axis.column);
      require<InvalidOption>(axis.size >= 1 && axis.size <= kMaxCategories + 1, "Column ",
                             axis.column, " needs from 1 to ", kMaxCategories + 1, " grid points");
      std::vector<Column> cells(shape.features, {&kZero, Type::f64, 0});
      cells[axis.column] = axis.values;
      tables.push_back(Table::of_columns(std::move(cells), axis.size));
      columns.push_back(axis.column);
      points *= axis.size;
    }
  }

  std::size_t last_size() const { return tables.size() == 2 ? tables[1].rows() : 1; }

  std::vector<Table> tables;  ///< For each axis, a row for each point.
  std::vector<std::size_t> columns;
  std::size_t points = 1;
};

/// One thread's means of taking a block of rows, with the grid, through one tree after another.
class GridWalk {
 public:
  GridWalk(const Forest& forest, const Table& table, const Grid& grid, Voting voting)
      : forest_(forest),
        grid_(grid),
        kind_(kind_of(forest)),
        adder_(forest, voting),
        leaf_sums_(kind_.moments() > 0 ? kind_.moments() : forest.shape().width()) {
    splitters_.emplace_back(table, forest.shape());
    lists_[2] = {0};
    for (const Table& axis : grid.tables) {
      splitters_.emplace_back(axis, forest.shape());
      encode(splitters_.size() - 1, 0, axis.rows());
    }
  }

  /// How many sums a row has at each point.
  std::size_t sums() const { return leaf_sums_.size(); }

  void encode_rows(std::size_t first, std::size_t count) { encode(0, first, count); }

  /// Calls add(lists, index, value) for each leaf, and each of its sums that is not 0.
  template <class Add>
  void walk(std::size_t index, Worker& worker, const Add& add) {
    const Tree& tree = forest_.tree(index);
    for (RowSplitter& splitter : splitters_) splitter.use(tree);
    Task task{tree.nodes.data, {span_of(lists_[0]), span_of(lists_[1]), span_of(lists_[2])}};
    for (std::size_t leaves = 1;; ++leaves) {
      while (!task.node->is_leaf()) split(tree, task);
      const std::uint32_t only_row = 0;
      kind_.add(adder_, {index, 1, {0, 1}, {&only_row, 1}, &task.node}, leaf_sums_.data(), sums());
      for (std::size_t i = 0; i < leaf_sums_.size(); ++i) {
        if (leaf_sums_[i] != 0) add(task.lists, i, std::exchange(leaf_sums_[i], 0));
      }
      if (leaves % 1024 == 0 || waiting_.empty()) worker.check();
      if (waiting_.empty()) return;
      task = waiting_.back();
      waiting_.pop_back();
    }
  }

 private:
  /// The walk reorders a task's lists, but only within the spans of those that are waiting.
  struct Task {
    const Node* node;
    Lists lists;
  };

  void encode(std::size_t list, std::size_t first, std::size_t count) {
    splitters_[list].encode(first, count);
    lists_[list].resize(count);
    std::iota(lists_[list].begin(), lists_[list].end(), 0);
    spare_.resize(std::max(spare_.size(), count));
  }

  /// Moves the task to a child that something reaches, and leaves any other waiting.
  BAGWOOD_INLINE void split(const Tree& tree, Task& task) {
    const std::size_t column = column_at(tree, forest_.shape(), *task.node);
    std::size_t list = 0;
    for (std::size_t axis = 0; axis < grid_.columns.size(); ++axis) {
      list = grid_.columns[axis] == column ? axis + 1 : list;
    }
    const Span<std::uint32_t> all = task.lists[list];
    const RowSplitter::Question question =
        splitters_[list].ask(*task.node, all.size, [&](std::size_t i) { return all[i]; });
    std::uint32_t* const items = lists_[list].data() + (all.data - lists_[list].data());
    std::uint32_t* const spare = spare_.data();
    std::size_t right = 0;
    for (std::size_t i = 0; i < all.size; ++i) {
      const std::uint32_t item = items[i];
      items[i - right] = spare[right] = item;
      right += static_cast<std::size_t>(question.goes_right(item));
    }
    const std::size_t left = all.size - right;
    std::copy_n(spare, right, items + left);
    task.node = left_child(tree, forest_.shape(), task.node) + (left == 0 ? 1 : 0);
    if (left == 0 || right == 0) return;
    waiting_.push_back({task.node + 1, task.lists});
    waiting_.back().lists[list] = {items + left, right};
    task.lists[list].size = left;
  }

  const Forest& forest_;
  const Grid& grid_;
  const ForestKind& kind_;
  LeafAdder adder_;
  std::vector<double> leaf_sums_;
  std::deque<RowSplitter> splitters_;
  std::array<std::vector<std::uint32_t>, kLists> lists_;
  std::vector<std::uint32_t> spare_;
  std::vector<Task> waiting_;
};

/// Calls add(first, count) for the runs of neighbouring points that the lists pair.
template <class Add>
BAGWOOD_INLINE void for_each_run(const Lists& lists, std::size_t last_size, const Add& add) {
  const bool is_one_axis = last_size == 1;
  const Span<std::uint32_t> inner = lists[is_one_axis ? 1 : 2];
  for (std::size_t start = 0, end = 1; start < inner.size; start = end++) {
    while (end < inner.size && inner[end] == inner[end - 1] + 1) ++end;
    for (const std::uint32_t outer : lists[is_one_axis ? 2 : 1]) {
      add(outer * last_size + inner[start], end - start);
    }
  }
}

BAGWOOD_INLINE void add_to_each(double* sums, std::size_t count, double value) {
  for (std::size_t i = 0; i < count; ++i) sums[i] += value;
}

class Dependence {
 public:
  Dependence(const Forest& forest, const Table& table, const Grid& grid, Voting voting,
             const Execution& execution)
      : forest_(forest),
        table_(table),
        grid_(grid),
        voting_(voting),
        execution_(execution),
        width_(forest.shape().width()),
        threads_(threads_for(100 * static_cast<double>(table.rows() * forest.size()), execution)) {}

  /// For a plain mean of trees, a leaf needs only the number of its rows.
  void find_average(double* average) const {
    const std::size_t parts = std::min(kParts, forest_.size());
    const std::size_t block =
        std::min<std::size_t>(RowSplitter::most_rows(forest_.shape()), 1 << 16);
    std::vector<double> by_part = zeros(parts);
    run_parallel(parts, threads_, execution_, [&](Worker& worker) {
      GridWalk walk(forest_, table_, grid_, voting_);
      for (std::size_t part = 0; worker.next(part);) {
        double* sums = &by_part[part * width_ * grid_.points];
        const auto add = [&](const Lists& lists, std::size_t output, double value) {
          const double total = value * static_cast<double>(lists[0].size);
          for_each_run(lists, grid_.last_size(), [&](std::size_t first, std::size_t count) {
            add_to_each(sums + output * grid_.points + first, count, total);
          });
        };
        for (std::size_t first = 0; first < table_.rows(); first += block) {
          walk.encode_rows(first, std::min(block, table_.rows() - first));
          for (std::size_t tree = part; tree < forest_.size(); tree += parts) {
            walk.walk(tree, worker, add);
          }
        }
      }
    });
    gather(by_part, static_cast<double>(table_.rows() * forest_.size()), average);
  }

  /// Any kind of forest has its rows predicted one by one. `individual` may be null.
  void find_individual(double* average, double* individual) const {
    const std::size_t points = grid_.points;
    const std::size_t per_row = points * std::max(width_, kind_of(forest_).moments());
    const std::size_t most_rows = std::clamp<std::size_t>((std::size_t{1} << 21) / per_row, 1,
                                                          RowSplitter::most_rows(forest_.shape()));
    const std::size_t rows = table_.rows();
    const std::size_t block =
        std::min(most_rows, std::max<std::size_t>(divide_up(rows, kParts), 1024));
    const std::size_t parts = std::min(kParts, divide_up(rows, block));
    std::vector<double> by_part = zeros(parts);
    run_parallel(parts, threads_, execution_, [&](Worker& worker) {
      GridWalk walk(forest_, table_, grid_, voting_);
      std::vector<double> sums;
      std::vector<double> curve(points * width_);
      for (std::size_t part = 0; worker.next(part);) {
        for (std::size_t first = part * block; first < rows; first += parts * block) {
          const std::size_t count = std::min(block, rows - first);
          add_trees(walk, {first, count}, sums, worker);
          for (std::size_t row = 0; row < count; ++row) {
            double* own =
                individual != nullptr ? individual + (first + row) * curve.size() : curve.data();
            finish_row(&sums[row * walk.sums() * points], walk.sums(), own);
            for (std::size_t output = 0; output < width_; ++output) {
              double* totals = &by_part[(part * width_ + output) * points];
              for (std::size_t i = 0; i < points; ++i) totals[i] += own[i * width_ + output];
            }
          }
        }
      }
    });
    gather(by_part, static_cast<double>(rows), average);
  }

 private:
  /// The work is cut up the same way for any number of threads, so that the sums are the same.
  static constexpr std::size_t kParts = 16;

  /// Parts by width by points.
  std::vector<double> zeros(std::size_t parts) const {
    require_memory(16 * static_cast<double>(parts * width_) * static_cast<double>(grid_.points),
                   "The grid");
    return std::vector<double>(parts * width_ * grid_.points);
  }

  /// Writes rows by sums by points.
  void add_trees(GridWalk& walk, Block block, std::vector<double>& sums, Worker& worker) const {
    walk.encode_rows(block.first, block.count);
    const std::size_t stride = walk.sums() * grid_.points;
    sums.assign(block.count * stride, 0);
    for (std::size_t tree = 0; tree < forest_.size(); ++tree) {
      walk.walk(tree, worker, [&](const Lists& lists, std::size_t index, double value) {
        for_each_run(lists, grid_.last_size(), [&](std::size_t first, std::size_t count) {
          double* const run = &sums[index * grid_.points + first];
          for (const std::uint32_t row : lists[0]) add_to_each(run + row * stride, count, value);
        });
      });
    }
  }

  /// From a row's `count` by points sums, to its points by width predictions.
  void finish_row(const double* sums, std::size_t count, double* predictions) const {
    std::vector<double> by_point(count * grid_.points);
    for (std::size_t point = 0; point < grid_.points; ++point) {
      for (std::size_t i = 0; i < count; ++i) {
        by_point[point * count + i] = sums[i * grid_.points + point];
      }
    }
    kind_of(forest_).finish({by_point.data(), grid_.points, count, forest_.size()}, predictions);
  }

  void gather(const std::vector<double>& by_part, double divisor, double* average) const {
    const std::size_t size = width_ * grid_.points;
    for (std::size_t i = 0; i < size; ++i) {
      double sum = 0;
      for (std::size_t at = i; at < by_part.size(); at += size) sum += by_part[at];
      average[i % grid_.points * width_ + i / grid_.points] = sum / divisor;
    }
  }

  const Forest& forest_;
  const Table& table_;
  const Grid& grid_;
  Voting voting_;
  const Execution& execution_;
  std::size_t width_;
  std::size_t threads_;
};

/// A sum of columns depends on both the row and the point, so each point is predicted in full.
void predict_each_point(const Forest& forest, const Table& table, const std::vector<GridAxis>& axes,
                        const Grid& grid, double* average, double* individual, Voting voting,
                        const Execution& execution) {
  require<InvalidData>(!table.is_sparse(), "An oblique forest needs a dense X");
  const std::size_t width = forest.shape().width();
  std::vector<Column> columns(table.columns());
  for (std::size_t column = 0; column < table.columns(); ++column)
    columns[column] = table.column(column);
  std::vector<double> predictions(table.rows() * width);
  std::fill_n(average, grid.points * width, 0.0);
  for (std::size_t point = 0; point < grid.points; ++point) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const std::size_t index = axis == 0 ? point / grid.last_size() : point % grid.last_size();
      columns[axes[axis].column] = from_row(axes[axis].values, index);
      columns[axes[axis].column].stride = 0;
    }
    Table changed = Table::of_columns(columns, table.rows());
    for (std::size_t column = 0; column < table.columns(); ++column) {
      const bool is_kept = column != axes.front().column && column != axes.back().column;
      if (is_kept) changed.set_utc_offsets(column, table.utc_offsets(column));
    }
    predict(forest, changed, predictions.data(), voting, execution);
    for (std::size_t i = 0; i < predictions.size(); ++i) {
      average[point * width + i % width] += predictions[i] / static_cast<double>(table.rows());
      if (individual != nullptr)
        individual[(i / width * grid.points + point) * width + i % width] = predictions[i];
    }
    if (execution.progress) execution.progress(0);
  }
}

}  // namespace

void partial_dependence(const Forest& forest, const Table& features,
                        const std::vector<GridAxis>& axes, double* average, double* individual,
                        Voting voting, const Execution& execution) {
  check_table(forest, features);
  check_voting(forest, voting);
  require<InvalidData>(features.rows() > 0, "Partial dependence needs at least one row");
  const Grid grid(forest.shape(), axes);
  if (forest.shape().is_oblique()) {
    return predict_each_point(forest, features, axes, grid, average, individual, voting, execution);
  }
  checked_depth(forest, execution);
  const Dependence dependence(forest, features, grid, voting, execution);
  if (individual == nullptr && kind_of(forest).combination() == Combination::mean) {
    return dependence.find_average(average);
  }
  dependence.find_individual(average, individual);
}

}  // namespace bagwood
