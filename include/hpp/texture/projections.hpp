// Pole figures and inverse pole figures of a texture.
#pragma once

#include "hpp/texture/pole_figure.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp {

/// With no planes, takes three usual ones of the lattice.
std::vector<PoleFigure> poleFigures(const ExecutionContext& context, const Texture& texture, Lattice lattice,
                                    const UnitCell& cell, std::vector<std::string> planes = {});

/// Where a sample direction, of any length, lies in the crystals: a figure over the whole disc about the
/// crystal's z, with its symmetry. The figure's `plane` is empty.
PoleFigure inversePoleFigure(const ExecutionContext& context, const Texture& texture, Lattice lattice,
                             const Vector3<double>& direction);

}  // namespace hpp
