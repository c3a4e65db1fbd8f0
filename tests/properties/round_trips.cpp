// Whatever is written is read back, for random contents.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <sstream>

#include "hpp/io/grain_map.hpp"
#include "hpp/io/run.hpp"
#include "hpp/run/analysis.hpp"
#include "hpp/run/checkpoint.hpp"
#include "hpp/run/curve_file.hpp"
#include "hpp/run/material_text.hpp"
#include "properties/draws.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr unsigned seeds = 8;

/// Some grains lie at Phi = 0 or 180, where two of the angles merge, and the weights span many decades.
Texture randomTexture(Draws& draws, int count) {
  std::vector<Quaternion<double>> grains = draws.rotations(count);
  std::vector<double> weights;
  for (Quaternion<double>& grain : grains) {
    if (draws.below(4) == 0)
      grain = fromEuler(
          EulerAngles<double>{draws.between(0, 2 * pi), pi * draws.below(2), draws.between(0, 2 * pi)});
    weights.push_back(draws.logBetween(1e-12, 1e3));
  }
  return Texture(grains, weights);
}

void checkSameGrains(const Texture& found, const std::vector<Quaternion<double>>& expected) {
  CHECK(meanAngle(orientationsOf(found), expected) < 1e-6);
}

std::string bytesOf(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << openInput(path).rdbuf();
  return bytes.str();
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("textures come back from tables and VPSC files") {
  const ScratchFolder folder;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Draws draws(seed);
    const Texture texture = randomTexture(draws, 5 + draws.below(200));
    for (const char* name : {"a.csv", "a.tex"}) {
      writeTexture(folder / name, texture);
      const Texture read = readTexture(folder / name).texture;
      checkSameGrains(read, orientationsOf(texture));
      for (std::int64_t id = 0; id < texture.size(); ++id)
        REQUIRE(std::abs(read.weight(id) / texture.weight(id) - 1) < 1e-12);
    }
  }
}

TEST_CASE("grain maps come back from a grid and its table") {
  const ScratchFolder folder;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Draws draws(seed);
    const int grains = 6 + draws.below(20);
    GrainMap map{
        randomTexture(draws, grains), {}, {{1, "a, b; c", "cubic"}, {2, "α-Ti", "hexagonal"}}, VoxelGrid()};
    for (int id = 0; id < grains; ++id) map.phaseOf.push_back(id < 2 ? id : draws.below(2));
    GridGeometry& geometry = map.grid->geometry;
    for (int axis = 0; axis < 3; ++axis) {
      geometry.cells[axis] = 3 + draws.below(6);
      geometry.spacing[axis] = draws.logBetween(1e-9, 1e3);
      geometry.origin[axis] = draws.between(-1, 1);
    }
    for (int cell = 0; cell < geometry.cellCount(); ++cell)
      map.grid->material.push_back(cell < grains ? cell : draws.below(grains));
    writeGrainMap(folder / "a.vti", folder / "a.csv", map);
    const GrainMap read = readGrainMap(folder / "a.vti");
    checkSameGrains(read.texture, orientationsOf(map.texture));
    CHECK(read.grid.value().geometry == geometry);
    CHECK(read.grid.value().material == map.grid->material);
    CHECK(read.phaseOf == map.phaseOf);
    for (std::size_t at = 0; at < 2; ++at) {
      CHECK(read.phases.at(at).name == map.phases[at].name);
      CHECK(read.phases.at(at).symmetry == map.phases[at].symmetry);
    }
  }
}

TEST_CASE("harmonic coefficients come back to eight decimals") {
  const ScratchFolder folder;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Draws draws(seed);
    Harmonics coefficients(draws.below(6));
    for (int l = 1; l <= coefficients.order(); ++l) {
      for (Harmonics::Complex& value : coefficients.ofDegree(l))
        value = draws.below(3) == 0 ? 0.0 : std::polar(draws.logBetween(1e-10, 50), draws.between(-pi, pi));
    }
    std::ostringstream text;
    writeHarmonics(text, coefficients);
    const Harmonics read = readHarmonics(folder.write("a.csv", text.str()));
    REQUIRE(read.order() == coefficients.order());
    for (int l = 0; l <= read.order(); ++l) {
      for (std::size_t at = 0; at < read.ofDegree(l).size(); ++at)
        REQUIRE(std::abs(read.ofDegree(l)[at] - coefficients.ofDegree(l)[at]) < 1e-8);
    }
  }
}

TEST_CASE("databases of any rank and layout come back exactly") {
  const ScratchFolder folder;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Draws draws(seed);
    FourierSeries<double> series{{}, 1 + draws.below(4), {}, {}, draws.below(2) == 1};
    for (unsigned axis = 0; axis <= seed % maxSpectralRank; ++axis)
      series.axes.push_back({1 + draws.below(30), draws.logBetween(1e-3, 1e3)});
    for (int term = draws.below(40); term > 0; --term) {
      for (const SpectralAxis& axis : series.axes)
        series.waves.push_back(draws.below(axis.points) - axis.points / 2);
      for (int at = 0; at < series.width; ++at)
        series.coefficients.push_back(std::polar(draws.logBetween(1e-100, 1e100), draws.between(-pi, pi)));
    }
    SpectralContents<double> unified{{series}, {}, {{"by", "two\nlines, \"quotes\" and µ"}, {"empty", ""}}};
    for (int at = 0; at < series.width; ++at) unified.names.push_back(fmt::format("f/{}", at));
    for (const SpectralContents<double>& contents : {unified, unified.separated()}) {
      contents.save(folder / "a.h5");
      CHECK(SpectralContents<double>::load(folder / "a.h5") == contents);
    }
  }
}

