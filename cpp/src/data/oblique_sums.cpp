#include "data/oblique_sums.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "base/random.hpp"
#include "data/cells.hpp"

namespace bagwood {
namespace {

constexpr std::size_t kMostTerms = 4;

using Term = DerivedFeature::Term;
using Matrix = std::array<std::array<double, kMostTerms>, kMostTerms>;

/// Enough of the present rows to estimate a correlation, drawn evenly from all of them.
std::vector<std::size_t> sample_rows(const std::vector<char>& present, Random& random) {
  constexpr std::uint32_t kEnough = 2048;
  std::vector<std::size_t> rows;
  std::uint32_t met = 0;
  for (std::size_t row = 0; row < present.size(); ++row) {
    if (present[row] == 0) continue;
    if (met++ < kEnough) {
      rows.push_back(row);
    } else if (const std::uint32_t index = random.below(met); index < kEnough) {
      rows[index] = row;
    }
  }
  return rows;
}

/// The term that gives a column mean 0 and variance 1 in these rows, if it varies there.
std::optional<Term> standardise(const Table& table, std::uint32_t column,
                                const std::vector<std::size_t>& rows) {
  std::vector<double> known;
  for (const std::size_t row : rows) {
    const double value = number_at(table, row, column).high;
    if (std::isfinite(value)) known.push_back(value);
  }
  if (known.empty()) return std::nullopt;
  const auto [least, greatest] = std::minmax_element(known.begin(), known.end());
  const double range = *greatest - *least;
  const auto count = static_cast<double>(known.size());
  // As shares of the range, so that no square overflows.
  double mean = 0;
  double variance = 0;
  for (const double value : known) mean += (value - *least) / range / count;
  for (const double value : known) {
    const double deviation = (value - *least) / range - mean;
    variance += deviation * deviation / count;
  }
  const Term term{column, *least + mean * range, 1 / std::sqrt(variance) / range};
  return std::isfinite(term.centre) && std::isnormal(term.scale) ? std::optional(term)
                                                                 : std::nullopt;
}

/// Between standardised columns, where a missing value counts as the mean.
Matrix covariances(const Table& table, const std::vector<Term>& terms,
                   const std::vector<std::size_t>& rows) {
  Matrix sums{};
  for (const std::size_t row : rows) {
    std::array<double, kMostTerms> values{};
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const double value = number_at(table, row, terms[i].column).high;
      values[i] = std::isfinite(value) ? (value - terms[i].centre) * terms[i].scale : 0;
      for (std::size_t j = 0; j <= i; ++j) {
        sums[i][j] += values[i] * values[j] / static_cast<double>(rows.size());
      }
    }
  }
  return sums;
}

/// Replaces the lower triangle by its Cholesky factor. The ridge keeps a column that repeats
/// another from being a direction of pure rounding error.
void factorise(Matrix& matrix, std::size_t size) {
  constexpr double kRidge = 1e-6;
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double rest = matrix[i][j];
      for (std::size_t k = 0; k < j; ++k) rest -= matrix[i][k] * matrix[j][k];
      matrix[i][j] = j < i ? rest / matrix[j][j] : std::sqrt(std::max(rest, 0.0) + kRidge);
    }
  }
}

/// Scales standardised terms by a random direction in the space where they are uncorrelated.
void turn_at_random(std::vector<Term>& terms, Matrix factor, Random& random) {
  factorise(factor, terms.size());
  std::array<double, kMostTerms> weights{};
  for (std::size_t i = terms.size(); i-- > 0;) {
    // No weight is near 0, which would waste its term.
    double rest = (random.below(2) == 0 ? -1 : 1) * (0.5 + random.unit());
    for (std::size_t j = i + 1; j < terms.size(); ++j) rest -= factor[j][i] * weights[j];
    weights[i] = rest / factor[i][i];
    terms[i].scale *= weights[i];
  }
}

/// Few columns have few directions, and each sum takes the memory of a column.
std::size_t pool_size(std::size_t columns, std::size_t rows) {
  constexpr std::size_t kMostCells = std::size_t{1} << 28;
  const std::size_t useful = std::min(16 * columns, std::clamp<std::size_t>(columns, 256, 1024));
  return std::min(useful, std::max<std::size_t>(kMostCells / rows, 32));
}

}  // namespace

std::vector<DerivedFeature> draw_sums(const Table& table, const std::vector<char>& present,
                                      const std::vector<std::uint32_t>& columns, std::uint64_t seed,
                                      Worker& worker) {
  Random random(stream_key(seed, 0, Stream::sums));
  const std::vector<std::size_t> rows = sample_rows(present, random);
  std::vector<Term> standard;
  for (const std::uint32_t column : columns) {
    if (const std::optional<Term> term = standardise(table, column, rows))
      standard.push_back(*term);
    worker.check();
  }
  std::vector<DerivedFeature> sums;
  if (standard.size() < 2) return sums;
  const auto choices = static_cast<std::uint32_t>(standard.size());
  const auto kept = static_cast<std::size_t>(std::count(present.begin(), present.end(), 1));
  for (std::size_t left = pool_size(choices, kept); left > 0; --left) {
    const std::uint32_t size = 2 + random.below(std::min<std::uint32_t>(choices, kMostTerms) - 1);
    for (std::uint32_t i = 0; i < size; ++i) {
      std::swap(standard[i], standard[i + random.below(choices - i)]);
    }
    std::vector<Term> terms(standard.begin(), standard.begin() + size);
    turn_at_random(terms, covariances(table, terms, rows), random);
    const auto is_finite = [](const Term& term) { return std::isfinite(term.scale); };
    if (std::all_of(terms.begin(), terms.end(), is_finite)) {
      sums.push_back({DerivedFeature::Kind::sum, std::move(terms)});
    }
    worker.check();
  }
  return sums;
}

}  // namespace bagwood
