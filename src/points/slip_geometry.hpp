// The sums over slip systems that a step takes. A system's gradient is its Schmid tensor over its strength
// ratio, so its shear is the gradient times the stress. Callers give a value for each system by value(s).
#pragma once

#include "hpp/crystal/kinetics.hpp"
#include "self_consistent/moduli.hpp"

namespace hpp::detail::inline points {

/// Any systems of a cubic or hexagonal crystal.
template <class T>
class ListedSystems {
 public:
  using Scalar = T;
  static constexpr int capacity = maxSlipSystems;
  static constexpr bool isCubic = false;

  explicit ListedSystems(std::span<const SlipSystem> systems) : count_(static_cast<int>(systems.size())) {
    for (int s = 0; s < count_; ++s) {
      const auto kinetics = SlipKinetics<double>::of(systems[s]);
      const Deviator<double> gradient = 1 / systems[s].ratio * kinetics.schmid;
      Modulus<double> dyad{};
      addOuter(dyad, kinetics.schmid, gradient);
      systems_[s] = {cast<T>(gradient), cast<T>(dyad), cast<T>(kinetics.spin)};
    }
  }

  template <class Body>
  HPP_HD void forEach(const Body& body) const {
    for (int s = 0, count = count_; s < count; ++s) body(s);
  }

  /// Calls take(s, shear).
  template <class Real, class Take>
  HPP_HD void resolve(const Deviator<Real>& stress, const Take& take) const {
    forEach([&](int s) HPP_INLINE_LAMBDA { take(s, dot(cast<Real>(systems_[s].gradient), stress)); });
  }

  /// Each Schmid tensor times its gradient.
  template <class Value>
  HPP_HD auto sumOfDyads(const Value& value) const {
    return sumOf(&System::dyad, value);
  }

  template <class Value>
  HPP_HD auto sumOfSpins(const Value& value) const {
    return sumOf(&System::spin, value);
  }

  template <class Value>
  HPP_HD auto sumOfGradients(const Value& value) const {
    return sumOf(&System::gradient, value);
  }

 private:
  struct System {
    Deviator<T> gradient;
    Modulus<T> dyad;
    Vector3<T> spin;
  };

  template <int N, class Value>
  HPP_HD auto sumOf(Vector<T, N> System::*member, const Value& value) const {
    using Real = decltype(value(0));
    auto sum = filled<Real, N>(math::constant<Real>(0));
    forEach([&](int s) HPP_INLINE_LAMBDA {
      const Real factor = value(s);
      HPP_UNROLL
      for (int at = 0; at < N; ++at) sum[at] += factor * Real((systems_[s].*member)[at]);
    });
    return sum;
  }

  int count_;
  System systems_[capacity]{};
};

/// The family {111}<110>, or {110}<111>, which has the same Schmid tensors and the opposite spins. Their
/// symmetry leaves a third of the arithmetic, and no table.
///
/// With the axes k, i, j in cyclic order and the signs p and q, a plane's normal is (1, p, q) and the
/// direction in it (0, p, -q). So the four systems of an axis k differ only in the signs of two shear
/// components.
template <class T>
class OctahedralSystems {
 public:
  using Scalar = T;
  static constexpr int capacity = 12;
  static constexpr bool isCubic = true;

  static bool describes(const Material& material) {
    if (!hpp::isCubic(material.lattice) || material.slip.size() != 1) return false;
    const std::string family = canonicalFamily(material.lattice, material.slip[0].family);
    return family == "{111}<110>" || family == "{110}<111>";
  }

  explicit OctahedralSystems(std::span<const SlipSystem> systems)
      : perRatio_(static_cast<T>(1 / systems[0].ratio)),
        // No component of a <111> direction is zero.
        spinUnit_(static_cast<T>(
            (std::abs(systems[0].normal[0] * systems[0].normal[1] * systems[0].normal[2]) > 0.1 ? 1 : -1) /
            std::sqrt(24))) {}

  template <class Body>
  HPP_HD static void forEach(const Body& body) {
    HPP_UNROLL
    for (int s = 0; s < capacity; ++s) body(s);
  }

