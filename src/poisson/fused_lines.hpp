// On a GPU: the transform along z, the division and the transform back, in one pass through memory.
#pragma once

#include <vector>

#include "hpp/core/context.hpp"
#include "poisson/mirror_sets.hpp"

namespace hpp::detail::inline poisson {

/// exp(-2 pi i k / count) for each k below the count.
template <class T>
std::vector<Complex<T>> rootsOfUnity(int count) {
  std::vector<Complex<T>> roots(count);
  for (int k = 0; k < count; ++k) {
    const double angle = -2 * pi * k / count;
    roots[k] = {static_cast<T>(std::cos(angle)), static_cast<T>(std::sin(angle))};
  }
  return roots;
}

/// Whether lines of this length are a power of two, and short enough to gain on the current GPU.
bool canFuseLines(int slotsZ);

/// `roots` holds rootsOfUnity(slotsZ). `origin` is as in SpectralStage::run().
template <class T, int walls>
void solveFusedLines(Stream stream, const VisitMirrorSets<T, SetPass::SplitDivideMerge, walls>& sets,
                     const Complex<T>* roots, T* origin);

}  // namespace hpp::detail::inline poisson
