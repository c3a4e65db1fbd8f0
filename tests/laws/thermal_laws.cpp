// The laws of temperature, rate and back stress, and thermal strain, against closed forms. A cube crystal in
// tension slips equally on eight systems, with a Schmid factor of 1 / sqrt 6.
#include <fmt/format.h>

#include "hpp/crystal/elastic_point.hpp"
#include "laws/schemes.hpp"

namespace hpp::test {
namespace {

const Texture cube({{1, 0, 0, 0}});
const double rootSix = std::sqrt(6);

Material nearlyRigid(const Hardening& hardening) {
  Material material = materialPreset("copper");
  material.rateSensitivity = 0.05;
  material.elastic = ElasticConstants{5e6, 3.6e6, 2.2e6};
  material.hardening = hardening;
  return material;
}

Load pull(double rate, double strain, double kelvin) {
  return {.velocityGradient = detail::scaled(1e3 * rate, tension),
          .time = strain / rate,
          .steps = 2,
          .temperature = {kelvin, kelvin}};
}

/// Under a law that reads the rate, the power law's reference rate is the norm of the stretching.
double stressAtOwnRate(double strength) {
  return rootSix * strength * std::pow(rootSix / 8 / std::sqrt(1.5), 0.05);
}

void checkEveryScheme(const Material& material, const Load& load, double expected) {
  for (const Scheme scheme : allSchemes) {
    if (material.hardening.law().needsElastic && isRigid(scheme)) continue;
    CHECK(vonMises(make(scheme, context(), material, cube)->run(load).back().stress) ==
          doctest::Approx(expected).epsilon(3e-3));
  }
}

}  // namespace

TEST_SUITE("device") {
  TEST_CASE("the mechanical threshold stress follows its formula, cold and hot, slow and fast") {
    const Material material = nearlyRigid(materialPreset("aluminium_5182").hardening);
    for (const auto& [kelvin, rate] : {std::pair{298.0, 1e-3}, {298.0, 1e3}, {700.0, 1.0}}) {
      const double modulus = 1 - 0.1194 / std::expm1(215 / kelvin);
      const double help = 0.5899 * kelvin / (28815 * modulus) * std::log(1e7 / rate);
      const double limit = 665.3 * std::exp(-help / 0.1058);
      const double threshold = 1 / (1 / limit + 1 / (800 * modulus * rootSix * 0.2));
      const double strength = 3.333 + modulus * (99.075 * std::pow(1 - std::pow(help / 1.196, 1 / 1.5), 2) +
                                                 threshold * std::pow(1 - help / 1.6, 1.5));
      checkEveryScheme(material, pull(rate, 0.2, kelvin), stressAtOwnRate(strength));
    }
  }

  TEST_CASE("dislocation densities follow their closed form") {
    const double b = 2.5e-10;
    const Material material = nearlyRigid(Hardening::of("dislocation_density", {{"friction", 5},
                                                                                {"thermal_friction", 30},
                                                                                {"friction_temperature", 200},
                                                                                {"shear_modulus", 4e4},
                                                                                {"burgers", b},
                                                                                {"initial_density", 1e11},
                                                                                {"storage", 1e8},
                                                                                {"activation", 0.01},
                                                                                {"drag", 1000},
                                                                                {"boundary_factor", 0.1},
                                                                                {"grain_size", 25}}));
    for (const double kelvin : {100.0, 500.0}) {
      const double recovery =
          1e8 * 0.9 * b / 0.01 * (1 - 1.380649e-29 * kelvin * std::log(1e-2 / 1e7) / (1000 * b * b * b));
      const double root =
          1e8 / recovery + (std::sqrt(1e11) - 1e8 / recovery) * std::exp(-recovery / 2 * rootSix * 0.3 / 8);
      const double debris = b * std::sqrt(1e11);
      const double strength = 5 + 30 * std::exp(-kelvin / 200) +
                              4e4 * (0.9 * b * std::sqrt(8 * root * root + 4e11) -
                                     0.086 * debris * std::log(debris) + 0.1 * std::sqrt(b / 25e-6));
      checkEveryScheme(material, pull(1e-2, 0.3, kelvin), stressAtOwnRate(strength));
    }
  }

  TEST_CASE("dislotwin glides at the stress that its activation energy and drag give") {
    Material material = nearlyRigid({});
    const double b = 2.5e-10;
    // With so long a path and no annihilation, the densities stay as they are.
    material.hardening = Hardening::of("dislotwin", {{"burgers", b},
                                                     {"mobile_density", 1e12},
                                                     {"velocity", 1000},
                                                     {"glide_energy", 2e-19},
                                                     {"obstacle_strength", 300},
                                                     {"p", 0.6},
                                                     {"q", 1.4},
                                                     {"drag", 1e3},
                                                     {"grain_size", 1e12},
                                                     {"path_factor", 1e12},
                                                     {"annihilation", 0},
                                                     {"dipoles", 0},
                                                     {"climb_energy", 1e-17},
                                                     {"modulus_factor", 0.03}});
    const ElasticConstants& c = *material.elastic;
    const double passing = 0.03 * (c.c11 - c.c12 + 3 * c.c44) / 5 * b * std::sqrt(12e12);
    for (const auto& [kelvin, excess] : {std::pair{200.0, 120.0}, {600.0, 20.0}}) {
      const double slowness =
          std::exp(2e-19 / (1.380649e-23 * kelvin) * std::pow(1 - std::pow(excess / 300, 0.6), 1.4)) / 1000 +
          1e3 / (b * 1e6 * excess);
      checkEveryScheme(material, pull(8 / rootSix * 1e12 * b / slowness, 0.02, kelvin),
                       rootSix * (passing + excess));
    }
  }

  TEST_CASE("kinehardening's back stress follows its curve, and a longer one after a reversal") {
    const Material material = nearlyRigid(Hardening::of("kinehardening", {{"initial", 50},
                                                                          {"gain", 1},
                                                                          {"modulus", 0},
                                                                          {"back_stress", 30},
                                                                          {"back_modulus", 3000},
                                                                          {"back_final_modulus", 100}}));
    const auto curve = [](double span, double slip) {
      return (span + 100 * slip) * (1 - std::exp(-3000 * slip / span));
    };
    const double viscous = 50 * std::pow(rootSix / 8, 0.05);
    const double forward = curve(30, rootSix * 0.06 / 8);
    for (const Scheme scheme : {Scheme::ElasticTaylor, Scheme::ElasticGrid}) {
      const auto integrator = make(scheme, context(), material, cube);
      CHECK(vonMises(integrator->run({tension, 60, 2}).back().stress) ==
            doctest::Approx(rootSix * (viscous + forward)).epsilon(2e-3));
      CHECK(vonMises(integrator->run({detail::scaled(-1, tension), 40, 2}).back().stress) ==
            doctest::Approx(rootSix * (viscous - forward + curve(30 + forward, rootSix * 0.04 / 8)))
                .epsilon(4e-3));
    }
  }

  TEST_CASE("the isotropic law follows Voce's closed form in any orientation") {
    Material material = nearlyRigid(Hardening::of(
        "isotropic", {{"initial", 50}, {"modulus", 900}, {"saturation", 120}, {"taylor_factor", 3}}));
    material.slip = {{std::string(isotropicFamily)}};
    const double expected =
        3 * (120 - 70 * std::exp(-900.0 / 120 * std::sqrt(1.5) * 0.1)) * std::pow(1.5, 0.05 / 2);
    checkEveryScheme(material, {tension, 100, 2}, expected);
    const auto pulled = make(Scheme::RigidTaylor, context(), material, Texture::random(5, 1));
    CHECK(vonMises(pulled->run(namedLoad({LoadType::Tension, 1e-3, 100, 2})).back().stress) ==
          doctest::Approx(expected).epsilon(1e-3));
    const auto turned = make(Scheme::ElasticTaylor, context(), material, Texture::random(5, 1));
    CHECK(vonMises(turned->run({tension, 100, 2}).back().stress) == doctest::Approx(expected).epsilon(3e-3));
  }

  TEST_CASE("a normal stress on the slip plane makes tension weaker than compression") {
    Material material = nearlyRigid({50});
    material.slip[0].nonSchmid = {0.2};
    for (const double sign : {1.0, -1.0}) {
      const Load load = namedLoad({LoadType::Tension, sign * 1e-3, 10, 2});
      // A third of the axial stress is normal to each plane.
      const double expected = 50 * std::pow(rootSix / 8, 0.05) / (1 / rootSix + sign * 0.2 / 3);
      for (const Scheme scheme : {Scheme::ElasticTaylor, Scheme::ElasticGrid})
        CHECK(vonMises(make(scheme, context(), material, cube)->run(load).back().stress) ==
              doctest::Approx(expected).epsilon(2e-3));
    }
  }

  TEST_CASE("Hall and Petch's term adds to any law's strength") {
    Material material = nearlyRigid({40});
    material.hallPetch = 50;
    material.grainSize = 25;
    checkEveryScheme(material, {tension, 20, 1}, rootSix * 50 * std::pow(rootSix / 8, 0.05));
  }

  TEST_CASE("a heated crystal expands freely, or else takes the stress of its hot moduli") {
    Material material = materialPreset("magnesium");
    material.hardening = {500};
    material.thermal = {293, {{-19, -2, -10, -2, -22}}, {{2e-5, 2e-5, 3e-5}, {1e-8, 1e-8, 0}}};
    const double along = 2e-5 * 100 + 1e-8 * 100 * 100 / 2;
    const ElasticConstants c = material.elasticAt(393);
    Load load{.time = 10, .steps = 2, .temperature = {293, 393}};
    for (const Scheme scheme : {Scheme::ElasticTaylor, Scheme::ElasticGrid}) {
      load.stressGiven = {};
      const Matrix3<double> stress = make(scheme, context(), material, cube)->run(load).back().cauchyStress();
      const auto green = [](double strain) { return std::expm1(2 * strain) / 2; };
      CHECK(stress[2][2] == doctest::Approx(-2 * c.c13 * green(along) - c.c33 * green(3e-3)).epsilon(1e-4));
      for (int axis = 0; axis < 3; ++axis) load.stressGiven[axis][axis] = true;
      const Matrix3<double> gradient =
          make(scheme, context(), material, cube)->run(load).back().deformationGradient;
      CHECK(std::log(gradient[0][0]) / along == doctest::Approx(1).epsilon(1e-3));
      CHECK(std::log(gradient[2][2]) / 3e-3 == doctest::Approx(1).epsilon(1e-3));
    }
  }

  TEST_CASE("a crystal of low symmetry that is cubic in its constants deforms as the cubic one does") {
    const Material cubic = materialPreset("copper");
    Material low = cubic;
    low.lattice = Lattice::Triclinic;
    low.cOverA = 1;
    low.slip.clear();
    for (const SlipSystem& system : cubic.slipSystems()) {
      const auto indices = [](const Vector3<double>& v) {
        return fmt::format("{:.0f} {:.0f} {:.0f}", 1.4 * v[0] + 0.0, 1.4 * v[1] + 0.0, 1.4 * v[2] + 0.0);
      };
      low.slip.push_back({"(" + indices(system.normal) + ")[" + indices(system.direction) + "]"});
    }
    ElasticConstants& c = *low.elastic;
    c.c22 = c.c33 = c.c11;
    c.c13 = c.c23 = c.c12;
    c.c55 = c.c66 = c.c44;
    const Texture grains = Texture::random(20, 4);
    for (const Scheme scheme : allSchemes) {
      const Load load{generalFlow, 50, 2};
      CHECK(relativeError(make(scheme, context(), low, grains)->run(load).back().stress,
                          make(scheme, context(), cubic, grains)->run(load).back().stress) < 2e-3);
    }
  }
}

TEST_CASE("every law's tangent is the derivative of its stress" * doctest::test_suite("host")) {
  for (const HardeningLaw& law : hardeningLaws()) {
    INFO(std::string(law.name));
    Material material = materialPreset("copper");
    material.rateSensitivity = 0.05;
    material.hardening = Hardening::of(law.name);
    law.guess({20, 60, 1}, material.hardening);
    if (law.isIsotropic) material.slip = {{std::string(isotropicFamily)}};
    ElasticPoint point(material, Texture::random(1, 2).orientation(0));
    const auto at = [](double time) { return identityMatrix<double>() + detail::scaled(time, generalFlow); };
    point.update(at(5), 5);
    point.accept();
    ElasticPoint::Tangent tangent{};
    point.update(at(5.2), 0.2, &tangent);
    Matrix3<double> nudge{};
    nudge[0][1] = 1e-9;
    const Matrix3<double> slope =
        detail::scaled(5e8, point.update(at(5.2) + nudge, 0.2) - point.update(at(5.2) - nudge, 0.2));
    CHECK(detail::frobeniusNorm(slope - tangent[0][1]) < 1e-4 * detail::frobeniusNorm(slope));
  }
}

}  // namespace hpp::test
