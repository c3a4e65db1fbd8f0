// A box of cells cut into blocks, each with its own part of every field.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <typeinfo>
#include <vector>

#include "hpp/field/field.hpp"
#include "hpp/field/partition.hpp"

namespace hpp {

/// Names one field in every block of the BlockStore that made it.
template <class T>
struct FieldHandle {
  std::int64_t id = -1;
};

class Block {
 public:
  /// The store's, without its ranks.
  [[nodiscard]] const ExecutionContext& context() const { return context_; }

  /// Its place among the blocks.
  [[nodiscard]] const Cell& position() const { return position_; }

  /// Its interior cells in global indices. Local cell (0, 0, 0) is box().min.
  [[nodiscard]] const CellInterval& box() const { return box_; }

  [[nodiscard]] CellInterval toLocal(const CellInterval& global) const {
    return {global.min - box_.min, global.max - box_.min};
  }

  /// Throws InputError for a handle that is not from this block's store.
  template <class T>
  [[nodiscard]] Field<T>& field(FieldHandle<T> handle) {
    return *static_cast<Field<T>*>(find(handle.id, typeid(T)));
  }
  template <class T>
  [[nodiscard]] const Field<T>& field(FieldHandle<T> handle) const {
    return *static_cast<const Field<T>*>(find(handle.id, typeid(T)));
  }

  Block(Block&&) = default;
  Block& operator=(Block&&) = default;

 private:
  friend class BlockStore;

  struct Entry {
    std::int64_t id;
    const std::type_info* elementType;
    std::shared_ptr<void> field;
  };

  Block(const ExecutionContext& context, const Cell& position, const CellInterval& box)
      : context_(context), position_(position), box_(box) {}
  [[nodiscard]] void* find(std::int64_t id, const std::type_info& elementType) const;

  ExecutionContext context_;
  Cell position_;
  CellInterval box_;
  std::vector<Entry> entries_;
};

/// Block sizes along an axis differ by at most one cell. Iteration runs x fastest.
///
/// Given a context with ranks, each rank holds a box of the blocks, and size(), indices and iteration cover
/// just those. If there are too few blocks for that, more are cut. Every rank makes the same calls of
/// addField and exchangeGhosts.
class BlockStore {
 public:
  BlockStore(const ExecutionContext& context, const Cell& cells, const Cell& blockCounts = {1, 1, 1},
             const std::array<bool, 3>& periodic = {true, true, true});

  [[nodiscard]] const ExecutionContext& context() const { return context_; }
  [[nodiscard]] const Cell& cells() const { return partition_.cells; }
  [[nodiscard]] const Cell& blockCounts() const { return partition_.blocks; }

  /// The cells of this rank's blocks. Empty if the box is too small to give every rank some.
  [[nodiscard]] CellInterval ownCells() const { return partition_.cellsOfRank(context_.rank()); }

  /// Throws InputError for a cell outside the box.
  [[nodiscard]] int rankOfCell(const Cell& cell) const {
    return partition_.rankOfBlock(partition_.blockOfCell(cell));
  }

  [[nodiscard]] const detail::Partition& partition() const { return partition_; }

  [[nodiscard]] std::size_t size() const { return blocks_.size(); }
  [[nodiscard]] Block& operator[](std::size_t index) { return blocks_[index]; }
  [[nodiscard]] const Block& operator[](std::size_t index) const { return blocks_[index]; }
  [[nodiscard]] auto begin() { return blocks_.begin(); }
  [[nodiscard]] auto begin() const { return blocks_.begin(); }
  [[nodiscard]] auto end() { return blocks_.end(); }
  [[nodiscard]] auto end() const { return blocks_.end(); }

  /// The index of the block that holds a global cell. Throws InputError for a cell outside ownCells().
  [[nodiscard]] std::size_t indexOfCell(const Cell& cell) const;

  /// Null beyond a side that is not periodic, and if another rank holds it. Across a periodic side it may be
  /// the block itself.
  [[nodiscard]] Block* neighbour(const Block& block, const Direction& direction);

  /// Gives every block a zeroed field on the context's device.
  template <class T>
  FieldHandle<T> addField(std::int64_t components = 1, const Cell& ghosts = {0, 0, 0},
                          FieldLayout layout = FieldLayout::Fzyx, bool pitched = true) {
    std::vector<std::shared_ptr<void>> fields;
    for (const Block& block : blocks_) {
      auto field = std::make_shared<Field<T>>(
          context().device, FieldShape{block.box().sizes(), components, ghosts, layout, pitched});
      field->zero(context());
      fields.push_back(std::move(field));
    }
    return {adopt(fields, typeid(T))};
  }

  /// Fills every ghost layer that faces a neighbour, in stream order. Axes without ghosts are left out.
  /// Throws InputError, before copying anything, if a ghost layer is thicker than the neighbouring block.
  /// Between ranks it waits for the stream.
  template <class T>
  void exchangeGhosts(FieldHandle<T> handle, Neighbourhood neighbourhood = Neighbourhood::All,
                      std::optional<Stream> stream = {}) {
    std::vector<detail::RawField> fields;
    for (const Block& block : blocks_) fields.emplace_back(block.field(handle));
    exchange(fields, neighbourhood, stream.value_or(context().stream));
  }

 private:
  std::int64_t adopt(const std::vector<std::shared_ptr<void>>& fields, const std::type_info& elementType);
  void exchange(const std::vector<detail::RawField>& fields, Neighbourhood neighbourhood, Stream stream);
  void copyBetweenOwnBlocks(const ExecutionContext& onStream, const std::vector<detail::RawField>& fields,
                            Neighbourhood neighbourhood);

  ExecutionContext context_;
  detail::Partition partition_;
  CellInterval ownPositions_;
  std::vector<Block> blocks_;
  Buffer<std::byte> packedLayers_;  ///< Those sent to other ranks, then those received.
};

}  // namespace hpp
