#include "cuda/core/for_each.cuh"
#include "texture/counters.hpp"

namespace hpp::detail {

HPP_DEVICE_LOOP(GenerateGrains);
HPP_DEVICE_LOOP(InvertGrains);
HPP_DEVICE_LOOP(TallyGrains<CountComponents>);
HPP_DEVICE_LOOP(TallyGrains<SpreadGrain>);
HPP_DEVICE_LOOP(TallyGrains<SumDeviations>);

}  // namespace hpp::detail
