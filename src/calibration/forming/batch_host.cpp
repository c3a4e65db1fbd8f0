// This is compiled once for each instruction set.
#include "calibration/forming/move_by_rates.hpp"
#include "core/simd_lanes.hpp"

namespace hpp::detail {

HPP_LANE_LOOP(ForTasks<MoveByRates<float>>);
HPP_LANE_LOOP(ForTasks<MoveByRates<double>>);
HPP_LANE_LOOP(ForTasks<MoveGeneral>);
HPP_LANE_LOOP(ForTasks<MoveProportional>);

}  // namespace hpp::detail
