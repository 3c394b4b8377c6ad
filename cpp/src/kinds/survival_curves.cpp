#include "kinds/survival_curves.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace bagwood {
namespace {

/// The periods, and where the requested times fall among them. It numbers a row's sums: for each
/// period the weight that leaves the risk set, then for each period what the curve loses, and then
/// for each stop what it has lost so far in that stop's period.
struct Timeline {
  Timeline(const std::vector<double>& event_times, const std::vector<double>& times) {
    while ((event_times.size() - 1) >> shift >= kMostPeriods) ++shift;
    periods = period_of(event_times.size()) + 1;
    std::vector<std::size_t> ranks;
    ranks.reserve(times.size());
    for (const double time : times) {
      ranks.push_back(std::upper_bound(event_times.begin(), event_times.end(), time) -
                      event_times.begin());
    }
    stops = ranks;
    std::sort(stops.begin(), stops.end());
    stops.erase(std::unique(stops.begin(), stops.end()), stops.end());
    const auto first_stop_from = [&](std::size_t rank) {
      return std::lower_bound(stops.begin(), stops.end(), rank) - stops.begin();
    };
    for (const std::size_t rank : ranks) stop_of_time.push_back(first_stop_from(rank));
    for (std::size_t period = 0; period <= periods; ++period) {
      first_stops.push_back(first_stop_from((period << shift) + 1));
    }
  }

  /// Ranks count from 1, as in Outcome::rank().
  std::size_t period_of(std::size_t rank) const { return (rank - 1) >> shift; }

  std::size_t loss_in(std::size_t period) const { return periods + period; }
  std::size_t loss_by(std::size_t stop) const { return 2 * periods + stop; }
  std::size_t sums() const { return loss_by(stops.size()); }

  int shift = 0;
  std::size_t periods = 0;
  std::vector<std::size_t> stops;         ///< The distinct ranks of the requested times, ascending.
  std::vector<std::size_t> stop_of_time;  ///< In the order of the request.
  std::vector<std::size_t> first_stops;   ///< Each period's, and then the end.
};

class CurveWriter final : public Visitor {
 public:
  CurveWriter(const SurvivalKind& kind, const Timeline& timeline, Curve curve, double* results)
      : kind_(kind),
        timeline_(timeline),
        is_survival_(curve == Curve::survival),
        results_(results),
        sums_(timeline.sums()),
        at_stops_(timeline.stops.size()) {}

  void begin(Block block) override { leaves_.assign(block.count * kind_.trees().size(), kNoVote); }

  void arrive(const Arrivals& arrivals) override {
    std::uint32_t* leaves = &leaves_[arrivals.first_tree * arrivals.block.count];
    for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
      leaves[arrivals.rows[i]] = arrivals.leaves[i]->payload;
    }
  }

  void end(Block block, Worker& worker) override {
    for (std::size_t row = 0; row < block.count; ++row) {
      std::fill(sums_.begin(), sums_.end(), 0.0);
      bool has_vote = false;
      for (std::size_t tree = 0; tree < kind_.trees().size(); ++tree) {
        const std::uint32_t leaf = leaves_[tree * block.count + row];
        if (row + 2 < block.count) prefetch(tree, &leaves_[tree * block.count + row]);
        if (leaf == kNoVote) continue;
        has_vote = true;
        if (kind_.trees()[tree].bytes_in(leaf) < kLargeLeafBytes) {
          add_leaf(tree, leaf, sums_.data());
        } else {
          for (const Term term : terms_of(tree, leaf, worker)) sums_[term.sum] += term.amount;
        }
      }
      follow_curve();
      double* result = results_ + (block.first + row) * timeline_.stop_of_time.size();
      for (const std::size_t stop : timeline_.stop_of_time) {
        *result++ = has_vote ? at_stops_[stop] : std::nan("");
      }
      worker.check();
    }
  }

 private:
  static constexpr std::uint32_t kNoVote = ~0U;
  static constexpr std::size_t kLargeLeafBytes = 128;
  static constexpr std::size_t kMostTerms = std::size_t{1} << 22;

  struct Term {
    std::size_t sum;
    double amount;
  };

