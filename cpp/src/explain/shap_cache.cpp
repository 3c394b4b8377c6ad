#include "explain/shap_cache.hpp"

#include <utility>

#include "bagwood/explain.hpp"

namespace bagwood {

ShapCache& ShapCache::of(const Forest& forest) {
  Forest::Cache& cache = *forest.cache_;
  ShapCache* found = cache.shap.load(std::memory_order_acquire);
  if (found != nullptr) return *found;
  auto made = std::make_shared<ShapCache>(forest);
  if (!cache.shap.compare_exchange_strong(found, made.get())) return *found;
  cache.shap_owner = std::move(made);
  return *cache.shap_owner;
}

const ShapTree& ShapCache::tree(const ShapGame& game, std::size_t index, bool keep,
                                std::unique_ptr<const ShapTree>& spare) {
  SetOnce<ShapTree>& stored = trees_[2 * index + static_cast<std::size_t>(game.voting())];
  if (const ShapTree* found = stored.get()) return *found;
  spare = std::make_unique<const ShapTree>(game, index);
  const ShapTree& made = *spare;
  if (!keep) return made;
  const std::size_t bytes = made.bytes();
  const std::size_t total = bytes_ += bytes;
  if (total > kMostShapCache || !stored.offer(spare)) bytes_ -= bytes;
  return made;
}

}  // namespace bagwood
