// Slabs and shares of grains against the same problem on one rank.
#include "core/ranks.hpp"

#include <map>
#include <sstream>

#include "hpp/taylor/elastic_integrator.hpp"
#include "voxel/fixtures.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr Matrix3<double> fastFlow{{{0.7, 0.4, -0.2}, {-0.6, -0.1, 0.3}, {0.1, 0.5, -0.6}}};

/// A crystal's solve stops at a residual that depends on the others in its SIMD batch.
constexpr double solved = 1e-7;

/// Fields are handed over in single precision.
constexpr double stored = 1e-6;

Load pull(double strain, std::int64_t steps) {
  return namedLoad({LoadType::Tension, 1e-3, 1e3 * strain, steps});
}

/// The largest difference over the largest expected value.
template <class Values>
double errorOf(const Values& found, const Values& expected) {
  REQUIRE(found.size() == expected.size());
  double difference = 0;
  double size = 1e-300;
  for (std::size_t at = 0; at < found.size(); ++at) {
    const double apart = std::abs(static_cast<double>(found[at]) - expected[at]);
    if (std::isnan(apart)) return NAN;
    difference = std::max(difference, apart);
    size = std::max<double>(size, std::abs(expected[at]));
  }
  return difference / size;
}

/// What the first rank wrote, on every rank.
std::string savedBy(const Integrator& integrator) {
  std::ostringstream stream;
  integrator.save(stream);
  std::string bytes = stream.str();
  detail::broadcast(context(), bytes);
  return bytes;
}

void restore(Integrator& integrator, const std::string& bytes) {
  std::istringstream stream(bytes);
  integrator.restore(stream);
}

void checkHistory(const Integrator& split, const Integrator& whole, double tolerance) {
  CHECK(worstError(split.history(), whole.history()) < tolerance);
  const StepResult& found = split.history().back();
  const StepResult& expected = whole.history().back();
  CHECK(std::abs(found.pressure - expected.pressure) < tolerance * norm(expected.stress));
  CHECK(std::abs(found.deformationGradient[1][1] - expected.deformationGradient[1][1]) < tolerance);
  CHECK(std::abs(found.stressError - expected.stressError) <= tolerance * norm(expected.stress));
  const auto weighted = [](const StepResult& step) {
    std::vector<double> strains;
    for (const LatticeStrain& entry : step.latticeStrains)
      strains.push_back(entry.fraction > 0 ? entry.fraction * entry.strain : 0);
    return strains;
  };
  CHECK(errorOf(weighted(found), weighted(expected)) < tolerance);
}

void checkTexture(const Integrator& split, const Integrator& whole, std::size_t phase, std::int64_t count) {
  for (const std::int64_t first : {std::int64_t{0}, count / 2}) {
    CHECK(meanAngle(split.orientations(phase, first, count - first),
                    whole.orientations(phase, first, count - first)) < solved / degree);
    CHECK(split.weights(phase, first, count - first) == whole.weights(phase, first, count - first));
  }
  CHECK(errorOf(split.poleFigures(phase)[0].weight, whole.poleFigures(phase)[0].weight) < solved);
}

void checkFields(const VoxelIntegrator& split, const VoxelIntegrator& whole, double tolerance) {
  std::map<std::string, std::vector<float>> expected;
  whole.visitFields([&](const VoxelField& field) { expected[field.name] = field.values; });
  split.visitFields([&](const VoxelField& field) {
    CAPTURE(field.name);
    CHECK(std::ssize(field.values) == field.components * split.slab().count());
    CHECK(errorOf(detail::gatherToAll(context(), field.values), expected.at(field.name)) < tolerance);
    expected.erase(field.name);
  });
  CHECK(expected.empty());
}

void checkGrainMeans(const VoxelIntegrator& split, const VoxelIntegrator& whole) {
  const std::vector<GrainMean> found = split.grainMeans();
  const std::vector<GrainMean> expected = whole.grainMeans();
  REQUIRE(found.size() == expected.size());
  for (std::size_t at = 0; at < found.size(); ++at) {
    CHECK(found[at].value == expected[at].value);
    CHECK(found[at].phase == expected[at].phase);
    CHECK(std::abs(found[at].fraction - expected[at].fraction) < solved);
    CHECK(norm(found[at].orientation - expected[at].orientation) < solved);
    CHECK(std::abs(found[at].spread - expected[at].spread) < solved);
    CHECK(std::abs(found[at].slip - expected[at].slip) < solved);
    CHECK(relativeError(toDeviator(found[at].stress), toDeviator(expected[at].stress)) < stored);
  }
}

