// Miller indices: their text, and the vectors that they stand for.
#pragma once

#include "hpp/crystal/lattice.hpp"

namespace hpp::detail::inline crystal {

using Indices = std::vector<int>;

/// Single digits with optional signs, in lowest terms. Empty if malformed.
Indices parseIndices(Lattice lattice, std::string_view text);

/// The form that a whole family shares.
Indices ofFamily(Lattice lattice, Indices indices);

/// A plane's normal or a direction, of any length.
Vector3<double> vectorOf(Lattice lattice, const UnitCell& cell, const Indices& indices, bool isPlane);
Vector3<double> vectorOf(Lattice lattice, const UnitCell& cell, std::span<const double> indices,
                         bool isPlane);

/// The rows are a, b and c, over the length of a, for a lattice with three indices that is not cubic.
Matrix3<double> edgesOf(Lattice lattice, const UnitCell& cell);

struct FamilyIndices {
  Indices plane;
  Indices direction;
  bool single;  ///< Whether it is one system, written as (111)[01-1].

  /// The form that all ways to write it share, if it slips both ways.
  [[nodiscard]] FamilyIndices canonical(Lattice lattice) const;
};

/// With the signs as they are written. Throws InputError.
FamilyIndices parseFamily(Lattice lattice, std::string_view family);

}  // namespace hpp::detail::inline crystal
