/* A C interface for loading and scoring models, for any language that can call C.
 *
 * A function that returns an int gives 0, or one of the codes below and then bagwood_last_error()
 * says more. Threads may share a model. All text is UTF-8, and text that is returned lasts as long
 * as the model. */
#ifndef BAGWOOD_BAGWOOD_H
#define BAGWOOD_BAGWOOD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  BAGWOOD_BAD_INPUT = 1,  /* An argument, or the rows. */
  BAGWOOD_BAD_FORMAT = 2, /* The model is damaged, is newer, or is some other file. */
  BAGWOOD_BAD_FILE = 3,   /* The file cannot be read. */
  BAGWOOD_FAILED = 4      /* Anything else, such as a lack of memory. */
};

typedef struct bagwood_model bagwood_model;

/* Of the calling thread's last call that failed. It lasts until its next failure. */
const char* bagwood_last_error(void);

/* With `map` other than 0, processes share one copy, and the file must not be changed in place. */
int bagwood_load(const char* path, int map, bagwood_model** model);
int bagwood_load_bytes(const void* bytes, size_t size, bagwood_model** model);
void bagwood_free(bagwood_model* model);

/* The numbers in a row, and in a row's prediction: a value per output, or a probability per class.
 */
size_t bagwood_columns(const bagwood_model* model);
size_t bagwood_width(const bagwood_model* model);
size_t bagwood_outputs(const bagwood_model* model);
int bagwood_is_classifier(const bagwood_model* model);

/* Null if there is no such name. A label goes with the same place in a prediction. */
const char* bagwood_column_name(const bagwood_model* model, size_t column);
const char* bagwood_label(const bagwood_model* model, size_t place);

/* What a column holds. schema.hpp's Feature::Kind says what number stands for each. */
enum {
  BAGWOOD_NUMBER = 0,
  BAGWOOD_TEXT = 1,
  BAGWOOD_TIMESTAMP = 2,
  BAGWOOD_DURATION = 3,
  BAGWOOD_DIGITS = 4, /* Codes that are written in digits, such as postcodes. */
  BAGWOOD_EMPTY = 5   /* It was all missing in training, and is ignored. */
};

/* One of those kinds, or -1 if there is no such column. */
int bagwood_column_kind(const bagwood_model* model, size_t column);

/* Whether a column is split by subsets of its values, and not by their order alone. */
int bagwood_is_categorical(const bagwood_model* model, size_t column);

/* What becomes of a category that training did not have. */
enum {
  BAGWOOD_UNKNOWN_MISSING = 0, /* It is a missing value. This is the default. */
  BAGWOOD_UNKNOWN_RAISE = 1    /* The call fails with BAGWOOD_BAD_INPUT, by column and value. */
};

/* Call it before other threads use the model. */
int bagwood_set_on_unknown(bagwood_model* model, int on_unknown);

/* Where a row has the column with this name. */
int bagwood_find_column(const bagwood_model* model, const char* name, size_t* column);

/* The number to put in a row for a category: NaN for one that the model never saw. An isolation
 * forest, to which that is not a missing value, gives a number that stands for no category. */
int bagwood_find_category(const bagwood_model* model, size_t column, const char* name,
                          double* value);

/* `cells` is rows by columns, with NaN for missing, and `predictions` is rows by width. Dates and
 * durations are nanoseconds, from the start of 1970 in UTC. 0 threads means all that the process
 * may use. One row takes no allocation and no thread. */
int bagwood_predict(const bagwood_model* model, const double* cells, size_t rows, size_t columns,
                    int threads, double* predictions);
int bagwood_predict_floats(const bagwood_model* model, const float* cells, size_t rows,
                           size_t columns, int threads, double* predictions);

/* Cells as they stand in a CSV file, row by row. A null or empty one is missing. */
int bagwood_predict_text(const bagwood_model* model, const char* const* cells, size_t rows,
                         size_t columns, int threads, double* predictions);

/* A record batch through Arrow's C data interface. Its columns are matched by name, and extra ones
 * are ignored. The caller still owns it, and releases it. */
struct ArrowSchema;
struct ArrowArray;
int bagwood_predict_arrow(const bagwood_model* model, const struct ArrowSchema* schema,
                          const struct ArrowArray* batch, int threads, double* predictions);

