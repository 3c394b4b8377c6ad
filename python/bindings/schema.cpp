// Learning how columns are read, and encoding them.

#include "bagwood/schema.hpp"

#include "bagwood/train.hpp"
#include "cells.hpp"

namespace bagwood::python {
namespace {

using Kind = Feature::Kind;

/// Each column, with the words that its errors start with.
using Sources = std::vector<std::pair<std::string, Cells>>;

RawTable table_of_sources(const Sources& sources, std::size_t rows) {
  RawTable table{rows};
  for (const auto& [subject, cells] : sources) table.columns.push_back({"", cells.read, subject});
  return table;
}

py::array array_of(const OwnedColumn& column, std::size_t rows) {
  const char* const names[] = {"f4", "f8", "i1", "i2", "i4",    "i8",
                               "u1", "u2", "u4", "u8", "m8[ns]"};
  auto owner = std::make_unique<std::shared_ptr<const void>>(column.memory);
  const py::capsule base(
      owner.get(), [](void* kept) { delete static_cast<std::shared_ptr<const void>*>(kept); });
  std::ignore = owner.release();
  py::array array(py::dtype(names[static_cast<int>(column.cells.type)]),
                  {static_cast<py::ssize_t>(rows)}, {column.cells.stride}, column.cells.data, base);
  array.attr("setflags")(false);  // It may be a view of the caller's data.
  return array;
}

/// Each column's numbers, and its offsets from UTC or None.
py::list arrays_of(OwnedTable table) {
  py::list arrays;
  for (OwnedColumn& column : table.columns) {
    const py::object offsets = column.utc_offsets.empty() ? py::object(py::none())
                                                          : to_array(std::move(column.utc_offsets));
    arrays.append(py::make_tuple(array_of(column, table.rows), offsets));
  }
  return arrays;
}

py::tuple learn_columns(const Sources& sources, std::size_t rows, const SchemaOptions& options,
                        int threads) {
  const RawTable table = table_of_sources(sources, rows);
  LearnedTable learned =
      run(threads, [&](const Execution& how) { return learn_schema(table, options, how); });
  py::list columns;
  for (std::size_t i = 0; i < learned.schema.size(); ++i) columns.append(learned.schema[i]);
  return py::make_tuple(columns, arrays_of(std::move(learned.rows)));
}

py::list encode_columns(const Sources& sources, std::size_t rows,
                        std::vector<ColumnEncoder> columns, bool refuses_unknown, int threads) {
  const RawTable table = table_of_sources(sources, rows);
  const Schema schema(std::move(columns));
  return arrays_of(run(threads, [&](const Execution& how) {
    return schema.encode(table, refuses_unknown ? OnUnknown::raise : OnUnknown::missing, how);
  }));
}

template <class Work>
auto read_one(const std::string& subject, const Cells& cells, const Work& work) {
  try {
    return without_gil([&] { return work(cells.read()); });
  } catch (const InvalidData& error) {
    throw InvalidData(subject + " " + error.what() + ".");
  }
}

py::dict spellings_of(const ColumnEncoder& column) {
  py::dict numbers;
  for (const auto* texts : {&column.feature().categories, &column.feature().other_spellings}) {
    for (const std::string& text : *texts) numbers[py::str(text)] = column.category(text);
  }
  return numbers;
}

void register_column(py::module_& module) {
  py::enum_<Kind>(module, "Kind")
      .value("number", Kind::number)
      .value("text", Kind::text)
      .value("timestamp", Kind::timestamp)
      .value("duration", Kind::duration)
      .value("digits", Kind::digits);

  using Self = const ColumnEncoder&;
  const auto bytes_of = [](Self self) { return py::bytes(self.feature().to_bytes()); };
  py::class_<ColumnEncoder>(module, "Column")
      .def(py::init([](const py::bytes& bytes) {
        return ColumnEncoder(Feature::from_bytes(std::string_view(bytes)));
      }))
      .def(py::init([](std::optional<Kind> kind, bool is_categorical,
                       const std::vector<py::str>& names) {
             Feature feature{"", kind.value_or(Kind::empty), {}, is_categorical};
             ValueReader reader{py::none()};
             for (const py::str& name : names)
               feature.categories.emplace_back(reader.read(name).text);
             feature.notation.was_text = kind == Kind::text;
             return ColumnEncoder(std::move(feature));
           }),
           py::arg("kind") = Kind::number, py::arg("is_categorical") = false,
           py::arg("names") = py::tuple())
      .def("to_bytes", bytes_of)
      .def("__reduce__",
           [=](Self self) {
             return py::make_tuple(py::type::of<ColumnEncoder>(), py::make_tuple(bytes_of(self)));
           })
      .def(
          "__eq__",
          [](Self self, Self other) { return read_alike(self.feature(), other.feature()); },
          py::is_operator())
      .def("describe", [](Self self) { return self.feature().describe(); })
      .def("name_of", &ColumnEncoder::category_name)
      .def("spellings", &spellings_of)
      .def_property_readonly("kind",
                             [](Self self) {
                               return self.feature().kind == Kind::empty
                                          ? std::nullopt
                                          : std::optional(self.feature().kind);
                             })
      .def_property_readonly("is_categorical",
                             [](Self self) { return self.feature().is_categorical; })
      .def_property_readonly(
          "names", [](Self self) { return py::tuple(py::cast(self.feature().categories)); })
      .def_property_readonly("zone", [](Self self) { return self.feature().zone; })
      .def_property_readonly("has_written_offsets",
                             [](Self self) { return self.feature().notation.has_written_offsets; })
      .def_property_readonly("has_mixed_offsets",
                             [](Self self) { return self.feature().notation.has_mixed_offsets; });
}

}  // namespace

void register_schema(py::module_& module) {
  register_column(module);
  module.def("learn_columns",
             [](const Sources& sources, std::size_t rows,
                const std::optional<std::vector<std::size_t>>& categorical, bool digits_are_numbers,
                std::map<std::size_t, ColumnEncoder> known, int threads) {
               return learn_columns(sources, rows,
                                    {categorical.value_or(std::vector<std::size_t>()),
                                     categorical.has_value(), digits_are_numbers, std::move(known)},
                                    threads);
             });
  module.def("encode_columns", &encode_columns);
  module.def("deciding_rows", [](const std::string& subject, const Cells& cells) {
    return read_one(subject, cells, deciding_rows);
  });
  module.def("distinct_rows", [](const std::string& subject, const Cells& cells) {
    DistinctRows distinct = read_one(subject, cells, distinct_rows);
    return py::make_tuple(to_array(std::move(distinct.indices)),
                          to_array(std::move(distinct.first_rows)));
  });
  module.def("unite_columns", &unite, py::call_guard<ReleasedGil>());
  module.def("recode", &recode, py::call_guard<ReleasedGil>());
  module.def("next_default_name", &next_default_name);
  module.def("configure_columns",
             [](ForestOptions& options, const std::map<std::size_t, ColumnEncoder>& columns) {
               std::vector<ColumnEncoder> all(columns.empty() ? 0 : columns.rbegin()->first + 1,
                                              ColumnEncoder());
               for (const auto& [position, column] : columns) all[position] = column;
               Schema(std::move(all)).configure(options);
             });
}

}  // namespace bagwood::python
