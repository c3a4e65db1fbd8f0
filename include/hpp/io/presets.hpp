// The materials that are built in (docs/materials.md).
#pragma once

#include "hpp/crystal/material.hpp"

namespace hpp {

std::vector<std::string> materialPresetNames();

/// Ignores letter case, spaces and hyphens in the name. Throws InputError if there is none.
Material materialPreset(std::string_view name);

}  // namespace hpp
