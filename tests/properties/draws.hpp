// Seeded random materials, loads and textures, and one way to make every kind of integrator from them.
#pragma once

#include <memory>
#include <random>

#include "hpp/core/detail/matrix.hpp"
#include "hpp/taylor/elastic_integrator.hpp"
#include "hpp/voxel/integrator.hpp"
#include "taylor/fixtures.hpp"

namespace hpp::test {

using detail::contract;
using detail::scaled;

class Draws {
 public:
  explicit Draws(unsigned seed) : bits_(seed) {}

  /// The standard's distributions differ between libraries.
  double between(double low, double high) { return low + (high - low) * toUniform(bits_()); }
  double logBetween(double low, double high) { return low * std::pow(high / low, between(0, 1)); }
  int below(std::size_t count) { return static_cast<int>(bits_() % count); }
  Quaternion<double> rotation() { return randomOrientation(bits_(), 0); }

  std::vector<Quaternion<double>> rotations(int count) {
    std::vector<Quaternion<double>> all(count);
    for (Quaternion<double>& q : all) q = rotation();
    return all;
  }

  /// Of any lattice, by turns. It keeps its preset's slip families.
  Material material(int turn, double lowestRateSensitivity) {
    const char* presets[] = {"copper", "alpha_iron", "magnesium"};
    Material material = materialPreset(presets[turn % 3]);
    material.rateSensitivity = logBetween(lowestRateSensitivity, 0.5);
    material.referenceRate = logBetween(1e-4, 1e-2);
    const double initial = between(10, 60);
    material.hardening = {initial, between(0, 400), initial * between(1.5, 5), between(0.8, 2.5)};
    material.elastic = {between(1.5e5, 2e5), between(6e4, 1e5), between(3e4, 9e4), between(4e4, 7e4), 1.7e5};
    return material;
  }

  /// Stretching and spin in every component, with no change of volume, to that norm of L times time.
  Load load(double deformation, std::int64_t steps) {
    Matrix3<double> gradient{};
    for (int at = 0; at < 8; ++at) gradient[at / 3][at % 3] = between(-1, 1);
    const double rate = logBetween(1e-4, 1e-2);
    gradient = scaled(rate / std::sqrt(contract(gradient, gradient)), gradient);
    gradient[2][2] = -gradient[0][0] - gradient[1][1];
    return {gradient, deformation / rate, steps};
  }

 private:
  std::mt19937 bits_;
};

enum class Model { Exact, Series, Table, Elastic, Grid, ElasticGrid };

inline constexpr Model models[] = {Model::Exact,   Model::Series, Model::Table,
                                   Model::Elastic, Model::Grid,   Model::ElasticGrid};

inline bool isOnGrid(Model model) { return model >= Model::Grid; }
inline bool isElastic(Model model) { return model == Model::Elastic || model == Model::ElasticGrid; }

/// On a grid, each grain is one of 3 x 3 x 3 cells.
inline constexpr int sampleGrains = 27;

struct Sample {
  Model model;
  Material material;
  std::vector<Quaternion<double>> grains;
  std::vector<Load> loads;
  std::optional<CrystalDatabase> database = {};

  Sample(Model kind, int turn) : model(kind) {
    Draws draws(100 * static_cast<int>(model) + turn);
    material = draws.material(turn, isOnGrid(model) ? 0.2 : 0.02);
    grains = draws.rotations(sampleGrains);
    const double deformation = isElastic(model) || isOnGrid(model) ? 0.004 : 0.1;
    loads = {draws.load(deformation, 2), draws.load(deformation, 2)};
    if (model == Model::Series || model == Model::Table)
      database = CrystalDatabase::build(context(), material, {12, 300});
  }

  /// In double precision, and with no audit, which would hide a database's own answer.
  [[nodiscard]] std::unique_ptr<Integrator> start() const {
    const std::vector<Phase> phases{{material, Texture(grains), 1, database}};
    if (model == Model::Elastic)
      return std::make_unique<ElasticTaylorIntegrator>(context(), phases,
                                                       ElasticTaylorOptions{Precision::Double});
    if (!isOnGrid(model)) {
      const Evaluator evaluator = model == Model::Exact    ? Evaluator::Exact
                                  : model == Model::Series ? Evaluator::Series
                                                           : Evaluator::Table;
      return std::make_unique<TaylorIntegrator>(context(), phases,
                                                TaylorOptions{evaluator, Precision::Double, 0});
    }
    Microstructure grid{{3, 3, 3}, {1, 1, 1}, {}, Texture(grains)};
    for (int cell = 0; cell < sampleGrains; ++cell) grid.values.push_back(cell);
    VoxelOptions options{.mechanics = {.evaluator = Evaluator::Exact}, .precision = Precision::Double};
    if (model == Model::ElasticGrid) options.elastic.emplace();
    return std::make_unique<VoxelIntegrator>(context(), grid, material, options);
  }

  [[nodiscard]] std::unique_ptr<Integrator> run() const {
    std::unique_ptr<Integrator> integrator = start();
    for (const Load& load : loads) integrator->run(load);
    return integrator;
  }
};

/// Calls check(sample) for every model, on each lattice.
inline void forEachSample(const std::function<void(const Sample&)>& check) {
  static const std::vector<Sample> samples = [] {
    std::vector<Sample> all;
    for (const Model model : models) {
      for (int turn = 0; turn < 3; ++turn) all.emplace_back(model, turn);
    }
    return all;
  }();
  for (const Sample& sample : samples) {
    INFO("model ", static_cast<int>(sample.model), ", ", sample.material.flowRule());
    check(sample);
  }
}

}  // namespace hpp::test
