// Times the calls of the C++ and C interfaces, and prints the name and the seconds of each.
//
//     calls FOLDER TREES THREADS
//
// bench/calls.py fills the folder and runs this. Names and settings are those of its own calls.

#include <bagwood/bagwood.h>

#include <algorithm>
#include <bagwood/bagwood.hpp>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <optional>
#include <stdexcept>

namespace {

using namespace bagwood;
using Path = std::filesystem::path;

template <class T>
std::vector<T> read_numbers(const Path& path) {
  std::vector<T> numbers(std::filesystem::file_size(path) / sizeof(T));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(numbers.data()),
            static_cast<std::streamsize>(numbers.size() * sizeof(T)));
  return numbers;
}

/// Prints the median of at least three calls and 0.05 seconds. A slow call is made only once.
template <class Call>
void time(const std::string& name, const char* route, const Call& call) {
  std::vector<double> times;
  for (double total = 0; total < 0.05 || (times.size() < 3 && times[0] < 0.2);) {
    const auto start = std::chrono::steady_clock::now();
    call();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    total += times.back();
  }
  std::sort(times.begin(), times.end());
  std::printf("%s, by %s\t%.9f\n", name.c_str(), route, times[times.size() / 2]);
}

void check(int code) {
  if (code != 0) throw std::runtime_error(bagwood_last_error());
}

using CModel = std::unique_ptr<bagwood_model, void (*)(bagwood_model*)>;
using CTable = std::unique_ptr<bagwood_table, void (*)(bagwood_table*)>;

CModel for_c(const Model& model) {
  const std::string bytes = model.to_bytes();
  bagwood_model* loaded = nullptr;
  check(bagwood_load_bytes(bytes.data(), bytes.size(), &loaded));
  return {loaded, bagwood_free};
}

class Calls {
 public:
  Calls(const Path& folder, int trees, int threads)
      : folder_(folder),
        trees_(trees),
        how_{threads, {}},
        cells_(read_numbers<float>(folder / "X")),
        doubles_(cells_.begin(), cells_.end()),
        targets_(read_numbers<double>(folder / "targets")) {}

  void kinds() {
    AutoOptions tuned;
    tuned.n_estimators = trees_;
    fit("AutoForestRegressor", [&] { return train_auto_forest(X(), y(), tuned, how_).forest; });

    auto oblique = sized<ForestOptions>();
    oblique.oblique = true;
    oblique.tree.max_features = Amount::sqrt();
    fit("oblique", [&] { return train(X(), y(), oblique, how_); });

    const Model quantiles = fit("quantiles", "", [&] {
      const auto options = sized<ForestOptions>();
      const TrainingData data{X(), y(), draws_for(rows_, options)};
      return QuantileForest(train(X(), y(), options, how_), data, how_).forest();
    });
    query("quantiles: predict", quantiles, Query::quantiles({0.05, 0.5, 0.95}));
    query("quantiles: interval", quantiles, Query::interval(0.9));

    const std::vector<std::uint8_t> events(target(3), target(3) + rows_);
    const Model survival = fit("survival", [&] {
      return train_survival(X(), {target(2), events.data(), rows_}, sized<SurvivalOptions>(), how_);
    });
    const std::vector<double> times{5, 15, 25, 35, 45, 55, 65, 75, 85, 95};
    query("survival: predict_survival", survival, Query::survival(times));
    query("survival: predict_cumulative_hazard", survival, Query::cumulative_hazard(times));

    const auto pairs = sized<HonestOptions>();
    const Model honest = fit("honest", [&] { return train_honest(X(), y(), pairs, how_).forest; });
    query("honest: predict_std", honest, Query::standard_error());
    const Model causal =
        fit("causal", [&] { return train_causal(X(), y(), target(1), pairs, how_).forest; });
    query("causal: predict_std", causal, Query::standard_error());

    fit("isolation", "score_samples", [&] { return train_isolation(X(), {}, how_); });
  }

  /// Every cell is text, as in a CSV file, and so is parsed within the call.
  void text() {
    std::vector<std::string> lines;
    std::ifstream file(folder_ / "cells");
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    std::vector<const char*> cells;
    for (const std::string& line : lines) cells.push_back(line.c_str());
    const std::size_t columns = cells.size() / rows_;

    std::optional<Model> model;
    time("CSV text: fit", "C++", [&] {
      const LearnedTable read =
          learn_schema(RawTable::of_text(cells.data(), rows_, columns), {}, how_);
      auto options = sized<ForestOptions>();
      read.schema.configure(options);
      model.emplace(train(read.rows.table(), y(), options, how_),
                    Description{read.schema.features(), {}});
    });
    const CModel in_c = for_c(*model);
    on_rows("CSV text: predict", "C++", [&](std::size_t rows) {
      model->predict_text(cells.data(), rows, columns, out(), how_);
    });
    on_rows("CSV text: predict", "C", [&](std::size_t rows) {
      check(bagwood_predict_text(in_c.get(), cells.data(), rows, columns, how_.threads, out()));
    });
  }

  void uses() {
    auto options = sized<ForestOptions>();
    options.tree.max_features = Amount::third();
    const Model model(train(X(), y(), options, how_));
    const Forest& forest = model.forest();
    shap(model);
    dependence(forest);
    files(model);

    const TrainingData data{X(), y(), draws_for(rows_, options)};
    ImportanceOptions shuffles;
    time("importance", "C++", [&] { permutation_importances(forest, data, shuffles, how_); });
    for (std::size_t i = 0; i < columns_; i += 2) shuffles.column_sets.push_back({i, i + 1});
    time("importance of pairs of columns", "C++",
         [&] { permutation_importances(forest, data, shuffles, how_); });
    time("oob_curve", "C++", [&] { out_of_bag_curve(forest, data, Voting::soft, how_); });
    std::vector<std::int64_t> positions(5 * rows_);
    on_rows("similar_rows", "C++", [&](std::size_t rows) {
      similar_rows(forest, X(rows), X(), 5, positions.data(), out(), how_);
    });
  }

