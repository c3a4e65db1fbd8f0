// The load driver: takes any scheme through the steps of a load, under mixed conditions, in substeps that it
// sizes and cuts back.
#pragma once

#include "core/saved_state.hpp"
#include "loading/substeps.hpp"

namespace hpp::detail::inline loading {

/// The next step of a load that began at `start`, and has come to `state`.
struct NextStep {
  const LoadRecord& record;
  StepResult start;
  StepResult state;
};

struct ElasticLimits {
  double yieldStrain;
  double largestSubstep;  ///< This bounds |L| dt.
  double strictness = 1;  ///< This multiplies each substep's error.
};

class LoadDriver {
 public:
  /// Throws InputError.
  explicit LoadDriver(std::optional<SelfHeating> heating);

  /// In kelvin, or 0 for none.
  [[nodiscard]] double temperatureOf(const StepResult& state) const {
    return state.temperature == 0 && heating_ ? heating_->initial : state.temperature;
  }

  /// Adds the heating, if there is any.
  void identify(Identity& identity) const;

  // These throw NotConverged.
  StepResult step(const NextStep& next, const Scheme<ElasticSubstep>& scheme, const ElasticLimits& limits);
  StepResult step(const NextStep& next, const Scheme<RigidSubstep>& scheme,
                  const RateSensitivities& sensitivities);

  /// Saves or restores what it has learnt from earlier substeps.
  void describe(StateValues& values);

 private:
  struct Progress;
  struct ElasticRule;
  struct RigidRule;

  std::optional<SelfHeating> heating_;
  double lastPower_ = 0;  ///< This is the plastic power at the end of the last substep, in MPa/s.

  Matrix3<double> lastRate_{};  ///< This is the last elastic substep's motion over its time.
  Matrix3<double> lastGivenRate_{};
  double lastTime_ = 0;  ///< It is 0 if the last substep is no guide to the next.
  double nextTime_ = std::numeric_limits<double>::max();
  double peakStress_ = 0;

  Matrix3<double> slope_{};     ///< This is the time derivative of rigid crystals' velocity gradient.
  double nextDeformation_ = 0;  ///< This bounds |L| dt in their next substep.
};

}  // namespace hpp::detail::inline loading
