// A few orientations that stand for a whole texture.
#pragma once

#include "hpp/crystal/lattice.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp {

/// For each of some grains, a row of the texture, chosen so that the grains' ODF by volume is near the
/// texture's: several times nearer than that of a random draw. Rows may repeat, and none has zero weight. A
/// grain's place in the list has no bearing on its orientation. Volumes may have any scale. Throws InputError
/// if one is negative or not finite.
std::vector<std::int64_t> representativeRows(const Texture& texture, Lattice lattice,
                                             std::span<const double> volumes, std::uint64_t seed);

}  // namespace hpp
