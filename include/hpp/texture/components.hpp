// Ideal orientations and fibres: their names, textures made of them, and their shares of a texture.
// The sample's x, y and z are the rolling, transverse and normal directions.
#pragma once

#include <string>

#include "hpp/core/context.hpp"
#include "hpp/crystal/lattice.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp {

/// The orientations that `centre` passes when turned about a sample axis by up to `reach` radians either way.
struct OrientationArc {
  Quaternion<double> centre{1, 0, 0, 0};
  Vector3<double> axis{0, 0, 1};  ///< Unit length.
  double reach = 0;               ///< 0 for one orientation, and pi for a whole fibre.
};

struct IdealOrientation {
  std::string name;
  std::vector<OrientationArc> arcs;
  bool orthotropic = false;  ///< Whether its images under half turns about x, y and z belong to it.

  [[nodiscard]] bool isFibre() const { return !arcs.empty() && arcs.front().reach > 0; }
};

/// Reads any of these, in any letter case, and throws InputError on anything else:
///   a name          "cube", "S", "gamma fibre", with all its variants in a rolled sheet
///   a family        "{112}<111>", likewise
///   one variant     "(112)[11-1]"
///   a fibre         "<111>||z", "{0001}||ND"
///   Bunge degrees   "35, 45, 0"
IdealOrientation idealOrientation(Lattice lattice, const UnitCell& cell, std::string_view text);

/// One orientation, with no variants.
IdealOrientation idealOrientation(const EulerAngles<double>& radians);

/// The components and fibres that are customary for the lattice.
std::vector<IdealOrientation> standardComponents(Lattice lattice);

struct TextureComponent {
  static constexpr double maxSpread = 45 * degree;

  IdealOrientation ideal;
  double fraction = 1;
  double spread = 5 * degree;  ///< The standard deviation of a grain's turn from the ideal, about each axis.

  /// Throws InputError.
  void validate() const;
};

/// Independent grains of equal weight. What the fractions leave of 1 is random. A grain depends on the seed
/// and its id, not on the count. Throws InputError, for one if the fractions sum to more than 1.
Texture sampleComponents(std::span<const TextureComponent> components, std::int64_t count,
                         std::uint64_t seed);

struct VolumeFraction {
  double within = 0;  ///< Of the grains within the tolerance.

  /// The same, less those that are nearer to another of the orientations. Fibres do not compete.
  double nearest = 0;
};

/// One for each ideal. The tolerance is a misorientation in radians, of up to 45 degrees.
std::vector<VolumeFraction> volumeFractions(const ExecutionContext& context, const Texture& texture,
                                            Lattice lattice, std::span<const IdealOrientation> ideals,
                                            double tolerance = 15 * degree);

}  // namespace hpp
