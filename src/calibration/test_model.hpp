// The curve of one mechanical test, as a function of one phase's hardening.
#pragma once

#include "hpp/calibration/hardening_fit.hpp"
#include "numerics/least_squares.hpp"

namespace hpp::detail::inline calibration {

/// Hardening barely changes how grains turn and slip. So the curve is close to rest + factor s(slip), where s
/// is the hardening law and the other three depend on strain alone. That is cheap enough to fit, and
/// correct() makes it exact at the constants given; alternating the two converges in a few simulations.
class TestModel {
 public:
  /// Takes the result of sampledPhases().
  TestModel(const ExecutionContext& context, MakeIntegrator makeIntegrator, std::vector<Constituent> phases,
            std::size_t phase, const Experiment& experiment, double lastStrain);

  /// The three functions at one strain.
  struct Point {
    double rest;
    double factor;
    double slip;
  };

  [[nodiscard]] std::vector<Point> at(const Numbers& strains) const;

  [[nodiscard]] Numbers stresses(const std::vector<Point>& points, const Hardening& hardening) const;

  /// Simulates. `refinement` cuts each step into that many.
  void correct(const Hardening& hardening, int refinement = 1);

  /// The relative standard error of the stress that the finite number of grains leaves.
  [[nodiscard]] double samplingError(const FitOptions& options) const;

  [[nodiscard]] int simulations() const { return simulations_; }

 private:
  /// The end of a step.
  struct Node {
    std::size_t load;
    double strain;
    double stress;
    Point point = {};
  };

  void schedule(const std::vector<Load>& loads, double lastStrain);
  std::vector<Node> simulate(const Material& material, int refinement = 1);
  [[nodiscard]] Material with(const Hardening& hardening) const;

  ExecutionContext context_;
  MakeIntegrator makeIntegrator_;
  bool isProportional_;
  std::vector<Constituent> phases_;
  std::size_t phase_;
  CurveMeasure measure_;
  std::vector<Load> loads_;
  std::vector<Node> nodes_;
  Deviator<double> firstStretching_{};
  int simulations_ = 0;
};

}  // namespace hpp::detail::inline calibration
