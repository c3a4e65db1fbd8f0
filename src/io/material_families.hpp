// The keys of [material] that give a crystal its lattice, its slip and twin families and their hardening.
#pragma once

#include "hpp/crystal/material.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail::inline io {

/// The keys override the material's. `inherits` says that those are a preset's or another file's.
void readFamilies(const TomlSection& section, bool inherits, Material& material);

}  // namespace hpp::detail::inline io
