// Time stepping of rigid crystals under mixed conditions, for both models.
#pragma once

#include "hpp/loading/integrator.hpp"
#include "loading/flow_balance.hpp"
#include "loading/kinematics.hpp"

namespace hpp::detail::inline loading {

struct MixedSubstep {
  Matrix3<double> velocityGradient;     ///< The mean over the substep.
  Matrix3<double> deformationGradient;  ///< At its end.
  double time;                          ///< 0 at the start of a load.

  /// Meets the conditions at the end of the substep, and returns the velocity gradient there.
  std::function<Matrix3<double>(const FlowSolver&)> settle;

  /// The velocity gradient that goes with a stretching which the solver is trying.
  std::function<Matrix3<double>(const Deviator<double>&)> gradientFor;
};

/// The velocity gradient is found at the end of each substep, and extrapolated to the middle of the next. The
/// substeps shrink where it changes quickly.
class MixedPath {
 public:
  /// Moves the crystals through a substep and calls its settle(). It may fill in the result's errors. If it
  /// fails it leaves the crystals as they were and returns the reason.
  using Move = std::function<std::optional<std::string>(const MixedSubstep&, StepResult&)>;

  /// Takes the next step of a load that began at `start`, from `state`. Throws NotConverged.
  StepResult step(const LoadRecord& record, const StepResult& start, StepResult state, double sensitivity,
                  const Move& move, const SubstepLimit& limit = {});

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& slope_& nextDeformation_;
  }

 private:
  Matrix3<double> slope_{};     ///< Of the velocity gradient against time.
  double nextDeformation_ = 0;  ///< The most |L| dt for the next substep.
};

}  // namespace hpp::detail::inline loading
