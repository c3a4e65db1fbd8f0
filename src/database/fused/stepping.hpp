// The fused path: takes a grain, or a SIMD batch of grains, through several steps in registers. It serves
// only strengths that stay in proportion, and has its own layout and rotation update, since the headline
// speed and the 32 bytes a grain depend on them.
#pragma once

#include "database/responders.hpp"
#include "database/zone.hpp"
#include "hpp/crystal/hardening_model.hpp"

namespace hpp::detail::inline database {

inline constexpr int maxStepsPerPass = 64;

/// No warp or SIMD batch has more lanes.
inline constexpr int mostLanes = 32;

/// Arrays are padded to a multiple of this, so that all that a warp or batch takes at once can be read.
inline constexpr int grainPadding = 4 * mostLanes;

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

/// One substep of exact solves, over which the stretching changes. The pass's turn and strain are those of
/// the velocity gradient at its start.
template <class T>
struct UnsteadySubstep {
  Deviator<T> first{};  ///< The unit stretchings at its start and end.
  Deviator<T> last{};
  T rateRatio = 1;     ///< |D| at its end over that at its start.
  T lengthRatio = 1;   ///< Its time over that of the substep before.
  bool moves = false;  ///< If not, it only finds the stress under `last`.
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
  bool isUnsteady;
  UnsteadySubstep<T> unsteady;
};

/// The exponential map: turns a Rodrigues vector by a small rotation vector given in sample components.
template <class Real>
HPP_HD Vector3<Real> turned(const Vector3<Real>& r, const Vector3<Real>& turn) {
  const Vector3<Real> a = rodriguesOfTurn(turn);
  const Real along = dot(a, r);
  // Written as an increment, so that rounding in the reciprocal does not scale r itself.
  return r + math::quickReciprocal(math::constant<Real>(1) - along) * (a + cross(a, r) + along * r);
}

/// What a pass keeps of a grain, or of a batch of them, in registers.
template <class Io, class Responder, class T>
struct MovingGrain {
  using Real = typename Io::Real;

  Vector3<Real> r;
  Vector3<Real> lastTurn;
  Deviator<Real> guess;
  Real slip;
  Real lastSlipRate;

  HPP_HD void load(const GrainArrays<T>& grains, std::int64_t grain, const Pass<T>& pass) {
    const Real zero = math::constant<Real>(0);
    slip = Io::load(grains.at(Column::slip, grain));
    lastSlipRate = zero;
    HPP_UNROLL
    for (int i = 0; i < 3; ++i) {
      r[i] = Io::load(grains.at(Column::orientation + i, grain));
      lastTurn[i] = pass.startsLoad ? zero : Io::load(grains.at(Column::lastTurn + i, grain));
    }
    HPP_UNROLL
    for (int i = 0; i < 5; ++i)
      guess[i] = Responder::usesGuess ? Io::load(grains.at(Column::guess + i, grain)) : zero;
    if (!pass.changesFrame) return;
    const Quaternion<Real> orientation = compose(cast<Real>(pass.frameChange), fromRodrigues(r));
    r = toRodrigues(orientation);
    keepInZone(pass.zone, orientation, grains.tags + grain);
  }

  /// The quaternion is r's, and stays finite where r does not.
  HPP_HD void keepInZone(const Zone<T>& zone, const Quaternion<Real>& orientation, std::uint32_t* tags) {
    const auto outside = zone.isOutside(r);
    if (!math::anyLane(outside)) return;
    const auto choice = zone.choose(orientation);
    r = blend(outside, Zone<T>::moved(orientation, choice), r);
    if constexpr (Responder::usesGuess) guess = blend(outside, Zone<T>::moved(guess, choice), guess);
    Io::retag(zone, tags, math::where(outside, choice.place, math::constant<Real>(0)));
  }

