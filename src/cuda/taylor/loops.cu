#include "cuda/core/for_each.cuh"
#include "taylor/audit.hpp"
#include "taylor/grain_loops.hpp"
#include "taylor/sampling.hpp"
#include "taylor/table.hpp"

namespace hpp::detail {

#define HPP_LOOP_IN_BOTH_PRECISIONS(Body) \
  HPP_DEVICE_LOOP(Body<float>);           \
  HPP_DEVICE_LOOP(Body<double>)

HPP_LOOP_IN_BOTH_PRECISIONS(SeedGrains);
HPP_LOOP_IN_BOTH_PRECISIONS(ChangeFrame);
HPP_LOOP_IN_BOTH_PRECISIONS(MakeSortKeys);
HPP_LOOP_IN_BOTH_PRECISIONS(Gather);
HPP_LOOP_IN_BOTH_PRECISIONS(ExportGrains);
HPP_LOOP_IN_BOTH_PRECISIONS(SumRows);
HPP_LOOP_IN_BOTH_PRECISIONS(CompareTwins);
HPP_LOOP_IN_BOTH_PRECISIONS(InterleaveNodes);
HPP_LOOP_IN_BOTH_PRECISIONS(ResampleTable);
HPP_DEVICE_LOOP(Gather<std::uint32_t>);
HPP_DEVICE_LOOP(UnfoldSamples);

}  // namespace hpp::detail
