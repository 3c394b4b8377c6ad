// One row from Python. The usual cells are read here, and Python is called back for the rest.

#include <algorithm>
#include <limits>

#include "bagwood/model.hpp"
#include "bindings.hpp"

namespace bagwood::python {
namespace {

/// An array that is on the stack unless it is long.
class Numbers {
 public:
  explicit Numbers(std::size_t size) : heap_(size > kMost ? size : 0) {}

  double* data() { return heap_.empty() ? stack_ : heap_.data(); }

 private:
  static constexpr std::size_t kMost = 256;

  double stack_[kMost];
  std::vector<double> heap_;
};

class RowScorer {
 public:
  /// For each column, `lookups` has None if it holds numbers, a dict if text, and else False.
  /// as_list(row) gives the cells of any other kind of row, and convert(position, cell) a number.
  RowScorer(Model model, std::vector<py::object> labels, std::vector<py::object> lookups,
            std::vector<py::object> classes, py::object as_list, py::object convert)
      : model_(std::move(model)),
        width_(model_.forest().shape().width()),
        labels_(std::move(labels)),
        lookups_(std::move(lookups)),
        classes_(std::move(classes)),
        as_list_(std::move(as_list)),
        convert_(std::move(convert)),
        takes_arrays_(std::all_of(lookups_.begin(), lookups_.end(),
                                  [](py::handle one) { return one.is_none(); })) {}

  py::array_t<double> scores(py::handle row) const {
    py::array_t<double> result(static_cast<py::ssize_t>(width_));
    score(row, result.mutable_data());
    return result;
  }

  /// For one output: its value or its class.
  py::object prediction(py::handle row) const {
    Numbers scores(width_);
    const double* first = scores.data();
    score(row, scores.data());
    if (classes_.empty()) return py::float_(*first);
    return classes_.at(std::max_element(first, first + width_) - first);
  }

 private:
  void score(py::handle row, double* scores) const {
    if (++rows_scored_ == 16) warm_up(model_.forest());  // It is in service, not being tried.
    const std::size_t size = lookups_.size();
    PyObject* const object = row.ptr();
    if ((PyList_CheckExact(object) || PyTuple_CheckExact(object)) &&
        static_cast<std::size_t>(PySequence_Fast_GET_SIZE(object)) == size) {
      return score_sequence(object, scores);
    }
    if (PyDict_CheckExact(object) && !labels_.empty()) {
      return score_cells(scores, [&](std::size_t i) {
        PyObject* cell = PyDict_GetItem(object, labels_[i].ptr());
        return cell != nullptr ? py::reinterpret_borrow<py::object>(cell)
                               : as_list_(row)[py::int_(i)];
      });
    }
    if (takes_arrays_ && py::isinstance<py::array>(row) &&
        py::type::handle_of(row).is(plain_array_)) {
      const auto array = py::reinterpret_borrow<py::array>(row);
      const std::optional<Type> type = number_type(array.dtype());
      if (type && array.ndim() == 1 && static_cast<std::size_t>(array.size()) == size) {
        return model_.predict(Table::strided({array.data(), *type, 0}, array.strides(0), 1, size),
                              scores);
      }
    }
    score_sequence(py::list(as_list_(row)).ptr(), scores);
  }

  void score_sequence(PyObject* cells, double* scores) const {
    score_cells(scores, [&](std::size_t i) {
      if (i >= static_cast<std::size_t>(PySequence_Fast_GET_SIZE(cells)))
        throw InvalidData("The row shrank");
      return py::reinterpret_borrow<py::object>(PySequence_Fast_GET_ITEM(cells, i));
    });
  }

  template <class CellAt>
  void score_cells(double* scores, const CellAt& cell_at) const {
    const std::size_t size = lookups_.size();
    Numbers numbers(size);
    double* const values = numbers.data();
    std::vector<std::pair<std::size_t, py::array>> exact;  // Cells that a double cannot hold.
    for (std::size_t i = 0; i < size; ++i) {
      const py::object cell = cell_at(i);
      if (read(cell.ptr(), lookups_[i].ptr(), values[i])) continue;
      const py::object converted = convert_(i, cell);
      if (!read(converted.ptr(), Py_None, values[i])) exact.emplace_back(i, converted);
    }
    if (exact.empty()) return model_.predict_row(values, size, scores);
    std::vector<Column> columns;
    columns.reserve(size);
    for (std::size_t i = 0; i < size; ++i) columns.push_back(Column::of(values + i));
    for (const auto& [i, array] : exact) columns[i] = column_of(array);
    model_.predict(Table::of_columns(std::move(columns), 1), scores);
  }

  static bool read(PyObject* cell, PyObject* lookup, double& value) {
    value = std::numeric_limits<double>::quiet_NaN();
    if (cell == Py_None) return true;
    if (lookup != Py_None) {
      if (!PyDict_Check(lookup) || !PyUnicode_CheckExact(cell)) return false;
      cell = PyDict_GetItem(lookup, cell);
      if (cell == nullptr) return false;
    }
    if (PyFloat_Check(cell)) {
      value = PyFloat_AS_DOUBLE(cell);
      return true;
    }
    if (!PyLong_Check(cell)) return false;
    int overflow = 0;
    value = static_cast<double>(PyLong_AsLongLongAndOverflow(cell, &overflow));
    return overflow == 0 && std::abs(value) < 0x1p53;
  }

  Model model_;
  std::size_t width_;
  std::vector<py::object> labels_;
  std::vector<py::object> lookups_;
  std::vector<py::object> classes_;
  py::object as_list_;
  py::object convert_;
  bool takes_arrays_;
  mutable std::size_t rows_scored_ = 0;                                    ///< The GIL guards it.
  py::object plain_array_ = py::module_::import("numpy").attr("ndarray");  ///< Not a masked one.
};

}  // namespace

void register_row_scorer(py::module_& module) {
  using Objects = std::vector<py::object>;
  py::class_<RowScorer>(module, "RowScorer")
      .def(py::init<Model, Objects, Objects, Objects, py::object, py::object>())
      .def("scores", &RowScorer::scores)
      .def("prediction", &RowScorer::prediction);
}

}  // namespace bagwood::python
