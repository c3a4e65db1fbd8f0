// A stencil for the sweep tests: component i is pulled from the neighbour in direction -(shift i).
#pragma once

#include "hpp/field/accessor.hpp"

namespace hpp::test {

struct PullStencil {
  static constexpr int components = 3;

  FieldAccessor<const double> source;
  FieldAccessor<double> target;

  static HPP_HD Cell shift(int component) {
    return component == 0 ? Cell{1, 0, 0} : component == 1 ? Cell{0, -1, 1} : Cell{-1, 1, 0};
  }

  HPP_HD void operator()(const Cell& cell) const {
    for (int i = 0; i < components; ++i) target(cell, i) = source(cell - shift(i), i);
  }
};

}  // namespace hpp::test
