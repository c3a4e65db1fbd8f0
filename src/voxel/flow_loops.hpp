// Loop bodies that carry pores and flows between the voxel grid and the fluid's lattice. Both span the same
// box.
#pragma once

#include "voxel/neighbours.hpp"

namespace hpp::detail {

/// A grid, of which an array holds the z planes from `firstPlane` on.
struct GridPart {
  Cell cells;
  std::int64_t firstPlane;

  [[nodiscard]] HPP_HD Cell cellAt(std::int64_t index) const {
    return Neighbours(cells, index + firstPlane * cells[0] * cells[1]).position;
  }
  [[nodiscard]] HPP_HD std::int64_t indexOf(const Cell& cell) const {
    return cell[0] + cells[0] * (cell[1] + cells[1] * (cell[2] - firstPlane));
  }
};

/// A node takes the flag of the cell that holds it.
struct MapPores {
  GridPart grid;
  const std::int32_t* solid;
  GridPart lattice;
  std::int32_t* flags;

  HPP_HD void operator()(std::int64_t index) const {
    Cell cell = lattice.cellAt(index);
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] = (2 * cell[axis] + 1) * grid.cells[axis] / (2 * lattice.cells[axis]);
    flags[index] = solid[grid.indexOf(cell)];
  }
};

/// Adds `factor` times the mean of a vector field over each cell of another grid, weighted by overlap, so
/// that the mean over the box is kept. A cell's components are adjacent.
template <class T>
struct Resample {
  GridPart sourceGrid;
  const T* source;
  GridPart targetGrid;
  T factor;
  T* target;

  HPP_HD void operator()(std::int64_t index) const {
    const Cell& from = sourceGrid.cells;
    const Cell& to = targetGrid.cells;
    const Cell cell = targetGrid.cellAt(index);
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
          const T* value = source + 3 * sourceGrid.indexOf({x, y, z});
          sum = sum + share(0, x) * share(1, y) * share(2, z) * Vector3<T>{value[0], value[1], value[2]};
        }
      }
    }
    for (int axis = 0; axis < 3; ++axis) target[3 * index + axis] += factor * sum[axis];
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

}  // namespace hpp::detail
