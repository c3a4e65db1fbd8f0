// The fluid's checkpoints.
#pragma once

#include <functional>
#include <iosfwd>
#include <string_view>

#include "hpp/lb/fluid.hpp"

namespace hpp::detail::inline lb {

/// Only the first rank calls `append`.
template <class T>
void saveCheckpoint(FluidState<T>& state, const Particles* particles,
                    const std::function<void(std::string_view)>& append);

template <class T>
void loadCheckpoint(std::istream& stream, FluidState<T>& state, Particles* particles);

}  // namespace hpp::detail::inline lb
