#include "hpp/field/blocks.hpp"

#include <fmt/format.h>

#include <atomic>

#include "field/borders.hpp"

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

/// Copies all components of some cells to or from an array that holds nothing else.
void copyPacked(const ExecutionContext& context, const detail::RawField& field, const CellInterval& cells,
                std::byte* array, bool toField) {
  const FieldGeometry geometry({cells.sizes(), field.geometry.size(3), {0, 0, 0}, FieldLayout::Fzyx, false},
                               field.geometry.elementBytes());
  const detail::RawField packed(geometry, field.device, array);
  if (toField) return detail::copyRegion(context, field, cells, packed, geometry.interior(), {});
  detail::copyRegion(context, packed, geometry.interior(), field, cells, {});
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
    : context_(context),
      partition_(cells, blockCounts, periodic, context.rankCount()),
      ownPositions_(partition_.blocksOfRank(context.rank())) {
  const Vector3<double> counts = cast<double>(ownPositions_.sizes());
  detail::failTogether(context, [&] {
    requireMemory(Device::Cpu, counts[0] * counts[1] * counts[2] * sizeof(Block), "the list of blocks");
  });
  for (std::int64_t index = 0; index < ownPositions_.count(); ++index) {
    const Cell position = ownPositions_.cellAt(index);
    blocks_.push_back(Block(context.alone(), position, partition_.cellsOfBlock(position)));
  }
}

std::size_t BlockStore::indexOfCell(const Cell& cell) const {
  const Cell position = partition_.blockOfCell(cell);
  if (!ownPositions_.contains(position)) {
    throw InputError(fmt::format("cell ({}, {}, {}) is on rank {}, not on rank {}", cell[0], cell[1], cell[2],
                                 rankOfCell(cell), context_.rank()));
  }
  return detail::indexIn(ownPositions_, position);
}

Block* BlockStore::neighbour(const Block& block, const Direction& direction) {
  const std::optional<Cell> position = partition_.neighbour(block.position(), direction);
  if (!position || !ownPositions_.contains(*position)) return nullptr;
  return &blocks_[detail::indexIn(ownPositions_, *position)];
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
  if (fields.empty()) return;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t ghosts = fields.front().geometry.ghosts(axis);
    const std::int64_t thinnest = cells()[axis] / blockCounts()[axis];
    if (ghosts > thinnest && (partition_.periodic[axis] || blockCounts()[axis] > 1)) {
      throw InputError(fmt::format("{} ghost layers along {} cannot be filled from a block of {} cells",
                                   ghosts, "xyz"[axis], thinnest));
    }
  }
  ExecutionContext onStream = context();
  onStream.stream = stream;
  const detail::Borders borders(*this, neighbourhood, [&](std::size_t block, const Direction& direction) {
    const FieldGeometry& field = fields[block].geometry;
    return allGhosts(field, direction).count() * field.size(3) *
           static_cast<std::int64_t>(field.elementBytes());
  });
  if (borders.bytes() == 0) return copyBetweenOwnBlocks(onStream, fields, neighbourhood);

  if (packedLayers_.size() < 2 * borders.bytes()) packedLayers_ = {onStream.device, 2 * borders.bytes()};
  std::byte* const sent = packedLayers_.data();
  std::byte* const received = sent + borders.bytes();
  for (const detail::Border& border : borders.innerLayers()) {
    const detail::RawField& field = fields[border.block];
    Cell inwards;
    for (int axis = 0; axis < 3; ++axis)
      inwards[axis] = -border.direction[axis] * field.geometry.ghosts(axis);
    copyPacked(onStream, field, allGhosts(field.geometry, border.direction).shifted(inwards),
               sent + border.offset, false);
  }
  const auto pending = borders.begin(onStream, sent, received);
  copyBetweenOwnBlocks(onStream, fields, neighbourhood);
  pending->finish();
  for (const detail::Border& border : borders.ghostLayers()) {
    const detail::RawField& field = fields[border.block];
    copyPacked(onStream, field, allGhosts(field.geometry, border.direction), received + border.offset, true);
  }
  // The next exchange may be on another stream.
  onStream.synchronize();
}

void BlockStore::copyBetweenOwnBlocks(const ExecutionContext& onStream,
                                      const std::vector<detail::RawField>& fields,
                                      Neighbourhood neighbourhood) {
  for (const Direction& direction : directions(neighbourhood)) {
    for (std::size_t index = 0; index < size(); ++index) {
      const detail::RawField& receiver = fields[index];
      const CellInterval ghosts = allGhosts(receiver.geometry, direction);
      const Block* other = neighbour(blocks_[index], direction);
      if (ghosts.empty() || other == nullptr) continue;
      const detail::RawField& sender = fields[other - blocks_.data()];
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
