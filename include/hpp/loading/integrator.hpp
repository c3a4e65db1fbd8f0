// The results of loads, and what every integrator of them offers.
#pragma once

#include <iosfwd>
#include <span>
#include <vector>

#include "hpp/core/rotation.hpp"
#include "hpp/loading/load.hpp"
#include "hpp/loading/self_heating.hpp"

namespace hpp {

struct PoleFigure;

/// Of the grains that diffract in one reflection along one direction.
struct LatticeStrain {
  double strain = 0;    ///< The mean change in plane spacing, as a fraction; NaN if no grain diffracts.
  double fraction = 0;  ///< Of the phase's volume.
};

/// The means over one phase.
struct PhaseResult {
  Matrix3<double> stress{};             ///< Cauchy's, in MPa; a deviator for rigid crystals.
  double strain = 0;                    ///< Von Mises, accumulated along the path of its mean stretching.
  std::vector<double> quantities = {};  ///< One for each of its material's stateQuantities().
};

/// The state at the end of a step. The errors are 0 for Exact, and NaN where no audit has measured them.
struct StepResult {
  double time = 0;
  double strain = 0;  ///< Von Mises, accumulated along the path.
  Deviator<double>
      stress{};  ///< The mean Cauchy stress in MPa, less its pressure, with the audit's correction.
  Matrix3<double> deformationGradient = identityMatrix<double>();

  Deviator<double> correction{};        ///< What the audit added to the stress.
  double stressError = 0;               ///< The standard error of the von Mises stress, in MPa.
  Vector<double, 6> componentErrors{};  ///< The same for each of symmetricComponents.
  double grainStressError = 0;          ///< RMS over grains, as a fraction of the RMS stress.
  double textureError = 0;              ///< The mean misorientation from the exact twins, in radians.

  double pressure = 0;  ///< For rigid crystals it follows from the normal stresses given, and else is 0.
  Matrix3<double> velocityGradient{};
  double temperature = 0;                          ///< In kelvin, from the loads or their heat; 0 for none.
  std::vector<LatticeStrain> latticeStrains = {};  ///< Of elastic crystals: [phase][reflection][direction].
  std::vector<PhaseResult> phases = {};            ///< It is empty for a single phase that has no quantities.

  [[nodiscard]] Matrix3<double> cauchyStress() const;
};

struct LoadRecord {
  Load load;
  std::int64_t stepsTaken = 0;
};

/// Results do not depend on how the steps of a load are shared among calls to advance(). If a step fails, the
/// grains are left part of the way through it, and advance() and save() throw until restore() succeeds. The
/// same holds once restore() has met damage; a state of another problem is refused before anything changes.
class Integrator {
 public:
  virtual ~Integrator() = default;

  /// Takes all the steps of a load, and returns their results: the tail of history().
  std::span<const StepResult> run(const Load& load);

  void beginLoad(const Load& load);

  /// Takes more steps of the present load, past its stated end if asked.
  std::span<const StepResult> advance(std::int64_t steps);

  /// A number of steps for each advance() that keeps nearly full speed, yet returns soon.
  [[nodiscard]] virtual std::int64_t suggestedSteps() const = 0;

  [[nodiscard]] virtual bool isElastic() const { return false; }

  /// Every step so far. The next advance() invalidates spans into it.
  [[nodiscard]] const std::vector<StepResult>& history() const { return history_; }
  [[nodiscard]] const std::vector<LoadRecord>& loads() const { return loads_; }

  /// The present orientations of a range of grain ids. Each follows on from the one given, not from a
  /// symmetric equivalent.
  [[nodiscard]] virtual std::vector<Quaternion<double>> orientations(std::size_t phase, std::int64_t first,
                                                                     std::int64_t count) const = 0;

  /// Of the same grains; a whole phase's sum to 1.
  [[nodiscard]] virtual std::vector<double> weights(std::size_t phase, std::int64_t first,
                                                    std::int64_t count) const = 0;

  /// Of all the grains of a phase, now.
  [[nodiscard]] virtual std::vector<PoleFigure> poleFigures(std::size_t phase) const = 0;

  /// Writes the whole state, under a format version.
  virtual void save(std::ostream& stream) const = 0;

  /// Continues from a saved state: bitwise on the same machine and back end, and to rounding on another.
  /// Throws InputError, naming the difference, if it belongs to another problem. The stream must be able to
  /// seek.
  virtual void restore(std::istream& stream) = 0;

 protected:
  Integrator() = default;
  Integrator(Integrator&&) = default;
  Integrator& operator=(Integrator&&) = default;

  /// Calls finishStep() for each.
  virtual void takeSteps(std::int64_t steps) = 0;

  /// The state before the present load, and after the last step.
  [[nodiscard]] StepResult loadStart() const;
  [[nodiscard]] StepResult lastState() const;

  /// The time, strain and deformation gradient after a number of steps of the present load, whole or not. The
  /// load must be plain, and the crystals rigid.
  [[nodiscard]] StepResult stateAfter(double steps) const;

  /// Fills in the time and the temperature, and also what else stateAfter() gives wherever that applies.
  void finishStep(StepResult result);

  /// Throws Error if a step, or restore(), has failed midway.
  void requireIntact() const;

  bool failed_ = false;
  std::vector<LoadRecord> loads_;
  std::vector<StepResult> history_;
};

}  // namespace hpp
