// Evenly spaced orientations.
#pragma once

#include "hpp/crystal/lattice.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp {

/// Any number of orientations of equal weight, spread evenly over all rotations, or over one fundamental zone
/// of a lattice. They lie on a super-Fibonacci spiral, and stand for a random texture with far less noise
/// than a random sample has.
Texture uniformGrid(std::int64_t count, std::optional<Lattice> lattice = {});

}  // namespace hpp
