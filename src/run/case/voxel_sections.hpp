// The [grid], [heat] and [fluid] tables of a case file.
#pragma once

#include "hpp/run/case.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail::inline run {

/// `problem` already has its material and the solver's shared settings.
VoxelCase readVoxelSections(const TomlSection& root, const TomlSection& solver, const Case& problem);

}  // namespace hpp::detail::inline run
