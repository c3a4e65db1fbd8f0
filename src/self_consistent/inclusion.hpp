// The integrals of Eshelby's problem over the directions of a wave's normal.
#pragma once

#include <map>

#include "core/lanes.hpp"
#include "hpp/self_consistent/options.hpp"
#include "self_consistent/moduli.hpp"

namespace hpp::detail::inline self_consistent {

/// Hill's tensors. They are Eshelby's, times the medium's compliance.
template <class Real>
struct HillTensors {
  Modulus<Real> stretching;
  Vector3<Deviator<Real>> spin;
};

template <class Real>
struct Wave {
  Vector3<Real> normal;  ///< None of the three has unit length.
  Vector3<Real> across;
  Vector3<Real> along;
  Real weight;
};

/// Points on half a sphere, mapped to an ellipsoid's normals. The weight would be uniform if they were
/// divided by its axes, and the integrand smoothest if they were not. The axes' roots share out the
/// difficulty.
struct Waves {
  const double* points;  ///< The rows are the cosine and sine of two polar angles, and a weight.
  int count;             ///< This is a whole number of batches.
  Matrix3<double> rotation;
  Vector3<double> roots;

  template <Lanes L, class Real = typename L::Real>
  [[nodiscard]] HPP_HD Wave<Real> at(const L& lanes) const {
    const Vector<Real, 5> p = rowsOf(lanes, points, count).template read<5>();
    const Matrix3<Real> turn = castMatrix<Real>(rotation);
    const Vector3<Real> point{p[1] * p[2], p[1] * p[3], p[0]};
    const Vector3<Real> r = cast<Real>(roots);
    const Vector3<Real> drawn{r[0] * point[0], r[1] * point[1], r[2] * point[2]};
    const Real squared = dot(drawn, drawn);
    return {
        product(turn, Vector3<Real>{r[1] * r[2] * point[0], r[0] * r[2] * point[1], r[0] * r[1] * point[2]}),
        product(turn, Vector3<Real>{r[0] * p[0] * p[2], r[1] * p[0] * p[3], -r[2] * p[1]}),
        product(turn, Vector3<Real>{-r[0] * p[3], r[1] * p[2], math::constant<Real>(0)}),
        p[4] / (squared * math::sqrt(squared))};
  }
};

/// A wave in a medium that keeps its volume can only shear, so its acoustic tensor is 2 x 2.
struct IntegrateInclusion {
  using Scalar = double;
  using WalksOwnItems = void;
  Waves waves;
  Modulus<double> stiffness;
  HillTensors<double>* result;

  template <Lanes L>
  HPP_HD void operator()(const L& /*unused*/) const {
    using Real = typename L::Real;
    Real weights = math::constant<Real>(0);
    HillTensors<Real> sums{filled<Real, 15>(weights), filled<Deviator<Real>, 3>(filled<Real, 5>(weights))};
    for (int first = 0; first < waves.count; first += L::width) {
      const Wave<Real> wave = waves.at(L::at(first, waves.count).whole());
      const Matrix3<Real> shears[] = {outer(wave.across, wave.normal), outer(wave.along, wave.normal)};
      const Deviator<Real> a = toDeviator(shears[0]);
      const Deviator<Real> b = toDeviator(shears[1]);
      const Deviator<Real> stress = applied(cast<Real>(stiffness), a);
      const Real aa = dot(a, stress);
      const Real ab = dot(b, stress);
      const Real bb = dot(b, applied(cast<Real>(stiffness), b));
      const Real scale = wave.weight / (aa * bb - ab * ab);
      const Deviator<Real> dualA = (scale * bb) * a - (scale * ab) * b;
      const Deviator<Real> dualB = (scale * aa) * b - (scale * ab) * a;
      addOuter(sums.stretching, a, dualA);
      addOuter(sums.stretching, b, dualB);
      HPP_UNROLL
      for (int i = 0; i < 3; ++i)
        sums.spin[i] = sums.spin[i] + axialVector(shears[0])[i] * dualA + axialVector(shears[1])[i] * dualB;
      weights += wave.weight;
    }
    const double scale = 1 / L::total(weights);
    for (int at = 0; at < 15; ++at) {
      result->stretching[at] = scale * L::total(sums.stretching[at]);
      result->spin[at / 5][at % 5] = scale * L::total(sums.spin[at / 5][at % 5]);
    }
  }
};

/// Keeps the rules that it has used.
class InclusionQuadrature {
 public:
  /// The integrals' relative errors stay below the tolerance.
  InclusionQuadrature(InstructionSet set, double tolerance) : set_(set), tolerance_(tolerance) {}

  /// `anisotropy` is the medium's largest modulus over its least.
  Waves wavesFor(const Ellipsoid& shape, double anisotropy);
  HillTensors<double> operator()(const Modulus<double>& stiffness, const Ellipsoid& shape, double anisotropy);

 private:
  InstructionSet set_;
  double tolerance_;
  std::map<int, std::vector<double>> rules_;
};

}  // namespace hpp::detail::inline self_consistent
