// A batch of aggregates against the Taylor integrator, and forming limits on each back end.
#include "calibration/forming/batch_loads.hpp"
#include "hpp/calibration/forming.hpp"
#include "hpp/io/presets.hpp"
#include "hpp/taylor/integrator.hpp"
#include "support/support.hpp"

namespace hpp {
namespace {

Load named(LoadType type, double rate, double strain) {
  return namedLoad({.type = type, .rate = rate, .time = std::abs(strain / rate), .steps = 2});
}

detail::BatchContents mixedContents() {
  Material latent = materialPreset("aluminium");
  latent.latent = 1.4;
  return {{materialPreset("copper"), latent, materialPreset("az31"), materialPreset("aluminium_5182")},
          {Texture::random(601, 1), Texture::random(37, 2)},
          {{{0, 0, 1}}, {{1, 0, 1}}, {{2, 0, 1}}, {{3, 0, 1}}, {{0, 0, 0.7}, {1, 1, 0.3}}}};
}

}  // namespace

TEST_SUITE("device") {
  TEST_CASE("each aggregate of a batch follows the Taylor integrator") {
    const std::vector<Load> loads{named(LoadType::Rolling, 1e-3, 0.04), named(LoadType::Biaxial, 1e-1, 0.02),
                                  named(LoadType::Shear, -1e-3, 0.05)};
    const detail::BatchContents contents = mixedContents();
    detail::AggregateBatch batch(test::context(), contents);
    std::vector<detail::LoadedAggregate> loaded(contents.aggregates.size());
    for (std::size_t at = 0; at < loaded.size(); ++at) loaded[at] = {at, loads, 1e-3};
    const std::vector<detail::LoadOutcome> outcomes = takeLoads(batch, loaded);

    for (std::size_t at = 0; at < loaded.size(); ++at) {
      CAPTURE(at);
      std::vector<Phase> phases;
      for (const auto& [material, texture, fraction] : contents.aggregates[at])
        phases.push_back({contents.materials[material], contents.textures[texture], fraction});
      TaylorIntegrator single({}, phases);
      for (const Load& load : loads) single.run(load);
      REQUIRE(outcomes[at].history.size() == single.history().size());
      double error = 0;
      for (std::size_t step = 0; step < single.history().size(); ++step) {
        const Deviator<double>& expected = single.history()[step].stress;
        error = test::worse(error, norm(outcomes[at].history[step].stress - expected) / norm(expected));
      }
      CHECK(error < 3e-3);
      const auto found = batch.orientations(at, 0);
      const auto expected = single.orientations(0, 0, std::ssize(found));
      double turn = 0;
      for (std::size_t id = 0; id < found.size(); ++id)
        turn += rotationAngle(compose(conjugate(found[id]), expected[id]));
      CHECK(turn / static_cast<double>(found.size()) < 0.2 * degree);
    }
  }

  TEST_CASE("an aggregate's results do not depend on the rest of its batch") {
    const std::vector<Load> own{named(LoadType::Tension, 1e-3, 0.02)};
    const std::vector<Load> other{named(LoadType::Shear, 1, 0.03)};
    const auto lastStress = [&](const std::vector<detail::LoadedAggregate>& loaded) {
      detail::AggregateBatch batch(test::context(), mixedContents());
      return takeLoads(batch, loaded).back().history.back().stress;
    };
    CHECK(lastStress({{4, own, 1e-3}}) == lastStress({{0, other, 1e-3}, {3, own, 1e-3}, {4, own, 1e-3}}));
  }

  TEST_CASE("steps by rates follow the midpoint rule in far shorter steps, in either precision") {
    constexpr double rate = 1e-3;
    const Matrix3<double> gradient = named(LoadType::Rolling, rate, 1).velocityGradient;
    for (const auto& [preset, latent, tolerance] :
         {std::tuple{"aluminium", 1.4, 1e-3}, {"aluminium_5182", 1.0, 1e-3}, {"titanium", 1.0, 5e-3}}) {
      const std::string presetName = preset;
      CAPTURE(presetName);
      Material material = materialPreset(preset);
      material.latent = latent;
      detail::AggregateBatch batch(test::context(), {.materials = {material},
                                                     .textures = {Texture::random(403, 1)},
                                                     .aggregates = {3, {{0, 0, 1}}},
                                                     .keepsRates = true});
      const auto stressAfter = [&](std::size_t aggregate, detail::Stepping stepping, int steps) {
        std::vector<detail::BatchJob> job{{.aggregate = aggregate,
                                           .probe = toDeviator(gradient),
                                           .velocityGradient = gradient,
                                           .stepping = stepping}};
        Deviator<double> stress = batch.run(job)[0];
        // The steps grow, as they do on the way to a neck.
        for (int step = 0; step < steps; ++step) {
          job[0].time = 0.2 / rate * (2 * step + 1) / (steps * steps);
          stress = batch.run(job)[0];
        }
        return stress;
      };
      const Deviator<double> expected = stressAfter(0, detail::Stepping::Midpoint, 200);
      CHECK(norm(stressAfter(1, detail::Stepping::ByRates, 20) - expected) / norm(expected) < tolerance);
      CHECK(norm(stressAfter(2, detail::Stepping::RoughlyByRates, 20) - expected) / norm(expected) <
            tolerance);
    }
  }

  TEST_CASE(
      "a search that starts in single precision gives the limit of its band, and no band necks sooner") {
    Material material = materialPreset("aluminium");
    material.latent = 1.4;
    const Constituent phase{material, Texture::random(250, 3)};
    const auto limitAmong = [&](const std::vector<double>& angles) {
      return formability(test::context(), {phase}, {.strainRatios = {-0.4}, .bandAngles = angles})
          .limits.at(0);
    };
    const FormingLimit found = limitAmong({});
    CHECK(found.majorStrain == limitAmong({found.firstBandAngle}).majorStrain);
    std::vector<double> angles;
    for (int degrees = -30; degrees <= 30; degrees += 2) angles.push_back(degrees * degree);
    // Other bands make the sheet take other steps, whose error is up to 1%.
    CHECK(std::abs(found.majorStrain / limitAmong(angles).majorStrain - 1) < 0.01);
  }

  TEST_CASE("a sheet of two equal phases has the limits and ears of one, on every back end") {
    const Constituent phase{materialPreset("aluminium"), Texture::random(250, 3)};
    const FormingOptions options{.strainRatios = {-0.4, 0.5}, .bandAngles = {0, 15 * degree}};
    const Formability expected = formability({}, {phase}, options);
    const Formability found = formability(test::context(), {phase, phase}, options);
    REQUIRE(found.limits.size() == 2);
    for (std::size_t at = 0; at < 2; ++at)
      CHECK(std::abs(found.limits[at].majorStrain / expected.limits[at].majorStrain - 1) < 2e-3);
    CHECK(std::abs(found.earing() - expected.earing()) < 1e-4);
  }
}

}  // namespace hpp
