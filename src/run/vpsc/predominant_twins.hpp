// VPSC's reorientation of grains to their predominant twin (docs/vpsc.md).
#pragma once

#include "io/formats/vpsc_crystal.hpp"
#include "self_consistent/embedded_phase.hpp"

namespace hpp::detail::inline run {

/// Uniform numbers from 0 to 1.
class TwinDraws {
 public:
  /// With `isConstant` they are those of VPSC 8, whose generator forgets its state.
  TwinDraws(std::uint64_t seed, bool isConstant) : seed_(seed), isConstant_(isConstant) {}

  double next();

  /// The wanted items among so many, in a random order.
  std::vector<std::int64_t> order(std::int64_t count, const std::function<bool(std::int64_t)>& isWanted);

 private:
  std::uint64_t seed_;
  bool isConstant_;
  std::int64_t count_ = 0;
};

/// Of one phase, whose grains are all on this rank. Fractions are of the phase's volume.
class PredominantTwins {
 public:
  /// Scheme 1 takes a grain's largest twin, and scheme 2 draws one by size. Scheme 0 never reorients.
  PredominantTwins(const VpscCrystal& crystal, const Texture& texture, int scheme);

  /// Adds each family's mean shear in a step, and then reorients the grains that are due.
  void step(std::span<const double> shears, EmbeddedPhase& phase, TwinDraws& draws);

  std::vector<double> accumulated;  ///< For each family this is Facc, the volume that has twinned,
  std::vector<double> effective;    ///< and this Feff, that of the grains reoriented to its twins.
  Vector<double, 2> reoriented{};   ///< So much was reoriented once, and again.

 private:
  /// A place among the twin systems.
  int candidateOf(std::span<const double> fractions, TwinDraws& draws) const;
  void reorient(EmbeddedPhase& phase, std::int64_t grain, int twin);

  std::vector<VpscTwinMode> modes_;
  std::vector<double> twinShears_;  ///< These are for each family,
  std::vector<int> families_;       ///< and these for each twin system.
  Texture texture_;
  int scheme_;
  std::vector<std::uint8_t> history_;  ///< For each grain: 0, 1 once reoriented, or 2 if it is locked.
};

}  // namespace hpp::detail::inline run
