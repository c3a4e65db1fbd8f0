// Cell indices, boxes of cells, and the directions to a box's neighbours.
#pragma once

#include <cstdint>
#include <vector>

#include "hpp/core/tensor.hpp"

namespace hpp {

/// Indices, or counts, along x, y and z.
using Cell = Vector3<std::int64_t>;

/// Towards a neighbour: each component is -1, 0 or 1.
using Direction = Vector3<int>;

/// A box of cells that includes both corners. It is empty if max < min on any axis.
struct CellInterval {
  Cell min{0, 0, 0};
  Cell max{-1, -1, -1};

  [[nodiscard]] HPP_HD bool empty() const { return max[0] < min[0] || max[1] < min[1] || max[2] < min[2]; }
  [[nodiscard]] HPP_HD std::int64_t size(int axis) const { return empty() ? 0 : max[axis] - min[axis] + 1; }
  [[nodiscard]] HPP_HD Cell sizes() const { return {size(0), size(1), size(2)}; }
  [[nodiscard]] HPP_HD std::int64_t count() const { return size(0) * size(1) * size(2); }

  [[nodiscard]] HPP_HD bool contains(const Cell& cell) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (cell[axis] < min[axis] || cell[axis] > max[axis]) return false;
    }
    return true;
  }
  [[nodiscard]] HPP_HD bool contains(const CellInterval& other) const {
    return other.empty() || (contains(other.min) && contains(other.max));
  }

  /// Cell number 0 <= index < count(), with x running fastest.
  [[nodiscard]] HPP_HD Cell cellAt(std::int64_t index) const {
    const std::int64_t row = index / size(0);
    const std::int64_t plane = row / size(1);
    return min + Cell{index - row * size(0), row - plane * size(1), plane};
  }

  [[nodiscard]] HPP_HD CellInterval shifted(const Cell& by) const { return {min + by, max + by}; }
  [[nodiscard]] HPP_HD CellInterval grown(const Cell& by) const { return {min - by, max + by}; }

  bool operator==(const CellInterval&) const = default;
};

CellInterval intersection(const CellInterval& a, const CellInterval& b);

/// Disjoint boxes that hold the cells of `a` that are not in `b`.
std::vector<CellInterval> difference(const CellInterval& a, const CellInterval& b);

/// Which neighbours count: those across the 6 faces, also the 12 edges, or also the 8 corners.
enum class Neighbourhood { Faces = 1, FacesAndEdges = 2, All = 3 };

std::vector<Direction> directions(Neighbourhood neighbourhood);

inline Direction opposite(const Direction& direction) {
  return {-direction[0], -direction[1], -direction[2]};
}

}  // namespace hpp
