// Where cells and Fourier coefficients are stored on their way through a solve.
#pragma once

#include <cstdint>

#include "hpp/core/macros.hpp"
#include "hpp/poisson/grid.hpp"

namespace hpp::detail::inline poisson {

enum class Way { Forward, Back };

struct RowExtents {
  int width;
  int rows;
  int planes;
};

/// The order in which an axis's cells enter the FFT. Between walls, even cells come first and odd cells
/// last, reversed, which turns the FFT into a cosine transform. Dirichlet walls add alternating signs, which
/// turn that into a sine transform read backwards. Mixed ends append a negated image beyond the Dirichlet
/// wall, which leaves two Neumann walls.
struct AxisOrder {
  Boundary boundary;
  int cells;

  /// Leaves the cells as they are.
  static AxisOrder natural(std::int64_t count) { return {Boundary::Periodic, static_cast<int>(count)}; }

  [[nodiscard]] HPP_HD bool walled() const { return boundary != Boundary::Periodic; }
  [[nodiscard]] HPP_HD bool reversed() const { return boundary == Boundary::DirichletNeumann; }
  [[nodiscard]] HPP_HD bool hasImage() const { return reversed() || boundary == Boundary::NeumannDirichlet; }
  [[nodiscard]] HPP_HD int slots() const { return hasImage() ? 2 * cells : cells; }
  [[nodiscard]] HPP_HD bool negates(int cell) const {
    return boundary == Boundary::Dirichlet && (cell & 1) != 0;
  }

  [[nodiscard]] HPP_HD int slotOf(int cell) const {
    const int place = reversed() ? cells - 1 - cell : cell;
    return !walled() ? place : (place & 1) == 0 ? place >> 1 : slots() - 1 - (place >> 1);
  }

  /// Reflection in the Dirichlet wall swaps even and odd places.
  [[nodiscard]] HPP_HD int imageSlotOf(int cell) const {
    const int slot = slotOf(cell);
    return slot < cells ? slot + cells : slot - cells;
  }

  struct Source {
    int cell;
    bool image;
    bool negated;
  };

  [[nodiscard]] HPP_HD Source sourceOf(int slot) const {
    int place = !walled() ? slot : 2 * slot < slots() ? 2 * slot : 2 * (slots() - slot) - 1;
    const bool image = place >= cells;
    if (image) place = slots() - 1 - place;
    const int cell = reversed() ? cells - 1 - place : place;
    return {cell, image, image || negates(cell)};
  }
};

/// Slot k of an axis and its mirror (n - k) mod n form pair k, for k from 0 to n / 2.
HPP_HD int mirrorOf(int slot, int slots) { return slot == 0 ? 0 : slots - slot; }

/// How the slots of y are laid out as rows.
enum class RowOrder {
  Slots,  ///< Row k holds slot k.
  Pairs,  ///< Rows 2 i and 2 i + 1 hold the two slots of pair firstPair + i, even if they are the same.
  Cells,  ///< y is not transformed, and each row is a pair by itself.
};

/// One rank's part of the half spectrum: some columns and rows of every z slot. Values are complex, with
/// the real part first; strides count reals.
struct SpectrumShare {
  int firstColumn = 0;
  int columns = 0;
  int firstPair = 0;
  int pairs = 0;
  RowOrder rowOrder = RowOrder::Slots;
  int slotsY = 0;
  int slotsZ = 0;
  std::int64_t planeStride = 0;

  [[nodiscard]] HPP_HD int rows() const { return rowOrder == RowOrder::Pairs ? 2 * pairs : slotsY; }
  [[nodiscard]] HPP_HD int rowStride() const { return 2 * columns; }
  [[nodiscard]] HPP_HD std::int64_t realsPerPlane() const { return std::int64_t{rows()} * rowStride(); }
  [[nodiscard]] bool empty() const { return realsPerPlane() == 0; }

  /// Whether the constant mode is here.
  [[nodiscard]] HPP_HD bool holdsOrigin() const {
    return firstColumn == 0 && firstPair == 0 && realsPerPlane() > 0;
  }

  /// `member` is 0 for the pair's low slot and 1 for its mirror.
  [[nodiscard]] HPP_HD int rowOf(int localPair, int member) const {
    if (rowOrder == RowOrder::Pairs) return 2 * localPair + member;
    return member == 1 && rowOrder == RowOrder::Slots ? mirrorOf(localPair, slotsY) : localPair;
  }

  [[nodiscard]] HPP_HD int slotOfRow(int row) const {
    if (rowOrder != RowOrder::Pairs) return row;
    const int pair = firstPair + row / 2;
    return row % 2 == 0 ? pair : mirrorOf(pair, slotsY);
  }
};

}  // namespace hpp::detail::inline poisson
