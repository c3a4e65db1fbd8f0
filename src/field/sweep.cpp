#include "hpp/field/sweep.hpp"

#include <fmt/format.h>

namespace hpp::detail::inline field {

CellInterval sweptCells(const Block& block, const FieldGeometry& field, const CellInterval& global,
                        std::int64_t ghosts, const Cell& reach) {
  if (ghosts < 0) throw InputError(fmt::format("a sweep cannot cover {} ghost layers", ghosts));
  const CellInterval cells = block.toLocal(intersection(global, block.box().grown({ghosts, ghosts, ghosts})));
  if (!cells.empty() && !field.withGhosts().contains(cells.grown(reach))) {
    throw InputError("the sweep's stencil would read beyond the field's ghost layers");
  }
  return cells;
}

bool mergeScratch(const ExecutionContext& context, const RawField& field, const RawField& scratch,
                  const std::vector<CellInterval>& written) {
  std::vector<CellInterval> untouched{field.geometry.withGhosts()};
  for (const CellInterval& hole : written) {
    std::vector<CellInterval> rest;
    for (const CellInterval& box : untouched) {
      for (const CellInterval& piece : difference(box, hole)) rest.push_back(piece);
    }
    untouched = std::move(rest);
  }
  std::int64_t untouchedCells = 0;
  for (const CellInterval& box : untouched) untouchedCells += box.count();
  const bool intoScratch = 2 * untouchedCells < field.geometry.withGhosts().count();
  for (const CellInterval& box : intoScratch ? untouched : written) {
    copyRegion(context, intoScratch ? scratch : field, box, intoScratch ? field : scratch, box, {});
  }
  return intoScratch;
}

}  // namespace hpp::detail::inline field
