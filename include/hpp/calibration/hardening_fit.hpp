// Fits an aggregate's hardening constants to flow curves (docs/calibration.md).
#pragma once

#include <functional>
#include <memory>

#include "hpp/calibration/flow_curve.hpp"
#include "hpp/core/context.hpp"
#include "hpp/grains/constituent.hpp"
#include "hpp/loading/integrator.hpp"
#include "hpp/self_consistent/options.hpp"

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

struct FitOptions {
  std::size_t phase = 0;               ///< The others keep their constants.
  std::vector<std::string> held = {};  ///< The constants of these names keep the material's values.
  std::int64_t sample = 20000;         ///< A phase with more grains is stood for by so many.

  /// How many independent grains the orientations come from, where they are the points of a map.
  std::optional<double> independentGrains = {};

  std::optional<SelfConsistentOptions> selfConsistent = {};  ///< Unset for Taylor's model.
};

/// The lists follow the order of the law's parameters.
struct HardeningFit {
  Hardening hardening;
  std::vector<bool> held;

  /// Standard errors: the total, and its three independent parts.
  std::vector<double> errors;
  std::vector<double> dataErrors;     ///< From scatter, misfit and the elastic line.
  std::vector<double> textureErrors;  ///< From the finite number of grains.
  std::vector<double> stepErrors;     ///< From the size of the time steps.
  std::vector<std::vector<double>> correlation;

  /// Constants whose error is over half their value, or owes more to its prior than to the curves.
  std::vector<bool> undetermined;

  std::vector<std::vector<double>> stresses;  ///< The model at each point of each curve.
  std::vector<double> misfits;                ///< RMS, in MPa.
  std::int64_t grains = 0;
  int simulations = 0;
};

/// Makes the model that the curves are simulated with.
using MakeIntegrator =
    std::function<std::unique_ptr<Integrator>(const ExecutionContext&, const std::vector<Constituent>&)>;

/// Throws InputError if there are too few points, and NotConverged.
HardeningFit fitConstants(const ExecutionContext& context, const MakeIntegrator& makeIntegrator,
                          const std::vector<Constituent>& phases, const std::vector<Experiment>& experiments,
                          const FitOptions& options = {});

}  // namespace hpp
