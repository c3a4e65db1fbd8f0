#include "cuda/core/for_each.cuh"
#include "spectral/spectrum.hpp"
#include "spectral/unrolling.hpp"

namespace hpp::detail {

HPP_DEVICE_LOOP(SumVariance<float>);
HPP_DEVICE_LOOP(SumVariance<double>);
HPP_DEVICE_LOOP(MeasureSets<float>);
HPP_DEVICE_LOOP(MeasureSets<double>);
HPP_DEVICE_LOOP(GatherTerms<float>);
HPP_DEVICE_LOOP(GatherTerms<double>);
HPP_DEVICE_LOOP(ScatterTerms<float>);
HPP_DEVICE_LOOP(ScatterTerms<double>);
HPP_DEVICE_LOOPS(UnrollAxis);

}  // namespace hpp::detail
