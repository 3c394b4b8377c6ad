#include "bagwood/weights.hpp"

#include <algorithm>
#include <numeric>

namespace bagwood {

void balance_class_totals(double* totals, std::size_t classes) {
  double* const end = totals + classes;
  const auto present = std::count_if(totals, end, [](double total) { return total > 0; });
  const double fair_share = std::accumulate(totals, end, 0.0) / static_cast<double>(present);
  std::transform(totals, end, totals,
                 [=](double total) { return total > 0 ? fair_share / total : 0; });
}

}  // namespace bagwood
