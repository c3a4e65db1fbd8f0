// The [material], [texture] and [[phase]] tables of a case.
#pragma once

#include "hpp/run/case.hpp"
#include "io/material_section.hpp"

namespace hpp::detail::inline run {

std::vector<TomlSection> phaseSections(const TomlSection& root);

/// What the case's model needs of its materials.
CrystalKind crystalKindOf(const Case& problem);

/// Needs the case's path and model, and whether it is elastic.
/// Returns the material.yaml of [material], if there is one and it lists orientations.
std::filesystem::path readPhaseSections(const TomlSection& root, Case& problem);

}  // namespace hpp::detail::inline run
