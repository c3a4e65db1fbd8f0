#include "hpp/voxel/mechanics.hpp"

#include "loading/kinematics.hpp"
#include "voxel/own_cells.hpp"
#include "voxel/rigid/splitting.hpp"

namespace hpp {

void MechanicsOptions::validate(const Material& material) const {
  material.validate();
  if (evaluator == Evaluator::Series || evaluator == Evaluator::Table)
    material.requireProportional("a database");
  if (!(tolerance > 0 && tolerance < 1) || maxIterations < 1 || audit < 0) {
    throw InputError(
        "the tolerance must lie between 0 and 1, the iterations be at least 1, and the audit not negative");
  }
}

std::optional<CrystalDatabase> MechanicsOptions::databaseFor(const Material& material) const {
  if (!material.isProportional()) return {};
  const auto fits = [&](const CrystalDatabase& given) {
    return given.material().flowRule() == material.flowRule();
  };
  if (database && fits(*database)) return database;
  const auto found = std::ranges::find_if(moreDatabases, fits);
  return found != moreDatabases.end() ? std::optional(*found) : std::nullopt;
}

std::int64_t MechanicsOptions::auditedAmong(std::int64_t voxels) const {
  // An audit of one voxel in so many is a small part of a step.
  constexpr std::int64_t voxelsPerSample = 16;
  constexpr std::int64_t leastSamples = 2048;
  return std::min({audit, voxels, std::max(voxels / voxelsPerSample, leastSamples)});
}

Evaluator MechanicsOptions::evaluatorFor(const Material& material) const {
  const std::optional<CrystalDatabase> given = databaseFor(material);
  if (given && !given->isReturnMap()) return Evaluator::Exact;
  return evaluator != Evaluator::Auto ? evaluator : given ? Evaluator::Table : Evaluator::Exact;
}

template <class T>
VoxelMechanics<T>::VoxelMechanics(const ExecutionContext& context, const Microstructure& microstructure,
                                  const Material& material, const MechanicsOptions& options) {
  microstructure.validate();
  if (std::ranges::any_of(microstructure.phases, std::identity()))
    throw InputError("each phase of the grid needs a material");
  mechanics_ =
      std::make_unique<detail::RigidMechanics<T>>(context, microstructure, std::vector{material}, options);
  count_ = detail::ownCells(context, microstructure.cells).count;
}

template <class T>
VoxelMechanics<T>::~VoxelMechanics() = default;

template <class T>
Equilibrium VoxelMechanics<T>::solve(const Matrix3<double>& velocityGradient,
                                     const Matrix3<double>& deformationGradient, double time,
                                     const Softening<T>& softening) {
  if (!(time >= 0) || !std::isfinite(time + detail::frobeniusNorm(velocityGradient))) {
    throw InputError("a step needs a finite velocity gradient and a time of 0 or more");
  }
  const detail::SplitSolution found =
      mechanics_->solveAt(velocityGradient, deformationGradient, time, softening);
  return {found.converged, found.iterations, found.flow.residual, found.flow.stress};
}

template <class T>
void VoxelMechanics<T>::accept() {
  mechanics_->accept();
}

template <class T>
const T* VoxelMechanics<T>::meanPower() const {
  return mechanics_->meanPower();
}

template <class T>
const T* VoxelMechanics<T>::power() const {
  return mechanics_->power();
}

template <class T>
DatabaseAudit VoxelMechanics<T>::audit() {
  return mechanics_->audit();
}

template <class T>
std::vector<T> VoxelMechanics<T>::read(VoxelQuantity quantity) const {
  return read(quantity, 0, count_);
}

template <class T>
std::vector<T> VoxelMechanics<T>::read(VoxelQuantity quantity, std::int64_t first, std::int64_t count) const {
  return mechanics_->read(quantity, first, count);
}

template <class T>
std::vector<PoleFigure> VoxelMechanics<T>::poleFigures() const {
  return mechanics_->poleFigures(0);
}

template <class T>
void VoxelMechanics<T>::save(std::ostream& stream) const {
  mechanics_->save(stream);
}

template <class T>
void VoxelMechanics<T>::restore(std::istream& stream) {
  mechanics_->restore(stream);
}

template class VoxelMechanics<float>;
template class VoxelMechanics<double>;

}  // namespace hpp
