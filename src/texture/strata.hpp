// Stratified draws from a texture.
#pragma once

#include "hpp/crystal/lattice.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp::detail::inline texture {

/// One row from each of `count` equal parts of the texture's weight, in the order of the rows.
std::vector<std::int64_t> evenlyDrawnRows(const Texture& texture, std::int64_t count, std::uint64_t seed);

/// Cuts orientation space into compact regions that hold those shares of the texture, and gives the row
/// nearest the middle of each. The shares are positive and sum to 1. Shares that are close in the list get
/// regions that are close.
std::vector<std::int64_t> stratifiedRows(const Texture& texture, Lattice lattice,
                                         std::span<const double> shares, std::uint64_t seed);

}  // namespace hpp::detail::inline texture
