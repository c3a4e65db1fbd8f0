// The sizes, strides and regions of a ghost-layer field, whatever its element type and device.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hpp/field/cells.hpp"

namespace hpp {

/// Named slowest index first: Fzyx is a structure of arrays, and Zyxf an array of structures.
enum class FieldLayout { Fzyx, Zyxf };

struct FieldShape {
  Cell cells{1, 1, 1};
  std::int64_t components = 1;
  Cell ghosts{0, 0, 0};  ///< Layers on each side of each axis.
  FieldLayout layout = FieldLayout::Fzyx;

  /// Pads rows to a multiple of 256 bytes and aligns each row's first interior value. A row of Zyxf is one
  /// cell, so padding that layout wastes much memory.
  bool pitched = true;

  bool operator==(const FieldShape&) const = default;
};

/// Interior cells run from 0 to n - 1, and ghosts from -g to -1 and from n to n + g - 1. An `axis` is 0, 1
/// or 2 for x, y or z, and 3 for the component. Strides and offsets count elements.
class FieldGeometry {
 public:
  /// Throws InputError for a size below 1, a negative ghost width or a field too large to address.
  FieldGeometry(const FieldShape& shape, std::size_t elementBytes);

  [[nodiscard]] const FieldShape& shape() const { return shape_; }
  [[nodiscard]] FieldLayout layout() const { return shape_.layout; }
  [[nodiscard]] bool pitched() const { return shape_.pitched; }
  [[nodiscard]] std::size_t elementBytes() const { return elementBytes_; }

  [[nodiscard]] std::int64_t size(int axis) const;
  [[nodiscard]] std::int64_t sizeWithGhosts(int axis) const { return size(axis) + 2 * ghosts(axis); }
  [[nodiscard]] std::int64_t allocatedSize(int axis) const;
  [[nodiscard]] std::int64_t stride(int axis) const;

  /// Also the offset of the first interior cell along the axis.
  [[nodiscard]] std::int64_t ghosts(int axis) const;

  /// Products of the above over the four axes.
  [[nodiscard]] std::int64_t size() const { return interior().count() * shape_.components; }
  [[nodiscard]] std::int64_t sizeWithGhosts() const { return withGhosts().count() * shape_.components; }
  [[nodiscard]] std::int64_t allocatedSize() const { return rowStride_ * rowCount(); }

  /// The storage as a pitched two-dimensional array, as cudaMemcpy2D takes it.
  [[nodiscard]] std::size_t pitchBytes() const { return rowStride_ * elementBytes_; }
  [[nodiscard]] std::size_t rowBytes() const { return sizeWithGhosts(innermostAxis()) * elementBytes_; }
  [[nodiscard]] std::int64_t rowCount() const { return sizeWithGhosts() / sizeWithGhosts(innermostAxis()); }

  /// From the first stored value, which is component 0 of the lowest ghost cell.
  [[nodiscard]] std::int64_t offset(const Cell& cell, std::int64_t component = 0) const;

  [[nodiscard]] CellInterval interior() const { return {{0, 0, 0}, shape_.cells - Cell{1, 1, 1}}; }
  [[nodiscard]] CellInterval withGhosts() const { return interior().grown(shape_.ghosts); }

  /// The `thickness` ghost layers nearest the interior in a direction. On an axis where the direction is 0
  /// the region spans the interior, or with `full` the ghosts too.
  [[nodiscard]] CellInterval ghostRegion(const Direction& direction, std::int64_t thickness = 1,
                                         bool full = false) const;

  /// Interior layers in a direction, starting `distance` cells from the ghosts.
  [[nodiscard]] CellInterval slice(const Direction& direction, std::int64_t distance = 0,
                                   std::int64_t thickness = 1, bool full = false) const;

  /// Equal interior sizes and component counts.
  [[nodiscard]] bool sameSize(const FieldGeometry& other) const;

  /// Equal shapes and element sizes, so that every value has the same offset in both.
  [[nodiscard]] bool sameAllocation(const FieldGeometry& other) const;

 protected:
  /// Elements to skip at the start of an aligned allocation.
  [[nodiscard]] std::int64_t leadingPadding() const;

 private:
  [[nodiscard]] int innermostAxis() const { return layout() == FieldLayout::Fzyx ? 0 : 3; }

  /// The fewest elements that fill whole aligned units; 1 if not pitched.
  [[nodiscard]] std::int64_t paddingUnit() const;

  FieldShape shape_;
  std::size_t elementBytes_;
  std::int64_t rowStride_ = 0;
};

}  // namespace hpp
