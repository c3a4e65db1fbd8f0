#include "core/ranks.hpp"

#include <sstream>

#include "hpp/run/checkpoint.hpp"
#include "taylor/fixtures.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

Texture weighted(int grains) {
  std::vector<double> weights(grains);
  for (int id = 0; id < grains; ++id) weights[id] = 1 + id % 3;
  return Texture(orientationsOf(Texture::random(grains, 6)), weights);
}

void checkAgree(const TaylorIntegrator& split, const TaylorIntegrator& whole, double tolerance) {
  CHECK(worstError(split.history(), whole.history()) < tolerance);
  CHECK(split.history().back().stressError ==
        doctest::Approx(whole.history().back().stressError).epsilon(tolerance));
  CHECK(meanAngle(orientationsOf(split), orientationsOf(whole)) * degree < tolerance);
}

/// Each exact solve stops at a residual that depends on the other grains of its SIMD batch.
constexpr double solved = 1e-7;

}  // namespace

TEST_SUITE_BEGIN("ranks");

TEST_CASE("a database has the same bits on any number of ranks") {
  for (const char* preset : {"copper", "magnesium"}) {
    const CrystalDatabase split = CrystalDatabase::build(context(), materialPreset(preset), {12, 300});
    const CrystalDatabase whole =
        CrystalDatabase::build(context().alone(), materialPreset(preset), {12, 300});
    CHECK(split.contents().series[0].waves == whole.contents().series[0].waves);
    CHECK(split.contents().series[0].coefficients == whole.contents().series[0].coefficients);
    CHECK(split.material().flowRule() == whole.material().flowRule());
  }
}

TEST_CASE("split grains give the stress, error, orientations and pole figures of whole ones") {
  for (const Evaluator evaluator : evaluators) {
    for (const Texture& texture : {Texture::random(1001, 3), weighted(203), Texture::random(2, 1)}) {
      CAPTURE(name(evaluator));
      CAPTURE(texture.size());
      const std::vector<Phase> phases{
          {materialPreset("copper"), texture, 2, smallDatabase("copper")},
          {materialPreset("copper"), Texture::random(37, 9), 1, smallDatabase("copper")}};
      TaylorIntegrator split(context(), phases, {evaluator, Precision::Double, 50});
      TaylorIntegrator whole(context().alone(), phases, {evaluator, Precision::Double, 50});
      for (const Load& load : {Load{generalFlow, 100, 4}, Load{simpleShear, 100, 3}}) {
        split.run(load);
        whole.run(load);
      }
      checkAgree(split, whole, solved);
      const std::vector<double> poles = split.poleFigures(0)[0].weight;
      const std::vector<double> expected = whole.poleFigures(0)[0].weight;
      double difference = 0;
      for (std::size_t cell = 0; cell < poles.size(); ++cell)
        difference += std::abs(poles[cell] - expected[cell]);
      CHECK(difference < 1e-12);
    }
  }
}

TEST_CASE("stress conditions are met alike") {
  for (const int grains : {30, 900}) {
    const std::vector<Phase> phases{{materialPreset("copper"), Texture::random(grains, 2)}};
    TaylorIntegrator split(context(), phases, {Evaluator::Exact, Precision::Double});
    TaylorIntegrator whole(context().alone(), phases, {Evaluator::Exact, Precision::Double});
    const Load load = namedLoad({LoadType::Tension, 1e-3, 40, 2});
    split.run(load);
    whole.run(load);
    checkAgree(split, whole, 1e-6);
  }
}

TEST_CASE("many grains meet stress conditions alike, also on a database") {
  for (const Evaluator evaluator : {Evaluator::Exact, Evaluator::Table}) {
    const std::vector<Phase> phases{{materialPreset("copper"), weighted(4200), 1, smallDatabase("copper")}};
    TaylorIntegrator split(context(), phases, {evaluator, Precision::Double, 2000});
    TaylorIntegrator whole(context().alone(), phases, {evaluator, Precision::Double, 2000});
    const Load load = namedLoad({LoadType::Tension, 1e-3, 100, 5});
    split.run(load);
    whole.run(load);
    checkAgree(split, whole, 1e-5);
  }
}

TEST_CASE("a checkpoint continues bitwise on the same ranks, and to rounding on one") {
  const std::vector<Phase> phases{{materialPreset("copper"), weighted(701), 1, smallDatabase("copper")}};
  const TaylorOptions options{Evaluator::Table, Precision::Double, 100};
  const ScratchFolder folder;
  TaylorIntegrator unbroken(context(), phases, options);
  unbroken.beginLoad({generalFlow, 200, 8});
  unbroken.advance(3);
  writeCheckpoint(context(), folder / "state", unbroken);
  unbroken.advance(5);

  TaylorIntegrator resumed(context(), phases, options);
  readCheckpoint(context(), folder / "state", resumed);
  resumed.advance(5);
  CHECK(worstError(resumed.history(), unbroken.history()) == 0);
  CHECK(orientationsOf(resumed) == orientationsOf(unbroken));

  TaylorIntegrator whole(context().alone(), phases, options);
  readCheckpoint(folder / "state", whole);
  whole.advance(2);
  std::stringstream bytes;
  whole.save(bytes);
  TaylorIntegrator splitAgain(context(), phases, options);
  splitAgain.restore(bytes);
  splitAgain.advance(3);
  checkAgree(splitAgain, unbroken, solved);
}

TEST_CASE("shares that cut across chunks keep every grain's id through a sort and a restore") {
  if (context().rankCount() != 3 && !context().onGpu()) return;  // It needs 4 million grains.
  const std::int64_t grains = (1 << 22) + 5001;
  const Texture texture = Texture::random(grains, 4);
  const TaylorOptions options{Evaluator::Table, Precision::Single, 0};
  TaylorIntegrator split = smallRun("copper", texture, options);
  split.run({planeStrain, 1e-3, 1});
  std::stringstream saved;
  split.save(saved);
  std::string bytes = std::move(saved).str();
  detail::broadcast(context(), bytes);
  split = smallRun("copper", texture, options);
  std::istringstream stream(std::move(bytes));
  split.restore(stream);
  for (const std::int64_t first :
       {grains / 3 - 50, grains / 2 - 50, std::int64_t{1 << 22} - 50, grains - 100}) {
    std::vector<Quaternion<double>> given(100);
    for (int at = 0; at < 100; ++at) given[at] = texture.orientation(first + at);
    CHECK(meanAngle(split.orientations(0, first, 100), given) < 1e-3);
  }
}

TEST_SUITE_END();
