// VPSC's main input, vpsc8.in or vpsc7.in, with all the files that it names (docs/vpsc.md).
#pragma once

#include "hpp/grains/constituent.hpp"
#include "hpp/self_consistent/options.hpp"
#include "io/formats/vpsc_crystal.hpp"
#include "run/vpsc/processes.hpp"

namespace hpp::detail::inline run {

struct VpscInput {
  std::vector<Constituent> phases;  ///< Their orientations are those of hpp's crystal axes.
  std::vector<VpscCrystal> crystals;
  std::vector<bool> fragments;  ///< A phase's grains are halved at their critical ratio.
  SelfConsistentOptions options;

  // As in VPSC, the last crystal that gives these decides for all.
  bool isRateSensitive = true;
  int twinScheme = 0;

  bool updatesOrientations = true;
  bool updatesShapes = true;
  double firstTemperature = 0;  ///< It holds until a load gives one.
  std::int64_t textureEvery = 0;
  std::vector<VpscProcess> processes;

  std::vector<std::filesystem::path> files;  ///< All that were read.
  std::vector<std::string> notes;
};

/// Throws InputError with the file and line, and names whatever hpp does not model.
VpscInput readVpscInput(const std::filesystem::path& path);

}  // namespace hpp::detail::inline run
