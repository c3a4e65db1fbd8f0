// Why the device "auto" did not take a GPU.
#pragma once

#include <string>

#include "hpp/core/context.hpp"

namespace hpp {

/// For a context that "auto" gave: a sentence for the user if it is on the CPU although there is a GPU, with
/// the cause. Empty if it is on a GPU or there is none. Every rank of the context must call it.
std::string whyGpuWasPassedOver(const ExecutionContext& context);

}  // namespace hpp
