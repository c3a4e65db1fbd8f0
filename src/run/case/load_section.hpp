// The [[load]] tables of a case.
#pragma once

#include "hpp/run/case.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail::inline run {

/// Needs the case's path, and whether it is elastic.
void readLoads(const TomlSection& root, Case& problem);

}  // namespace hpp::detail::inline run
