// The coupled integrator: mechanics on a voxel grid, with optional heat and pore flow (docs/voxel.md).
#pragma once

#include "hpp/taylor/loading.hpp"
#include "hpp/voxel/heat.hpp"
#include "hpp/voxel/mechanics.hpp"
#include "hpp/voxel/pore_flow.hpp"

namespace hpp {

struct VoxelOptions {
  MechanicsOptions mechanics = {};
  std::optional<HeatSettings> heat = {};
  std::optional<FlowSettings> flow = {};
  Precision precision = Precision::Single;
};

/// What a step gives besides its StepResult, whose stressError is the pointwise one.
struct VoxelStep {
  std::int64_t iterations = 0;  ///< Of all its equilibrium solves.
  int cuts = 0;                 ///< How often a substep was halved.
  double residual = 0;
  double temperature = 0;  ///< The mean, in kelvin.
  double peakTemperature = 0;
  Matrix3<double> permeability{};  ///< Of the latest flow solve.
};

/// For output. A cell's components are adjacent.
struct VoxelField {
  std::string name;
  std::string units;
  int components = 1;
  std::vector<float> values;
};

struct StageSeconds {
  double mechanics = 0;
  double heat = 0;
  double flow = 0;
};

/// Has one phase, whose grains are the cells; a pore has no weight.
class VoxelIntegrator final : public Integrator {
 public:
  VoxelIntegrator(const ExecutionContext& context, Microstructure microstructure, const Material& material,
                  const VoxelOptions& options = {});
  ~VoxelIntegrator() override;

  /// Throws InputError if that many cells cannot fit on the device.
  static void requireMemory(const ExecutionContext& context, double cells, const VoxelOptions& options);

  [[nodiscard]] const Microstructure& microstructure() const;

  /// One for each entry of history().
  [[nodiscard]] const std::vector<VoxelStep>& voxelHistory() const;

  /// The sides, in metres, of the orthogonal box that stands for the deformed one.
  [[nodiscard]] Vector3<double> sides() const;

  /// Hands over the present fields, one at a time.
  void visitFields(const std::function<void(const VoxelField&)>& visitor) const;

  /// Since construction.
  [[nodiscard]] StageSeconds seconds() const;

  [[nodiscard]] std::int64_t suggestedSteps() const override { return 1; }
  [[nodiscard]] std::vector<Quaternion<double>> orientations(std::size_t phase, std::int64_t first,
                                                             std::int64_t count) const override;
  [[nodiscard]] std::vector<double> weights(std::size_t phase, std::int64_t first,
                                            std::int64_t count) const override;
  [[nodiscard]] std::vector<PoleFigure> poleFigures(std::size_t phase) const override;
  void save(std::ostream& stream) const override;
  void restore(std::istream& stream) override;

 private:
  void takeSteps(std::int64_t steps) override;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hpp
