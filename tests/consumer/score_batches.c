/* A plugin that scores a stream of Arrow batches, or cells of text, through the C interface.
 * raw_rows.py calls it with tables from pyarrow, Polars and DuckDB. */

#include <bagwood/bagwood.h>
#include <stdint.h>

/* The structures of Arrow's C data and stream interfaces, which each user defines for itself. */
struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  struct ArrowSchema **children, *dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  struct ArrowArray **children, *dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream*, struct ArrowSchema*);
  int (*get_next)(struct ArrowArrayStream*, struct ArrowArray*);
  const char* (*get_last_error)(struct ArrowArrayStream*);
  void (*release)(struct ArrowArrayStream*);
  void* private_data;
};

/* These return null, or what went wrong. */
const char* score_stream(const char* path, struct ArrowArrayStream* stream, double* predictions) {
  bagwood_model* model;
  struct ArrowSchema schema;
  struct ArrowArray batch;
  const char* error = NULL;
  if (bagwood_load(path, 0, &model) != 0) return bagwood_last_error();
  if (stream->get_schema(stream, &schema) != 0) {
    bagwood_free(model);
    return stream->get_last_error(stream);
  }
  while (error == NULL) {
    if (stream->get_next(stream, &batch) != 0) error = stream->get_last_error(stream);
    if (error != NULL || batch.release == NULL) break;
    if (bagwood_predict_arrow(model, &schema, &batch, 0, predictions) != 0)
      error = bagwood_last_error();
    predictions += (size_t)batch.length * bagwood_width(model);
    batch.release(&batch);
  }
  schema.release(&schema);
  bagwood_free(model);
  return error;
}

const char* score_text(const char* path, const char* const* cells, size_t rows,
                       double* predictions) {
  bagwood_model* model;
  int status = bagwood_load(path, 0, &model);
  if (status != 0) return bagwood_last_error();
  status = bagwood_predict_text(model, cells, rows, bagwood_columns(model), 0, predictions);
  bagwood_free(model);
  return status != 0 ? bagwood_last_error() : NULL;
}

const char* classify_text(const char* path, const char* const* cells, size_t rows,
                          int64_t* classes) {
  bagwood_model* model;
  bagwood_table* table = NULL;
  int status = bagwood_load(path, 0, &model);
  if (status != 0) return bagwood_last_error();
  status = bagwood_read_text(model, cells, rows, bagwood_columns(model), 0, &table);
  if (status == 0) status = bagwood_predict_classes(model, table, 0, classes);
  bagwood_free_table(table);
  bagwood_free(model);
  return status != 0 ? bagwood_last_error() : NULL;
}
