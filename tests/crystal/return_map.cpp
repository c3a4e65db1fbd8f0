// The return map, against its own equation as std::pow gives it.
#include <random>

#include "hpp/crystal/rigid_flow.hpp"
#include "hpp/io/presets.hpp"
#include "support/support.hpp"

namespace hpp::test {
namespace {

struct Draws {
  std::mt19937 generator{7};

  double between(double low, double high) { return std::uniform_real_distribution<>(low, high)(generator); }

  template <int N>
  Vector<double, N> unit() {
    Vector<double, N> vector{};
    for (double& value : vector.values) value = std::normal_distribution<>()(generator);
    return normalized(vector);
  }

  /// Positive definite, with eigenvalues that spread by about a hundred.
  DeviatorMap<double> map(double size) {
    DeviatorMap<double> sum{};
    for (int mode = 0; mode < 7; ++mode) {
      const Deviator<double> axis = unit<5>();
      addDyad(sum, size * between(0.1, 1), axis, axis);
    }
    return sum;
  }
};

struct Crystal {
  std::vector<SlipSystem> systems;
  std::vector<double> strengths = {};

  [[nodiscard]] double rate(std::size_t s, const Deviator<double>& stress) const {
    const SlipSystem& system = systems[s];
    const double shear = dot(system.direction, product(toMatrix(stress), system.normal)) / strengths[s];
    if (system.oneWay && shear < 0) return 0;
    return system.referenceRate * std::copysign(std::pow(std::abs(shear), 1 / system.rateSensitivity), shear);
  }

