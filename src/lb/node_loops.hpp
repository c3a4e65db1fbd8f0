// Loop bodies that read and write the fluid's nodes between steps, on either device.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hpp/field/partition.hpp"
#include "hpp/lb/fluid.hpp"
#include "lb/block_view.hpp"

namespace hpp::detail::inline lb {

/// Whole fields pass through the device in pieces of this many nodes. Checkpoints hold pieces of this size.
inline constexpr std::int64_t nodesPerChunk = 1 << 18;

/// A run of the nodes of a box, x fastest, or a list on the device of places in that order. Entry k goes with
/// item k of a staged array.
struct NodeSelection {
  CellInterval box;  ///< In global indices.
  std::int64_t first = 0;
  std::int64_t count = box.count();
  const std::int64_t* list = nullptr;

  /// Whether the block holds entry k.
  HPP_HD bool find(const BlockLattice& block, std::int64_t k, Cell& node) const {
    node = box.cellAt(list != nullptr ? list[k] : first + k) - block.origin;
    return block.interior().contains(node);
  }

  [[nodiscard]] NodeSelection part(std::int64_t skipped, std::int64_t most) const {
    return {box, first + skipped, std::min(most, count - skipped),
            list != nullptr ? list + skipped : nullptr};
  }

  /// False only if no entry is among the nodes.
  [[nodiscard]] bool mayMeet(const CellInterval& nodes) const {
    const CellInterval common = intersection(box, nodes);
    if (common.empty()) return false;
    return list != nullptr || (first <= indexIn(box, common.max) && first + count > indexIn(box, common.min));
  }
};

/// Copies one field's stored values as they are.
template <class V>
struct CopyNodes {
  BlockLattice block;
  NodeSelection nodes;
  V* field;
  int components;
  V* staged;
  bool toField;

  HPP_HD void operator()(std::int64_t k) const {
    Cell node;
    if (!nodes.find(block, k, node)) return;
    for (int i = 0; i < components; ++i) {
      V& stored = field[i * block.componentStride + block.offset(node)];
      V& item = staged[k * components + i];
      (toField ? stored : item) = toField ? item : stored;
    }
  }
};

template <class T>
struct ReadNodes {
  BlockView<T> block;
  NodeSelection nodes;
  FluidQuantity quantity;
  int components;
  double unit;
  T* staged;

  HPP_HD void operator()(std::int64_t k) const {
    Cell node;
    if (!nodes.find(block, k, node)) return;
    const Vector<T, d3q19::size> values = valuesAt(block.site(node));
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) {
      if (i < components) staged[k * components + i] = static_cast<T>(unit * values[i]);
    }
  }

  [[nodiscard]] HPP_HD Vector<T, d3q19::size> valuesAt(const Site& site) const {
    const bool wall = isWall(site.word);
    if (quantity == FluidQuantity::NodeForce) {
      if (block.nodeForce == nullptr) return {};
      const Vector3<T> force = block.vectorAt(block.nodeForce, site.offset);
      return {force[0], force[1], force[2]};
    }
    const Vector3<T> force = wall ? Vector3<T>{} : block.force(site.offset);
    const d3q19::Populations<T> f = wall ? d3q19::Populations<T>{} : block.incoming(site, block.parity);
    const d3q19::Modes<T> m = block.checkedModes(f, force);
    const Vector3<T> flux = d3q19::momentumOf(m, force);
    switch (quantity) {
      case FluidQuantity::Density:
        return {d3q19::densityOf(m)};
      case FluidQuantity::Velocity: {
        const Vector3<T> u =
            wall ? block.wallVelocities[flagOfWord(site.word)] : (1 / d3q19::densityOf(m)) * flux;
        return {u[0], u[1], u[2]};
      }
      case FluidQuantity::MassFlux:
        return {flux[0], flux[1], flux[2]};
      case FluidQuantity::GaugePressure:
        return {m[0] / 3};
      case FluidQuantity::Populations:
        return f;
      default:
        return pressure(m, force);
    }
  }

  [[nodiscard]] HPP_HD Vector<T, d3q19::size> pressure(const d3q19::Modes<T>& m,
                                                       const Vector3<T>& force) const {
    d3q19::Modes<T> mean = m;
    d3q19::relax(mean, block.collision, force);
    mean = T(0.5) * (mean + m);
    T isotropic = d3q19::densityOf(m) / 3;
    if (quantity == FluidQuantity::NonEquilibriumPressure) {
      const Vector3<T> velocity = (1 / d3q19::densityOf(m)) * d3q19::momentumOf(m, force);
      mean = mean - d3q19::equilibrium(m[0], velocity, force, block.collision.inertia);
      isotropic = 0;
    }
    const T planar = isotropic + mean[4] / 3 + mean[6] / 6;
    const T zz = isotropic + (mean[4] - mean[6]) / 3;
    return {
        planar + mean[5] / 2, mean[7], mean[8], mean[7], planar - mean[5] / 2, mean[9], mean[8], mean[9], zz};
  }
};

