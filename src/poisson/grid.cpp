#include "hpp/poisson/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "hpp/core/error.hpp"
#include "poisson/discretisation.hpp"

namespace hpp {
namespace {

/// Keeps an index along one axis, doubled for mixed ends, within an int.
constexpr std::int64_t maxCellsPerAxis = std::int64_t{1} << 28;

std::optional<Boundary> boundaryNamed(std::string_view word) {
  if (word == "P" || word == "0") return Boundary::Periodic;
  if (word == "N" || word == "1") return Boundary::Neumann;
  if (word == "D") return Boundary::Dirichlet;
  if (word == "ND") return Boundary::NeumannDirichlet;
  if (word == "DN") return Boundary::DirichletNeumann;
  return {};
}

void requireStretching(const PoissonGrid& grid, const CosineStretching& stretching) {
  // The rounding error of a solve grows as the square of the ratio.
  constexpr double maxRatio = 1000;
  if (!(stretching.ratio >= 1 && stretching.ratio <= maxRatio)) {
    throw InputError(
        fmt::format("the stretching ratio must be from 1 to {:g}, not {}", maxRatio, stretching.ratio));
  }
  if (grid.boundaries[1] != Boundary::Neumann) {
    throw InputError("cosine stretching needs Neumann walls along y; stretching by faces takes any boundary");
  }
}

void requireStretching(const PoissonGrid& grid, const FaceStretching& stretching) {
  const std::vector<double>& faces = stretching.faces;
  if (grid.scheme != PoissonScheme::Fd2) {
    throw InputError("stretching by faces needs the scheme fd2; cosine stretching takes any scheme");
  }
  if (std::ssize(faces) != grid.cells[1] + 1) {
    throw InputError(fmt::format("{} cells along y need {} faces, not {}", grid.cells[1], grid.cells[1] + 1,
                                 faces.size()));
  }
  for (std::size_t j = 1; j < faces.size(); ++j) {
    if (!(faces[j] > faces[j - 1])) {
      throw InputError(
          fmt::format("faces must increase, but face {} is {} after {}", j, faces[j], faces[j - 1]));
    }
  }
  constexpr double rounding = 1e-12;
  if (std::abs(faces.front()) > rounding || std::abs(faces.back() - 1) > rounding) {
    throw InputError(fmt::format("faces are fractions of the length and run from 0 to 1, not from {} to {}",
                                 faces.front(), faces.back()));
  }
}

void requireStretching(const PoissonGrid& /*grid*/, std::monostate /*uniform*/) {}

}  // namespace

Boundaries parseBoundaries(std::string_view code) {
  const bool commas = code.find(',') != std::string_view::npos;
  Boundaries boundaries{};
  std::string_view rest = code;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string_view word = axis == 2 ? rest : rest.substr(0, commas ? rest.find(',') : 1);
    const auto boundary = boundaryNamed(word);
    if (!boundary || (!commas && word.size() > 1)) {
      throw InputError(
          fmt::format("bad boundary code \"{}\": give P, N or D for each of x, y and z, as in PND, or P,ND,D "
                      "for mixed ends",
                      code));
    }
    boundaries[axis] = *boundary;
    rest.remove_prefix(std::min(rest.size(), word.size() + (commas ? 1 : 0)));
  }
  return boundaries;
}

PoissonScheme parsePoissonScheme(std::string_view name) {
  if (name == "fd2") return PoissonScheme::Fd2;
  if (name == "c6") return PoissonScheme::C6;
  if (name == "c6i") return PoissonScheme::C6i;
  throw InputError(fmt::format("unknown scheme \"{}\"; choose fd2, c6 or c6i", name));
}

double CosineStretching::position(double s) const {
  const double halfSpan = detail::CosineSlope(*this).waves * pi / 2;
  const double squeeze = std::pow(ratio, fine == Fine::InTheMiddle ? -0.5 : 0.5);
  return std::atan2(std::sin(halfSpan * s), squeeze * std::cos(halfSpan * s)) / halfSpan;
}