void checkAgree(const VoxelIntegrator& split, const VoxelIntegrator& whole) {
  checkHistory(split, whole, solved);
  checkFields(split, whole, stored);
  checkGrainMeans(split, whole);
  checkTexture(split, whole, 0, whole.microstructure().cellCount());
  const VoxelStep& found = split.voxelHistory().back();
  const VoxelStep& expected = whole.voxelHistory().back();
  CHECK(found.cuts == expected.cuts);
  CHECK(std::abs(found.temperature - expected.temperature) < solved);
  CHECK(std::abs(found.peakTemperature - expected.peakTemperature) < 10 * solved);
  for (int axis = 0; axis < 3; ++axis)
    CHECK(norm(found.permeability[axis] - expected.permeability[axis]) <=
          solved * expected.permeability[0][0]);
}

/// Takes the load's first step on the ranks and on one. Each then takes the rest from the other's checkpoint,
/// and must end as the unbroken run on one rank does.
template <class Make, class Check>
void checkRunsAndResumes(const Make& make, const Load& load, const Check& check) {
  auto split = make(context());
  auto whole = make(context().alone());
  for (Integrator* integrator : std::initializer_list<Integrator*>{&split, &whole}) {
    integrator->beginLoad(load);
    integrator->advance(1);
  }
  const std::string fromSplit = savedBy(split);
  const std::string fromWhole = savedBy(whole);
  split.advance(load.steps - 1);
  whole.advance(load.steps - 1);
  check(split, whole);

  auto resumedSplit = make(context());
  restore(resumedSplit, fromWhole);
  const bool sameFile = savedBy(resumedSplit) == fromWhole;
  CHECK(sameFile);
  resumedSplit.advance(load.steps - 1);
  check(resumedSplit, whole);

  auto resumedWhole = make(context().alone());
  restore(resumedWhole, fromSplit);
  resumedWhole.advance(load.steps - 1);
  checkHistory(resumedWhole, whole, solved);
}

void checkGrid(const Microstructure& grid, const std::vector<Material>& materials, VoxelOptions options,
               const Load& load) {
  options.precision = Precision::Double;
  checkRunsAndResumes(
      [&](const ExecutionContext& where) { return VoxelIntegrator(where, grid, materials, options); }, load,
      checkAgree);
}

}  // namespace

TEST_SUITE_BEGIN("ranks");

TEST_CASE("a Voronoi grid is the same on any number of ranks, and has the porosity asked for") {
  const auto cells = [](const ExecutionContext& where) {
    return voronoiCells(where, {7, 10, 9}, {1, 2, 3}, 9, 4, 0.2);
  };
  const std::vector<std::int32_t> values = cells(context());
  CHECK(values == cells(context().alone()));
  CHECK(std::count(values.begin(), values.end(), 0) == 126);
}

TEST_CASE("more ranks than planes are refused") {
  if (context().rankCount() == 1) return;
  checkRefused(
      [] {
        VoxelIntegrator(context(), layered({4, 4, 1}, 0, 2), hotMetal());
      },
      "as many cells along z");
}

TEST_CASE("rigid crystals on slabs, with their audit and heat") {
  const CrystalDatabase database = CrystalDatabase::build(context(), hotMetal(), smallReturnMap(12, 600));
  checkGrid(polycrystal({6, 5, 7}, 6, 0.1), {hotMetal()},
            {{Evaluator::Series, database, 0.03, 1000, 50}, steel("PND", 4e5)}, {fastFlow, 0.04, 2});
  checkGrid(polycrystal({5, 2, 6}, 4), {hotMetal()}, {{Evaluator::Exact}}, pull(0.02, 2));
}

TEST_CASE("long rigid solves agree to their tolerance, and the ranks cut a step together") {
  const auto compare = [](const MechanicsOptions& mechanics, double tolerance) {
    const VoxelOptions options{.mechanics = mechanics, .precision = Precision::Double};
    VoxelIntegrator split(context(), polycrystal({4, 5, 6}, 5), hotMetal(), options);
    VoxelIntegrator whole(context().alone(), polycrystal({4, 5, 6}, 5), hotMetal(), options);
    CHECK(worstError(split.run({fastFlow, 0.02, 1}), whole.run({fastFlow, 0.02, 1})) < tolerance);
    return split.voxelHistory().back().cuts;
  };
  CHECK(compare({Evaluator::Exact, {}, 1e-7}, 1e-6) == 0);
  CHECK(compare({Evaluator::Exact, {}, 1e-4, 5}, 1e-4) > 0);
}

TEST_CASE("elastic crystals on slabs, with either derivative, voids and heat") {
  checkGrid(polycrystal({5, 6, 7}, 6), {materialPreset("copper")},
            {.elastic = ElasticGridOptions{Derivative::Continuous}}, pull(6e-4, 2));
  checkGrid(polycrystal({6, 3, 6}, 6, 0.1), {materialPreset("aluminium")},
            {.heat = steel("DPN", 1e5), .elastic = ElasticGridOptions{Derivative::FiniteDifference}},
            {generalFlow, 1, 2});
}

