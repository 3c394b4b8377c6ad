#include "io/derived_bytes.hpp"

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "model/categories.hpp"
#include "model/derived.hpp"

namespace bagwood {
namespace {

using Zones = std::vector<std::shared_ptr<const TimeZone>>;

Zones read_zones(Reader& reader) {
  Zones zones(reader.count(24));
  for (auto& zone : zones) {
    TimeZone read{std::string(reader.text())};
    read.transitions = reader.array<std::int64_t>();
    read.offsets = reader.array<std::int32_t>();
    expect(read.is_valid(), "a time zone is not valid");
    zone = std::make_shared<const TimeZone>(std::move(read));
  }
  return zones;
}

DerivedFeature read_feature(Reader& reader, const Zones& zones) {
  DerivedFeature feature;
  feature.kind = reader.take<DerivedFeature::Kind>();
  const auto zone = reader.take<std::uint64_t>();
  expect(zone <= zones.size(), "a derived feature has no time zone");
  if (zone > 0) feature.zone = zones[zone - 1];
  feature.terms.resize(reader.count(20));
  for (DerivedFeature::Term& term : feature.terms) {
    term = {reader.take<std::uint32_t>(), reader.take<double>(), reader.take<double>()};
  }
  return feature;
}

}  // namespace

void write_derived(const Shape& shape, Writer& writer) {
  const std::size_t start = writer.bytes.size();
  std::map<const TimeZone*, std::size_t> numbers{{nullptr, 0}};
  Zones zones;
  for (const DerivedFeature& feature : shape.derived_features()) {
    if (numbers.emplace(feature.zone.get(), zones.size() + 1).second) zones.push_back(feature.zone);
  }
  writer.count(zones.size());
  for (const auto& zone : zones) {
    writer.text(zone->name);
    writer.array(zone->transitions);
    writer.array(zone->offsets);
  }
  writer.count(shape.derived_features().size());
  for (const DerivedFeature& feature : shape.derived_features()) {
    writer.put(feature.kind);
    writer.count(numbers[feature.zone.get()]);
    writer.count(feature.terms.size());
    for (const DerivedFeature::Term& term : feature.terms) {
      writer.put(term.column);
      writer.put(term.centre);
      writer.put(term.scale);
    }
  }
  writer.count(shape.id_columns.size());
  for (const std::uint32_t column : shape.id_columns) writer.put(column);
  writer.bytes.append((start - writer.bytes.size()) % 8, '\0');
}

void read_derived(Reader& reader, Shape& shape) {
  const std::size_t left_before = reader.left();
  const Zones zones = read_zones(reader);
  std::vector<DerivedFeature> features(reader.count(37));
  for (DerivedFeature& feature : features) feature = read_feature(reader, zones);
  if (!features.empty()) shape.set_derived_features(std::move(features));
  shape.id_columns.resize(reader.count(4));
  std::size_t least = 0;
  for (std::uint32_t& column : shape.id_columns) {
    column = reader.take<std::uint32_t>();
    expect(least <= column && column < shape.features && categorical(shape, column) != nullptr,
           "an id column is out of order, or has no categories");
    least = std::size_t{column} + 1;
  }
  const std::string_view padding = reader.skip((reader.left() - left_before) % 8);
  expect(padding.find_first_not_of('\0') == std::string_view::npos, "its padding is not zeros");
}

}  // namespace bagwood
