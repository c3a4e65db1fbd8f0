// The keys of a case that belong to model = "self_consistent".
#pragma once

#include "hpp/run/case.hpp"
#include "io/toml_section.hpp"

namespace hpp::detail::inline run {

/// Reads those of [solver], and each [[phase]]'s shape. Unless `isWanted`, it refuses them.
std::optional<SelfConsistentOptions> readSelfConsistentKeys(const TomlSection& root,
                                                            const std::optional<TomlSection>& solver,
                                                            const Case& problem, bool isWanted);

}  // namespace hpp::detail::inline run
