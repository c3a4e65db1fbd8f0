#include "hpp/points/material_points.hpp"
#include "hpp/taylor/elastic_integrator.hpp"
#include "loading/kinematics.hpp"
#include "taylor/fixtures.hpp"

namespace hpp::test {
namespace {

using Tensor = Matrix3<double>;
using detail::frobeniusNorm;
using detail::scaled;

constexpr PointLaw laws[] = {PointLaw::Database, PointLaw::Exact, PointLaw::PerGrain};
const Tensor one = identityMatrix<double>();

PointMaterial copper(PointLaw law, const Texture& texture = Texture::random(37, 1)) {
  static const CrystalDatabase database =
      CrystalDatabase::build(context(), materialPreset("copper"), {48, 8192});
  static const MaterialPoints keepsTable(
      context().host(), {materialPreset("copper"), texture, PointLaw::Database, database}, 0);
  return {materialPreset("copper"), texture, law, database};
}

struct Answer {
  Tensor stress;
  Vector<Vector<double, 6>, 6> tangent;
  PointStatus status;
};

std::vector<Answer> tryStep(MaterialPoints& points, const std::vector<Tensor>& gradients, double time,
                            Motion motion = Motion::VelocityGradient, bool wantsTangent = false) {
  const ExecutionContext device = context();
  const std::size_t count = gradients.size();
  const Buffer<double> input(device, {gradients[0][0].values, 9 * count});
  Buffer<double> stress(device.device, 6 * points.size());
  Buffer<double> tangent(device.device, 36 * points.size());
  Buffer<PointStatus> status(device.device, points.size());
  tangent.zero(device);
  const std::int64_t allocations = memoryUse(device.device).allocations;
  points.update({{input.data(), 9 * count},
                 time,
                 {stress.data(), 6 * count},
                 {status.data(), count},
                 {tangent.data(), wantsTangent ? 36 * count : 0},
                 motion});
  CHECK(memoryUse(device.device).allocations == allocations);
  const std::vector<double> stresses = stress.toHost(device);
  std::vector<Answer> answers(count);
  for (std::size_t point = 0; point < count; ++point) {
    Answer& answer = answers[point];
    for (int at = 0; at < 6; ++at) {
      const auto [i, j] = symmetricComponents[at];
      answer.stress[i][j] = answer.stress[j][i] = stresses[6 * point + at];
    }
    copyBytes(device, &answer.tangent, tangent.data() + 36 * point, sizeof answer.tangent);
    copyBytes(device, &answer.status, status.data() + point, sizeof answer.status);
  }
  return answers;
}

/// The stress of a lone point after equal steps.
Tensor follow(MaterialPoints& points, const Tensor& gradient, double time, int steps) {
  Answer answer{};
  for (int step = 0; step < steps; ++step) {
    answer = tryStep(points, {gradient}, time / steps)[0];
    REQUIRE(answer.status == PointStatus::Ok);
    points.commit();
  }
  return answer.stress;
}

double gap(const Tensor& found, const Tensor& expected) {
  return frobeniusNorm(found - expected) / frobeniusNorm(expected);
}

std::vector<double> stateOf(MaterialPoints& points) {
  std::vector<double> state(points.state().size());
  copyBytes(context(), state.data(), points.state().data(), points.state().size_bytes());
  return state;
}

std::vector<Tensor> randomGradients(int count, std::uint64_t seed) {
  std::vector<Tensor> gradients(count);
  for (int at = 0; at < 9 * count; ++at)
    gradients[at / 9][at % 9 / 3][at % 3] = 1e-3 * randomOrientation(seed, at)[0];
  for (Tensor& gradient : gradients) gradient = gradient - scaled(0.33 * detail::trace(gradient), one);
  return gradients;
}

}  // namespace

TEST_SUITE("device") {
  TEST_CASE("a point's first small step has the crystal's elastic constants") {
    for (const PointLaw law : laws) {
      MaterialPoints points(context(), copper(law, Texture({{1, 0, 0, 0}})), 1);
      const Answer answer = tryStep(points, {{{{1e-6, 0, 0}, {}, {}}}}, 1, Motion::VelocityGradient, true)[0];
      CHECK(answer.stress[0][0] == doctest::Approx(0.16905).epsilon(1e-5));
      CHECK(answer.stress[1][1] == doctest::Approx(0.12193).epsilon(1e-5));
      for (int at = 0; at < 36; ++at) {
        const int i = at / 6;
        const int j = at % 6;
        const double expected = i < 3 && j < 3 ? (i == j ? 169050 : 121930) : i == j ? 75500 : 0;
        CHECK(std::abs(answer.tangent[i][j] - expected) < 2);
      }
    }
  }

  TEST_CASE("a cube crystal flows at sqrt 6 times the stress of its eight systems") {
    for (const PointLaw law : {PointLaw::Exact, PointLaw::PerGrain}) {
      PointMaterial material = copper(law, Texture({{1, 0, 0, 0}}));
      material.material.hardening = {16};
      material.material.rateSensitivity = 0.1;
      MaterialPoints points(context(), material, 1);
      const Tensor stress = follow(points, scaled(50.0, tension), 0.4, 10);
      const double expected = std::sqrt(6) * 16 * std::pow(50 * std::sqrt(6) / 8, 0.1);
      CHECK(stress[2][2] - stress[0][0] == doctest::Approx(expected).epsilon(1e-3));
    }
  }

  TEST_CASE("the per-grain law follows the elastic integrator through a reversal and a change of path") {
    Material kinematic = materialPreset("magnesium");
    kinematic.latent = 1.4;
    kinematic.backStress = {500, 40};
    for (const Material& material : {materialPreset("copper"), kinematic}) {
      const Texture texture = Texture::random(37, 2);
      MaterialPoints points(context(), {material, texture, PointLaw::PerGrain}, 1);
      MaterialPoints hasty(context(), {material, texture, PointLaw::PerGrain}, 1);
      ElasticTaylorIntegrator reference(context(), {{material, texture}}, {Precision::Double});
      for (const Tensor& gradient : {planeStrain, scaled(-1.0, planeStrain), generalFlow}) {
        for (const double time : {0.2, 0.8, 2.0, 7.0, 10.0, 10.0}) {
          const Tensor expected = reference.run({gradient, time, 40}).back().cauchyStress();
          // The stress passes through zero, so errors count against no less than the yield stress.
          const double scale = std::max(frobeniusNorm(expected), 40.0);
          CHECK(frobeniusNorm(follow(points, gradient, time, 40) - expected) < 0.005 * scale);
          CHECK(frobeniusNorm(follow(hasty, gradient, time, 1) - expected) < 0.025 * scale);
        }
      }
      CHECK(meanAngle(orientationsOf(points.texture(0)), reference.orientations(0, 0, 37)) < 0.02);
    }
  }

  TEST_CASE("the per-grain law follows a drop in rate, and a hold, in one step") {
    const PointMaterial material = copper(PointLaw::PerGrain);
    const std::pair<double, double> steps[] = {{0.1, 10}, {0.01, 100}, {0.001, 1000}, {0, 1}, {0, 100}};
    for (const auto& step : steps) {
      const double rate = step.first;
      const double time = step.second;
      CAPTURE(time);
      MaterialPoints points(context(), material, 1);
      ElasticTaylorIntegrator expected(context(), {{material.material, material.texture}});
      follow(points, tension, 80, 40);
      expected.run({tension, 80});
      const Deviator<double> found = toDeviator(follow(points, scaled(rate, tension), time, 1));
      CHECK(relativeError(found, expected.run({scaled(rate, tension), time}).back().stress) < 0.005);
    }
  }

  TEST_CASE("a cube crystal relaxes by the closed form of a power law, in one step or several") {
    for (const PointLaw law : {PointLaw::Exact, PointLaw::PerGrain}) {
      for (const double m : {0.012, 0.05, 0.2}) {
        for (const int steps : {1, 3}) {
          PointMaterial material = copper(law, Texture({{1, 0, 0, 0}}));
          material.material.hardening = {16};
          material.material.rateSensitivity = m;
          MaterialPoints points(context(), material, 1);
          const Tensor start = follow(points, tension, 20, 10);
          const double modulus = material.material.elastic->c11 - material.material.elastic->c12;
          const double time = m / (1 - m) * norm(toDeviator(start)) / (modulus * frobeniusNorm(tension));
          for (const double hold : {30 * time, 1e4 * time}) {
            MaterialPoints held(context(), material, 1);
            copyBytes(context(), held.state().data(), points.state().data(), points.state().size_bytes());
            const double left = norm(toDeviator(follow(held, {}, hold, steps))) / norm(toDeviator(start));
            INFO("law ", static_cast<int>(law), ", m ", m, ", steps ", steps, ", hold ", hold);
            CHECK(std::abs(left / std::pow(1 + hold / time, m / (m - 1)) - 1) < 0.005);
          }
        }
      }
    }
  }

  TEST_CASE("the laws in series give the same stress and texture in the longest steps as in short ones") {
    const Texture texture = Texture::random(100, 3);
    for (const Tensor& gradient : {planeStrain, tension, generalFlow}) {
      const double time = 10 * 0.049 / norm(toDeviator(gradient));
      MaterialPoints fine(context(), copper(PointLaw::Exact, texture), 1);
      MaterialPoints coarse(context(), copper(PointLaw::Exact, texture), 1);
      const Deviator<double> expected = toDeviator(follow(fine, gradient, time, 200));
      const Deviator<double> found = toDeviator(follow(coarse, gradient, time, 10));
      const Deviator<double> flow = toDeviator(gradient);
      CHECK(std::abs(dot(found, flow) / dot(expected, flow) - 1) < 0.002);
      // The components that do no work are ill-conditioned, as in the comparison with the rigid integrator.
      CHECK(relativeError(found, expected) < 0.025);
      CHECK(meanAngle(orientationsOf(coarse.texture(0)), orientationsOf(fine.texture(0))) < 0.15);
    }
  }

  TEST_CASE("the laws in series follow the rigid integrator") {
    const Texture texture = Texture::random(250, 3);
    for (const Tensor& gradient : {planeStrain, simpleShear, tension, generalFlow}) {
      TaylorIntegrator reference(context(), {{materialPreset("copper"), texture}}, {Evaluator::Exact});
      const Deviator<double> expected = reference.run({gradient, 300, 150}).back().stress;
      for (const PointLaw law : {PointLaw::Exact, PointLaw::Database}) {
        MaterialPoints points(context(), copper(law, texture), 1);
        INFO(gradient[0][0], " ", gradient[0][1]);
        const bool exact = law == PointLaw::Exact;
        const Deviator<double> found = toDeviator(follow(points, gradient, 300, 150));
        const Deviator<double> flow = toDeviator(gradient);
        CHECK(std::abs(dot(found, flow) / dot(expected, flow) - 1) < (exact ? 0.005 : 0.02));
        // The components that do no work are ill-conditioned where the yield surface is flat.
        CHECK(relativeError(found, expected) < (exact ? 0.02 : 0.05));
        CHECK(meanAngle(orientationsOf(points.texture(0)), orientationsOf(reference)) < (exact ? 0.1 : 1));
      }
    }
  }

  TEST_CASE("the tangent predicts the stress of a nearby step") {
    for (const PointLaw law : laws) {
      for (const Tensor& next : {generalFlow, generalFlow + tension}) {
        MaterialPoints points(context(), copper(law), 1);
        follow(points, generalFlow, 20, 10);
        const Tensor step = detail::isochoricExponential(next, 2);
        const Answer answer = tryStep(points, {step}, 2, Motion::RelativeDeformation, true)[0];
        for (const Tensor& direction : randomGradients(4, 4)) {
          // Where rigid grains are asked, the step must stand above their rounding, and so crosses kinks.
          const bool asksGrains = law != PointLaw::PerGrain && next != generalFlow;
          const Tensor strain = scaled(asksGrains ? 2e-3 : 2e-4, direction + transposed(direction));
          const auto kirchhoff = [&](const Tensor& change) {
            return scaled(detail::determinant(change),
                          tryStep(points, {product(change, step)}, 2, Motion::RelativeDeformation)[0].stress);
          };
          INFO("law ", static_cast<int>(law));
          Tensor predicted{};
          for (int at = 0; at < 36; ++at) {
            const auto [i, j] = symmetricComponents[at / 6];
            const auto [k, l] = symmetricComponents[at % 6];
            predicted[j][i] = predicted[i][j] +=
                answer.tangent[at / 6][at % 6] * (k == l ? 2 : 4) * strain[k][l];
          }
          CHECK(gap(predicted, kirchhoff(one + strain) - kirchhoff(one - strain)) <
                (asksGrains ? 0.05 : 1e-3));
        }
      }
    }
  }

  TEST_CASE("a rigid rotation of any size turns the stress and the texture") {
    for (const PointLaw law : laws) {
      MaterialPoints points(context(), copper(law), 1);
      const Tensor before = follow(points, tension, 10, 4);
      for (const Vector3<double> turn : {Vector3<double>{2, -1, 1.5}, {0, 0.3, 0}}) {
        // Some relaxation, which a twin at rest shares.
        MaterialPoints twin(context(), copper(law), 1);
        copyBytes(context(), twin.state().data(), points.state().data(), points.state().size_bytes());
        const Tensor rested = follow(twin, {}, 1, 1);
        CHECK(frobeniusNorm(rested) < frobeniusNorm(before));
        const Quaternion<double> rotation = fromRotationVector(turn);
        CHECK(gap(follow(points, detail::skewMatrix(turn), 1, 1),
                  detail::fromAxes(rotationMatrix(rotation), rested)) < 1e-6);
        std::vector<Quaternion<double>> expected = orientationsOf(twin.texture(0));
        for (Quaternion<double>& orientation : expected) orientation = compose(rotation, orientation);
        CHECK(meanAngle(orientationsOf(points.texture(0)), expected) < 1e-6);
      }
    }
  }

  TEST_CASE("points are independent, and a rejected trial leaves no trace") {
    constexpr int count = 7;
    const std::vector<Tensor> gradients = randomGradients(count, 5);
    for (const PointLaw law : laws) {
      MaterialPoints points(context(), copper(law), count);
      for (int point = 0; point < count; ++point) points.setTexture(point, Texture::random(37, 10 + point));
      std::vector<Answer> answers;
      for (int step = 0; step < 3; ++step) {
        tryStep(points, randomGradients(count, 6), 3);
        answers = tryStep(points, gradients, 2);
        points.commit();
        points.commit();
      }
      for (int point = 0; point < count; ++point) {
        MaterialPoints alone(context(), copper(law, Texture::random(37, 10 + point)), 1);
        CHECK(follow(alone, gradients[point], 6, 3) == answers[point].stress);
      }
    }
  }

  TEST_CASE("more points than a GPU has warps for get the answers of a few") {
    const std::vector<Tensor> few{planeStrain, generalFlow, simpleShear};
    std::vector<Tensor> many(9001);
    for (std::size_t point = 0; point < many.size(); ++point) many[point] = few[point % 3];
    MaterialPoints expected(context(), copper(PointLaw::Database), 3);
    MaterialPoints found(context(), copper(PointLaw::Database), std::ssize(many));
    for (int step = 0; step < 2; ++step) {
      const std::vector<Answer> wanted = tryStep(expected, few, 1);
      const std::vector<Answer> answers = tryStep(found, many, 1);
      int wrong = 0;
      for (std::size_t point = 0; point < many.size(); ++point)
        wrong += gap(answers[point].stress, wanted[point % 3].stress) == 0 ? 0 : 1;
      CHECK(wrong == 0);
      expected.commit();
      found.commit();
    }
  }

  TEST_CASE("a weight counts as so many copies of a grain, on every instruction set") {
    const std::vector<Quaternion<double>> q = orientationsOf(Texture::random(3, 7));
    for (const PointLaw law : laws) {
      MaterialPoints weighted(context(), copper(law, Texture(q, {1, 3, 0})), 1);
      const Tensor expected = follow(weighted, generalFlow, 10, 2);
      for (const auto set : {InstructionSet::Scalar, InstructionSet::Baseline, InstructionSet::Avx2}) {
        if (!supported(set)) continue;
        ExecutionContext other = context();
        other.instructionSet = set;
        MaterialPoints copies(other, copper(law, Texture({q[1], q[0], q[1], q[1]})), 1);
        CHECK(gap(follow(copies, generalFlow, 10, 2), expected) < 1e-3);
      }
    }
  }

  TEST_CASE("a point that fails says why, and keeps its state") {
    for (const PointLaw law : laws) {
      MaterialPoints points(context(), copper(law), 5);
      const std::vector<double> before = stateOf(points);
      tryStep(points, std::vector(5, tension), 1);
      const auto answers = tryStep(points,
                                   {one + scaled(60.0, tension), scaled(1e100, one), scaled(-1.0, one),
                                    scaled(NAN, one), one + tension},
                                   1, Motion::RelativeDeformation, true);
      points.commit();
      using enum PointStatus;
      const PointStatus expected[] = {StepTooLarge, StepTooLarge, BadInput, BadInput, Ok};
      const std::vector<double> after = stateOf(points);
      const auto size = static_cast<std::ptrdiff_t>(after.size() / 5);
      for (int point = 0; point < 5; ++point) {
        CHECK(answers[point].status == expected[point]);
        CHECK(std::isnan(answers[point].stress[0][0] + answers[point].tangent[5][5]) == (point < 4));
        CHECK(std::equal(before.begin(), before.begin() + size, after.begin() + point * size) == (point < 4));
      }
    }
  }

  TEST_CASE("bad use of points is refused") {
    MaterialPoints points(context(), copper(PointLaw::Exact), 2);
    checkRefused([&] { tryStep(points, {tension}, 1); }, "gradients must hold 18 values");
    checkRefused([&] { tryStep(points, {tension, tension}, -1); }, "time");
    checkRefused([&] { points.setTexture(2, Texture::random(37, 1)); }, "no point 2");
    checkRefused([&] { points.setTexture(0, Texture::random(5, 1)); }, "37 grains each");
    checkRefused([&] { MaterialPoints(context(), copper(PointLaw::Exact, Texture::random(70000, 1)), 1); },
                 "at most");
    checkRefused([&] { MaterialPoints(context(), copper(PointLaw::Exact), INT64_MAX); },
                 "points of 37 grains");
    PointMaterial material = copper(PointLaw::Database);
    material.material.rateSensitivity = 0.1;
    checkRefused([&] { MaterialPoints(context(), material, 1); }, "database");
    material.material.elastic.reset();
    checkRefused([&] { MaterialPoints(context(), material, 1); }, "elastic");
  }

  TEST_CASE("a case file chooses the law") {
    const ScratchFolder folder;
    const auto read = [&](const std::string& rest) {
      return readPointMaterial(context(),
                               folder.write("case.toml", "material = { preset = 'copper' }\n" + rest));
    };
    const std::string grains = "texture = { random = 9 }\n";
    copper(PointLaw::Database).database->save(folder / "copper.h5");
    CHECK(read(grains + "solver = { elastic = true }").law == PointLaw::PerGrain);
    CHECK(read(grains + "solver = { evaluator = 'exact' }").law == PointLaw::Exact);
    CHECK(read(grains + "solver = { database = 'copper.h5', terms = 100 }").database->terms() <= 100);
    checkRefused([&] { read(""); }, "needs a [texture]");
    checkRefused([&] { read("texture = { random = 1000000 }"); }, "case.toml:2");
    checkRefused([&] { read(grains + "solver = { model = 'fft' }"); }, "Taylor");
    checkRefused([&] { read(grains + "solver = { evaluator = 'series' }"); }, "case.toml:3");
    checkRefused([&] { read(grains + "solver = { database = 'missing.h5' }"); }, "missing.h5");
  }
}

}  // namespace hpp::test
