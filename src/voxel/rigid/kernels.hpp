// The kernels of rigid cells, in the units of return_maps.hpp.
#pragma once

#include "database/responders.hpp"
#include "database/return_map_readers.hpp"
#include "grains/motion.hpp"
#include "voxel/rigid/return_maps.hpp"

namespace hpp::detail::inline voxel {

/// What a cell keeps from one iteration to the next, and from step to step as a guess.
struct IterateRow {
  static constexpr int stretching = 0;
  static constexpr int stress = 5;
  static constexpr int strength = 10;  ///< The stress was found at this one, and grows with it.
  static constexpr int end = 11;
};

/// What a sweep sums over the cells.
struct SumRow {
  static constexpr int stretching = 0;
  static constexpr int stress = 5;
  static constexpr int squaredStretching = 10;
  static constexpr int squaredStress = 11;
  static constexpr int rateByWork = 12;  ///< This is the work times the norm of the stretching.

  // These two are of the iterate before the sweep.
  static constexpr int squaredResidual = 13;
  static constexpr int unbalancedWork = 14;  ///< A stress in balance does no work on a fluctuation.
  static constexpr int end = 15;
};

template <class T>
struct CellArrays : MovingCrystals<T> {
  std::int64_t count;
  Tiles<T> iterate;
};

template <class T>
struct Sweep {
  Motion<T> motion;
  Deviator<T> mean;  ///< The stretching that the cells should have on average.

  /// So much of the residual is added to the drive. At 0 the field is not read.
  T relaxation;
  bool startsCold;  ///< The iterate is replaced by the mean stretching and no stress.

  /// This is [component][cell]. The stretching less the stress comes out, and its projection goes in.
  T* field;
};

/// The cells' half of an iteration of Douglas and Rachford's splitting. The lanes walk a run of tiles, so
/// that they have few sums to write.
template <class Map>
struct SweepCells {
  using Scalar = typename Map::Scalar;
  CellArrays<Scalar> cells;
  Sweep<Scalar> sweep;
  int tilesPerRun;
  Tiles<Scalar> sums;
  Map map;

  template <Lanes L>
  HPP_HD void operator()(const L& run) const {
    using Real = typename L::Real;
    constexpr int width = Tiles<Scalar>::width;
    auto total = filled<Real, SumRow::end>(math::constant<Real>(0));
    std::int64_t first = run.first / width * width * tilesPerRun + run.first % width;
    for (int tile = 0; tile < tilesPerRun && first < cells.count; ++tile, first += width) {
      const L lanes = L::at(first, cells.count);
      const Vector<Real, SumRow::end> terms = update(lanes);
      HPP_UNROLL
      for (int row = 0; row < SumRow::end; ++row) total[row] += lanes.ifActive(terms[row]);
    }
    sums.of(run).write(0, total);
  }

  template <Lanes L, class Real = typename L::Real>
  HPP_HD Vector<Real, SumRow::end> update(const L& lanes) const {
    constexpr bool general = Map::strengthCount > 1;
    // These loads come first, so that a warp waits for them together with the crystal's.
    const auto iterate = cells.iterate.of(lanes);
    const Deviator<Real> lastStretching = iterate.template read<5>(IterateRow::stretching);
    const Deviator<Real> lastStress = iterate.template read<5>(IterateRow::stress);
    const Real lastStrength = iterate[IterateRow::strength];
    Deviator<Real> fluctuation = filled<Real, 5>(math::constant<Real>(0));
    if (sweep.relaxation != 0) fluctuation = cells.grid.template gather<5>(lanes, sweep.field);

    CrystalConditions<Real> conditions;
    Real variables[general ? maxLawVariables : 1];
    Real strengths[Map::strengthCount];
    const Matrix3<Real> rotation =
        rotationMatrix(cells.template moved<general>(lanes, sweep.motion, conditions, variables));
    Real strength = map.strengths(cells.hardening, variables, conditions, strengths);

    auto terms = filled<Real, SumRow::end>(math::constant<Real>(0));
    Deviator<Real> drive = cast<Real>(sweep.mean);
    Deviator<Real> stress = filled<Real, 5>(math::constant<Real>(0));
    if (!sweep.startsCold) {
      stress = lastStress;
      const Real growth = strength / lastStrength;
      if (sweep.relaxation == 0) {
        stress = growth * stress;
        drive = lastStretching + stress;
      } else {
        // The strength follows the last iterate's slip only half way, or the two could swing against each
        // other.
        const Real damping = math::quickReciprocalSqrt(growth);
        strength *= damping;
        for (int s = 0; s < (general ? cells.hardening.systemCount : 1); ++s) strengths[s] *= damping;
        const Deviator<Real> residual = cast<Real>(sweep.mean) + fluctuation - lastStretching;
        drive = lastStretching + stress + Real(sweep.relaxation) * residual;
        terms[SumRow::squaredResidual] = dot(residual, residual);
        terms[SumRow::unbalancedWork] = dot(stress, fluctuation);
      }
    }
    drive[0] += math::constant<Real>(1e-14);  // A cell at rest still needs a direction.

    Real rates[Map::strengthCount];
    const Matrix3<Real> toCrystal = transposed(rotation);
    const CrystalResponse<Real> response =
        inFrame(rotation, map.template respond<Lookup<L>>(rotated(toCrystal, drive), strengths,
                                                          rotated(toCrystal, stress), rates));
    const Deviator<Real> stretching = drive - response.stress;
    iterate.write(IterateRow::stretching, stretching);
    iterate.write(IterateRow::stress, response.stress);
    iterate.write(IterateRow::strength, strength);
    cells.grid.scatter(lanes, sweep.field, stretching - response.stress);
    const auto found = cells.newRates.of(lanes);
    found.write(RateRow::spin, response.spin);
    found.write(RateRow::slip, response.slip);
    if constexpr (general) found.write(RateRow::systems, cells.hardening.systemCount, rates);

    HPP_UNROLL
    for (int i = 0; i < 5; ++i) {
      terms[SumRow::stretching + i] = stretching[i];
      terms[SumRow::stress + i] = response.stress[i];
    }
    terms[SumRow::squaredStretching] = dot(stretching, stretching);
    terms[SumRow::squaredStress] = dot(response.stress, response.stress);
    terms[SumRow::rateByWork] =
        dot(response.stress, stretching) * math::sqrt(terms[SumRow::squaredStretching]);
    return terms;
  }
};

/// The rows of the grid's field after a solve.
struct FieldRow {
  static constexpr int spin = 0;
  static constexpr int power = 3;  ///< Both are in W/m^3.
  static constexpr int meanPower = 4;
};

/// Completes a solve, given the fluctuation of the spin. A sweep has left the plastic spin in the rates.
template <class T>
struct FindRates {
  using Scalar = T;
  CellArrays<T> cells;
  T powerUnit;
  const T* oldPower;
  T* field;

