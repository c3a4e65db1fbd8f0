// Reports from long computations.
#pragma once

#include <functional>

namespace hpp {

/// Called on the caller's thread with the fraction done, up to 1. May be empty, and may throw to cancel.
using Progress = std::function<void(double)>;

}  // namespace hpp
