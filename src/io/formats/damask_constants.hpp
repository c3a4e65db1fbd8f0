// The constants in DAMASK's material.yaml (docs/damask.md).
#pragma once

#include <filesystem>
#include <optional>

#include "hpp/crystal/material.hpp"
#include "io/formats/damask_thermal.hpp"

namespace hpp::detail::inline io {

inline constexpr std::size_t maxCasePhases = 100;

struct DamaskPhase {
  Material material;  ///< Valid for elastic crystals, and named as in the file.
  std::string origin;

  // These matter only in a case that has a temperature.
  Thermoelasticity thermal = {};
  DamaskHeat heat = {};
};

struct DamaskConstants {
  std::vector<DamaskPhase> phases;

  /// For each entry of the list `material`, its constituents' places in `phases`. Empty without that list.
  std::vector<std::vector<std::int32_t>> constituents;
  std::string note;  ///< What was read and what was ignored.
};

/// Reads the phases that the list `material` uses, or all if there is none. With a name, it reads that phase
/// alone, and no list. Throws InputError, naming whatever hpp does not model.
DamaskConstants readDamaskConstants(const std::filesystem::path& path, const std::string& phaseName = "");

/// Of a symbol such as cF.
std::optional<Lattice> damaskLattice(std::string_view symbol);

}  // namespace hpp::detail::inline io
