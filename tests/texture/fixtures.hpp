#pragma once

#include "hpp/texture/components.hpp"
#include "support/support.hpp"

namespace hpp::test {

inline Quaternion<double> bunge(double phi1, double tilt, double phi2) {
  return fromEuler(degree * EulerAngles<double>{phi1, tilt, phi2});
}

inline IdealOrientation ideal(std::string_view text, Lattice lattice = Lattice::Fcc) {
  return idealOrientation(lattice, 1.6, text);
}

/// One component, with a spread in degrees.
inline Texture around(const IdealOrientation& centre, double spread, std::int64_t count, double fraction = 1,
                      std::uint64_t seed = 1) {
  const TextureComponent component{centre, fraction, spread * degree};
  return sampleComponents({&component, 1}, count, seed);
}

}  // namespace hpp::test