  template <class Real, class Take>
  HPP_HD void resolve(const Deviator<Real>& stress, const Take& take) const {
    const Deviator<Real> scaled = Real(perRatio_ * unit) * stress;
    HPP_UNROLL
    for (int k = 0; k < 3; ++k) {
      const Real common = Real(normalPart(k, 0)) * scaled[0] + Real(normalPart(k, 1)) * scaled[1];
      const Real alike = scaled[byP(k)] - scaled[byQ(k)];
      const Real unlike = scaled[byP(k)] + scaled[byQ(k)];
      take(4 * k, common + alike);
      take(4 * k + 1, common + unlike);
      take(4 * k + 2, common - unlike);
      take(4 * k + 3, common - alike);
    }
  }

  template <class Value>
  HPP_HD auto sumOfDyads(const Value& value) const {
    using Real = decltype(value(0));
    auto sum = filled<Real, 15>(math::constant<Real>(0));
    HPP_UNROLL
    for (int k = 0; k < 3; ++k) {
      const auto [plain, withP, withQ, withBoth] = signedSums(k, value, perRatio_ * unit * unit).values;
      HPP_UNROLL
      for (int a = 0; a < 2; ++a) {
        HPP_UNROLL
        for (int b = 0; b <= a; ++b) sum[placeOf(a, b)] += Real(normalPart(k, a) * normalPart(k, b)) * plain;
        sum[placeOf(a, byP(k))] += Real(normalPart(k, a)) * withP;
        sum[placeOf(a, byQ(k))] -= Real(normalPart(k, a)) * withQ;
      }
      sum[placeOf(byP(k), byP(k))] += plain;
      sum[placeOf(byQ(k), byQ(k))] += plain;
      sum[placeOf(byP(k), byQ(k))] = -withBoth;
    }
    return sum;
  }

  template <class Value>
  HPP_HD auto sumOfSpins(const Value& value) const {
    using Real = decltype(value(0));
    auto sum = filled<Real, 3>(math::constant<Real>(0));
    HPP_UNROLL
    for (int k = 0; k < 3; ++k) {
      const auto [plain, withP, withQ, withBoth] = signedSums(k, value, 1).values;
      sum[k] -= math::constant<Real>(2) * withBoth;
      sum[(k + 1) % 3] += withQ;
      sum[(k + 2) % 3] += withP;
    }
    return Real(spinUnit_) * sum;
  }

  template <class Value>
  HPP_HD auto sumOfGradients(const Value& value) const {
    using Real = decltype(value(0));
    auto sum = filled<Real, 5>(math::constant<Real>(0));
    HPP_UNROLL
    for (int k = 0; k < 3; ++k) {
      const auto [plain, withP, withQ, withBoth] = signedSums(k, value, 1).values;
      sum[0] += Real(normalPart(k, 0)) * plain;
      sum[1] += Real(normalPart(k, 1)) * plain;
      sum[byP(k)] += withP;
      sum[byQ(k)] -= withQ;
    }
    return Real(perRatio_ * unit) * sum;
  }

 private:
  static constexpr T unit = 0.28867513459481288225;  ///< A Schmid tensor's shear components are 1 / sqrt 12.

  /// The first two components of an axis's Schmid tensors, in that unit.
  HPP_HD static constexpr T normalPart(int k, int component) {
    constexpr T rootThree = 1.73205080756887729353;
    return component == 0 ? (k == 2 ? 2 : -1) : (k == 0 ? -rootThree : k == 1 ? rootThree : 0);
  }

  // These are the components that hold p and -q.
  HPP_HD static constexpr int byP(int k) { return 2 + (k + 2) % 3; }
  HPP_HD static constexpr int byQ(int k) { return 2 + (k + 1) % 3; }

  /// The scaled sums of an axis's four values, times 1, p, q and p q.
  template <class Value>
  HPP_HD static auto signedSums(int k, const Value& value, T scale) {
    using Real = decltype(value(0));
    const Real values[] = {value(4 * k), value(4 * k + 1), value(4 * k + 2), value(4 * k + 3)};
    const Real sums[] = {values[0] + values[1], values[2] + values[3]};
    const Real differences[] = {values[0] - values[1], values[2] - values[3]};
    return Real(scale) * Vector<Real, 4>{sums[0] + sums[1], sums[0] - sums[1],
                                         differences[0] + differences[1], differences[0] - differences[1]};
  }

  T perRatio_;
  T spinUnit_;
};

}  // namespace hpp::detail::inline points
