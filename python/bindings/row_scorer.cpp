// One row from Python. The usual rows are read here, and Python is called back for the rest.

#include <algorithm>
#include <atomic>

#include "bagwood/model.hpp"
#include "cells.hpp"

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
  /// A dict is read by `names`, if there are any. as_list(row) gives the cells of any other kind
  /// of row, and simplify(cell) is as for a ValueReader. blame(position, error) raises its error
  /// again with the column's name.
  RowScorer(Model model, std::vector<py::object> names, std::vector<py::object> classes,
            py::object as_list, py::object simplify, py::object blame)
      : model_(std::move(model)),
        size_(model_.forest().shape().features),
        width_(model_.forest().shape().width()),
        names_(std::move(names)),
        classes_(std::move(classes)),
        as_list_(std::move(as_list)),
        simplify_(std::move(simplify)),
        blame_(std::move(blame)) {
    std::vector<std::string> texts;
    for (const Feature& feature : model_.description().features) {
      takes_arrays_ = takes_arrays_ && feature.kind == Feature::Kind::number;
      texts.push_back(feature.name);
    }
    has_default_names_ = next_default_name(texts).has_value();
  }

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
    // By the 16th row it is in service, and not being tried.
    if (rows_scored_ < 16 && rows_scored_.fetch_add(1) == 15) warm_up(model_.forest());
    const std::size_t size = size_;
    PyObject* const object = row.ptr();
    if ((PyList_CheckExact(object) || PyTuple_CheckExact(object)) &&
        static_cast<std::size_t>(PySequence_Fast_GET_SIZE(object)) == size) {
      return score_sequence(object, scores);
    }
    if (PyDict_CheckExact(object) && !names_.empty() &&
        (!has_default_names_ || static_cast<std::size_t>(PyDict_Size(object)) == size)) {
      return score_cells(scores, [&](std::size_t i) {
        auto cell = py::reinterpret_steal<py::object>(PyObject_GetItem(object, names_[i].ptr()));
        if (cell) return cell;
        PyErr_Clear();
        return py::object(as_list_(row)[py::int_(i)]);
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
      PyObject* const cell = PySequence_GetItem(cells, static_cast<Py_ssize_t>(i));
      if (cell != nullptr) return py::reinterpret_steal<py::object>(cell);
      PyErr_Clear();
      throw InvalidData("The row shrank");
    });
  }

  template <class CellAt>
  void score_cells(double* scores, const CellAt& cell_at) const {
    ValueReader reader(simplify_);
    std::vector<Value> values;
    values.reserve(size_);
    while (values.size() < size_) {
      const py::object cell = cell_at(values.size());
      try {
        values.push_back(reader.read(cell));
      } catch (py::error_already_set& error) {
        blame_(values.size(), error.value());
        throw;
      }
    }
    model_.predict_values(values.data(), size_, scores);
  }

  Model model_;
  std::size_t size_;
  std::size_t width_;
  std::vector<py::object> names_;
  std::vector<py::object> classes_;
  py::object as_list_;
  py::object simplify_;
  py::object blame_;
  bool takes_arrays_ = true;
  bool has_default_names_ = false;
  mutable std::atomic<std::size_t> rows_scored_{0};
  py::object plain_array_ = py::module_::import("numpy").attr("ndarray");  ///< Not a masked one.
};

}  // namespace

void register_row_scorer(py::module_& module) {
  using Objects = std::vector<py::object>;
  py::class_<RowScorer>(module, "RowScorer")
      .def(py::init<Model, Objects, Objects, py::object, py::object, py::object>())
      .def("scores", &RowScorer::scores)
      .def("prediction", &RowScorer::prediction);
}

}  // namespace bagwood::python
