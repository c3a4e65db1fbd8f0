// Loop bodies that carry pores and flows between the voxel grid and the fluid's lattice. Both span the same
// box.
#pragma once

#include "voxel/neighbours.hpp"

namespace hpp::detail {

/// A node takes the flag of the cell that holds it.
struct MapPores {
  Cell cells;
  const std::int32_t* solid;
  Cell nodes;
  std::int32_t* flags;

  HPP_HD void operator()(std::int64_t index) const {
    Cell cell = Neighbours(nodes, index).position;
    for (int axis = 0; axis < 3; ++axis) cell[axis] = (2 * cell[axis] + 1) * cells[axis] / (2 * nodes[axis]);
    flags[index] = solid[cell[0] + cells[0] * (cell[1] + cells[1] * cell[2])];
  }
};

/// Adds `factor` times the mean of a vector field over each cell of another grid, weighted by overlap, so
/// that the mean over the box is kept. A cell's components are adjacent.
template <class T>
struct Resample {
  Cell from;
  const T* source;
  Cell to;
  T factor;
  T* target;

  HPP_HD void operator()(std::int64_t index) const {
    const Cell cell = Neighbours(to, index).position;
    // In units of the side over from * to, both grids' faces are whole numbers.
    const auto first = [&](int axis) { return cell[axis] * from[axis] / to[axis]; };
    const auto share = [&](int axis, std::int64_t i) {
      return T(math::smaller((i + 1) * to[axis], (cell[axis] + 1) * from[axis]) -
               math::larger(i * to[axis], cell[axis] * from[axis])) /
             T(from[axis]);
    };
    Vector3<T> sum{};
    for (std::int64_t z = first(2); share(2, z) > 0; ++z) {
      for (std::int64_t y = first(1); share(1, y) > 0; ++y) {
        for (std::int64_t x = first(0); share(0, x) > 0; ++x) {
          const T* value = source + 3 * (x + from[0] * (y + from[1] * z));
          sum = sum + share(0, x) * share(1, y) * share(2, z) * Vector3<T>{value[0], value[1], value[2]};
        }
      }
    }
    for (int axis = 0; axis < 3; ++axis) target[3 * index + axis] += factor * sum[axis];
  }
};

template <class T>
struct FaceFluxes {
  Cell cells;
  const T* velocity;
  Vector3<T> inverseSpacings;
  T* flux;

  HPP_HD void operator()(std::int64_t cell) const {
    const Neighbours around(cells, cell);
    for (int axis = 0; axis < 3; ++axis) {
      flux[axis * cells[0] * cells[1] * cells[2] + cell] =
          inverseSpacings[axis] * (velocity[3 * cell + axis] + velocity[3 * around.high[axis] + axis]) / 2;
    }
  }
};

template <class T>
struct Divergence {
  Cell cells;
  const T* flux;
  T* divergence;

  HPP_HD void operator()(std::int64_t cell) const {
    const Neighbours around(cells, cell);
    T sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const T* along = flux + axis * cells[0] * cells[1] * cells[2];
      sum += along[cell] - along[around.low[axis]];
    }
    divergence[cell] = sum;
  }
};

template <class T>
struct RemoveGradient {
  Cell cells;
  const T* potential;
  Vector3<T> inverseSquaredSpacings;
  T* flux;

  HPP_HD void operator()(std::int64_t cell) const {
    const Neighbours around(cells, cell);
    for (int axis = 0; axis < 3; ++axis) {
      flux[axis * cells[0] * cells[1] * cells[2] + cell] -=
          inverseSquaredSpacings[axis] * (potential[around.high[axis]] - potential[cell]);
    }
  }
};

}  // namespace hpp::detail
