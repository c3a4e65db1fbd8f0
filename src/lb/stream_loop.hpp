// The loop body of StreamSweep.
#pragma once

#include "hpp/field/accessor.hpp"
#include "hpp/lb/collision.hpp"

namespace hpp::detail::inline lb {

template <class T>
struct PullPopulations {
  CellInterval cells;
  FieldAccessor<const T> source;
  FieldAccessor<T> target;
  FieldAccessor<const T> force;
  FieldAccessor<T> velocity;

  HPP_HD void operator()(std::int64_t index) const {
    const Cell cell = cells.cellAt(index);
    d3q19::Populations<T> f;
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) f[i] = source(cell - cast<std::int64_t>(d3q19::velocity(i)), i);
    const d3q19::Modes<T> m = d3q19::toModes(f);
    const Vector3<T> momentum = d3q19::momentumOf(m, {force(cell, 0), force(cell, 1), force(cell, 2)});
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) target(cell, i) = f[i];
    for (int a = 0; a < 3; ++a) velocity(cell, a) = momentum[a] / d3q19::densityOf(m);
  }
};

}  // namespace hpp::detail::inline lb
