#include "grow/team.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <queue>

namespace bagwood {
namespace {

class Team {
 public:
  explicit Team(std::size_t threads) : threads_(threads) {}

  void work(Grower& grower, const TreeSample& sample, Worker& worker) {
    const PendingNode root = grower.start_tree(sample);
    const InBagSample& data = grower.sample();
    if (root.run.size < 1024) {  // A small sample of a large set.
      if (start(root) != nullptr) tree = grower.grow(sample);
      return;
    }
    // Subtrees must be too small to hold a top node, and many enough to share out evenly.
    const int most_in_subtree =
        std::max(16, root.run.size / std::max(64, 8 * static_cast<int>(threads_)));
    for (DeferredNode* deferred = start(root);
         deferred != nullptr || (deferred = next(worker)) != nullptr;) {
      const Run run = deferred->pending.run;
      if (deferred->pending.depth > 0) {
        std::copy_n(&rows_[run.begin], run.size, data.rows() + run.begin);
        std::copy_n(&tags_[run.begin], run.size, data.tags() + run.begin);
      }
      PendingNode left;
      PendingNode right;
      const bool is_forked = run.size > most_in_subtree && grower.fork(*deferred, left, right);
      if (is_forked) {
        std::copy_n(data.rows() + run.begin, run.size, &rows_[run.begin]);
        std::copy_n(data.tags() + run.begin, run.size, &tags_[run.begin]);
      } else {
        grower.grow_subtree(*deferred);
      }

      std::unique_lock lock(mutex_);
      if (is_forked) {
        deferred->left = add(left);
        deferred->right = add(right);
      }
      deferred = nullptr;
      const bool is_last = --unfinished_ == 0;
      lock.unlock();
      changed_.notify_all();
      if (is_last) tree = grower.assemble(deferred_nodes_.front());
    }
  }

  std::shared_ptr<const Tree> tree;

 private:
  /// The first thread to come takes the root.
  DeferredNode* start(const PendingNode& root) {
    const std::lock_guard lock(mutex_);
    if (!deferred_nodes_.empty()) return nullptr;
    rows_.reserve(root.run.size);
    tags_.reserve(root.run.size);
    DeferredNode* deferred = add(root);
    largest_.pop();
    return deferred;
  }

  DeferredNode* add(const PendingNode& pending) {
    DeferredNode& deferred = deferred_nodes_.emplace_back();
    deferred.pending = pending;
    largest_.emplace(pending.run.size, &deferred);
    ++unfinished_;
    return &deferred;
  }

  /// Null when the tree is done.
  DeferredNode* next(Worker& worker) {
    std::unique_lock lock(mutex_);
    const auto has_news = [&] { return !largest_.empty() || unfinished_ == 0; };
    while (!changed_.wait_for(lock, std::chrono::milliseconds(20), has_news)) {
      lock.unlock();
      worker.check();
      lock.lock();
    }
    if (largest_.empty()) return nullptr;
    DeferredNode* deferred = largest_.top().second;
    largest_.pop();
    return deferred;
  }

  std::size_t threads_;
  Buffer<std::int32_t> rows_;  ///< With `tags_`, where a waiting deferred node's run is kept.
  Buffer<std::int32_t> tags_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<DeferredNode> deferred_nodes_;
  std::priority_queue<std::pair<int, DeferredNode*>> largest_;
  std::size_t unfinished_ = 0;
};

}  // namespace

bool suits_team(const TrainingSet& set, const GrowthRules& rules) {
  return rules.max_leaves == 0 && set.rows() >= 2048 &&
         set.rows() * rules.split.max_features >= 1 << 16;
}

std::shared_ptr<const Tree> grow_in_team(const TrainingSet& set, const GrowthRules& rules,
                                         const TreeSample& sample, std::size_t threads,
                                         Worker& leader) {
  Team team(threads);
  const auto make_grower = BAGWOOD_KERNEL(make_grower);
  run_parallel(threads, threads, {0, [&](std::size_t) { leader.check(); }}, [&](Worker& worker) {
    team.work(*make_grower(set, rules, worker), sample, worker);
  });
  return team.tree;
}

}  // namespace bagwood
