#include "calibration/forming/move_by_rates.hpp"
#include "cuda/core/for_each.cuh"

namespace hpp::detail {

HPP_LANE_LOOP(ForTasks<MoveByRates<float>>);
HPP_LANE_LOOP(ForTasks<MoveByRates<double>>);
HPP_LANE_LOOP(ForTasks<MoveGeneral>);
HPP_LANE_LOOP(ForTasks<MoveProportional>);
HPP_DEVICE_LOOP(MeanOfRows);
HPP_DEVICE_LOOP(StartAllGrains);

}  // namespace hpp::detail
