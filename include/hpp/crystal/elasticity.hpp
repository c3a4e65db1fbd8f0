// A crystal's linear elasticity, in the forms that its update needs, at any temperature.
#pragma once

#include "hpp/core/maps.hpp"
#include "hpp/crystal/material.hpp"

namespace hpp {

/// In crystal components and the basis of Symmetric.
Stiffness<double> stiffnessOf(Lattice lattice, const ElasticConstants& constants);

/// S is a scalar for a whole material, or a number for each lane. A function that is `Axial` serves only a
/// cubic or hexagonal crystal with no thermal strain, whose stiffness is diagonal but for one term.
template <class S>
struct Elasticity {
  Stiffness<S> moduli;
  Symmetric<S> eigenstrain;   ///< This is Green's strain where there is no stress.
  DeviatorMap<S> compliance;  ///< This is the inverse of the deviatoric moduli.
  Deviator<S> dilation;  ///< This is the pressure term for a unit of deviatoric stress, at a fixed volume.
  S bulk;                ///< This is the last modulus, where there is no deviatoric stress.

  HPP_HD static Elasticity of(const Stiffness<S>& moduli, const Symmetric<S>& eigenstrain) {
    Elasticity result{moduli, eigenstrain, {}, {}, {}};
    HPP_UNROLL
    for (int k = 0; k < 5; ++k) {
      DeviatorMap<S> block;
      HPP_UNROLL
      for (int i = 0; i < 5; ++i) {
        HPP_UNROLL
        for (int j = 0; j <= i; ++j) block[i][j] = moduli[i * (i + 1) / 2 + j];
      }
      Deviator<S> unit = filled<S, 5>(math::constant<S>(0));
      unit[k] = math::constant<S>(1);
      result.compliance[k] = solvePositiveDefinite(block, unit);
    }
    const Deviator<S> coupling{moduli[15], moduli[16], moduli[17], moduli[18], moduli[19]};
    result.dilation = mapped(result.compliance, coupling);
    result.bulk = moduli[20] - dot(coupling, result.dilation);
    return result;
  }

  template <class To>
  HPP_HD Elasticity<To> as() const {
    Elasticity<To> result{
        cast<To>(moduli), cast<To>(eigenstrain), {}, cast<To>(dilation), To(static_cast<ScalarOf<To>>(bulk))};
    HPP_UNROLL
    for (int i = 0; i < 5; ++i) result.compliance[i] = cast<To>(compliance[i]);
    return result;
  }

  HPP_HD const S& diagonal(int i) const { return moduli[i * (i + 3) / 2]; }

  // These two are of Voigt's average.
  HPP_HD S shearModulus() const {
    return math::constant<S>(0.1) * (diagonal(0) + diagonal(1) + diagonal(2) + diagonal(3) + diagonal(4));
  }
  HPP_HD S poissonRatio() const {
    const S two = math::constant<S>(2);
    return (diagonal(5) - two * shearModulus()) / (two * (diagonal(5) + shearModulus()));
  }

  template <bool Axial, class Real>
  HPP_HD Symmetric<Real> stress(const Symmetric<Real>& strain) const {
    if constexpr (Axial) {
      Symmetric<Real> result;
      HPP_UNROLL
      for (int i = 0; i < 6; ++i) result[i] = Real(diagonal(i)) * strain[i];
      result[1] += Real(moduli[16]) * strain[5];
      result[5] += Real(moduli[16]) * strain[1];
      return result;
    } else {
      return product(moduli, strain - eigenstrain);
    }
  }

  /// Adds the compliance to the lower triangle of a matrix, and its product with a stress to a strain.
  template <bool Axial, class Real>
  HPP_HD void addCompliance(DeviatorMap<Real>& matrix, const Deviator<Real>& stress,
                            Deviator<Real>& strain) const {
    HPP_UNROLL
    for (int i = 0; i < 5; ++i) {
      if constexpr (Axial) {
        strain[i] += Real(compliance[i][i]) * stress[i];
        matrix[i][i] += Real(compliance[i][i]);
      } else {
        strain[i] += dot(compliance[i], stress);
        HPP_UNROLL
        for (int j = 0; j <= i; ++j) matrix[i][j] += compliance[i][j];
      }
    }
  }
};

/// One power of the temperature, in a stiffness and a logarithmic thermal strain.
template <class T>
struct ThermalTerm {
  static constexpr double unit =
      100;  ///< The powers are of so many kelvin, which keeps them in a float's range.

  Stiffness<T> moduli;
  Vector3<T> strain;
};

/// From the constant term on. It is empty if the elasticity does not depend on the temperature.
std::vector<ThermalTerm<double>> thermalTerms(const Material& material);

/// The elasticity at `excess` kelvin above the terms' origin, with its moduli multiplied by `scale`.
template <class T, class Real>
HPP_HD Elasticity<Real> elasticityAt(const ThermalTerm<T>* terms, int count, Real excess, Real scale) {
  const Real x = math::constant<Real>(1 / ThermalTerm<T>::unit) * excess;
  Stiffness<Real> moduli = cast<Real>(terms[count - 1].moduli);
  Vector3<Real> strain = cast<Real>(terms[count - 1].strain);
  for (int power = count - 2; power >= 0; --power) {
    moduli = x * moduli + cast<Real>(terms[power].moduli);
    strain = x * strain + cast<Real>(terms[power].strain);
  }
  Matrix3<Real> green = identityMatrix<Real>();
  HPP_UNROLL
  for (int i = 0; i < 3; ++i)
    green[i][i] =
        strain[i] * (math::constant<Real>(1) +
                     strain[i] * (math::constant<Real>(1) + math::constant<Real>(2.0 / 3) * strain[i]));
  return Elasticity<Real>::of(scale * moduli, toSymmetric(green));
}

/// The Green-Lagrange strain of I + stretch.
template <class Real>
HPP_HD Symmetric<Real> greenStrain(const Matrix3<Real>& stretch) {
  return toSymmetric(stretch +
                     detail::scaled(math::constant<Real>(0.5), product(transposed(stretch), stretch)));
}

/// (I + stretch) exp(undone) - I. The third order keeps the volume to 1e-9 at a slip of 0.01.
template <class Real>
HPP_HD Matrix3<Real> relaxedBy(const Matrix3<Real>& stretch, const Matrix3<Real>& undone) {
  const Matrix3<Real> halfSquare = detail::scaled(math::constant<Real>(0.5), product(undone, undone));
  return detail::chained(
      stretch,
      undone + halfSquare + detail::scaled(math::constant<Real>(1.0 / 3), product(undone, halfSquare)));
}

}  // namespace hpp
