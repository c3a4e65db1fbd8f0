// The default law and the self-consistent one, against slower models.
#include "hpp/self_consistent/integrator.hpp"
#include "points/slip_geometry.hpp"
#include "steps.hpp"

namespace hpp::test {
namespace {

/// Each is a list of L, for steps of 5 s and so of about 0.5%.
std::vector<std::vector<Tensor>> testPaths() {
  const Tensor shearing = scaled(std::sqrt(0.75), simpleShear + transposed(simpleShear));
  const auto turning = [&](double degrees, int steps) {
    std::vector<Tensor> path;
    for (double angle = 0; std::ssize(path) < steps; angle += degrees * degree)
      path.push_back(scaled(std::cos(angle), tension) + scaled(std::sin(angle), shearing));
    return path;
  };
  std::vector<Tensor> reversed(16, tension);
  std::fill_n(reversed.begin() + 8, 5, scaled(-1.0, tension));
  return {std::vector(24, planeStrain), std::vector(24, scaled(2.0, simpleShear)), turning(5, 30),
          turning(20, 12), reversed};
}

/// The stress of each point after each step. A point has one of the textures.
std::vector<std::vector<Answer>> along(PointMaterial material, const std::vector<Texture>& textures,
                                       const std::vector<Tensor>& path) {
  material.texture = textures[0];
  MaterialPoints points(context(), material, std::ssize(textures));
  for (int point = 0; point < points.size(); ++point) points.setTexture(point, textures[point]);
  std::vector<std::vector<Answer>> answers;
  for (const Tensor& gradient : path) {
    answers.push_back(tryStep(points, std::vector(textures.size(), gradient), 5));
    points.commit();
  }
  return answers;
}

/// The default law's worst error on any path, over the point's peak stress on it.
double errorOfDefaultLaw(const char* preset, const std::vector<Texture>& textures) {
  double error = 0;
  for (const std::vector<Tensor>& path : testPaths()) {
    const auto expected = along({materialPreset(preset), textures[0], PointLaw::PerGrain}, textures, path);
    const auto found = along({materialPreset(preset), textures[0]}, textures, path);
    for (std::size_t point = 0; point < textures.size(); ++point) {
      double peak = 0;
      for (const auto& step : expected) peak = std::max(peak, frobeniusNorm(step[point].stress));
      for (std::size_t step = 0; step < path.size(); ++step)
        error = worse(error, frobeniusNorm(found[step][point].stress - expected[step][point].stress) / peak);
    }
  }
  MESSAGE(std::string(preset), ", ", textures[0].size(), " grains: ", error);
  return error;
}

Texture rolledCopper() {
  MaterialPoints points(context(), copper(PointLaw::ReturnMap, Texture::random(256, 1)), 1);
  follow(points, planeStrain, 700, 140);
  return points.texture(0);
}

/// The width's strain over the thickness's, after 2% of tension at an angle to x. All the other stresses are
/// brought to zero by Newton's method, on the tangent.
double rValue(PointMaterial material, double angle) {
  std::vector<Quaternion<double>> orientations = orientationsOf(material.texture);
  for (Quaternion<double>& q : orientations) q = compose(fromRotationVector({0, 0, -angle}), q);
  material.texture = Texture(orientations);
  MaterialPoints points(context(), material, 1);
  Tensor rate{{{1e-3, 0, 0}, {0, -4.5e-4, 0}, {0, 0, -4.5e-4}}};
  for (int step = 0; step < 4; ++step) {
    for (int iteration = 0;; ++iteration) {
      REQUIRE(iteration < 12);
      const Answer answer = tryStep(points, {rate}, 5, Motion::VelocityGradient, true)[0];
      DeviatorMap<double> columns{};
      Deviator<double> misfit{};
      for (int at = 0; at < 25; ++at) columns[at / 5][at % 5] = answer.tangent[at % 5 + 1][at / 5 + 1];
      for (int at = 1; at < 6; ++at)
        misfit[at - 1] = answer.stress[symmetricComponents[at][0]][symmetricComponents[at][1]];
      if (norm(misfit) < 1e-4 * answer.stress[0][0]) break;
      const Deviator<double> strain = solveByColumns(columns, misfit);
      for (int at = 1; at < 6; ++at) {
        rate[symmetricComponents[at][0]][symmetricComponents[at][1]] -= strain[at - 1] / 10;
        rate[symmetricComponents[at][1]][symmetricComponents[at][0]] -= strain[at - 1] / 10;
      }
    }
    points.commit();
  }
  return rate[1][1] / rate[2][2];
}

/// The worst error of the stress that the tangent predicts for nearby steps that keep the volume.
double errorOfTangent(const PointMaterial& material, const Tensor& next) {
  MaterialPoints points(context(), material, 1);
  follow(points, generalFlow, 20, 10);
  const Tensor step = detail::isochoricExponential(next, 2);
  const Answer answer = tryStep(points, {step}, 2, Motion::RelativeDeformation, true)[0];
  double error = 0;
  for (const Tensor& direction : randomGradients(4, 4)) {
    const Tensor strain = scaled(2e-4, direction + transposed(direction));
    const auto kirchhoff = [&](const Tensor& change) {
      return scaled(detail::determinant(change),
                    tryStep(points, {product(change, step)}, 2, Motion::RelativeDeformation)[0].stress);
    };
    Tensor predicted{};
    for (int at = 0; at < 36; ++at) {
      const auto [i, j] = symmetricComponents[at / 6];
      const auto [k, l] = symmetricComponents[at % 6];
      predicted[j][i] = predicted[i][j] += answer.tangent[at / 6][at % 6] * (k == l ? 2 : 4) * strain[k][l];
    }
    error = worse(error, gap(predicted, kirchhoff(one + strain) - kirchhoff(one - strain)));
  }
  return error;
}

}  // namespace

TEST_SUITE("device") {
  TEST_CASE("the default law follows the per-grain law on straight, turning and reversed paths") {
    CHECK(errorOfDefaultLaw("copper", {Texture::random(256, 1), rolledCopper()}) < 0.005);
    CHECK(errorOfDefaultLaw("magnesium", {Texture::random(128, 1)}) < 0.01);
    std::vector<Texture> crystals{Texture({{1, 0, 0, 0}}), Texture({fromEuler<double>({0, 45 * degree, 0})})};
    for (int seed = 0; seed < 14; ++seed) crystals.push_back(Texture::random(1, seed));
    for (const char* preset : {"copper", "magnesium", "alpha_iron"})
      CHECK(errorOfDefaultLaw(preset, crystals) < 0.03);
  }

  TEST_CASE("the twelve octahedral systems sum by their symmetry as they do one by one") {
    for (const auto& [lattice, family] :
         {std::pair{Lattice::Fcc, "{111}<110>"}, {Lattice::Bcc, "{110}<111>"}}) {
      const Material material{.lattice = lattice, .slip = {{family, 1.7}}};
      REQUIRE(detail::OctahedralSystems<double>::describes(material));
      for (std::uint64_t seed = 0; seed < 8; ++seed) {
        const Deviator<double> stress = toDeviator(rotationMatrix(randomOrientation(seed, 0)));
        const auto sumsOf = [&](const auto& systems) {
          double shears[12];
          systems.resolve(stress, [&](int s, double shear) { shears[s] = shear; });
          const auto odd = [&](int s) { return std::sinh(3 * shears[s]); };
          return std::tuple(systems.sumOfDyads([&](int s) { return std::cosh(3 * shears[s]); }),
                            systems.sumOfSpins(odd), systems.sumOfGradients(odd));
        };
        const auto [dyads, spin, gradient] =
            sumsOf(detail::OctahedralSystems<double>(material.slipSystems()));
        const auto listed = sumsOf(detail::ListedSystems<double>(material.slipSystems()));
        CHECK(norm(dyads - std::get<0>(listed)) < 1e-13);
        CHECK(norm(spin - std::get<1>(listed)) < 1e-13);
        CHECK(norm(gradient - std::get<2>(listed)) < 1e-13);
      }
    }
  }

  TEST_CASE("the default law has the r-values of the per-grain law") {
    double error = 0;
    for (const PointMaterial& fast :
         {copper(PointLaw::ReturnMap, Texture::random(256, 1)), copper(PointLaw::ReturnMap, rolledCopper()),
          PointMaterial{materialPreset("magnesium"), Texture::random(128, 1)}}) {
      for (const double angle : {0.0, pi / 4, pi / 2}) {
        const double expected = rValue({fast.material, fast.texture, PointLaw::PerGrain}, angle);
        error = worse(error, std::abs(rValue(fast, angle) - expected));
      }
    }
    MESSAGE("r-values ", error);
    CHECK(error < 0.03);
  }

  TEST_CASE("the default law gives the same stress and texture in the longest steps, and in tiny ones") {
    for (const Precision precision : {Precision::Single, Precision::Double}) {
      PointMaterial material = copper(PointLaw::ReturnMap);
      material.precision = precision;
      const double time = 10 * 0.049 / norm(toDeviator(generalFlow));
      MaterialPoints fine(context(), material, 1);
      MaterialPoints coarse(context(), material, 1);
      CHECK(gap(follow(coarse, generalFlow, time, 10), follow(fine, generalFlow, time, 400)) < 0.005);
      CHECK(meanAngle(orientationsOf(coarse.texture(0)), orientationsOf(fine.texture(0))) < 0.1);
      // An explicit host takes steps as short as these.
      const Tensor back = scaled(-1.0, generalFlow);
      copyBytes(context(), coarse.state().data(), fine.state().data(), fine.state().size_bytes());
      const Tensor before = follow(fine, back, 0.1, 1);
      follow(coarse, back, 0.1, 1);
      CHECK(gap(follow(fine, back, 1e-3, 1000) - before, follow(coarse, back, 1e-3, 1) - before) < 1e-3);
    }
  }

  TEST_CASE("the tangent predicts the stress of a nearby step") {
    for (const PointLaw law : laws()) {
      for (const char* preset : {"copper", "magnesium"}) {
        for (const int grains : {1, 37}) {
          const PointMaterial material{
              materialPreset(preset), Texture::random(grains, 1), law, {}, Precision::Double};
          double error = 0;
          for (const Tensor& next : {generalFlow, generalFlow + tension, scaled(-1.0, generalFlow)})
            error = worse(error, errorOfTangent(material, next));
          MESSAGE("law ", static_cast<int>(law), ", ", grains, " of ", std::string(preset), ": ", error);
          CHECK(error < (law == PointLaw::PerGrain                  ? 1e-3
                         : law == PointLaw::ReturnMap && grains > 1 ? 0.01
                                                                    : 0.05));
        }
      }
    }
  }

  TEST_CASE("no random walk of strains and rates makes the default law fail") {
    for (const double m : {0.002, 0.012, 0.2, 1.0}) {
      for (const Precision precision : {Precision::Single, Precision::Double}) {
        PointMaterial material{materialPreset(m < 0.1 ? "copper" : "magnesium"), Texture::random(16, 3)};
        material.material.rateSensitivity = m;
        material.precision = precision;
        MaterialPoints points(context(), material, 8);
        int failures = 0;
        for (int step = 0; step < 40; ++step) {
          const Quaternion<double> draw = randomOrientation(11, step);
          const double time = std::pow(10, 6 * draw[0]);
          std::vector<Tensor> gradients = randomGradients(8, step);
          for (Tensor& gradient : gradients)
            gradient = scaled(std::pow(10, 1 - 8 * draw[1] * draw[1]) / time, gradient);
          for (const Answer& answer : tryStep(points, gradients, time, Motion::VelocityGradient, true))
            failures += answer.status == PointStatus::Ok && answer.tangent[3][3] > 0 ? 0 : 1;
          points.commit();
        }
        INFO("m ", m, " in ", name(precision));
        CHECK(failures == 0);
      }
    }
  }

  TEST_CASE("self-consistent points tend to the rigid self-consistent integrator") {
    const Texture texture = Texture::random(48, 1);
    if (context().onGpu())
      return checkRefused([&] { MaterialPoints(context(), copper(PointLaw::SelfConsistent), 1); },
                          "on the CPU");
    Material latent = materialPreset("magnesium");
    latent.latent = 1.4;
    for (const Material& material : {materialPreset("copper"), latent}) {
      SelfConsistentIntegrator reference(context(), {{material, texture}});
      MaterialPoints points(context(), {material, texture, PointLaw::SelfConsistent}, 1);
      const Deviator<double> expected = reference.run({generalFlow, 200, 40}).back().stress;
      const double error = relativeError(toDeviator(follow(points, generalFlow, 200, 20)), expected);
      const double angle = meanAngle(orientationsOf(points.texture(0)), reference.orientations(0, 0, 48));
      MESSAGE(material.name, ": ", error, ", and ", angle, " degrees");
      CHECK(error < 0.015);
      CHECK(angle < 0.4);
    }
  }
}

}  // namespace hpp::test
