#include "field/borders.hpp"

#include <algorithm>
#include <tuple>

namespace hpp::detail::inline field {
namespace {

/// Both ranks order their common borders by the block that has the ghosts, and the direction from that.
std::vector<Border> packed(std::vector<Border> borders, const BlockStore& store, bool ghosts) {
  const Partition& partition = store.partition();
  std::ranges::sort(borders, {}, [&](const Border& border) {
    const Cell& own = store[border.block].position();
    const Cell holder = ghosts ? own : partition.neighbour(own, border.direction).value();
    const Direction outwards = ghosts ? border.direction : opposite(border.direction);
    return std::tuple(border.rank, indexIn(allCells(partition.blocks), holder), outwards[0], outwards[1],
                      outwards[2]);
  });
  std::int64_t next = 0;
  for (Border& border : borders) border.offset = std::exchange(next, next + border.bytes);
  return borders;
}

template <class Message, class Byte>
std::vector<Message> messagesOf(const std::vector<Border>& borders, Byte* array) {
  std::vector<Message> messages;
  for (const Border& border : borders) {
    if (messages.empty() || messages.back().rank != border.rank)
      messages.push_back({border.rank, array + border.offset, 0});
    messages.back().bytes += border.bytes;
  }
  return messages;
}

}  // namespace

Borders::Borders(const BlockStore& store, Neighbourhood neighbourhood,
                 const std::function<std::int64_t(std::size_t, const Direction&)>& bytesAt) {
  if (store.context().rankCount() == 1) return;
  std::vector<Border> borders;
  for (const Direction& direction : directions(neighbourhood)) {
    for (std::size_t block = 0; block < store.size(); ++block) {
      const std::optional<Cell> other = store.partition().neighbour(store[block].position(), direction);
      if (!other) continue;
      const int rank = store.partition().rankOfBlock(*other);
      if (rank == store.context().rank()) continue;
      if (const std::int64_t bytes = bytesAt(block, direction); bytes > 0)
        borders.push_back({block, direction, rank, 0, bytes});
    }
  }
  ghostLayers_ = packed(borders, store, true);
  innerLayers_ = packed(borders, store, false);
}

std::unique_ptr<Exchange> Borders::begin(const ExecutionContext& context, const std::byte* sent,
                                         std::byte* received, bool toOwners) const {
  return beginExchange(context, messagesOf<Outgoing>(toOwners ? ghostLayers_ : innerLayers_, sent),
                       messagesOf<Incoming>(toOwners ? innerLayers_ : ghostLayers_, received));
}

}  // namespace hpp::detail::inline field
