#include "field/copy.hpp"

#include <algorithm>

#include "field/for_each_cell.hpp"
#include "hpp/field/field.hpp"

namespace hpp::detail::inline field {
namespace {

template <class Word>
void copyAsWords(const ExecutionContext& context, const RawField& target, const CellInterval& targetCells,
                 const RawField& source, const CellInterval& sourceCells, ComponentRange components) {
  const auto words = static_cast<int>(source.geometry.elementBytes() / sizeof(Word));
  const auto fromCorner = [&](const RawField& field, const Cell& corner) {
    FieldAccessor<Word> accessor{static_cast<Word*>(field.data) +
                                 field.geometry.offset(corner, components.first) * words};
    for (int axis = 0; axis < 4; ++axis) accessor.strides[axis] = field.geometry.stride(axis) * words;
    return accessor;
  };
  forEachCell(context, {{0, 0, 0}, sourceCells.max - sourceCells.min},
              CopyCell<Word>{fromCorner(target, targetCells.min), fromCorner(source, sourceCells.min),
                             components.count, words});
}

/// Host to GPU or back, for equal layouts.
void transfer(Stream stream, const RawField& target, const RawField& source) {
  if constexpr (cudaBuilt) {
    copyRowsOnDevice(target.data, target.geometry.pitchBytes(), source.data, source.geometry.pitchBytes(),
                     source.geometry.rowBytes(), source.geometry.rowCount(), stream);
  }
}

}  // namespace

void copyRegion(const ExecutionContext& context, const RawField& target, const CellInterval& targetCells,
                const RawField& source, const CellInterval& sourceCells, ComponentRange components) {
  if (target.device != context.device || source.device != context.device) {
    throw InputError("a region is copied between fields on the context's device");
  }
  if (targetCells.sizes() != sourceCells.sizes()) throw InputError("the regions to copy differ in size");
  if (!target.geometry.withGhosts().contains(targetCells) ||
      !source.geometry.withGhosts().contains(sourceCells)) {
    throw InputError("a region to copy reaches beyond its field");
  }
  if (components.count < 0) components.count = source.geometry.size(3) - components.first;
  if (components.first < 0 || components.count < 0 ||
      components.first + components.count > std::min(target.geometry.size(3), source.geometry.size(3))) {
    throw InputError("the components to copy are not in both fields");
  }
  if (target.data == source.data && !intersection(targetCells, sourceCells).empty()) {
    throw InputError("the regions to copy overlap");
  }
  if (sourceCells.empty()) return;
  const std::size_t bytes = source.geometry.elementBytes();
  const auto copy = bytes % 8 == 0   ? copyAsWords<std::uint64_t>
                    : bytes % 4 == 0 ? copyAsWords<std::uint32_t>
                                     : copyAsWords<std::uint8_t>;
  copy(context, target, targetCells, source, sourceCells, components);
}

void copyField(const ExecutionContext& context, const RawField& target, const RawField& source) {
  const CellInterval all = source.geometry.withGhosts();
  if (!target.geometry.sameSize(source.geometry) || target.geometry.withGhosts() != all) {
    throw InputError("a field is copied only to one of the same sizes and ghost widths");
  }
  if (target.data == source.data) return;
  if (target.device == source.device) {
    ExecutionContext there = context;
    there.device = source.device;
    return copyRegion(there, target, all, source, all, {});
  }
  if (target.geometry.layout() == source.geometry.layout()) return transfer(context.stream, target, source);

  // The layout changes on the host, so that the GPU needs no spare memory.
  FieldShape shape = (target.device == Device::Cuda ? target : source).geometry.shape();
  shape.pitched = false;
  const FieldGeometry geometry(shape, source.geometry.elementBytes());
  Buffer<char> bytes(Device::Cpu, geometry.rowCount() * static_cast<std::int64_t>(geometry.pitchBytes()));
  const RawField staging(geometry, Device::Cpu, bytes.data());
  copyField(context, staging, source);
  copyField(context, target, staging);
}

}  // namespace hpp::detail::inline field
