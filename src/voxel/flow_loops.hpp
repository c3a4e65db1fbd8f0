// Loop bodies that turn the fluid's flow into velocities and face fluxes on the voxel grid.
#pragma once

#include "voxel/neighbours.hpp"

namespace hpp::detail::inline voxel {

/// Adds a vector field, with a factor for each component, to another. A cell's components are adjacent.
template <class T>
struct AddScaledVectors {
  T* target;
  Vector3<T> factors;
  const T* source;

  HPP_HD void operator()(std::int64_t cell) const {
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis) target[3 * cell + axis] += factors[axis] * source[3 * cell + axis];
  }
};

// The next three run over a rank's slab of `cells`. `above` and `below` are the planes next to it.

template <class T>
struct FaceFluxes {
  Cell cells;
  const T* velocity;
  const T* above;
  Vector3<T> inverseSpacings;
  T* flux;

  HPP_HD void operator()(std::int64_t cell) const {
    const Neighbours around(cells, cell);
    for (int axis = 0; axis < 3; ++axis) {
      const T* next = axis == 2 && around.position[2] == cells[2] - 1 ? above : velocity;
      flux[axis * cells[0] * cells[1] * cells[2] + cell] =
          inverseSpacings[axis] * (velocity[3 * cell + axis] + next[3 * around.high[axis] + axis]) / 2;
    }
  }
};

template <class T>
struct Divergence {
  Cell cells;
  const T* flux;
  const T* below;  ///< Of the flux along z.
  T* divergence;

  HPP_HD void operator()(std::int64_t cell) const {
    const Neighbours around(cells, cell);
    T sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const T* along = flux + axis * cells[0] * cells[1] * cells[2];
      sum += along[cell] - (axis == 2 && around.position[2] == 0 ? below[cell] : along[around.low[axis]]);
    }
    divergence[cell] = sum;
  }
};

template <class T>
struct RemoveGradient {
  Cell cells;
  const T* potential;
  const T* above;
  Vector3<T> inverseSquaredSpacings;
  T* flux;

  HPP_HD void operator()(std::int64_t cell) const {
    const Neighbours around(cells, cell);
    for (int axis = 0; axis < 3; ++axis) {
      const T* next = axis == 2 && around.position[2] == cells[2] - 1 ? above : potential;
      flux[axis * cells[0] * cells[1] * cells[2] + cell] -=
          inverseSquaredSpacings[axis] * (next[around.high[axis]] - potential[cell]);
    }
  }
};

}  // namespace hpp::detail::inline voxel
