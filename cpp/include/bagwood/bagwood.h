/* A C interface for loading and scoring models, for any language that can call C.
 *
 * A function that returns an int gives 0, or one of the codes below and then bagwood_last_error()
 * says more. Threads may share a model. All text is UTF-8, and text that is returned lasts as long
 * as the model. */
#ifndef BAGWOOD_BAGWOOD_H
#define BAGWOOD_BAGWOOD_H

#include <stddef.h>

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
int bagwood_is_classifier(const bagwood_model* model);

/* Null if there is no such name. A label goes with the same place in a prediction. */
const char* bagwood_column_name(const bagwood_model* model, size_t column);
const char* bagwood_label(const bagwood_model* model, size_t place);

int bagwood_find_column(const bagwood_model* model, const char* name, size_t* column);

/* The number to put in a row for a category: NaN for one that the model never saw. */
int bagwood_find_category(const bagwood_model* model, size_t column, const char* name,
                          double* value);

/* `cells` is rows by columns, with NaN for missing, and `predictions` is rows by width. Dates and
 * durations are nanoseconds, from the start of 1970 in UTC. 0 threads means all that the process
 * may use. One row takes no allocation and no thread. */
int bagwood_predict(const bagwood_model* model, const double* cells, size_t rows, size_t columns,
                    int threads, double* predictions);
int bagwood_predict_floats(const bagwood_model* model, const float* cells, size_t rows,
                           size_t columns, int threads, double* predictions);

#ifdef __cplusplus
}
#endif

#endif