 private:
  Table X(std::size_t rows) const { return Table::row_major(cells_.data(), rows, columns_); }
  Table X() const { return X(rows_); }
  /// In order: the values, the treatments, the times and the events.
  const double* target(std::size_t index) const { return &targets_[index * rows_]; }
  Targets y() const { return Targets::regression(target(0), rows_); }
  double* out() { return results_.data(); }

  template <class Options>
  Options sized() const {
    Options options;
    options.n_estimators = trees_;
    return options;
  }

  CTable read(const CModel& model, std::size_t rows) const {
    bagwood_table* table = nullptr;
    check(bagwood_read_doubles(model.get(), doubles_.data(), rows, columns_, &table));
    return {table, bagwood_free_table};
  }

  template <class Call>
  void on_rows(const std::string& name, const char* route, const Call& call) {
    time(name, route, [&] { call(rows_); });
    time(name + " of one row", route, [&] { call(1); });
  }

  /// Times the fit, and then the predictions under the name `method` unless that is empty.
  template <class Train>
  Model fit(const std::string& kind, const std::string& method, const Train& train) {
    std::optional<Forest> forest;
    time(kind + ": fit", "C++", [&] { forest = train(); });
    Model model(*forest);
    if (method.empty()) return model;
    const CModel in_c = for_c(model);
    const std::string name = kind + ": " + method;
    on_rows(name, "C++", [&](std::size_t rows) { model.predict(X(rows), out(), how_); });
    on_rows(name, "C", [&](std::size_t rows) {
      check(bagwood_predict_floats(in_c.get(), cells_.data(), rows, columns_, how_.threads, out()));
    });
    return model;
  }

  template <class Train>
  Model fit(const std::string& kind, const Train& train) {
    return fit(kind, "predict", train);
  }

  void query(const std::string& name, const Model& model, const Query& query) {
    const CModel in_c = for_c(model);
    on_rows(name, "C++", [&](std::size_t rows) { model.predict(X(rows), query, out(), how_); });
    on_rows(name, "C", [&](std::size_t rows) {
      check(bagwood_query(in_c.get(), read(in_c, rows).get(), query.output.c_str(),
                          query.arguments.data(), query.arguments.size(), how_.threads, out()));
    });
  }

  void shap(const Model& model) {
    const Execution alone{1, {}};
    const CModel in_c = for_c(model);
    const auto values = [&](const char* name, std::size_t rows, bool compares) {
      const Table background = X(100);
      const CTable background_in_c = read(in_c, 100);
      time(name, "C++",
           [&] { model.shap_values(X(rows), out(), compares ? &background : nullptr, alone); });
      time(name, "C", [&] {
        check(bagwood_shap_values(in_c.get(), read(in_c, rows).get(),
                                  compares ? background_in_c.get() : nullptr, 1, out()));
      });
    };
    values("SHAP: 64 rows", 64, false);
    values("SHAP: one row", 1, false);
    values("SHAP: 64 rows, with a background", 64, true);
    time("SHAP: interactions of 64 rows", "C++",
         [&] { shap_interaction_values(model.forest(), X(64), out(), Voting::soft, alone); });
  }

  /// The grids run over the middle 90% of columns 1 and 2, which are lognormal.
  void dependence(const Forest& forest) {
    const Table rows = X(std::min<std::size_t>(rows_, 2000));
    std::vector<double> each(rows.rows() * 100);
    const auto find = [&](const char* name, std::size_t columns, std::size_t size, double* curves) {
      std::vector<double> grid;
      for (std::size_t i = 0; i < size; ++i) {
        grid.push_back(0.19 + 5 * static_cast<double>(i) / static_cast<double>(size - 1));
      }
      std::vector<GridAxis> axes;
      for (std::size_t i = 1; i <= columns; ++i) axes.push_back({i, Column::of(grid.data()), size});
      time(std::string("partial_dependence: ") + name, "C++",
           [&] { partial_dependence(forest, rows, axes, out(), curves, Voting::soft, how_); });
    };
    find("one column", 1, 100, nullptr);
    find("its individual curves", 1, 100, each.data());
    find("two columns, 20 by 20", 2, 20, nullptr);
  }

  void files(const Model& model) {
    const Path path = folder_ / "model";
    for (const Saving saving : {Saving::plain, Saving::compressed}) {
      const std::string form = saving == Saving::plain ? "plain" : "compressed";
      time("save, " + form, "C++", [&] { model.save(path, saving, how_); });
      time("load, " + form, "C++", [&] { Model::load(path); });
      time("load, " + form, "C", [&] {
        bagwood_model* loaded = nullptr;
        check(bagwood_load(path.string().c_str(), 0, &loaded));
        bagwood_free(loaded);
      });
    }
  }

  Path folder_;
  int trees_;
  Execution how_;
  std::vector<float> cells_;
  std::vector<double> doubles_;
  std::vector<double> targets_;
  std::size_t rows_ = targets_.size() / 4;
  std::size_t columns_ = cells_.size() / rows_;
  std::vector<double> results_ = std::vector<double>(10 * rows_ + 64 * columns_ * columns_);
};

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  Calls calls(arguments[1], std::stoi(arguments[2]), std::stoi(arguments[3]));
  calls.kinds();
  calls.text();
  calls.uses();
}
