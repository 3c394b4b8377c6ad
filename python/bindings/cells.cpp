#include "cells.hpp"

#include <datetime.h>

#include <cstring>
#include <deque>

#include "bagwood/arrow_abi.hpp"

namespace bagwood::python {
namespace {

using Zone = std::shared_ptr<TimeZone>;
using Holds = RawColumn::Holds;

constexpr std::int64_t kSecondsPerDay = 86'400;

/// Arrow's C stream interface. Its layout is fixed by the specification.
struct ArrowStream {
  int (*get_schema)(ArrowStream*, ArrowSchema*);
  int (*get_next)(ArrowStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowStream*);
  void (*release)(ArrowStream*);
  void* private_data;
};

/// All that a stream gave, until it is destroyed.
struct ArrowColumn {
  ArrowColumn() = default;
  ArrowColumn(const ArrowColumn&) = delete;
  ArrowColumn& operator=(const ArrowColumn&) = delete;
  ~ArrowColumn() {
    for (ArrowArray& chunk : chunks) {
      if (chunk.release != nullptr) chunk.release(&chunk);
    }
    if (schema.release != nullptr) schema.release(&schema);
  }

  ArrowSchema schema{};
  std::deque<ArrowArray> chunks;
};

Cells of_column(RawColumn column) {
  return {[column = std::move(column)] { return column; }};
}

template <class T>
std::shared_ptr<const void> keep(T owner) {
  return std::make_shared<const T>(std::move(owner));
}

std::int64_t seconds_of(PyObject* delta) {
  return PyDateTime_DELTA_GET_DAYS(delta) * kSecondsPerDay + PyDateTime_DELTA_GET_SECONDS(delta);
}

Value of_date(py::handle cell) {
  PyObject* const date = cell.ptr();
  Value value = Value::of_date(PyDateTime_GET_YEAR(date), PyDateTime_GET_MONTH(date),
                               PyDateTime_GET_DAY(date));
  if (!PyDateTime_Check(date)) return value;
  value.integer += 3600 * PyDateTime_DATE_GET_HOUR(date) + 60 * PyDateTime_DATE_GET_MINUTE(date) +
                   PyDateTime_DATE_GET_SECOND(date);
  value.nanoseconds = 1000 * PyDateTime_DATE_GET_MICROSECOND(date);
  if (!PyDateTime_CheckExact(date)) {  // As pandas' are, which include NaT.
    if (!cell.attr("__eq__")(cell).is(py::handle(Py_True))) return {};
    value.nanoseconds += py::getattr(cell, "nanosecond", py::int_(0)).cast<std::int32_t>();
  }
  if (PyDateTime_DATE_GET_TZINFO(date) != Py_None) {
    const py::object offset = cell.attr("utcoffset")();
    if (PyDelta_Check(offset.ptr()))
      value.utc_offset = static_cast<std::int32_t>(seconds_of(offset.ptr()));
  }
  return value;
}

PyObject* object_at(const py::array& objects, std::size_t row) {
  PyObject* cell = nullptr;
  std::memcpy(static_cast<void*>(&cell), objects.data(static_cast<py::ssize_t>(row)),
              sizeof(void*));
  return cell != nullptr ? cell : Py_None;
}

/// Most columns of objects that are numbers need no table of their distinct values.
std::optional<Cells> of_floats(const py::array& objects) {
  const auto rows = static_cast<std::size_t>(objects.size());
  const auto numbers = std::make_shared<std::vector<double>>();
  for (std::size_t row = 0; row < rows; ++row) {
    PyObject* const cell = object_at(objects, row);
    if (cell != Py_None && !PyFloat_Check(cell)) return std::nullopt;
    numbers->push_back(cell == Py_None ? std::numeric_limits<double>::quiet_NaN()
                                       : PyFloat_AS_DOUBLE(cell));
  }
  RawColumn column{rows, Column::of(numbers->data())};
  column.memory = numbers;
  return of_column(std::move(column));
}

/// The zone that all the datetimes share, unless it is only an offset.
Zone shared_zone(const py::array& objects, const py::object& zone_of) {
  py::object first;
  for (std::size_t row = 0; row < static_cast<std::size_t>(objects.size()); ++row) {
    PyObject* const cell = object_at(objects, row);
    if (!PyDateTime_Check(cell) || PyDateTime_DATE_GET_TZINFO(cell) == Py_None) continue;
    const auto own = py::reinterpret_borrow<py::object>(PyDateTime_DATE_GET_TZINFO(cell));
    if (Py_TYPE(own.ptr()) == Py_TYPE(PyDateTime_TimeZone_UTC)) return nullptr;
    if (!first) first = own;
    if (!own.is(first) && !py::str(own).equal(py::str(first))) return nullptr;
  }
  return first ? zone_of(first).cast<Zone>() : nullptr;
}

RawColumn read_objects(const py::array& objects, const py::object& simplify,
                       const py::object& zone_of) {
  if (objects.dtype().kind() != 'O' || objects.ndim() != 1)
    throw py::type_error("Expected objects");
  ValueReader reader(simplify);
  bool has_offsets = false;
  RawColumn column = RawColumn::of_values(objects.size(), [&](std::size_t row) {
    reader.forget();
    if (row % 65536 == 65535 && PyErr_CheckSignals() != 0) throw py::error_already_set();
    const Value value = reader.read(py::reinterpret_borrow<py::object>(object_at(objects, row)));
    has_offsets = has_offsets || value.utc_offset.has_value();
    return value;
  });
  if (has_offsets) column.zone = shared_zone(objects, zone_of);
  return column;
}

Cells of_objects(const py::array& objects, const py::object& simplify, const py::object& zone_of) {
  if (objects.dtype().kind() == 'O' && objects.ndim() == 1) {
    if (auto floats = of_floats(objects)) return std::move(*floats);
  }
  return of_column(read_objects(objects, simplify, zone_of));
}

Cells of_categories(const py::array& codes, const py::array& categories, bool is_ordered,
                    const py::object& simplify, const py::object& zone_of) {
  const RawColumn listed = read_objects(categories, simplify, zone_of);
  RawColumn column{static_cast<std::size_t>(codes.size()), column_of(codes), Holds::indices};
  for (std::size_t i = 0; i < listed.rows; ++i) {
    const std::int32_t index = static_cast<const std::int32_t*>(listed.cells.data)[i];
    column.values.push_back(index < 0 ? Value{} : listed.values[static_cast<std::size_t>(index)]);
  }
  column.declared =
      is_ordered ? RawColumn::Declared::ordered_categories : RawColumn::Declared::categories;
  column.zone = listed.zone;
  column.memory = keep(std::pair(codes, listed.memory));
  return of_column(std::move(column));
}

Cells of_numbers(const py::array& numbers, const std::optional<Array<std::uint8_t>>& is_missing) {
  RawColumn column{static_cast<std::size_t>(numbers.size()), column_of(numbers)};
  column.is_missing = per_row(is_missing, column.rows);
  column.memory = keep(std::pair(numbers, is_missing));
  return of_column(std::move(column));
}

Cells of_times(const py::array& ticks, bool are_timestamps, std::int64_t tick, const Zone& zone) {
  RawColumn column{static_cast<std::size_t>(ticks.size()), column_of(ticks),
                   are_timestamps ? Holds::timestamps : Holds::durations};
  if (column.cells.type != Type::i64_with_gaps || tick < 1) throw py::type_error("Expected ticks");
  column.tick = tick;
  column.zone = zone;
  column.memory = keep(ticks);
  return of_column(std::move(column));
}

/// The zone that a column of timestamps names, as in "tsu:Europe/Oslo".
Zone zone_in(const ArrowSchema& schema, const py::object& zone_of) {
  if (schema.dictionary != nullptr) return zone_in(*schema.dictionary, zone_of);
  const std::string_view format = schema.format;
  if (format == "+r") return zone_in(*schema.children[1], zone_of);
  return format.size() > 4 && format.substr(0, 2) == "ts" ? zone_of(format.substr(4)).cast<Zone>()
                                                          : nullptr;
}

Cells of_arrow(const py::capsule& capsule, const py::object& zone_of) {
  auto* stream =
      static_cast<ArrowStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
  if (stream == nullptr) throw py::error_already_set();
  const auto check = [stream](int status) {
    if (status == 0) return;
    const char* message = stream->get_last_error(stream);
    throw InvalidData(message != nullptr ? message : "An Arrow stream failed");
  };
  const auto held = std::make_shared<ArrowColumn>();
  check(stream->get_schema(stream, &held->schema));
  std::vector<const ArrowArray*> chunks;
  for (;;) {
    ArrowArray& chunk = held->chunks.emplace_back();
    check(stream->get_next(stream, &chunk));
    if (chunk.release == nullptr) break;
    chunks.push_back(&chunk);
  }
  return {[held, chunks, zone = zone_in(held->schema, zone_of)] {
    RawColumn column = RawColumn::of_arrow(held->schema, chunks, zone);
    column.memory = keep(std::pair(held, column.memory));
    return column;
  }};
}

}  // namespace

std::string_view ValueReader::keep_text(py::object text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) {  // It has a lone surrogate.
    PyErr_Clear();
    return keep_text(text.attr("encode")("utf-8", "backslashreplace").attr("decode")());
  }
  kept_.push_back(std::move(text));
  return {bytes, static_cast<std::size_t>(size)};
}

