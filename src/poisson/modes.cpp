#include "poisson/modes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "hpp/core/error.hpp"
#include "poisson/discretisation.hpp"

namespace hpp::detail::inline poisson {
namespace {

/// `slot` runs from 0 to n inclusive: a walled axis pairs slot 0 with a slot n that is always zero.
template <class T>
Mode<T> modeOf(const AxisOrder& order, PoissonScheme scheme, int slot) {
  const int n = order.slots();
  if (order.walled() && (slot == n || (order.hasImage() && slot % 2 == 0))) return {0, 0, tallies::absent};
  int halfWaves = order.boundary == Boundary::Dirichlet ? n - slot : slot;
  if (!order.walled()) halfWaves = 2 * std::min(slot, n - slot);
  const double angle = pi * halfWaves / n;
  const bool unseen = scheme == PoissonScheme::C6i && halfWaves == n;
  return {static_cast<T>(std::pow(modifiedWavenumber(scheme, angle), 2)),
          static_cast<T>(unseen ? 0 : std::pow(transferFunction(scheme, angle), 2)),
          T(unseen           ? tallies::unseen
            : halfWaves == 0 ? tallies::constant
                             : tallies::ordinary)};
}

}  // namespace

template <class T>
std::vector<ModePair<T>> modePairs(const AxisOrder& order, PoissonScheme scheme) {
  const int n = order.slots();
  std::vector<ModePair<T>> pairs(n / 2 + 1);
  for (int k = 0; k <= n / 2; ++k) {
    const double phase = -pi * k / (2.0 * n);
    pairs[k] = {{static_cast<T>(std::cos(phase)), static_cast<T>(std::sin(phase))},
                {modeOf<T>(order, scheme, k), modeOf<T>(order, scheme, n - k)}};
  }
  return pairs;
}

template <class T>
Coefficients<T> scaledCoefficients(const PoissonGrid& grid, double screening, double transformSize) {
  requireScreening(screening);
  Vector3<double> weights;
  double largest = screening;
  for (int axis = 0; axis < 3; ++axis) {
    weights[axis] = 1 / (grid.spacing(axis) * grid.spacing(axis));
    largest = std::max(largest, weights[axis]);
  }
  // The margin leaves room for the smallest eigenvalue, which is about 1 / n^2 of a weight.
  const auto narrowed = [&](double value, double margin = 1) {
    if (!(value >= margin * std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max())) {
      throw InputError(fmt::format(
          "spacings of {:g}, {:g} and {:g} with a screening of {:g} are beyond {} precision", grid.spacing(0),
          grid.spacing(1), grid.spacing(2), screening, std::is_same_v<T, float> ? "single" : "double"));
    }
    return static_cast<T>(value);
  };
  Coefficients<T> scaled{{}, 0, -narrowed(1 / (largest * transformSize))};
  if (screening > 0) {
    scaled.nullFrom = scaled.nullAt = tallies::absent;
    scaled.screening = narrowed(screening / largest);
    narrowed(1 / (screening * transformSize));  // The gain of the constant mode.
  }
  for (int axis = 0; axis < 3; ++axis) {
    scaled.inverseSpacingSquared[axis] = narrowed(weights[axis] / largest, std::pow(grid.cells[axis], 2));
  }
  return scaled;
}

template std::vector<ModePair<float>> modePairs(const AxisOrder&, PoissonScheme);
template std::vector<ModePair<double>> modePairs(const AxisOrder&, PoissonScheme);
template Coefficients<float> scaledCoefficients(const PoissonGrid&, double, double);
template Coefficients<double> scaledCoefficients(const PoissonGrid&, double, double);

}  // namespace hpp::detail::inline poisson
