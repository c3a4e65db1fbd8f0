// The kernel that solves many grains under many stretchings, and sums their stresses.
#pragma once

#include "database/responders.hpp"
#include "hpp/core/context.hpp"

namespace hpp::detail::inline calibration {

/// Sums over grains of weight w and stress s.
template <class Real>
struct StressMoments {
  Deviator<Real> mean;                ///< w s
  Deviator<Real> cross;               ///< w^2 s
  Vector<Deviator<Real>, 5> squares;  ///< w^2 s s^T
};

struct StretchingQuery {
  std::int64_t slot;  ///< Queries of one slot start from each other's solutions.
  Deviator<double> stretching;
};

/// Item i is one block of grains under one stretching of unit norm.
template <class T>
struct SumStresses {
  static constexpr std::int64_t blockGrains = 128;

  RigidFlow<T> flow;
  const T* grains;  ///< [4 components of the quaternion, then the weight][grain], padded to whole blocks.
  T* guesses;       ///< [slot][5][grain]
  std::int64_t count;
  std::int64_t blocks;
  const StretchingQuery* queries;
  StressMoments<double>* sums;  ///< [query][block]

  struct OneGrain {
    using Real = T;
    static constexpr int width = 1;
    HPP_HD static T load(const T* source) { return *source; }
    HPP_HD static void store(T* target, T value) { *target = value; }
  };

  HPP_HD void operator()(std::int64_t item) const { sumBlock<OneGrain>(item); }

  template <class Lanes>
  HPP_HD void sumBlock(std::int64_t item) const {
    using Real = typename Lanes::Real;
    const StretchingQuery& query = queries[item / blocks];
    const std::int64_t stride = blocks * blockGrains;
    const std::int64_t first = item % blocks * blockGrains;
    const Deviator<Real> zero = filled<Real, 5>(math::constant<Real>(0));
    StressMoments<Real> sum{zero, zero, filled<Deviator<Real>, 5>(zero)};
    for (std::int64_t grain = first; grain < first + blockGrains && grain < count; grain += Lanes::width) {
      T* const stored = guesses + 5 * stride * query.slot + grain;
      Quaternion<Real> orientation;
      Deviator<Real> guess;
      for (int i = 0; i < 4; ++i) orientation[i] = Lanes::load(grains + i * stride + grain);
      for (int i = 0; i < 5; ++i) guess[i] = Lanes::load(stored + i * stride);
      const Real weight = Lanes::load(grains + 4 * stride + grain);
      const Deviator<Real> share =
          weight *
          solveCrystal<0>(flow, rotationMatrix(orientation), cast<Real>(query.stretching), guess).stress;
      sum.mean = sum.mean + share;
      sum.cross = sum.cross + weight * share;
      for (int i = 0; i < 5; ++i) {
        Lanes::store(stored + i * stride, guess[i]);
        sum.squares[i] = sum.squares[i] + share[i] * share;
      }
    }
    sums[item].mean = acrossLanes<Lanes>(sum.mean);
    sums[item].cross = acrossLanes<Lanes>(sum.cross);
    for (int i = 0; i < 5; ++i) sums[item].squares[i] = acrossLanes<Lanes>(sum.squares[i]);
  }

  template <class Lanes>
  HPP_HD static Deviator<double> acrossLanes(const Deviator<typename Lanes::Real>& values) {
    Deviator<double> total{};
    for (int i = 0; i < 5; ++i) {
      T lanes[Lanes::width];
      Lanes::store(lanes, values[i]);
      for (const T lane : lanes) total[i] += lane;
    }
    return total;
  }
};

template <InstructionSet Set, class T>
void sumStressesOnHost(int threads, std::int64_t items, const SumStresses<T>& body);

}  // namespace hpp::detail::inline calibration
