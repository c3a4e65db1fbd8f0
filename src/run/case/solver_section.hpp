// The top level of a case, and its [solver] table.
#pragma once

#include "hpp/run/case.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail::inline run {

TomlSection caseRoot(const toml::table& table);

/// Reads the keys that all models share. Needs the case's path.
std::optional<TomlSection> readSolverSection(const TomlSection& root, Case& problem);

}  // namespace hpp::detail::inline run
