// The update and the commit of one point. A Pass runs its grains: pass(point, step, commits) gives their
// means, and pass.leads() picks the one thread of a team that writes the point's results. The whole team
// calls pass.store(state, header).
#pragma once

#include <cstring>

#include "hpp/points/material_points.hpp"
#include "points/flow_surface.hpp"
#include "points/motion.hpp"

namespace hpp::detail::inline points {

struct PointConstants {
  SeriesConstants series;
  double yieldStrain;
  int grains;
  std::int64_t stateSize;
  double referenceTemperature;
  double activation;  ///< The activation energy over the gas constant, in kelvin.
  double hottest;
};

/// A commit reads only the first three.
struct PointBatch {
  std::int64_t count;
  double* state;
  PointTrial* trials;
  const double* gradients = nullptr;
  Motion motion = Motion::VelocityGradient;
  double time = 0;
  double* stress = nullptr;
  double* tangent = nullptr;
  PointStatus* status = nullptr;
  const double* temperatures = nullptr;
};

HPP_HD Matrix3<double> inAxes(const Matrix3<double>& axes, const Matrix3<double>& a) {
  return product(product(transposed(axes), a), axes);
}

/// The last commit measured the flow surface along the flow of its step. While the flow stays within about
/// 3 degrees of that line, and the step is too short to change the texture, the stress needs no grains and is
/// smooth in the strain. Beyond that the grains are asked again, and their answer is phased in. Returns
/// whether they were.
template <class Pass>
HPP_HD bool flowInSeries(const Pass& pass, std::int64_t point, const SeriesConstants& constants,
                         PointTrial& trial) {
  constexpr double trustedTurn = 0.05;
  PointHeader& header = trial.header;
  const Symmetric<double> strain = trial.step.strain;
  const Deviator<double> before = deviatorOf(header.stress);
  const TimeSubsteps substeps = relaxationSubsteps(
      constants.rateSensitivity, plasticRateAt(header.surface, constants, before),
      hpp::norm(before) / header.stiffness[0], hpp::norm(deviatorOf(strain)), trial.step.time);
  for (bool asked = false;; asked = true) {
    const Return flow = returnInSubsteps(header, constants, strain, trial.step.time, substeps);
    const Deviator<double>& n = flow.direction;
    const double cosine = math::abs(dot(n, header.surface.direction));
    const double sine = math::sqrt(math::larger(1 - cosine * cosine, 0.0));
    header.surface = movedTo(header.surface, n, constants.rateSensitivity);
    trial.step.strain = {n[0], n[1], n[2], n[3], n[4], 0};
    trial.step.plasticStrain = flow.plasticStrain;
    if (asked || (sine <= trustedTurn * cosine && flow.plasticStrain <= largestRigidStep)) {
      header.stress = flow.stress;
      return asked;
    }
    const double share =
        1 - math::smaller(trustedTurn * cosine / sine, largestRigidStep / flow.plasticStrain);
    learn(header.surface, pass(point, trial.step, false), share, share);
  }
}

/// Substeps start short, unless the step carries on a steady flow. Elastic grains have no flow surface, so
/// its direction holds the last step's, times the share of that step that left the stress unchanged. Its
/// strength holds the plastic power at the end of that step.
template <class Pass>
HPP_HD void flowPerGrain(const Pass& pass, std::int64_t point, const PointConstants& constants,
                         PointTrial& trial) {
  const double yieldStrain = constants.yieldStrain;
  PointHeader& header = trial.header;
  const Deviator<double> before = deviatorOf(header.stress);
  const double length = hpp::norm(deviatorOf(trial.step.strain)) + 1e-30;
  const Deviator<double> direction = 1 / length * deviatorOf(trial.step.strain);
  const double steadiness = math::larger(dot(direction, header.surface.direction), 0.0);
  const double knee =
      math::sqrt(yieldStrain * math::larger(hpp::norm(before) / header.stiffness[0], yieldStrain));
  // Ten substeps resolve the knee after a change of path. A steady flow may take ones fifty times as long.
  constexpr double shareOfKnee = 0.1;
  constexpr double leastUnsteadiness = 0.02;
  trial.step.firstSubstep = shareOfKnee * knee / (1 + leastUnsteadiness - steadiness);
  trial.step.relaxation = relaxationSubsteps(
      constants.series.rateSensitivity, header.surface.strength / (hpp::norm(before) + 1e-30),
      hpp::norm(before) / header.stiffness[0], length, trial.step.time);
  const GrainMeans means = pass(point, trial.step, false);
  header.stress = means.stress;
  header.surface.strength = means.plasticPower;
  const double elasticShare = hpp::norm(deviatorOf(header.stress) - before) / (header.stiffness[0] * length);
  header.surface.direction = math::larger(1 - elasticShare, 0.0) * direction;
}

/// The tangent is a forward difference of the whole step, so it holds the terms that the rotation and the
/// substeps add.
template <class Pass>
HPP_HD void updatePoint(const Pass& pass, const PointConstants& constants, const PointBatch& batch,
                        std::int64_t point) {
  PointHeader before;
  memcpy(&before, batch.state + point * constants.stateSize, sizeof before);
  const Matrix3<double> one = identityMatrix<double>();
  Matrix3<double> increment;
  memcpy(&increment, batch.gradients + 9 * point, sizeof increment);
  PointStatus status =
      std::isfinite(contract(increment, increment)) ? PointStatus::Ok : PointStatus::BadInput;
  SeriesConstants series = constants.series;
  double temperature = constants.referenceTemperature;
  if (batch.temperatures != nullptr) {
    temperature = batch.temperatures[point];
    if (!(temperature >= minTemperature && temperature <= constants.hottest)) status = PointStatus::BadInput;
    series.logRateFactor = constants.activation * (1 / constants.referenceTemperature - 1 / temperature);
  }
  if (batch.motion == Motion::VelocityGradient) {
    increment = exponential(scaled(batch.time, increment));
  } else {
    if (!(determinant(increment) > 0)) status = PointStatus::BadInput;
    increment = increment - one;
  }

  constexpr int rows[6] = {0, 1, 2, 1, 0, 0};
  constexpr int columns[6] = {0, 1, 2, 2, 2, 1};
  Matrix3<double> reference{};
  double volume = 1;
  double nudge = 1e-8;
  for (int by = -1; by < (batch.tangent != nullptr ? 6 : 0) && status == PointStatus::Ok; ++by) {
    Matrix3<double> change{};
    if (by >= 0) {
      change[rows[by]][columns[by]] += nudge / 2;
      change[columns[by]][rows[by]] += nudge / 2;
    }
    const PolarStep motion = polarStep(chained(change, increment));
    const Symmetric<double> strain = toSymmetric(inAxes(before.frame, motion.strain));
    if (by < 0 && !(hpp::norm(strain) <= MaterialPoints::maxStrainStep)) {
      status = PointStatus::StepTooLarge;
      break;
    }
    PointTrial trial{.header = before, .step = {strain, 0, batch.time, 0, {}, temperature}, .pending = true};
    trial.header.frame = product(motion.rotation, before.frame);
    trial.header.volume *= std::exp(trace(motion.strain));
    if constexpr (Pass::elastic) {
      flowPerGrain(pass, point, constants, trial);
    } else if (flowInSeries(pass, point, series, trial) && by < 0) {
      // Rigid grains answer in single precision, and the difference must stand above its rounding.
      nudge = math::larger(nudge, 3e-4 * trial.step.plasticStrain);
    }
    const Matrix3<double> stress = inAxes(transposed(trial.header.frame), toMatrix(trial.header.stress));
    if (!std::isfinite(contract(stress, stress))) status = PointStatus::NotConverged;
    if (by < 0) {
      reference = stress;
      volume = trial.header.volume;
    }
    if (!pass.leads()) continue;
    if (by < 0) batch.trials[point] = trial;
    for (int of = 0; of < 6; ++of) {
      const double value = stress[rows[of]][columns[of]];
      if (by < 0) {
        batch.stress[6 * point + of] = value / volume;
      } else {
        batch.tangent[36 * point + 6 * of + by] =
            (value - reference[rows[of]][columns[of]]) / (nudge * volume);
      }
    }
  }

  if (!pass.leads()) return;
  batch.status[point] = status;
  if (status == PointStatus::Ok) return;
  batch.trials[point].pending = false;
  for (int at = 0; at < 6; ++at) batch.stress[6 * point + at] = NAN;
  for (int at = 0; at < 36 && batch.tangent != nullptr; ++at) batch.tangent[36 * point + at] = NAN;
}

template <class Pass>
HPP_HD void commitPoint(const Pass& pass, const PointConstants& constants, const PointBatch& batch,
                        std::int64_t point) {
  PointTrial& trial = batch.trials[point];
  if (!trial.pending) return;
  const GrainMeans means = pass(point, trial.step, true);
  if (pass.leads()) {
    trial.pending = false;
    trial.header.slip = means.slip;
    if constexpr (!Pass::elastic) learnForNextStep(trial.header, means);
  }
  pass.store(batch.state + point * constants.stateSize, trial.header);
}

enum class PointTask { Update, Commit };

template <class Grains>
void runOnDevice(Stream stream, PointTask task, const Grains& grains, const PointConstants& constants,
                 const PointBatch& batch);

}  // namespace hpp::detail::inline points
