// Mixed conditions and named loads on rigid crystals.
#include <random>
#include <sstream>

#include "hpp/core/detail/matrix.hpp"
#include "taylor/fixtures.hpp"

namespace hpp::test {
namespace {

using detail::contract;
using detail::outer;

constexpr TaylorOptions exactly{.evaluator = Evaluator::Exact, .precision = Precision::Double};

Material unhardened(const std::string& preset) {
  Material material = materialPreset(preset);
  material.hardening["modulus"] = 0;
  return material;
}

Texture crystalAt(const Quaternion<double>& orientation) { return Texture(std::vector{orientation}); }

/// The axial rate of a crystal under uniaxial stress, straight from the flow rule.
double axialRate(const Material& material, const Vector3<double>& axis, double stress) {
  double rate = 0;
  for (const SlipSystem& system : material.slipSystems()) {
    const double factor = schmidFactor(system, axis);
    rate += factor * material.referenceRate *
            std::pow(factor * stress / (system.ratio * material.hardening["initial"]),
                     1 / material.rateSensitivity);
  }
  return rate;
}

double offAxis(const StepResult& step, const Vector3<double>& axis) {
  const Matrix3<double> stress = step.cauchyStress();
  const Matrix3<double> dyad = outer(normalized(axis), normalized(axis));
  const Matrix3<double> rest = stress - detail::scaled(contract(stress, dyad), dyad);
  return std::sqrt(contract(rest, rest) / contract(stress, stress));
}

}  // namespace

TEST_SUITE("device") {
  TEST_CASE("a single crystal in tension follows the flow rule under uniaxial stress") {
    std::mt19937 random(3);
    std::normal_distribution<double> normal;
    std::vector<Vector3<double>> axes{{1, 0, 0}, {1, 1, 0}, {1, 1, 1}, {1, 2, 3}, {0, 0, 1}};
    for (int count = 0; count < 20; ++count) axes.push_back({normal(random), normal(random), normal(random)});
    for (const char* preset : {"copper", "alpha_iron", "magnesium", "ice"}) {
      const Material material = unhardened(preset);
      for (const Vector3<double>& axis : axes) {
        CAPTURE(preset);
        TaylorIntegrator crystal(context(), {{material, crystalAt({1, 0, 0, 0})}}, exactly);
        const StepResult step = crystal.run(namedLoad({LoadType::Tension, 1e-3, 1e-6, 1, axis})).back();
        CHECK(offAxis(step, axis) < 1e-6);
        CHECK(std::abs(axialRate(material, axis, vonMises(step.stress)) / 1e-3 - 1) < 1e-4);
      }
    }
  }

  TEST_CASE("in single slip the tensile axis turns towards the slip direction as Schmid and Boas found") {
    Material material = unhardened("copper");
    material.rateSensitivity = 0.005;
    const Vector3<double> axis = normalized(Vector3<double>{1, 2, 5});
    const std::vector<SlipSystem> systems = material.slipSystems();
    const SlipSystem primary = *std::max_element(
        systems.begin(), systems.end(),
        [&](const auto& a, const auto& b) { return schmidFactor(a, axis) < schmidFactor(b, axis); });
    TaylorIntegrator crystal(context(), {{material, crystalAt({1, 0, 0, 0})}}, exactly);
    crystal.run(namedLoad({LoadType::Tension, 1e-3, 80, 4, axis}));
    const Vector3<double> turned = product(rotationMatrix(conjugate(orientationsOf(crystal)[0])), axis);
    CHECK(std::abs(norm(cross(turned, primary.direction)) / norm(cross(axis, primary.direction)) -
                   std::exp(-0.08)) < 5e-4);
    CHECK(norm(product(crystal.history().back().deformationGradient, axis) - std::exp(0.08) * axis) < 1e-9);
  }

  TEST_CASE("an aggregate of any size meets its stress conditions") {
    const Vector3<double> axis{1, 2, -1};
    for (const int grains : {2, 3, 5, 8, 13, 21, 40, 100, 3000}) {
      for (const LoadType type : {LoadType::Tension, LoadType::Compression}) {
        CAPTURE(grains);
        TaylorIntegrator aggregate(context(), {{materialPreset("copper"), Texture::random(grains, grains)}});
        for (const StepResult& step : aggregate.run(namedLoad({type, 1e-3, 300, 6, axis}))) {
          CHECK(offAxis(step, axis) < 1e-6);
          CHECK((step.pressure < 0) == (type == LoadType::Tension));
          CHECK(std::abs(detail::determinant(step.deformationGradient) - 1) < 1e-12);
        }
      }
    }
  }

  TEST_CASE("the velocity gradient that is found gives the same stress when it is prescribed") {
    const Phase phase{unhardened("aluminium"), Texture::random(2000, 5)};
    TaylorIntegrator mixed(context(), {phase}, exactly);
    const StepResult found = mixed.run(namedLoad({LoadType::Biaxial, 1e-3, 1e-6})).back();
    CHECK(norm(found.cauchyStress()[2]) < 1e-9);
    TaylorIntegrator plain(context(), {phase}, exactly);
    CHECK(relativeError(plain.run({found.velocityGradient, 1e-6}).back().stress, found.stress) < 5e-4);
  }

  TEST_CASE("many copies of one crystal act as that crystal") {
    const Quaternion<double> orientation = fromEuler(EulerAngles<double>{0.3, 0.5, 0.9});
    const Load load = namedLoad({LoadType::Tension, 1e-3, 10, 5});
    TaylorIntegrator one(context(), {{materialPreset("copper"), crystalAt(orientation)}}, exactly);
    TaylorIntegrator many(context(), {{materialPreset("copper"), Texture(std::vector(600, orientation))}},
                          exactly);
    CHECK(worstError(many.run(load), one.run(load)) < 1e-5);
  }

  TEST_CASE("a database with a full audit meets the conditions as exact solves do") {
    const Load load = namedLoad({LoadType::Tension, 1e-3, 100, 3});
    TaylorIntegrator series =
        smallRun("aluminium", Texture::random(3000, 2), {.evaluator = Evaluator::Series});
    TaylorIntegrator exact = smallRun("aluminium", Texture::random(3000, 2), exactly);
    CHECK(worstError(series.run(load), exact.run(load)) < 1e-3);
  }

  TEST_CASE("creep at the stress of a tensile test goes at that test's rate") {
    for (const int grains : {1, 1000}) {
      const std::vector<Phase> phases{{unhardened("ice"), Texture::random(grains, 1)},
                                      {unhardened("magnesium"), Texture::random(grains, 2), 0.01}};
      Load load = namedLoad({LoadType::Tension, 1e-5, 1e-3});
      TaylorIntegrator test(context(), phases, exactly);
      load.stress[0][0] = test.run(load).back().cauchyStress()[0][0];
      load.stressGiven[0][0] = true;
      TaylorIntegrator creep(context(), phases, exactly);
      CHECK(std::abs(creep.run(load).back().velocityGradient[0][0] / 1e-5 - 1) < 5e-3);
    }
  }

  TEST_CASE("creep finds a tensile test's rate where families or phases differ in m") {
    Material families = unhardened("magnesium");
    families.slip = {{"basal"}, {"prismatic", 4, {}, 0.25}, {"{11-22}<11-23>", 5, {}, 0.25}};
    Material viscous = unhardened("copper");
    viscous.rateSensitivity = 0.5;
    const Texture grains = Texture::random(10, 1);
    double error = 0;
    for (const std::vector<Phase>& phases : std::vector<std::vector<Phase>>{
             {{families, grains}}, {{unhardened("copper"), grains, 0.9}, {viscous, grains, 0.1}}}) {
      for (const double rate : {1e-9, 1e-5, 1e-2, 1.0, 1e2}) {
        Load load = namedLoad({LoadType::Tension, rate, 1e-8 / rate});
        TaylorIntegrator test(context(), phases, exactly);
        load.stress[0][0] = test.run(load).back().cauchyStress()[0][0];
        load.stressGiven[0][0] = true;
        TaylorIntegrator creep(context(), phases, exactly);
        error = worse(error, std::abs(creep.run(load).back().velocityGradient[0][0] / rate - 1));
      }
    }
    MESSAGE("rate ", error);
    CHECK(error < 1e-3);
  }

  TEST_CASE("a ramp of stress climbs the hardening curve, and too high a stress is named") {
    const Phase phase{materialPreset("copper"), Texture::random(1000, 1)};
    Load load = namedLoad({LoadType::Tension, 1e-3, 100, 5});
    TaylorIntegrator test(context(), {phase});
    load.stress[0][0] = test.run(load).back().cauchyStress()[0][0];
    load.stressGiven[0][0] = true;
    load.stressPath = StressPath::Ramped;
    TaylorIntegrator ramp(context(), {phase});
    // The rates differ by a factor near 2, which moves the stress by 1%.
    CHECK(std::abs(ramp.run(load).back().strain - 0.1) < 0.003);
    load.stress[0][0] = 1000;
    CHECK_THROWS_AS(ramp.run(load), NotConverged);
  }

  TEST_CASE("a ramp may end at zero stress, or pass through it") {
    for (const double end : {0.0, -30.0}) {
      TaylorIntegrator crystal(context(), {{materialPreset("magnesium"), Texture::random(3, 1)}});
      const double before = crystal.run(namedLoad({.time = 1, .stress = 30})).back().strain;
      Load ramp = namedLoad({.time = 1, .steps = 2, .stress = end});
      ramp.stressPath = StressPath::Ramped;
      const StepResult last = crystal.run(ramp).back();
      CHECK(std::abs(last.cauchyStress()[0][0] - end) < 1e-6);
      // The rate goes as the tenth power of the stress.
      CHECK(std::abs((last.strain - before) / before * 11 - 1) < 0.05);
    }
  }

  TEST_CASE("a mixed load resumes bitwise") {
    const Phase phase{materialPreset("copper"), Texture::random(700, 1)};
    const Load load = namedLoad({LoadType::Tension, 1e-3, 200, 6});
    TaylorIntegrator whole(context(), {phase});
    whole.beginLoad(load);
    whole.advance(3);
    std::stringstream saved;
    whole.save(saved);
    TaylorIntegrator resumed(context(), {phase});
    resumed.restore(saved);
    CHECK(resumed.advance(3).back().stress == whole.advance(3).back().stress);
    CHECK(resumed.history().back().deformationGradient == whole.history().back().deformationGradient);
  }

  TEST_CASE("named loads take any axes") {
    const Load rolling = namedLoad({LoadType::Rolling, 2, 1, 1, {{0, 3, 0}}, {{1, 0, 0}}});
    CHECK(rolling.velocityGradient == Matrix3<double>{{{-2, 0, 0}, {0, 2, 0}, {0, 0, 0}}});
    CHECK(rolling.isPlain());
    CHECK(namedLoad({LoadType::Shear, 2, 1, 1, {}, {{0, 0, 1}}}).velocityGradient[0][2] == 2);
    checkRefused([] { namedLoad({LoadType::Shear, 2, 1, 1, {{1, 0, 0}}, {{1, 1, 0}}}); }, "perpendicular");
    checkRefused([] { namedLoad({LoadType::Tension, 2, 1, 1, {{0, 0, 0}}}); }, "not zero");
  }
}

}  // namespace hpp::test
