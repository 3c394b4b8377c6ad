// Arbitrary bytes as text cells and as Arrow columns, for the tests and the fuzzer.
#pragma once

#include <bagwood/arrow_abi.hpp>
#include <bagwood/bagwood.hpp>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

namespace bagwood::test {

/// Each is a column in one of the notations, with a cell on each line.
inline const char* const kWrittenColumns[] = {
    "1.5\n-2e3\n?\n 7 \n18446744073709551615",
    "$1,200.50\n($3)\n$4",
    "1.234,5 kg\n2,5 kg\n3 kg\n4 kg\n5 kg\n6 kg\n7 kg\n8 kg\n9 kg\n10 kg",
    "25/03/2019 10:00 pm\n01/04/2019\nNA",
    "2019-03-25T10:00:00.123456789+01:00\n2019-07-25T10:00Z",
    "Mon, 25 Mar 2019\n2019-Q2\n2019-W05\nMar-19\n9999-12-31",
    "-1 days +02:03:04.5\n14:30\n2 pm",
    "007\n07\n12\nNA",
    "(0, 5]\n\xC3\x89t\xC3\xA9\n\xFF\n a\na\xC2\xA0",
};

inline std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines(1);
  for (const char c : text) {
    if (c == '\n') {
      lines.emplace_back();
    } else {
      lines.back() += c;
    }
  }
  return lines;
}

inline std::vector<const char*> cells_of(const std::vector<std::string>& lines) {
  std::vector<const char*> cells;
  for (const std::string& line : lines) cells.push_back(line.c_str());
  return cells;
}

/// A tree that predicts each row's number, from one column of text.
inline Model model_of_lines(const std::vector<std::string>& lines) {
  const std::vector<const char*> cells = cells_of(lines);
  const auto [schema, rows] = learn_schema(RawTable::of_text(cells.data(), cells.size(), 1, {"x"}));
  std::vector<double> targets(lines.size());
  for (std::size_t row = 0; row < targets.size(); ++row) targets[row] = static_cast<double>(row);
  ForestOptions options;
  options.n_estimators = 1;
  options.sample.reset();
  options.tree.max_features = Amount::all();
  schema.configure(options);
  const Forest tree =
      train(rows.table(), Targets::regression(targets.data(), targets.size()), options);
  return Model::from_bytes(Model(tree, {schema.features(), {}}).to_bytes());
}

/// An Arrow array of one buffer of cells, with no nulls.
inline ArrowArray array_of(std::vector<const void*>& buffers, std::size_t rows) {
  ArrowArray array{};
  array.length = static_cast<std::int64_t>(rows);
  array.n_buffers = static_cast<std::int64_t>(buffers.size());
  array.buffers = buffers.data();
  array.release = [](ArrowArray*) {};
  return array;
}

/// The first line is an Arrow format, and the bytes are the cells too.
inline void read_as_arrow(std::string_view text) {
  const std::string format = lines_of(text).front();
  // The sizes of their buffers cannot be checked, so the producer answers for text's offsets.
  if (format.find_first_of("uUzZvw") == 0) return;
  std::vector<const void*> buffers{nullptr, text.data()};
  const ArrowArray array = array_of(buffers, text.size() / 32);
  ArrowSchema type{};
  type.format = format.c_str();
  learn_schema({text.size() / 32, {{"x", [&] { return RawColumn::of_arrow(type, {&array}); }}}});
}

/// Learns from the lines of any text, and scores them with a model of each notation. Every outcome
/// is fine but a crash, an error that is not InvalidData, or a model that cannot read its own rows.
inline void read_any_text(std::string_view text) {
  static const std::vector<Model> kModels = [] {
    std::vector<Model> models;
    for (const char* column : kWrittenColumns) models.push_back(model_of_lines(lines_of(column)));
    return models;
  }();
  const auto succeeds = [](const auto& call) {
    try {
      call();
      return true;
    } catch (const InvalidData&) {
      return false;
    }
  };
  const std::vector<std::string> lines = lines_of(text);
  const std::vector<const char*> cells = cells_of(lines);
  std::vector<double> predictions(lines.size());
  for (const Model& model : kModels) {
    succeeds([&] { model.predict_text(cells.data(), 1, 1, predictions.data()); });
    succeeds([&] { model.predict_text(cells.data(), cells.size(), 1, predictions.data()); });
  }
  succeeds([&] { read_as_arrow(text); });
  std::optional<Model> own;
  if (succeeds([&] { own = model_of_lines(lines); })) {
    own->predict_text(cells.data(), cells.size(), 1, predictions.data());
  }
}

}  // namespace bagwood::test
