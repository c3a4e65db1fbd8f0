// Time stepping of elastic crystals, for both models: the mean deformation over a substep, and its size.
#pragma once

#include <functional>

#include "grains/elastic_sums.hpp"
#include "loading/conditions.hpp"
#include "loading/kinematics.hpp"

namespace hpp::detail::inline loading {

/// A number for each free component of the mean deformation; the rest are zero.
using Unknowns = Vector<double, 6>;

/// A substep's mean deformation as a function of its free components, and the stress conditions on them.
class ElasticSubstep {
 public:
  ElasticSubstep(const Load& load, const Conditions& conditions, const Matrix3<double>& start,
                 const Matrix3<double>& stress, double duration)
      : time(duration), load_(load), conditions_(conditions), start_(start), stress_(stress) {}

  double time;
  double carry = 0;        ///< How much of the last substep's fields to start from.
  double leastStress = 0;  ///< Errors are measured against the stress, or this if it is more.
  Unknowns unknowns{};     ///< A guess, which the solver improves.

  /// Takes the mean first Piola stress and the sums of a solve that has converged. Returns a reason if the
  /// substep was too long, and then it must not be accepted.
  std::function<std::optional<std::string>(const Matrix3<double>&, const PointSums&)> judge;

  [[nodiscard]] const Matrix3<double>& start() const { return start_; }

  /// L dt, or the change of F if the load gives that.
  [[nodiscard]] Matrix3<double> motion() const;

  /// Of the mean F.
  [[nodiscard]] Matrix3<double> change() const;

  /// Brings change() and the directions below up to date with the unknowns.
  void refresh();

  /// The change of the mean F for a small step in the unknowns.
  [[nodiscard]] Matrix3<double> along(const Unknowns& step) const;

  /// The work of a first Piola stress on a unit step in each unknown.
  [[nodiscard]] Unknowns forces(const Matrix3<double>& piola) const;

  /// The forces that are left when the given stress is taken away.
  [[nodiscard]] Unknowns imbalance(const Matrix3<double>& piola) const;

  /// The step in the unknowns that makes these forces in a uniform solid of that stiffness.
  [[nodiscard]] Unknowns comply(const Stiffness<double>& stiffness, const Unknowns& force) const;

 private:
  const Load& load_;
  const Conditions& conditions_;
  Matrix3<double> start_;
  Matrix3<double> stress_;
  Matrix3<double> change_{};
  std::vector<Matrix3<double>> directions_;
};

/// Sizes the substeps so that the slip in each stays near what the rates before it predict.
class ElasticPath {
 public:
  /// Solves a substep, calls its judge(), and accepts it. Otherwise it leaves the crystals as they were and
  /// returns the reason.
  using Move = std::function<std::optional<std::string>(ElasticSubstep&)>;

  struct Limits {
    double yieldStrain;
    double largestStep;  ///< Of |L| dt.
  };

  /// Takes the next step of a load that began at `start`, from `state`. Throws NotConverged.
  StepResult step(const LoadRecord& record, const StepResult& start, StepResult state, const Limits& limits,
                  const Move& move, const SubstepLimit& limit = {});

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& lastRate_& lastGivenRate_& lastTime_& nextTime_& peakStress_;
  }

 private:
  Matrix3<double> lastRate_{};  ///< The last substep's motion over its time.
  Matrix3<double> lastGivenRate_{};
  double lastTime_ = 0;  ///< 0 if the last substep is no guide to the next.
  double nextTime_ = std::numeric_limits<double>::max();
  double peakStress_ = 0;
};

}  // namespace hpp::detail::inline loading
