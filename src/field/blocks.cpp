#include "hpp/field/blocks.hpp"

#include <fmt/core.h>

#include <atomic>

namespace hpp {
namespace {

/// Shared by all stores, so that a handle from another store is never mistaken for one's own.
std::atomic<std::int64_t> nextFieldId = 0;

/// Every ghost layer in a direction; empty if an axis of that direction has none.
CellInterval allGhosts(const FieldGeometry& field, const Direction& direction) {
  CellInterval region = field.interior();
  for (int axis = 0; axis < 3; ++axis) {
    if (direction[axis] == 0) continue;
    region.min[axis] = direction[axis] < 0 ? -field.ghosts(axis) : field.size(axis);
    region.max[axis] = region.min[axis] + field.ghosts(axis) - 1;
  }
  return region;
}

}  // namespace

void* Block::find(std::int64_t id, const std::type_info& elementType) const {
  for (const Entry& entry : entries_) {
    if (entry.id == id && *entry.elementType == elementType) return entry.field.get();
  }
  throw InputError("this field handle is not from the block's store");
}

BlockStore::BlockStore(const ExecutionContext& context, const Cell& cells, const Cell& blockCounts,
                       const std::array<bool, 3>& periodic)
    : cells_(cells), blockCounts_(blockCounts), periodic_(periodic) {
  double blockCount = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (blockCounts[axis] < 1 || cells[axis] < blockCounts[axis] || cells[axis] > INT32_MAX) {
      throw InputError(fmt::format("cannot cut {} cells along {} into {} blocks", cells[axis], "xyz"[axis],
                                   blockCounts[axis]));
    }
    blockCount *= static_cast<double>(blockCounts[axis]);
  }
  requireMemory(Device::Cpu, blockCount * sizeof(Block), "the list of blocks");
  const CellInterval positions{{0, 0, 0}, blockCounts - Cell{1, 1, 1}};
  for (std::int64_t index = 0; index < positions.count(); ++index) {
    const Cell position = positions.cellAt(index);
    CellInterval box;
    for (int axis = 0; axis < 3; ++axis) {
      box.min[axis] = position[axis] * cells[axis] / blockCounts[axis];
      box.max[axis] = (position[axis] + 1) * cells[axis] / blockCounts[axis] - 1;
    }
    blocks_.push_back(Block(context, position, box));
  }
}

std::size_t BlockStore::indexAt(const Cell& position) const {
  return position[0] + blockCounts_[0] * (position[1] + blockCounts_[1] * position[2]);
}

std::size_t BlockStore::indexOfCell(const Cell& cell) const {
  Cell position;
  for (int axis = 0; axis < 3; ++axis) {
    if (cell[axis] < 0 || cell[axis] >= cells_[axis]) {
      throw InputError(fmt::format("cell ({}, {}, {}) is outside the {} x {} x {} box", cell[0], cell[1],
                                   cell[2], cells_[0], cells_[1], cells_[2]));
    }
    position[axis] = ((cell[axis] + 1) * blockCounts_[axis] - 1) / cells_[axis];
  }
  return indexAt(position);
}

Block* BlockStore::neighbour(const Block& block, const Direction& direction) {
  Cell position;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t count = blockCounts_[axis];
    const std::int64_t unwrapped = block.position()[axis] + direction[axis];
    position[axis] = (unwrapped % count + count) % count;
    if (position[axis] != unwrapped && !periodic_[axis]) return nullptr;
  }
  return &blocks_[indexAt(position)];
}

std::int64_t BlockStore::adopt(const std::vector<std::shared_ptr<void>>& fields,
                               const std::type_info& elementType) {
  const std::int64_t id = nextFieldId++;
  for (std::size_t index = 0; index < size(); ++index) {
    blocks_[index].entries_.push_back({id, &elementType, fields[index]});
  }
  return id;
}

void BlockStore::exchange(const std::vector<detail::RawField>& fields, Neighbourhood neighbourhood,
                          Stream stream) {
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t ghosts = fields.front().geometry.ghosts(axis);
    const std::int64_t thinnest = cells_[axis] / blockCounts_[axis];
    if (ghosts > thinnest && (periodic_[axis] || blockCounts_[axis] > 1)) {
      throw InputError(fmt::format("{} ghost layers along {} cannot be filled from a block of {} cells",
                                   ghosts, "xyz"[axis], thinnest));
    }
  }
  ExecutionContext onStream = context();
  onStream.stream = stream;
  for (const Direction& direction : directions(neighbourhood)) {
    for (std::size_t index = 0; index < size(); ++index) {
      const detail::RawField& receiver = fields[index];
      const CellInterval ghosts = allGhosts(receiver.geometry, direction);
      const Block* other = neighbour(blocks_[index], direction);
      if (ghosts.empty() || other == nullptr) continue;
      const detail::RawField& sender = fields[indexAt(other->position())];
      Cell toSender{0, 0, 0};
      for (int axis = 0; axis < 3; ++axis) {
        if (direction[axis] < 0) toSender[axis] = sender.geometry.size(axis);
        if (direction[axis] > 0) toSender[axis] = -receiver.geometry.size(axis);
      }
      detail::copyRegion(onStream, receiver, ghosts, sender, ghosts.shifted(toSender), {});
    }
  }
}

}  // namespace hpp
