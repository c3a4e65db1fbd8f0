// How a kernel on one phase's grains reaches the fields of a grid.
#pragma once

#include "core/lanes.hpp"

namespace hpp::detail::inline grains {

/// Where the grains lie among the cells of a grid, whose fields are indexed [component][cell].
struct GridPlaces {
  std::int64_t cellCount;     ///< This is 0 without a grid.
  const std::int64_t* cells;  ///< They ascend, or are null if grain i is cell i.

  template <int N, Lanes L, class T>
  HPP_HD Vector<typename L::Real, N> gather(const L& lanes, const T* field) const {
    if (cells == nullptr) return rowsOf(lanes, field, cellCount).template read<N>();
    Vector<typename L::Real, N> values;
    HPP_UNROLL
    for (int i = 0; i < N; ++i) values[i] = lanes.gather(field + i * cellCount, cells + lanes.first);
    return values;
  }

  template <int N, Lanes L, class T>
  HPP_HD void scatter(const L& lanes, T* field, const Vector<typename L::Real, N>& values) const {
    if (cells == nullptr) return rowsOf(lanes, field, cellCount).write(0, values);
    HPP_UNROLL
    for (int i = 0; i < N; ++i) lanes.scatter(field + i * cellCount, cells + lanes.first, values[i]);
  }
};

}  // namespace hpp::detail::inline grains
