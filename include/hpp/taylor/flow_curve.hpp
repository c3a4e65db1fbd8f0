// From a curve as a machine recorded it to true stress against plastic strain (docs/calibration.md).
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hpp {

enum class CurveKind { Engineering, True };

struct MeasuredCurve {
  std::vector<double> strain;  ///< As a fraction, in the order recorded.
  std::vector<double> stress;  ///< In MPa.

  /// With neither set, a tensile curve that necks is taken as engineering, and any other as true.
  std::optional<CurveKind> strainKind = {};
  std::optional<CurveKind> stressKind = {};
  bool plastic = false;   ///< The strain has no elastic part.
  bool computed = false;  ///< There is no noise, necking or fracture.

  [[nodiscard]] bool isNegative() const;
};

enum class Specimen { Tensile, Compressive, Other };

struct CurveOptions {
  std::optional<double> modulus = {};  ///< In MPa. Unset: the slope of the elastic start, if there is one.

  /// The range to keep, in the curve's own strain. Unset: from the 0.2% offset, and up to necking.
  std::optional<double> from = {};
  std::optional<double> to = {};

  std::optional<double> fallbackModulus = {};  ///< For total strain that shows no elastic start.
};

struct FlowCurve {
  std::vector<double> strain;  ///< True and plastic; not negative.
  std::vector<double> stress;  ///< True; positive.

  /// Independent errors that all the strains share, each of one standard deviation.
  std::vector<std::vector<double>> strainErrors = {};

  std::vector<std::size_t> rows = {};   ///< Of the measured curve.
  std::optional<double> modulus = {};   ///< Set if elastic strain was taken off.
  bool engineering = false;             ///< Whether the stress was converted.
  std::vector<std::string> notes = {};  ///< What was assumed, and what was left out.
};

/// Throws InputError if too little of the curve is left.
FlowCurve flowCurve(const MeasuredCurve& measured, Specimen specimen, const CurveOptions& options = {});

}  // namespace hpp
