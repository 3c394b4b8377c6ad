#include "bagwood/explain.hpp"
#include "bagwood/quantiles.hpp"
#include "targets.hpp"

namespace bagwood::python {
namespace {

/// TrainingData, with owners for its arrays. Python keeps the table alive.
class OwnedTrainingData {
 public:
  using Draws = std::vector<std::pair<std::optional<Sampler>, std::uint64_t>>;

  OwnedTrainingData(const Table& table, const py::array& y,
                    const std::vector<std::uint32_t>& classes, const Draws& draws,
                    std::optional<Array<double>> weights, std::optional<Array<std::int32_t>> units)
      : targets_(y, classes),
        weights_(std::move(weights)),
        units_(std::move(units)),
        data_{table,
              targets_.view(),
              {},
              per_row(weights_, table.rows()),
              per_row(units_, table.rows())} {
    for (const auto& [sampler, member] : draws) data_.draws.push_back({sampler, member});
  }

  const TrainingData& view() const { return data_; }

 private:
  OwnedTargets targets_;
  std::optional<Array<double>> weights_;
  std::optional<Array<std::int32_t>> units_;
  TrainingData data_;
};

void register_quantiles(py::module_& module) {
  module.def("group_copies", [](const Table& table, const py::array& y, int threads) {
    const OwnedTargets targets(y, {});
    return to_array(run(threads, [&](const Execution& how) {
      return find_copies(table, targets.view(), how, kMaxRows).units;
    }));
  });
  module.def("with_quantiles",
             [](const Forest& forest, const OwnedTrainingData& data, int threads) {
               return run(threads, [&](const Execution& how) {
                 return QuantileForest(forest, data.view(), how).forest();
               });
             });
  module.def("with_stored_quantiles", [](const Forest& forest, const py::bytes& bytes) {
    return QuantileForest(forest, static_cast<std::string_view>(bytes)).forest();
  });
}

void register_shap(py::module_& module) {
  module.def("shap_values", [](const Forest& forest, const Table& table, const Table* background,
                               bool hard, int threads) {
    return filled<double>({table.rows(), forest.shape().features, forest.shape().width()}, threads,
                          [&](double* out, const Execution& how) {
                            if (background == nullptr) {
                              shap_values(forest, table, out, voting_of(hard), how);
                            } else {
                              shap_values(forest, table, *background, out, voting_of(hard), how);
                            }
                          });
  });
  module.def(
      "expected_value", [](const Forest& forest, const Table* background, bool hard, int threads) {
        return to_array(run(threads, [&](const Execution& how) {
          return background == nullptr ? expected_value(forest, voting_of(hard), how)
                                       : expected_value(forest, *background, voting_of(hard), how);
        }));
      });
  module.def("shap_interaction_values", [](const Forest& forest, const Table& table, bool hard,
                                           int threads) {
    const std::size_t columns = forest.shape().features;
    return filled<double>({table.rows(), columns, columns, forest.shape().width()}, threads,
                          [&](double* out, const Execution& how) {
                            shap_interaction_values(forest, table, out, voting_of(hard), how);
                          });
  });
}

/// The average, and the rows' own curves or None.
py::tuple find_dependence(const Forest& forest, const Table& table,
                          const std::vector<std::pair<std::size_t, py::array>>& grid,
                          bool keeps_rows, bool hard, int threads) {
  std::vector<GridAxis> axes;
  std::size_t points = 1;
  for (const auto& [column, values] : grid) {
    axes.push_back({column, column_of(values), static_cast<std::size_t>(values.size())});
    points *= axes.back().size;
  }
  const std::size_t width = forest.shape().width();
  py::array_t<double> average =
      filled<double>({points, width}, 1, [](double*, const Execution&) {});
  const py::array_t<double> individual =
      filled<double>({keeps_rows ? table.rows() : 0, points, width}, threads,
                     [&, means = average.mutable_data()](double* out, const Execution& how) {
                       partial_dependence(forest, table, axes, means, keeps_rows ? out : nullptr,
                                          voting_of(hard), how);
                     });
  return py::make_tuple(average, individual);
}

py::tuple find_similar_rows(const Forest& forest, const Table& table, const Table& reference,
                            std::size_t count, int threads) {
  const std::vector<std::size_t> shape{table.rows(), std::min(count, reference.rows())};
  py::array_t<double> shares = filled<double>(shape, 1, [](double*, const Execution&) {});
  const auto positions = filled<std::int64_t>(
      shape, threads, [&, to = shares.mutable_data()](std::int64_t* out, const Execution& how) {
        similar_rows(forest, table, reference, count, out, to, how);
      });
  return py::make_tuple(positions, shares);
}

/// Out-of-bag predictions, as rows by width, with their targets.
struct Scored {
  Scored(const py::array& y, const std::vector<std::uint32_t>& classes,
         const std::optional<Array<double>>& row_weights, const Array<double>& predictions)
      : targets(y, classes), weights(per_row(row_weights, targets.view().rows)) {
    if (predictions.ndim() != 2 || predictions.shape(0) != y.shape(0) || predictions.shape(1) < 1) {
      throw InvalidData("Expected a prediction for each row");
    }
    width = static_cast<std::size_t>(predictions.shape(1));
  }

