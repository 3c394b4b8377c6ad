// A feature in words and in bytes, and the public face of its encoder.

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/bytes.hpp"
#include "schema/encoder.hpp"
#include "schema/feature_bytes.hpp"

namespace bagwood {
namespace {

using Kind = Feature::Kind;

/// The version of the model format in which a feature's bytes last changed.
constexpr std::uint32_t kFeatureVersion = 3;

auto fields_of(const Feature& feature) {
  const Notation& notation = feature.notation;
  return std::tie(feature.kind, feature.is_categorical, notation.was_text, notation.decimal_mark,
                  notation.unit, notation.date_order, notation.keeps_na,
                  notation.has_written_offsets, notation.has_mixed_offsets, feature.zone,
                  feature.categories, feature.other_spellings, feature.marks_unseen);
}

std::string describe_numbers(const Feature& feature) {
  const Notation& notation = feature.notation;
  return std::string(feature.is_categorical ? "categories that are numbers" : "numbers") +
         (notation.was_text ? " from text" : "") +
         (notation.decimal_mark == ',' ? ", with a decimal comma" : "") +
         (notation.unit.empty() ? "" : ", in " + notation.unit);
}

std::string describe_dates(const Feature& feature) {
  const char* const orders[] = {"", ", day first", ", month first", ", year first"};
  const Notation& notation = feature.notation;
  const std::string zone = notation.has_written_offsets || notation.has_mixed_offsets
                               ? ", with offsets from UTC"
                               : (feature.zone.name.empty() ? "" : ", in " + feature.zone.name);
  return std::string(notation.was_text ? "dates from text" : "dates") +
         orders[static_cast<int>(notation.date_order)] + zone;
}

bool take_flag(Reader& reader) {
  const auto byte = reader.take<std::uint8_t>();
  expect(byte <= 1, "a column has a flag that is out of range");
  return byte != 0;
}

}  // namespace

bool read_alike(const Feature& a, const Feature& b) {
  return &a == &b || fields_of(a) == fields_of(b);
}

std::string Feature::describe() const {
  const std::string count = std::to_string(categories.size());
  switch (kind) {
    case Kind::number:
      return describe_numbers(*this);
    case Kind::text:
      return count + (is_categorical ? "" : " ordered") +
             (count == "1" ? " category" : " categories");
    case Kind::digits:
      return count + " codes of digits, as categories and in numeric order";
    case Kind::timestamp:
      return describe_dates(*this);
    case Kind::duration:
      return notation.was_text ? "durations from text" : "durations";
    default:
      return "ignored, since it was all missing";
  }
}

void write_feature(const Feature& feature, Writer& writer) {
  const Notation& notation = feature.notation;
  writer.text(feature.name);
  writer.put(feature.kind);
  writer.texts(feature.categories);
  for (const bool flag :
       {feature.is_categorical, notation.was_text, notation.keeps_na, notation.has_written_offsets,
        notation.has_mixed_offsets, feature.marks_unseen}) {
    writer.put(static_cast<std::uint8_t>(flag));
  }
  writer.put(notation.decimal_mark);
  writer.put(notation.date_order);
  if (feature.kind == Kind::number) writer.text(notation.unit);
  if (feature.kind == Kind::text || feature.kind == Kind::digits)
    writer.texts(feature.other_spellings);
  if (feature.kind == Kind::timestamp) {
    writer.text(feature.zone.name);
    writer.array(feature.zone.transitions);
    writer.array(feature.zone.offsets);
  }
}

Feature read_feature(Reader& reader, std::uint32_t version) {
  Feature feature{std::string(reader.text())};
  Notation& notation = feature.notation;
  feature.kind = reader.take<Kind>();
  feature.categories = reader.texts();
  expect(feature.kind <= (version < 3 ? Kind::duration : Kind::empty),
         "a column is of no known kind");
  if (version < 3) {
    notation.was_text = feature.kind == Kind::text;
    return feature;
  }
  for (bool* flag :
       {&feature.is_categorical, &notation.was_text, &notation.keeps_na,
        &notation.has_written_offsets, &notation.has_mixed_offsets, &feature.marks_unseen}) {
    *flag = take_flag(reader);
  }
  notation.decimal_mark = reader.take<char>();
  notation.date_order = reader.take<DateOrder>();
  if (feature.kind == Kind::number) notation.unit = reader.text();
  if (feature.kind == Kind::text || feature.kind == Kind::digits)
    feature.other_spellings = reader.texts();
  if (feature.kind == Kind::timestamp) {
    feature.zone.name = reader.text();
    feature.zone.transitions = reader.array<std::int64_t>();
    feature.zone.offsets = reader.array<std::int32_t>();
  }
  expect((notation.decimal_mark == 0 || notation.decimal_mark == '.' ||
          notation.decimal_mark == ',') &&
             notation.date_order <= DateOrder::year_first && feature.zone.is_valid() &&
             (feature.kind == Kind::timestamp || !notation.has_written_offsets),
         "a column's notation or zone is out of range");
  return feature;
}

std::string Feature::to_bytes() const {
  Writer writer;
  writer.put(kFeatureVersion);
  write_feature(*this, writer);
  return std::move(writer.bytes);
}

Feature Feature::from_bytes(std::string_view bytes) {
  Reader reader(bytes);
  expect(reader.take<std::uint32_t>() == kFeatureVersion, "a column is of a newer version");
  Feature feature = read_feature(reader, kFeatureVersion);
  expect(reader.left() == 0, "a column goes on after its end");
  return feature;
}

ColumnEncoder::ColumnEncoder(Feature feature)
    : ColumnEncoder(std::make_shared<const Feature>(std::move(feature))) {}

ColumnEncoder::ColumnEncoder(std::shared_ptr<const Feature> feature)
    : state_(std::make_shared<const State>(std::move(feature))) {}

const Feature& ColumnEncoder::feature() const { return state_->feature; }

double ColumnEncoder::category(std::string_view name, OnUnknown on_unknown) const {
  return state_->encode(Value::of_text(name), on_unknown).number.high;
}

std::optional<std::string_view> ColumnEncoder::category_name(double number) const {
  const auto found = state_->categories.find_number(number);
  return found ? std::optional<std::string_view>(feature().categories[*found]) : std::nullopt;
}

}  // namespace bagwood
