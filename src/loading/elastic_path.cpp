#include "loading/elastic_path.hpp"

#include <algorithm>

#include "crystal/step_error.hpp"
#include "loading/kinematics.hpp"

namespace hpp::detail::inline loading {

Matrix3<double> ElasticSubstep::motion() const {
  Matrix3<double> sum = scaled(time, conditions_.givenRate());
  for (int k = 0; k < std::ssize(conditions_.free()); ++k)
    sum = sum + scaled(unknowns[k], conditions_.free()[k]);
  return sum;
}

Matrix3<double> ElasticSubstep::change() const { return change_; }

void ElasticSubstep::refresh() {
  change_ = motion();
  directions_ = conditions_.free();
  if (load_.kinematics != Kinematics::VelocityGradient) return;
  change_ = product(
      scaled(std::exp(trace(change_) / 3), isochoricExponential(change_, 1)) - identityMatrix<double>(),
      start_);
  for (Matrix3<double>& direction : directions_) direction = product(direction, start_ + change_);
}

Matrix3<double> ElasticSubstep::along(const Unknowns& step) const {
  Matrix3<double> sum{};
  for (int k = 0; k < std::ssize(directions_); ++k) sum = sum + scaled(step[k], directions_[k]);
  return sum;
}

Unknowns ElasticSubstep::forces(const Matrix3<double>& piola) const {
  Unknowns work{};
  for (int k = 0; k < std::ssize(directions_); ++k) work[k] = contract(directions_[k], piola);
  return work;
}

Unknowns ElasticSubstep::imbalance(const Matrix3<double>& piola) const {
  if (load_.stressMeasure == StressMeasure::FirstPiola) return forces(conditions_.freePart(piola) - stress_);
  const Matrix3<double> end = start_ + change_;
  return forces(piola - scaled(determinant(end), product(stress_, transposed(inverse(end)))));
}

Unknowns ElasticSubstep::comply(const Stiffness<double>& stiffness, const Unknowns& force) const {
  const Matrix3<double> undo = inverse(start_ + change_);
  Vector<Symmetric<double>, 6> modes{};
  Vector<Unknowns, 6> matrix{};
  for (int k = 0; k < 6; ++k) {
    if (k >= std::ssize(directions_)) {
      matrix[k][k] = 1;
      continue;
    }
    modes[k] = toSymmetric(product(directions_[k], undo));
    const Symmetric<double> stress = product(stiffness, modes[k]);
    for (int l = 0; l <= k; ++l) matrix[k][l] = dot(modes[l], stress);
  }
  return solvePositiveDefinite(matrix, force);
}

StepResult ElasticPath::step(const LoadRecord& record, const StepResult& start, StepResult state,
                             const Limits& limits, const Move& move, const SubstepLimit& limit) {
  const Load& load = record.load;
  const Conditions conditions(load, start);
  const double span = stepTime(load);
  const double opening = span * static_cast<double>(record.stepsTaken);
  // An elastic solid cannot follow a jump in stress with any finite rate of slip. The rise is too short
  // a part of the load for the number of steps to matter.
  const double riseTime = std::min(load.time / 1e4, span / 10);
  const double givenRate = frobeniusNorm(conditions.givenRate());

  if (record.stepsTaken == 0) {
    const double lastGiven = frobeniusNorm(lastGivenRate_);
    const bool continues = contract(conditions.givenRate(), lastGivenRate_) > 0.95 * givenRate * lastGiven &&
                           givenRate < 2 * lastGiven && lastGiven < 2 * givenRate;
    if (!continues) {
      lastTime_ = 0;
      lastRate_ = {};
      if (givenRate > 0) nextTime_ = std::min(nextTime_, limits.yieldStrain / (2 * givenRate));
    }
    if (frobeniusNorm(conditions.stress(span, riseTime) - conditions.stress(0, riseTime)) >
        0.01 * peakStress_)
      nextTime_ = std::min(nextTime_, load.stressPath == StressPath::Held ? riseTime / 4 : span / 4);
    lastGivenRate_ = conditions.givenRate();
  }

  constexpr double largestError = 2.5;
  constexpr int maxFailures = 14;
  int failures = 0;
  const auto isLost = [&](double done) { return nextTime_ < 1e-13 * done + 1e-30; };
  for (double done = 0; done < span;) {
    const Matrix3<double> rate = conditions.givenRate() + conditions.freePart(lastRate_);
    const Matrix3<double> undo = inverse(state.deformationGradient);
    const auto spatial = [&](const Matrix3<double>& motion) {
      return load.kinematics == Kinematics::VelocityGradient ? motion : product(motion, undo);
    };
    double wanted = std::min(nextTime_, limits.largestStep / frobeniusNorm(spatial(rate)));
    if (limit) wanted = limit(std::min(wanted, span - done));
    const double parts = std::max(std::ceil((span - done) / wanted - 1e-9), 1.0);
    const double time = (span - done) / parts;

    ElasticSubstep substep(load, conditions, state.deformationGradient,
                           conditions.stress(opening + done + time, riseTime), time);
    substep.carry = lastTime_ > 0 ? time / lastTime_ : 0;
    substep.leastStress = 0.01 * peakStress_;
    for (int k = 0; k < std::ssize(conditions.free()); ++k)
      substep.unknowns[k] = time * contract(conditions.free()[k], rate);
    substep.refresh();
    std::optional<double> error;  // Stays empty if the solve fails.
    StepResult next = state;
    double stressSize = 0;
    substep.judge = [&](const Matrix3<double>& piola, const PointSums& sums) -> std::optional<std::string> {
      const Matrix3<double> motion = spatial(substep.motion());
      error = std::max(stepError(sums.slip, sums.shiftedSlip, sums.strain),
                       0.5 * frobeniusNorm(motion) / limits.largestStep);
      if (*error > largestError)
        return "the rate of slip changes too fast; a stress that is given may be more than the crystals bear";
      next.deformationGradient = state.deformationGradient + substep.change();
      const Matrix3<double> halfway = inverse(state.deformationGradient + scaled(0.5, substep.change()));
      const Matrix3<double> increment =
          load.kinematics == Kinematics::VelocityGradient ? motion : product(substep.change(), halfway);
      next.velocityGradient = scaled(1 / time, increment);
      next.strain += std::sqrt(2.0 / 3) * norm(toDeviator(increment));
      const Matrix3<double> cauchy = scaled(1 / determinant(next.deformationGradient),
                                            product(piola, transposed(next.deformationGradient)));
      next.stress = toDeviator(cauchy);
      next.pressure = -trace(cauchy) / 3;
      stressSize = sums.stressSize;
      return {};
    };

    if (const auto reason = move(substep)) {
      if (error && *error <= largestError) error.reset();
      nextTime_ = time * (error ? std::clamp(0.8 / std::sqrt(*error), 0.1, 0.5) : 0.4);
      failures += error ? 0 : 1;
      if (failures > maxFailures || isLost(done))
        throw NotConverged(*reason + ", even in a far smaller substep");
      continue;
    }
    failures = 0;
    // A substep that was cut short by the end of the step is no reason to slow down.
    nextTime_ = std::min(0.9 * time / std::sqrt(error.value_or(1)),
                         2 * std::max(time, std::min(nextTime_, 2 * time)));
    lastRate_ = scaled(1 / time, substep.motion());
    lastTime_ = time;
    peakStress_ = std::max(peakStress_, stressSize);
    state = next;
    done = parts == 1 ? span : done + time;
    if (isLost(done) || state.strain - start.strain > 10 + 10 * givenRate * load.time)
      throw NotConverged("the strain runs away: a stress that is given is more than the crystals bear");
  }
  return state;
}

}  // namespace hpp::detail::inline loading
