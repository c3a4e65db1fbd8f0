// The self-consistent integrator: its steps, loads, errors and state.
#include <sstream>

#include "hpp/run/calibration.hpp"
#include "self_consistent/fixtures.hpp"

namespace hpp::test {
namespace {

std::vector<Constituent> twoPhases(std::int64_t grains) {
  return {{materialPreset("copper"), Texture::random(grains, 1), 0.6},
          {materialPreset("magnesium"), Texture::random(grains, 2), 0.4}};
}

}  // namespace

TEST_SUITE("device") {
  TEST_CASE("cold copper converges under every scheme, and neither steps nor tolerance move its curve") {
    const std::vector<Constituent> phases{{materialPreset("copper"), Texture::random(300, 1)}};
    REQUIRE(phases[0].material.rateSensitivity == 0.012);
    for (const Linearisation scheme : linearisations) {
      for (const LoadType type : {LoadType::Tension, LoadType::Shear}) {
        SelfConsistentIntegrator coarse(context(), phases, {scheme});
        SelfConsistentIntegrator fine(context(), phases, {.scheme = scheme, .tolerance = 1e-6});
        const StepResult found = coarse.run(namedLoad({type, 1e-3, 500, 1})).back();
        const StepResult wanted = fine.run(namedLoad({type, 1e-3, 500, 100})).back();
        MESSAGE(name(scheme), ": ", relativeError(found.stress, wanted.stress), " in ", coarse.passes(),
                " passes");
        CHECK(relativeError(found.stress, wanted.stress) < 1e-3);
        CHECK(meanAngle(coarse.orientations(0, 0, 300), fine.orientations(0, 0, 300)) < 0.1);
      }
    }
  }

  TEST_CASE("single precision ends as near the converged stress as double does") {
    double inSingle = 0;
    double inDouble = 0;
    for (const char* preset : {"copper", "alpha_iron", "az31", "olivine"}) {
      for (const Linearisation scheme : linearisations) {
        const std::vector<Constituent> phases{{materialPreset(preset), Texture::random(61, 3)}};
        const auto stressUnder = [&](const SelfConsistentOptions& options) {
          SelfConsistentIntegrator integrator(context(), phases, options);
          return integrator.run(namedLoad({LoadType::Tension, 1e-3, 30, 3})).back().stress;
        };
        const Deviator<double> converged = stressUnder({.scheme = scheme, .tolerance = 1e-7});
        inSingle += relativeError(stressUnder({.scheme = scheme, .precision = Precision::Single}), converged);
        inDouble += relativeError(stressUnder({.scheme = scheme, .precision = Precision::Double}), converged);
      }
    }
    MESSAGE("mean errors: ", inSingle / 16, " in single and ", inDouble / 16, " in double");
    CHECK(inSingle != inDouble);
    CHECK(inSingle < 1.5 * inDouble);
  }

  TEST_CASE("the stated error covers what the iteration leaves") {
    double found = 0;
    double stated = 0;
    for (std::uint64_t seed = 1; seed <= 8; ++seed) {
      const std::vector<Constituent> phases{{materialPreset("magnesium"), Texture::random(100, seed)}};
      const Load load = namedLoad({LoadType::Compression, 1e-3, 1});
      const StepResult rough = atYield(phases, {.tolerance = 1e-2}, load);
      found += vonMises(rough.stress - atYield(phases, {.tolerance = 1e-7}, load).stress);
      stated += rough.stressError;
    }
    MESSAGE("found ", found, ", stated ", stated);
    CHECK(found < stated);
    CHECK(found > stated / 50);
  }

  TEST_CASE("turning the grains, their shapes and the load together turns the stress") {
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
      const Quaternion<double> turn = randomOrientation(seed, 1000);
      const auto run = [&](const Quaternion<double>& by) {
        std::vector<Constituent> phases = twoPhases(12);
        for (Constituent& phase : phases) {
          std::vector<Quaternion<double>> turned = orientationsOf(phase.texture);
          for (Quaternion<double>& orientation : turned) orientation = compose(by, orientation);
          phase.texture = Texture(turned);
        }
        const GrainShape plates{{{4, 3, 1}, compose(by, randomOrientation(seed, 1001))}};
        Load load = namedLoad({LoadType::Tension, 1e-3, 50, 2});
        load.axes = rotationMatrix(by);
        return SelfConsistentIntegrator(context(), phases, {.tolerance = 1e-7, .shapes = {plates, {}}})
            .run(load)
            .back()
            .stress;
      };
      CHECK(relativeError(run(turn), rotated(rotationMatrix(turn), run({1, 0, 0, 0}))) < 1e-5);
    }
  }

  TEST_CASE("creep at a test's stress has its rate, and a turn or a hold leaves no stress") {
    const std::vector<Constituent> phases{{unitCrystal(0.2), Texture::random(50, 1)}};
    const SelfConsistentOptions options{.tolerance = 1e-6};
    const StepResult pulled = atYield(phases, options, namedLoad({LoadType::Tension, 1e-3, 1}));
    const StepResult crept =
        atYield(phases, options, namedLoad({.time = 1, .stress = pulled.cauchyStress()[0][0]}));
    CHECK(relativeError(toDeviator(crept.velocityGradient), toDeviator(pulled.velocityGradient)) < 1e-4);

    SelfConsistentIntegrator turned(context(), phases, options);
    turned.run({planeStrain, 300, 3});
    const Deviator<double> before = turned.history().back().stress;
    CHECK(norm(turned.run({{{{0, -1, 0}, {1, 0, 0}, {}}}, pi / 2, 2}).back().stress) == 0);
    CHECK(norm(turned.run({{}, 10}).back().stress) == 0);
    const Matrix3<double> quarter{{{0, -1, 0}, {1, 0, 0}, {0, 0, 1}}};
    CHECK(relativeError(turned.run({{{{}, {0, 1e-3, 0}, {0, 0, -1e-3}}}, 1e-6}).back().stress,
                        rotated(quarter, before)) < 1e-3);
  }

