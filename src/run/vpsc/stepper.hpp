// An aggregate that steps as VPSC's does: by forward Euler, with no substeps.
#pragma once

#include "hpp/loading/integrator.hpp"
#include "run/vpsc/input.hpp"
#include "run/vpsc/predominant_twins.hpp"
#include "self_consistent/aggregate.hpp"

namespace hpp::detail::inline run {

/// What VPSC reports of one state. Rates are in 1/s.
struct VpscSolution {
  Matrix3<double> velocityGradient{};
  Deviator<double> stress{};
  double pressure = 0;
  bool knowsPressure = false;
  double relativeError = 0;
  double grainPower = 0;    ///< This is the mean of each grain's stress times its stretching.
  double taylorFactor = 0;  ///< This is over the first system's strength, for a unit norm of the stretching.
  double meanStrength = 0;

  struct Phase {
    PhaseRates rates = {};
    double activeSystems = 0;
    std::vector<double> slipRates = {};  ///< These are the means of each family.
  };
  std::vector<Phase> phases = {};

  [[nodiscard]] Deviator<double> stretching() const { return toDeviator(velocityGradient); }
  [[nodiscard]] Matrix3<double> cauchyStress() const;

  /// The work conjugate of the von Mises stress.
  [[nodiscard]] double equivalentRate() const;
};

/// It is an Integrator only so that its results can be written. It takes no Load, and cannot be saved.
class VpscStepper final : public Integrator {
 public:
  /// The input must outlive it.
  VpscStepper(const ExecutionContext& context, const VpscInput& input, const TwinDraws& draws);

  /// Says what a process takes as the stretching before its first solve. Solves then go on from each other.
  void beginProcess(const Matrix3<double>& guess);

  /// The present state under a load's conditions. Throws NotConverged.
  const VpscSolution& solve(const Load& conditions);

  /// Moves on for a time at the rates last solved, to a new temperature.
  void update(double duration, double newTemperature);

  /// Adds the state last solved to the history.
  void record();

  void rotate(const Quaternion<double>& turn);

  /// The ellipsoid's axes are from the longest to the shortest.
  [[nodiscard]] const Ellipsoid& shape(std::size_t phase) const { return instant_.shapes[phase]; }
  [[nodiscard]] const PredominantTwins& twins(std::size_t phase) const { return twins_[phase]; }

  /// The mean of each of a phase's variables of that name.
  std::vector<double> meanVariables(std::size_t phase, std::string_view name);

  double time = 0;
  double temperature = 0;
  double equivalentStrain = 0;
  Matrix3<double> strain{};  ///< This is the sum of D dt.

  [[nodiscard]] std::int64_t suggestedSteps() const override { return 1; }
  [[nodiscard]] std::vector<Quaternion<double>> orientations(std::size_t phase, std::int64_t first,
                                                             std::int64_t count) const override;
  [[nodiscard]] std::vector<double> weights(std::size_t phase, std::int64_t first,
                                            std::int64_t count) const override;
  [[nodiscard]] std::vector<PoleFigure> poleFigures(std::size_t phase) const override;
  void save(std::ostream& /*stream*/) const override { refuse(); }
  void restore(std::istream& /*stream*/) override { refuse(); }

 private:
  [[noreturn]] static void refuse() {
    throw Error("a run of VPSC's files takes no loads or checkpoints of hpp's");
  }
  void takeSteps(std::int64_t /*steps*/) override { refuse(); }

  /// The laws' strengths hold at this strain rate. Every phase has the same law.
  [[nodiscard]] double referenceRate() const;
  void measure(const AggregateRates& rates);
  void updateShape(std::size_t phase, const Matrix3<double>& deformation);
  [[nodiscard]] double heatingIn(double duration) const;

  const VpscInput& input_;
  Aggregate aggregate_;
  TwinDraws draws_;
  std::vector<PredominantTwins> twins_;
  std::vector<Matrix3<double>> deformations_;  ///< They make each phase's ellipsoid of a sphere.
  std::vector<bool> keepsLengths_;
  Instant instant_;
  Matrix3<double> known_{};  ///< This is the velocity gradient that is known before a solve.
  int solves_ = 0;           ///< These are of the present process.
  bool hasUpdated_ = false;
  VpscSolution solution_;
  StepResult state_;  ///< It has hpp's own strains and deformation gradient.
};

}  // namespace hpp::detail::inline run
