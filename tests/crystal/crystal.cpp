#include <random>

#include "hpp/crystal/hardening_model.hpp"
#include "hpp/crystal/rigid_flow.hpp"
#include "hpp/io/presets.hpp"
#include "support/support.hpp"

using namespace hpp;

namespace {

Quaternion<double> bunge(double phi1, double tilt, double phi2) {
  return fromEuler(degree * EulerAngles<double>{phi1, tilt, phi2});
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("slip families have their textbook counts and Schmid factors") {
  CHECK(symmetry(Lattice::Fcc).size() == 24);
  CHECK(symmetry(Lattice::Hcp).size() == 12);
  for (const auto& [family, count] : {std::pair{"{110}<111>", 12}, {"{211}<1-11>", 12}, {"{123}<111>", 24}}) {
    CHECK(slipSystems(Lattice::Bcc, 0, family).size() == count);
  }
  for (const auto& [family, count] : {std::pair{"basal", 3},
                                      {"Prismatic", 3},
                                      {"{10-11}<11-20>", 6},
                                      {"{10-11}<11-23>", 12},
                                      {"{11-22}<-1-123>", 6}}) {
    CHECK(slipSystems(Lattice::Hcp, 1.6, family).size() == count);
  }
  CHECK(canonicalFamily(Lattice::Hcp, "{0 1 -1 0} <2 -1 -1 0>") == "{10-10}<11-20>");

  for (const double scale : {1, 10}) {
    double largest = 0;
    for (const SlipSystem& system : slipSystems(Lattice::Fcc, 0, "{111}<110>")) {
      largest = std::max(largest, schmidFactor(system, scale * Vector3<double>{1, 2, 3}));
    }
    CHECK(largest == doctest::Approx(0.4666).epsilon(1e-4));
  }
  // <c+a> slip under a load along c, and a basal direction along x.
  for (const SlipSystem& system : slipSystems(Lattice::Hcp, 1.6, "{11-22}<11-23>")) {
    CHECK(schmidFactor(system, {0, 0, 1}) == doctest::Approx(1.6 / (1 + 1.6 * 1.6)));
  }
  CHECK(slipSystems(Lattice::Hcp, 1.6, "basal")[0].direction[0] == doctest::Approx(0.5));
  test::checkRefused([] { slipSystems(Lattice::Fcc, 0, "{111}<111>"); }, "lies in its plane");
  test::checkRefused([] { slipSystems(Lattice::Fcc, 0, "basal"); }, "not a slip family of fcc");
}

TEST_CASE("misorientation is right on the zone boundary") {
  CHECK(misorientation(Lattice::Fcc, bunge(45, 0, 0), bunge(-45, 0, 0)) < 1e-14);
  CHECK(misorientation(Lattice::Fcc, bunge(10, 10, 0), bunge(-80, 10, 0)) / degree ==
        doctest::Approx(14.133).epsilon(1e-4));
  CHECK(misorientation(Lattice::Hcp, bunge(10, 20, 5), bunge(10, 20, 95)) / degree == doctest::Approx(30));
}

TEST_CASE("the closed form of Voce's law solves its differential equation") {
  for (const Hardening& law : {Hardening{16, 180, 148, 2.25},
                               {16, 180, 148, 1},
                               {16, 180, 148, 1.001},
                               {16, 180, 148, 0.5},
                               {16, 180, 148, 0},
                               {200, 180, 148, 2},
                               {10, 50, 1e9, 2},
                               {5, 0}}) {
    const auto rate = [&](double s) {
      const double distance = law["modulus"] > 0 ? 1 - s / law["saturation"] : 0;
      const bool arrived = distance * (law["saturation"] - law["initial"]) <= 0;
      return arrived
                 ? 0
                 : std::copysign(law["modulus"] * std::pow(std::abs(distance), law["exponent"]), distance);
    };
    constexpr double step = 1e-5;
    double s = law["initial"];
    for (int count = 1; count <= 300000; ++count) {
      s += step * rate(s + step / 2 * rate(s));
      if (count % 30000 != 0) continue;
      CHECK(HardeningCurve<double>(law).strength(count * step) == doctest::Approx(s).epsilon(2e-5));
      CHECK(HardeningCurve<float>(law).strength(static_cast<float>(count * step)) ==
            doctest::Approx(s).epsilon(2e-5));
    }
  }
}

TEST_CASE("the point solve satisfies the flow rule, dissipates, and is quick from a near guess") {
  std::mt19937 generator(4);
  std::normal_distribution<> normal;
  const auto randomDeviator = [&] {
    Deviator<double> d{};
    for (double& value : d.values) value = normal(generator);
    return normalized(d);
  };
  for (const std::string& preset : materialPresetNames()) {
    if (!materialPreset(preset).isProportional()) continue;  // The others take the return map.
    for (const double m : {minRateSensitivity, 0.012, 0.3, maxRateSensitivity}) {
      Material material = materialPreset(preset);
      material.rateSensitivity = m;
      const RigidFlow<double> flow(material);
      for (int trial = 0; trial < 20; ++trial) {
        const Deviator<double> stretching = randomDeviator();
        const auto solution = flow.solve(stretching, {});
        REQUIRE(solution.converged);
        const Matrix3<double> stress = toMatrix(solution.response.stress);
        Matrix3<double> gradient{};
        double slip = 0;
        for (const SlipSystem& system : material.slipSystems()) {
          const auto [b, n, ratio] = std::tuple(system.direction, system.normal, system.ratio);
          const double shear = dot(b, product(stress, n)) / ratio;
          const double rate = std::copysign(std::pow(std::abs(shear), 1 / m), shear);
          for (int i = 0; i < 3; ++i) gradient[i] = gradient[i] + rate * b[i] * n;
          slip += std::abs(rate);
        }
        CHECK(norm(toDeviator(gradient) - stretching) < 1e-7);
        CHECK(norm(axialVector(gradient) - solution.response.spin) < 1e-7);
        CHECK(std::abs(slip - solution.response.slip) < 1e-7);
        CHECK(dot(solution.response.stress, stretching) > 0);
        CHECK(flow.solve(normalized(stretching + 1e-6 * randomDeviator()), solution.response.stress)
                  .iterations <= 4);
      }
    }
  }
}

TEST_CASE("constants out of range are refused by key") {
  const auto refused = [](const auto& change, const std::string& expected) {
    Material material = materialPreset("magnesium");
    change(material);
    test::checkRefused([&] { material.validate(); }, expected);
  };
  refused([](Material& m) { m.rateSensitivity = 0; }, "rate_sensitivity must be from 0.002 to 1");
  refused([](Material& m) { m.hardening["initial"] = NAN; }, "hardening.initial");
  refused([](Material& m) { m.slip.pop_back(); }, "only 4 independent systems");
  refused([](Material& m) { m.slip.push_back({"basal"}); }, "twice");
  refused([](Material& m) { m.elastic->c44 = -1; }, "stable");
}

TEST_SUITE_END();
