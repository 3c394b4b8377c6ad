/* Scores one row with a model like train.cpp's, through the C interface. */

#include <bagwood/bagwood.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition)                                              \
  if (!(condition)) {                                                 \
    fprintf(stderr, "line %d: %s\n", __LINE__, bagwood_last_error()); \
    return 1;                                                         \
  }

int main(int count, char** arguments) {
  bagwood_model* model = NULL;
  size_t grams, colour;
  double row[2], probabilities[3];
  CHECK(count == 2 && bagwood_load(arguments[1], 0, &model) == 0);
  CHECK(bagwood_columns(model) == 2 && bagwood_width(model) == 3 && bagwood_is_classifier(model));
  CHECK(bagwood_outputs(model) == 1 && bagwood_outputs(NULL) == 0);
  CHECK(bagwood_find_column(model, "grams", &grams) == 0);
  CHECK(bagwood_find_column(model, "colour", &colour) == 0);

  row[grams] = 5;
  CHECK(bagwood_find_category(model, colour, "red", &row[colour]) == 0);
  CHECK(bagwood_predict(model, row, 1, 2, 0, probabilities) == 0);
  CHECK(probabilities[1] > 0.9);
  printf("%s %.17g\n", bagwood_label(model, 1), probabilities[1]);

  row[grams] = HUGE_VAL;
  CHECK(bagwood_predict(model, row, 1, 2, 0, probabilities) == BAGWOOD_BAD_INPUT);
  CHECK(strstr(bagwood_last_error(), bagwood_column_name(model, grams)) != NULL);
  CHECK(bagwood_predict(model, row, 1, 1, 0, probabilities) == BAGWOOD_BAD_INPUT);
  CHECK(bagwood_predict(NULL, row, 1, 2, 0, probabilities) == BAGWOOD_BAD_INPUT);
  CHECK(bagwood_find_column(model, "price", &grams) == BAGWOOD_BAD_INPUT);
  bagwood_free(model);

  CHECK(bagwood_load("no such file", 0, &model) == BAGWOOD_BAD_FILE);
  CHECK(bagwood_load_bytes("no model", 8, &model) == BAGWOOD_BAD_FORMAT);
  return 0;
}
