// The [material], [texture] and [[phase]] tables of a case.
#pragma once

#include "hpp/run/case.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail::inline run {

/// Needs the case's path, and whether it is elastic.
/// Returns the material.yaml of [material], if there is one and it lists orientations.
std::filesystem::path readPhaseSections(const TomlSection& root, Case& problem);

}  // namespace hpp::detail::inline run
