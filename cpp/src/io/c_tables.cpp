// The C interface to raw rows: text, Arrow batches and separate columns.

#include "bagwood/arrow_abi.hpp"
#include "io/c_api.hpp"

namespace {

using namespace bagwood;

void require_columns(const Model& model, std::size_t columns) {
  require<InvalidData>(columns == model.forest().shape().features, "X has ", columns,
                       " columns, but the model has ", model.forest().shape().features, ".");
}

Table table_of_arrays(const Model& model, const void* const* arrays, const int* types,
                      std::size_t rows, std::size_t columns) {
  constexpr Column kLayouts[] = {{nullptr, Type::f64, 8},
                                 {nullptr, Type::f32, 4},
                                 {nullptr, Type::i64_with_gaps, 8},
                                 {nullptr, Type::i32, 4}};
  require_columns(model, columns);
  std::vector<Column> cells(columns);
  for (std::size_t i = 0; i < columns; ++i) {
    require<InvalidData>(types[i] >= BAGWOOD_DOUBLE && types[i] <= BAGWOOD_INT32, "Column ", i,
                         " has the type ", types[i], ", which is not known");
    require<InvalidData>(arrays[i] != nullptr || rows == 0, "The array of column ", i, " is null");
    cells[i] = kLayouts[types[i]];
    cells[i].data = arrays[i];
  }
  return Table::of_columns(std::move(cells), rows);
}

bagwood_table* checked(const Model& model, Table numbers) {
  require_columns(model, numbers.columns());
  model.check_categories(numbers);
  return new bagwood_table(std::move(numbers));
}

}  // namespace

int bagwood_predict_text(const bagwood_model* model, const char* const* cells, size_t rows,
                         size_t columns, int threads, double* predictions) {
  return guarded(
      model != nullptr && (rows == 0 || (cells != nullptr && predictions != nullptr)),
      [&] { model->model.predict_text(cells, rows, columns, predictions, {threads, {}}); });
}

int bagwood_predict_arrow(const bagwood_model* model, const ArrowSchema* schema,
                          const ArrowArray* batch, int threads, double* predictions) {
  return guarded(model != nullptr && schema != nullptr && batch != nullptr &&
                     (batch->length == 0 || predictions != nullptr),
                 [&] { model->model.predict_arrow(*schema, *batch, predictions, {threads, {}}); });
}

int bagwood_predict_columns(const bagwood_model* model, const void* const* arrays, const int* types,
                            size_t rows, size_t columns, int threads, double* predictions) {
  return guarded(model != nullptr && arrays != nullptr && types != nullptr &&
                     (rows == 0 || predictions != nullptr),
                 [&] {
                   model->model.predict(table_of_arrays(model->model, arrays, types, rows, columns),
                                        predictions, {threads, {}});
                 });
}

int bagwood_read_doubles(const bagwood_model* model, const double* cells, size_t rows,
                         size_t columns, bagwood_table** table) {
  return guarded(model != nullptr && table != nullptr && (rows == 0 || cells != nullptr),
                 [&] { *table = checked(model->model, Table::row_major(cells, rows, columns)); });
}

int bagwood_read_columns(const bagwood_model* model, const void* const* arrays, const int* types,
                         size_t rows, size_t columns, bagwood_table** table) {
  return guarded(
      model != nullptr && arrays != nullptr && types != nullptr && table != nullptr, [&] {
        *table = checked(model->model, table_of_arrays(model->model, arrays, types, rows, columns));
      });
}

int bagwood_read_text(const bagwood_model* model, const char* const* cells, size_t rows,
                      size_t columns, int threads, bagwood_table** table) {
  return guarded(model != nullptr && table != nullptr && (rows == 0 || cells != nullptr), [&] {
    *table = new bagwood_table(
        model->model.encode(RawTable::of_text(cells, rows, columns), {threads, {}}));
  });
}

int bagwood_read_arrow(const bagwood_model* model, const ArrowSchema* schema,
                       const ArrowArray* batch, int threads, bagwood_table** table) {
  return guarded(model != nullptr && schema != nullptr && batch != nullptr && table != nullptr,
                 [&] {
                   *table = new bagwood_table(
                       model->model.encode(RawTable::of_arrow(*schema, *batch), {threads, {}}));
                 });
}

size_t bagwood_table_rows(const bagwood_table* table) {
  return table != nullptr ? table->table().rows() : 0;
}

void bagwood_free_table(bagwood_table* table) { delete table; }

int bagwood_predict_table(const bagwood_model* model, const bagwood_table* table, int threads,
                          double* predictions) {
  return guarded(model != nullptr && table != nullptr &&
                     (bagwood_table_rows(table) == 0 || predictions != nullptr),
                 [&] { model->model.predict(table->table(), predictions, {threads, {}}); });
}
