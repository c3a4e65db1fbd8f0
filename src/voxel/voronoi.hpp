// The loop body that finds each cell's nearest seeds.
#pragma once

#include "hpp/field/cells.hpp"

namespace hpp::detail::inline voxel {

struct FindGrains {
  Cell cells;
  Vector3<double> sides;
  const Vector3<double>* seeds;  ///< As fractions of the sides.
  int grains;
  std::int64_t firstCell;
  std::int32_t* nearest;
  float* edgeDistances;  ///< How much farther the third seed is than the first: 0 where three grains meet.

  HPP_HD void operator()(std::int64_t index) const {
    const Cell cell = CellInterval{{0, 0, 0}, cells - Cell{1, 1, 1}}.cellAt(firstCell + index);
    Vector3<double> centre;
    for (int axis = 0; axis < 3; ++axis) centre[axis] = (double(cell[axis]) + 0.5) / double(cells[axis]);
    Vector3<double> least = filled<double, 3>(dot(sides, sides));
    for (int grain = 0; grain < grains; ++grain) {
      double squared = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const double apart = math::abs(centre[axis] - seeds[grain][axis]);
        const double across = sides[axis] * math::smaller(apart, 1 - apart);
        squared += across * across;
      }
      if (squared >= least[2]) continue;
      if (squared < least[0]) nearest[index] = grain;
      least = {math::smaller(squared, least[0]), math::larger(least[0], math::smaller(squared, least[1])),
               math::larger(squared, least[1])};
    }
    edgeDistances[index] = static_cast<float>((math::sqrt(least[2]) - math::sqrt(least[0])) / sides[0]);
  }
};

}  // namespace hpp::detail::inline voxel
