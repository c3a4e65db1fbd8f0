#include "hpp/field/geometry.hpp"

#include <fmt/format.h>

#include <numeric>

#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"

namespace hpp {
namespace {

constexpr int componentAxis = 3;

void requireAxis(int axis) {
  if (axis < 0 || axis > componentAxis)
    throw InputError(fmt::format("a field has axes 0 to 3, not {}", axis));
}

/// Layers `distance` to `distance + thickness - 1`, counted inwards from the sides that `direction` names.
/// A negative distance is in the ghosts.
CellInterval layers(const FieldGeometry& field, const Direction& direction, std::int64_t distance,
                    std::int64_t thickness, bool full) {
  if (thickness < 1)
    throw InputError(fmt::format("a region's thickness must be at least 1, not {}", thickness));
  if (direction == Direction{0, 0, 0}) throw InputError("a region needs a direction that is not zero");
  CellInterval region = full ? field.withGhosts() : field.interior();
  for (int axis = 0; axis < 3; ++axis) {
    if (direction[axis] == 0) continue;
    if (direction[axis] != 1 && direction[axis] != -1) {
      throw InputError(fmt::format("a direction's components are -1, 0 or 1, not {}", direction[axis]));
    }
    if (distance < -field.ghosts(axis) || distance > field.size(axis) - thickness) {
      throw InputError(fmt::format("the region does not fit in the {} cells and {} ghost layers along {}",
                                   field.size(axis), field.ghosts(axis), "xyz"[axis]));
    }
    region.min[axis] = direction[axis] < 0 ? distance : field.size(axis) - distance - thickness;
    region.max[axis] = region.min[axis] + thickness - 1;
  }
  return region;
}

}  // namespace

FieldGeometry::FieldGeometry(const FieldShape& shape, std::size_t elementBytes)
    : shape_(shape), elementBytes_(elementBytes) {
  auto bytes = static_cast<double>(elementBytes);
  for (int axis = 0; axis <= componentAxis; ++axis) {
    if (size(axis) < 1) {
      throw InputError(
          fmt::format("a field's size along {} must be at least 1, not {}", "xyzf"[axis], size(axis)));
    }
    if (ghosts(axis) < 0) throw InputError(fmt::format("a ghost width cannot be {}", ghosts(axis)));
    bytes *= static_cast<double>(size(axis)) + 2 * static_cast<double>(ghosts(axis));
  }
  // Padding multiplies the size by at most 2^8, so that offsets stay within 64 bits.
  if (bytes > 0x1p54) throw InputError(fmt::format("a field of {:.3g} bytes is too large", bytes));
  const std::int64_t unit = paddingUnit();
  rowStride_ = (sizeWithGhosts(innermostAxis()) + unit - 1) / unit * unit;
}

std::int64_t FieldGeometry::paddingUnit() const {
  return pitched() ? static_cast<std::int64_t>(memoryAlignment / std::gcd(memoryAlignment, elementBytes_))
                   : 1;
}

std::int64_t FieldGeometry::leadingPadding() const {
  const std::int64_t unit = paddingUnit();
  return (unit - ghosts(innermostAxis()) % unit) % unit;
}

std::int64_t FieldGeometry::size(int axis) const {
  requireAxis(axis);
  return axis == componentAxis ? shape_.components : shape_.cells[axis];
}

std::int64_t FieldGeometry::ghosts(int axis) const {
  requireAxis(axis);
  return axis == componentAxis ? 0 : shape_.ghosts[axis];
}

std::int64_t FieldGeometry::allocatedSize(int axis) const {
  return axis == innermostAxis() ? rowStride_ : sizeWithGhosts(axis);
}

std::int64_t FieldGeometry::stride(int axis) const {
  requireAxis(axis);
  // Both layouts run through the axes cyclically, from the innermost one.
  std::int64_t elements = 1;
  for (int inner = innermostAxis(); inner != axis; inner = (inner + 1) % 4) elements *= allocatedSize(inner);
  return elements;
}

std::int64_t FieldGeometry::offset(const Cell& cell, std::int64_t component) const {
  std::int64_t elements = component * stride(componentAxis);
  for (int axis = 0; axis < 3; ++axis) elements += (cell[axis] + shape_.ghosts[axis]) * stride(axis);
  return elements;
}

CellInterval FieldGeometry::ghostRegion(const Direction& direction, std::int64_t thickness, bool full) const {
  return layers(*this, direction, -thickness, thickness, full);
}

CellInterval FieldGeometry::slice(const Direction& direction, std::int64_t distance, std::int64_t thickness,
                                  bool full) const {
  if (distance < 0) throw InputError(fmt::format("a slice's distance cannot be {}", distance));
  return layers(*this, direction, distance, thickness, full);
}

bool FieldGeometry::sameSize(const FieldGeometry& other) const {
  return shape_.cells == other.shape_.cells && shape_.components == other.shape_.components;
}

bool FieldGeometry::sameAllocation(const FieldGeometry& other) const {
  return shape_ == other.shape_ && elementBytes_ == other.elementBytes_;
}

}  // namespace hpp
