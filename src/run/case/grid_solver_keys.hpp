// The keys of [solver] that belong to a grid.
#pragma once

#include "hpp/run/case.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail::inline run {

void readGridSolverKeys(const TomlSection& solver, const Case& problem, VoxelOptions& options);

}  // namespace hpp::detail::inline run
