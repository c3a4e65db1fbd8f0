// The Taylor polycrystal of elastic crystals.
#include <sstream>

#include "hpp/crystal/elastic_point.hpp"
#include "hpp/taylor/elastic_integrator.hpp"
#include "taylor/fixtures.hpp"

namespace hpp::test {
namespace {

Texture crystalAt(const EulerAngles<double>& degrees) { return Texture({fromEuler(degree * degrees)}); }

Load pull(double rate, double strain, std::int64_t steps) {
  return namedLoad({LoadType::Tension, std::copysign(rate, strain), std::abs(strain) / rate, steps});
}

Load pullTo(double stress, double time, std::int64_t steps, StressPath path) {
  Load load = namedLoad({.time = time, .steps = steps, .stress = stress});
  load.stressPath = path;
  return load;
}

double axial(const StepResult& step) { return step.cauchyStress()[0][0]; }

}  // namespace

TEST_SUITE("device") {
  TEST_CASE("a cubic crystal has Young's modulus for its direction") {
    Material material = materialPreset("copper");
    material.elastic = {168400, 121400, 75400};
    const std::pair<EulerAngles<double>, double> moduli[] = {
        {{0, 0, 0}, 66.69e3}, {{0, 45, 0}, 130.34e3}, {{0, 54.7356, 45}, 191.15e3}};
    for (const Precision precision : {Precision::Single, Precision::Double}) {
      for (const auto& [angles, modulus] : moduli) {
        ElasticTaylorIntegrator crystal(context(), {{material, crystalAt(angles)}}, {precision});
        const StepResult step =
            crystal.run(namedLoad({LoadType::Tension, 1e-3, 1e-3, 1, {{0, 0, 1}}})).back();
        CHECK(std::abs(step.cauchyStress()[2][2] / 1e-6 / modulus - 1) < 2e-4);
      }
    }
  }

  TEST_CASE("a load whose temperature leaves the crystals no strength is refused") {
    Material material = materialPreset("copper");
    material.rateSensitivity = 0.2;
    material.activationEnergy = 300e3;
    ElasticTaylorIntegrator aggregate(context(), {{material, Texture::random(5, 1)}});
    Load load{planeStrain, 10};
    load.temperature = {300, 1000};
    checkRefused([&] { aggregate.run(load); }, "at 1000 K");
  }

  TEST_CASE("an elastic aggregate has Voigt's modulus, and every reflection the strain of the sample") {
    const Material material = materialPreset("copper");
    const ElasticConstants& c = *material.elastic;
    const auto [c11, c12, c44] = std::tuple(c.c11, c.c12, c.c44);
    const double shear = (c11 - c12 + 3 * c44) / 5;
    const double bulk = (c11 + 2 * c12) / 3;
    ElasticTaylorIntegrator aggregate(context(), {{material, Texture::random(50001, 1)}});
    const StepResult step = aggregate.run(pull(1e-3, 1e-5, 1)).back();
    CHECK(std::abs(axial(step) / 1e-5 / (9 * bulk * shear / (3 * bulk + shear)) - 1) < 3e-3);
    REQUIRE(step.latticeStrains.size() == 12);
    const double cap = 1 - std::cos(7.5 * degree);
    const int normals[] = {4, 3, 6, 12};
    for (std::size_t reflection = 0; reflection < 4; ++reflection) {
      const LatticeStrain along = step.latticeStrains[3 * reflection];
      // Over the window, the mean square of the sine is about `cap`.
      const double lateral = step.deformationGradient[1][1] - 1;
      CHECK(std::abs(along.strain - (1e-5 + cap * (lateral - 1e-5))) < 2e-8);
      CHECK(std::abs(along.fraction / (normals[reflection] * cap) - 1) < 0.1);
    }
  }

  TEST_CASE("the mean is that of the same crystals one by one, whatever their number") {
    const Material material = materialPreset("magnesium");
    for (const int grains : {1, 3, 33}) {
      const Texture texture = Texture::random(grains, 4);
      ElasticTaylorIntegrator aggregate(context(), {{material, texture}});
      const StepResult step = aggregate.run({generalFlow, 50, 2}).back();
      Deviator<double> mean{};
      std::vector<Quaternion<double>> orientations;
      for (int id = 0; id < grains; ++id) {
        ElasticPoint point(material, texture.orientation(id));
        mean = mean + texture.weight(id) * toDeviator(point.update(step.deformationGradient, 50));
        point.accept();
        orientations.push_back(point.state().orientation);
      }
      CHECK(relativeError(step.stress, mean) < 1e-3);
      CHECK(meanAngle(aggregate.orientations(0, 0, grains), orientations) < 0.01);
    }
  }

  TEST_CASE("cold copper reaches half a strain, near the rigid model, whatever the steps") {
    const Phase phase{materialPreset("copper"), Texture::random(600, 2)};
    TaylorIntegrator rigid(context(), {phase});
    ElasticTaylorIntegrator coarse(context(), {phase});
    ElasticTaylorIntegrator fine(context(), {phase}, {Precision::Double});
    const double stress = axial(coarse.run(pull(1e-3, 0.5, 1)).back());
    CHECK(std::abs(stress / axial(fine.run(pull(1e-3, 0.5, 500)).back()) - 1) < 1e-3);
    CHECK(std::abs(stress / axial(rigid.run(pull(1e-3, 0.5, 25)).back()) - 1) < 0.01);
  }

  TEST_CASE("unloading is elastic and ends free of stress, and a back stress lowers the reverse yield") {
    double reverse[2];
    for (const int kinematic : {0, 1}) {
      Material material = materialPreset("aluminium");
      material.backStress = {kinematic * 2000.0, 100};
      ElasticTaylorIntegrator aggregate(context(), {{material, Texture::random(300, 3)}});
      const StepResult loaded = aggregate.run(pull(1e-3, 0.02, 2)).back();
      const StepResult unloaded = aggregate.run(pullTo(0, 1e-3, 2, StressPath::Ramped)).back();
      CHECK(std::abs(axial(unloaded)) < 0.01);
      const double modulus =
          axial(loaded) / std::log(loaded.deformationGradient[0][0] / unloaded.deformationGradient[0][0]);
      CHECK(std::abs(modulus / 70700 - 1) < 0.01);  // Voigt's, for these constants.
      reverse[kinematic] = -axial(aggregate.run(pull(1e-3, -0.003, 1)).back()) / axial(loaded);
      // Once the residual and back stresses have turned round, the flow stress is back.
      CHECK(-axial(aggregate.run(pull(1e-3, -0.05, 1)).back()) > axial(loaded));
    }
    CHECK(reverse[1] < 0.6 * reverse[0]);
  }

  TEST_CASE("a held crystal relaxes, and a loaded one creeps, as the power law says") {
    Material material = materialPreset("aluminium");
    material.hardening = {31};
    const double n = 1 / material.rateSensitivity;
    // Along [100], eight systems share the stress alike.
    const auto rate = [&](double stress) {
      return 8 / std::sqrt(6) * material.referenceRate * std::pow(stress / std::sqrt(6) / 31, n);
    };
    const auto [c11, c12] = std::tuple(material.elastic->c11, material.elastic->c12);
    const double modulus = (c11 - c12) * (c11 + 2 * c12) / (c11 + c12);
    ElasticTaylorIntegrator crystal(context(), {{material, crystalAt({0, 0, 0})}});
    const double start = axial(crystal.run(pull(1e-3, 0.01, 1)).back());
    const double relaxed = start * std::pow(1 + (n - 1) * modulus * rate(start) / start * 1000, -1 / (n - 1));
    CHECK(std::abs(axial(crystal.run(namedLoad({.time = 1000})).back()) / relaxed - 1) < 0.005);
    const StepResult crept = crystal.run(pullTo(65, 100, 2, StressPath::Held)).back();
    // The second Piola stress drives slip, and it is lower by the elastic strain or two.
    CHECK(std::abs(crept.velocityGradient[0][0] / rate(65) - 1) < 0.05);
  }

  TEST_CASE("the rate may jump by any factor") {
    const Phase phase{materialPreset("copper"), Texture::random(50, 1)};
    ElasticTaylorIntegrator elastic(context(), {phase});
    TaylorIntegrator rigid(context(), {phase});
    for (const double rate : {1e6, 1e-9, 1e3}) {
      const Load load = namedLoad({LoadType::Rolling, rate, 0.05 / rate});
      CHECK(std::abs(vonMises(elastic.run(load).back().stress) / vonMises(rigid.run(load).back().stress) -
                     1) < 0.01);
    }
  }

  TEST_CASE("a rigid rotation makes no stress") {
    ElasticTaylorIntegrator aggregate(context(), {{materialPreset("copper"), Texture::random(40, 1)}});
    const StepResult step = aggregate.run({{{{0, -1, 0}, {1, 0, 0}, {0, 0, 0}}}, pi / 2}).back();
    CHECK(vonMises(step.stress) + std::abs(step.pressure) < 0.01);
    const Quaternion<double> expected =
        compose(fromRotationVector({0, 0, pi / 2}), Texture::random(40, 1).orientation(7));
    CHECK(meanAngle(aggregate.orientations(0, 7, 1), {expected}) < 1e-3);
  }

  TEST_CASE("two phases resume bitwise, and refuse another problem") {
    std::vector<Phase> phases{{materialPreset("copper"), Texture::random(70, 1), 2},
                              {materialPreset("magnesium"), Texture::random(45, 2), 1}};
    ElasticTaylorIntegrator whole(context(), phases);
    whole.beginLoad(pull(1e-3, 0.01, 4));
    whole.advance(2);
    std::stringstream saved;
    whole.save(saved);
    ElasticTaylorIntegrator resumed(context(), phases);
    resumed.restore(saved);
    CHECK(resumed.advance(2).back().stress == whole.advance(2).back().stress);
    CHECK(resumed.orientations(1, 0, 45) == whole.orientations(1, 0, 45));
    phases[1].material.latent = 1.4;
    checkRefused([&] { ElasticTaylorIntegrator(context(), phases).restore(saved.seekg(0)); },
                 "another material");
  }

  TEST_CASE("a stress that the crystals cannot bear ends the run") {
    ElasticTaylorIntegrator aggregate(context(), {{materialPreset("copper"), Texture::random(16, 1)}});
    std::stringstream fresh;
    aggregate.save(fresh);
    CHECK_THROWS_AS(aggregate.run(pullTo(2000, 10, 1, StressPath::Held)), NotConverged);
    CHECK_THROWS_WITH(aggregate.run(pull(1e-3, 0.01, 1)), doctest::Contains("a step failed"));
    aggregate.restore(fresh);
    CHECK(axial(aggregate.run(pull(1e-3, 0.01, 1)).back()) < 70);
  }
}

}  // namespace hpp::test