TEST_CASE("a material whose systems are vectors resumes from its own text") {
  const ScratchFolder folder;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Draws draws(seed);
    Material material = draws.material(static_cast<int>(seed), 0.05);
    for (int count = 0; count < 8; ++count) {
      const Matrix3<double> axes = rotationMatrix(draws.rotation());
      material.slip[0].listed.push_back({.direction = normalized(axes[0]), .normal = normalized(axes[1])});
    }
    const Material read = readCase(folder.write("case.toml", materialText(material))).phases[0].material;
    CHECK(materialText(read) == materialText(material));

    const Texture texture = Texture::random(2, 1);
    std::stringstream state;
    TaylorIntegrator(context(), {{material, texture}}).save(state);
    CHECK_NOTHROW(TaylorIntegrator(context(), {{read, texture}}).restore(state));
  }
}

TEST_CASE("a family's idle constants come back from the text, though the material's differ") {
  Material material = materialPreset("alpha_iron");
  material.slip[1].hardening = Hardening{40};
  const ScratchFolder folder;
  const Material read = readCase(folder.write("case.toml", materialText(material))).phases[0].material;
  CHECK(read.fingerprint(false) == material.fingerprint(false));
}

TEST_CASE("a run of a written history gives files that read back as what the integrator gave") {
  const ScratchFolder folder;
  for (int turn = 0; turn < 3; ++turn) {
    const Sample sample(Model::Exact, turn);
    std::string history = "duration,L11,L12,L13,L21,L22,L23,L31,L32,L33\n";
    for (const Load& load : sample.loads) {
      history += fmt::format("{}", load.time);
      for (const auto& row : load.velocityGradient.values)
        history += fmt::format(",{}", fmt::join(row.values, ","));
      history += '\n';
    }
    folder.write("history.csv", history);
    writeTexture(folder / "grains.csv", Texture(sample.grains));
    const Material& material = sample.material;
    const Hardening& law = material.hardening;
    const Case problem = readCase(folder.write(
        "case.toml",
        fmt::format("texture.file = 'grains.csv'\nsolver.precision = 'double'\n"
                    "load = {{ file = 'history.csv', steps = 2 }}\n"
                    "[material]\npreset = '{}'\nrate_sensitivity = {}\nreference_rate = {}\n"
                    "hardening = {{ initial = {}, modulus = {}, saturation = {}, exponent = {} }}\n",
                    material.name, material.rateSensitivity, material.referenceRate, law["initial"],
                    law["modulus"], law["saturation"], law["exponent"])));
    CHECK(problem.loads == sample.loads);
    runCase(context(), problem, {.output = folder / "out"});

    const std::unique_ptr<Integrator> direct = sample.run();
    const MeasuredCurve curve = readCurve(folder / "out/curve.csv").curve;
    REQUIRE(curve.stress.size() == direct->history().size());
    for (std::size_t step = 0; step < curve.stress.size(); ++step) {
      CHECK(curve.stress[step] == doctest::Approx(vonMises(direct->history()[step].stress)).epsilon(1e-7));
      CHECK(curve.strain[step] == doctest::Approx(direct->history()[step].strain).epsilon(1e-9));
    }
    const RunTexture archived = readRunTexture(folder / "out/result.h5");
    CHECK(archived.material.flowRule() == material.flowRule());
    for (const Texture& texture : {archived.texture, readTexture(folder / "out/texture.csv").texture})
      checkSameGrains(texture, direct->orientations(0, 0, sampleGrains));
  }
}

TEST_CASE("every model's checkpoint comes back to the byte, and any damage to it is refused") {
  const ScratchFolder folder;
  Draws draws(1);
  forEachSample([&](const Sample& sample) {
    writeCheckpoint(folder / "first", *sample.run());
    const std::unique_ptr<Integrator> fresh = sample.start();
    readCheckpoint(folder / "first", *fresh);
    writeCheckpoint(folder / "second", *fresh);
    const std::string bytes = bytesOf(folder / "first");
    CHECK((bytesOf(folder / "second") == bytes));

    std::string flipped = bytes;
    flipped[draws.below(bytes.size())] ^= static_cast<char>(1 << draws.below(8));
    for (const std::string& damaged : {flipped, bytes.substr(0, draws.below(bytes.size())), bytes + '\0'})
      checkRefused([&] { readCheckpoint(folder.write("damaged", damaged), *fresh); }, "checkpoint");
  });
}

TEST_SUITE_END();
