#include "taylor/fixtures.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

Matrix3<double> scaled(double factor, const Matrix3<double>& a) {
  return {{factor * a[0], factor * a[1], factor * a[2]}};
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("a cube crystal in tension follows its closed form") {
  // Eight systems with a Schmid factor of 1 / sqrt 6 share the strain, and the lattice does not turn.
  Material material = materialPreset("copper");
  material.hardening["exponent"] = 1;
  TaylorIntegrator integrator(context(), {{material, Texture({{1, 0, 0, 0}})}},
                              {Evaluator::Exact, Precision::Double});
  for (const StepResult& step : integrator.run({scaled(10, tension), 50, 4})) {
    const double resistance = 148 - 132 * std::exp(-180.0 / 148 * std::sqrt(6) * step.strain);
    CHECK(vonMises(step.stress) ==
          doctest::Approx(std::sqrt(6) * resistance * std::pow(10 * std::sqrt(6) / 8, 0.012)).epsilon(1e-8));
    CHECK(step.stressError == 0);
  }
  CHECK(integrator.history().back().strain == doctest::Approx(0.5));
  CHECK(rotationAngle(orientationsOf(integrator)[0]) < 1e-10);
}

TEST_CASE("a cube crystal in plane strain has no stress across the sheet") {
  for (const Precision precision : {Precision::Single, Precision::Double}) {
    TaylorIntegrator integrator(context(), {{materialPreset("copper"), Texture({{1, 0, 0, 0}})}},
                                {Evaluator::Exact, precision});
    const Matrix3<double> stress = toMatrix(integrator.run({planeStrain, 2, 1})[0].stress);
    CHECK(std::abs(stress[1][1]) < 1e-3 * stress[0][0]);
  }
}

TEST_CASE("widely spread strengths converge at low m") {
  for (const auto& [prismatic, pyramidal, m] :
       {std::tuple{2.0, 100.0, 0.002}, {2.0, 100.0, 0.03}, {1000.0, 1000.0, 0.05}, {20.0, 20.0, 0.005}}) {
    Material material = materialPreset("magnesium");
    material.slip[1].ratio = prismatic;
    material.slip[2].ratio = pyramidal;
    material.rateSensitivity = m;
    TaylorIntegrator integrator(context(), {{material, Texture::random(500, 1)}});
    for (const Matrix3<double>& gradient : {planeStrain, generalFlow}) {
      CHECK(dot(integrator.run({gradient, 300, 5})[4].stress, toDeviator(gradient)) > 0);
    }
  }
}

TEST_CASE("random FCC in tension has a Taylor factor of 3.07") {
  const Material material{.slip = {{"{111}<110>"}}, .rateSensitivity = minRateSensitivity};
  double slip = 0;
  for (const auto& response :
       crystalResponses(context(), material, pi / 3, orientationsOf(Texture::random(20000, 1)))) {
    slip += response.slip * std::sqrt(1.5) / 20000;
  }
  CHECK(std::abs(slip - 3.07) < 0.01);
}

TEST_CASE("F is taken at the end of a step, a large step is subdivided, and the scheme is of second order") {
  const auto run = [](int steps) {
    TaylorIntegrator integrator =
        smallRun("magnesium", Texture::random(40, 1), {Evaluator::Exact, Precision::Double});
    integrator.run({planeStrain, 500, steps});
    CHECK(integrator.history().back().deformationGradient[0][0] ==
          doctest::Approx(std::exp(0.5)).epsilon(1e-13));
    CHECK(integrator.history().back().time == 500);
    return orientationsOf(integrator);
  };
  const auto fine = run(3200);
  CHECK(meanAngle(run(1), fine) < 0.02);
  CHECK(meanAngle(run(200), fine) / meanAngle(run(400), fine) == doctest::Approx(4).epsilon(0.1));
}

TEST_CASE("the mean is over exactly the grains given, by weight") {
  for (const Evaluator evaluator : evaluators) {
    const TaylorOptions options{evaluator, Precision::Single, 0};
    const auto stressOf = [&](const Texture& texture) {
      // Steps this short are taken whole, however few the grains.
      return smallRun("copper", texture, options).run({generalFlow, 4, 2})[1].stress;
    };
    const auto three = orientationsOf(Texture::random(3, 7));
    const Deviator<double> alone[] = {stressOf(Texture({three[0]})), stressOf(Texture({three[1]})),
                                      stressOf(Texture({three[2]}))};
    for (const int count : {3, 33, 1025}) {
      std::vector<Quaternion<double>> orientations;
      std::vector<double> weights;
      Deviator<double> plain{};
      Deviator<double> weighted{};
      double total = 0;
      for (int id = 0; id < count; ++id) {
        orientations.push_back(three[id % 3]);
        total += weights.emplace_back(id % 5);
        plain = plain + (1.0 / count) * alone[id % 3];
        weighted = weighted + weights[id] * alone[id % 3];
      }
      CHECK(relativeError(stressOf(Texture(orientations)), plain) < 2e-6);
      CHECK(relativeError(stressOf(Texture(orientations, weights)), (1 / total) * weighted) < 2e-6);
    }
  }
}

TEST_CASE(
    "the stress and texture rotate with the whole problem, and ignore which equivalent angles were typed") {
  const Quaternion<double> turn = randomOrientation(9, 0);
  const Matrix3<double> rotation = rotationMatrix(turn);
  for (const std::string preset : {"copper", "magnesium"}) {
    const auto group = symmetry(materialPreset(preset).lattice);
    auto given = orientationsOf(Texture::random(60, 8));
    for (const Evaluator evaluator : evaluators) {
      CAPTURE(name(evaluator));
      const auto deform = [&](const std::vector<Quaternion<double>>& orientations,
                              const Matrix3<double>& frame) {
        TaylorIntegrator integrator =
            smallRun(preset, Texture(orientations), {evaluator, Precision::Double, 0});
        for (const Matrix3<double>& gradient : {generalFlow, simpleShear}) {
          integrator.run({product(frame, product(gradient, transposed(frame))), 200, 10});
        }
        return std::pair(integrator.history().back().stress, orientationsOf(integrator));
      };
      const auto [stress, texture] = deform(given, identityMatrix<double>());
      const auto transformed = [&](std::vector<Quaternion<double>> all, bool inSample) {
        for (std::size_t id = 0; id < all.size(); ++id) {
          all[id] = inSample ? compose(turn, all[id]) : compose(all[id], group[id % group.size()]);
        }
        return all;
      };
      const auto equivalent = deform(transformed(given, false), identityMatrix<double>());
      CHECK(relativeError(equivalent.first, stress) < 1e-8);
      CHECK(meanAngle(equivalent.second, transformed(texture, false)) < 1e-6);

      // The table's simplices are not mirror-symmetric, so it is invariant only to its interpolation error,
      // and the series to the single precision of its transform.
      const double tolerance = evaluator == Evaluator::Table    ? 3e-3
                               : evaluator == Evaluator::Series ? 1e-6
                                                                : 1e-8;
      const auto turned = deform(transformed(given, true), rotation);
      CHECK(relativeError(turned.first, rotated(rotation, stress)) < tolerance);
      CHECK(meanAngle(turned.second, transformed(texture, true)) < tolerance / degree);
    }
  }
}

TEST_CASE("ideal orientations on the zone's boundary do not depend on their spelling") {
  for (const EulerAngles<double>& angles :
       {EulerAngles<double>{0, 45, 0}, {45, 0, 0}, {35.264389682754654, 45, 0}}) {
    std::vector<Deviator<double>> stresses;
    for (const int place : {0, 1, 2, 7, 19}) {
      const Texture grain({compose(fromEuler(degree * angles), symmetry(Lattice::Fcc)[place])});
      stresses.push_back(smallRun("copper", grain, {Evaluator::Series, Precision::Single, 0})
                             .run({tension, 20, 1})[0]
                             .stress);
      CHECK(relativeError(stresses.back(), stresses[0]) < 1e-4);
    }
  }
}

TEST_CASE("stress scales with rate to the power m, and a rigid rotation turns grains with no stress") {
  for (const Evaluator evaluator : evaluators) {
    const Texture texture = Texture::random(50, 3);
    TaylorIntegrator slow = smallRun("magnesium", texture, {evaluator});
    TaylorIntegrator fast = smallRun("magnesium", texture, {evaluator});
    const StepResult before = slow.run({generalFlow, 100, 5}).back();
    CHECK(relativeError(fast.run({scaled(1000, generalFlow), 0.1, 5}).back().stress,
                        std::pow(1000, 0.1) * before.stress) < 1e-5);

    auto expected = orientationsOf(slow);
    for (Quaternion<double>& q : expected) q = compose(fromRotationVector({0, 0, 2}), q);
    const StepResult after = slow.run({{{{0, -1, 0}, {1, 0, 0}, {0, 0, 0}}}, 2, 3}).back();
    CHECK(norm(after.stress) == 0);
    CHECK(after.strain == before.strain);
    CHECK(after.textureError == before.textureError);
    CHECK(meanAngle(orientationsOf(slow), expected) < 1e-10);
    CHECK(norm(slow.run({{}, 1, 1})[0].stress) == 0);
  }
}

TEST_CASE("auditing every grain gives the exact stress, and the true errors") {
  std::vector<double> weights(200, 1);
  weights[3] = 40;
  const Texture texture(orientationsOf(Texture::random(200, 4)), weights);
  TaylorIntegrator exact = smallRun("copper", texture, {Evaluator::Exact});
  TaylorIntegrator audited = smallRun("copper", texture, {Evaluator::Table});
  TaylorIntegrator plain = smallRun("copper", texture, {.evaluator = Evaluator::Table, .audit = 0});
  for (TaylorIntegrator* integrator : {&exact, &audited, &plain}) {
    integrator->run({planeStrain, 700, 70});
    integrator->run({simpleShear, 100, 2});
  }
  CHECK(worstError(audited.history(), exact.history()) < 1e-5);
  const StepResult& last = audited.history().back();
  CHECK(last.stressError == 0);
  CHECK(relativeError(last.stress - last.correction, plain.history().back().stress) < 1e-6);
  CHECK(std::isnan(plain.history().back().stressError));
  const auto twins = orientationsOf(exact);
  const auto originals = orientationsOf(audited);
  double angle = 0;
  for (int id = 0; id < 200; ++id)
    angle += texture.weight(id) * misorientation(Lattice::Fcc, twins[id], originals[id]);
  CHECK(last.textureError == doctest::Approx(angle).epsilon(1e-5));
}

TEST_CASE("phases mix by their fractions") {
  const Phase iron{materialPreset("alpha_iron"), Texture::random(30, 1), 3};
  const Phase copper{materialPreset("copper"), Texture::random(20, 2), 1};
  const auto stressOf = [](std::vector<Phase> phases) {
    return TaylorIntegrator(context(), std::move(phases)).run({scaled(50, generalFlow), 2, 4})[3].stress;
  };
  CHECK(relativeError(stressOf({iron, copper}), 0.75 * stressOf({iron}) + 0.25 * stressOf({copper})) < 1e-12);
}

TEST_CASE("bad loads and impossible sizes are refused") {
  TaylorIntegrator integrator = smallRun("copper", Texture::random(1, 1), {});
  checkRefused([&] { integrator.advance(1); }, "needs a load");
  checkRefused([&] { integrator.run({{{{1, 0, 0}}}, 1, 1}); }, "trace");
  checkRefused([&] { integrator.run({scaled(NAN, tension), 1, 1}); }, "finite");
  checkRefused([&] { integrator.run({tension, 1e12, 1}); }, "limit");
  checkRefused([&] { static_cast<void>(integrator.orientations(0, 1, 1)); }, "out of bounds");
  checkRefused([] { smallRun("copper", Texture::random(1e14, 1), {}); }, "memory for 100000000000000 grains");
}

TEST_SUITE_END();
