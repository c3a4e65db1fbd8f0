// Takes the samples on bounded axes to a full turn of each one's angle, where they are periodic.
#pragma once

#include "hpp/core/memory.hpp"
#include "hpp/core/tensor.hpp"
#include "hpp/spectral/series.hpp"

namespace hpp::detail::inline spectral {

/// A value in the turn, as a weighted sum of consecutive samples.
template <class T>
struct Stencil {
  static constexpr int most = 6;
  std::int32_t first;
  std::int32_t count;
  T weights[most];
};

/// Unrolls the middle axis of an array that is indexed [outer][axis][inner]. A call writes one run of inner
/// values.
template <class T>
struct UnrollAxis {
  static constexpr std::int64_t run = 32;
  const Stencil<T>* stencils;
  std::int64_t points;
  std::int64_t pointsInTurn;
  std::int64_t inner;
  const T* source;
  T* target;

  [[nodiscard]] HPP_HD std::int64_t runsInRow() const { return (inner + run - 1) / run; }

  HPP_HD void operator()(std::int64_t index) const {
    const std::int64_t row = index / runsInRow();
    const std::int64_t start = index % runsInRow() * run;
    const std::int64_t count = inner - start < run ? inner - start : run;
    const Stencil<T>& stencil = stencils[row % pointsInTurn];
    const T* from = source + (row / pointsInTurn * points + stencil.first) * inner + start;
    T* to = target + row * inner + start;
    for (int term = 0; term < stencil.count; ++term, from += inner) {
      const T weight = stencil.weights[term];
      for (std::int64_t at = 0; at < count; ++at) to[at] = (term > 0 ? to[at] : 0) + weight * from[at];
    }
  }
};

/// Gives `samples` a full turn of every axis, in a new array on the context's device.
template <class T>
Buffer<T> unrolled(const ExecutionContext& context, const std::vector<SpectralAxis>& axes, Buffer<T> samples);

/// Throws InputError if host samples, [function][node], plainly do not repeat along a periodic axis.
template <class T>
void requireNoJumps(const std::vector<SpectralAxis>& axes, std::span<const T> samples);

}  // namespace hpp::detail::inline spectral
