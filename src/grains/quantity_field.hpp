// A quantity of the crystals' state, as a field on a grid.
#pragma once

#include <numeric>

#include "grains/cell_list.hpp"
#include "grains/store.hpp"

namespace hpp::detail::inline grains {

/// Writes it into the cells of one phase, if the phase has it. `field` covers this rank's slab.
template <class T>
void writeQuantity(const GrainStore<T>& store, const CrystalLayout& layout, const CellList& cells,
                   std::string_view name, std::span<float> field) {
  const auto quantity = std::ranges::find(layout.quantities, name, &StateQuantity::name);
  if (quantity == layout.quantities.end()) return;
  forEachPiece({0, store.count()}, 1 << 15, [&](const Share& grains) {
    const std::vector<T> rows = store.read(grains, quantity->first, quantity->count);
    const std::vector<std::int64_t> places = cells.cellsOf(grains);
    for (std::int64_t at = 0; at < grains.count; ++at) {
      const T* own = &rows[at * quantity->count];
      field[places[at]] =
          static_cast<float>(std::min(std::accumulate(own, own + quantity->count, 0.0), quantity->highest));
    }
  });
}

}  // namespace hpp::detail::inline grains