  HPP_HD void store(const GrainArrays<T>& grains, std::int64_t grain) const {
    Io::store(grains.at(Column::slip, grain), slip);
    HPP_UNROLL
    for (int i = 0; i < 3; ++i) {
      Io::store(grains.at(Column::orientation + i, grain), r[i]);
      Io::store(grains.at(Column::lastTurn + i, grain), lastTurn[i]);
    }
    if constexpr (Responder::usesGuess) {
      HPP_UNROLL
      for (int i = 0; i < 5; ++i) Io::store(grains.at(Column::guess + i, grain), guess[i]);
    }
  }
};

/// Advances Io::together grains or batches side by side, which start at `grain` and lie mostLanes apart. `io`
/// loads and stores them, and retags those that change zone. At each step it takes each one's strength and
/// stress, in units of the rate factor, through report(), and then gets endStep().
///
/// Rotation follows the two-step Adams-Bashforth rule, second order for one evaluation a step, after a
/// midpoint step at the start of a load. Slip follows the trapezoid rule. A pass begins by repeating the last
/// evaluation of the one before, at the same call site, so the split into passes changes no bit.
template <class Io, class Responder, class T>
HPP_HD void advanceGrain(Io& io, const GrainArrays<T>& grains, std::int64_t grain, const Pass<T>& pass,
                         const Responder& responder) {
  using Real = typename Io::Real;
  MovingGrain<Io, Responder, T> moving[Io::together];
  const auto forEachGrain = [&](const auto& action) HPP_INLINE_LAMBDA {
    HPP_UNROLL
    for (int at = 0; at < Io::together; ++at) action(moving[at], at);
  };
  forEachGrain([&](auto& own, int at) HPP_INLINE_LAMBDA { own.load(grains, grain + at * mostLanes, pass); });

  enum class Stage { Opening, Midpoint, Running };
  const bool isUnsteady = Responder::usesGuess && pass.isUnsteady;
  const T rateRatio = isUnsteady ? pass.unsteady.rateRatio : T(1);
  const T lengthRatio = isUnsteady ? pass.unsteady.lengthRatio : T(1);
  int step = 0;
  int untilReport = pass.substeps;
  // Evaluates the grains and moves them on. Returns false, without the move, after the last report.
  const auto take = [&](Stage stage, bool toMidpoint) HPP_INLINE_LAMBDA {
    CrystalResponse<Real> responses[Io::together];
    Deviator<Real> nextGuesses[Io::together];
    forEachGrain([&](auto& own, int at) HPP_INLINE_LAMBDA {
      nextGuesses[at] = own.guess;
      if constexpr (Responder::usesGuess) {
        const Deviator<T>& stretching = !isUnsteady               ? responder.stretching
                                        : stage == Stage::Running ? pass.unsteady.last
                                                                  : pass.unsteady.first;
        responses[at] = responder.respondTo(stretching, own.r, nextGuesses[at]);
        // The next pass does not repeat this evaluation, so it may start from the answer.
        if (isUnsteady) own.guess = nextGuesses[at];
      } else {
        responses[at] = responder.template respond<Io>(own.r, nextGuesses[at]);
      }
    });
    if (stage == Stage::Running) {
      forEachGrain([&](auto& own, int at) HPP_INLINE_LAMBDA {
        own.slip += Real(pass.strain / 2) * (own.lastSlipRate + Real(rateRatio) * responses[at].slip);
      });
      if (--untilReport == 0) {
        forEachGrain([&](auto& own, int at) HPP_INLINE_LAMBDA {
          io.report(at, step, pass.hardening.strength(own.slip), responses[at].stress, own.r);
        });
        io.endStep(step);
        if (++step == pass.steps) return false;
        untilReport = pass.substeps;
      }
    }
    // The last turn was over a substep of its own length.
    const T present = toMidpoint ? T(0.5) : stage == Stage::Midpoint ? T(1) : T(1) + lengthRatio / 2;
    const T past = toMidpoint ? T(0) : lengthRatio * lengthRatio / 2;
    forEachGrain([&](auto& own, int at) HPP_INLINE_LAMBDA {
      const Vector3<Real> turn = cast<Real>(pass.turn) - Real(pass.strain) * responses[at].spin;
      own.r = turned(own.r, Real(present) * turn - Real(past) * own.lastTurn);
      if (stage != Stage::Midpoint) {
        own.lastTurn = turn;
        own.lastSlipRate = responses[at].slip;
      }
      own.guess = nextGuesses[at];
    });
    forEachGrain([&](auto& own, int at) HPP_INLINE_LAMBDA {
      own.keepInZone(pass.zone, fromRodrigues(own.r), grains.tags + grain + at * mostLanes);
    });
    return true;
  };

  Stage stage = isUnsteady && !pass.unsteady.moves ? Stage::Running : Stage::Opening;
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
  forEachGrain([&](auto& own, int at) HPP_INLINE_LAMBDA { own.store(grains, grain + at * mostLanes); });
}

}  // namespace hpp::detail::inline database
