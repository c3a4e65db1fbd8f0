#include "lb/gather.hpp"

#include <algorithm>

#include "core/ranks.hpp"

namespace hpp::detail::inline lb {
namespace {

/// The largest box that a run starts with: whole planes, whole rows or part of a row.
CellInterval leadingBox(const NodeSelection& run) {
  if (run.count == 0) return {};
  const Cell start = run.box.cellAt(run.first);
  CellInterval box{start, start};
  for (int axis = 0; axis < 3; ++axis) {
    box.max[axis] = std::min(run.box.max[axis], start[axis] + run.count / box.count() - 1);
    if (box.size(axis) < run.box.size(axis)) break;
  }
  return box;
}

/// Puts together a box from its parts on each rank, which lie in `parts` in rank order.
std::vector<std::byte> assemble(const BlockStore& blocks, const CellInterval& box, std::size_t nodeBytes,
                                const std::vector<std::byte>& parts) {
  std::vector<std::byte> whole(parts.size());
  const std::byte* next = parts.data();
  for (int rank = 0; rank < blocks.context().rankCount(); ++rank) {
    const CellInterval part = intersection(box, blocks.partition().cellsOfRank(rank));
    const std::size_t rowBytes = part.size(0) * nodeBytes;
    for (std::int64_t at = 0; at < part.count(); at += part.size(0), next += rowBytes)
      std::copy_n(next, rowBytes, &whole[indexIn(box, part.cellAt(at)) * nodeBytes]);
  }
  return whole;
}

}  // namespace

void gatherNodes(const BlockStore& blocks, const NodeSelection& nodes, std::size_t nodeBytes, void* values,
                 const std::function<void(const NodeSelection&, void*)>& stage,
                 const std::function<void()>& check) {
  const ExecutionContext& context = blocks.context();
  const CellInterval own = blocks.ownCells();
  const std::int64_t mostStaged = context.rankCount() == 1 ? nodes.count : own.count();
  Buffer<std::byte> staged(context.device, std::min(mostStaged, nodesPerChunk) * nodeBytes);
  auto* const target = static_cast<std::byte*>(values);
  for (std::int64_t done = 0; onAnyRank(context, done < nodes.count);) {
    const NodeSelection chunk = nodes.part(done, nodesPerChunk);
    if (context.rankCount() == 1) {
      stage(chunk, staged.data());
      check();
      copyBytes(context, target + done * nodeBytes, staged.data(), chunk.count * nodeBytes);
      done += chunk.count;
      continue;
    }
    const CellInterval box = leadingBox(chunk);
    std::vector<std::vector<std::byte>> parcels;
    for (const CellInterval& wanted : gatherToAll<CellInterval>(context, {box})) {
      const NodeSelection part{intersection(wanted, own)};
      stage(part, staged.data());
      parcels.push_back(staged.toHost(context, part.count * nodeBytes));
    }
    check();
    const std::vector<std::byte> whole = assemble(blocks, box, nodeBytes, deliver(context, parcels));
    copyBytes(context, target + done * nodeBytes, whole.data(), whole.size());
    done += box.count();
  }
  context.synchronize();
}

}  // namespace hpp::detail::inline lb
