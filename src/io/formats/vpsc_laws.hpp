// The block of a VPSC crystal file that gives its hardening law.
#pragma once

#include "io/formats/fortran_lists.hpp"
#include "io/formats/vpsc_crystal.hpp"

namespace hpp::detail::inline io {

/// Gives each of the crystal's families its law, exponent and latent coefficients. `shearModuli` has one in
/// MPa for each.
void readVpscLaw(FortranFile& file, std::span<const double> shearModuli, VpscCrystal& crystal);

}  // namespace hpp::detail::inline io
