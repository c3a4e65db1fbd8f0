#include "hpp/crystal/rigid_flow.hpp"

#include <algorithm>
#include <limits>

namespace hpp {

template <class T>
RigidFlow<T>::RigidFlow(const Material& material) {
  material.validate();
  const std::vector<SlipSystem> systems = material.slipSystems();
  count_ = static_cast<int>(systems.size());
  double weakest = systems[0].ratio;
  double strongest = weakest;
  for (int s = 0; s < count_; ++s) {
    const auto& [b, n, ratio] = systems[s];
    const Matrix3<double> dyad{{b[0] * n, b[1] * n, b[2] * n}};
    systems_[s] = {cast<T>((1 / ratio) * toDeviator(dyad)), cast<T>(toDeviator(dyad)),
                   cast<T>(axialVector(dyad))};
    weakest = std::min(weakest, ratio);
    strongest = std::max(strongest, ratio);
  }

  constexpr bool single = sizeof(T) == 4;
  constexpr double epsilon = std::numeric_limits<T>::epsilon();
  constexpr double smallestPower = single ? 1e-18 : 1e-100;
  const double m = material.rateSensitivity;
  sensitivity_ = static_cast<T>(m);
  exponent_ = static_cast<T>(1 / m);
  smallestShear_ = static_cast<T>(std::pow(smallestPower, 1 / std::max(1 / m - 1, 1.0)));
  largestShear_ = static_cast<T>(std::pow(4, m));
  leastRoom_ = static_cast<T>(0.2 * m);
  damping_ = static_cast<T>(0.03 * m / strongest);
  diagonalFloor_ = static_cast<T>(32 * epsilon / weakest);
  // Rates change by e over a shear of m, and the error left after the last step is its square.
  stepTolerance_ = static_cast<T>(weakest * (single ? std::min(0.1 * m, 0.005) : 1e-4 * m));
  // The power multiplies the rounding of a shear by n, so this grows past that level in about 100 iterations.
  residualTolerance_ = static_cast<T>(epsilon * (2 + 0.03 / m) * (single ? 1 : strongest / weakest));
}

template class RigidFlow<float>;
template class RigidFlow<double>;

}  // namespace hpp