  TEST_CASE("four independent systems flow in a medium, and two lock") {
    Material material = materialPreset("magnesium");
    material.rateSensitivity = 1.0 / 3;
    material.slip = {{"basal"}, {"prismatic", 3}};
    const Load load = namedLoad({LoadType::Compression, 1e-3, 1});
    const double open = norm(atYield({{material, Texture::random(200, 1)}}, {}, load).stress);
    material.slip.push_back({"{11-22}<11-23>", 1000});
    CHECK(norm(atYield({{material, Texture::random(200, 1)}}, {}, load).stress) ==
          doctest::Approx(open).epsilon(1e-3));
    material.slip.resize(1);
    material.rateSensitivity = 0.05;
    CHECK_THROWS_WITH_AS(atYield({{material, Texture::random(200, 1)}}, {}, load),
                         doctest::Contains("locked"), NotConverged);
  }

  TEST_CASE("a single crystal at an ideal orientation has its own stress") {
    const Material copper = materialPreset("copper");
    for (const EulerAngles<double>& angles : {EulerAngles<double>{0, 0, 0}, {0, 45, 0}, {35.26, 45, 0}}) {
      const Texture crystal({fromEuler(degree * angles)});
      const Load load{planeStrain, 100, 2};
      const Deviator<double> wanted =
          TaylorIntegrator(context(), {{copper, crystal}}).run(load).back().stress;
      const Deviator<double> found =
          SelfConsistentIntegrator(context(), {{copper, crystal}}).run(load).back().stress;
      CHECK(dot(found, toDeviator(planeStrain)) ==
            doctest::Approx(dot(wanted, toDeviator(planeStrain))).epsilon(5e-4));
    }
  }

  TEST_CASE("a stress may drive the sample far faster than the rate that is given") {
    const std::vector<Constituent> phases{{unitCrystal(0.05), Texture::random(100, 1)}};
    Load load{{{{}, {}, {0, 0, 1}}}};
    load.stressGiven[0][0] = load.stressGiven[1][1] = true;
    load.stress[0][0] = 4;
    const StepResult driven = atYield(phases, {.tolerance = 1e-6}, load);
    CHECK(driven.velocityGradient[0][0] > 20);
    CHECK(relativeError(atYield(phases, {.tolerance = 1e-6}, {driven.velocityGradient}).stress,
                        driven.stress) < 1e-5);
  }

  TEST_CASE("the stress grows in proportion to very hard systems") {
    const auto stress = [](double ratio) {
      Material material = materialPreset("magnesium");
      material.rateSensitivity = 0.012;
      material.slip = {{"basal"}, {"prismatic", ratio}, {"{11-22}<11-23>", ratio}};
      return norm(atYield({{material, Texture::random(100, 1)}}, {}, {tension}).stress);
    };
    CHECK(stress(1000) / stress(500) == doctest::Approx(2).epsilon(0.01));
  }

  TEST_CASE("a yield surface has the runs' stress and r-value, and errors that match its scatter") {
    double squares = 0;
    double sum = 0;
    double stated = 0;
    constexpr int seeds = 16;
    for (int seed = 1; seed <= seeds; ++seed) {
      const Material material = unitCrystal(0.1);
      const Texture grains = Texture::random(100, seed);
      const TensileTest test = yieldSurface(context(), {{material, grains}},
                                            {.angles = {0}, .selfConsistent = SelfConsistentOptions()})
                                   .tests[0];
      const StepResult run =
          atYield({{material, grains}}, {.tolerance = 1e-6}, namedLoad({LoadType::Tension, 1, 1}));
      CHECK(test.stress == doctest::Approx(run.cauchyStress()[0][0]).epsilon(1e-4));
      CHECK(test.r == doctest::Approx(run.velocityGradient[1][1] / run.velocityGradient[2][2]).epsilon(1e-3));
      sum += test.stress;
      squares += test.stress * test.stress;
      stated += test.stressError / seeds;
    }
    const double scatter = std::sqrt((squares - sum * sum / seeds) / (seeds - 1));
    MESSAGE("scatter ", scatter, ", stated ", stated);
    CHECK(std::abs(std::log(scatter / stated)) < 0.4);
  }
}

TEST_CASE("ranks agree, a state resumes bitwise, and another problem's is refused" *
          doctest::test_suite("ranks")) {
  const SelfConsistentOptions options{.tolerance = 1e-7, .shapes = {{{{3, 1, 1}}}, {}}};
  const Load load = namedLoad({LoadType::Tension, 1e-3, 60, 4});
  SelfConsistentIntegrator whole(context().alone(), twoPhases(3), options);
  SelfConsistentIntegrator split(context(), twoPhases(3), options);
  whole.beginLoad(load);
  whole.advance(2);
  std::stringstream saved;
  whole.save(saved);
  whole.advance(2);
  CHECK(worstError(split.run(load), whole.history()) < 1e-5);
  split.restore(saved);
  split.advance(2);
  CHECK(worstError(split.history(), whole.history()) <= (context().rankCount() == 1 ? 0 : 1e-5));
  CHECK(meanAngle(split.orientations(1, 0, 3), whole.orientations(1, 0, 3)) < 1e-3);
  checkRefused([&] { SelfConsistentIntegrator(context(), twoPhases(3)).restore(saved.seekg(0)); },
               "grain shape");
}

}  // namespace hpp::test
