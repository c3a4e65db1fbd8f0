// The start of an integrator's saved state, which tells its problem and how far it has come.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "hpp/loading/integrator.hpp"

namespace hpp::detail::inline taylor {

/// Named facts that must be the same on restoring.
using Identity = std::vector<std::pair<std::string, std::string>>;

struct SavedHead {
  Identity identity;
  std::vector<LoadRecord> loads;
  std::int64_t steps = 0;
};

/// Every integrator saves its loads first. Throws InputError.
SavedHead readSavedHead(std::istream& stream);

}  // namespace hpp::detail::inline taylor
