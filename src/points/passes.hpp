// The laws whose grains share a point's strain, as each back end runs them.
#pragma once

#include "points/per_grain.hpp"
#include "points/return_map_pass.hpp"

namespace hpp::detail::inline points {

template <InstructionSet Set, class Pass>
void passOnHost(const Pass& pass, PointTask task, const GrainArrays& grains);

template <class Pass>
void runOnDevice(Stream stream, PointTask task, const Pass& pass, const PointConstants& constants,
                 const PointBatch& batch);

#define HPP_FOR_EACH_PASS(macro)                   \
  macro(ReturnMapPass<ListedSystems<float>>);      \
  macro(ReturnMapPass<ListedSystems<double>>);     \
  macro(ReturnMapPass<OctahedralSystems<float>>);  \
  macro(ReturnMapPass<OctahedralSystems<double>>); \
  macro(PerGrainPass<true>);                       \
  macro(PerGrainPass<false>)

}  // namespace hpp::detail::inline points
