#include "cuda/core/for_each.cuh"
#include "database/fused/audit.hpp"
#include "database/fused/grain_loops.hpp"
#include "database/sampling.hpp"
#include "database/table.hpp"

namespace hpp::detail {

HPP_DEVICE_LOOPS(SeedGrains);
HPP_DEVICE_LOOPS(ChangeFrame);
HPP_DEVICE_LOOPS(MakeSortKeys);
HPP_DEVICE_LOOPS(Gather);
HPP_DEVICE_LOOPS(ExportGrains);
HPP_DEVICE_LOOPS(CompareTwins);
HPP_DEVICE_LOOPS(FoldTheta);
HPP_DEVICE_LOOPS(InterleaveNodes);
HPP_DEVICE_LOOPS(ResampleTable);
HPP_DEVICE_LOOP(Gather<std::uint32_t>);
HPP_DEVICE_LOOP(CompareTwins<float, double>);
HPP_DEVICE_LOOP(UnfoldSamples);

}  // namespace hpp::detail
