#include <bagwood/bagwood.h>
#include <gtest/gtest.h>

#include <ctime>

#include "base/calendar.hpp"
#include "base/random.hpp"
#include "raw_rows.hpp"

namespace bagwood::test {
namespace {

template <class Call>
std::string error_of(const Call& call) {
  try {
    call();
  } catch (const InvalidData& error) {
    return error.what();
  }
  return "no error";
}

double predict_cell(const Model& model, const char* cell) {
  double prediction = 0;
  model.predict_text(&cell, 1, 1, &prediction);
  return prediction;
}

TEST(Calendar, AgreesWithTheSystem) {
  for (std::int64_t days = 0; days < 150'000; days += 13) {
    const std::time_t seconds = days * kSecondsPerDay;
    const std::tm expected = *std::gmtime(&seconds);
    const CivilDate date = civil_from_days(days);
    ASSERT_EQ(
        std::tuple(date.year, date.month, date.day, day_of_year(date), weekday_from_days(days)),
        std::tuple(expected.tm_year + 1900, expected.tm_mon + 1, expected.tm_mday,
                   expected.tm_yday + 1, (expected.tm_wday + 6) % 7));
    ASSERT_EQ(days_from_civil(date), days);
    ASSERT_EQ(days_from_civil(civil_from_days(-9 * days)), -9 * days);
  }
}

TEST(Schema, LearnsEachNotationAndTellsItsRowsApart) {
  const char* const descriptions[] = {"numbers from text",
                                      "numbers from text, in $",
                                      "numbers from text, with a decimal comma, in kg",
                                      "dates from text, day first",
                                      "dates from text, with offsets from UTC",
                                      "dates from text",
                                      "durations from text",
                                      "3 codes of digits, as categories and in numeric order",
                                      "4 categories"};
  for (std::size_t i = 0; i < std::size(kWrittenColumns); ++i) {
    const std::vector<std::string> lines = lines_of(kWrittenColumns[i]);
    const Model model = model_of_lines(lines);
    EXPECT_EQ(model.description().features[0].describe(), descriptions[i]);
    std::vector<double> batch(lines.size());
    model.predict_text(cells_of(lines).data(), lines.size(), 1, batch.data());
    for (std::size_t row = 0; row < lines.size(); ++row) {
      const bool is_padded_twice = i == 8 && row >= 3;
      EXPECT_EQ(batch[row], is_padded_twice ? 3.5 : static_cast<double>(row)) << lines[row];
      EXPECT_EQ(predict_cell(model, lines[row].c_str()), batch[row]) << lines[row];
    }
  }
}

TEST(Schema, AnErrorGivesTheColumnAndTheRow) {
  const Model model = model_of_lines({"1.5", "2.5"});
  const char* const cells[] = {"1", nullptr, "many"};
  double predictions[3];
  EXPECT_EQ(error_of([&] { model.predict_text(cells, 3, 1, predictions); }),
            "Column 'x' of X holds text such as 'many', but the model has numbers there (row 2).");
  EXPECT_EQ(error_of([&] { model.predict_text(cells, 1, 3, predictions); }),
            "X has 3 columns, but the model has 1.");
}

TEST(Schema, AnUnknownCategoryCanBeRefused) {
  const Model model = model_of_lines({"red", "green", ""});
  const Model strict = model.with(OnUnknown::raise);
  EXPECT_EQ(predict_cell(model, "mauve"), 2);
  EXPECT_EQ(predict_cell(strict, " Green"), 1);
  EXPECT_EQ(predict_cell(strict, nullptr), 2);
  EXPECT_NE(error_of([&] { predict_cell(strict, "mauve"); }).find("'mauve'"), std::string::npos);
  EXPECT_THROW(strict.category(0, "mauve"), InvalidData);
}

TEST(Schema, CodedTextIsIndicesIntoItsCategories) {
  const CodedText coded("x", {"9", "10", "", "NA", "9"});
  EXPECT_EQ(coded.feature.categories, (std::vector<std::string>{"10", "9", "NA"}));
  EXPECT_EQ(std::tuple(coded.codes[0], coded.codes[1], coded.codes[3]), std::tuple(1, 0, 2));
  EXPECT_TRUE(std::isnan(coded.codes[2]));
}

TEST(Schema, ASliceOfAnArrowBatchIsMatchedByName) {
  const std::int32_t offsets[] = {0, 3, 8, 8, 11};
  const std::uint8_t valid = 0b1011;
  std::vector<const void*> text{&valid, offsets, "redgreenred"};
  std::vector<const void*> none{nullptr};
  ArrowArray colours = array_of(text, 4);
  colours.null_count = 1;
  ArrowArray* arrays[] = {&colours, &colours};
  ArrowArray batch = array_of(none, 3);
  batch.offset = 1;
  batch.n_children = 2;
  batch.children = arrays;
  ArrowSchema unused{"+l", "tags", nullptr, 0, 0, nullptr, nullptr, nullptr, nullptr};
  ArrowSchema field{"u", "x", nullptr, 0, 0, nullptr, nullptr, nullptr, nullptr};
  ArrowSchema* fields[] = {&unused, &field};
  const ArrowSchema schema{"+s", "", nullptr, 0, 2, fields, nullptr, [](ArrowSchema*) {}, nullptr};

  const Model model = model_of_lines({"red", "green", ""});
  std::vector<double> predictions(3);
  model.predict_arrow(schema, batch, predictions.data());
  EXPECT_EQ(predictions, (std::vector<double>{1, 2, 0}));
  field.name = "y";
  EXPECT_EQ(error_of([&] { model.predict_arrow(schema, batch, predictions.data()); }),
            "X lacks the columns ['x'].");
}

TEST(Schema, CTakesTextAndInt64) {
  const std::string bytes =
      model_of_lines({"2024-01-31T12:00:00.000000001", "2024-01-31T12:00:00.000000002", ""})
          .to_bytes();
  bagwood_model* model = nullptr;
  ASSERT_EQ(bagwood_load_bytes(bytes.data(), bytes.size(), &model), 0);
  EXPECT_EQ(bagwood_column_kind(model, 0), BAGWOOD_TIMESTAMP);
  EXPECT_EQ(bagwood_column_kind(model, 1), -1);

  const std::int64_t times[] = {INT64_MIN, 1706702400000000002, 1706702400000000001};
  const void* const arrays[] = {times};
  const int types[] = {BAGWOOD_INT64};
  std::vector<double> predictions(3);
  EXPECT_EQ(bagwood_predict_columns(model, arrays, types, 3, 1, 1, predictions.data()), 0);
  EXPECT_EQ(predictions, (std::vector<double>{2, 1, 0}));

  const char* const cells[] = {"2024-01-31 12:00:00.000000002", nullptr, "soon"};
  bagwood_table* table = nullptr;
  EXPECT_EQ(bagwood_read_text(model, cells, 3, 1, 1, &table), BAGWOOD_BAD_INPUT);
  ASSERT_EQ(bagwood_read_text(model, cells, 2, 1, 1, &table), 0);
  EXPECT_EQ(bagwood_predict_table(model, table, 1, predictions.data()), 0);
  EXPECT_EQ(predictions, (std::vector<double>{1, 2, 0}));
  bagwood_free_table(table);
  bagwood_free(model);
}

TEST(Schema, AnyTextIsReadOrRefused) {
  Random random(0);
  const std::string_view alphabet = "0123456789,.-+:/ eTZ$(\n\xC2\xA0";
  for (int attempt = 0; attempt < 2000; ++attempt) {
    std::string text = kWrittenColumns[attempt % std::size(kWrittenColumns)];
    for (std::uint32_t left = 1 + random.below(3); left > 0; --left) {
      text.replace(random.below(text.size()), random.below(3), random.below(3),
                   alphabet[random.below(alphabet.size())]);
    }
    ASSERT_NO_THROW(read_any_text(text)) << text;
  }
}

}  // namespace
}  // namespace bagwood::test
