// Self-consistent averaging against closed forms and bounds.
#include <algorithm>

#include "hpp/crystal/kinetics.hpp"
#include "hpp/self_consistent/eshelby.hpp"
#include "self_consistent/elastic_average.hpp"
#include "self_consistent/fixtures.hpp"

namespace hpp::test {
namespace {

DeviatorMap<double> isotropic(double compliance) {
  DeviatorMap<double> map{};
  for (int i = 0; i < 5; ++i) map[i][i] = compliance;
  return map;
}

/// The sixty rotations of an icosahedron make any tensor of the fourth rank isotropic.
Texture icosahedral() {
  const Quaternion<double> generators[] = {
      fromRotationVector(0.4 * pi * normalized(Vector3<double>{0, 1, (1 + std::sqrt(5)) / 2})),
      {0.5, 0.5, 0.5, 0.5}};
  std::vector<Quaternion<double>> group{randomOrientation(1, 0)};
  for (std::size_t at = 0; at < group.size(); ++at) {
    for (const Quaternion<double>& generator : generators) {
      const Quaternion<double> next = compose(generator, group[at]);
      const auto isSame = [&](const Quaternion<double>& known) { return std::abs(dot(known, next)) > 0.999; };
      if (std::ranges::none_of(group, isSame)) group.push_back(next);
    }
  }
  REQUIRE(group.size() == 60);
  return Texture(group);
}

/// Spheres whose moduli are `a` in a share `ofA` of all directions, and `b` in the rest. The root of a
/// quadratic.
double consistentModulus(double ofA, double a, double b) {
  const double half = (ofA * (3 * a - 2 * b) + (1 - ofA) * (3 * b - 2 * a)) / 6;
  return half + std::sqrt(half * half + 2 * a * b / 3);
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("a sphere's Eshelby tensor is 2/5, with no spin") {
    const EshelbyTensors found = eshelbyTensors(isotropic(7), {{3, 3, 3}, randomOrientation(2, 0)});
    for (int i = 0; i < 5; ++i) CHECK(norm(found.stretching[i] - isotropic(0.4)[i]) < 1e-13);
    for (const Deviator<double>& row : found.spin.values) CHECK(norm(row) < 1e-13);
  }

  TEST_CASE("a spheroid stretches along its axis as Eshelby found") {
    for (const double a : {0.04, 0.5, 3.0, 25.0}) {
      const double root = std::sqrt(std::abs(a * a - 1));
      const double g = a / std::pow(root, 3) * (a > 1 ? a * root - std::acosh(a) : std::acos(a) - a * root);
      const double wanted = (3 * a * a - g * (3 * a * a + 1.5)) / (a * a - 1);
      CHECK(eshelbyTensors(isotropic(1), {{1, 1, a}}).stretching[1][1] ==
            doctest::Approx(wanted).epsilon(1e-9));
    }
  }

  TEST_CASE("a rigid ellipsoid turns as Jeffery found") {
    const EshelbyTensors found = eshelbyTensors(isotropic(1), {{5, 2, 1}});
    const double shear = std::sqrt(0.5);  // This is D12 for a unit of the last basis tensor.
    CHECK(-found.spin[2][4] / found.stretching[4][4] ==
          doctest::Approx(shear * (25 - 4) / (25 + 4)).epsilon(1e-9));
    checkRefused([] { eshelbyTensors(isotropic(-1), {}); }, "positive definite");
  }

  TEST_CASE("cubic crystals have Hershey's and Kroner's shear modulus") {
    const double c11 = 170;
    const double c12 = 120;
    const double c44 = 75;
    detail::VoigtStiffness stiffness{};
    for (int at = 0; at < 9; ++at) stiffness[at / 3][at % 3] = at % 4 == 0 ? c11 : c12;
    for (int at = 3; at < 6; ++at) stiffness[at][at] = c44;
    const detail::ElasticPhase phase{stiffness, icosahedral(), 1, {}};
    const Vector3<double> direction{0.6, 0, 0.8};
    const double young = detail::youngsModuli({&phase, 1}, {&direction, 1})[0];
    const double bulk = (c11 + 2 * c12) / 3;
    const double g = 3 * bulk * young / (9 * bulk - young);
    const double cubic = 8 * g * g * g + (5 * c11 + 4 * c12) * g * g - c44 * (7 * c11 - 4 * c12) * g -
                         c44 * (c11 - c12) * (c11 + 2 * c12);
    CHECK(std::abs(cubic) < 2e-4 * (5 * c11 + 4 * c12) * g * g);
  }
}

TEST_SUITE("device") {
  TEST_CASE("linear crystals have the self-consistent viscosity, under every scheme") {
    // The twelve systems give a compliance of 2 to two deviators, and of 2/3 to the other three.
    const double wanted = consistentModulus(0.4, 0.5, 1.5);
    for (const Linearisation scheme : linearisations) {
      const StepResult found = atYield({{unitCrystal(1), icosahedral()}}, {scheme, 1, 1e-8}, {generalFlow});
      CHECK(relativeError(found.stress, wanted * toDeviator(generalFlow)) < 1e-6);
    }
  }

  TEST_CASE("two linear fluids mix as spheres do, and share the stress by Eshelby's factor") {
    const auto fluid = [](double strength) {
      Material material = unitCrystal(1);
      material.slip = {{std::string(isotropicFamily)}};
      material.hardening = Hardening::of("isotropic");
      material.hardening.law().guess({strength, 3 * strength, 1}, material.hardening);
      return material;
    };
    const Texture one = Texture::random(1, 1);
    const auto modulus = [&](const StepResult& state) {
      return norm(state.stress) / norm(toDeviator(generalFlow));
    };
    const double soft = modulus(atYield({{fluid(1), one}}, {}, {generalFlow}));
    const StepResult mixed =
        atYield({{fluid(1), one, 0.7}, {fluid(10), one, 0.3}}, {.tolerance = 1e-8}, {generalFlow});
    const double medium = consistentModulus(0.7, soft, 10 * soft);
    CHECK(modulus(mixed) == doctest::Approx(medium).epsilon(1e-6));
    const double share = 10 * soft * 5 / (3 * medium + 2 * 10 * soft);
    CHECK(relativeError(toDeviator(mixed.phases[1].stress), share * mixed.stress) < 1e-6);
  }

  TEST_CASE("every scheme lies between Sachs's bound and Taylor's, in order") {
    const Texture grains = Texture::random(300, 4);
    for (const double m : {0.05, 0.012}) {
      const Material material = unitCrystal(m);
      const Load load{{{{-0.5, 0, 0}, {0, -0.5, 0}, {0, 0, 1}}}, 1e-9};
      const Deviator<double> rate = toDeviator(load.velocityGradient);
      double above = dot(TaylorIntegrator(context(), {{material, grains}}).run(load).back().stress, rate);
      Deviator<double> stress{};
      for (const Linearisation scheme : linearisations) {
        stress = atYield({{material, grains}}, {scheme, 0.5 / m}, load).stress;
        CHECK(dot(stress, rate) < above);
        above = dot(stress, rate);
      }
      // Any uniform stress gives a lower bound on the work; this one is scaled to give the highest.
      double power = 0;
      for (std::int64_t id = 0; id < grains.size(); ++id) {
        const Deviator<double> own = rotated(transposed(rotationMatrix(grains.orientation(id))), stress);
        for (const SlipSystem& system : material.slipSystems())
          power += grains.weight(id) *
                   std::pow(std::abs(dot(SlipKinetics<double>::of(system).schmid, own)), 1 + 1 / m);
      }
      const double sachs = above * std::pow(above / power, m);
      CHECK(sachs < 0.99 * above);
      CHECK(sachs > 0.7 * above);
    }
  }

  TEST_CASE("one phase's shape follows the sample, up to its limit") {
    SelfConsistentIntegrator rolled(context(), {{unitCrystal(0.1), Texture::random(20, 1)}},
                                    {.shapes = {{.maxRatio = 5}}});
    rolled.run({planeStrain, 500, 5});
    CHECK(norm(rolled.shape(0).axes - Vector3<double>{std::exp(0.5), 1, std::exp(-0.5)}) < 1e-9);
    CHECK(std::abs(rotationMatrix(rolled.shape(0).orientation)[0][0]) == doctest::Approx(1));
    rolled.run({planeStrain, 1000, 5});
    CHECK(rolled.shape(0).ratio() == doctest::Approx(5));
  }
}

}  // namespace hpp::test
