// What a YAML text may ask of its reader (docs/limits.md).
#pragma once

#include <string>

namespace hpp::detail::inline io {

inline constexpr double maxYamlBytes = 100e6;

/// Throws InputError, or yaml-cpp's exception for a fault of syntax, before any document is built.
void requireYamlLimits(const std::string& text, const std::string& source);

}  // namespace hpp::detail::inline io
