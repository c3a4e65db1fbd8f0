// Rigid-viscoplastic equilibrium on a voxel grid (docs/full-field.md).
#pragma once

#include <iosfwd>

#include "hpp/database/evaluator.hpp"
#include "hpp/texture/pole_figure.hpp"
#include "hpp/voxel/microstructure.hpp"

namespace hpp {

enum class Derivative {
  Auto,  ///< Finite differences if the grid has pores, which make the continuous derivative ring.
  Continuous,
  FiniteDifference
};

struct MechanicsOptions {
  Evaluator evaluator = Evaluator::Auto;  ///< Auto is Table for a phase that has a database, and else Exact.

  /// A database of the return map. One is built if it is needed and not given. A database of four angles has
  /// no softness, so its material is solved exactly.
  std::optional<CrystalDatabase> database = {};

  double tolerance = 3e-3;  ///< Of the error that stopping leaves in the mean stress, as a fraction of it.
  int maxIterations = 1000;
  std::int64_t audit = 32768;  ///< At most so many voxels of a phase are checked against an exact solve.
  std::vector<CrystalDatabase> moreDatabases = {};  ///< Each serves the phases that have its flow rule.
  Derivative derivative = Derivative::Auto;

  /// Throws InputError, also for a material that the evaluator cannot take.
  void validate(const Material& material) const;

  /// The one given for that flow rule, of either kind.
  [[nodiscard]] std::optional<CrystalDatabase> databaseFor(const Material& material) const;

  /// How many of a phase's voxels are audited.
  [[nodiscard]] std::int64_t auditedAmong(std::int64_t voxels) const;

  /// It is not Auto.
  [[nodiscard]] Evaluator evaluatorFor(const Material& material) const;
};

/// The cells' temperatures.
template <class T>
struct Softening {
  const T* rise = nullptr;  ///< Of each cell's temperature over `initial`, on the device; null for none.
  double initial = 0;       ///< In kelvin, or 0 for each material's own.

  /// In J/mol. If it is not 0 it stands in for the material's, whose constants then hold at `initial`.
  double activationEnergy = 0;
};

struct Equilibrium {
  bool converged = true;
  int iterations = 0;
  double residual = 0;
  Deviator<double> stress{};  ///< The mean, in MPa.
};

/// A database against exact solves, in sampled solid voxels.
struct DatabaseAudit {
  double vonMises = 0;  ///< The RMS error of one voxel's stress, in MPa.
  double relative = 0;  ///< The same over the RMS stress.
  double ofMean = 0;    ///< The error that this leaves in the mean stress, as a fraction of it.
};

enum class VoxelQuantity {
  Stress,       ///< A Deviator, in MPa.
  StrainRate,   ///< A Deviator, over the norm of the mean stretching.
  Orientation,  ///< A Quaternion.
  Slip,         ///< Accumulated.
};

constexpr int componentsOf(VoxelQuantity quantity) {
  return quantity == VoxelQuantity::Slip ? 1 : quantity == VoxelQuantity::Orientation ? 4 : 5;
}

namespace detail::inline voxel {
template <class T>
class RigidMechanics;
}

/// A step is solve(), any number of times, and then accept(). A load starts with a step of no time.
/// On several ranks, cells are those of a PoissonSolver's slab, and every rank makes the same calls.
/// T is float or double.
template <class T>
class VoxelMechanics {
 public:
  VoxelMechanics(const ExecutionContext& context, const Microstructure& microstructure,
                 const Material& material, const MechanicsOptions& options = {});
  ~VoxelMechanics();

  /// Finds equilibrium `time` after the accepted state, when the box has the deformation gradient given.
  Equilibrium solve(const Matrix3<double>& velocityGradient, const Matrix3<double>& deformationGradient,
                    double time, const Softening<T>& softening = {});

  /// Moves orientations and slip on by the trapezoid rule, to the time of the last solve.
  void accept();

  /// Each cell's plastic power in W/m^3, on the device, averaged from the accepted state to the last solve.
  [[nodiscard]] const T* meanPower() const;

  /// The same at the accepted state alone.
  [[nodiscard]] const T* power() const;

  /// Of the accepted state; zero for Exact, and NaN with no audit.
  [[nodiscard]] DatabaseAudit audit();

  /// Of the accepted state, as [component][cell]. The stress and the strain rate come from exact solves.
  [[nodiscard]] std::vector<T> read(VoxelQuantity quantity) const;

  /// The same for a run of the cells.
  [[nodiscard]] std::vector<T> read(VoxelQuantity quantity, std::int64_t first, std::int64_t count) const;

  [[nodiscard]] std::vector<PoleFigure> poleFigures() const;

  void save(std::ostream& stream) const;
  void restore(std::istream& stream);

 private:
  std::unique_ptr<detail::RigidMechanics<T>> mechanics_;
  std::int64_t count_;
};

}  // namespace hpp
