// Loop bodies of the heat step. Each term is divided by minus the diffusivity, as the Poisson solver wants
// it.
#pragma once

#include "voxel/neighbours.hpp"

namespace hpp::detail {

template <class T>
struct HeatSources {
  const T* rise;
  T screening;
  const T* power;  ///< May be null.
  T powerFactor;
  T* target;

  HPP_HD void operator()(std::int64_t cell) const {
    target[cell] = -screening * rise[cell] - (power != nullptr ? powerFactor * power[cell] : 0);
  }
};

/// Adds the net outflow of heat. Both cells of a face give it the same value, which conserves energy. The
/// value is the mean of the two, leaning upstream just enough that no temperature overshoots.
template <class T>
struct Advect {
  Cell cells;
  const T* flux;
  Vector3<T> exchangeRates;  ///< The diffusivity over the spacing squared.
  Vector3<bool> periodic;
  Vector3<bool> held;  ///< Liquid enters at `inflow` along such an axis; along others it goes round the box.
  T inflow;
  const T* rise;  ///< Null for zero.
  T factor;
  T* target;

  HPP_HD void operator()(std::int64_t cell) const {
    const Neighbours around(cells, cell);
    const std::int64_t count = cells[0] * cells[1] * cells[2];
    const auto at = [&](std::int64_t index) { return rise != nullptr ? rise[index] : T(0); };
    T outflow = 0;
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto carried = [&](T outward, std::int64_t other, bool atWall) {
        const T beyond = atWall && held[axis] ? inflow : at(other);
        const T conduction = atWall && !periodic[axis] ? 0 : exchangeRates[axis];
        const T lean = math::larger(math::abs(outward) / 2 - conduction, T(0));
        return outward * (at(cell) + beyond) / 2 + lean * (at(cell) - beyond);
      };
      outflow +=
          carried(flux[axis * count + cell], around.high[axis], around.position[axis] == cells[axis] - 1);
      outflow +=
          carried(-flux[axis * count + around.low[axis]], around.low[axis], around.position[axis] == 0);
    }
    target[cell] += factor * outflow;
  }
};

}  // namespace hpp::detail
