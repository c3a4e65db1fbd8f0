// Heat in few steps, and the temperature that a material's constants hold at.
#include "voxel/fixtures.hpp"

namespace hpp::test {
namespace {

constexpr double gasConstant = 8.314462618;

/// One crystal, 10 mm long between walls at 900 K, which starts at 1500 K.
VoxelIntegrator betweenDies(double activationEnergy, bool elastic) {
  VoxelOptions options{.mechanics = {.evaluator = Evaluator::Exact}, .heat = steel("DPP", activationEnergy)};
  options.heat->wall = 900;
  Material material = hotMetal();
  if (elastic) {
    // The loads must end past the knee of the curve, whose error in time would hide that of the heat.
    material.elastic = {{1e6, 5e5, 2.5e5}};
    options.elastic.emplace();
  }
  return {context(),
          {{24, 1, 1}, {1e-2, 1e-3, 1e-3}, std::vector<std::int32_t>(24), Texture::random(1, 4)},
          material,
          options};
}

}  // namespace

TEST_SUITE("device") {
  TEST_CASE("a slab between cold walls cools as Fourier's series says, in any number of steps") {
    constexpr double time = 3;
    const double fourier = 30.0 / (8000 * 650) * time / 1e-4;
    double left = 0;
    for (int n = 1; n < 99; n += 2)
      left += 8 / std::pow(n * pi, 2) * std::exp(-std::pow(n * pi, 2) * fourier);
    std::vector<double> found;
    for (const std::int64_t steps : {1, 7, 5000}) {
      VoxelIntegrator slab = betweenDies(0, false);
      slab.run({{}, time, steps});
      found.push_back(slab.voxelHistory().back().temperature);
      // The 24 cells themselves leave 0.4 K.
      CHECK(std::abs(found.back() - (900 + 600 * left)) < 0.6);
    }
    CHECK(std::abs(found[0] - found[2]) < 0.1);
  }

  TEST_CASE("the stress of a sample that the dies cool does not depend on the number of steps") {
    for (const bool elastic : {false, true}) {
      for (const Load& load : {Load{planeStrain, 10}, namedLoad({LoadType::Compression, 1e-2, 2})}) {
        std::vector<double> stresses;
        for (const std::int64_t steps : {1, 100}) {
          VoxelIntegrator sample = betweenDies(1e5, elastic);
          Load cut = load;
          cut.steps = steps;
          stresses.push_back(vonMises(sample.run(cut).back().stress));
        }
        CHECK(std::abs(stresses[0] / stresses[1] - 1) < 2e-3);
      }
    }
  }

  TEST_CASE("heat that a flow carries off does not depend on the number of steps") {
    std::vector<double> rises;
    for (const std::int64_t steps : {1, 16}) {
      Microstructure grid = layered({8, 8, 1}, 1, 3);
      grid.pore = 0;
      VoxelIntegrator sample(
          context(), grid, hotMetal(),
          {{.evaluator = Evaluator::Exact}, steel("DPP"), FlowSettings{1e-3, {-1e5, 0, 0}}});
      sample.run({{{{-1, 0, 0}, {0, 1, 0}, {0, 0, 0}}}, 0.3, steps});
      rises.push_back(sample.voxelHistory().back().temperature - 1500);
    }
    CHECK(std::abs(rises[0] / rises[1] - 1) < 0.01);
  }

  TEST_CASE("constants that hold at one temperature give Arrhenius' stress at another") {
    constexpr double energy = 5e4;
    for (const bool elastic : {false, true}) {
      const auto stressAt = [&](double temperature, std::optional<double> reference) {
        Material material = hotMetal(0);
        material.referenceTemperature = reference;
        material.elastic = {{2e6, 1e6, 5e5}};
        VoxelOptions options{.mechanics = {.evaluator = Evaluator::Exact}, .heat = steel("PPP", energy)};
        options.heat->initial = temperature;
        options.heat->fraction = 0;
        if (elastic) options.elastic.emplace();
        VoxelIntegrator grid(context(), layered({2, 1, 1}, 0, 1), material, options);
        return vonMises(grid.run({planeStrain, 5}).back().stress);
      };
      const double cold = stressAt(400, 400);
      CHECK(stressAt(700, {}) == doctest::Approx(cold));
      CHECK(stressAt(700, 400) / cold ==
            doctest::Approx(std::exp(0.2 * energy / gasConstant * (1.0 / 700 - 1.0 / 400)))
                .epsilon(2e-3)
                .scale(0));
    }
  }
}

}  // namespace hpp::test
