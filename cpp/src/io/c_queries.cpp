// The further outputs of a forest, from C.

#include "io/c_api.hpp"

namespace {

using namespace bagwood;

Query query_of(const char* output, const double* arguments, size_t count) {
  require<InvalidData>(output != nullptr && (arguments != nullptr || count == 0),
                       "An argument is null");
  return {output, {arguments, arguments + count}};
}

}  // namespace

/// Every kind's name is a string literal.
const char* bagwood_kind(const bagwood_model* model) {
  return model != nullptr ? model->model.forest().kind_name().data() : nullptr;
}

int bagwood_query_width(const bagwood_model* model, const char* output, const double* arguments,
                        size_t count, size_t* width) {
  return guarded(model != nullptr && width != nullptr, [&] {
    *width = query_width(model->model.forest(), query_of(output, arguments, count));
  });
}

int bagwood_query(const bagwood_model* model, const bagwood_table* table, const char* output,
                  const double* arguments, size_t count, int threads, double* results) {
  const bool has_rows = table != nullptr && (results != nullptr || table->table().rows() == 0);
  return guarded(model != nullptr && has_rows, [&] {
    model->model.predict(table->table(), query_of(output, arguments, count), results,
                         {threads, {}});
  });
}

int bagwood_predict_classes(const bagwood_model* model, const bagwood_table* table, int threads,
                            int64_t* classes) {
  const bool has_rows = table != nullptr && (classes != nullptr || table->table().rows() == 0);
  return guarded(model != nullptr && has_rows,
                 [&] { model->model.predict_classes(table->table(), classes, {threads, {}}); });
}

int bagwood_predict_quantiles(const bagwood_model* model, const bagwood_table* table,
                              const double* levels, size_t count, int threads, double* quantiles) {
  return bagwood_query(model, table, "quantiles", levels, count, threads, quantiles);
}

int bagwood_predict_interval(const bagwood_model* model, const bagwood_table* table,
                             double coverage, int threads, double* ends) {
  return bagwood_query(model, table, "interval", &coverage, 1, threads, ends);
}

int bagwood_predict_std(const bagwood_model* model, const bagwood_table* table, int threads,
                        double* errors) {
  return bagwood_query(model, table, "std", nullptr, 0, threads, errors);
}

int bagwood_predict_survival(const bagwood_model* model, const bagwood_table* table,
                             const double* times, size_t count, int threads, double* curves) {
  return bagwood_query(model, table, "survival", times, count, threads, curves);
}

int bagwood_predict_cumulative_hazard(const bagwood_model* model, const bagwood_table* table,
                                      const double* times, size_t count, int threads,
                                      double* curves) {
  return bagwood_query(model, table, "cumulative_hazard", times, count, threads, curves);
}

int bagwood_predict_decision(const bagwood_model* model, const bagwood_table* table, int threads,
                             double* decisions) {
  return bagwood_query(model, table, "decision", nullptr, 0, threads, decisions);
}
