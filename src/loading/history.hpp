// The loads and results so far, which every integrator saves first.
#pragma once

#include "core/saved_state.hpp"
#include "hpp/loading/integrator.hpp"

namespace hpp::detail::inline loading {

void saveHistory(StateValues& values, const std::vector<LoadRecord>& loads,
                 const std::vector<StepResult>& history);

/// Throws InputError unless they are consistent.
void restoreHistory(StateValues& values, std::vector<LoadRecord>& loads, std::vector<StepResult>& history,
                    bool elastic);

}  // namespace hpp::detail::inline loading