  /// For the two rows after the one whose leaf this is. In a large forest every leaf is a miss.
  BAGWOOD_INLINE void prefetch(std::size_t tree, const std::uint32_t* leaves) const {
    if (leaves[1] != kNoVote) kind_.trees()[tree].prefetch_bytes(leaves[1]);
    if (leaves[2] != kNoVote) kind_.trees()[tree].prefetch_start(leaves[2]);
  }

  void add_leaf(std::size_t tree, std::size_t leaf, double* sums) {
    kind_.trees()[tree].read(leaf, kind_.cases(), steps_);
    const double total = steps_.front().at_risk;
    std::size_t current = timeline_.periods;
    double alive = 0;
    for (const auto [outcome, weight, at_risk] : steps_) {
      if (outcome.rank() == 0) continue;
      const std::size_t period = timeline_.period_of(outcome.rank());
      if (std::exchange(current, period) != period) alive = at_risk / total;
      sums[period] += weight / total;
      if (!outcome.is_event()) continue;
      const double loss = alive * (weight / at_risk);
      if (is_survival_) alive -= loss;
      sums[timeline_.loss_in(period)] += loss;
      for (std::size_t end = timeline_.first_stops[period + 1];
           end > timeline_.first_stops[period] && timeline_.stops[end - 1] >= outcome.rank();
           --end) {
        sums[timeline_.loss_by(end - 1)] += loss;
      }
    }
  }

  /// What add_leaf() adds for a large leaf, which many rows reach.
  const std::vector<Term>& terms_of(std::size_t tree, std::uint32_t leaf, Worker& worker) {
    if (kept_terms_ > kMostTerms) {
      terms_.clear();
      kept_terms_ = 0;
    }
    const auto [found, is_new] = terms_.try_emplace(std::uint64_t{tree} << 32 | leaf);
    std::vector<Term>& terms = found->second;
    if (!is_new) return terms;
    std::vector<double> sums(sums_.size());
    add_leaf(tree, leaf, sums.data());
    for (std::size_t sum = 0; sum < sums.size(); ++sum) {
      if (sums[sum] != 0) terms.push_back({sum, sums[sum]});
    }
    kept_terms_ += terms.size();
    worker.check();
    return terms;
  }

  /// Turns the row's sums into the curve's value at each stop.
  void follow_curve() {
    double* const at_risk = sums_.data();
    for (std::size_t period = timeline_.periods - 1; period-- > 0;) {
      at_risk[period] += at_risk[period + 1];
    }
    double value = is_survival_ ? 1 : 0;
    std::fill_n(at_stops_.begin(), timeline_.first_stops[0], value);
    for (std::size_t period = 0, stop = timeline_.first_stops[0]; stop < at_stops_.size();
         ++period) {
      for (; stop < timeline_.first_stops[period + 1]; ++stop) {
        at_stops_[stop] = after_loss(value, sums_[timeline_.loss_by(stop)], at_risk[period]);
      }
      value = after_loss(value, sums_[timeline_.loss_in(period)], at_risk[period]);
    }
  }

  double after_loss(double value, double loss, double at_risk) const {
    constexpr double kRounding = 1e-12;  // What may seem to remain when every row has its event.
    if (loss == 0) return value;
    if (!is_survival_) return value + loss / at_risk;
    const double remaining = 1 - loss / at_risk;
    return remaining > kRounding ? value * remaining : 0;
  }

  const SurvivalKind& kind_;
  const Timeline& timeline_;
  bool is_survival_;
  double* results_;
  std::vector<std::uint32_t> leaves_;  ///< Trees by the block's rows.
  std::vector<LeafStep> steps_;
  std::vector<double> sums_;
  std::vector<double> at_stops_;
  std::unordered_map<std::uint64_t, std::vector<Term>> terms_;  ///< By tree and leaf.
  std::size_t kept_terms_ = 0;
};

}  // namespace

void find_curves(const SurvivalKind& kind, Batch batch, Curve curve,
                 const std::vector<double>& times, double* results, const Execution& execution) {
  const Timeline timeline(kind.cases().event_times, times);
  batch.most_rows = std::max<std::size_t>((std::size_t{1} << 20) / batch.forest.size(), 32);
  walk_batch<CurveWriter>(batch, execution, kind, timeline, curve, results);
}

}  // namespace bagwood
