// Loads, their results, and what every integrator of them offers.
#pragma once

#include <iosfwd>

#include "hpp/texture/pole_figure.hpp"

namespace hpp {

/// A constant velocity gradient, L[i][j] = d v_i / d x_j in 1/s, for a time in seconds.
struct Load {
  static constexpr std::int64_t maxSteps = 1000000;
  static constexpr double maxDeformation = 1000;  ///< Of |L| time.

  Matrix3<double> velocityGradient{};
  double time = 0;
  std::int64_t steps = 1;  ///< Results are reported after each; a large step is subdivided.

  /// Throws InputError, for one if L has a trace.
  void validate() const;
};

/// The state at the end of a step. The errors are 0 for Exact, and NaN where no audit has measured them.
struct StepResult {
  double time = 0;
  double strain = 0;          ///< Von Mises, accumulated along the path.
  Deviator<double> stress{};  ///< The mean Cauchy stress in MPa, with the audit's correction.
  Matrix3<double> deformationGradient = identityMatrix<double>();

  Deviator<double> correction{};        ///< What the audit added to the stress.
  double stressError = 0;               ///< The standard error of the von Mises stress, in MPa.
  Vector<double, 6> componentErrors{};  ///< The same for each of symmetricComponents.
  double grainStressError = 0;          ///< RMS over grains, as a fraction of the RMS stress.
  double textureError = 0;              ///< The mean misorientation from the exact twins, in radians.
};

struct LoadRecord {
  Load load;
  std::int64_t stepsTaken = 0;
};

/// Results do not depend on how the steps of a load are shared among calls to advance(). After an exception
/// from advance() or restore(), an integrator can be read but not advanced or saved.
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

  /// Writes the whole state with Boost.Serialization, under a format version.
  virtual void save(std::ostream& stream) const = 0;

  /// Continues from a saved state: bitwise on the same machine and back end, and to rounding on another.
  /// Throws InputError, naming the difference, if it belongs to another problem.
  virtual void restore(std::istream& stream) = 0;

 protected:
  Integrator() = default;
  Integrator(Integrator&&) = default;
  Integrator& operator=(Integrator&&) = default;

  /// Calls finishStep() for each.
  virtual void takeSteps(std::int64_t steps) = 0;

  /// The time, strain and deformation gradient after a number of steps of the present load, whole or not.
  [[nodiscard]] StepResult stateAfter(double steps) const;

  /// Takes a result whose time, strain and deformation gradient are still to be filled in.
  void finishStep(StepResult result);

  std::vector<LoadRecord> loads_;
  std::vector<StepResult> history_;
};

}  // namespace hpp
