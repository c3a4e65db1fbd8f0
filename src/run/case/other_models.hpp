// What each model makes of a case that was written for any of them (docs/full-field.md).
#pragma once

#include "hpp/run/case.hpp"

namespace hpp::detail::inline run {

/// The case must have been read as a grid's.
Case adaptedTo(AggregateModel model, Case problem);

}  // namespace hpp::detail::inline run
