// Checks a curve's units against what is known of the material.
#pragma once

#include "hpp/taylor/flow_curve.hpp"
#include "taylor/calibration/curve_shape.hpp"

namespace hpp::detail {

/// `loading` is the curve's loading part. Throws InputError, naming the flag that settles the doubt.
void checkUnits(const MeasuredCurve& measured, const Readings& loading, double noise,
                const CurveOptions& options);

}  // namespace hpp::detail
