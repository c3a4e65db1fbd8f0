#include "loading/mixed_path.hpp"

#include <algorithm>

#include "hpp/core/error.hpp"
#include "loading/conditions.hpp"
#include "loading/kinematics.hpp"

namespace hpp::detail::inline loading {
namespace {

/// The velocity gradients that keep volume and meet a load's conditions.
class IsochoricConditions {
 public:
  explicit IsochoricConditions(const Conditions& conditions)
      : conditions_(conditions), base_(conditions.givenRate()) {
    std::vector<Matrix3<double>> free = conditions.free();
    if (const int normals = conditions.freeNormals(); normals > 0) {
      // The first free normal component keeps the volume.
      base_ = base_ - scaled(trace(base_), free[0]);
      for (int at = 1; at < normals; ++at) free[at] = free[at] - free[0];
      free.erase(free.begin());
    }
    for (const Matrix3<double>& mode : free) {
      const Matrix3<double> rest = mode - gradientAlongModes(toDeviator(mode));
      modes_.push_back(scaled(1 / norm(toDeviator(rest)), rest));
      addDyad(projection_, 1, toDeviator(modes_.back()), toDeviator(modes_.back()));
    }
    base_ = base_ - gradientAlongModes(toDeviator(base_));
    drivenByStress_ = norm(toDeviator(base_)) <= 1e-14 * frobeniusNorm(conditions.givenRate());
  }

  [[nodiscard]] FlowProblem problem(double elapsed, const Matrix3<double>& guess) const {
    const Matrix3<double> stress = conditions_.stress(elapsed);
    Deviator<double> wanted{};
    for (const Matrix3<double>& mode : modes_) wanted = wanted + contract(mode, stress) * toDeviator(mode);
    // A pressure alone leaves rounding here, which must not pass for a direction of creep.
    if (norm(wanted) <= 1e-14 * frobeniusNorm(stress)) wanted = {};
    return {projection_, drivenByStress_ ? Deviator<double>{} : toDeviator(base_), wanted, toDeviator(guess)};
  }

  [[nodiscard]] Matrix3<double> gradientFor(const Deviator<double>& stretching) const {
    return base_ + gradientAlongModes(stretching);
  }

  [[nodiscard]] double pressure(double elapsed, const Deviator<double>& stress) const {
    return conditions_.freeNormals() == 0
               ? 0
               : contract(conditions_.free()[0], toMatrix(stress) - conditions_.stress(elapsed));
  }

  [[nodiscard]] bool drivenByStress() const { return drivenByStress_; }

 private:
  [[nodiscard]] Matrix3<double> gradientAlongModes(const Deviator<double>& stretching) const {
    Matrix3<double> sum{};
    for (const Matrix3<double>& mode : modes_) sum = sum + scaled(dot(toDeviator(mode), stretching), mode);
    return sum;
  }

  Conditions conditions_;
  Matrix3<double> base_;
  std::vector<Matrix3<double>> modes_;  ///< Their stretchings are orthonormal, and normal to the base's.
  DeviatorMap projection_{};
  bool drivenByStress_ = false;
};

}  // namespace

StepResult MixedPath::step(const LoadRecord& record, const StepResult& start, StepResult state,
                           double sensitivity, const Move& move, const SubstepLimit& limit) {
  constexpr double largestChange = 0.1;  // Of the velocity gradient over a substep, as a fraction.
  constexpr int maxCuts = 8;
  const Load& load = record.load;
  const IsochoricConditions conditions(Conditions(load, start));
  // In creep the rate is a high power of the strength, so the first strain must be very small.
  const auto leastDeformation = [&] {
    return std::clamp(0.02 * (state.strain - start.strain), conditions.drivenByStress() ? 1e-5 : 4e-3,
                      largestSubstep);
  };
  const double span = stepTime(load);
  const double opening = span * static_cast<double>(record.stepsTaken);

  const auto attempt = [&](double from, double time, StepResult& next) {
    const Matrix3<double> mean = state.velocityGradient + scaled(time / 2, slope_);
    next = state;
    next.strain += std::sqrt(2.0 / 3) * norm(toDeviator(mean)) * time;
    next.deformationGradient = product(isochoricExponential(mean, time), state.deformationGradient);
    const auto gradientFor = [&](const Deviator<double>& stretching) {
      return conditions.gradientFor(stretching);
    };
    const auto settle = [&](const FlowSolver& solver) {
      const double elapsed = opening + from + time;
      const FlowState found = balance(conditions.problem(elapsed, mean), sensitivity, solver);
      next.stress = found.stress;
      next.pressure = conditions.pressure(elapsed, found.stress);
      return next.velocityGradient = gradientFor(found.stretching);
    };
    return move({mean, next.deformationGradient, time, settle, gradientFor}, next);
  };

  StepResult next;
  if (record.stepsTaken == 0) {
    slope_ = {};
    nextDeformation_ = leastDeformation();
    state.velocityGradient = conditions.gradientFor({});
    if (const auto reason = attempt(0, 0, next)) throw NotConverged(*reason);
    state = next;
  }
  int cuts = 0;
  for (double done = 0; done < span;) {
    const double rate = frobeniusNorm(state.velocityGradient);
    double parts = std::max(std::ceil(rate * (span - done) / nextDeformation_), 1.0);
    if (conditions.drivenByStress() && load.stressPath != StressPath::Held) {
      // The rate now says little of the rate at a higher stress: let the stress change by m / 4 at most.
      const auto stressAt = [&](double elapsed) { return conditions.problem(elapsed, {}).stress; };
      const double change = norm(stressAt(opening + span) - stressAt(opening + done));
      const double size = std::max(norm(stressAt(opening + done)),
                                   std::max(norm(stressAt(0)), norm(stressAt(load.time))) / 2);
      if (change > 0) parts = std::max(parts, std::ceil(4 * change / (sensitivity * size)));
    }
    if (limit) parts = std::max(parts, std::ceil((span - done) / limit((span - done) / parts) - 1e-9));
    const double time = (span - done) / parts;
    if (const auto reason = attempt(done, time, next)) {
      if (++cuts > maxCuts) throw NotConverged(*reason + ", even in a far smaller substep");
      nextDeformation_ = rate * time / 2;
      continue;
    }
    cuts = 0;
    const Matrix3<double> change = next.velocityGradient - state.velocityGradient;
    const double relative = frobeniusNorm(change) / std::max(rate, 1e-300);
    // Across a jump, extrapolation would do harm.
    slope_ = relative < 5 * largestChange ? scaled(1 / time, change) : Matrix3<double>{};
    const double suited = relative > 0 ? rate * time * largestChange / relative : largestSubstep;
    nextDeformation_ = std::clamp(std::min(suited, 4 * nextDeformation_), leastDeformation(), largestSubstep);
    state = next;
    done = parts == 1 ? span : done + time;
    if (conditions.drivenByStress() && state.strain - start.strain > Load::maxDeformation / 100)
      throw NotConverged(
          "the strain under this load passed 10: the stress given is more than the crystals bear");
  }
  return state;
}

}  // namespace hpp::detail::inline loading
