// The [material] table of a case file.
#pragma once

#include "hpp/crystal/material.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail {

Material readMaterial(const TomlSection& root);

}  // namespace hpp::detail
