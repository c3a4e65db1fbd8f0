// Taylor and Schmid factors of every grain of a texture.
#pragma once

#include "hpp/core/context.hpp"
#include "hpp/crystal/material.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp {

struct GrainFactors {
  std::vector<double> values;  ///< By grain id; empty if only the mean was asked for.
  double mean = 0;             ///< By weight.
  double standardError = 0;    ///< Of the mean, if the grains are an independent sample; NaN for one grain.
};

enum class Keep { Values, MeanOnly };

/// The corners of a rate-independent crystal's yield surface at unit slip resistance, in crystal components
/// and one of each opposite pair. For FCC they are Bishop and Hill's 28.
std::vector<Deviator<double>> yieldVertices(const Material& material);

/// The least sum of slips, each times its strength ratio, that makes up a unit von Mises strain. This is the
/// rate-independent limit, so the material's rate sensitivity does not enter. `strain` may have any size, and
/// only its symmetric, traceless part counts: diag(1, 0, 0) is tension along x.
GrainFactors taylorFactors(const ExecutionContext& context, const Material& material, const Texture& texture,
                           const Matrix3<double>& strain, Keep keep = Keep::Values);

/// The largest among the systems, whatever their strengths, under tension along a sample direction of any
/// length.
GrainFactors schmidFactors(const ExecutionContext& context, std::span<const SlipSystem> systems,
                           const Texture& texture, const Vector3<double>& direction,
                           Keep keep = Keep::Values);

}  // namespace hpp