/// With `firstBad` set, only finds the lowest id whose values cannot be taken, and writes nothing.
template <class T>
struct WriteNodes {
  BlockView<T> block;
  NodeSelection nodes;
  FluidQuantity quantity;
  int components;
  double unit;
  const T* staged;
  std::int64_t* firstBad;

  HPP_HD void operator()(std::int64_t k) const {
    Cell node;
    if (!nodes.find(block, k, node)) return;
    const Site site = block.site(node);
    if (isWall(site.word) && quantity != FluidQuantity::NodeForce) return;
    Vector<T, d3q19::size> values{};
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) {
      if (i < components) values[i] = static_cast<T>(staged[k * components + i] / unit);
    }
    if (firstBad != nullptr) {
      if (!acceptable(values)) lowerAtomically(*firstBad, block.globalId(node));
    } else if (quantity == FluidQuantity::NodeForce) {
      for (int a = 0; a < 3; ++a) block.nodeForce[a * block.componentStride + site.offset] = values[a];
    } else {
      block.setIncoming(site, quantity == FluidQuantity::Populations ? values : balanced(site, values));
    }
  }

  [[nodiscard]] HPP_HD bool acceptable(const Vector<T, d3q19::size>& values) const {
    if (quantity == FluidQuantity::Density) return d3q19::isPhysical(values[0], Vector3<T>{});
    if (quantity != FluidQuantity::Populations)
      return d3q19::isPhysical(T(1), {values[0], values[1], values[2]});
    const d3q19::Modes<T> m = d3q19::toModes(values);
    return d3q19::isPhysical(d3q19::densityOf(m), {m[1], m[2], m[3]});
  }

  [[nodiscard]] HPP_HD d3q19::Populations<T> balanced(const Site& site,
                                                      const Vector<T, d3q19::size>& values) const {
    const Vector3<T> force = block.force(site.offset);
    const d3q19::Modes<T> m = d3q19::toModes(block.incoming(site, block.parity));
    const bool newDensity = quantity == FluidQuantity::Density;
    const Vector3<T> velocity = newDensity ? (1 / d3q19::densityOf(m)) * d3q19::momentumOf(m, force)
                                           : Vector3<T>{values[0], values[1], values[2]};
    return block.equilibrium(site, newDensity ? values[0] - 1 : m[0], velocity);
  }
};

/// Over a block's nodes.
template <class T>
struct InitialiseNodes {
  BlockView<T> block;
  Vector3<T> velocity;

  HPP_HD void operator()(std::int64_t index) const {
    const Site site = block.site(block.interior().cellAt(index));
    if (!isWall(site.word)) block.setIncoming(site, block.equilibrium(site, 0, velocity));
  }
};

/// Sums need few atomic additions if each loop index takes a share of a block's nodes.
struct NodeShares {
  std::int64_t nodes;
  std::int64_t count;
  bool interleaved;  ///< As a GPU reads fastest; a CPU takes runs.

  NodeShares(std::int64_t nodeCount, bool onGpu) : nodes(nodeCount), interleaved(onGpu) {
    count = std::min<std::int64_t>(1 + nodes / (onGpu ? 16 : 128), 1 << 16);
  }

  template <class Visit>
  HPP_HD void forEachIn(std::int64_t share, const Visit& visit) const {
    const std::int64_t length = (nodes + count - 1) / count;
    for (std::int64_t k = 0; k < length; ++k) {
      const std::int64_t index = interleaved ? share + k * count : share * length + k;
      if (index < nodes) visit(index);
    }
  }
};

template <class T>
struct SumNodes {
  /// Where each sum starts. Momentum is j + F/2, and the square is |j|^2 / density.
  enum { Nodes, ExcessMass, Square, J, Momentum = J + 3, Count = Momentum + 3 };

  BlockView<T> block;
  NodeShares shares;
  ExactSum* sums;

  HPP_HD void operator()(std::int64_t share) const {
    Vector<double, Count> partial{};
    shares.forEachIn(share, [&](std::int64_t index) {
      const Site site = block.site(block.interior().cellAt(index));
      if (isWall(site.word)) return;
      const Vector3<T> force = block.force(site.offset);
      const d3q19::Modes<T> m = block.checkedModes(block.incoming(site, block.parity), force);
      const Vector3<double> j{m[1], m[2], m[3]};
      const Vector3<double> p = j + 0.5 * cast<double>(force);
      partial = partial +
                Vector<double, Count>{1, m[0], dot(j, j) / (1.0 + m[0]), j[0], j[1], j[2], p[0], p[1], p[2]};
    });
    for (int i = 0; i < Count; ++i) sums[i].add(partial[i]);
  }
};

}  // namespace hpp::detail::inline lb