TEST_CASE("mechanics, heat and pore flow together") {
  const Microstructure grid = polycrystal({7, 6, 7}, 6, 0.3);
  const FlowSettings flow{5e-3, {-5e3, 0, 8e3}, 1, 1e-2};
  const CrystalDatabase database = CrystalDatabase::build(context(), hotMetal(), smallReturnMap(12, 600));
  checkGrid(grid, {hotMetal()}, {{Evaluator::Series, database, 0.03, 1000, 50}, steel("PND", 4e5), flow},
            {fastFlow, 0.04, 2});
  checkGrid(grid, {materialPreset("aluminium")},
            {.heat = steel("DPP", 1e5), .flow = flow, .elastic = ElasticGridOptions{}},
            {generalFlow, 0.4, 2});
}

TEST_CASE("a phase may be missing from a slab") {
  Microstructure grid = layered({3, 4, 6}, 2, 1);
  grid.phases = {0, 1};
  checkGrid(grid, {materialPreset("magnesium"), materialPreset("copper")}, {.elastic = ElasticGridOptions{}},
            pull(6e-4, 2));
}

TEST_CASE(
    "single precision, whose rounding can change a count of iterations, agrees to the solver's tolerance") {
  for (const VoxelOptions& options :
       {VoxelOptions{{Evaluator::Exact}, steel("PPD")}, VoxelOptions{.elastic = ElasticGridOptions{}}}) {
    const Material material = options.elastic ? materialPreset("copper") : hotMetal();
    VoxelIntegrator split(context(), polycrystal({5, 7, 5}, 6), material, options);
    VoxelIntegrator whole(context().alone(), polycrystal({5, 7, 5}, 6), material, options);
    split.run({generalFlow, 0.5, 1});
    whole.run({generalFlow, 0.5, 1});
    checkHistory(split, whole, 1e-3);
    checkFields(split, whole, 1e-2);
  }
}

TEST_CASE("heat is carried across the slabs' faces") {
  const Cell cells{4, 3, 7};
  for (const char* boundaries : {"PPP", "PND", "DPN"}) {
    CAPTURE(boundaries);
    const auto riseOn = [&](const ExecutionContext& where) {
      const detail::Share planes = detail::shareOf(where, cells[2]);
      const std::int64_t count = 12 * planes.count;
      std::vector<double> power(count);
      std::vector<double> flux(3 * count);
      for (std::int64_t at = 0; at < count; ++at) {
        const std::int64_t cell = 12 * planes.first + at;
        power[at] = 1e8 * static_cast<double>(cell * cell % 11);
        // Loops in the x-z plane from a stream function, and a drift along z, have no divergence.
        const auto stream = [&](std::int64_t x, std::int64_t z) {
          return static_cast<double>((3 * ((x + 4) % 4) + 5 * ((z + 7) % 7)) % 13);
        };
        const std::int64_t x = cell % 4;
        const std::int64_t z = cell / 12;
        flux[at] = stream(x, z) - stream(x, z - 1);
        flux[2 * count + at] = 8 - stream(x, z) + stream(x - 1, z);
      }
      HeatSettings settings = steel(boundaries);
      settings.wall = 1490;
      VoxelHeat<double> heat(where, cells, settings);
      for (int step = 0; step < 2; ++step) {
        CHECK(heat.solve(0.05, {4e-3, 3e-3, 5e-3}, Buffer<double>(where, power).data(),
                         Buffer<double>(where, flux).data()));
        heat.accept();
      }
      return detail::gatherToAll(where, heat.rise());
    };
    CHECK(errorOf(riseOn(context()), riseOn(context().alone())) < 1e-9);
  }
}

TEST_CASE("shares of elastic grains, under stress conditions") {
  std::vector<double> weights(203);
  for (std::size_t id = 0; id < weights.size(); ++id) weights[id] = static_cast<double>(1 + id % 3);
  const std::vector<Phase> phases{
      {materialPreset("copper"), Texture(orientationsOf(Texture::random(203, 6)), weights), 3},
      {materialPreset("magnesium"), Texture::random(2, 1), 1}};
  checkRunsAndResumes(
      [&](const ExecutionContext& where) {
        return ElasticTaylorIntegrator(where, phases, {Precision::Double});
      },
      pull(2e-3, 3),
      [](const Integrator& split, const Integrator& whole) {
        checkHistory(split, whole, solved);
        checkTexture(split, whole, 0, 203);
        checkTexture(split, whole, 1, 2);
      });
}

TEST_CASE("a checkpoint of several pieces does not depend on the ranks") {
  const std::vector<Phase> phases{{materialPreset("copper"), Texture::random(70001, 2)}};
  const ElasticTaylorOptions options{.diffraction = {.directions = {}}};
  ElasticTaylorIntegrator split(context(), phases, options);
  split.run({generalFlow, 0.01, 1});
  const std::string bytes = savedBy(split);
  for (const ExecutionContext& where : {context(), context().alone()}) {
    ElasticTaylorIntegrator resumed(where, phases, options);
    restore(resumed, bytes);
    const bool same =
        savedBy(resumed) == bytes && resumed.orientations(0, 0, 70001) == split.orientations(0, 0, 70001);
    CHECK(same);
  }
}

TEST_SUITE_END();
