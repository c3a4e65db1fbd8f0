// One block of the fluid as kernels see it, in lattice units.
//
// The populations stream in place by the AA pattern. A step reads each incoming population from a slot, and
// writes the outgoing one of the reverse direction to that same slot, so no two nodes share one. At even
// parity a node's slots are its own. At odd parity they are its neighbours', except across a link to a wall;
// that alone bounces a population back in one step.
//
// A dense block has populations for every node, at the node's offset. A packed one has them only for its
// fluid nodes, each at a place that its word gives. A step at even parity then needs no index at all, and one
// at odd parity finds the neighbours' places in their words, so that there is no table of links.
#pragma once

#include <cstdint>

#include "hpp/field/cells.hpp"
#include "hpp/lb/collision.hpp"
#include "lb/atomics.hpp"

namespace hpp::detail::inline lb {

/// A wall node's word is this bit and its boundary's number. In the word of a dense block's fluid node, bit i
/// is set if velocity i leads into a wall. One load thus tells it all that it needs about walls at rest.
inline constexpr int wallBit = 31;

HPP_HD bool isWall(std::uint32_t word) { return word >> wallBit != 0; }
HPP_HD bool leadsToWall(std::uint32_t word, int i) { return (word >> i & 1) != 0; }
HPP_HD std::uint32_t wordOfFlag(std::int32_t flag) { return flag == 0 ? 0 : 1U << wallBit | flag; }
HPP_HD std::int32_t flagOfWord(std::uint32_t word) {
  return isWall(word) ? static_cast<std::int32_t>(word ^ 1U << wallBit) : 0;
}

/// Particles' forces on nodes are whole multiples of this, so that their sum is the same in any order.
inline constexpr double pendingForceUnit = 0x1p-56;

/// A node's place in its block's arrays.
struct Site {
  std::int64_t offset;
  Cell down;  ///< From `offset` to the neighbour below on each axis.
  Cell up;
  std::uint32_t word;  ///< As a dense block has it.
  std::int64_t place;  ///< Of a fluid node's populations.
  bool packed;

  [[nodiscard]] HPP_HD std::int64_t neighbour(int i) const {
    const Vector3<int> c = d3q19::velocity(i);
    std::int64_t result = offset;
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis) result += c[axis] > 0 ? up[axis] : (c[axis] < 0 ? down[axis] : 0);
    return result;
  }
};

/// All of a block's fields have the same strides, with x adjacent.
struct BlockLattice {
  Cell size;
  Cell origin;  ///< The global indices of local node (0, 0, 0).
  Cell globalSize;
  std::int64_t rowStride;
  std::int64_t planeStride;
  std::int64_t componentStride;
  std::uint32_t* words;  ///< Null if there are no walls.
  bool packed;
  const std::uint32_t* packedOffsets;  ///< By place, counted from the lowest ghost.

  /// An axis that is not split wraps round within the block; a split one has ghosts.
  [[nodiscard]] HPP_HD bool wraps(int axis) const { return size[axis] == globalSize[axis]; }

  [[nodiscard]] HPP_HD CellInterval interior() const { return {{0, 0, 0}, size - Cell{1, 1, 1}}; }

  [[nodiscard]] HPP_HD std::int64_t offset(const Cell& node) const {
    return node[0] + node[1] * rowStride + node[2] * planeStride;
  }

  template <class V>
  [[nodiscard]] HPP_HD Vector3<V> vectorAt(const V* field, std::int64_t at) const {
    return {field[at], field[componentStride + at], field[2 * componentStride + at]};
  }

  [[nodiscard]] HPP_HD std::int64_t globalId(const Cell& node) const {
    const Cell global = node + origin;
    return global[0] + globalSize[0] * (global[1] + globalSize[1] * global[2]);
  }

