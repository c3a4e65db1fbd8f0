// Where a rank's blocks meet those of other ranks, and the messages that cross there.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "core/ranks.hpp"
#include "hpp/field/blocks.hpp"

namespace hpp::detail::inline field {

/// A face, edge or corner of one of this rank's blocks, and the place of its values in a packed array.
struct Border {
  std::size_t block;
  Direction direction;
  int rank;  ///< Of the block on the other side.
  std::int64_t offset;
  std::int64_t bytes;
};

/// Each border has two layers: ghosts outside it, and the interior cells of which the other side has ghosts.
/// Either kind is packed into one array, in such an order that one message serves each pair of ranks.
class Borders {
 public:
  /// bytesAt(block, direction) must be the same from both sides. A border with none is left out.
  Borders(const BlockStore& store, Neighbourhood neighbourhood,
          const std::function<std::int64_t(std::size_t, const Direction&)>& bytesAt);

  [[nodiscard]] const std::vector<Border>& ghostLayers() const { return ghostLayers_; }
  [[nodiscard]] const std::vector<Border>& innerLayers() const { return innerLayers_; }

  /// Of either array.
  [[nodiscard]] std::int64_t bytes() const {
    return ghostLayers_.empty() ? 0 : ghostLayers_.back().offset + ghostLayers_.back().bytes;
  }

  /// Sends packed inner layers and receives packed ghost layers or, with `toOwners`, the reverse.
  [[nodiscard]] std::unique_ptr<Exchange> begin(const ExecutionContext& context, const std::byte* sent,
                                                std::byte* received, bool toOwners = false) const;

 private:
  std::vector<Border> ghostLayers_;
  std::vector<Border> innerLayers_;
};

}  // namespace hpp::detail::inline field
