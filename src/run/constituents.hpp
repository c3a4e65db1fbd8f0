// Between a case's Phases and the Constituents of the models that read no database.
#pragma once

#include <vector>

namespace hpp::detail::inline run {

template <class To, class From>
std::vector<To> converted(const std::vector<From>& phases) {
  std::vector<To> result;
  result.reserve(phases.size());
  for (const From& phase : phases) result.push_back({phase.material, phase.texture, phase.fraction});
  return result;
}

}  // namespace hpp::detail::inline run
