// A grain's orientation is kept as the Rodrigues vector of its symmetric equivalent nearest the identity.
// That bounds the vector, so a small table covers it, and gives equivalent inputs the same history.
#pragma once

#include <cstdint>

#include "hpp/core/memory.hpp"
#include "hpp/crystal/lattice.hpp"

namespace hpp::detail::inline database {

/// A tag holds a grain's place in its piece, and above that the symmetry that has been applied to it.
inline constexpr int tagPlaceBits = 24;
inline constexpr std::uint32_t tagPlaceMask = (1U << tagPlaceBits) - 1;

/// A box around the fundamental zone. The margin keeps a grain on the boundary from flipping at every step.
inline Vector3<double> zoneLimits(Lattice lattice) {
  constexpr double margin = 0.02;
  const Vector3<double> half = lattice == Lattice::Hcp ? Vector3<double>{1, 1, std::tan(pi / 12)}
                                                       : filled<double, 3>(std::tan(pi / 8));
  return half + filled<double, 3>(margin);
}

template <class T>
struct Zone {
  Vector3<T> limits;
  int order;
  const Quaternion<T>* symmetry;
  const std::uint8_t* products;  ///< [a][b]: the place of symmetry a times symmetry b.

  template <class Real>
  struct Choice {
    Quaternion<Real> rotation;
    Real place;
  };

  template <class Real>
  HPP_HD MaskOf<Real> isOutside(const Vector3<Real>& r) const {
    // All three come first, so that a GPU does not branch between them.
    const MaskOf<Real> x = math::abs(r[0]) > Real(limits[0]);
    const MaskOf<Real> y = math::abs(r[1]) > Real(limits[1]);
    const MaskOf<Real> z = math::abs(r[2]) > Real(limits[2]);
    return x || y || z;
  }

  /// The symmetry s that takes q s into the zone.
  template <class Real>
  HPP_HD Choice<Real> choose(const Quaternion<Real>& q) const {
    // Measuring from a point just off the identity settles the ties that ideal orientations would have.
    const Quaternion<Real> probe =
        conjugate(compose(cast<Real>(Quaternion<double>{1, 1.3e-3, 7.1e-4, 3.7e-4}), q));
    Real bestScore = math::abs(probe[0]);
    if constexpr (std::is_class_v<Real>) {
      Choice<Real> best{cast<Real>(symmetry[0]), math::constant<Real>(0)};
      for (int place = 1; place < order; ++place) {
        const Quaternion<Real> candidate = cast<Real>(symmetry[place]);
        const Real score = math::abs(dot(probe, candidate));
        const auto better = score > bestScore;
        best = {blend(better, candidate, best.rotation), math::where(better, Real(T(place)), best.place)};
        bestScore = math::larger(score, bestScore);
      }
      return best;
    } else {
      int best = 0;
      for (int place = 1; place < order; ++place) {
        const Real score = math::abs(dot(probe, cast<Real>(symmetryAt(place))));
        best = score > bestScore ? place : best;
        bestScore = math::larger(score, bestScore);
      }
      return {cast<Real>(symmetryAt(best)), static_cast<Real>(best)};
    }
  }

  /// A GPU reads it whole, as its buffers' alignment allows.
  HPP_HD Quaternion<T> symmetryAt(int place) const {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<T, float>) {
      const float4 q = __ldg(reinterpret_cast<const float4*>(symmetry) + place);
      return {q.x, q.y, q.z, q.w};
    }
#endif
    return symmetry[place];
  }

  template <class Real>
  HPP_HD static Vector3<Real> moved(const Quaternion<Real>& q, const Choice<Real>& choice) {
    return toRodrigues(compose(q, choice.rotation));
  }

  /// A tensor's components in the axes that the crystal has after the move.
  template <class Real>
  HPP_HD static Deviator<Real> moved(const Deviator<Real>& tensor, const Choice<Real>& choice) {
    return rotated(rotationMatrix(conjugate(choice.rotation)), tensor);
  }

  HPP_HD std::uint32_t retagged(std::uint32_t tag, int place) const {
    return (tag & tagPlaceMask) | std::uint32_t{products[(tag >> tagPlaceBits) * order + place]}
                                      << tagPlaceBits;
  }
};

/// Holds a Zone's arrays on a device.
template <class T>
class ZoneStorage {
 public:
  ZoneStorage(const ExecutionContext& context, Lattice lattice) : limits_(cast<T>(zoneLimits(lattice))) {
    const auto group = symmetry(lattice);
    std::vector<Quaternion<T>> rotations;
    std::vector<std::uint8_t> products;
    for (const Quaternion<double>& a : group) {
      rotations.push_back(cast<T>(a));
      for (const Quaternion<double>& b : group) {
        std::uint8_t place = 0;
        while (std::abs(dot(compose(a, b), group[place])) < 0.999) ++place;
        products.push_back(place);
      }
    }
    symmetry_ = {context, rotations};
    products_ = {context, products};
  }

  [[nodiscard]] Zone<T> view() const {
    return {limits_, static_cast<int>(symmetry_.size()), symmetry_.data(), products_.data()};
  }

 private:
  Vector3<T> limits_;
  Buffer<Quaternion<T>> symmetry_;
  Buffer<std::uint8_t> products_;
};

}  // namespace hpp::detail::inline database
