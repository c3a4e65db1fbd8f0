// How rigid crystals that interact move through a substep, at the rates that a scheme has found for them.
// Rates are for a unit norm of the mean stretching.
#pragma once

#include "grains/grid_places.hpp"
#include "grains/tiles.hpp"
#include "grains/unevenness.hpp"

namespace hpp::detail::inline grains {

struct RateRow {
  static constexpr int spin = 0;  ///< This is the lattice's, less the sample's.
  static constexpr int slip = 3;
  static constexpr int systems = 4;  ///< Only a crystal with hardening variables has these.
};

/// A move from the accepted state, at weighted sums of its rates and of the last solve's.
template <class T>
struct Motion {
  Vector3<T> meanTurn{};
  Vector<T, 2> turnWeights{};  ///< The accepted rates have the first weight, and the last solve's the second.
  Vector<T, 2> slipWeights{};
  T rate = 0;  ///< This is the norm of the mean stretching, in 1/s.
  T temperature = 0;
  const T* rise = nullptr;  ///< Each cell's temperature is higher by this, if it is not null.
  bool isFinal = false;
  T strain = 0;          ///< This is |D| dt of the mean stretching.
  bool byEuler = false;  ///< See Slips.
};

template <class T>
struct MovingCrystals {
  GridPlaces grid;
  HardeningModel<T> hardening;
  int hardeningRow;
  Tiles<T> state;
  Tiles<T> oldRates;
  Tiles<T> newRates;

  template <Lanes L, class Real = typename L::Real>
  HPP_HD Real weighted(const L& lanes, int row, const Vector<T, 2>& weights) const {
    const Real old = Real(weights[0]) * oldRates.of(lanes)[row];
    return weights[1] == 0 ? old : old + Real(weights[1]) * newRates.of(lanes)[row];
  }

  /// Gives the orientation after a motion, and fills in the rest of the state. Without `HasVariables` it
  /// leaves `variables` alone.
  template <bool HasVariables, Lanes L, class Real = typename L::Real>
  HPP_HD Quaternion<Real> moved(const L& lanes, const Motion<T>& motion, CrystalConditions<Real>& conditions,
                                Real* variables) const {
    const auto rows = state.of(lanes);
    const auto amount = [&](int row) HPP_INLINE_LAMBDA {
      return weighted(lanes, row, row < RateRow::slip ? motion.turnWeights : motion.slipWeights);
    };
    conditions = {Real(motion.temperature), Real(motion.rate), rows[CrystalRows::slip]};
    if (motion.rise != nullptr) conditions.temperature += grid.gather<1>(lanes, motion.rise)[0];
    const Real slip = amount(RateRow::slip);
    Quaternion<Real> orientation = rows.template read<4>(CrystalRows::orientation);
    if constexpr (HasVariables) {
      Real slips[maxSlipSystems];
      rows.read(hardeningRow, hardening.variableCount, variables);
      // The accepted rates alone decide which crystals are reoriented, so that no iteration can change that.
      TwinEvent<Real> event{};
      if (hardening.twins.reorients) {
        oldRates.of(lanes).read(RateRow::systems, hardening.systemCount, slips);
        event = hardening.twins.eventAfter(variables, slips, Real(motion.strain));
        orientation = compose(orientation, event.turn);
      }
      // Nothing holds back a shift of slip between systems, so within a solve they keep their last shares.
      const Real scale = slip / (oldRates.of(lanes)[RateRow::slip] + math::constant<Real>(1e-20));
      for (int s = 0; s < hardening.systemCount; ++s)
        slips[s] =
            motion.isFinal ? amount(RateRow::systems + s) : scale * oldRates.of(lanes)[RateRow::systems + s];
      // The room left for twins changes their strength too steeply to follow the iterations.
      for (int s = hardening.twins.firstSystem; !motion.isFinal && s < hardening.systemCount; ++s)
        slips[s] = Real(motion.strain) * oldRates.of(lanes)[RateRow::systems + s];
      // A crystal that keeps its lattice may fill within the motion. VPSC's steps put no limit on twins.
      if (const TwinModel<T>& twins = hardening.twins;
          twins.count > 0 && !twins.reorients && motion.isFinal && !motion.byEuler) {
        const Real share =
            math::clamped(twins.room(variables) / (twins.growth(slips) + math::constant<Real>(1e-20)), 0, 1);
        for (int s = twins.firstSystem; s < hardening.systemCount; ++s) slips[s] *= share;
      }
      hardening.evolve(variables, {slips, slip, {}, motion.byEuler}, conditions, variables);
      if (hardening.twins.reorients) hardening.twins.restart(event, variables);
    }
    conditions.slip += slip;
    const Vector3<Real> turn{amount(RateRow::spin), amount(RateRow::spin + 1), amount(RateRow::spin + 2)};
    return turnedBy(orientation, rodriguesOfTurn(turn + cast<Real>(motion.meanTurn)));
  }
};

/// Takes a motion for good. It keeps the last solve's spin, and the mean slip rates of the motion. Where
/// there are hardening variables, it leaves in the first new rate how far apart the systems' strengths grew.
template <class T>
struct TakeMotion {
  using Scalar = T;
  MovingCrystals<T> crystals;
  Motion<T> motion;
  Vector<T, 2> meanWeights;
  bool findsUnevenness = true;

  template <Lanes L>
  HPP_HD void operator()(const L& lanes) const {
    using Real = typename L::Real;
    const HardeningModel<T>& hardening = crystals.hardening;
    CrystalConditions<Real> conditions;
    Real variables[maxLawVariables];
    const auto state = crystals.state.of(lanes);
    const bool hasVariables = crystals.newRates.rows > RateRow::systems;
    state.write(CrystalRows::orientation,
                hasVariables ? crystals.template moved<true>(lanes, motion, conditions, variables)
                             : crystals.template moved<false>(lanes, motion, conditions, variables));
    const Real slipBefore = state[CrystalRows::slip];
    state.write(CrystalRows::slip, conditions.slip);
    for (int row = 0; row < crystals.newRates.rows; ++row) {
      crystals.oldRates.of(lanes).write(row, row < RateRow::slip
                                                 ? crystals.newRates.of(lanes)[row]
                                                 : crystals.weighted(lanes, row, meanWeights));
    }
    if (!hasVariables) return;

    if (!findsUnevenness) return state.write(crystals.hardeningRow, hardening.variableCount, variables);
    Real before[maxSlipSystems];
    Real after[maxSlipSystems];
    Real earlier[maxLawVariables];
    state.read(crystals.hardeningRow, hardening.variableCount, earlier);
    state.write(crystals.hardeningRow, hardening.variableCount, variables);
    hardening.template unlimitedStrengths<false>(variables, conditions, after);
    conditions.slip = slipBefore;
    hardening.template unlimitedStrengths<false>(earlier, conditions, before);
    crystals.newRates.of(lanes).write(0, unevenness(hardening.systemCount, before, after));
  }
};

}  // namespace hpp::detail::inline grains
