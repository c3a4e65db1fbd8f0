#include "io/formats/sample_axes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/quaternion_of_matrix.hpp"
#include "hpp/core/error.hpp"
#include "io/formats/readers.hpp"

namespace hpp::detail::inline io {
namespace {

/// The cosine that two directions at right angles may have, when they are typed with three digits.
constexpr double squareTolerance = 2e-3;

Vector3<double> unitVector(const Vector3<double>& direction, std::string_view key) {
  if (!std::isnormal(norm(direction))) throw InputError(fmt::format("{} must be a direction, not zero", key));
  return normalized(direction);
}

Quaternion<double> turnToDirections(const TextureOptions& options) {
  const std::optional<Vector3<double>> given[] = {options.rd, options.td, options.nd};
  constexpr const char* keys[] = {"rd", "td", "nd"};
  for (int first = 0; first < 3; ++first) {
    const int second = (first + 1) % 3;
    const int third = (first + 2) % 3;
    if (!given[first] || !given[second]) continue;
    Matrix3<double> axes{};
    axes[first] = unitVector(given[first].value_or(Vector3<double>{}), keys[first]);
    axes[second] = unitVector(given[second].value_or(Vector3<double>{}), keys[second]);
    if (std::abs(dot(axes[first], axes[second])) > squareTolerance)
      throw InputError(fmt::format("{} and {} must be at right angles", keys[first], keys[second]));
    axes[third] = normalized(cross(axes[first], axes[second]));
    axes[second] = cross(axes[third], axes[first]);
    if (norm(unitVector(given[third].value_or(axes[third]), keys[third]) - axes[third]) > 2 * squareTolerance)
      throw InputError("rd, td and nd must be at right angles and right-handed; give just two of them");
    return toQuaternion(axes);
  }
  throw InputError("one direction does not fix the sample's axes; give two of rd, td and nd");
}

}  // namespace

std::optional<Quaternion<double>> sampleTurn(const TextureOptions& options) {
  const bool byDirections = options.rd || options.td || options.nd;
  if (byDirections && options.rotate)
    throw InputError("give either rotate, or two of rd, td and nd; not both");
  if (byDirections) return turnToDirections(options);
  if (!options.rotate) return {};
  if (!(std::abs(options.rotate->angle) <= 2 * pi + 1e-9))
    throw InputError("the angle of rotate must be from -360 to 360 degrees");
  return fromRotationVector(options.rotate->angle * unitVector(options.rotate->axis, "the axis of rotate"));
}

std::string describeTurn(const Quaternion<double>& turn) {
  Matrix3<double> axes = rotationMatrix(turn);
  for (auto& axis : axes.values) {
    for (double& value : axis.values) value = std::round(value * 1e4) / 1e4 + 0.0;  // Never -0.
  }
  return fmt::format("sample axes turned, so that the former [{:g}] is RD (x) and [{:g}] is ND (z)",
                     fmt::join(axes[0].values, " "), fmt::join(axes[2].values, " "));
}

std::optional<VoxelGrid> turnedGrid(const VoxelGrid& grid, const Quaternion<double>& turn) {
  const GridGeometry& old = grid.geometry;
  const Vector3<std::int64_t> oldStrides{1, old.cells[0], old.cells[0] * old.cells[1]};
  const Matrix3<double> matrix = rotationMatrix(turn);
  VoxelGrid turned{{}, {}, grid.source, grid.lengthsAreKnown};
  GridGeometry& geometry = turned.geometry;
  // A step along a new axis moves this far among the old cells, from the one that becomes the first.
  Vector3<std::int64_t> strides{};
  std::int64_t first = 0;
  for (int axis = 0; axis < 3; ++axis) {
    int from = 0;
    while (from < 3 && std::abs(matrix[axis][from]) < 1 - 1e-9) ++from;
    if (from == 3) return {};
    const bool reversed = matrix[axis][from] < 0;
    geometry.cells[axis] = old.cells[from];
    geometry.spacing[axis] = old.spacing[from];
    geometry.origin[axis] = reversed
                                ? -old.origin[from] - static_cast<double>(old.cells[from]) * old.spacing[from]
                                : old.origin[from];
    strides[axis] = reversed ? -oldStrides[from] : oldStrides[from];
    if (reversed) first += (old.cells[from] - 1) * oldStrides[from];
  }
  turned.material.reserve(grid.material.size());
  for (std::int64_t k = 0; k < geometry.cells[2]; ++k) {
    for (std::int64_t j = 0; j < geometry.cells[1]; ++j) {
      for (std::int64_t i = 0; i < geometry.cells[0]; ++i)
        turned.material.push_back(grid.material[first + i * strides[0] + j * strides[1] + k * strides[2]]);
    }
  }
  return turned;
}

}  // namespace hpp::detail::inline io
