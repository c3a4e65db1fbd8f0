// What every law must obey in every scheme. A new law needs no test here.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "properties/trials.hpp"

namespace hpp::test {
namespace {

constexpr double rounding = 1e-12;

ByScheme everyScheme(double limit) {
  ByScheme limits;
  limits.fill(limit);
  return limits;
}

/// Checks an error against its scheme's limit, and at last tells the worst of each scheme.
class Tally {
 public:
  Tally(std::string what, const ByScheme& limits) : what_(std::move(what)), limits_(limits) {}
  ~Tally() { MESSAGE(fmt::format("{}: {:.1e}", what_, fmt::join(worst_, " "))); }

  void check(const Trial& trial, double error) {
    INFO(what_);
    CHECK(error <= limits_[trial.scheme]);
    worst_[trial.scheme] = worse(worst_[trial.scheme], error);
  }

 private:
  std::string what_;
  ByScheme limits_;
  ByScheme worst_{};
};

Matrix3<double> turnedBy(const Quaternion<double>& turn, const Matrix3<double>& tensor) {
  const Matrix3<double> rotation = rotationMatrix(turn);
  return product(rotation, product(tensor, transposed(rotation)));
}

double stressGap(const Matrix3<double>& found, const Matrix3<double>& expected) {
  return detail::frobeniusNorm(found - expected) / detail::frobeniusNorm(expected);
}

/// The mean misorientation in radians. Symmetry counts, since a twin's lattice has equivalent spellings.
double textureGap(const Trial& trial, const std::vector<Quaternion<double>>& found,
                  const std::vector<Quaternion<double>>& expected) {
  double sum = 0;
  for (int id = 0; id < sampleGrains; ++id) {
    const Quaternion<double> gap = compose(conjugate(found[id]), expected[id]);
    double least = rotationAngle(gap);
    if (trial.material.hasTwins()) {
      for (const Quaternion<double>& element : symmetry(trial.material.lattice))
        least = std::min(least, rotationAngle(compose(gap, element)));
    }
    sum += least;
  }
  return sum / sampleGrains;
}

/// The worst of the texture's gap, and the stress's in each step.
double outcomeGap(const Trial& trial, const Outcome& found, const Outcome& expected) {
  REQUIRE(found.stresses.size() == expected.stresses.size());
  double gap = textureGap(trial, found.grains, expected.grains);
  for (std::size_t step = 0; step < found.stresses.size(); ++step)
    gap = worse(gap, stressGap(found.stresses[step], expected.stresses[step]));
  return gap;
}

bool reorients(const Material& material) { return material.hasTwins() && material.twinning.reorients; }

/// Hölder's inequality bounds the power of crystals of unit strength from below, by any uniform stress.
double uniformStressBound(const Trial& trial, const Material& unit, const Matrix3<double>& stress) {
  const double m = unit.rateSensitivity;
  const std::vector<SlipSystem> systems = unit.slipSystems();
  double power = 0;
  for (const Quaternion<double>& grain : trial.grains) {
    const Matrix3<double> inCrystal = turnedBy(conjugate(grain), stress);
    for (const SlipSystem& system : systems) {
      const double resolved = std::abs(contract(inCrystal, detail::outer(system.direction, system.normal)));
      power += resolved * unit.referenceRate * std::pow(resolved / system.ratio, 1 / m) / sampleGrains;
    }
  }
  return std::pow(contract(stress, trial.loads[0].velocityGradient), 1 + m) / std::pow(power, m);
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("under every law, a problem that is turned as a whole gives the turned answer") {
    Draws draws(1);
    // Rounding can change a count of the medium's iterations, so its limit is its tolerance.
    Tally tally("turned", {rounding, 5e-4, rounding, 3e-10, 3e-10, rounding, rounding, 1e-9});
    forEachTrial([&](const Trial& trial, const Outcome& outcome) {
      if (trial.isOnGrid() && reorients(trial.material)) return;  // A cell's place draws its threshold.
      // A grid maps onto itself only under the cube's turns. This one takes x to y, y to z and z to x.
      const Quaternion<double> turn =
          trial.isOnGrid() ? Quaternion<double>{0.5, 0.5, 0.5, 0.5} : draws.rotation();
      Trial other = trial;
      Outcome expected = outcome;
      for (int id = 0; id < sampleGrains; ++id) {
        const int place = trial.isOnGrid() ? id % 9 * 3 + id / 9 : id;
        other.grains[place] = compose(turn, trial.grains[id]);
        expected.grains[place] = compose(turn, outcome.grains[id]);
      }
      for (Load& load : other.loads) load.velocityGradient = turnedBy(turn, load.velocityGradient);
      for (Matrix3<double>& stress : expected.stresses) stress = turnedBy(turn, stress);
      tally.check(trial, outcomeGap(trial, other.run(), expected));
    });
  }

  TEST_CASE("under every law, a spin about the axis of tension only turns the answer") {
    Draws draws(2);
    Tally tally("spun", {3e-5, 8e-4, 6e-3, 3e-3, 4e-3, rounding, rounding, 1e-5});
    forEachTrial([&](Trial trial, const Outcome&) {
      const Quaternion<double> frame = draws.rotation();
      const double strain = trial.reach() / 2;
      const double angle = 8 * strain;
      trial.loads = {{turnedBy(frame, tension), strain / tension[2][2], 4}};
      Outcome expected = trial.run();
      const double spin = angle / trial.loads[0].time;
      trial.loads[0].velocityGradient =
          turnedBy(frame, tension + Matrix3<double>{{{0, -spin, 0}, {spin, 0, 0}, {0, 0, 0}}});
      const auto turnAfter = [&](double share) {
        const Quaternion<double> aboutZ = fromEuler(EulerAngles<double>{share * angle, 0, 0});
        return compose(frame, compose(aboutZ, conjugate(frame)));
      };
      for (int step = 0; step < 4; ++step)
        expected.stresses[step] = turnedBy(turnAfter((step + 1) / 4.0), expected.stresses[step]);
      for (Quaternion<double>& grain : expected.grains) grain = compose(turnAfter(1), grain);
      tally.check(trial, outcomeGap(trial, trial.run(), expected));
    });
  }

  TEST_CASE("no law depends on which of a crystal's equivalent orientations is given") {
    Draws draws(3);
    Tally tally("respelt", everyScheme(rounding));
    forEachTrial([&](const Trial& trial, const Outcome& outcome) {
      const auto group = symmetry(trial.material.lattice);
      Trial other = trial;
      Outcome expected = outcome;
      for (int id = 0; id < sampleGrains; ++id) {
        const Quaternion<double> element = group[draws.below(group.size())];
        other.grains[id] = compose(trial.grains[id], element);
        expected.grains[id] = compose(outcome.grains[id], element);
      }
      tally.check(trial, outcomeGap(trial, other.run(), expected));
    });
  }

  TEST_CASE("every law dissipates in every step, and takes work round a closed path") {
    forEachTrial([](Trial trial, const Outcome&) {
      const Load out = trial.loads[0];
      trial.loads = {{out.velocityGradient, out.time, 6}, {scaled(-1, out.velocityGradient), out.time, 6}};
      const Outcome cycle = trial.run();
      // A back stress gives some plastic work back after a reversal.
      const bool storesWork = trial.material.backStress.modulus > 0 || trial.material.name == "kinehardening";
      double work = 0;
      double plasticWork = 0;
      for (std::size_t step = 0; step < cycle.stresses.size(); ++step) {
        const double power = contract(cycle.stresses[step], trial.loads[step / 6].velocityGradient);
        work += power;
        CHECK((trial.isRigid() ? power : work) > 0);
        if (!trial.isPoint()) continue;
        plasticWork += cycle.plasticWork[step];
        CHECK((storesWork ? plasticWork : cycle.plasticWork[step]) >= 0);
      }
      CHECK((!trial.isPoint() || plasticWork > 0));
    });
  }

  TEST_CASE("under every law, the flow stress lies between those of a uniform stress and a uniform strain") {
    Tally above("over Taylor's", {rounding, rounding, 2e-5, rounding, 5e-5, 1e-3, 6e-4, rounding});
    Tally below("the lower bound's share", everyScheme(1));
    forEachTrial([&](Trial trial, const Outcome&) {
      // The bounds are for one state, so the strain is no more than it takes to flow.
      const Matrix3<double> gradient = trial.loads[0].velocityGradient;
      trial.loads = {{gradient, (trial.isRigid() ? 1e-5 : 0.01) / detail::frobeniusNorm(gradient), 1}};
      const Matrix3<double> stress = trial.run().stresses[0];
      const auto taylorPower = [&](const Material& material, Averaging scheme) {
        return contract(Trial{scheme, material, trial.grains, trial.loads}.run().stresses[0], gradient);
      };
      const Material& material = trial.material;
      const double share =
          contract(stress, gradient) / taylorPower(material, trial.isRigid() ? RigidTaylor : ElasticTaylor);
      above.check(trial, worse(share - 1, 0));
      if (material.hardening.law().isIsotropic || material.hasTwins()) return;
      Material unit{.lattice = material.lattice,
                    .cOverA = material.cOverA,
                    .rateSensitivity = material.rateSensitivity,
                    .bOverA = material.bOverA};
      for (const SlipFamily& family : material.slip) unit.slip.push_back({family.family, family.ratio});
      below.check(trial, uniformStressBound(trial, unit, stress) / taylorPower(unit, RigidTaylor) / share);
    });
  }

  TEST_CASE("under every law, the steps only place the rows") {
    Tally tally("in one step", {6e-6, 1e-3, 5e-3, 3e-3, 1.5e-3, 1e-2, 1.5e-2, 2e-2});
    forEachTrial([&](Trial trial, const Outcome& outcome) {
      for (Load& load : trial.loads) load.steps = 1;
      const Outcome ends{{outcome.stresses[3], outcome.stresses[7]}, outcome.grains, {}};
      tally.check(trial, outcomeGap(trial, trial.run(), ends));
    });
  }
}

}  // namespace hpp::test
