// Twins against their geometry and closed forms, and through every scheme.
#include <sstream>

#include "hpp/crystal/elastic_point.hpp"
#include "hpp/crystal/hardening_model.hpp"
#include "laws/schemes.hpp"

namespace hpp::test {
namespace {

/// Tension along c can only twin it, or slip at ten times the stress.
Material twinningMagnesium(bool reorients) {
  Material material = materialPreset("magnesium");
  material.slip = {
      {"basal"}, {"prismatic", 4}, {"{11-22}<11-23>", 10}, {.family = "{10-12}<10-11>", .isTwin = true}};
  material.hardening = {20};
  material.rateSensitivity = 0.05;
  material.twinning.reorients = reorients;
  return material;
}

double quantity(const Material& material, const StepResult& step, std::string_view name) {
  const std::vector<StateQuantity> all = stateQuantities(material);
  return step.phases.at(0).quantities.at(std::ranges::find(all, name, &StateQuantity::name) - all.begin());
}

const Texture upright({{1, 0, 0, 0}});

}  // namespace

TEST_CASE("a twin's shear and sense leave its second plane undistorted" * doctest::test_suite("host")) {
  // A twin's second undistorted plane meets the first at an angle whose cotangent is half the shear.
  const auto check = [](Lattice lattice, double ratio, const char* family, const char* second,
                        std::size_t count) {
    const std::vector<SlipSystem> systems = twinSystems(lattice, ratio, family);
    CHECK(systems.size() == count);
    for (const SlipSystem& twin : systems) {
      const auto isSecondPlane = [&](const Vector3<double>& plane) {
        // The shear leaves the length of this line as it was, and turns it towards the direction.
        const Vector3<double> line = twin.normal - twin.twinShear / 2 * twin.direction;
        return std::abs(dot(plane, line)) + std::abs(dot(plane, cross(twin.normal, twin.direction))) < 1e-9;
      };
      CHECK(std::ranges::any_of(planeNormals(lattice, ratio, second), isSecondPlane));
    }
  };
  check(Lattice::Fcc, 0, "{111}<112>", "111", 12);
  check(Lattice::Bcc, 0, "{112}<111>", "112", 12);
  for (const double ratio : {1.587, 1.624, 1.856}) {
    check(Lattice::Hcp, ratio, "{10-12}<10-11>", "10-12", 6);
    check(Lattice::Hcp, ratio, "{11-21}<11-26>", "0001", 6);
    check(Lattice::Hcp, ratio, "{10-11}<10-12>", "10-13", 6);
    check(Lattice::Hcp, ratio, "{11-22}<11-23>", "11-24", 6);
  }
}

TEST_CASE("one elastic crystal goes on after a twin takes over, as a run's does" *
          doctest::test_suite("host")) {
  for (const char* preset : {"az31", "zirconium"}) {
    const Material material = materialPreset(preset);
    const Quaternion<double> orientation = randomOrientation(2, 0);
    ElasticPoint point(material, orientation);
    Matrix3<double> stress{};
    for (int step = 1; step <= 15; ++step) {
      const double stretch = std::exp(0.02 * step);
      stress = point.update({{{stretch, 0, 0}, {0, 1, 0}, {0, 0, 1 / stretch}}}, 20);
      point.accept();
    }
    const auto run =
        make(Scheme::ElasticTaylor, context(), material, Texture({orientation}), Precision::Double);
    const StepResult last = run->run({planeStrain, 300, 1}).back();
    CHECK(quantity(material, last, "reoriented_fraction") == 1);
    CHECK(relativeError(toDeviator(stress), last.stress) < 5e-3);
  }
}

TEST_SUITE("device") {
  TEST_CASE("a crystal that keeps its lattice twins at its Schmid stress, until it is full") {
    Material material = twinningMagnesium(false);
    material.elastic = ElasticConstants{5e6, 2e6, 1.5e6, 2e6, 5e6};
    const SlipSystem twin = material.slipSystems().back();
    const double schmid = twin.direction[2] * twin.normal[2];
    const double strainWhenFull = schmid * twin.twinShear;
    for (const Scheme scheme : allSchemes) {
      const auto integrator = make(scheme, context(), material, upright);
      const StepResult half = integrator->run({tension, 500 * strainWhenFull, 4}).back();
      CHECK(quantity(material, half, "twin_fraction") == doctest::Approx(0.5).epsilon(2e-3));
      // Each of six twins shears in the half that is left.
      const double expected = 20 / schmid * std::pow(1 / (6 * schmid * 0.5), material.rateSensitivity);
      CHECK(vonMises(half.stress) == doctest::Approx(expected).epsilon(3e-3));
      const StepResult full = integrator->run({tension, 1000 * strainWhenFull, 4}).back();
      CHECK(quantity(material, full, "twin_fraction") == doctest::Approx(1).epsilon(1e-3));
      CHECK(vonMises(full.stress) > 8 * expected);
      const Load reversed{detail::scaled(-1, tension), 20, 1};
      CHECK(quantity(material, make(scheme, context(), material, upright)->run(reversed).back(),
                     "twin_fraction") < 1e-6);
    }
  }

  TEST_CASE("a crystal is reoriented by the twin's angle when its twins have filled it") {
    Material material = twinningMagnesium(true);
    material.twinning.threshold = 1;
    const SlipSystem twin = material.slipSystems().back();
    const double timeToFill = 1000 * twin.direction[2] * twin.normal[2] * twin.twinShear;
    for (const Scheme scheme : allSchemes) {
      const auto integrator = make(scheme, context(), material, upright);
      const auto tilt = [&] {
        return std::acos(std::abs(rotationMatrix(integrator->orientations(0, 0, 1)[0])[2][2]));
      };
      integrator->run({tension, 0.95 * timeToFill, 4});
      CHECK(tilt() < 0.1 * degree);
      integrator->run({tension, 0.1 * timeToFill, 4});
      CHECK(std::abs(tilt() - 2 * std::atan(material.cOverA / std::sqrt(3))) < 0.5 * degree);
    }
  }

  TEST_CASE("the reoriented volume is linear in the twin fraction, in few steps as in many") {
    const Material material = twinningMagnesium(true);
    const Texture alike(std::vector<Quaternion<double>>(1000, {1, 0, 0, 0}));
    for (const Scheme scheme : {Scheme::RigidTaylor, Scheme::ElasticTaylor}) {
      const auto integrator = make(scheme, context(), material, alike);
      const std::span<const StepResult> steps = integrator->run({tension, 90, 6});
      for (const StepResult& step : steps) {
        const double least = material.twinning.threshold;
        const double expected =
            std::max(quantity(material, step, "twin_fraction") - least, 0.0) / (1 - least);
        // Elastic crystals are reoriented at the start of a substep, so a row lags by half of one.
        CHECK(std::abs(quantity(material, step, "reoriented_fraction") - expected) <
              (isRigid(scheme) ? 0.005 : 0.03));
      }
      CHECK(quantity(material, steps.back(), "reoriented_fraction") > 0.75);
      CHECK(relativeError(make(scheme, context(), material, alike)->run({tension, 90, 180}).back().stress,
                          steps.back().stress) < 0.01);
    }
  }

  TEST_CASE("twinning presets agree between back ends, and between aggregates and points") {
    const Texture grains = Texture::random(200, 5);
    const Load load{planeStrain, 80, 4};
    for (const char* preset : {"az31", "titanium", "zirconium"}) {
      const Material material = materialPreset(preset);
      double lanes = 0;
      for (const Scheme scheme : {Scheme::RigidTaylor, Scheme::ElasticTaylor}) {
        const StepResult reference = make(scheme, context().host(), material, grains)->run(load).back();
        CHECK(quantity(material, reference, "reoriented_fraction") > 0);
        for (const ExecutionContext& where : backEnds()) {
          lanes = worse(lanes, relativeError(make(scheme, where, material, grains)->run(load).back().stress,
                                             reference.stress));
          if (!isRigid(scheme))
            CHECK(relativeError(pointStress(where, {material, grains, PointLaw::PerGrain}, load),
                                reference.stress) < 0.005);
        }
      }
      MESSAGE(std::string(preset), " ", lanes);
      CHECK(lanes < 1e-3);
    }
  }
}

TEST_CASE("twins draw the same thresholds on any ranks, and resume" * doctest::test_suite("ranks")) {
  const Material material = twinningMagnesium(true);
  const Texture grains(
      std::vector<Quaternion<double>>(11, normalized(Quaternion<double>{1, 0.1, 0.04, 0.02})));
  for (const Scheme scheme : allSchemes) {
    const auto start = [&](const ExecutionContext& where) {
      auto integrator = make(scheme, where, material, grains, Precision::Double);
      integrator->beginLoad({tension, 50, 2});
      return integrator;
    };
    const auto alone = start(context().alone());
    alone->advance(1);
    std::stringstream saved;
    alone->save(saved);
    const StepResult end = alone->advance(1)[0];
    REQUIRE(quantity(material, end, "reoriented_fraction") > 0);
    const auto resumed = start(context());
    resumed->restore(saved);
    CHECK(resumed->history()[0].phases.at(0).quantities == alone->history()[0].phases.at(0).quantities);
    const double allowed = context().rankCount() == 1 ? 0 : 1e-6;
    CHECK(relativeError(resumed->advance(1)[0].stress, end.stress) <= allowed);
    CHECK(relativeError(start(context())->advance(2)[1].stress, end.stress) <= allowed);
  }
}

}  // namespace hpp::test
