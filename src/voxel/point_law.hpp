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

/// `cell` reads and writes the components of one voxel, or of a batch.
template <class Access, class T, class Law>
HPP_HD void evaluateVoxel(const Access& cell, const LawArrays<T>& arrays, const Law& law) {
  using Real = typename Access::Real;
  const Real zero = math::constant<Real>(0);
  Deviator<Real> rate =
      cell.template read<5>(arrays.rate) + Real(arrays.step) * cell.template read<5>(arrays.direction);
  rate[0] += math::constant<Real>(1e-12);  // A voxel at rest still needs a direction.
  const Real squared = dot(rate, rate);
  const Real size = math::sqrt(squared);
  Deviator<Real> guess = filled<Real, 5>(zero);
  if constexpr (Law::usesGuess) guess = cell.template read<5>(arrays.guess);
  const CrystalResponse<Real> response = law.template respond<typename Access::Lanes>(
      cell.template read<4>(arrays.orientation), math::quickReciprocal(size) * rate, guess);
  if constexpr (Law::usesGuess) cell.write(arrays.guess, guess);

  // The power law turns linear below 1e-4 of the mean rate, which keeps its stiffness finite.
  const Real strength = cell.template read<1>(arrays.strength)[0];
  const Real magnitude =
      strength * size *
      math::quickPow(squared + math::constant<Real>(1e-8), Real((arrays.rateSensitivity - 1) / 2));
  const auto pore = strength < zero;
  cell.write(arrays.stress, blend(pore, -strength * rate, magnitude * response.stress));
  cell.write(arrays.plastic,
             math::where(pore, zero, size) *
                 Vector<Real, 4>{response.spin[0], response.spin[1], response.spin[2], response.slip});
}

template <InstructionSet Set, class Law>
void evaluateOnHost(int threads, const LawArrays<typename Law::Scalar>& arrays, const Law& law);

template <class Law>
void evaluateOnDevice(Stream stream, const LawArrays<typename Law::Scalar>& arrays, const Law& law);

/// Calls a macro with each law.
#define HPP_FOR_EACH_LAW(macro)             \
  macro(DatabaseLaw<SeriesReader<float>>);  \
  macro(DatabaseLaw<SeriesReader<double>>); \
  macro(DatabaseLaw<TableReader<float>>);   \
  macro(DatabaseLaw<TableReader<double>>);  \
  macro(ExactLaw<float>);                   \
  macro(ExactLaw<double>)

}  // namespace hpp::detail::inline voxel
