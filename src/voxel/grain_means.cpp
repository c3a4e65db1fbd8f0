// Means over the cells of each grain.
#include <map>

#include "voxel/integrator_state.hpp"

namespace hpp {

std::vector<GrainMean> VoxelIntegrator::grainMeans() const {
  const Microstructure& grid = microstructure();
  std::map<std::int32_t, GrainMean> grains;
  const auto visitSolid = [&](const auto& action) {
    state_->visitCells([&](std::int64_t cell, const detail::PointReading& reading) {
      if (grid.values[cell] != grid.pore)
        action(cell, reading, detail::determinant(reading.deformationGradient), grains[grid.values[cell]]);
    });
  };
  double total = 0;
  visitSolid([&](std::int64_t cell, const detail::PointReading& reading, double volume, GrainMean& grain) {
    grain.value = grid.values[cell];
    grain.phase = grid.phaseOfCell(cell);
    grain.fraction += volume;
    // All of a grain's cells follow on from one quaternion, so neither sign nor symmetry comes between them.
    grain.orientation = grain.orientation + volume * reading.orientation;
    grain.stress = grain.stress + reading.kirchhoffStress;
    grain.slip += volume * reading.slip;
    total += volume;
  });
  visitSolid(
      [&](std::int64_t /*cell*/, const detail::PointReading& reading, double volume, GrainMean& grain) {
        grain.spread +=
            volume * std::pow(rotationAngle(compose(conjugate(grain.orientation), reading.orientation)), 2);
      });

  std::vector<GrainMean> means;
  means.reserve(grains.size());
  for (const auto& [value, sum] : grains) {
    const double volume = sum.fraction;
    means.push_back({value, sum.phase, volume / total, normalized(sum.orientation),
                     std::sqrt(sum.spread / volume), detail::scaled(1 / volume, sum.stress),
                     sum.slip / volume});
  }
  return means;
}

}  // namespace hpp
