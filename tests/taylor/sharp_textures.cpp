// Grains with fewer than five active systems, whose stress single precision cannot resolve.
#include "taylor/fixtures.hpp"

namespace hpp::test {
namespace {

/// Within about `spread` degrees of Bunge angles.
Texture near(const EulerAngles<double>& angles, double spread, std::int64_t grains) {
  std::vector<Quaternion<double>> orientations;
  for (std::int64_t id = 0; id < grains; ++id) {
    const Quaternion<double> q = randomOrientation(7, id);
    orientations.push_back(compose(fromRotationVector(spread * degree * Vector3<double>{q[1], q[2], q[3]}),
                                   fromEuler(degree * angles)));
  }
  return Texture(std::move(orientations));
}

constexpr EulerAngles<double> goss{0, 45, 0};
constexpr EulerAngles<double> brass{35.26, 45, 0};
constexpr TaylorOptions inDouble{Evaluator::Exact, Precision::Double};

}  // namespace

TEST_SUITE("device") {
  TEST_CASE(
      "a small aggregate is solved in double precision, and a large one only where no audit checks it") {
    const auto chosen = [](std::int64_t grains, const TaylorOptions& options) {
      const Phase phase{materialPreset("copper"), Texture::random(grains, 1)};
      return options.precisionFor({&phase, 1});
    };
    CHECK(chosen(200, {}) == Precision::Double);
    CHECK(chosen(200, {.precision = Precision::Single}) == Precision::Single);
    CHECK(chosen(1 << 20, {}) == Precision::Single);
    CHECK(chosen(1 << 20, {.audit = 0}) == Precision::Single);
    CHECK(chosen(1 << 20, {.evaluator = Evaluator::Exact}) == Precision::Single);
    CHECK(chosen(1 << 20, {.evaluator = Evaluator::Exact, .audit = 0}) == Precision::Double);
  }

  TEST_CASE("in single precision the audit keeps a sharp texture's stress within its error bars of double") {
    const Load load{planeStrain, 1000, 10};
    for (const EulerAngles<double>& ideal : {goss, brass}) {
      const Texture texture = near(ideal, 1, 6000);
      TaylorIntegrator reference = smallRun("copper", texture, inDouble);
      const auto expected = reference.run(load);
      for (const Evaluator evaluator : {Evaluator::Exact, Evaluator::Table}) {
        TaylorIntegrator audited = smallRun("copper", texture, {evaluator, Precision::Single, 4096});
        const auto found = audited.run(load);
        for (std::size_t step = 0; step < found.size(); ++step) {
          const double stress = vonMises(expected[step].stress);
          CHECK(std::abs(vonMises(found[step].stress) - stress) <
                std::max(3 * found[step].stressError, 1e-3 * stress));
          CHECK(found[step].stressError < 1e-2 * stress);
        }
      }
    }
  }

  TEST_CASE("without the audit, single precision misses that stress and claims no error") {
    const Load load{planeStrain, 1000, 10};
    const Texture texture = near(goss, 1, 200);
    TaylorIntegrator reference = smallRun("copper", texture, inDouble);
    TaylorIntegrator bare = smallRun("copper", texture, {Evaluator::Exact, Precision::Single, 0});
    TaylorIntegrator audited = smallRun("copper", texture, {Evaluator::Exact, Precision::Single});
    CHECK(worstError(bare.run(load), reference.run(load)) > 0.02);
    CHECK(std::isnan(bare.history().back().stressError));
    CHECK(worstError(audited.run(load), reference.history()) < 1e-5);
  }

  TEST_CASE("the number of steps only places the rows") {
    for (const Texture& texture : {near(goss, 1, 200), Texture::random(30, 2), Texture::random(1, 17)}) {
      for (const Matrix3<double>& flow : {planeStrain, simpleShear}) {
        TaylorIntegrator coarse = smallRun("copper", texture, {});
        TaylorIntegrator fine = smallRun("copper", texture, {});
        const auto few = coarse.run({flow, 1000, 5});
        const auto many = fine.run({flow, 1000, 2000});
        for (int step = 0; step < 5; ++step)
          CHECK(relativeError(few[step].stress, many[400 * step + 399].stress) < 2e-3);
      }
    }
  }

  TEST_CASE("where a database is too rough for a sharp texture's stress conditions, exact solves meet them") {
    const Load load = namedLoad({LoadType::Tension, 1e-3, 20, 2});
    for (const std::int64_t grains : {40, 1200}) {
      const Texture texture = near({20, 35, 10}, 1, grains);
      TaylorIntegrator reference = smallRun("copper", texture, inDouble);
      TaylorIntegrator fast = smallRun("copper", texture, {.evaluator = Evaluator::Table, .audit = 600});
      const StepResult expected = reference.run(load).back();
      const StepResult found = fast.run(load).back();
      CHECK(relativeError(found.stress, expected.stress) < 3e-3);
      CHECK(found.deformationGradient[1][1] - 1 ==
            doctest::Approx(expected.deformationGradient[1][1] - 1).epsilon(0.02).scale(0.02));
    }
  }
}

}  // namespace hpp::test