Value ValueReader::read_other(py::handle cell) {
  PyObject* const object = cell.ptr();
  if (PyUnicode_Check(object))
    return Value::of_text(keep_text(py::reinterpret_borrow<py::object>(cell)));
  if (object == Py_None) return {};
  if (PyBool_Check(object)) return {Value::Type::boolean, 0, object == Py_True ? 1 : 0};
  if (PyLong_Check(object)) {
    int overflow = 0;
    const long long number = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow == 0) return Value::of_integer(number);
  }
  if (PyFloat_Check(object)) return Value::of_real(PyFloat_AS_DOUBLE(object));
  if (PyDate_Check(object)) return of_date(cell);
  if (PyDelta_CheckExact(object)) {
    return {Value::Type::duration, 1000 * PyDateTime_DELTA_GET_MICROSECONDS(object),
            seconds_of(object)};
  }
  return read_simplified(simplify_(cell));
}

/// A tuple is the name of a value's type, its seconds and nanoseconds, and its text.
Value ValueReader::read_simplified(const py::object& simple) {
  if (!py::isinstance<py::tuple>(simple)) return read(simple);
  const auto [type, seconds, nanoseconds, text] =
      simple.cast<std::tuple<std::string, std::int64_t, std::int32_t, py::str>>();
  const Value::Type time = type == "timestamp" ? Value::Type::timestamp : Value::Type::duration;
  return {type == "decimal" ? Value::Type::decimal : time, nanoseconds, seconds, 0,
          keep_text(text)};
}

void register_cells(py::module_& module) {
  PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) throw py::error_already_set();

  py::class_<TimeZone, Zone>(module, "TimeZone")
      .def(py::init([](std::string name, std::vector<std::int64_t> transitions,
                       std::vector<std::int32_t> offsets) {
        TimeZone zone{std::move(name), std::move(transitions), std::move(offsets)};
        if (!zone.is_valid()) throw InvalidData("The zone's offsets are not valid");
        return zone;
      }))
      .def_readonly("name", &TimeZone::name)
      .def_readonly("transitions", &TimeZone::transitions)
      .def_readonly("offsets", &TimeZone::offsets);

  py::class_<Cells>(module, "Cells")
      .def_static("of_numbers", &of_numbers)
      .def_static("of_times", &of_times)
      .def_static("of_objects", &of_objects)
      .def_static("of_categories", &of_categories)
      .def_static("of_arrow", &of_arrow);
}

}  // namespace bagwood::python
