// On a GPU: the transform along z, the division and the transform back, in one pass through memory.
#pragma once

#include "hpp/core/context.hpp"
#include "poisson/mirror_sets.hpp"

namespace hpp::detail::inline poisson {

/// Whether lines of this length are a power of two, and short enough to gain on the current GPU.
bool canFuseLines(int slotsZ);

/// `roots` holds exp(-2 pi i k / slotsZ) for each k below slotsZ. `origin` is as in SpectralStage::run().
template <class T, int walls>
void solveFusedLines(Stream stream, const VisitMirrorSets<T, SetPass::SplitDivideMerge, walls>& sets,
                     const Complex<T>* roots, T* origin);

}  // namespace hpp::detail::inline poisson
