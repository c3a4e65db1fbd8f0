// Means over a store's grains of what a kernel finds for each, with no array in between.
#pragma once

#include "grains/tiles.hpp"

namespace hpp::detail::inline grains {

/// body(lanes) gives a Vector of Body::sumCount values. The lanes walk a run of tiles, so that they have few
/// sums to write.
template <class Body>
struct WeightedSums {
  using Scalar = typename Body::Scalar;
  std::int64_t count;
  int tilesPerRun;
  const double* weights;
  Tiles<double> sums;
  Body body;

  template <Lanes L>
  HPP_HD void operator()(const L& run) const {
    using Real = typename L::Real;
    constexpr int width = Tiles<Scalar>::width;
    auto total = filled<Real, Body::sumCount>(math::constant<Real>(0));
    std::int64_t first = run.first / width * width * tilesPerRun + run.first % width;
    for (int tile = 0; tile < tilesPerRun && first < count; ++tile, first += width) {
      const L lanes = L::at(first, count);
      const Vector<Real, Body::sumCount> terms = body(lanes);
      total = total + lanes.ifActive(lanes.load(weights + first)) * terms;
    }
    sums.of(run).write(0, total);
  }
};

/// Adds up the lanes of some runs, row by row.
struct SumRuns {
  const double* sums;
  std::int64_t runs;
  std::int64_t runsPerTotal;
  int rows;
  double* totals;

  HPP_HD void operator()(std::int64_t index) const {
    constexpr int width = Tiles<double>::width;
    const std::int64_t first = index / rows * runsPerTotal;
    Vector<double, 4> parts{};
    for (std::int64_t run = first; run < math::smaller(first + runsPerTotal, runs); ++run) {
      const double* lanes = sums + (run * rows + index % rows) * width;
      for (int at = 0; at < width; ++at) parts[at % 4] += lanes[at];
    }
    totals[index] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
  }
};

}  // namespace hpp::detail::inline grains
