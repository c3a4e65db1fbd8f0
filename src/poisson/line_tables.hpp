// The rows of minus the second derivative along a stretched y, on a mean spacing of 1.
#pragma once

#include <vector>

#include "poisson/discretisation.hpp"
#include "poisson/lines.hpp"

namespace hpp::detail::inline poisson {

/// Throws InputError if the ratio is too large for T.
template <class T>
std::vector<typename CosineSystem<T>::Row> cosineRows(const PoissonGrid& grid,
                                                      const CosineStretching& stretching);

/// Throws InputError if a cell is too thin for T.
template <class T>
std::vector<typename FaceSystem<T>::Row> faceRows(const PoissonGrid& grid);

}  // namespace hpp::detail::inline poisson
