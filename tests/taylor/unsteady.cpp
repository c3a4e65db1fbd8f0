// Mixed loads on many grains, which take the quick way, and the costs by which a run chooses its evaluator.
#include <sstream>

#include "hpp/core/detail/matrix.hpp"
#include "taylor/costs.hpp"
#include "taylor/fixtures.hpp"
#include "taylor/held_flow.hpp"

namespace hpp::test {
namespace {

/// Half of the grains lie within about 20 degrees of the brass component, so the free faces move unequally.
Texture sheet(std::int64_t grains) {
  std::vector<Quaternion<double>> orientations;
  for (std::int64_t id = 0; id < grains; ++id) {
    const Quaternion<double> q = randomOrientation(3, id);
    orientations.push_back(id % 2 == 0
                               ? q
                               : compose(fromRotationVector(20 * degree * Vector3<double>{q[1], q[2], q[3]}),
                                         fromEuler(degree * EulerAngles<double>{35, 45, 0})));
  }
  return Texture(std::move(orientations));
}

Load pull(double strain, std::int64_t steps) {
  return namedLoad({LoadType::Tension, 1e-3, 1000 * strain, steps, {{2, 1, 0}}});
}

double deformationError(const TaylorIntegrator& found, const TaylorIntegrator& expected) {
  return detail::frobeniusNorm(found.history().back().deformationGradient -
                               expected.history().back().deformationGradient);
}

constexpr TaylorOptions inDouble{Evaluator::Exact, Precision::Double};

}  // namespace

TEST_SUITE("device") {
  TEST_CASE("many grains in tension follow the path that midpoint steps converge to") {
    // Fewer than 4096 grains take midpoint steps. A copy of each changes nothing else.
    std::vector<Quaternion<double>> twice = orientationsOf(sheet(3000));
    for (int id = 0; id < 3000; ++id) twice.push_back(twice[id]);
    TaylorIntegrator slow = smallRun("copper", sheet(3000), inDouble);
    TaylorIntegrator quick = smallRun("copper", Texture(twice), inDouble);
    slow.run(pull(0.3, 150));
    quick.run(pull(0.3, 3));
    double error = 0;
    for (int step = 0; step < 3; ++step)
      error =
          worse(error, relativeError(quick.history()[step].stress, slow.history()[50 * step + 49].stress));
    const double angle = meanAngle(quick.orientations(0, 0, 3000), orientationsOf(slow));
    MESSAGE("stress ", error, ", F ", deformationError(quick, slow), ", degrees ", angle);
    CHECK(error < 1e-3);
    CHECK(deformationError(quick, slow) < 2e-3);
    CHECK(angle < 0.1);
  }

  TEST_CASE("the velocity gradient that many grains end with meets the conditions when it is prescribed") {
    for (const double pressure : {0.0, 30.0}) {
      TaylorIntegrator aggregate = smallRun("copper", sheet(20000), inDouble);
      Load load = pull(0.1, 5);
      load.stress[2][2] = -pressure;
      const StepResult found = aggregate.run(load).back();
      CHECK(std::abs(found.cauchyStress()[2][2] + pressure) < 1e-9);
      const double error =
          relativeError(aggregate.run({found.velocityGradient, 1e-9}).back().stress, found.stress);
      MESSAGE("stress ", error);
      CHECK(error < 2e-4);
    }
  }

  TEST_CASE("a database's grains in tension stay within their stated errors of exact ones") {
    const CrystalDatabase database =
        CrystalDatabase::build(context(), materialPreset("aluminium"), {48, 8000});
    const Phase phase{materialPreset("aluminium"), sheet(24000), 1, database};
    for (const int steps : {1, 20}) {
      TaylorIntegrator exact(context(), {phase}, {Evaluator::Exact, Precision::Single});
      TaylorIntegrator table(context(), {phase}, {Evaluator::Table, Precision::Single, 8000});
      const auto expected = exact.run(pull(0.4, steps));
      const auto found = table.run(pull(0.4, steps));
      for (int step = 0; step < steps; ++step)
        CHECK(std::abs(vonMises(found[step].stress) - vonMises(expected[step].stress)) <
              4 * found[step].stressError);
      const double angle = meanAngle(orientationsOf(table), orientationsOf(exact)) * degree;
      MESSAGE("F ", deformationError(table, exact), ", degrees ", angle / degree);
      CHECK(deformationError(table, exact) < 4e-3);
      CHECK(found.back().textureError / angle == doctest::Approx(1).epsilon(0.05));
    }
  }

  TEST_CASE("in tension, no bit depends on how steps are grouped, or on a save and restore") {
    for (const Evaluator evaluator : {Evaluator::Exact, Evaluator::Table}) {
      const std::vector<Phase> phases{
          {materialPreset("copper"), sheet(4000), 3, smallDatabase("copper")},
          {materialPreset("copper"), Texture::random(500, 1), 1, smallDatabase("copper")}};
      const auto fresh = [&] {
        return TaylorIntegrator(context(), phases, {evaluator, Precision::Single, 2000});
      };
      TaylorIntegrator unbroken = fresh();
      TaylorIntegrator broken = fresh();
      for (const Load& load : {pull(0.2, 14), Load{planeStrain, 40, 2}, pull(0.25, 2)}) {
        unbroken.run(load);
        broken.beginLoad(load);
        for (std::int64_t step = 0; step < load.steps; ++step) {
          broken.advance(1);
          std::stringstream bytes;
          broken.save(bytes);
          broken = fresh();
          broken.restore(bytes);
        }
      }
      CHECK(worstError(broken.history(), unbroken.history()) == 0);
      CHECK(deformationError(broken, unbroken) == 0);
      CHECK(orientationsOf(broken) == orientationsOf(unbroken));
    }
  }

  TEST_CASE("a few held gradients keep to the deformation of one that drifts") {
    for (const double stepTime : {0.001, 0.02, 0.25, 1.0}) {
      for (const double drift : {0.0, 0.2, 2.0}) {
        const auto gradientAt = [&](double time) {
          const double share = 0.5 + drift / 3 * std::sin(3 * time);
          return Matrix3<double>{{{1, drift * time / 2, 0}, {0, -share, 0}, {0, 0, share - 1}}};
        };
        const double parts = std::ceil(stepTime / 0.01);
        detail::HeldFlow held;
        Matrix3<double> mismatch{};
        double worst = 0;
        int tables = 0;
        for (double time = 0; time < 0.9999;) {
          held.beginStep();
          for (int part = 0; part < parts; ++part, time += stepTime / parts) {
            for (; held.leadAfter(stepTime / parts, stepTime) < 0; held.takeInterval()) {
              if (held.isOver() && held.renew(gradientAt(time), stepTime)) ++tables;
              mismatch = mismatch + detail::scaled(held.interval(), held.gradient());
            }
            const Matrix3<double> mean = gradientAt(time + stepTime / parts / 2);
            held.moveAggregate(mean, stepTime / parts);
            mismatch = mismatch - detail::scaled(stepTime / parts, mean);
          }
          REQUIRE(held.leadAfter(0, stepTime) == 0);
          worst = worse(worst, detail::frobeniusNorm(mismatch));
        }
        CAPTURE(stepTime);
        CAPTURE(drift);
        CHECK(worst < 5e-3);
        if (drift < 1) CHECK(tables < 12);
      }
    }
  }

  TEST_CASE("a database is worth building only for much work, whatever the threads") {
    const auto isWorthIt = [](std::int64_t grains, const std::vector<Load>& loads, int threads = 1) {
      const Phase phase{materialPreset("copper"), Texture::random(grains, 1)};
      return detail::databaseSavesTime({.threads = threads, .instructionSet = InstructionSet::Avx2}, {},
                                       {&phase, 1}, loads, {});
    };
    for (const int threads : {1, 64}) {
      CHECK(!isWorthIt(1'000'000, {{planeStrain, 500, 25}}, threads));
      CHECK(isWorthIt(1'000'000, {{planeStrain, 4000, 25}}, threads));
    }
    CHECK(isWorthIt(10'000'000, {pull(0.5, 25)}));
    CHECK(!isWorthIt(30'000, {{planeStrain, 1e5, 100000}}));
    // Each new shape of the stretching costs a table.
    std::vector<Load> history;
    history.reserve(1000);
    for (int row = 0; row < 1000; ++row) history.push_back({row % 2 == 0 ? planeStrain : generalFlow, 1});
    CHECK(!isWorthIt(150'000, history));
  }
}

}  // namespace hpp::test
