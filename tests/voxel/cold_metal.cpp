// Rigid grids at a low rate sensitivity, and both grid solvers at large strain.
#include <random>

#include "voxel/fixtures.hpp"

namespace hpp::test {
namespace {

VoxelOptions within(double tolerance) { return {{.tolerance = tolerance}}; }

std::vector<StepResult> deform(const Microstructure& grid, const std::vector<Material>& materials,
                               const Load& load, const VoxelOptions& options = {}) {
  VoxelIntegrator integrator(context(), grid, materials, options);
  integrator.run(load);
  return integrator.history();
}

Material unhardening(double strength) {
  Material material = materialPreset("copper");
  material.hardening = {strength, 0, strength, 1};
  return material;
}

std::vector<float> fieldOf(const VoxelIntegrator& integrator, std::string_view name) {
  std::vector<float> values;
  integrator.visitFields([&](const VoxelField& field) {
    if (field.name == name) values = field.values;
  });
  return values;
}

/// The mean of each component over the cells.
template <int N>
Vector<double, N> meanOf(const std::vector<float>& field) {
  Vector<double, N> mean{};
  for (std::size_t at = 0; at < field.size(); ++at)
    mean[static_cast<int>(at % N)] += N * field[at] / static_cast<double>(field.size());
  return mean;
}

}  // namespace

TEST_SUITE("device") {
  TEST_CASE("a soft layer one cell thick takes all of a shear, along an axis or a diagonal") {
    const Texture crystal = Texture::random(1, 5);
    for (const std::int64_t side : {8, 9}) {
      for (const Cell& across : {Cell{0, 1, 0}, Cell{1, 1, 0}, Cell{1, -1, 0}, Cell{1, 1, -1}}) {
        INFO(side, " cells across ", across[0], across[1], across[2]);
        Microstructure grid{{side, side, side},
                            {1, 1, 1},
                            {},
                            Texture({crystal.orientation(0), crystal.orientation(0)}),
                            {},
                            {0, 1}};
        for (std::int64_t cell = 0; cell < grid.cellCount(); ++cell)
          grid.values.push_back(
              dot(across, Cell{cell % side, cell / side % side, cell / side / side}) % side == 0 ? 1 : 0);
        const Vector3<double> normal = normalized(cast<double>(across));
        const Matrix3<double> shear = detail::outer(1e-3 * normalized(cross(normal, {0, 0, 1})), normal);
        // The layer's lattice turns by 0.16 radians, as a free crystal's does at its own rate.
        const auto layer = TaylorIntegrator(context(), {{unhardening(30), crystal}})
                               .run({detail::scaled(static_cast<double>(side), shear), 20, 1})[0];
        for (const double tolerance : {MechanicsOptions().tolerance, 3e-4}) {
          const auto found =
              deform(grid, {unhardening(150), unhardening(30)}, {shear, 20, 1}, within(tolerance));
          CHECK(std::abs(dot(found[0].stress, toDeviator(shear)) / dot(layer.stress, toDeviator(shear)) - 1) <
                2 * tolerance);
        }
      }
    }
  }

  TEST_CASE("a uniform grid equals Taylor's crystal under stress conditions, in creep and as it warms") {
    Material material = materialPreset("copper");
    material.rateSensitivity = 0.05;
    material.activationEnergy = 1e5;
    material.referenceTemperature = 300;
    const Microstructure grid = layered({2, 3, 2}, 0, 2);
    Load warming{generalFlow, 100, 5};
    warming.temperature = {300, 400};
    Load creep{{}, 100, 5};
    for (int axis = 0; axis < 3; ++axis) creep.stressGiven[axis][axis] = true;
    creep.stress[0][0] = 50;
    for (const Load& load : {namedLoad({LoadType::Tension, 1e-3, 200, 5}), creep, warming}) {
      TaylorIntegrator taylor(context(), {{material, Texture({grid.texture.orientation(0)})}});
      const auto found = deform(grid, {material}, load, within(1e-4));
      const double error = worstError(found, taylor.run(load));
      const double strainError = std::abs(found.back().strain / taylor.history().back().strain - 1);
      MESSAGE("stress ", error, ", strain ", strainError);
      CHECK(error < 1e-3);
      CHECK(strainError < 1e-4);
    }
  }

  TEST_CASE("two phases under tension agree with stiff elastic crystals") {
    std::vector<Material> materials{materialPreset("copper"), materialPreset("alpha_iron")};
    materials[0].latent = 1.4;
    for (Material& material : materials) material.elastic = ElasticConstants{1e6, 7e5, 4e5};
    Microstructure grid = polycrystal({8, 8, 8}, 20);
    for (int row = 0; row < grid.texture.size(); ++row) grid.phases.push_back(row % 3 == 0 ? 1 : 0);
    const Load load = namedLoad({LoadType::Tension, 1e-3, 40, 2});
    const auto rigid = deform(grid, materials, load);
    const auto elastic =
        deform(grid, materials, load, {.elastic = ElasticGridOptions{Derivative::FiniteDifference}});
    const double across = rigid.back().deformationGradient[1][1] - elastic.back().deformationGradient[1][1];
    MESSAGE("stress ", worstError(rigid, elastic), ", F22 ", across);
    CHECK(worstError(rigid, elastic) < 0.01);
    CHECK(std::abs(across) < 4e-4);
    CHECK(std::abs(rigid.back().cauchyStress()[1][1]) < 1e-9);
  }

  TEST_CASE("the error that stopping leaves is near the tolerance, with pores too") {
    std::mt19937 generator(7);
    for (const char* preset : {"copper", "alpha_iron", "magnesium"}) {
      for (const double porosity : {0.0, 0.2}) {
        Matrix3<double> flow{};
        for (int at = 0; at < 8; ++at) flow[at / 3][at % 3] = std::normal_distribution<>(0, 5e-4)(generator);
        flow[2][2] = -flow[0][0] - flow[1][1];
        const Microstructure grid = polycrystal({10, 9, 8}, 15, porosity);
        const Load load{flow, 60, 3};
        const double error = worstError(deform(grid, {materialPreset(preset)}, load),
                                        deform(grid, {materialPreset(preset)}, load, within(1e-4)));
        MESSAGE(std::string(preset), " with ", porosity, " of pores: ", error);
        CHECK(error < 1.5 * MechanicsOptions().tolerance);
      }
    }
  }

  TEST_CASE("halving the steps quarters the error") {
    const Microstructure grid = polycrystal({6, 6, 6}, 8);
    const auto final = [&](std::int64_t steps) {
      VoxelIntegrator integrator(context(), grid, hotMetal(),
                                 {.mechanics = {.tolerance = 1e-7}, .precision = Precision::Double});
      const Deviator<double> stress = integrator.run({generalFlow, 100, steps}).back().stress;
      return std::pair(stress, integrator.orientations(0, 0, grid.cellCount()));
    };
    const auto [coarse, middle, fine] = std::array{final(32), final(64), final(128)};
    CHECK(norm(coarse.first - middle.first) / norm(middle.first - fine.first) ==
          doctest::Approx(4).epsilon(0.15));
    CHECK(meanAngle(coarse.second, middle.second) / meanAngle(middle.second, fine.second) ==
          doctest::Approx(4).epsilon(0.15));
  }

  TEST_CASE("fields come from exact solves, and reading them leaves the run as it was") {
    const Microstructure grid = polycrystal({8, 8, 8}, 10, 0.1);
    const Load load{planeStrain, 40, 2};
    VoxelIntegrator table(context(), grid, hotMetal(), {{Evaluator::Table, hotDatabase()}});
    VoxelIntegrator exact(context(), grid, hotMetal(), within(1e-5));
    for (VoxelIntegrator* integrator : {&table, &exact}) {
      integrator->beginLoad(load);
      integrator->advance(1);
    }
    const std::vector<float> found = fieldOf(table, "stress");
    const std::vector<float> expected = fieldOf(exact, "stress");
    double error = 0;
    double size = 0;
    for (std::size_t at = 0; at < found.size(); ++at) {
      error += std::pow(found[at] - expected[at], 2);
      size += std::pow(expected[at], 2);
    }
    MESSAGE("fields ", std::sqrt(error / size), ", the table ", table.history()[0].grainStressError);
    CHECK(std::sqrt(error / size) < 0.3 * table.history()[0].grainStressError);
    CHECK(meanOf<6>(expected)[0] / exact.history()[0].cauchyStress()[0][0] ==
          doctest::Approx(1).epsilon(1e-4));
    table.advance(1);
    CHECK(worstError(table.history(),
                     deform(grid, {hotMetal()}, load, {{Evaluator::Table, hotDatabase()}})) == 0);
  }

  TEST_CASE("at large strain neither solver slows down or builds up a pressure, and the two agree") {
    const Microstructure grid = polycrystal({7, 8, 8}, 12);
    for (const Load& load : {Load{planeStrain, 2300, 10}, Load{simpleShear, 4000, 10}}) {
      VoxelIntegrator rigid(context(), grid, materialPreset("copper"));
      VoxelIntegrator elastic(context(), grid, materialPreset("copper"), {.elastic = ElasticGridOptions()});
      for (VoxelIntegrator* integrator : {&rigid, &elastic}) {
        const StepResult last = integrator->run(load).back();
        CHECK(std::abs(last.pressure) < 0.01 * vonMises(last.stress));
        CHECK(integrator->voxelHistory().back().iterations < 3 * integrator->voxelHistory()[0].iterations);
      }
      const double ratio =
          vonMises(rigid.history().back().stress) / vonMises(elastic.history().back().stress);
      MESSAGE("rigid over elastic ", ratio);
      CHECK(ratio == doctest::Approx(1).epsilon(0.02));

      // The cells' own deformations are reported whole, and a resumed run keeps them.
      std::stringstream saved;
      elastic.save(saved);
      VoxelIntegrator resumed(context(), grid, materialPreset("copper"), {.elastic = ElasticGridOptions()});
      resumed.restore(saved);
      CHECK(worstError(resumed.run({generalFlow, 10, 1}), elastic.run({generalFlow, 10, 1})) == 0);
      const std::vector<float> gradients = fieldOf(elastic, "F");
      CHECK(fieldOf(resumed, "F") == gradients);
      for (std::size_t at = 0; at < gradients.size(); at += 9) {
        Vector<double, 9> own;
        std::copy_n(&gradients[at], 9, own.values);
        CHECK(detail::determinant(detail::unflattened(own)) == doctest::Approx(1).epsilon(0.02));
      }
    }
  }
}

}  // namespace hpp::test
