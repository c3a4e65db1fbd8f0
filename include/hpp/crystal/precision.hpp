// The precision in which crystals are solved.
#pragma once

#include "hpp/crystal/material.hpp"

namespace hpp {

enum class Precision {
  Single,
  Double,
  Auto  ///< Lets a TaylorIntegrator choose; elsewhere Single.
};

std::string_view name(Precision precision);

/// Never Auto. The precision wanted, or double where single cannot resolve the material's strength ratios.
Precision precisionFor(const Material& material, Precision wanted);

}  // namespace hpp
