// Loads (docs/loading.md).
#pragma once

#include <cstdint>
#include <optional>

#include "hpp/core/tensor.hpp"

namespace hpp {

/// What the components of a load that are not stresses prescribe. Rigid crystals take only the first.
enum class Kinematics {
  VelocityGradient,
  DeformationRate,  ///< dF/dt.
  Deformation       ///< F at the end of the load, which is reached at a constant dF/dt.
};

enum class StressMeasure { Cauchy, FirstPiola };

enum class StressPath {
  Held,
  Ramped,  ///< Goes linearly from the stress before the load, and reaches the value at its end.
  Rate     ///< The values are in MPa/s.
};

/// A velocity gradient, L[i][j] = d v_i / d x_j in 1/s, for a time in seconds. Any of its components may give
/// way to the stress component in the same place.
struct Load {
  static constexpr std::int64_t maxSteps = 1000000;
  static constexpr double maxDeformation = 1000;  ///< Of |L| time.

  Matrix3<double> velocityGradient{};
  double time = 0;
  std::int64_t steps = 1;  ///< Results are reported after each; a large step is subdivided.

  /// Where both [i][j] and [j][i] are set, the two components of L are kept equal.
  Matrix3<bool> stressGiven{};
  Matrix3<double> stress{};  ///< In MPa; read only where stressGiven is set.
  StressPath stressPath = StressPath::Held;
  StressMeasure stressMeasure = StressMeasure::Cauchy;

  Kinematics kinematics = Kinematics::VelocityGradient;
  Matrix3<double> deformation{};  ///< Takes the place of velocityGradient for the other kinematics.

  /// The columns are the axes, in sample components, that all the components above refer to.
  Matrix3<double> axes = identityMatrix<double>();

  /// In kelvin at the start and the end, and linear between them. Zeros keep the temperature that the load
  /// before it ended with, which at first is each material's reference temperature.
  Vector<double, 2> temperature{};

  bool operator==(const Load&) const = default;

  [[nodiscard]] bool isMixed() const { return stressGiven != Matrix3<bool>{}; }

  /// Whether velocityGradient alone, as it stands, says how the sample moves.
  [[nodiscard]] bool isPlain() const {
    return !isMixed() && kinematics == Kinematics::VelocityGradient && axes == identityMatrix<double>();
  }

  /// Whether it prescribes a change of shape, and not stresses, a turn or a hold alone.
  [[nodiscard]] bool imposesRate() const;

  /// Throws InputError, for one if L has a trace and the crystals are rigid.
  void validate(bool elastic = false) const;
};

/// With x along the direction, and the normal along z (along y for Shear):
enum class LoadType {
  Tension,      ///< L11 = rate under uniaxial stress; the axis keeps its direction.
  Compression,  ///< L11 = -rate under uniaxial stress; the loaded faces keep theirs.
  Rolling,      ///< L11 = -L33 = rate.
  Shear,        ///< L12 = rate.
  Biaxial       ///< L11 = L22 = rate, with no stress on the faces of the sheet.
};

struct NamedLoad {
  LoadType type = LoadType::Tension;
  double rate = 0;  ///< A negative one reverses the load.
  double time = 0;
  std::int64_t steps = 1;

  /// In sample components, of any length. One that is left out is the nearest to its default that is
  /// perpendicular to the other.
  std::optional<Vector3<double>> direction = {};
  std::optional<Vector3<double>> normal = {};

  /// Drives the load in place of the rate, in the sense that a positive rate would. Not for Rolling.
  std::optional<double> stress = {};
};

/// Throws InputError.
Load namedLoad(const NamedLoad& named);

}  // namespace hpp
