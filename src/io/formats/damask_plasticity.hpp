// The section `plastic` of a phase in DAMASK's material.yaml (docs/damask.md).
#pragma once

#include "hpp/crystal/material.hpp"
#include "io/formats/damask_keys.hpp"

namespace hpp::detail::inline io {

/// The material has its lattice and its elastic constants.
void readPlasticity(const YamlNode& plastic, Material& material, IgnoredKeys& ignored);

}  // namespace hpp::detail::inline io
