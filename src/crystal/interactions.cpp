// Latent hardening: how the slip of one system hardens another.
#include <algorithm>

#include "hpp/crystal/material.hpp"

namespace hpp {
namespace {

bool parallel(const Vector3<double>& a, const Vector3<double>& b) { return norm(cross(a, b)) < 1e-9; }

}  // namespace

std::vector<double> Material::interactionMatrix() const {
  const std::vector<SlipSystem> systems = slipSystems();
  if (std::adjacent_find(interactions.begin(), interactions.end(), std::not_equal_to()) != interactions.end())
    throw MaterialError("latent", "a list of latent coefficients must have equal entries");
  std::vector<double> matrix;
  for (const SlipSystem& hardened : systems) {
    for (const SlipSystem& slipping : systems) {
      matrix.push_back(!interactions.empty()                        ? interactions[0]
                       : parallel(hardened.normal, slipping.normal) ? 1
                                                                    : latent);
    }
  }
  return matrix;
}

}  // namespace hpp
