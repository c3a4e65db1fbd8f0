// The box, its boundaries and the discrete Laplacian on it.
#pragma once

#include <array>
#include <string_view>
#include <variant>
#include <vector>

#include "hpp/field/cells.hpp"

namespace hpp {

/// What holds at the two ends of an axis. The mixed kinds name the low end first.
enum class Boundary { Periodic, Neumann, Dirichlet, NeumannDirichlet, DirichletNeumann };

/// For x, y and z.
using Boundaries = std::array<Boundary, 3>;

enum class Side { Low, High };

/// Reads a character for each axis: P or 0, N or 1, or D, as in "PND" or "010". With commas between the
/// axes, ND and DN are read too, as in "P,ND,D". Throws InputError.
Boundaries parseBoundaries(std::string_view code);

enum class PoissonScheme {
  Fd2,  ///< The second-order 7-point stencil.
  C6,   ///< Sixth-order compact, with vector components on cell faces.
  C6i,  ///< Sixth-order compact, with vectors on cell corners.
};

/// Reads "fd2", "c6" or "c6i". Throws InputError.
PoissonScheme parsePoissonScheme(std::string_view name);

/// A smooth map of y whose inverse slope is a constant plus one cosine. Any scheme; y must be Neumann.
struct CosineStretching {
  enum class Fine { AtBothWalls, InTheMiddle, AtLowWall };

  Fine fine = Fine::AtBothWalls;
  double ratio = 1;  ///< Of the widest cell to the narrowest: up to 1000, or 100 in single precision.

  /// The fraction of the length that lies below the uniform coordinate s, for s from 0 to 1.
  [[nodiscard]] double position(double s) const;
};

/// Any cell faces along y, with centres midway between them. Fd2 only; any boundary.
struct FaceStretching {
  std::vector<double> faces;  ///< ny + 1 fractions of the length, increasing from 0 to 1.
};

/// Unknowns sit at cell centres, and walls on the outer faces.
struct PoissonGrid {
  Cell cells{1, 1, 1};
  Vector3<double> lengths{1, 1, 1};
  Boundaries boundaries{Boundary::Periodic, Boundary::Periodic, Boundary::Periodic};
  PoissonScheme scheme = PoissonScheme::Fd2;
  std::variant<std::monostate, CosineStretching, FaceStretching> stretchingOfY{};

  /// Throws InputError, naming the choice that is out of range or not supported.
  void validate() const;

  /// The mean width of a cell.
  [[nodiscard]] double spacing(int axis) const { return lengths[axis] / static_cast<double>(cells[axis]); }

  /// Where the unknowns sit, measured from the low wall.
  [[nodiscard]] std::vector<double> centres(int axis) const;
};

}  // namespace hpp
