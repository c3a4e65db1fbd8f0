// What every model must obey, for any material, texture and path.
#include "properties/draws.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr double rounding = 1e-8;

std::vector<Quaternion<double>> grainsOf(const Integrator& integrator) {
  return integrator.orientations(0, 0, sampleGrains);
}

Matrix3<double> turned(const Matrix3<double>& rotation, const Matrix3<double>& tensor) {
  return product(rotation, product(tensor, transposed(rotation)));
}

/// Over all steps, of the whole Cauchy stress, after `expected` has turned the first's.
double stressMismatch(const Integrator& first, const Integrator& second,
                      const std::function<Matrix3<double>(const Matrix3<double>&)>& expected) {
  REQUIRE(first.history().size() == second.history().size());
  double worst = 0;
  for (std::size_t step = 0; step < first.history().size(); ++step) {
    const Matrix3<double> wanted = expected(first.history()[step].cauchyStress());
    const Matrix3<double> error = second.history()[step].cauchyStress() - wanted;
    const double relative = std::sqrt(contract(error, error) / contract(wanted, wanted));
    REQUIRE(std::isfinite(relative));
    worst = test::worse(worst, relative);
  }
  return worst;
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("a problem that is turned as a whole gives the turned answer") {
  Draws draws(1);
  forEachSample([&](const Sample& sample) {
    // A grid maps onto itself only under the cube's turns. This one takes x to y, y to z and z to x.
    const bool onGrid = isOnGrid(sample.model);
    const Quaternion<double> turn = onGrid ? Quaternion<double>{0.5, 0.5, 0.5, 0.5} : draws.rotation();
    const Matrix3<double> rotation = rotationMatrix(turn);
    const auto carried = [&](const std::vector<Quaternion<double>>& grains) {
      std::vector<Quaternion<double>> all(sampleGrains);
      for (int id = 0; id < sampleGrains; ++id)
        all[onGrid ? id % 9 * 3 + id / 9 : id] = compose(turn, grains[id]);
      return all;
    };
    Sample other = sample;
    other.grains = carried(sample.grains);
    for (Load& load : other.loads) load.velocityGradient = turned(rotation, load.velocityGradient);

    // A table's simplices are not mirror-symmetric, and a series has the single precision of its transform.
    const double tolerance = sample.model == Model::Table    ? 3e-3
                             : sample.model == Model::Series ? 1e-6
                                                             : rounding;
    const auto first = sample.run();
    const auto second = other.run();
    const std::vector<Quaternion<double>> found = grainsOf(*second);
    const std::vector<Quaternion<double>> expected = carried(grainsOf(*first));
    int strays = 0;
    for (int id = 0; id < sampleGrains; ++id)
      strays += meanAngle({found[id]}, {expected[id]}) < tolerance / degree ? 0 : 1;
    const double mismatch =
        stressMismatch(*first, *second, [&](const auto& stress) { return turned(rotation, stress); });
    if (strays == 0 || !sample.database) {
      CHECK(strays == 0);
      CHECK(mismatch < tolerance);
      return;
    }
    // Within 0.2 degrees of the zone's boundary, a grain's representative depends on the signs of the
    // principal axes. A database holds equivalents only within its error.
    Sample exact = sample;
    exact.model = Model::Exact;
    exact.database.reset();
    CHECK(strays == 1);
    CHECK(mismatch < stressMismatch(*exact.run(), *first, std::identity()));
  });
}

TEST_CASE("no model depends on which of a crystal's equivalent orientations is given") {
  Draws draws(2);
  forEachSample([&](const Sample& sample) {
    const auto group = symmetry(sample.material.lattice);
    std::vector<Quaternion<double>> choices(sampleGrains);
    for (Quaternion<double>& choice : choices) choice = group[draws.below(group.size())];
    const auto respelt = [&](std::vector<Quaternion<double>> grains) {
      for (int id = 0; id < sampleGrains; ++id) grains[id] = compose(grains[id], choices[id]);
      return grains;
    };
    Sample other = sample;
    other.grains = respelt(sample.grains);
    const auto first = sample.run();
    const auto second = other.run();
    CHECK(stressMismatch(*first, *second, std::identity()) < rounding);
    CHECK(meanAngle(grainsOf(*second), respelt(grainsOf(*first))) < rounding / degree);
  });
}

TEST_CASE(
    "rigid crystals' stress scales with the rate to the power m, and elastic ones know only its ratio to "
    "theirs") {
  Draws draws(3);
  forEachSample([&](const Sample& sample) {
    const double speed = draws.logBetween(1e-3, 1e3);
    Sample other = sample;
    for (Load& load : other.loads)
      load = {scaled(speed, load.velocityGradient), load.time / speed, load.steps};
    if (isElastic(sample.model)) other.material.referenceRate *= speed;
    const double factor = isElastic(sample.model) ? 1 : std::pow(speed, sample.material.rateSensitivity);
    const auto first = sample.run();
    const auto second = other.run();
    CHECK(stressMismatch(*first, *second, [&](const auto& stress) { return scaled(factor, stress); }) <
          rounding);
    CHECK(meanAngle(grainsOf(*second), grainsOf(*first)) < rounding / degree);
  });
}

TEST_CASE("rigid crystals dissipate in every step, and elastic ones give back less work than they took") {
  forEachSample([](const Sample& sample) {
    // Out along two loads and back along both, which closes the path.
    Sample cycle = sample;
    for (const Load& load : {sample.loads[1], sample.loads[0]})
      cycle.loads.push_back({scaled(-1, load.velocityGradient), load.time});
    const std::unique_ptr<Integrator> integrator = cycle.start();
    double work = 0;
    Matrix3<double> before{};
    for (Load load : cycle.loads) {
      load.steps = 4;
      for (const StepResult& step : integrator->run(load)) {
        const Matrix3<double> stress = step.cauchyStress();
        work += contract(before + stress, load.velocityGradient) * load.time / 8;
        before = stress;
        CHECK((isElastic(sample.model) ? work : contract(stress, load.velocityGradient)) > 0);
      }
    }
  });
}

TEST_SUITE_END();
