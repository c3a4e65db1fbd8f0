// The stress of a voxel, or a SIMD batch of them, each with a strain rate of its own.
#pragma once

#include "database/sample_laws.hpp"

namespace hpp::detail::inline voxel {

/// Arrays are [component][cell]. Rates are over the norm of the mean stretching.
template <class T>
struct LawArrays {
  std::int64_t count;
  T rateSensitivity;
  const T* rate;
  const T* direction;
  T step;  ///< The law is evaluated at rate + step * direction.
  const T* orientation;
  const T* strength;  ///< In MPa at unit rate; minus the viscosity for a pore.
  T* guess;
  T* stress;
  T* plastic;  ///< The plastic spin, then the slip rate.
};

template <class Law>
struct EvaluateVoxels {
  using Scalar = typename Law::Scalar;
  LawArrays<Scalar> arrays;
  Law law;

  template <Lanes L>
  HPP_HD void operator()(const L& lanes) const {
    const auto cell = [&](auto* array) HPP_INLINE_LAMBDA { return rowsOf(lanes, array, arrays.count); };
    using Real = typename L::Real;
    const Real zero = math::constant<Real>(0);
    Deviator<Real> rate =
        cell(arrays.rate).template read<5>() + Real(arrays.step) * cell(arrays.direction).template read<5>();
    rate[0] += math::constant<Real>(1e-12);  // A voxel at rest still needs a direction.
    const Real squared = dot(rate, rate);
    const Real size = math::sqrt(squared);
    Deviator<Real> guess = filled<Real, 5>(zero);
    if constexpr (Law::usesGuess) guess = cell(arrays.guess).template read<5>();
    const CrystalResponse<Real> response = law.template respond<Lookup<L>>(
        cell(arrays.orientation).template read<4>(), math::quickReciprocal(size) * rate, guess);
    if constexpr (Law::usesGuess) cell(arrays.guess).write(0, guess);

    // The power law turns linear below 1e-4 of the mean rate, which keeps its stiffness finite.
    const Real strength = cell(arrays.strength).template read<1>()[0];
    const Real magnitude =
        strength * size *
        math::quickPow(squared + math::constant<Real>(1e-8), Real((arrays.rateSensitivity - 1) / 2));
    const auto pore = strength < zero;
    cell(arrays.stress).write(0, blend(pore, -strength * rate, magnitude * response.stress));
    cell(arrays.plastic)
        .write(0, math::where(pore, zero, size) *
                      Vector<Real, 4>{response.spin[0], response.spin[1], response.spin[2], response.slip});
  }
};

/// Instantiates the loop for each law.
#define HPP_VOXEL_LANE_LOOPS                                        \
  HPP_LANE_LOOP(EvaluateVoxels<DatabaseLaw<SeriesReader<float>>>);  \
  HPP_LANE_LOOP(EvaluateVoxels<DatabaseLaw<SeriesReader<double>>>); \
  HPP_LANE_LOOP(EvaluateVoxels<DatabaseLaw<TableReader<float>>>);   \
  HPP_LANE_LOOP(EvaluateVoxels<DatabaseLaw<TableReader<double>>>);  \
  HPP_LANE_LOOP(EvaluateVoxels<ExactLaw<float>>);                   \
  HPP_LANE_LOOP(EvaluateVoxels<ExactLaw<double>>)

}  // namespace hpp::detail::inline voxel