  OwnedTargets targets;
  const double* weights;
  std::size_t width = 0;
};

void register_scores(py::module_& module) {
  py::class_<Coverage>(module, "Coverage")
      .def(py::init([](const OwnedTrainingData& data, int threads) {
        return run(threads,
                   [&](const Execution& how) { return out_of_bag_coverage(data.view(), how); });
      }))
      .def(py::init([](const py::array& y, const std::vector<std::uint32_t>& classes,
                       const std::optional<Array<double>>& weights,
                       const Array<double>& predictions) {
        const Scored scored(y, classes, weights, predictions);
        return out_of_bag_coverage(scored.targets.view(), scored.weights, predictions.data(),
                                   scored.width);
      }))
      .def_readonly("rows", &Coverage::rows)
      .def_readonly("rows_without_vote", &Coverage::rows_without_vote)
      .def_readonly("worst_share", &Coverage::worst_share)
      .def_readonly("worst_class", &Coverage::worst_class)
      .def_property_readonly("is_enough", &Coverage::is_enough);
  module.def("out_of_bag_score",
             [](const py::array& y, const std::vector<std::uint32_t>& classes,
                const std::optional<Array<double>>& weights, const Array<double>& predictions) {
               const Scored scored(y, classes, weights, predictions);
               if (scored.width != Shape{0, scored.targets.view().outputs, classes}.width()) {
                 throw InvalidData("The predictions do not have the outputs and classes of y");
               }
               return out_of_bag_score(scored.targets.view(), scored.weights, predictions.data());
             });
  module.def("find_copies", [](const Table& table, const py::array& y,
                               const std::vector<std::uint32_t>& classes, int threads) {
    const OwnedTargets targets(y, classes);
    Copies copies =
        run(threads, [&](const Execution& how) { return find_copies(table, targets.view(), how); });
    return py::make_tuple(to_array(std::move(copies.units)), copies.rows_in_larger_sets);
  });
}

void register_out_of_bag(py::module_& module) {
  module.def(
      "check_training_data", [](const Forest& forest, const OwnedTrainingData& data, int threads) {
        run(threads, [&](const Execution& how) { check_training_data(forest, data.view(), how); });
      });
  module.def("predict_out_of_bag", [](const Forest& forest, const OwnedTrainingData& data,
                                      bool hard, int threads) {
    return filled<double>({data.view().features.rows(), forest.shape().width()}, threads,
                          [&](double* out, const Execution& how) {
                            predict_out_of_bag(forest, data.view(), out, voting_of(hard), how);
                          });
  });
  module.def("out_of_bag_curve",
             [](const Forest& forest, const OwnedTrainingData& data, bool hard, int threads) {
               return to_array(run(threads, [&](const Execution& how) {
                 return out_of_bag_curve(forest, data.view(), voting_of(hard), how);
               }));
             });
  module.def(
      "permutation_importances",
      [](const Forest& forest, const OwnedTrainingData& data, std::size_t repeats,
         std::uint64_t seed, std::vector<std::vector<std::size_t>> column_sets, int threads) {
        const ImportanceOptions options{repeats, seed, std::move(column_sets)};
        const Importances found = run(threads, [&](const Execution& how) {
          return permutation_importances(forest, data.view(), options, how);
        });
        return py::make_tuple(to_array(found.means), to_array(found.standard_errors));
      });
}

}  // namespace

void register_explanations(py::module_& module) {
  py::class_<OwnedTrainingData>(module, "TrainingData")
      .def(py::init<const Table&, const py::array&, const std::vector<std::uint32_t>&,
                    const OwnedTrainingData::Draws&, std::optional<Array<double>>,
                    std::optional<Array<std::int32_t>>>(),
           py::arg("table"), py::arg("y"), py::arg("classes"), py::arg("draws"), py::arg("weights"),
           py::arg("units") = py::none(), py::keep_alive<1, 2>());
  register_quantiles(module);
  register_shap(module);
  register_scores(module);
  register_out_of_bag(module);
  module.def("partial_dependence", &find_dependence);
  module.def("similar_rows", &find_similar_rows);
}

}  // namespace bagwood::python
