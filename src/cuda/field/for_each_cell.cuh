// The CUDA half of forEachCell().
#pragma once

#include "hpp/field/launch.cuh"

namespace hpp::detail::inline field {

template <class Body>
void forEachCellOnDevice(Stream stream, const CellInterval& cells, const Body& body) {
  launchOnCells(stream, cells, body);
}

}  // namespace hpp::detail::inline field

#define HPP_DEVICE_CELL_LOOP(...) \
  template void forEachCellOnDevice(Stream, const CellInterval&, const __VA_ARGS__&)
