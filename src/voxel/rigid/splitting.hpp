// Equilibrium of rigid crystals on a periodic grid, by Douglas and Rachford's splitting (docs/methods.md).
#pragma once

#include "hpp/loading/integrator.hpp"
#include "hpp/poisson/stokes.hpp"
#include "loading/flow_balance.hpp"
#include "voxel/arrays.hpp"
#include "voxel/rigid/cells.hpp"

namespace hpp::detail::inline voxel {

struct SplitSolution {
  FlowState flow = {};
  bool converged = true;
  int iterations = 0;
  double error = 0;  ///< This is an estimate for the mean stress, as a fraction of it.
};

/// A step is solve(), any number of times, then finish() and accept(). Every call is collective but for those
/// that only return a pointer.
template <class T>
class RigidMechanics {
 public:
  RigidMechanics(const ExecutionContext& context, const Microstructure& grid,
                 const std::vector<Material>& materials, const MechanicsOptions& options);

  static double bytesPerCell(const Material& material);

  /// Finds equilibrium after the mean motion L dt from the accepted state, which gives the box that
  /// deformation gradient. The problem's given stretching is not zero.
  SplitSolution solve(const FlowProblem& problem, const Matrix3<double>& motion,
                      const Matrix3<double>& deformationGradient, const Softening<T>& softening);

  /// Scales the last solve to the stretching of a velocity gradient, and to a mean stress, as creep needs.
  /// With no stretching there need not have been a solve.
  void finish(const Matrix3<double>& velocityGradient, const Deviator<double>& stress,
              const Matrix3<double>& motion);

  /// Both of the above, where all of the velocity gradient is given.
  SplitSolution solveAt(const Matrix3<double>& velocityGradient, const Matrix3<double>& deformationGradient,
                        double time, const Softening<T>& softening);

  /// Moves the crystals on to the last solve.
  void accept();

  /// Shortens a substep, if need be, to what the hardening and the strain rates of the last one allow.
  [[nodiscard]] double limit(double time) const;

  [[nodiscard]] const T* meanPower() const { return field_.data() + FieldRow::meanPower * count_; }
  [[nodiscard]] const T* power() const { return power_.data(); }

  /// Of the accepted state.
  [[nodiscard]] DatabaseAudit audit();

  [[nodiscard]] std::vector<PhaseResult> phaseResults();

  /// This is not collective.
  void writeField(std::string_view quantity, std::span<float> field) const {
    for (const RigidCells<T>& phase : phases_) phase.writeField(quantity, field);
  }

  /// Brings the stress and the stretching to balance with exact solves, for read(). Later steps take no
  /// notice.
  void settle() const;

  /// This is not collective once the fields are settled, or for the orientation and the slip.
  [[nodiscard]] std::vector<T> read(VoxelQuantity quantity, std::int64_t first, std::int64_t count) const;

  /// From the start on, sums each cell's stretching over time. restore() does as the saved run did.
  void trackStrain(bool tracks);

  /// Those sums on the slab, or nothing if they are not tracked.
  [[nodiscard]] std::vector<Deviator<float>> strains() const;

  [[nodiscard]] std::vector<PoleFigure> poleFigures(std::size_t phase) const {
    return phases_.at(phase).poleFigures();
  }

  void save(std::ostream& stream) const;

  /// Returns false if the state has no rates. A step of no time then finds them.
  bool restore(std::istream& stream);

 private:
  /// The conditions of a solve, and the units of what it found.
  struct Instant {
    Matrix3<double> deformationGradient = identityMatrix<double>();
    Deviator<double> stretching{};  ///< This is the mean, in 1/s.
    Deviator<double> stress{};
    double rate = 0;  ///< This is the unit, which is near the norm of the stretching. It is 0 at rest.
    double stressUnit = 0;
    double temperature = 0;
    double activationEnergy = 0;

    /// This takes a rate in its unit to an amount for each unit of mean strain.
    [[nodiscard]] double perStrain() const { return rate > 0 ? rate / norm(stretching) : 0; }
  };

  struct Iteration;

  [[nodiscard]] Motion<T> motionOf(const Instant& instant, const T* rise) const;
  [[nodiscard]] Vector<double, 2> meanWeights(double strain) const;

  /// One list serves for saving and for restoring.
  template <class Self>
  static void describe(Self& self, StateValues& values);

  ExecutionContext context_;
  MechanicsOptions options_;
  std::int64_t count_;
  double total_;  ///< This counts the cells of all ranks.
  Vector3<double> cellSides_{};
  double largestStrain_;
  double largestTwinStep_ = INFINITY;
  Material guide_;  ///< The first phase's strength gives the first guess of the stress.
  Arrays<T> arrays_;
  mutable StokesProjector<T> projector_;
  mutable std::vector<RigidCells<T>> phases_;  ///< The pores come last.
  mutable Buffer<T> field_;
  Buffer<T> power_;
  Buffer<T> rise_;  ///< This is the accepted state's, if it had one.

  std::vector<Sums> phaseMeans_;  ///< These are the solids' in the last solve.
  std::vector<double> phaseStrains_;
  Instant accepted_;
  Instant trial_;
  const T* trialRise_ = nullptr;
  Matrix3<double> motion_{};
  double lastStrain_ = 0;  ///< This is |D| dt of the last accepted substep.
  double pace_ = 0;        ///< This is the reciprocal of the strain that the next one may have.
  bool tracksStrain_ = false;
  bool isWarm_ = false;  ///< The cells hold an iterate for `lastSolve_`.
  Instant lastSolve_;
  double concentration_ = 0;  ///< This is its cells' rate of strain over the mean, weighted by their work.
  mutable std::optional<double>
      settledUnit_;  ///< This is the stress unit of the settled fields, while they hold.
};

}  // namespace hpp::detail::inline voxel