  [[nodiscard]] Matrix3<double> plasticGradient(const Deviator<double>& stress) const {
    Matrix3<double> sum{};
    for (std::size_t s = 0; s < systems.size(); ++s)
      sum = sum + detail::scaled(rate(s, stress), detail::outer(systems[s].direction, systems[s].normal));
    return sum;
  }
};

/// Real lattices, and then 96 systems of any geometry, half of which slip one way with other kinetics.
std::vector<Crystal> crystals(Draws& draws, double m) {
  std::vector<Crystal> all;
  for (const char* preset : {"copper", "alpha_iron", "magnesium"}) {
    Material material = materialPreset(preset);
    material.rateSensitivity = m;
    all.push_back({material.slipSystems()});
  }
  all.emplace_back();
  for (int s = 0; s < maxSlipSystems; ++s) {
    const Vector3<double> normal = draws.unit<3>();
    const bool odd = s % 2 == 1;
    all.back().systems.push_back({normalized(cross(normal, draws.unit<3>())), normal, 1,
                                  odd ? std::min(2 * m, 1.0) : m, odd ? 0.1 : 1e-3, odd});
  }
  for (Crystal& crystal : all) {
    for (const SlipSystem& system : crystal.systems)
      crystal.strengths.push_back(system.ratio * draws.between(30, 90));
  }
  return all;
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("the return map meets its equation for a zero, scalar or 5 x 5 compliance, and gives each rate") {
    static_assert(maxSlipSystems >= 96);
    Draws draws;
    double equation = 0;
    double eachRate = 0;
    int iterations = 0;
    for (const double m : {0.005, 0.012, 0.1, 1.0}) {
      for (const Crystal& crystal : crystals(draws, m)) {
        const RigidFlow<double> flow(crystal.systems);
        for (int trial = 0; trial < 40; ++trial) {
          const double size = std::pow(10, draws.between(-6, 3));
          const Deviator<double> drive = size * draws.unit<5>();
          const double softness = std::pow(10, draws.between(-3, 1)) * size / 60;
          const auto check = [&](const auto& spring, const DeviatorMap<double>& asMap) {
            double rates[maxSlipSystems];
            const auto solution = flow.returnMap(drive, spring, crystal.strengths.data(), {}, rates);
            REQUIRE(solution.converged);
            const auto& [stress, spin, slip] = solution.response;
            const Matrix3<double> plastic = crystal.plasticGradient(stress);
            equation = worse(equation, norm(toDeviator(plastic) + mapped(asMap, stress) - drive) / size);
            eachRate = worse(eachRate, norm(axialVector(plastic) - spin) / size);
            for (int s = 0; s < flow.systemCount(); ++s) {
              eachRate = worse(eachRate, std::abs(rates[s] - crystal.rate(s, stress)) / size);
              if (flow.system(s).oneWay) REQUIRE(rates[s] > -1e-4 * size);
            }
            iterations =
                std::max(iterations,
                         flow.returnMap(drive, spring, crystal.strengths.data(), stress, rates).iterations);
          };
          DeviatorMap<double> isotropic{};
          check(NoSpring(), isotropic);
          for (int i = 0; i < 5; ++i) isotropic[i][i] = softness;
          check(softness, isotropic);
          const DeviatorMap<double> map = draws.map(softness);
          check(map, map);
        }
      }
    }
    MESSAGE("equation ", equation, ", rates ", eachRate, ", iterations from the answer ", iterations);
    CHECK(equation < 8e-9);
    CHECK(eachRate < 3e-9);
    CHECK(iterations <= 6);
  }

  TEST_CASE("the compliance is the derivative of the stretching") {
    Draws draws;
    for (const Crystal& crystal : crystals(draws, 0.05)) {
      const RigidFlow<double> flow(crystal.systems);
      double rates[maxSlipSystems];
      const Deviator<double> stress =
          flow.returnMap(draws.unit<5>(), NoSpring(), crystal.strengths.data(), {}, rates).response.stress;
      const Deviator<double> nudge = 1e-4 * draws.unit<5>();
      const Deviator<double> change =
          toDeviator(crystal.plasticGradient(stress + nudge) - crystal.plasticGradient(stress - nudge));
      CHECK(norm(mapped(flow.compliance(stress, crystal.strengths.data()), 2 * nudge) - change) <
            1e-7 * norm(change));
    }
  }

  TEST_CASE("in single precision a spring gives the stress of double precision") {
    Draws draws;
    double error = 0;
    for (const Crystal& crystal : crystals(draws, 0.012)) {
      const std::vector<float> strengths(crystal.strengths.begin(), crystal.strengths.end());
      for (int trial = 0; trial < 100; ++trial) {
        const Deviator<double> drive = draws.unit<5>();
        const double spring = draws.between(0.05, 1) / 60;
        double rates[maxSlipSystems];
        float singleRates[maxSlipSystems];
        const auto exact =
            RigidFlow<double>(crystal.systems).returnMap(drive, spring, crystal.strengths.data(), {}, rates);
        const auto single =
            RigidFlow<float>(crystal.systems)
                .returnMap(cast<float>(drive), static_cast<float>(spring), strengths.data(), {}, singleRates);
        REQUIRE(single.converged);
        error = worse(error, norm(cast<double>(single.response.stress) - exact.response.stress) /
                                 norm(exact.response.stress));
      }
    }
    MESSAGE("single against double ", error);
    CHECK(error < 7e-5);
  }

  TEST_CASE("a one-way system yields in its own sense alone, and no drive gives no stress") {
    const SlipSystem twin{{1, 0, 0}, {0, 1, 0}, 1, 0.01, 1, true};
    const RigidFlow<double> flow(std::span(&twin, 1));
    const double strength = 50;
    const Deviator<double> shear{0, 0, 0, 0, std::sqrt(0.5)};  // This is a unit rate of slip.
    double rates[maxSlipSystems] = {};
    double& rate = rates[0];
    const auto stressFor = [&](const Deviator<double>& drive) {
      return toMatrix(flow.returnMap(drive, 1e-6, &strength, {}, &rate).response.stress)[0][1];
    };
    CHECK(stressFor(shear) == doctest::Approx(strength).epsilon(1e-5));
    CHECK(rate == doctest::Approx(1 - 2e-6 * strength).epsilon(1e-7));
    CHECK(stressFor(-1 * shear) == doctest::Approx(-0.5e6).epsilon(1e-9));
    CHECK(rate == 0);
    CHECK(stressFor({}) == 0);
    CHECK(!flow.returnMap(-1 * shear, NoSpring(), &strength, {}, &rate).converged);
  }
}

}  // namespace hpp::test
