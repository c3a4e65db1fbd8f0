// Element access to a field from host loops and CUDA kernels.
#pragma once

#include <concepts>
#include <cstdint>

#include "hpp/field/cells.hpp"

namespace hpp {

/// Passed by value; owns and checks nothing. Valid on the field's device until the field is swapped or freed.
template <class T>
struct FieldAccessor {
  T* origin = nullptr;                ///< Component 0 of cell (0, 0, 0).
  Vector<std::int64_t, 4> strides{};  ///< Along x, y, z and the component, in elements.

  [[nodiscard]] HPP_HD std::int64_t offset(const Cell& cell, std::int64_t component = 0) const {
    return cell[0] * strides[0] + cell[1] * strides[1] + cell[2] * strides[2] + component * strides[3];
  }

  HPP_HD T& operator()(const Cell& cell, std::int64_t component = 0) const {
    return origin[offset(cell, component)];
  }

  HPP_HD T& operator()(std::int64_t x, std::int64_t y, std::int64_t z, std::int64_t component = 0) const {
    return origin[offset({x, y, z}, component)];
  }

  /// To a read-only accessor.
  template <std::same_as<const T> Constant>
  HPP_HD operator FieldAccessor<Constant>() const {
    return {origin, strides};
  }
};

}  // namespace hpp
