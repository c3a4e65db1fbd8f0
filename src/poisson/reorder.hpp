// The passes that only move values: into and out of FFT order, and into and out of messages.
#pragma once

#include "hpp/field/accessor.hpp"
#include "poisson/layout.hpp"

namespace hpp::detail::inline poisson {

/// Moves cells into their slots, or back. Runs over the cells of x and the slots of y and z, so that the
/// caller's rows are read and written in order.
template <class T, Way way>
struct Reorder {
  static constexpr int loadsInFlight = 32 / sizeof(T);

  FieldAccessor<T> cells;
  T* slots;  ///< The plane of z slot `firstPlane`.
  std::int64_t planeStride;
  Vector3<AxisOrder> order;
  int firstPlane;

  struct Row {
    T* cells;
    std::int64_t cellStride;
    T* slots;
    AxisOrder order;
    bool negated;
    bool image;

    [[nodiscard]] HPP_HD bool active() const { return way == Way::Forward || !image; }
    [[nodiscard]] HPP_HD T load(int x) const {
      return way == Way::Forward ? cells[x * cellStride] : slots[order.slotOf(x)];
    }
    HPP_HD void store(int x, T value) const {
      if (negated != order.negates(x)) value = -value;
      if constexpr (way == Way::Forward) {
        slots[order.slotOf(x)] = value;
        if (order.hasImage()) slots[order.imageSlotOf(x)] = -value;
      } else {
        cells[x * cellStride] = value;
      }
    }

    /// Dense rows without an image, in loops that vectorise.
    [[nodiscard]] bool takesShortcut(int width) const {
      if (cellStride != 1 || order.hasImage()) return false;
      const auto move = [](T& cell, T& slot, T sign) {
        (way == Way::Forward ? slot : cell) = sign * (way == Way::Forward ? cell : slot);
      };
      const T even = negated ? -1 : 1;
      const T odd = order.negates(1) ? -even : even;
      if (!order.walled()) {
        for (int x = 0; x < width; ++x) move(cells[x], slots[x], even);
        return true;
      }
      for (std::int64_t m = 0; m < width / 2; ++m) {
        move(cells[2 * m], slots[m], even);
        move(cells[2 * m + 1], slots[width - 1 - m], odd);
      }
      if (width % 2 == 1) move(cells[width - 1], slots[width / 2], even);
      return true;
    }
  };

  [[nodiscard]] HPP_HD Row row(int slotY, int plane) const {
    const AxisOrder::Source y = order[1].sourceOf(slotY);
    const AxisOrder::Source z = order[2].sourceOf(firstPlane + plane);
    return {&cells(0, y.cell, z.cell),
            cells.strides[0],
            slots + plane * planeStride + std::int64_t{slotY} * order[0].slots(),
            order[0],
            y.negated != z.negated,
            y.image || z.image};
  }
};

/// Moves another rank's share of this rank's transformed planes into one dense message, or back.
template <class T, Way way>
struct PackShare {
  static constexpr int loadsInFlight = 32 / sizeof(T);

  T* planes;
  SpectrumShare whole;
  T* message;
  SpectrumShare share;

  struct Row {
    const T* source;
    T* target;
    bool duplicate;

    [[nodiscard]] HPP_HD bool active() const { return !duplicate; }
    [[nodiscard]] HPP_HD T load(int x) const { return source[x]; }
    HPP_HD void store(int x, T value) const { target[x] = value; }
  };

  [[nodiscard]] HPP_HD Row row(int y, int z) const {
    const int slot = share.slotOfRow(y);
    T* inPlanes =
        planes + z * whole.planeStride + std::int64_t{slot} * whole.rowStride() + 2 * share.firstColumn;
    T* inMessage = message + z * share.realsPerPlane() + std::int64_t{y} * share.rowStride();
    if (way == Way::Forward) return {inPlanes, inMessage, false};
    // A slot that is its own mirror travels twice, and must be written once.
    return {inMessage, inPlanes, y > 0 && share.slotOfRow(y - 1) == slot};
  }
};

/// Moves [component][z][y][x] into `parts` consecutive messages, or back. Each is [z][component][y][x] for
/// the rows of y that shareOf() gives it.
template <class T, Way way>
struct PackComponents {
  static constexpr int loadsInFlight = 32 / sizeof(T);

  T* planes;
  std::int64_t planeStride;
  RowExtents extents;  ///< Its planes are those of all components.
  int components;
  T* messages;
  int parts;

  using Row = typename PackShare<T, way>::Row;

  [[nodiscard]] HPP_HD Row row(int y, int plane) const {
    const int each = extents.rows / parts;
    const int inLongerParts = extents.rows % parts * (each + 1);
    const int count = y < inLongerParts ? each + 1 : each;
    const int place = (y < inLongerParts ? y : y - inLongerParts) % count;
    const int depth = extents.planes / components;
    const std::int64_t layer = plane % depth * components + plane / depth;
    T* inPlanes = planes + plane * planeStride + std::int64_t{y} * extents.width;
    T* inMessage =
        messages + (std::int64_t{y - place} * extents.planes + layer * count + place) * extents.width;
    if (way == Way::Forward) return {inPlanes, inMessage, false};
    return {inMessage, inPlanes, false};
  }
};

}  // namespace hpp::detail::inline poisson
