#include "run/vpsc/predominant_twins.hpp"

#include <numeric>

#include "hpp/core/random.hpp"

namespace hpp::detail::inline run {
namespace {

constexpr std::uint8_t locked = 2;

/// -1 if the crystals have no such rows.
int firstRowOf(const EmbeddedPhase& phase, std::string_view name) {
  const auto& entries = phase.layout().entries();
  const auto found = std::ranges::find(entries, name, &StateLayout::Entry::name);
  return found == entries.end() ? -1 : found->firstRow;
}

}  // namespace

double TwinDraws::next() {
  if (isConstant_) return count_++ == 0 ? 0.2853809 : 0.65541635;
  return toUniform(randomBits(seed_, RandomPurpose::TwinThreshold, count_++)[0]);
}

std::vector<std::int64_t> TwinDraws::order(std::int64_t count,
                                           const std::function<bool(std::int64_t)>& isWanted) {
  std::vector<std::int64_t> left;
  for (std::int64_t item = 0; item < count; ++item) {
    // Constant draws pick by place, so every item counts for them.
    if (isConstant_ || isWanted(item)) left.push_back(item);
  }
  std::vector<std::int64_t> visits;
  while (!left.empty()) {
    auto chosen = left.begin() + static_cast<std::int64_t>(next() * static_cast<double>(left.size()));
    if (isWanted(*chosen)) visits.push_back(*chosen);
    if (!isConstant_) std::iter_swap(std::exchange(chosen, left.end() - 1), left.end() - 1);
    left.erase(chosen);
  }
  return visits;
}

PredominantTwins::PredominantTwins(const VpscCrystal& crystal, const Texture& texture, int scheme)
    : accumulated(crystal.twinModes.size()),
      effective(crystal.twinModes.size()),
      modes_(crystal.twinModes),
      texture_(texture),
      scheme_(scheme),
      history_(texture.size()) {
  for (const SlipFamily& family : crystal.material.slip) {
    if (family.isTwin)
      families_.insert(families_.end(), family.listed.size(), static_cast<int>(twinShears_.size()));
    twinShears_.push_back(family.twinShear);
  }
}

int PredominantTwins::candidateOf(std::span<const double> fractions, TwinDraws& draws) const {
  if (scheme_ == 1) return static_cast<int>(std::ranges::max_element(fractions) - fractions.begin());
  double left = draws.next() * std::reduce(fractions.begin(), fractions.end());
  int twin = 0;
  while (twin + 1 < std::ssize(fractions) && (left -= fractions[twin]) >= 0) ++twin;
  return twin;
}

void PredominantTwins::step(std::span<const double> shears, EmbeddedPhase& phase, TwinDraws& draws) {
  if (families_.empty()) return;
  for (std::size_t family = families_[0]; family < modes_.size(); ++family)
    accumulated[family] += shears[family] / twinShears_[family];
  if (scheme_ == 0) return;
  const std::int64_t grains = texture_.size();
  const auto twins = static_cast<int>(families_.size());
  const std::vector<double> fractions =
      phase.store().read({0, grains}, firstRowOf(phase, "twin fractions"), twins);
  std::vector<int> candidates(grains);
  std::vector<double> ofMode(grains);
  for (std::int64_t grain = 0; grain < grains; ++grain) {
    const std::span own(&fractions[grain * twins], twins);
    candidates[grain] = candidateOf(own, draws);
    for (int twin = 0; twin < twins; ++twin)
      ofMode[grain] += families_[twin] == families_[candidates[grain]] ? own[twin] : 0;
  }
  const auto isDue = [&](std::int64_t grain) {
    const int family = families_[candidates[grain]];
    const VpscTwinMode& mode = modes_[family];
    return history_[grain] != locked && effective[family] < accumulated[family] &&
           ofMode[grain] >
               mode.leastFraction + mode.fractionGain * effective[family] / (accumulated[family] + 1e-6);
  };
  // Each grain that is reoriented raises the threshold for the next.
  for (const std::int64_t grain : draws.order(grains, isDue)) {
    if (isDue(grain)) reorient(phase, grain, candidates[grain]);
  }
}

void PredominantTwins::reorient(EmbeddedPhase& phase, std::int64_t grain, int twin) {
  const int family = families_[twin];
  const VpscTwinMode& mode = modes_[family];
  effective[family] += texture_.weight(grain);
  reoriented[history_[grain]] += texture_.weight(grain);
  history_[grain] = history_[grain] == 0 && mode.twinsAgain ? 1 : locked;

  const auto place = static_cast<int>(phase.systems().size() - families_.size()) + twin;
  const SlipSystem& system = phase.systems()[place];
  const Vector3<double> axis = mode.type == 1   ? system.normal
                               : mode.type == 2 ? system.direction
                                                : cross(system.direction, system.normal);
  std::vector<double> rows = phase.store().read({grain, 1}, 0, phase.layout().rows());
  const Quaternion<double> turned =
      compose({rows[0], rows[1], rows[2], rows[3]}, Quaternion<double>{0, axis[0], axis[1], axis[2]});
  std::ranges::copy(turned.values, rows.begin());
  std::fill_n(rows.begin() + firstRowOf(phase, "twin fractions"), families_.size(), 0);
  if (const int strengths = firstRowOf(phase, "strength"); strengths >= 0) rows[strengths + place] /= 2;
  phase.store().write({grain, 1}, 0, phase.layout().rows(), rows.data());
}

}  // namespace hpp::detail::inline run
