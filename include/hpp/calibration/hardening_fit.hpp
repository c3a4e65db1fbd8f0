// Fits a Taylor aggregate's hardening constants to flow curves (docs/calibration.md).
#pragma once

#include <array>

#include "hpp/calibration/flow_curve.hpp"
#include "hpp/taylor/integrator.hpp"

namespace hpp {

/// What a curve's two columns are.
enum class CurveMeasure {
  VonMises,
  /// The strain that the load drives, and the stress that works on it: the axial ones, the shear ones, those
  /// of plane-strain compression, or the thickness strain and membrane stress of a bulge.
  Driven
};

/// The rate of a load's driven strain, in 1/s.
double drivenRate(const Load& load);

/// The rate of the strain that a curve of that measure holds. Where faces are free, the von Mises rate of an
/// anisotropic sample is a little higher.
double strainRate(const Load& load, CurveMeasure measure);

Specimen specimenOf(const Load& load);

struct Experiment {
  FlowCurve curve;
  std::vector<Load> loads;  ///< The last lasts as long as the curve.
  CurveMeasure measure = CurveMeasure::Driven;
};

/// Of Hardening's members, in the order of all the arrays below.
inline constexpr std::array<std::string_view, 4> hardeningNames{"initial", "modulus", "saturation",
                                                                "exponent"};

std::array<double, 4> toArray(const Hardening& hardening);

struct FitOptions {
  std::size_t phase = 0;        ///< The others keep their constants.
  std::array<bool, 4> held{};   ///< These keep the material's values.
  std::int64_t sample = 20000;  ///< A phase with more grains is stood for by so many.

  /// How many independent grains the orientations come from, where they are the points of a map.
  std::optional<double> independentGrains = {};
};

struct HardeningFit {
  Hardening hardening;
  std::array<bool, 4> held{};

  /// Standard errors: the total, and its three independent parts.
  std::array<double, 4> errors{};
  std::array<double, 4> dataErrors{};     ///< From scatter, misfit and the elastic line.
  std::array<double, 4> textureErrors{};  ///< From the finite number of grains.
  std::array<double, 4> stepErrors{};     ///< From the size of the time steps.
  std::array<std::array<double, 4>, 4> correlation{};

  /// Constants whose error is over half their value, or owes more to its prior than to the curves.
  std::array<bool, 4> undetermined{};

  std::vector<std::vector<double>> stresses;  ///< The model at each point of each curve.
  std::vector<double> misfits;                ///< RMS, in MPa.
  std::int64_t grains = 0;
  int simulations = 0;
};

/// Throws InputError if there are too few points, and NotConverged.
HardeningFit fitHardening(const ExecutionContext& context, const std::vector<Phase>& phases,
                          const std::vector<Experiment>& experiments, const FitOptions& options = {});

}  // namespace hpp
