// Reports one stage of a build as a part of the whole.
#pragma once

#include <algorithm>

#include "hpp/core/progress.hpp"

namespace hpp::detail::inline database {

/// The stage takes `whole`, which may be empty and must outlive it, from `start` to `start + share`.
inline Progress stageOf(const Progress& whole, double start, double share) {
  return [&whole, start, share](double fraction) {
    if (whole) whole(std::min(start + share * fraction, 1.0));
  };
}

}  // namespace hpp::detail::inline database
