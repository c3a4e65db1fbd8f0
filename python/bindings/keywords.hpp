// Keyword arguments, read by the code that reads the same keys in a case file.
#pragma once

#include "hpp/run/case.hpp"
#include "support.hpp"

namespace hpp::python {

/// `phase` picks one from a file that holds several.
Material materialFrom(const nb::dict& keys, const std::string& phase);

std::vector<Load> loadsFrom(const nb::dict& keys, bool elastic);
TextureOptions textureOptionsFrom(const nb::dict& keys);

}  // namespace hpp::python
