// The loop body of Taylor and Schmid factors.
#pragma once

#include <cstdint>

#include "hpp/core/rotation.hpp"

namespace hpp::detail::inline taylor {

/// The largest magnitude of the product of a tensor of the sample with any of a crystal's tensors.
struct LargestProduct {
  const Quaternion<double>* orientations;
  Deviator<double> ofSample;
  const Deviator<double>* ofCrystal;
  int count;
  double* results;

  HPP_HD void operator()(std::int64_t grain) const {
    const Deviator<double> local = rotated(rotationMatrix(conjugate(orientations[grain])), ofSample);
    double largest = 0;
    for (int at = 0; at < count; ++at) largest = math::larger(largest, math::abs(dot(ofCrystal[at], local)));
    results[grain] = largest;
  }
};

}  // namespace hpp::detail::inline taylor
