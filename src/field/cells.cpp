#include "hpp/field/cells.hpp"

#include <algorithm>
#include <cstdlib>

namespace hpp {

CellInterval intersection(const CellInterval& a, const CellInterval& b) {
  CellInterval common;
  for (int axis = 0; axis < 3; ++axis) {
    common.min[axis] = std::max(a.min[axis], b.min[axis]);
    common.max[axis] = std::min(a.max[axis], b.max[axis]);
  }
  return common;
}

std::vector<CellInterval> difference(const CellInterval& a, const CellInterval& b) {
  if (a.empty()) return {};
  const CellInterval hole = intersection(a, b);
  if (hole.empty()) return {a};
  std::vector<CellInterval> pieces;
  CellInterval rest = a;
  // Cutting z first leaves the largest pieces with whole rows.
  for (int axis = 2; axis >= 0; --axis) {
    CellInterval below = rest;
    CellInterval above = rest;
    below.max[axis] = hole.min[axis] - 1;
    above.min[axis] = hole.max[axis] + 1;
    if (!below.empty()) pieces.push_back(below);
    if (!above.empty()) pieces.push_back(above);
    rest.min[axis] = hole.min[axis];
    rest.max[axis] = hole.max[axis];
  }
  return pieces;
}

std::vector<Direction> directions(Neighbourhood neighbourhood) {
  std::vector<Direction> found;
  for (int index = 0; index < 27; ++index) {
    const Direction direction{index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1};
    const int axes = std::abs(direction[0]) + std::abs(direction[1]) + std::abs(direction[2]);
    if (axes > 0 && axes <= static_cast<int>(neighbourhood)) found.push_back(direction);
  }
  return found;
}

}  // namespace hpp
