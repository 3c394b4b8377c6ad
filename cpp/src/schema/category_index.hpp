// Finding which of a feature's categories a value is.
#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bagwood/schema.hpp"
#include "schema/text_index.hpp"
#include "schema/values.hpp"

namespace bagwood {

/// The number that digits such as "007" stand for, if a double holds it.
std::optional<double> number_of_digits(std::string_view trimmed);

/// Each table is built on its first use, since a column can have millions of categories.
class CategoryIndex {
 public:
  using Found = std::optional<std::size_t>;

  explicit CategoryIndex(const Feature& feature) : feature_(feature) {}

  /// The category with exactly this text, or else the only one that differs from it in padding.
  Found find_trimmed(std::string_view text) const;

  /// The same, or else the only one that differs in case too.
  Found find_text(std::string_view text) const;

  /// For a number or a time: the category with its name, or else the one that parses to it. Throws
  /// ColumnError if there are several.
  Found find_typed(const Value& value) const;

  /// Whether any category parses to a value of this type.
  bool has_type_of(const Value& value) const;

  /// What a row has for a category.
  double number(std::size_t category) const { return exact().numbers[category]; }
  Found find_number(double number) const;

 private:
  /// From texts to categories.
  class Table {
   public:
    static constexpr std::uint32_t kSeveral = TextIndex::kAbsent - 1;

    void add(std::string_view text, std::size_t category);
    void add_copy(std::string text, std::size_t category);
    std::uint32_t find(std::string_view text) const;

   private:
    TextIndex texts_;
    std::vector<std::uint32_t> categories_;
    std::deque<std::string> copies_;
  };

  struct Exact {
    Table table;
    std::vector<double> numbers;
  };

  /// They hold only the categories that trimming or folding changes.
  struct Loose {
    Table trimmed;
    Table folded;
  };

  struct Parsed {
    Value::Type type;
    double coarse;  ///< The same for a fraction in float32 and in float64.
    Number number;
    std::size_t category;

    friend bool operator<(const Parsed& a, const Parsed& b) {
      return a.type < b.type || (a.type == b.type && a.coarse < b.coarse);
    }
  };

  static Parsed parsed_of(const Value& value, std::size_t category);

  const Exact& exact() const;
  const Loose& loose() const;
  const std::vector<Parsed>& parsed() const;
  Found only_one(const Table& table, std::string_view key) const;

  const Feature& feature_;
  mutable std::once_flag has_exact_, has_loose_, has_parsed_;
  mutable std::optional<Exact> exact_;
  mutable std::optional<Loose> loose_;
  mutable std::vector<Parsed> parsed_;
};

}  // namespace bagwood
