// The growth of a crystal's twins, and its reorientation to the predominant one (docs/twinning.md).
#pragma once

#include "hpp/core/rotation.hpp"
#include "hpp/crystal/law.hpp"

namespace hpp {

/// What a crystal that twins keeps after the fraction of each twin system.
struct TwinVariable {
  static constexpr int twinned = 0;     ///< This is the twin fraction of the crystal's first lattice.
  static constexpr int reoriented = 1;  ///< This is 0 or 1.
  static constexpr int draw = 2;        ///< This is uniform from 0 to 1, and gives the next threshold.
  static constexpr int end = 3;
};

/// The draw of a grain of an aggregate. Any run of grains covers the range evenly, which leaves little noise.
double twinDrawOfGrain(const Material& material, std::int64_t grain);

/// The draw of a cell of a grid. These are independent, since an even sequence would draw stripes.
double twinDrawOfCell(const Material& material, std::int64_t cell);

template <class Real>
struct TwinEvent {
  MaskOf<Real> happens;
  Quaternion<Real> turn;  ///< In crystal components. It is the identity where nothing happens.
};

/// `state` is always all the variables of a HardeningModel, and `slips` has one for each of its systems.
template <class T>
struct TwinModel {
  static constexpr double lastRoom =
      1e-4;  ///< With less than this, a crystal that keeps its lattice is full.

  int firstSystem;
  int count;
  int firstVariable;
  bool reorients;
  T leastThreshold;
  const SystemTraits<T>* traits;

  [[nodiscard]] HPP_HD int placeOf(int variable) const { return firstVariable + count + variable; }

  /// The twin fraction that some slips add.
  template <class Real>
  HPP_HD Real growth(const Real* slips) const {
    Real sum = math::constant<Real>(0);
    for (int s = firstSystem; s < firstSystem + count; ++s)
      sum += Real(traits[s].perTwinShear) * math::abs(slips[s]);
    return sum;
  }

  /// The twin fraction that remains until the crystal is reoriented, or else until it is full.
  template <class Real>
  HPP_HD Real room(const Real* state) const {
    Real rest = reorients ? threshold(state) : math::constant<Real>(1);
    for (int twin = 0; twin < count; ++twin) rest -= state[firstVariable + twin];
    return rest;
  }

  template <class Real>
  HPP_HD void evolve(const Real* before, const Real* slips, Real* after) const {
    for (int at = firstVariable; at < placeOf(TwinVariable::end); ++at) after[at] = before[at];
    for (int twin = 0; twin < count; ++twin)
      after[firstVariable + twin] +=
          Real(traits[firstSystem + twin].perTwinShear) * math::abs(slips[firstSystem + twin]);
    after[placeOf(TwinVariable::twinned)] +=
        (math::constant<Real>(1) - after[placeOf(TwinVariable::reoriented)]) * growth(slips);
  }

  /// A crystal that keeps its lattice twins at a rate in proportion to the room left. Under the power law,
  /// that is a factor on the strengths. They rise steeply over the last of the room, so that it never runs
  /// out.
  template <class Real>
  HPP_HD void limitRates(const Real* state, Real* strengths) const {
    if (count == 0 || reorients) return;
    const Real rest = room(state);
    const Real spent =
        math::constant<Real>(1) - math::constant<Real>(1 / lastRoom) * math::clamped(rest, 0, lastRoom);
    const Real ramp = math::constant<Real>(1) + math::constant<Real>(100) * spent * spent * spent;
    Real factor = ramp;
    for (int s = firstSystem; s < firstSystem + count; ++s) {
      if (s == firstSystem || traits[s].sensitivity != traits[s - 1].sensitivity)
        factor = ramp * math::quickPow(math::clamped(rest, lastRoom, 1), Real(-traits[s].sensitivity));
      strengths[s] *= factor;
    }
  }

  /// Whether a share of some slips takes the crystal to its threshold. It then makes half a turn about the
  /// normal of its largest twin.
  template <class Real>
  HPP_HD TwinEvent<Real> eventAfter(const Real* state, const Real* slips, Real share) const {
    const Real zero = math::constant<Real>(0);
    TwinEvent<Real> event{room(state) < share * growth(slips), {math::constant<Real>(1), zero, zero, zero}};
    if (!math::anyLane(event.happens)) return event;
    Real largest = math::constant<Real>(-1);
    for (int twin = 0; twin < count; ++twin) {
      const SystemTraits<T>& system = traits[firstSystem + twin];
      const Real fraction = state[firstVariable + twin] +
                            share * Real(system.perTwinShear) * math::abs(slips[firstSystem + twin]);
      const Quaternion<Real> turn{zero, Real(system.normal[0]), Real(system.normal[1]),
                                  Real(system.normal[2])};
      event.turn = blend(event.happens && largest < fraction, turn, event.turn);
      largest = math::larger(largest, fraction);
    }
    return event;
  }

  /// Where an event happens, the new lattice has no twins yet, and a threshold of its own.
  template <class Real>
  HPP_HD void restart(const TwinEvent<Real>& event, Real* state) const {
    if (!math::anyLane(event.happens)) return;
    const auto set = [&](int at, Real value)
                         HPP_INLINE_LAMBDA { state[at] = math::where(event.happens, value, state[at]); };
    const int twinned = placeOf(TwinVariable::twinned);
    const auto isFirst = state[placeOf(TwinVariable::reoriented)] < math::constant<Real>(0.5);
    set(twinned, math::where(isFirst, threshold(state), state[twinned]));
    set(placeOf(TwinVariable::reoriented), math::constant<Real>(1));
    // The later digits of a uniform number are uniform, and nearly independent of the first.
    const Real digits =
        math::constant<Real>(61) * state[placeOf(TwinVariable::draw)] + math::constant<Real>(0.618);
    set(placeOf(TwinVariable::draw), digits - math::floor(digits));
    for (int twin = 0; twin < count; ++twin) set(firstVariable + twin, math::constant<Real>(0));
  }

 private:
  /// Its mean is 1, so the crystals shear by as much as whole twins would before all are reoriented. Beyond
  /// its least value it is exponential, which makes the reoriented volume linear in the twin fraction.
  template <class Real>
  HPP_HD Real threshold(const Real* state) const {
    return Real(leastThreshold) -
           Real(1 - leastThreshold) * math::log(math::clamped(state[placeOf(TwinVariable::draw)], 1e-6, 1));
  }
};

}  // namespace hpp
