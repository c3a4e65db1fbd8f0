// The [material] table of a case file.
#pragma once

#include <filesystem>

#include "hpp/crystal/material.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail {

/// Reads the parent's [material]. A file that it names is relative to `folder`, and is added to `includes`.
Material readMaterial(const TomlSection& parent, const std::filesystem::path& folder, bool elastic,
                      std::vector<std::filesystem::path>& includes);

}  // namespace hpp::detail
