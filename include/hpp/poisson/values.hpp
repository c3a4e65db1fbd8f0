// One scalar for each cell, wherever the caller keeps it.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "hpp/field/field.hpp"

namespace hpp {

namespace detail::inline poisson {
/// What can be checked about an argument's storage.
struct ValuesExtent {
  std::int64_t count = 0;
  std::optional<Cell> cells{};
  std::optional<Device> device{};

  /// Throws InputError, naming `what`, unless this is that many cells on that device.
  void require(Device wantedDevice, const Cell& wantedCells, std::string_view what) const;
};

/// The component of a field that holds the scalar. Throws InputError if it is missing or ambiguous.
std::int64_t scalarComponent(const FieldGeometry& field, std::optional<std::int64_t> component);
}  // namespace detail::inline poisson

/// An argument type that owns nothing. It converts from a Field, whose ghosts are neither read nor written,
/// and from an array in which x runs fastest. A span must be on the device that uses it.
template <class T>
class GridValues {
  using Value = std::remove_const_t<T>;
  template <class Container>
  using Reference = std::conditional_t<std::is_const_v<T>, const Container&, Container&>;

 public:
  GridValues(std::span<T> values) : accessor_{values.data()}, extent_{std::ssize(values)} {}
  GridValues(Reference<std::vector<Value>> values)
      : accessor_{values.data()}, extent_{std::ssize(values), {}, Device::Cpu} {}
  GridValues(Reference<Buffer<Value>> values)
      : accessor_{values.data()}, extent_{values.size(), {}, values.device()} {}

  /// A field of several components needs `component`.
  GridValues(Reference<Field<Value>> field, std::optional<std::int64_t> component = {})
      : accessor_(field.accessor()), extent_{field.interior().count(), field.shape().cells, field.device()} {
    accessor_.origin = field.address({0, 0, 0}, detail::scalarComponent(field, component));
  }

  /// Throws InputError, naming `what`, for another shape or device.
  [[nodiscard]] FieldAccessor<T> accessor(Device device, const Cell& cells, std::string_view what) const {
    extent_.require(device, cells, what);
    return extent_.cells ? accessor_
                         : FieldAccessor<T>{accessor_.origin, {1, cells[0], cells[0] * cells[1], 0}};
  }

 private:
  FieldAccessor<T> accessor_;
  detail::ValuesExtent extent_;
};

}  // namespace hpp
