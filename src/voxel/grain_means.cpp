// Means over the cells of each grain.
#include <set>

#include "voxel/integrator_state.hpp"

namespace hpp {
namespace {

/// Over volume.
struct GrainSums {
  double volume = 0;
  double parentVolume = 0;  ///< A reoriented cell counts for next to nothing in this and the orientation.
  Quaternion<double> orientation{};
  Matrix3<double> stress{};
  double slip = 0;
};

/// In order, and without the pores'.
std::vector<std::int32_t> distinctValues(const Microstructure& grid) {
  std::set<std::int32_t> values;
  std::unique_copy(grid.values.begin(), grid.values.end(), std::inserter(values, values.end()));
  if (grid.pore) values.erase(*grid.pore);
  return {values.begin(), values.end()};
}

}  // namespace

std::vector<GrainMean> VoxelIntegrator::grainMeans() const {
  using detail::CellReading;
  const State& s = *state_;
  const Microstructure& grid = s.microstructure;
  const std::vector<std::int32_t> values = distinctValues(grid);
  const bool twins = std::ranges::any_of(s.materials, &Material::hasTwins);
  const std::vector<float> reoriented = twins ? s.quantityField("reoriented_fraction") : std::vector<float>();
  const auto visitSolid = [&](const detail::Readings& wanted, const auto& action) {
    s.visitCells({0, s.own.count}, wanted, [&](std::int64_t cell, const CellReading& reading) {
      const std::int32_t value = grid.values[s.own.first + cell];
      if (value == grid.pore) return;
      const double volume = detail::determinant(reading.deformationGradient);
      action(std::lower_bound(values.begin(), values.end(), value) - values.begin(), reading, volume,
             twins && reoriented[cell] > 0 ? 1e-12 * volume : volume);
    });
  };

  std::vector<GrainSums> sums(values.size());
  visitSolid({.orientation = true, .stress = true, .deformation = true, .slip = true},
             [&](std::int64_t grain, const CellReading& reading, double volume, double parent) {
               GrainSums& sum = sums[grain];
               sum.volume += volume;
               sum.parentVolume += parent;
               // All of a grain's cells follow on from one quaternion, so neither sign nor symmetry comes
               // between them.
               sum.orientation = sum.orientation + parent * reading.orientation;
               sum.stress = sum.stress + reading.kirchhoffStress;
               sum.slip += volume * reading.slip;
             });
  detail::sumDoublesOverRanks(s.context, std::span(sums));
  std::vector<double> spreads(values.size());
  visitSolid({.orientation = true, .deformation = true}, [&](std::int64_t grain, const CellReading& reading,
                                                             double /*volume*/, double parent) {
    spreads[grain] +=
        parent * std::pow(rotationAngle(compose(conjugate(sums[grain].orientation), reading.orientation)), 2);
  });
  detail::reduceOverRanks(s.context, spreads);

  double total = 0;
  for (const GrainSums& sum : sums) total += sum.volume;
  std::vector<GrainMean> means;
  means.reserve(values.size());
  for (std::size_t grain = 0; grain < values.size(); ++grain) {
    const GrainSums& sum = sums[grain];
    means.push_back({values[grain], grid.phases.empty() ? 0 : grid.phases[values[grain]], sum.volume / total,
                     normalized(sum.orientation), std::sqrt(spreads[grain] / sum.parentVolume),
                     detail::scaled(1 / sum.volume, sum.stress), sum.slip / sum.volume});
  }
  return means;
}

}  // namespace hpp
