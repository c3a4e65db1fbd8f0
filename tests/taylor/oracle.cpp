// The exact evaluator against independent programs' results.
#include <fstream>
#include <iterator>
#include <sstream>

#include "taylor/fixtures.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

/// The lines of a file that start with a number.
std::vector<std::vector<double>> readRows(const std::string& name) {
  std::ifstream file(referenceFile(name));
  std::vector<std::vector<double>> rows;
  for (std::string line; std::getline(file, line);) {
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream fields(line);
    std::vector<double> row{std::istream_iterator<double>(fields), {}};
    if (!row.empty()) rows.push_back(row);
  }
  REQUIRE(rows.size() > 10);
  return rows;
}

Deviator<double> fromVoigt(const double* s) {
  return toDeviator(Matrix3<double>{{{s[0], s[5], s[4]}, {s[5], s[1], s[3]}, {s[4], s[3], s[2]}}});
}

Texture referenceTexture(const std::string& name) { return readTexture(referenceFile(name)).texture; }

}  // namespace

TEST_SUITE_BEGIN("reference");

TEST_CASE("single crystals match the oracle") {
  for (const auto& [name, preset, m] : {std::tuple{"fcc_m0.012", "copper", 0.012},
                                        {"fcc_m0.2", "copper", 0.2},
                                        {"bcc24_m0.05", "alpha_iron", 0.05}}) {
    Material material = materialPreset(preset);
    material.rateSensitivity = m;
    for (const Precision precision : {Precision::Double, Precision::Single}) {
      double worst = 0;
      for (const auto& row : readRows(std::string("reference/oracle/crystal_") + name + ".csv")) {
        const Quaternion<double> q = fromEuler(degree * EulerAngles<double>{row[0], row[1], row[2]});
        const auto found =
            crystalResponses(context(), material, row[3] * degree, {&q, 1}, Evaluator::Exact, precision)[0];
        worst = test::worst({worst, relativeError(found.stress, fromVoigt(&row[4])),
                             std::abs(found.slip / row[13] - 1),
                             norm(found.spin - Vector3<double>{-row[10], row[11], -row[12]})});
      }
      MESSAGE(std::string(name), " ", hpp::name(precision), ": ", worst);
      CHECK(worst < (precision == Precision::Double ? 1e-8 : 3e-4));
    }
  }
}

TEST_CASE("Taylor curves and textures match the oracle at 50 steps") {
  for (const auto& [name, gradient] : {std::pair{"plane_strain", planeStrain}, {"shear", simpleShear}}) {
    for (const Precision precision : {Precision::Single, Precision::Double}) {
      const std::string stem = std::string("reference/oracle/taylor_") + name;
      TaylorIntegrator integrator(
          context(), {{materialPreset("copper"), referenceTexture("reference/oracle/grains.csv")}},
          {Evaluator::Exact, precision});
      std::vector<StepResult> expected;
      for (const auto& row : readRows(stem + "_curve.csv"))
        expected.push_back({.stress = fromVoigt(&row[1])});
      const double stress = worstError(integrator.run({gradient, 1000, 50}), expected);
      const double angle =
          meanAngle(orientationsOf(integrator), orientationsOf(referenceTexture(stem + "_texture.csv")));
      MESSAGE(std::string(name), " ", hpp::name(precision), ": stress ", stress, ", degrees ", angle);
      CHECK(stress < 2e-3);
      CHECK(angle < 0.005);
    }
  }
}

TEST_CASE("tension matches VPSC") {
  const Material material{.slip = {{"{111}<110>"}}, .rateSensitivity = 0.05, .referenceRate = 1};
  TaylorIntegrator integrator(context(), {{material, referenceTexture("files/rand500.tex")}},
                              {Evaluator::Exact});
  const auto steps = integrator.run({{{{-0.5, 0, 0}, {0, -0.5, 0}, {0, 0, 1}}}, 1, 50});
  const auto rows = readRows("files/STR_STR.T0");
  double worst = 0;
  for (int step = 0; step < 50; ++step)
    worst = test::worse(worst, std::abs(vonMises(steps[step].stress) / rows[step + 1][1] - 1));
  MESSAGE("von Mises stress: ", worst);
  CHECK(worst < 1.2e-3);
}

TEST_CASE("copper in plane strain matches the published curve") {
  TaylorIntegrator integrator(context(), {{materialPreset("copper"), Texture::random(20000, 1)}},
                              {Evaluator::Exact});
  double strain = 0;
  double worst = 0;
  for (const auto& row : readRows("reference/paper/mihaila2014_plane_strain_compression_iterative.csv")) {
    if (row[0] < 0.1) continue;
    const Matrix3<double> stress =
        toMatrix(integrator.run({planeStrain, 1000 * (row[0] - strain), 1})[0].stress);
    strain = row[0];
    worst = test::worse(worst, std::abs((stress[0][0] - stress[2][2]) / row[1] - 1));
  }
  MESSAGE("s11 - s33: ", worst);
  CHECK(strain > 0.9);
  CHECK(worst < 0.015);
}

TEST_SUITE_END();
