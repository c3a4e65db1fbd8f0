#include "hpp/crystal/rigid_flow.hpp"

#include <algorithm>

namespace hpp {

template <class T>
RigidFlow<T>::RigidFlow(const Material& material) : RigidFlow((material.validate(), material.slipSystems())) {
  isIsotropic_ = material.hardening.law().isIsotropic;
}

template <class T>
RigidFlow<T>::RigidFlow(std::span<const SlipSystem> systems) : count_(static_cast<int>(systems.size())) {
  MaterialError::requireRange("the number of slip systems", static_cast<double>(systems.size()), 1,
                              maxSlipSystems);
  for (int s = 0; s < count_; ++s) {
    const SlipSystem& system = systems[s];
    MaterialError::requireRange("rate_sensitivity", system.rateSensitivity, minRateSensitivity,
                                maxRateSensitivity);
    MaterialError::requireRange("reference_rate", system.referenceRate, 1e-30, 1e30);
    systems_[s] = {SlipKinetics<T>::of(system),
                   cast<T>(1 / system.ratio * SlipKinetics<double>::of(system).schmid)};
  }
  sensitivity_ = static_cast<T>(std::ranges::min(systems, {}, &SlipSystem::rateSensitivity).rateSensitivity);
  const auto [weakest, strongest] = std::ranges::minmax(systems, {}, &SlipSystem::ratio);
  settings_ = settingsFor(static_cast<T>(weakest.ratio), static_cast<T>(strongest.ratio));
}

template class RigidFlow<float>;
template class RigidFlow<double>;

}  // namespace hpp
