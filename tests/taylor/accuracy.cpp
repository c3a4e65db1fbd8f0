// What the default database and the audit promise, at full size.
#include <sstream>

#include "taylor/fixtures.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

const CrystalDatabase& copperDatabase() {
  static const CrystalDatabase database = CrystalDatabase::build(context(), materialPreset("copper"));
  return database;
}

TaylorIntegrator copperRun(const Texture& texture, const TaylorOptions& options, std::int64_t terms = 65536) {
  return {context(), {{materialPreset("copper"), texture, 1, copperDatabase().truncated(terms)}}, options};
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("at the defaults, the audited table is within 0.5% of exact on 2^20 grains") {
  for (const Matrix3<double>& gradient : {planeStrain, simpleShear}) {
    TaylorIntegrator table = copperRun(Texture::random(1 << 20, 1), {});
    TaylorIntegrator exact = copperRun(Texture::random(1 << 20, 1), {Evaluator::Exact});
    const double error = worstError(table.run({gradient, 1000, 50}), exact.run({gradient, 1000, 50}));
    std::vector<StepResult> uncorrected = table.history();
    for (StepResult& step : uncorrected) step.stress = step.stress - step.correction;
    const StepResult& last = table.history().back();
    MESSAGE("audited ", error, ", unaudited ", worstError(uncorrected, exact.history()), ", per grain ",
            last.grainStressError, ", texture degrees ", last.textureError / degree);
    CHECK(error < 5e-3);
    CHECK(last.textureError / degree ==
          doctest::Approx(meanAngle(orientationsOf(table), orientationsOf(exact))).epsilon(0.05));
  }
}

TEST_CASE("the true error lies within two error bars 90-99% of the time") {
  for (const bool weighted : {false, true}) {
    Vector<int, 2> inside{};
    for (int seed = 1; seed <= 200; ++seed) {
      Texture texture = Texture::random(2048, seed);
      if (weighted) {
        std::vector<double> weights(2048);
        for (int id = 0; id < 2048; ++id) weights[id] = std::pow(texture.orientation(id)[0], 2);
        texture = Texture(orientationsOf(texture), weights);
      }
      const Load load{weighted ? simpleShear : planeStrain, 400, 20};
      const StepResult table =
          copperRun(texture, {Evaluator::Table, Precision::Single, 512, unsigned(seed)}).run(load).back();
      const StepResult exact = copperRun(texture, {Evaluator::Exact}).run(load).back();
      inside[0] += std::abs(vonMises(table.stress) - vonMises(exact.stress)) <= 2 * table.stressError ? 1 : 0;
      inside[1] +=
          std::abs(toMatrix(table.stress - exact.stress)[1][1]) <= 2 * table.componentErrors[1] ? 1 : 0;
    }
    MESSAGE("of 200: von Mises ", inside[0], ", s22 ", inside[1]);
    for (const int count : inside.values) CHECK((count >= 180 && count <= 198));
  }
}

TEST_CASE("on 8192 terms, series and table agree within 1% with no audit") {
  for (const Matrix3<double>& gradient : {planeStrain, simpleShear, tension}) {
    TaylorIntegrator series =
        copperRun(Texture::random(2000, 1), {Evaluator::Series, Precision::Single, 0}, 8192);
    TaylorIntegrator table =
        copperRun(Texture::random(2000, 1), {Evaluator::Table, Precision::Single, 0}, 8192);
    const double difference = worstError(table.run({gradient, 1000, 50}), series.run({gradient, 1000, 50}));
    MESSAGE("difference ", difference);
    CHECK(difference < 0.01);
  }
}

TEST_CASE("grains keep their ids across chunks, sorts and a restart") {
  constexpr std::int64_t boundary = 1 << 22;
  const TaylorOptions options{Evaluator::Table, Precision::Single, 0};
  const Texture texture = Texture::random(boundary + 1000, 2);
  std::vector<Quaternion<double>> few;
  // Fewer grains would take shorter substeps.
  for (std::int64_t id = boundary - 4000; id < boundary + 100; ++id) few.push_back(texture.orientation(id));
  TaylorIntegrator small = copperRun(Texture(few), options);
  small.run({generalFlow, 60, 3});

  TaylorIntegrator large = copperRun(texture, options);
  large.beginLoad({generalFlow, 60, 3});
  large.advance(2);
  std::stringstream bytes;
  large.save(bytes);
  large = copperRun(texture, options);
  large.restore(bytes);
  large.advance(1);
  CHECK(meanAngle(large.orientations(0, boundary - 4000, 4100), orientationsOf(small)) < 1e-4);
}

TEST_SUITE_END();
