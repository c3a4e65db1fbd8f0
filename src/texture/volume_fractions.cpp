#include <fmt/format.h>

#include "hpp/core/error.hpp"
#include "texture/counters.hpp"
#include "texture/variants.hpp"

namespace hpp {
namespace {

using detail::GreatArc;

/// The ideal's distinct images that can be within the tolerance of a reduced orientation.
std::vector<GreatArc> nearbyImages(const IdealOrientation& ideal, Lattice lattice, double tolerance) {
  std::vector<GreatArc> images;
  for (const OrientationArc& arc : ideal.arcs) {
    for (const Quaternion<double>& turn : detail::sampleSymmetry(ideal.orthotropic)) {
      const double least = misorientation(lattice, {1, 0, 0, 0}, compose(turn, arc.centre));
      for (const Quaternion<double>& operation : symmetry(lattice)) {
        const auto moved = [&](const Quaternion<double>& q) { return compose(turn, compose(q, operation)); };
        const auto covers = [&](const GreatArc& known) {
          return std::ranges::all_of(std::initializer_list<double>{-1, 0.5, 1}, [&](double place) {
            return known.closeness(moved(detail::along(arc, place))) > 1 - 1e-13;
          });
        };
        // A turn changes both an orientation's angle and its least equivalent's by no more than its own.
        const bool isFar = rotationAngle(moved(arc.centre)) > least + 2 * (arc.reach + tolerance) + 1e-6;
        if (isFar || std::ranges::any_of(images, covers)) continue;
        images.push_back({moved(arc.centre),
                          moved(compose({0, arc.axis[0], arc.axis[1], arc.axis[2]}, arc.centre)),
                          std::cos(arc.reach / 2), std::sin(arc.reach / 2)});
      }
    }
  }
  return images;
}

}  // namespace

std::vector<VolumeFraction> volumeFractions(const ExecutionContext& context, const Texture& texture,
                                            Lattice lattice, std::span<const IdealOrientation> ideals,
                                            double tolerance) {
  if (!(tolerance > 0 && tolerance <= 45 * degree)) {
    throw InputError(
        fmt::format("the tolerance must be above 0 and at most 45 degrees, not {:g}", tolerance / degree));
  }
  if (ideals.empty()) return {};
  std::vector<GreatArc> arcs;
  std::vector<detail::CountComponents::Ideal> entries;
  for (const IdealOrientation& ideal : ideals) {
    detail::validate(ideal);
    std::ranges::copy(nearbyImages(ideal, lattice, tolerance), std::back_inserter(arcs));
    entries.push_back({static_cast<int>(arcs.size()), !ideal.isFibre()});
  }
  const Buffer<GreatArc> arcsOnDevice(context, arcs);
  const Buffer<detail::CountComponents::Ideal> entriesOnDevice(context, entries);
  // The margin counts a grain that is exactly at the tolerance, as those of a regular grid can be.
  const double leastCloseness = std::pow(std::cos(tolerance / 2), 2) - 1e-12;
  const std::vector<double> sums = detail::tally(
      context, texture, 2 * std::ssize(ideals),
      detail::CountComponents{detail::SymmetryGroup(symmetry(lattice)), arcsOnDevice.data(),
                              entriesOnDevice.data(), static_cast<int>(ideals.size()), leastCloseness});
  std::vector<VolumeFraction> fractions;
  for (std::size_t at = 0; at < ideals.size(); ++at) {
    fractions.push_back(
        {std::min(sums[2 * at], 1.0), std::min(sums[2 * at + (entries[at].competes ? 1 : 0)], 1.0)});
  }
  return fractions;
}

}  // namespace hpp
