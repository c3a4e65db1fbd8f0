// Shears a two-phase polycrystal, and reads its stress and one grain's orientation.
#include <cstdio>

#include "hpp/io/presets.hpp"
#include "hpp/taylor/integrator.hpp"

int main() try {
  // With this few grains the integrator solves each exactly. For many, give each phase a database from
  // hpp::cachedDatabase().
  hpp::TaylorIntegrator integrator(hpp::makeContext(),
                                   {{hpp::materialPreset("copper"), hpp::Texture::random(2000, 1), 0.7},
                                    {hpp::materialPreset("alpha_iron"), hpp::Texture::random(1000, 2), 0.3}});
  hpp::Load shear{.time = 500, .steps = 5};
  shear.velocityGradient[0][1] = 1e-3;
  for (const hpp::StepResult& step : integrator.run(shear)) {
    std::printf("strain %.3f, s12 %.1f MPa\n", step.strain, hpp::toMatrix(step.stress)[0][1]);
  }
  const hpp::EulerAngles<double> angles =
      (1 / hpp::degree) * hpp::toEuler(integrator.orientations(0, 0, 1)[0]);
  std::printf("the first copper grain is at (%.1f, %.1f, %.1f)\n", angles[0], angles[1], angles[2]);
  return hpp::vonMises(integrator.history().back().stress) > hpp::vonMises(integrator.history()[0].stress)
             ? 0
             : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
