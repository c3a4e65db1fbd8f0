// The memory of one block's populations: dense, or packed as block_view.hpp describes.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "hpp/core/memory.hpp"
#include "hpp/field/geometry.hpp"
#include "hpp/lb/parameters.hpp"
#include "lb/block_view.hpp"

namespace hpp::detail::inline lb {

/// A box of a block's local nodes. In a packed block its fluid nodes have a run of places, with x fastest.
/// A row is cut into parts only next to its two outermost nodes, on which the CPU's step relies.
struct BlockPart {
  /// Outer nodes lie next to another rank's, and a step updates them first.
  enum Role { Inner, Outer, Ghosts };

  Role role;
  CellInterval nodes;
  std::int64_t firstPlace = 0;
  std::int64_t endPlace = 0;
};

/// Each velocity has an array of its own, so that the populations can move to new places one array at a time,
/// in little more memory than they take anyway.
template <class T>
class PopulationStore {
 public:
  /// Holds nothing yet. `inner` may reach beyond the block.
  PopulationStore(const Cell& size, const Cell& ghosts, const CellInterval& inner);

  /// Of a dense field with one component.
  [[nodiscard]] const FieldGeometry& geometry() const { return geometry_; }
  [[nodiscard]] const std::vector<BlockPart>& parts() const { return parts_; }
  [[nodiscard]] bool packed() const { return packed_; }
  [[nodiscard]] const std::uint32_t* packedOffsets() const { return offsets_.data(); }

  /// Each points at place 0, or is null.
  [[nodiscard]] const Vector<T*, d3q19::size>& components() const { return components_; }

  /// The values that each array holds.
  [[nodiscard]] std::int64_t count() const { return count_; }

  /// Gives the nodes their places for the walls that the words now show, ghosts included, and moves the
  /// populations that are held, at even parity. view() must show this store as it is at the time.
  void arrange(const ExecutionContext& context, bool packs, const std::function<BlockView<T>()>& view);

  void release();

 private:
  /// Returns their number.
  std::int64_t listFluidNodes(const ExecutionContext& context, const BlockLattice& block);

  FieldGeometry geometry_;
  std::vector<BlockPart> parts_;
  bool packed_ = false;
  std::int64_t count_ = 0;
  Buffer<std::uint32_t> offsets_;
  std::array<Buffer<T>, d3q19::size> arrays_;
  Vector<T*, d3q19::size> components_{};
};

/// For a box in which this share of the nodes is fluid.
bool isWorthPacking(const FluidDomain& domain, Device device, double openShare);

/// Whether the offsets and places of a rank's blocks, with so many fluid nodes in all, fit their 32 bits.
template <class T>
bool canPack(std::span<const PopulationStore<T>> stores, std::int64_t openNodes);

/// Throws InputError unless the device has room to arrange them all.
template <class T>
void requireRoom(Device device, std::span<const PopulationStore<T>> stores, bool packs,
                 std::int64_t openNodes);

}  // namespace hpp::detail::inline lb
