#include "self_consistent/inclusion.hpp"

#include <Eigen/Eigenvalues>
#include <boost/math/special_functions/legendre.hpp>

#include "hpp/self_consistent/eshelby.hpp"
#include "self_consistent/eigen_views.hpp"

namespace hpp::detail::inline self_consistent {
namespace {

/// Gauss and Legendre's rule in the height, times even steps in the azimuth. The integrands are even, so the
/// upper half serves.
std::vector<double> ruleOf(int circles) {
  const int azimuths = 4 * circles;
  const int count = circles * azimuths;
  std::vector<double> points(std::size_t{5} * count);
  int point = 0;
  for (const double height : boost::math::legendre_p_zeros<double>(2 * circles)) {
    const double radius = std::sqrt(1 - height * height);
    const double weight = std::pow(radius * boost::math::legendre_p_prime(2 * circles, height), -2);
    for (int step = 0; step < azimuths; ++step, ++point) {
      const double azimuth = 2 * pi * (step + 0.5) / azimuths;
      const Vector<double, 5> values{height, radius, std::cos(azimuth), std::sin(azimuth), weight};
      for (int row = 0; row < 5; ++row) points[row * count + point] = values[row];
    }
  }
  return points;
}

}  // namespace

Waves InclusionQuadrature::wavesFor(const Ellipsoid& shape, double anisotropy) {
  // The error falls exponentially with the number of points across the integrand's sharpest feature. The
  // constants are fitted to the worst error of the spring. Only a near single crystal passes the bound on the
  // anisotropy, and its response hardly depends on the spring.
  constexpr double mostCircles = 128;
  const double bounded = std::min(anisotropy, 50.0);
  const double sharpness =
      std::max(std::sqrt(shape.ratio()) * std::pow(bounded, 0.35), std::pow(bounded, 0.55));
  const double digits = 0.6 * std::log10(shape.ratio()) - std::log10(tolerance_);
  const double wanted = std::min(1 + digits * sharpness / 1.7, mostCircles);
  const int circles = 2 * static_cast<int>(std::ceil(wanted / 2));
  std::vector<double>& rule = rules_[circles];
  if (rule.empty()) rule = ruleOf(circles);
  Waves waves{rule.data(), 4 * circles * circles, rotationMatrix(shape.orientation), {}};
  for (int i = 0; i < 3; ++i) waves.roots[i] = std::sqrt(shape.axes[i] / shape.axes[0]);
  return waves;
}

HillTensors<double> InclusionQuadrature::operator()(const Modulus<double>& stiffness, const Ellipsoid& shape,
                                                    double anisotropy) {
  HillTensors<double> result{};
  const IntegrateInclusion body{wavesFor(shape, anisotropy), stiffness, &result};
  dispatch(set_, [&](auto set) { forEachBatch<decltype(set)::value>(1, 1, body); });
  return result;
}

}  // namespace hpp::detail::inline self_consistent

hpp::EshelbyTensors hpp::eshelbyTensors(const DeviatorMap<double>& compliance, const Ellipsoid& shape) {
  using namespace detail;
  GrainShape{shape}.validate();
  const Eigen::Matrix<double, 5, 5> given = toEigen(compliance);
  const Eigen::Vector<double, 5> moduli = given.selfadjointView<Eigen::Lower>().eigenvalues();
  if (!(moduli[0] > 0) || !given.isApprox(given.transpose(), 1e-9))
    throw InputError("a medium's compliance must be symmetric and positive definite");
  const Modulus<double> stiffness =
      inverted(modulusBy<double>([&](int i, int j) { return compliance[i][j]; }));
  const HillTensors<double> hill =
      InclusionQuadrature(defaultInstructionSet(), 1e-10)(stiffness, shape, moduli[4] / moduli[0]);
  return {toRows<5, 5>(toEigen(unfolded(hill.stretching)) * toEigen(unfolded(stiffness))),
          toRows<3, 5>(toEigen(hill.spin) * toEigen(unfolded(stiffness)))};
}
