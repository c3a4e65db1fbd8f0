// The [material], [texture] and [[phase]] tables of a case.
#pragma once

#include "hpp/io/case.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail {

/// Needs the case's path, and whether it is elastic.
void readPhaseSections(const TomlSection& root, Case& problem);

}  // namespace hpp::detail
