// Rigid-viscoplastic equilibrium on a voxel grid (docs/voxel.md).
#pragma once

#include <iosfwd>

#include "hpp/database/evaluator.hpp"
#include "hpp/texture/pole_figure.hpp"
#include "hpp/voxel/microstructure.hpp"

namespace hpp {

struct MechanicsOptions {
  /// Below this the stress jumps between orientations, and the iteration stalls.
  static constexpr double minRateSensitivity = 0.1;

  /// Of a default database. Voxels settle where truncation errs most, and no audit corrects their mean, so it
  /// has more terms than usual.
  static constexpr std::int64_t defaultTerms = 262144;

  Evaluator evaluator = Evaluator::Auto;         ///< Auto is Table.
  std::optional<CrystalDatabase> database = {};  ///< Built if it is needed and not given.
  double tolerance = 1e-3;  ///< Of the RMS stress that is out of balance, over the RMS stress.
  int maxIterations = 1000;
  std::int64_t audit = 32768;  ///< Voxels whose stress is checked against an exact solve.

  /// Throws InputError, also for a material that this scheme cannot take.
  void validate(const Material& material) const;
};

/// Arrhenius' law for the reference rate, which holds as given at `initial`.
template <class T>
struct Softening {
  const T* rise = nullptr;      ///< Of each cell's temperature over `initial`, on the device; null for none.
  double initial = 0;           ///< In kelvin.
  double activationEnergy = 0;  ///< In J/mol.
};

struct Equilibrium {
  bool converged = true;
  int iterations = 0;
  double residual = 0;
  Deviator<double> stress{};  ///< The mean, in MPa.
};

/// The RMS over sampled solid voxels of a database's stress less the exact one, at the same strain rate.
struct PointwiseError {
  double vonMises = 0;  ///< In MPa.
  double relative = 0;
};

enum class VoxelQuantity {
  Stress,       ///< A Deviator, in MPa.
  StrainRate,   ///< A Deviator, over the norm of the mean stretching.
  Orientation,  ///< A Quaternion.
  Slip,         ///< Accumulated.
};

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

  /// At the last solve; zero for Exact, and NaN with no audit.
  [[nodiscard]] PointwiseError audit();

  /// Of the accepted state, as [component][cell].
  [[nodiscard]] std::vector<T> read(VoxelQuantity quantity) const;

  /// The same for a run of the cells.
  [[nodiscard]] std::vector<T> read(VoxelQuantity quantity, std::int64_t first, std::int64_t count) const;

  [[nodiscard]] std::vector<PoleFigure> poleFigures() const;

  void save(std::ostream& stream) const;
  void restore(std::istream& stream);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hpp
