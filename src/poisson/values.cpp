#include "hpp/poisson/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace hpp::detail::inline poisson {

void ValuesExtent::require(Device wantedDevice, const Cell& wantedCells, std::string_view what) const {
  if (cells ? *cells != wantedCells : count != wantedCells[0] * wantedCells[1] * wantedCells[2]) {
    throw InputError(
        fmt::format("{} has the wrong shape: {} values, where {} are needed", what,
                    cells ? fmt::to_string(fmt::join(cells->values, " x ")) : fmt::to_string(count),
                    fmt::join(wantedCells.values, " x ")));
  }
  if (device && *device != wantedDevice) {
    throw InputError(
        fmt::format("{} is on the device {}, and is needed on {}", what, name(*device), name(wantedDevice)));
  }
}

std::int64_t scalarComponent(const FieldGeometry& field, std::optional<std::int64_t> component) {
  const std::int64_t count = field.shape().components;
  if (component ? *component < 0 || *component >= count : count != 1) {
    throw InputError(fmt::format("name one of the field's components, from 0 to {}", count - 1));
  }
  return component.value_or(0);
}

}  // namespace hpp::detail::inline poisson
