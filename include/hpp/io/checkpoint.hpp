// Checkpoint files (docs/results.md).
#pragma once

#include "hpp/taylor/integrator.hpp"

namespace hpp {

/// Replaces the file atomically.
void writeCheckpoint(const std::filesystem::path& path, const TaylorIntegrator& integrator);

/// Throws InputError if the file is missing or damaged, or was written for another problem.
void readCheckpoint(const std::filesystem::path& path, TaylorIntegrator& integrator);

}  // namespace hpp