void PoissonGrid::validate() const {
  for (int axis = 0; axis < 3; ++axis) {
    if (cells[axis] < 1 || cells[axis] > maxCellsPerAxis) {
      throw InputError(fmt::format("the number of cells along {} must be from 1 to {}, not {}", "xyz"[axis],
                                   maxCellsPerAxis, cells[axis]));
    }
  }
  if (const Vector3<double> n = cast<double>(cells); n[0] * n[1] * n[2] > 0x1p50) {
    throw InputError(fmt::format("a grid of {} x {} x {} cells is too large", cells[0], cells[1], cells[2]));
  }
  detail::requireLengths(lengths);
  std::visit([this](const auto& stretching) { requireStretching(*this, stretching); }, stretchingOfY);
}

std::vector<double> PoissonGrid::centres(int axis) const {
  detail::requireAxis(axis);
  validate();
  const auto* cosine = axis == 1 ? std::get_if<CosineStretching>(&stretchingOfY) : nullptr;
  const auto* given = axis == 1 ? std::get_if<FaceStretching>(&stretchingOfY) : nullptr;
  std::vector<double> positions(cells[axis]);
  for (std::int64_t j = 0; j < cells[axis]; ++j) {
    double fraction = (static_cast<double>(j) + 0.5) / static_cast<double>(cells[axis]);
    if (cosine != nullptr) fraction = cosine->position(fraction);
    if (given != nullptr) fraction = (given->faces[j] + given->faces[j + 1]) / 2;
    positions[j] = lengths[axis] * fraction;
  }
  return positions;
}

namespace detail::inline poisson {

CosineSlope::CosineSlope(const CosineStretching& stretching)
    : mean((stretching.ratio + 1) / (2 * std::sqrt(stretching.ratio))),
      ripple((stretching.ratio - 1) / (4 * std::sqrt(stretching.ratio))),
      waves(stretching.fine == CosineStretching::Fine::AtLowWall ? 1 : 2) {
  if (stretching.fine == CosineStretching::Fine::InTheMiddle) ripple = -ripple;
}

AxisMetric::AxisMetric(const PoissonGrid& grid, int axis)
    : atCentres(grid.cells[axis], 1), atFaces(grid.cells[axis] + 1, 1) {
  if (axis != 1) return;
  const std::int64_t n = grid.cells[1];
  const auto count = static_cast<double>(n);
  if (const auto* cosine = std::get_if<CosineStretching>(&grid.stretchingOfY)) {
    const CosineSlope slope(*cosine);
    for (std::int64_t j = 0; j < n; ++j) atCentres[j] = slope((static_cast<double>(j) + 0.5) / count);
    for (std::int64_t j = 0; j <= n; ++j) atFaces[j] = slope(static_cast<double>(j) / count);
  } else if (const auto* given = std::get_if<FaceStretching>(&grid.stretchingOfY)) {
    const bool periodic = grid.boundaries[1] == Boundary::Periodic;
    const auto width = [&](std::int64_t j) {
      j = periodic ? (j + n) % n : std::clamp<std::int64_t>(j, 0, n - 1);
      return count * (given->faces[j + 1] - given->faces[j]);
    };
    for (std::int64_t j = 0; j < n; ++j) atCentres[j] = 1 / width(j);
    for (std::int64_t j = 0; j <= n; ++j) atFaces[j] = 2 / (width(j - 1) + width(j));
  }
}

void requireAxis(int axis) {
  if (axis < 0 || axis > 2) throw InputError(fmt::format("an axis is 0, 1 or 2, not {}", axis));
}

void requireLengths(const Vector3<double>& lengths) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!(lengths[axis] > 0 && std::isfinite(lengths[axis]))) {
      throw InputError(
          fmt::format("the length along {} must be positive and finite, not {}", "xyz"[axis], lengths[axis]));
    }
  }
}

void requireScreening(double screening) {
  if (!(screening >= 0 && std::isfinite(screening))) {
    throw InputError(fmt::format("the screening must be finite and at least 0, not {}", screening));
  }
}

}  // namespace detail::inline poisson
}  // namespace hpp
