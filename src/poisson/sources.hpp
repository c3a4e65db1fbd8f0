// Passes over the right-hand side in real space.
#pragma once

#include "hpp/field/accessor.hpp"

namespace hpp::detail::inline poisson {

/// Runs over the cells of one wall, with index 0 along its normal.
template <class T>
struct AddWallTerm {
  FieldAccessor<T> f;           ///< Has its origin in the layer of cells that touches the wall.
  FieldAccessor<const T> data;  ///< Null for data of 1 everywhere.
  T factor;

  HPP_HD void operator()(const Cell& cell) const {
    f(cell) += data.origin != nullptr ? factor * data(cell) : factor;
  }
};

/// Runs over a small box of partial sums of |f|, each of which takes the cells that equal it modulo that box.
template <class T>
struct SumMagnitudes {
  FieldAccessor<const T> f;
  Cell cells;
  Cell box;
  double* sums;

  HPP_HD void operator()(const Cell& first) const {
    double sum = 0;
    for (std::int64_t z = first[2]; z < cells[2]; z += box[2]) {
      for (std::int64_t y = first[1]; y < cells[1]; y += box[1]) {
        for (std::int64_t x = first[0]; x < cells[0]; x += box[0]) sum += math::abs(f(x, y, z));
      }
    }
    sums[first[0] + box[0] * (first[1] + box[1] * first[2])] = sum;
  }
};

}  // namespace hpp::detail::inline poisson