  template <Lanes L>
  HPP_HD void operator()(const L& lanes) const {
    using Real = typename L::Real;
    const auto rates = cells.newRates.of(lanes);
    const auto iterate = cells.iterate.of(lanes);
    rates.write(RateRow::spin,
                cells.grid.template gather<3>(lanes, field) - rates.template read<3>(RateRow::spin));
    const Real power = Real(powerUnit) * dot(iterate.template read<5>(IterateRow::stress),
                                             iterate.template read<5>(IterateRow::stretching));
    const Real mean = math::constant<Real>(0.5) * (cells.grid.template gather<1>(lanes, oldPower)[0] + power);
    cells.grid.scatter(lanes, field + FieldRow::power * cells.grid.cellCount, Vector<Real, 2>{power, mean});
  }
};

/// Copies the first `target.rows` rows of some grains, or of all if `grains` is null.
template <class T>
struct PickGrains {
  Tiles<T> source;
  const std::int64_t* grains;
  Tiles<T> target;

  HPP_HD void operator()(std::int64_t index) const {
    const auto from = source.ofGrain(grains == nullptr ? index : grains[index]);
    for (int row = 0; row < target.rows; ++row) target.ofGrain(index).write(row, from[row]);
  }
};

/// Copies a field's values at some grains.
template <class T>
struct PickValues {
  GridPlaces grid;
  const std::int64_t* grains;
  const T* field;
  T* values;

  HPP_HD void operator()(std::int64_t index) const {
    values[index] = grid.gather<1>(OneLane<T>{grains[index]}, field)[0];
  }
};

/// Takes each cell's orientation and slip from a field.
template <class T>
struct TakeState {
  CellArrays<T> cells;
  const T* field;

  HPP_HD void operator()(std::int64_t grain) const {
    cells.state.ofGrain(grain).write(CrystalRows::orientation,
                                     cells.grid.template gather<5>(OneLane<T>{grain}, field));
  }
};

/// The solve of twelve systems is unrolled, which keeps it in registers.
template <class T>
using UnrolledMap = ProportionalMap<ReturnMapSolve<T, 12>>;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define HPP_RIGID_SOLVE_LOOPS(T)                                 \
  HPP_LANE_LOOP(SweepCells<ProportionalMap<ReturnMapSolve<T>>>); \
  HPP_LANE_LOOP(SweepCells<GeneralMap<T>>);                      \
  HPP_LANE_LOOP(SweepCells<PoreMap<T>>);                         \
  HPP_LANE_LOOP(FindRates<T>)

#define HPP_RIGID_DATABASE_LOOPS(T)                               \
  HPP_LANE_LOOP(SweepCells<ProportionalMap<ReturnMapSeries<T>>>); \
  HPP_LANE_LOOP(SweepCells<ProportionalMap<ReturnMapTable<T>>>)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace hpp::detail::inline voxel