/* Numbers as bagwood_predict() takes them, in one array for each column. An int64_t keeps times
 * and ids exact that a double would round, and its least value is missing. */
enum { BAGWOOD_DOUBLE = 0, BAGWOOD_FLOAT = 1, BAGWOOD_INT64 = 2, BAGWOOD_INT32 = 3 };
int bagwood_predict_columns(const bagwood_model* model, const void* const* arrays, const int* types,
                            size_t rows, size_t columns, int threads, double* predictions);

/* Rows that have been read for a model, for every call that takes a table. The readers take rows
 * as the calls above do. A table may view their memory, which must outlive it. */
typedef struct bagwood_table bagwood_table;
int bagwood_read_doubles(const bagwood_model* model, const double* cells, size_t rows,
                         size_t columns, bagwood_table** table);
int bagwood_read_columns(const bagwood_model* model, const void* const* arrays, const int* types,
                         size_t rows, size_t columns, bagwood_table** table);
int bagwood_read_text(const bagwood_model* model, const char* const* cells, size_t rows,
                      size_t columns, int threads, bagwood_table** table);
int bagwood_read_arrow(const bagwood_model* model, const struct ArrowSchema* schema,
                       const struct ArrowArray* batch, int threads, bagwood_table** table);
size_t bagwood_table_rows(const bagwood_table* table);
void bagwood_free_table(bagwood_table* table);

/* As bagwood_predict(), for rows that have been read. */
int bagwood_predict_table(const bagwood_model* model, const bagwood_table* table, int threads,
                          double* predictions);

/* A classifier's most probable class, as rows by outputs. Each output numbers its classes from 0,
 * and a tie goes to the first. For a batch this is quicker than the probabilities. */
int bagwood_predict_classes(const bagwood_model* model, const bagwood_table* table, int threads,
                            int64_t* classes);

/* The kind of forest: "plain", or such as "quantiles", "honest" or "causal". */
const char* bagwood_kind(const bagwood_model* model);

/* A quantile forest's quantiles, as rows by `count` levels, and its intervals, as rows by 2. */
int bagwood_predict_quantiles(const bagwood_model* model, const bagwood_table* table,
                              const double* levels, size_t count, int threads, double* quantiles);
int bagwood_predict_interval(const bagwood_model* model, const bagwood_table* table,
                             double coverage, int threads, double* ends);

/* An honest or causal forest's standard error for each row. */
int bagwood_predict_std(const bagwood_model* model, const bagwood_table* table, int threads,
                        double* errors);

/* A survival forest's chance of no event yet, and its cumulative hazard, as rows by `count` times.
 */
int bagwood_predict_survival(const bagwood_model* model, const bagwood_table* table,
                             const double* times, size_t count, int threads, double* curves);
int bagwood_predict_cumulative_hazard(const bagwood_model* model, const bagwood_table* table,
                                      const double* times, size_t count, int threads,
                                      double* curves);

/* An isolation forest's score less its threshold for each row, which is negative for an outlier.
 * Its prediction is the score itself. */
int bagwood_predict_decision(const bagwood_model* model, const bagwood_table* table, int threads,
                             double* decisions);

/* Any such output by its name in query.hpp, with `count` arguments. `results` is rows by the width
 * that the second call gives. A forest that lacks the output gives BAGWOOD_BAD_INPUT. */
int bagwood_query(const bagwood_model* model, const bagwood_table* table, const char* output,
                  const double* arguments, size_t count, int threads, double* results);
int bagwood_query_width(const bagwood_model* model, const char* output, const double* arguments,
                        size_t count, size_t* width);

/* `values` is rows by columns by width: how much each column moves each number of a prediction, as
 * exact Shapley values. They compare a row with the `background`, or if that is null with the
 * training rows. A call with a few rows keeps up to 256 MiB with the model, to speed up the next.
 */
int bagwood_shap_values(const bagwood_model* model, const bagwood_table* table,
                        const bagwood_table* background, int threads, double* values);

/* Writes the width numbers that those values add up from. */
int bagwood_expected_value(const bagwood_model* model, const bagwood_table* background, int threads,
                           double* expected);

#ifdef __cplusplus
}
#endif

#endif
