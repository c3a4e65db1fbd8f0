// The kernels of an AggregateBatch. A launch serves many tasks, each of which is one phase of one aggregate.
#pragma once

#include "grains/rigid_kernel.hpp"

namespace hpp::detail::inline calibration {

/// A material as the kernels see it.
struct BatchMaterial {
  RigidFlow<double> flow;
  HardeningCurve<double> curve;      ///< This serves strengths that stay in proportion,
  HardeningModel<double> hardening;  ///< and this all others.
  int hardeningRow;
};

/// A phase's grains in the tiles, and in a launch, where each task starts at a whole tile.
struct GrainRun {
  std::int64_t first;
  std::int64_t count;
  std::int64_t firstItem = 0;
};

/// The task that an item of a launch belongs to.
template <class Task>
HPP_HD const Task& taskOf(const Task* tasks, int count, std::int64_t item) {
  while (count > 1) {
    const int half = count / 2;
    if (tasks[half].grains.firstItem <= item) tasks += half;
    count -= half;
  }
  return *tasks;
}

/// Calls body(task, lanes) with the lanes' own grains of their task.
template <class Body>
struct ForTasks {
  using Scalar = typename Body::Scalar;
  const typename Body::Task* tasks;
  int count;
  Body body;

  template <Lanes L>
  HPP_HD void operator()(const L& items) const {
    const typename Body::Task& task = taskOf(tasks, count, items.first);
    const GrainRun& grains = task.grains;
    if (const std::int64_t at = items.first - grains.firstItem; at < grains.count)
      body(task, L::at(grains.first + at, grains.first + grains.count));
  }
};

struct StartGrains {
  using Scalar = double;

  struct Task {
    GrainRun grains;
    const Quaternion<double>* orientations;
    const double* initial;  ///< It has a value for every row.
  };
  Tiles<double> state;

  template <class Lane>
  HPP_HD void operator()(const Task& task, const Lane& grain) const {
    state.of(grain).write(0, state.rows, task.initial);
    state.of(grain).write(CrystalRows::orientation, task.orientations[grain.first - task.grains.first]);
  }
};

/// Moves grains under any hardening law.
struct MoveGeneral {
  using Scalar = double;

  struct Task {
    GrainRun grains;
    const BatchMaterial* material;
    RigidStep step;
    Deviator<double> probe;
  };
  Tiles<double> state;
  Tiles<double> response;

  template <Lanes L>
  HPP_HD void operator()(const Task& task, const L& lanes) const {
    const BatchMaterial& material = *task.material;
    AdvanceRigidBy<const RigidFlow<double>&>{state,      response,           material.hardeningRow,
                                             task.step,  material.hardening, material.flow,
                                             &task.probe}(lanes);
  }
};

/// Moves grains whose strengths stay in proportion, by the two-step Adams-Bashforth rule, which takes one
/// solve. Stretchings have unit norm, and the stress is for the reference rate.
struct MoveProportional {
  using Scalar = double;

  /// A grain keeps its plastic spin and total slip rate from the last solve, and from before the last move.
  static constexpr int latestRates = CrystalRows::guess + 5;
  static constexpr int earlierRates = latestRates + 4;
  static constexpr int rows = earlierRates + 4;

  struct Task {
    GrainRun grains;
    const BatchMaterial* material;
    Deviator<double> stretching;
    Deviator<double> probe;
    Vector3<double> turn;  ///< This is the sample's spin times the time.
    double strain;         ///< This is |D| dt.
    double carry;          ///< This is half of the strain over that of the last move.
    bool byMidpoint;       ///< The last move is no guide to this one.
    bool isCold;           ///< The last stress is no guide to this one.
  };
  Tiles<double> state;
  Tiles<double> response;

  template <Lanes L>
  HPP_HD void operator()(const Task& task, const L& lanes) const {
    using Real = typename L::Real;
    const auto grain = state.of(lanes);
    const Quaternion<Real> start = grain.template read<4>(CrystalRows::orientation);
    Quaternion<Real> orientation = start;
    Deviator<Real> guess =
        task.isCold ? filled<Real, 5>(Real(0)) : grain.template read<5>(CrystalRows::guess);
    Vector<Real, 4> rates = grain.template read<4>(latestRates);
    enum Stage { AtStart, AtMiddle, AtEnd };
    for (int stage = task.byMidpoint ? AtStart : AtEnd;; ++stage) {
      if (stage != AtStart && task.strain > 0) {
        Vector<Real, 4> mean = rates;
        if (!task.byMidpoint)
          mean = rates + Real(task.carry) * (rates - grain.template read<4>(earlierRates));
        if (!task.byMidpoint || stage == AtMiddle) grain.write(earlierRates, rates);
        const Vector3<Real> turn =
            cast<Real>(task.turn) - Real(task.strain) * Vector3<Real>{mean[0], mean[1], mean[2]};
        orientation = turnedBy(start, rodriguesOfTurn(Real(stage == AtMiddle ? 0.5 : 1.0) * turn));
        if (stage == AtEnd) {
          grain.write(CrystalRows::orientation, orientation);
          grain.write(CrystalRows::slip, grain[CrystalRows::slip] + Real(task.strain) * mean[3]);
        }
      }
      const CrystalResponse<Real> answer =
          solveCrystal<0>(task.material->flow, rotationMatrix(orientation),
                          cast<Real>(stage == AtEnd ? task.probe : task.stretching), guess);
      // A failed solve's NaN must reach the result.
      rates = {answer.spin[0], answer.spin[1], answer.spin[2], answer.slip + Real(0) * answer.stress[0]};
      if (stage < AtEnd) continue;
      const Real slip = grain[CrystalRows::slip];
      response.of(lanes).write(0, (task.material->curve.strength(slip) + Real(0) * slip) * answer.stress);
      break;
    }
    grain.write(CrystalRows::guess, guess);
    grain.write(latestRates, rates);
  }
};

/// Item i is the mean, by weight, of one row of one run of grains.
struct MeanOfRows {
  struct Task {
    GrainRun grains;
    const double* weights;
    int row;
  };
  const Task* tasks;
  int rows;  ///< Each task has so many, from its own row on.
  Tiles<double> source;
  double* means;

  HPP_HD void operator()(std::int64_t item) const {
    constexpr int width = Tiles<double>::width;
    const Task& task = tasks[item / rows];
    const int row = task.row + static_cast<int>(item % rows);
    Vector<double, 4> parts{};
    // The weights are padded to whole tiles with zeros.
    for (std::int64_t first = 0; first < task.grains.count; first += width) {
      const double* values = source.ofGrain(task.grains.first + first).start + row * width;
      HPP_UNROLL
      for (int at = 0; at < width; ++at) parts[at % 4] += values[at] * task.weights[first + at];
    }
    means[item] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
  }
};

/// For forEach(), since a grain's start is only a copy.
struct StartAllGrains {
  ForTasks<StartGrains> each;
  HPP_HD void operator()(std::int64_t item) const { each(OneLane<double>{item}); }
};

}  // namespace hpp::detail::inline calibration
