// A cube crystal in tension slips equally on eight systems, with a Schmid factor of 1 / sqrt 6, and does not
// turn.
#include "laws/schemes.hpp"

namespace hpp::test {
namespace {

const Texture cube({{1, 0, 0, 0}});
const double rootSix = std::sqrt(6);

/// The stress for the active systems' strength, at a strain rate equal to the reference rate.
double tensileStress(const Material& material, double strength) {
  return rootSix * strength * std::pow(rootSix / 8, material.rateSensitivity);
}

}  // namespace

TEST_SUITE("device") {
  TEST_CASE("the extended Voce law follows its formula, with latent hardening and Hall-Petch") {
    const auto voce = [](double tau1, double theta0, double theta1, double slip) {
      return tau1 == 0 ? theta1 * slip
                       : (tau1 + theta1 * slip) * (1 - std::exp(-slip * std::abs(theta0 / tau1)));
    };
    for (const auto& [tau1, theta0, theta1] :
         {std::tuple{60.0, 600.0, 15.0}, {0.0, 0.0, 40.0}, {30.0, 0.0, 40.0}, {-10.0, -50.0, 5.0}}) {
      for (const double latent : {1.0, 1.4}) {
        Material material = materialPreset("copper");
        material.hardening = Hardening::of("extended_voce", {{"tau0", 30},
                                                             {"tau1", tau1},
                                                             {"theta0", theta0},
                                                             {"theta1", theta1},
                                                             {"hall_petch", 50},
                                                             {"grain_size", 25}});
        material.slip[0].latent = {latent};
        // Of the eight systems that harden an active one, one is itself.
        const auto expected = [&, tau1 = tau1, theta0 = theta0, theta1 = theta1](double slip) {
          return tensileStress(material, 40 + (1 + 7 * latent) / 8 * voce(tau1, theta0, theta1, slip));
        };
        const Load load{tension, 300, 3};
        for (const auto rigid = make(Scheme::RigidTaylor, context(), material, cube);
             const StepResult& step : rigid->run(load))
          CHECK(vonMises(step.stress) == doctest::Approx(expected(rootSix * step.strain)).epsilon(1e-7));
        const double stress =
            vonMises(make(Scheme::ElasticTaylor, context(), material, cube)->run(load).back().stress);
        const double elasticStrain = stress / (1.5 * (material.elastic->c11 - material.elastic->c12));
        CHECK(stress == doctest::Approx(expected(rootSix * (0.3 - elasticStrain))).epsilon(5e-3));
      }
    }
  }

  TEST_CASE("Voce's law with latent hardening follows its closed form, under uniaxial stress too") {
    Material material = materialPreset("copper");
    material.hardening = {16, 180, 148, 1};
    material.latent = 1.4;
    // Two of the eight active systems share each plane.
    const double felt = (2 + 6 * material.latent) / 8;
    for (const Load& load : {Load{tension, 300, 3}, namedLoad({LoadType::Tension, 1e-3, 300, 3})}) {
      for (const auto rigid = make(Scheme::RigidTaylor, context(), material, cube);
           const StepResult& step : rigid->run(load)) {
        const double strength = 148 - 132 * std::exp(-180.0 / 148 * felt * rootSix * step.strain);
        CHECK(vonMises(step.stress) == doctest::Approx(tensileStress(material, strength)).epsilon(2e-5));
      }
    }
  }

  TEST_CASE("rigid grains with a state for each system agree with the fused path where both apply") {
    for (const char* preset : {"copper", "magnesium"}) {
      const Material common = materialPreset(preset);
      Material own = common;
      for (SlipFamily& family : own.slip) family.hardening = own.hardening;
      REQUIRE(!own.isProportional());
      const Texture grains = Texture::random(700, 2);
      const auto fused = make(Scheme::RigidTaylor, context(), common, grains);
      const auto general = make(Scheme::RigidTaylor, context(), own, grains);
      const Matrix3<double> spin{{{0, 1e-3, 0}, {-1e-3, 0, 0}, {0, 0, 0}}};
      for (const Load& load :
           {Load{simpleShear, 400, 4}, Load{spin, 500, 1}, namedLoad({LoadType::Compression, 1, 0.1, 2})}) {
        fused->run(load);
        general->run(load);
      }
      const double stress =
          worstError(std::span(general->history()).last(2), std::span(fused->history()).last(2));
      const double angle = meanAngle(general->orientations(0, 0, 700), fused->orientations(0, 0, 700));
      MESSAGE("stress ", stress, ", degrees ", angle);
      CHECK(stress < 5e-5);
      CHECK(angle < 0.02);
    }
  }

  TEST_CASE("steep hardening of each system by itself gives the same curve in few steps as in many") {
    for (const double latent : {0.0, 2.0}) {
      Material material = materialPreset("copper");
      material.hardening =
          Hardening::of("extended_voce", {{"tau0", 15}, {"tau1", 60}, {"theta0", 1000}, {"theta1", 10}});
      material.slip[0].latent = {latent};
      // With fewer grains, all substeps would be short.
      const auto stress = [&](int steps) {
        return vonMises(make(Scheme::RigidTaylor, context(), material, Texture::random(4096, 1))
                            ->run({planeStrain, 100, steps})
                            .back()
                            .stress);
      };
      CHECK(stress(1) == doctest::Approx(stress(200)).epsilon(2e-3));
    }
  }

  TEST_CASE("a temperature scales the stress by Arrhenius' law, in every scheme") {
    Material material = materialPreset("copper");
    material.hardening = {50};
    material.rateSensitivity = 0.05;
    material.activationEnergy = 60e3;
    const auto expected = [&](double kelvin) {
      return tensileStress(material, 50) * std::exp(0.05 * 60e3 / 8.314462618 * (1 / kelvin - 1 / 293.0));
    };
    const Load warm{.velocityGradient = tension, .time = 30, .temperature = {500, 500}};
    const Load ramp{.velocityGradient = tension, .time = 100, .steps = 2, .temperature = {700, 900}};
    for (const double latent : {1.0, 1.4}) {
      material.latent = latent;
      for (const Scheme scheme : {Scheme::RigidTaylor, Scheme::ElasticTaylor, Scheme::ElasticGrid}) {
        const auto integrator = make(scheme, context(), material, cube);
        for (const Load& load :
             {Load{tension, 30}, warm, ramp, namedLoad({LoadType::Tension, 1e-3, 30, 1, {{0, 0, 1}}})})
          integrator->run(load);
        for (int at = 0; const double kelvin : {293, 500, 800, 900, 900}) {
          CHECK(material.temperatureOr(integrator->history()[at].temperature) == doctest::Approx(kelvin));
          CHECK(vonMises(integrator->history()[at++].stress) ==
                doctest::Approx(expected(kelvin)).epsilon(scheme == Scheme::RigidTaylor ? 1e-7 : 5e-3));
        }
      }
      const PointMaterial point{material, cube, latent == 1 ? PointLaw::Exact : PointLaw::PerGrain};
      CHECK(vonMises(pointStress(context(), point, warm)) == doctest::Approx(expected(500)).epsilon(5e-3));
    }
  }
}

}  // namespace hpp::test
