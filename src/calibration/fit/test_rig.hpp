// Simulates all the tests of a fit under one model.
#pragma once

#include "hpp/calibration/hardening_fit.hpp"
#include "numerics/least_squares.hpp"

namespace hpp::detail::inline calibration {

/// A point of a measured curve, with its true plastic strain and true stress.
struct CurvePoint {
  std::size_t halfCycle;  ///< It is 0 unless the curve is a cycle.
  double strain;
  double stress;
};

using CurvePoints = std::vector<CurvePoint>;

CurvePoints pointsOf(const FlowCurve& curve);

/// The end of a step. Its strain has accumulated along the path, and its value is usually the stress that
/// works on the load.
struct CurveNode {
  std::size_t leg;  ///< A load of the test, or a half cycle.
  double strain;
  double value;
};

using CurveNodes = std::vector<CurveNode>;

struct Responses {
  std::vector<CurveNodes> curves;  ///< One for each experiment.
  Numbers contractions;            ///< r / (1 + r), which stays finite, for each r-value.
};

/// The model at each row of a cyclic record.
struct Replay {
  Numbers stresses = {};
  bool addsElasticStrain = false;  ///< See HardeningFit.
};

/// A model's elastic slope differs from the machine's. So a measured point is placed on the model's curve at
/// its own plastic strain, plus the elastic strain that the model has under its stress.
class TestRig {
 public:
  using MakeIntegrator = decltype(FitModels::resolved);

  /// It keeps references to the experiments and the options. A rig that `imposesStrains` leaves no face free
  /// in the tests of curves, which saves most of the time of a few Taylor grains.
  TestRig(MakeIntegrator make, std::vector<Material> materials, const std::vector<Experiment>& experiments,
          const FitOptions& options, bool imposesStrains);

  /// With that material for the fitted phase. `refinement` cuts each step into so many.
  Responses run(const Material& material, int refinement = 1);

  /// Interpolates between the nodes.
  [[nodiscard]] Numbers read(std::size_t experiment, const CurveNodes& nodes,
                             const CurvePoints& points) const;

  /// Runs along the strain of the experiment's cyclic record, as it was recorded.
  Replay replay(std::size_t experiment, const Material& material);

  /// The tests stay as they were planned, and are from now on simulated on other grains.
  void replaceGrains(MakeIntegrator make) { make_ = std::move(make); }

  [[nodiscard]] int simulations() const { return simulations_; }

 private:
  struct Leg {
    std::vector<Load> loads;
    double start = 0;      ///< The strain before it.
    int sense = 1;         ///< That of the stress that works on it.
    CurvePoint from = {};  ///< Where a half cycle turned.

    /// Along the path, with that compliance for the point's elastic strain.
    [[nodiscard]] double strainAt(const CurvePoint& point, double compliance) const {
      return start + sense * (point.strain - from.strain + compliance * (point.stress - from.stress));
    }
  };

  struct Test {
    std::size_t sameAs;  ///< The first experiment with these loads, which alone is simulated.
    double compliance = 0;
    std::vector<Leg> legs = {};
  };

  [[nodiscard]] std::unique_ptr<Integrator> start(std::vector<Material> materials, const Load& first) const;

  [[nodiscard]] double complianceOf(const Experiment& experiment) const;
  void planLoading(std::size_t first);
  [[nodiscard]] std::vector<Leg> cycleLegs(std::size_t index, const CurvePoints& points,
                                           const std::vector<HalfCycle>& halves, double compliance) const;
  [[nodiscard]] CurveNodes simulate(const std::vector<Material>& materials, const std::vector<Leg>& legs,
                                    CurveMeasure measure, int refinement) const;
  [[nodiscard]] double contraction(const std::vector<Material>& materials, double angle,
                                   int refinement) const;

  MakeIntegrator make_;
  std::vector<Material> materials_;
  const std::vector<Experiment>& experiments_;
  const FitOptions& options_;
  bool imposesStrains_;
  std::vector<Test> tests_;
  int simulations_ = 0;
};

}  // namespace hpp::detail::inline calibration
