// The fused path: takes a grain, or a SIMD batch of grains, through several steps in registers. It serves
// only strengths that stay in proportion, and has its own layout and rotation update, since the headline
// speed and the 32 bytes a grain depend on them.
#pragma once

#include "database/responders.hpp"
#include "database/zone.hpp"
#include "hpp/crystal/hardening_model.hpp"

namespace hpp::detail::inline database {

inline constexpr int maxStepsPerPass = 64;

/// Arrays are padded to a multiple of this, so that a whole warp or batch can always be read.
inline constexpr int grainPadding = 32;

/// The columns of the grains' state. The guess exists only for the exact evaluator.
struct Column {
  static constexpr int orientation = 0;
  static constexpr int slip = 3;
  static constexpr int lastTurn = 4;
  static constexpr int guess = 7;
  static constexpr int end = 12;
};

template <class T>
struct GrainArrays {
  T* state;  ///< [column][stride].
  std::uint32_t* tags;
  T* weights;  ///< With a mean of 1; null if all are equal.
  std::int64_t count;
  std::int64_t stride;

  HPP_HD T* at(int column, std::int64_t grain) const { return state + column * stride + grain; }
};

/// What the audit keeps of a grain at each step.
template <class T>
struct alignas(16) GrainRecord {
  Deviator<T> stress;
  Vector3<T> orientation;
};

/// Steps of one load, in its principal frame.
template <class T>
struct Pass {
  Vector3<T> turn;  ///< The imposed spin over a substep.
  T strain;         ///< |D| over a substep.
  int substeps;     ///< In a step.
  int steps;
  bool startsLoad;
  bool isWholeLoad;  ///< It has one substep in all, as in a history of L.
  bool changesFrame;
  Quaternion<T> frameChange;  ///< From the components that are stored to those of this load.
  HardeningCurve<T> hardening;
  Zone<T> zone;
  GrainRecord<T>* records;  ///< [step][grain id], for a set of one chunk; may be null.
};

/// The exponential map: turns a Rodrigues vector by a small rotation vector given in sample components.
template <class Real>
HPP_HD Vector3<Real> turned(const Vector3<Real>& r, const Vector3<Real>& turn) {
  const Vector3<Real> a = rodriguesOfTurn(turn);
  const Real along = dot(a, r);
  // Written as an increment, so that rounding in the reciprocal does not scale r itself.
  return r + math::quickReciprocal(math::constant<Real>(1) - along) * (a + cross(a, r) + along * r);
}

/// Advances the grains that start at `grain`. `io` loads and stores them, retags those that change zone,
/// and takes each step's stress, in units of the rate factor, through report().
///
/// Rotation follows the two-step Adams-Bashforth rule, second order for one evaluation a step, after a
/// midpoint step at the start of a load. Slip follows the trapezoid rule. A pass begins by repeating the last
/// evaluation of the one before, at the same call site, so the split into passes changes no bit.
template <class Io, class Responder, class T>
HPP_HD void advanceGrain(Io& io, const GrainArrays<T>& grains, std::int64_t grain, const Pass<T>& pass,
                         const Responder& responder) {
  using Real = typename Io::Real;
  const auto load = [&](int column) HPP_INLINE_LAMBDA { return Io::load(grains.at(column, grain)); };
  const auto store = [&](int column, Real value)
                         HPP_INLINE_LAMBDA { Io::store(grains.at(column, grain), value); };
  Vector3<Real> r;
  Vector3<Real> lastTurn;
  Deviator<Real> guess = filled<Real, 5>(math::constant<Real>(0));
  Real slip = load(Column::slip);
  HPP_UNROLL
  for (int i = 0; i < 3; ++i) {
    r[i] = load(Column::orientation + i);
    lastTurn[i] = pass.startsLoad ? math::constant<Real>(0) : load(Column::lastTurn + i);
  }
  if constexpr (Responder::usesGuess) {
    HPP_UNROLL
    for (int i = 0; i < 5; ++i) guess[i] = load(Column::guess + i);
  }

  // The quaternion is r's, and stays finite where r does not.
  const auto keepInZone = [&](const Quaternion<Real>& orientation) HPP_INLINE_LAMBDA {
    const auto outside = pass.zone.isOutside(r);
    if (!math::anyLane(outside)) return;
    const auto choice = pass.zone.choose(orientation);
    r = blend(outside, Zone<T>::moved(orientation, choice), r);
    if constexpr (Responder::usesGuess) guess = blend(outside, Zone<T>::moved(guess, choice), guess);
    Io::retag(pass.zone, grains.tags + grain, math::where(outside, choice.place, math::constant<Real>(0)));
  };
  if (pass.changesFrame) {
    const Quaternion<Real> orientation = compose(cast<Real>(pass.frameChange), fromRodrigues(r));
    r = toRodrigues(orientation);
    keepInZone(orientation);
  }

  enum class Stage { Opening, Midpoint, Running };
  Real lastSlipRate = math::constant<Real>(0);
  int step = 0;
  int untilReport = pass.substeps;
  // Evaluates the grain and moves it on. Returns false, without the move, after the last report.
  const auto take = [&](Stage stage, bool toMidpoint) HPP_INLINE_LAMBDA {
    Deviator<Real> nextGuess = guess;
    const CrystalResponse<Real> response = responder.template respond<Io>(r, nextGuess);
    const Vector3<Real> turn = cast<Real>(pass.turn) - Real(pass.strain) * response.spin;
    if (stage == Stage::Running) {
      slip += Real(pass.strain / 2) * (lastSlipRate + response.slip);
      if (--untilReport == 0) {
        io.report(step, pass.hardening.strength(slip) * response.stress, r);
        if (++step == pass.steps) return false;
        untilReport = pass.substeps;
      }
    }
    const T present = toMidpoint ? T(0.5) : stage == Stage::Midpoint ? T(1) : T(1.5);
    r = turned(r, Real(present) * turn - Real(toMidpoint ? T(0) : T(0.5)) * lastTurn);
    if (stage != Stage::Midpoint) {
      lastTurn = turn;
      lastSlipRate = response.slip;
    }
    guess = nextGuess;
    keepInZone(fromRodrigues(r));
    return true;
  };

  Stage stage = Stage::Opening;
  bool toMidpoint = pass.startsLoad;
  if constexpr (std::is_same_v<Responder, TableResponder<T>> && std::is_same_v<Real, T>) {
    // These two need no stress, and at call sites of their own they do not read it. SIMD batches lose by
    // that.
    if (toMidpoint) {
      take(Stage::Opening, true);
      take(Stage::Midpoint, false);
      stage = Stage::Running;
    }
    while (take(stage == Stage::Opening ? Stage::Opening : Stage::Running, false)) stage = Stage::Running;
  } else {
    for (; take(stage, toMidpoint); toMidpoint = false) stage = toMidpoint ? Stage::Midpoint : Stage::Running;
  }

  store(Column::slip, slip);
  HPP_UNROLL
  for (int i = 0; i < 3; ++i) {
    store(Column::orientation + i, r[i]);
    store(Column::lastTurn + i, lastTurn[i]);
  }
  if constexpr (Responder::usesGuess) {
    HPP_UNROLL
    for (int i = 0; i < 5; ++i) store(Column::guess + i, guess[i]);
  }
}

}  // namespace hpp::detail::inline database