  /// Whether a local node is in the interior, once wrapped.
  [[nodiscard]] HPP_HD bool holds(const Cell& node) const {
    bool inside = true;
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      inside = inside && (wraps(axis) || (node[axis] >= 0 && node[axis] < size[axis]));
    }
    return inside;
  }

  /// Whether velocity i leads from any local node, ghosts included, into the interior.
  [[nodiscard]] HPP_HD bool leadsInside(const Cell& node, int i) const {
    return holds(node + cast<std::int64_t>(d3q19::velocity(i)));
  }

  [[nodiscard]] HPP_HD Cell ghostLayers() const { return {!wraps(0), !wraps(1), !wraps(2)}; }

  [[nodiscard]] HPP_HD bool isWallAt(std::int64_t at) const { return words != nullptr && isWall(words[at]); }

  /// Of a fluid node.
  [[nodiscard]] HPP_HD std::int64_t placeAt(std::int64_t at) const { return packed ? words[at] : at; }

  /// The local node that has a place in a packed block.
  [[nodiscard]] HPP_HD Cell packedNode(std::int64_t place) const {
    const std::uint32_t at = packedOffsets[place];
    const auto row = static_cast<std::uint32_t>(rowStride);
    const auto plane = static_cast<std::uint32_t>(planeStride);
    return Cell{at % plane % row, at % plane / row, at / plane} - ghostLayers();
  }

  /// Bit i is set if velocity i leads from a node of the interior into a wall.
  [[nodiscard]] HPP_HD std::uint32_t wallLinks(const Site& site) const {
    std::uint32_t links = 0;
    HPP_UNROLL
    for (int i = 1; i < d3q19::size; ++i) links |= words[site.neighbour(i)] >> wallBit << i;
    return links;
  }

  /// For a node of the interior.
  [[nodiscard]] HPP_HD Site site(const Cell& node) const {
    Site site = denseSite(node);
    if (packed && !isWall(site.word)) {
      site.place = site.word;
      site.word = wallLinks(site);
      site.packed = true;
    }
    return site;
  }

  /// In a packed block this gives only the offsets, and the word as it is stored.
  [[nodiscard]] HPP_HD Site denseSite(const Cell& node, bool readWord = true) const {
    const Cell strides{1, rowStride, planeStride};
    Site site{offset(node), {}, {}, 0, offset(node), false};
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t span = (size[axis] - 1) * strides[axis];
      site.down[axis] = wraps(axis) && node[axis] == 0 ? span : -strides[axis];
      site.up[axis] = wraps(axis) && node[axis] == size[axis] - 1 ? -span : strides[axis];
    }
    if (readWord && words != nullptr) site.word = words[site.offset];
    return site;
  }
};

template <class T>
struct BlockView : BlockLattice {
  Vector<T*, d3q19::size> populations;  ///< By velocity, and then by place.
  int parity;
  d3q19::Collision<T> collision;
  Vector3<T> uniformForce;
  T* nodeForce;                      ///< Null if there is none.
  std::int64_t* pendingForce;        ///< From particles, for the next step only. Null if there is none.
  const Vector3<T>* wallVelocities;  ///< By flag.
  std::int64_t step;                 ///< How many have been taken.
  std::int64_t* unstableStep;        ///< The first at which a node was not physical.

  /// A view of some of a dense block's nodes, which must span each axis that wraps.
  [[nodiscard]] BlockView part(const CellInterval& nodes) const {
    const auto moved = [&](auto* field) { return field != nullptr ? field + offset(nodes.min) : nullptr; };
    BlockView view = *this;
    view.size = nodes.sizes();
    view.origin = origin + nodes.min;
    view.words = moved(words);
    for (T*& component : view.populations.values) component = moved(component);
    view.nodeForce = moved(nodeForce);
    view.pendingForce = moved(pendingForce);
    return view;
  }

  /// Where a fluid node's incoming population i is, and its outgoing population reverse(i) goes.
  [[nodiscard]] HPP_HD T& slot(const Site& site, int i, int atParity) const {
    const int back = d3q19::reverse(i);
    const bool own = atParity == 0 || leadsToWall(site.word, back);
    const std::int64_t beyond = site.neighbour(back);
    return *(own ? populations[i] + site.place : populations[back] + (site.packed ? words[beyond] : beyond));
  }

