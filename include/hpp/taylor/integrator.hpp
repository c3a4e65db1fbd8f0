// The Taylor polycrystal: every grain takes the aggregate's velocity gradient (docs/model.md).
#pragma once

#include <iosfwd>

#include "hpp/taylor/evaluator.hpp"
#include "hpp/texture/pole_figure.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp {

struct Phase {
  Material material;
  Texture texture;
  double fraction = 1;  ///< Of the volume; the phases' fractions may have any scale.

  /// For Series and Table. Without one, the integrator builds the default database.
  std::optional<CrystalDatabase> database = {};
};

struct TaylorOptions {
  Evaluator evaluator = Evaluator::Auto;
  Precision precision = Precision::Single;
  std::int64_t audit = 32768;  ///< Grains of each phase that get an exact twin; 0 for none.
  std::uint64_t seed = 0;      ///< Of the audit's sample.

  /// Never Auto: that means Exact for a phase so small that auditing it would cost as much, else Table.
  [[nodiscard]] Evaluator evaluatorFor(std::int64_t grains) const;

  /// Throws InputError.
  void validate() const;

  /// Throws InputError if the texture's grains cannot fit on the device.
  void requireMemory(const ExecutionContext& context, const Texture& texture) const;
};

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

/// Results do not depend on how the steps of a load are shared among calls to advance(). After an exception
/// from advance() or restore(), only history() is still meaningful.
class TaylorIntegrator {
 public:
  TaylorIntegrator(const ExecutionContext& context, std::vector<Phase> phases,
                   const TaylorOptions& options = {});
  ~TaylorIntegrator();
  TaylorIntegrator(TaylorIntegrator&&) noexcept;
  TaylorIntegrator& operator=(TaylorIntegrator&&) noexcept;

  /// Takes all the steps of a load, and returns their results: the tail of history().
  std::span<const StepResult> run(const Load& load);

  void beginLoad(const Load& load);

  /// Takes more steps of the present load, past its stated end if asked. Many steps in one call are faster.
  std::span<const StepResult> advance(std::int64_t steps);

  /// A number of steps for each advance() that keeps nearly full speed, yet returns every few seconds.
  [[nodiscard]] std::int64_t suggestedSteps() const;

  /// Every step so far. The next advance() invalidates spans into it.
  [[nodiscard]] const std::vector<StepResult>& history() const;

  struct LoadRecord {
    Load load;
    std::int64_t stepsTaken = 0;
  };
  [[nodiscard]] const std::vector<LoadRecord>& loads() const;

  /// As given, but with fractions that sum to 1 and with the databases in use. The textures are the initial
  /// ones.
  [[nodiscard]] const std::vector<Phase>& phases() const;

  /// The present orientations of a range of grain ids. Each follows on from the one given, not from a
  /// symmetric equivalent.
  [[nodiscard]] std::vector<Quaternion<double>> orientations(std::size_t phase, std::int64_t first,
                                                             std::int64_t count) const;

  /// Of all the grains of a phase, now.
  [[nodiscard]] std::vector<PoleFigure> poleFigures(std::size_t phase) const;

  /// Writes the whole state as a versioned Boost archive.
  void save(std::ostream& stream) const;

  /// Continues from a saved state: bitwise on the same machine and back end, and to rounding on another.
  /// Throws InputError, naming the difference, if it belongs to other phases or options.
  void restore(std::istream& stream);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hpp
