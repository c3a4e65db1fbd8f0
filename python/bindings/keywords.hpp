// Keyword arguments, read by the code that reads the same keys in a case file.
#pragma once

#include "hpp/run/case.hpp"
#include "hpp/self_consistent/options.hpp"
#include "support.hpp"

namespace hpp::python {

/// `phase` picks one from a file that holds several.
Material materialFrom(const nb::dict& keys, const std::string& phase);

std::vector<Load> loadsFrom(const nb::dict& keys, bool elastic);

/// Unset unless the keys, which are a [solver]'s, name that model. It checks the other three against it.
std::optional<SelfConsistentOptions> selfConsistentFrom(const nb::dict& keys, bool elastic,
                                                        const std::string& evaluator,
                                                        const std::string& precision);
TextureOptions textureOptionsFrom(const nb::dict& keys);

}  // namespace hpp::python