  /// The same at odd parity in a packed block, given the word of the node from which population i comes.
  [[nodiscard]] HPP_HD T* packedSlot(std::int64_t place, int i, std::uint32_t source) const {
    return isWall(source) ? populations[i] + place : populations[d3q19::reverse(i)] + source;
  }

  [[nodiscard]] HPP_HD d3q19::Populations<T> incoming(const Site& site, int atParity) const {
    d3q19::Populations<T> f;
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) f[i] = slot(site, i, atParity);
    return f;
  }

  HPP_HD void setIncoming(const Site& site, const d3q19::Populations<T>& f) const {
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) slot(site, i, parity) = f[i];
  }

  /// The slot of the population that a wall sends back along link i, at either parity.
  [[nodiscard]] HPP_HD T& bounced(const Site& site, int i) const {
    return populations[d3q19::reverse(i)][site.place];
  }

  /// What the wall at the end of link i takes from the population that it sends back.
  [[nodiscard]] HPP_HD T wallDrag(int i, std::int32_t flag) const {
    return static_cast<T>(6 * d3q19::weight(i)) * dot(cast<T>(d3q19::velocity(i)), wallVelocities[flag]);
  }

  /// Comes after a fluid node has written its outgoing populations.
  HPP_HD void dragByWalls(const Site& site) const {
    HPP_UNROLL
    for (int i = 1; i < d3q19::size; ++i) {
      if (leadsToWall(site.word, i)) bounced(site, i) -= wallDrag(i, flagOfWord(words[site.neighbour(i)]));
    }
  }

  [[nodiscard]] HPP_HD bool forceVaries() const { return nodeForce != nullptr || pendingForce != nullptr; }

  [[nodiscard]] HPP_HD Vector3<T> force(std::int64_t at) const {
    Vector3<T> total = uniformForce;
    if (nodeForce != nullptr) total = total + vectorAt(nodeForce, at);
    if (pendingForce != nullptr)
      total = total + static_cast<T>(pendingForceUnit) * cast<T>(vectorAt(pendingForce, at));
    return total;
  }

  [[nodiscard]] HPP_HD d3q19::Populations<T> equilibrium(const Site& site, T excessDensity,
                                                         const Vector3<T>& velocity) const {
    return d3q19::toPopulations(
        d3q19::equilibrium(excessDensity, velocity, force(site.offset), collision.inertia));
  }

  /// Starts a node that was part of a boundary in equilibrium at that boundary's velocity, at even parity.
  HPP_HD void open(const Site& site, std::int32_t flag) const {
    const d3q19::Populations<T> f = equilibrium(site, 0, wallVelocities[flag]);
    HPP_UNROLL
    for (int i = 0; i < d3q19::size; ++i) slot(site, i, 0) = f[i];
  }

  /// Few nodes have any, so testing first saves nearly all of the writes.
  HPP_HD void clearPendingForce(std::int64_t at) const {
    if (pendingForce == nullptr) return;
    for (int a = 0; a < 3; ++a) {
      if (pendingForce[a * componentStride + at] != 0) pendingForce[a * componentStride + at] = 0;
    }
  }

  HPP_HD void reportUnstable() const { lowerAtomically(*unstableStep, step); }

  /// A fluid node's modes, for code that reads them between steps.
  [[nodiscard]] HPP_HD d3q19::Modes<T> checkedModes(const d3q19::Populations<T>& f,
                                                    const Vector3<T>& itsForce) const {
    const d3q19::Modes<T> m = d3q19::toModes(f);
    if (!d3q19::isPhysical(d3q19::densityOf(m), d3q19::momentumOf(m, itsForce))) reportUnstable();
    return m;
  }
};

}  // namespace hpp::detail::inline lb
