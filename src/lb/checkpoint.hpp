// The fluid's checkpoints.
#pragma once

#include <iosfwd>

#include "hpp/lb/fluid.hpp"

namespace hpp::detail {

template <class T>
void saveCheckpoint(std::ostream& stream, FluidState<T>& state, const Particles* particles);

template <class T>
void loadCheckpoint(std::istream& stream, FluidState<T>& state, Particles* particles);

}  // namespace hpp::detail
