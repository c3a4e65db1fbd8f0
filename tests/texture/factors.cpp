#include "hpp/taylor/factors.hpp"

#include <algorithm>
#include <map>

#include "hpp/taylor/integrator.hpp"
#include "texture/fixtures.hpp"

using namespace hpp;
using test::bunge;

namespace {

const Material fcc{.slip = {{"{111}<110>"}}, .rateSensitivity = 0.05};
const Material bcc{
    .lattice = Lattice::Bcc, .slip = {{"{110}<111>"}, {"{112}<111>"}}, .rateSensitivity = 0.05};
const Material hcp{.lattice = Lattice::Hcp,
                   .cOverA = 1.6,
                   .slip = {{"basal"}, {"prismatic", 3}, {"{11-22}<11-23>", 5}},
                   .rateSensitivity = 0.05};

constexpr Matrix3<double> alongZ{{{0, 0, 0}, {0, 0, 0}, {0, 0, 7}}};
constexpr Matrix3<double> rolling{{{1, 0, 0}, {0, 0, 0}, {0, 0, -1}}};

/// Each standard component's volume fraction after rolling to a strain of 1.5, over that before.
std::map<std::string, double> gainsFromRolling(const Material& material) {
  const Texture before = Texture::random(3000, 1);
  TaylorIntegrator integrator(test::context(), {{material, before}}, {Evaluator::Exact});
  integrator.run({rolling, 1.5, 30});
  const std::vector<IdealOrientation> ideals = standardComponents(material.lattice);
  const auto shares = [&](const Texture& texture) {
    return volumeFractions(test::context(), texture, material.lattice, ideals);
  };
  const auto initial = shares(before);
  const auto rolled = shares(Texture(integrator.orientations(0, 0, before.size())));
  std::map<std::string, double> gains;
  for (std::size_t at = 0; at < ideals.size(); ++at)
    gains[ideals[at].name] = rolled[at].within / initial[at].within;
  return gains;
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("200,000 random FCC grains have a Taylor factor of 3.07") {
  const GrainFactors factors = taylorFactors(test::context(), fcc, Texture::random(200000, 1), alongZ);
  CHECK(std::abs(factors.mean - 3.07) < 0.005);
  double squares = 0;
  for (const double value : factors.values) squares += std::pow(value - factors.mean, 2);
  CHECK(factors.standardError == doctest::Approx(std::sqrt(squares / 199999 / 200000)).scale(0));
}

TEST_CASE("Taylor factors of ideal orientations have their closed forms") {
  CHECK(yieldVertices(fcc).size() == 28);
  const Texture axes({bunge(0, 0, 0), bunge(0, 45, 0), bunge(0, std::atan(std::sqrt(2)) / degree, 45)},
                     {2, 1, 1});
  const GrainFactors tension = taylorFactors(test::context(), fcc, axes, alongZ);
  CHECK(tension.values[0] == doctest::Approx(std::sqrt(6)));
  CHECK(tension.values[1] == doctest::Approx(1.5 * std::sqrt(6)));
  CHECK(tension.values[2] == doctest::Approx(1.5 * std::sqrt(6)));
  CHECK(taylorFactors(test::context(), fcc, axes, alongZ, Keep::MeanOnly).mean ==
        doctest::Approx(1.25 * std::sqrt(6)));
  CHECK(taylorFactors(test::context(), fcc, axes, rolling).values[0] == doctest::Approx(std::sqrt(4.5)));
  test::checkRefused([&] { taylorFactors(test::context(), fcc, axes, identityMatrix<double>()); }, "shape");
}

TEST_CASE("Taylor factors are the limit of the viscoplastic solve") {
  std::vector<Quaternion<double>> grains(200);
  for (int id = 0; id < 200; ++id) grains[id] = randomOrientation(2, id);
  const Deviator<double> stretching{std::sin(0.3), -std::cos(0.3)};
  Material pencil = bcc;
  pencil.slip.push_back({"{123}<111>", 1.02});
  for (Material material : {fcc, bcc, pencil, hcp}) {
    material.rateSensitivity = minRateSensitivity;
    const GrainFactors factors =
        taylorFactors(test::context(), material, Texture(grains), toMatrix(stretching));
    const auto responses = crystalResponses(test::context(), material, 0.3, grains);
    double worst = 0;
    for (int id = 0; id < 200; ++id) {
      worst = test::worse(
          worst, std::abs(std::sqrt(1.5) * dot(responses[id].stress, stretching) / factors.values[id] - 1));
    }
    // A system's stress is its strength times its rate to the power m, and active rates are of order 0.1
    // to 1.
    CHECK(worst < 2 * minRateSensitivity);
  }
}

TEST_CASE("Schmid factors do not depend on the length of the direction") {
  const Quaternion<double> q = randomOrientation(3, 0);
  for (const double scale : {1, 10}) {
    const Vector3<double> direction = product(rotationMatrix(q), scale * Vector3<double>{1, 2, 3});
    CHECK(std::abs(schmidFactors(test::context(), fcc.slipSystems(), Texture({q}), direction).values[0] -
                   0.4666) < 5e-5);
  }
  const auto basal = slipSystems(Lattice::Hcp, 1.6, "basal");
  CHECK(schmidFactors(test::context(), basal, Texture({bunge(0, 45, 90)}), {0, 0, 1}).mean ==
        doctest::Approx(0.5));
}

TEST_CASE("rolling brings out copper, S and brass in FCC, and the alpha and gamma fibres in BCC") {
  const auto inFcc = gainsFromRolling(fcc);
  CHECK(inFcc.at("copper") > 3);
  CHECK(inFcc.at("S") > 2);
  CHECK(inFcc.at("brass") > 1.5);
  CHECK(inFcc.at("beta fibre") > 2);
  CHECK(inFcc.at("rotated cube") < 0.2);
  CHECK(inFcc.at("gamma fibre") < 0.5);
  const auto inBcc = gainsFromRolling(bcc);
  CHECK(inBcc.at("alpha fibre") > 2);
  CHECK(inBcc.at("gamma fibre") > 2);
  CHECK(inBcc.at("goss") < 0.2);
  CHECK(inBcc.at("zeta fibre") < 0.2);
}

TEST_SUITE_END();
