// Loop bodies of the heat step. Each term is divided by minus the diffusivity, as the Poisson solver wants
// it.
#pragma once

#include "voxel/neighbours.hpp"

namespace hpp::detail::inline voxel {

template <class T>
struct HeatSources {
  const T* power;  ///< May be null.
  T powerFactor;
  const T* otherPower;  ///< Likewise.
  T otherFactor;
  T* target;

  HPP_HD void operator()(std::int64_t cell) const {
    target[cell] = -(power != nullptr ? powerFactor * power[cell] : 0) -
                   (otherPower != nullptr ? otherFactor * otherPower[cell] : 0);
  }
};

/// Richardson's extrapolation from a step taken whole and in two halves. Their gap estimates the error.
template <class T>
struct Extrapolate {
  T* halves;  ///< Becomes the result.
  T* whole;   ///< Becomes the size of the gap.
  T* size;    ///< Of the result.

  HPP_HD void operator()(std::int64_t cell) const {
    const T gap = halves[cell] - whole[cell];
    halves[cell] += gap;
    whole[cell] = math::abs(gap);
    size[cell] = math::abs(halves[cell]);
  }
};

template <class T>
struct ReciprocalChange {
  T initial;
  const T* before;
  const T* after;
  T* target;

  HPP_HD void operator()(std::int64_t cell) const {
    target[cell] =
        math::abs((after[cell] - before[cell]) / ((initial + before[cell]) * (initial + after[cell])));
  }
};

/// A field's planes just outside a slab, going round the box.
template <class T>
struct AdjacentPlanes {
  const T* below = nullptr;
  const T* above = nullptr;
};

/// Adds the net outflow of heat. Both cells of a face give it the same value, which conserves energy. Liquid
/// carries the mean of their temperatures, leaning upstream just enough that none overshoots.
template <class T>
struct HeatOutflow {
  Cell cells;                ///< Of the slab.
  const T* flux;             ///< Null without a flow.
  Vector3<T> exchangeRates;  ///< The diffusivity over the spacing squared.
  Vector3<bool> periodic;
  Vector3<bool> held;  ///< Liquid enters at `wall` along such an axis; along others it goes round the box.
  T wall;
  bool withConduction;
  T factor;
  bool bottom;  ///< Whether the slab begins where the box does.
  bool top;
  const T* fluxBelow = nullptr;  ///< Into the slab's first plane.
  const T* rise = nullptr;
  AdjacentPlanes<T> riseAround = {};
  T* target = nullptr;

  HPP_HD void operator()(std::int64_t cell) const {
    const Neighbours around(cells, cell);
    const std::int64_t count = cells[0] * cells[1] * cells[2];
    const auto at = [&](const T* array, std::int64_t index) { return flux != nullptr ? array[index] : T(0); };
    const T own = rise[cell];
    T outflow = 0;
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto through = [&](T outward, T other, bool atWall) {
        const T beyond = atWall && held[axis] ? wall : other;
        const T exchange = atWall && !periodic[axis] ? 0 : exchangeRates[axis];
        const T lean = math::larger(math::abs(outward) / 2 - exchange, T(0));
        // A held wall is half a cell away.
        const T conduction = !withConduction ? 0 : atWall && held[axis] ? 2 * exchangeRates[axis] : exchange;
        return outward * (own + beyond) / 2 + (lean + conduction) * (own - beyond);
      };
      const bool first = around.position[axis] == 0;
      const bool last = around.position[axis] == cells[axis] - 1;
      // From the last plane, Neighbours goes round to the first, so its index is also one within a plane.
      outflow += through(at(flux, axis * count + cell),
                         (axis == 2 && last ? riseAround.above : rise)[around.high[axis]],
                         last && (axis < 2 || top));
      if (axis == 2 && first) {
        outflow += through(-at(fluxBelow, cell), riseAround.below[cell], bottom);
      } else {
        outflow += through(-at(flux, axis * count + around.low[axis]), rise[around.low[axis]], first);
      }
    }
    target[cell] += factor * outflow;
  }
};

}  // namespace hpp::detail::inline voxel
