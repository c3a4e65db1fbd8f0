// The return map's kernels on the GPU.
#include "cuda/core/for_each.cuh"
#include "database/return_map_kernels.hpp"

namespace hpp::detail {

HPP_LANE_LOOP(ReadReturnMap<ReturnMapSeries<float>>);
HPP_LANE_LOOP(ReadReturnMap<ReturnMapSeries<double>>);
HPP_LANE_LOOP(ReadReturnMap<ReturnMapTable<float>>);
HPP_LANE_LOOP(ReadReturnMap<ReturnMapTable<double>>);
HPP_LANE_LOOP(SolveReturnMap<float>);
HPP_LANE_LOOP(SolveReturnMap<double>);

}  // namespace hpp::detail
