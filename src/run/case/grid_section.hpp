// A case's [grid], and the grid that hpp makes where the case leaves it open (docs/full-field.md).
#pragma once

#include "hpp/run/case.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail::inline run {

/// The case need not have the table. The options of the result are left at their defaults.
VoxelCase readGridSection(const TomlSection& root, const Case& problem);

}  // namespace hpp::detail::inline run
