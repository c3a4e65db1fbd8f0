// Reads a case's textures and grid, and shares them among its phases.
#pragma once

#include <fmt/format.h>

#include "hpp/run/case.hpp"

namespace hpp::detail::inline run {

struct CaseInputs {
  std::vector<Phase> phases;  ///< Without databases. On a grid, each has the texture of the whole.
  std::optional<Microstructure> grid = {};
  std::vector<std::string> notes = {};  ///< What was read.
  std::int64_t dropped = 0;
  std::vector<std::filesystem::path> inputs = {};
};

/// The phases of a Taylor aggregate, started at its first load.
CaseInputs readTaylorInputs(const Case& problem);

CaseInputs readGridInputs(const ExecutionContext& context, const Case& problem);

/// Makes the phases free of thermal stress where the case's loads start, if it has any.
void startAtFirstLoad(const Case& problem, std::vector<Phase>& phases);

/// Whichever of these the case's model needs, started at its first load.
CaseInputs readInputs(const ExecutionContext& context, const Case& problem);

/// Puts the place in the case file before any complaint about the input.
template <class Action>
auto blamingOn(const std::string& origin, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", origin, error.what()));
  }
}

}  // namespace hpp::detail::inline run
