// Eshelby's ellipsoid in a linear medium that keeps its volume.
#pragma once

#include "hpp/core/maps.hpp"
#include "hpp/self_consistent/options.hpp"

namespace hpp {

/// These take the stretching that a free inclusion would have to what it has in the medium.
struct EshelbyTensors {
  DeviatorMap<double> stretching;
  Vector3<Deviator<double>> spin;  ///< It gives the axial vector.
};

/// The medium's compliance takes stress to stretching. It must be symmetric and positive definite. Throws
/// InputError.
EshelbyTensors eshelbyTensors(const DeviatorMap<double>& compliance, const Ellipsoid& shape);

}  // namespace hpp
