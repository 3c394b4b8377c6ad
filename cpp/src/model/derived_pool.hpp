// Collecting the derived features of several forests, each of them once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "bagwood/derived.hpp"

namespace bagwood {

class DerivedPool {
 public:
  /// The feature's index in features(), which gain it unless they have its equal.
  std::uint32_t add(DerivedFeature feature);

  const std::vector<DerivedFeature>& features() const { return features_; }

 private:
  using Terms = std::vector<std::tuple<std::uint32_t, double, double>>;

  /// The index of the zone in `zones_`, to which the feature then points.
  std::size_t share_zone(DerivedFeature& feature);

  std::vector<DerivedFeature> features_;
  std::vector<std::shared_ptr<const TimeZone>> zones_;
  std::map<std::tuple<DerivedFeature::Kind, std::size_t, Terms>, std::uint32_t> indices_;
};

}  // namespace bagwood
