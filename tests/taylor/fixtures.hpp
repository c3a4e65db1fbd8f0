// Materials, loads and comparisons that the Taylor tests share.
#pragma once

#include <map>

#include "hpp/io/presets.hpp"
#include "hpp/io/texture_file.hpp"
#include "hpp/taylor/integrator.hpp"
#include "support/support.hpp"

namespace hpp::test {

inline constexpr Matrix3<double> planeStrain{{{1e-3, 0, 0}, {0, 0, 0}, {0, 0, -1e-3}}};
inline constexpr Matrix3<double> simpleShear{{{0, 1e-3, 0}, {0, 0, 0}, {0, 0, 0}}};
inline constexpr Matrix3<double> tension{{{-5e-4, 0, 0}, {0, -5e-4, 0}, {0, 0, 1e-3}}};
inline constexpr Matrix3<double> generalFlow{
    {{7e-4, 4e-4, -2e-4}, {-6e-4, -1e-4, 3e-4}, {1e-4, 5e-4, -6e-4}}};
inline constexpr Evaluator evaluators[] = {Evaluator::Exact, Evaluator::Table, Evaluator::Series};

/// Quick to build, and rough.
inline const CrystalDatabase& smallDatabase(const std::string& preset) {
  static std::map<std::string, CrystalDatabase> built;
  if (!built.contains(preset))
    built.emplace(preset, CrystalDatabase::build(context(), materialPreset(preset), {24, 600}));
  return built.at(preset);
}

inline TaylorIntegrator smallRun(const std::string& preset, const Texture& texture,
                                 const TaylorOptions& options) {
  return {context(), {{materialPreset(preset), texture, 1, smallDatabase(preset)}}, options};
}

inline std::vector<Quaternion<double>> orientationsOf(const Texture& texture) {
  std::vector<Quaternion<double>> all(texture.size());
  for (std::int64_t id = 0; id < texture.size(); ++id) all[id] = texture.orientation(id);
  return all;
}

inline std::vector<Quaternion<double>> orientationsOf(const TaylorIntegrator& integrator) {
  return integrator.orientations(0, 0, integrator.phases()[0].texture.size());
}

inline double relativeError(const Deviator<double>& found, const Deviator<double>& expected) {
  return norm(found - expected) / norm(expected);
}

/// Of the whole stress tensor, over all steps.
inline double worstError(std::span<const StepResult> found, std::span<const StepResult> expected) {
  REQUIRE(found.size() == expected.size());
  double worst = 0;
  for (std::size_t step = 0; step < found.size(); ++step) {
    REQUIRE(std::isfinite(norm(found[step].stress)));
    worst = test::worse(worst, relativeError(found[step].stress, expected[step].stress));
  }
  return worst;
}

/// In degrees, with no symmetry applied.
inline double meanAngle(const std::vector<Quaternion<double>>& a, const std::vector<Quaternion<double>>& b) {
  REQUIRE(a.size() == b.size());
  double sum = 0;
  for (std::size_t id = 0; id < a.size(); ++id) sum += rotationAngle(compose(conjugate(a[id]), b[id]));
  return sum / static_cast<double>(a.size()) / degree;
}

}  // namespace hpp::test
