#include "bindings.hpp"

namespace bagwood::python {
namespace {

Table of_columns(const py::tuple& arrays, std::size_t rows) {
  std::vector<Column> columns;
  for (const py::handle item : arrays) {
    if (!py::isinstance<py::array>(item)) throw py::type_error("Expected arrays");
    const auto array = py::reinterpret_borrow<py::array>(item);
    columns.push_back(column_of(array));
    if (static_cast<std::size_t>(array.size()) != rows) {
      throw InvalidData("The columns of X differ in length");
    }
  }
  return Table::of_columns(std::move(columns), rows);
}

Table of_sparse(const py::array& values, const py::array& indices, const py::array& starts,
                std::size_t rows, std::size_t columns, bool by_rows) {
  if (static_cast<std::size_t>(starts.size()) != (by_rows ? rows : columns) + 1) {
    throw InvalidData("The indptr of the sparse matrix X has the wrong length");
  }
  const Compressed matrix{column_of(values), column_of(indices), column_of(starts),
                          static_cast<std::size_t>(std::min(values.size(), indices.size()))};
  return by_rows ? Table::sparse_rows(matrix, rows, columns)
                 : Table::sparse_columns(matrix, rows, columns);
}

}  // namespace

std::optional<Type> number_type(const py::dtype& dtype) {
  const auto size = static_cast<std::size_t>(dtype.itemsize());
  const char kind = dtype.kind();
  if (dtype.byteorder() == '>' || size > 8) return std::nullopt;
  if (kind == 'f' && size >= 4) return size == 4 ? Type::f32 : Type::f64;
  if (kind == 'i' || kind == 'u') return integer_type(kind == 'i', size);
  return std::nullopt;
}

Column column_of(const py::array& array, py::ssize_t dimensions) {
  if (array.ndim() != dimensions) throw InvalidData("An array has the wrong number of dimensions");
  const auto type = array.dtype().kind() == 'm' ? Type::i64_with_gaps : number_type(array.dtype());
  if (!type) throw py::type_error("Expected native integers, float32 or float64");
  return {array.data(), *type, array.strides(0)};
}

Table table_of(const py::array& matrix) {
  const Column first = column_of(matrix, 2);
  return Table::strided(first, matrix.strides(1), matrix.shape(0), matrix.shape(1));
}

void register_table(py::module_& module) {
  py::class_<Table>(module, "Table")
      .def_static("of_matrix", &table_of, py::arg().noconvert(), py::keep_alive<0, 1>())
      .def_static("of_columns", &of_columns, py::keep_alive<0, 1>())
      .def(
          "set_utc_offsets",
          [](Table& table, std::size_t column,
             const py::array_t<std::int32_t, py::array::c_style>& seconds) {
            if (static_cast<std::size_t>(seconds.size()) != table.rows())
              throw InvalidData("Expected an offset for each row");
            table.set_utc_offsets(column, seconds.data());
          },
          py::arg(), py::arg().noconvert(), py::keep_alive<1, 3>())
      .def_static("of_sparse", &of_sparse, py::keep_alive<0, 1>(), py::keep_alive<0, 2>(),
                  py::keep_alive<0, 3>());
}

}  // namespace bagwood::python
