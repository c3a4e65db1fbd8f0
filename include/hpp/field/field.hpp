// Three-dimensional fields with components and ghost layers, in host or GPU memory.
#pragma once

#include <utility>

#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"
#include "hpp/field/accessor.hpp"
#include "hpp/field/geometry.hpp"

namespace hpp {

/// Owns uninitialised values on a device that is chosen at run time, so that one code path serves both.
template <class T>
class Field : public FieldGeometry {
 public:
  Field(Device device, const FieldShape& shape)
      : FieldGeometry(shape, sizeof(T)), storage_(device, leadingPadding() + allocatedSize()) {}

  [[nodiscard]] Device device() const { return storage_.device(); }

  /// The first stored value: component 0 of the lowest ghost cell.
  [[nodiscard]] T* data() { return storage_.data() + leadingPadding(); }
  [[nodiscard]] const T* data() const { return storage_.data() + leadingPadding(); }

  [[nodiscard]] T* address(const Cell& cell, std::int64_t component = 0) {
    return data() + offset(cell, component);
  }
  [[nodiscard]] const T* address(const Cell& cell, std::int64_t component = 0) const {
    return data() + offset(cell, component);
  }

  [[nodiscard]] FieldAccessor<T> accessor() { return {address({0, 0, 0}), strides()}; }
  [[nodiscard]] FieldAccessor<const T> accessor() const { return {address({0, 0, 0}), strides()}; }

  /// Sets every byte to zero, ghosts and padding included. The context must be on this field's device.
  void zero(const ExecutionContext& context) {
    if (context.device != device()) throw InputError("the field is not on the context's device");
    storage_.zero(context);
  }

  /// The same shape, layout and device, with parity 0.
  [[nodiscard]] Field cloneUninitialised() const { return Field(device(), shape()); }

  /// Takes constant time. Each field keeps its parity.
  void swapStorage(Field& other) {
    if (!sameAllocation(other) || device() != other.device()) {
      throw InputError("only fields of the same shape, layout and device can be swapped");
    }
    std::swap(storage_, other.storage_);
  }

  /// One bit for schemes that alternate between even and odd steps. It starts at 0.
  [[nodiscard]] int parity() const { return parity_; }
  [[nodiscard]] int nextParity() const { return parity_ ^ 1; }
  [[nodiscard]] bool isEvenStep() const { return parity_ == 0; }
  int advanceParity() { return parity_ ^= 1; }

  /// The same storage, not the same values.
  bool operator==(const Field& other) const { return storage_.data() == other.storage_.data(); }

 private:
  [[nodiscard]] Vector<std::int64_t, 4> strides() const {
    return {stride(0), stride(1), stride(2), stride(3)};
  }

  Buffer<T> storage_;
  int parity_ = 0;
};

/// A Field that is known to be in GPU memory.
template <class T>
class GPUField : public Field<T> {
 public:
  explicit GPUField(const FieldShape& shape) : Field<T>(Device::Cuda, shape) {}
  GPUField(std::int64_t nx, std::int64_t ny, std::int64_t nz, std::int64_t components, std::int64_t ghosts,
           FieldLayout layout = FieldLayout::Fzyx, bool pitched = true)
      : GPUField({{nx, ny, nz}, components, {ghosts, ghosts, ghosts}, layout, pitched}) {}

  [[nodiscard]] GPUField cloneUninitialised() const { return GPUField(this->shape()); }
};

/// A Field that is known to be in host memory, so that its values can be used directly.
template <class T>
class HostField : public Field<T> {
 public:
  explicit HostField(const FieldShape& shape) : Field<T>(Device::Cpu, shape) {}
  HostField(std::int64_t nx, std::int64_t ny, std::int64_t nz, std::int64_t components, std::int64_t ghosts,
            FieldLayout layout = FieldLayout::Fzyx, bool pitched = true)
      : HostField({{nx, ny, nz}, components, {ghosts, ghosts, ghosts}, layout, pitched}) {}

  [[nodiscard]] HostField cloneUninitialised() const { return HostField(this->shape()); }

  /// Convenient but slow; a loop that matters should take an accessor().
  T& operator()(const Cell& cell, std::int64_t component = 0) { return *this->address(cell, component); }
  const T& operator()(const Cell& cell, std::int64_t component = 0) const {
    return *this->address(cell, component);
  }
};

/// Components first to first + count - 1; a negative count means all from `first` on.
struct ComponentRange {
  std::int64_t first = 0;
  std::int64_t count = -1;
};

namespace detail::inline field {
/// A field without its element type, so that one compiled copy serves every type.
struct RawField {
  RawField(const FieldGeometry& itsGeometry, Device itsDevice, void* firstValue)
      : geometry(itsGeometry), device(itsDevice), data(firstValue) {}
  template <class T>
  RawField(const Field<T>& field) : RawField(field, field.device(), const_cast<T*>(field.data())) {}

  const FieldGeometry& geometry;
  Device device;
  void* data;
};

void copyRegion(const ExecutionContext& context, const RawField& target, const CellInterval& targetCells,
                const RawField& source, const CellInterval& sourceCells, ComponentRange components);
void copyField(const ExecutionContext& context, const RawField& target, const RawField& source);
}  // namespace detail::inline field

/// Copies between equal boxes of two fields on the context's device, in stream order. The layouts may
/// differ. The fields may be the same one if the boxes do not overlap.
template <class T>
void copyRegion(const ExecutionContext& context, Field<T>& target, const CellInterval& targetCells,
                const Field<T>& source, const CellInterval& sourceCells, ComponentRange components = {}) {
  detail::copyRegion(context, target, targetCells, source, sourceCells, components);
}

/// Copies all values, ghosts included, between fields of equal sizes and ghost widths. Pitch, layout and
/// device may differ. A copy that involves host memory has ended on return.
template <class T>
void copyField(const ExecutionContext& context, Field<T>& target, const Field<T>& source) {
  detail::copyField(context, target, source);
}

/// An unpitched host copy, ghosts included.
template <class T>
HostField<T> toHost(const ExecutionContext& context, const Field<T>& field) {
  FieldShape shape = field.shape();
  shape.pitched = false;
  HostField<T> copy(shape);
  copyField<T>(context, copy, field);
  return copy;
}

}  // namespace hpp
