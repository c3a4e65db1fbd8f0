// Checkpoint files (docs/results.md).
#pragma once

#include <filesystem>

#include "hpp/core/context.hpp"
#include "hpp/loading/integrator.hpp"

namespace hpp {

/// Replaces the file atomically.
void writeCheckpoint(const std::filesystem::path& path, const Integrator& integrator);

/// Throws InputError if the file is missing or damaged, or was written for another problem.
void readCheckpoint(const std::filesystem::path& path, Integrator& integrator);

/// The same for an integrator whose context spans ranks. They must all see the file, which does not depend on
/// their number.
void writeCheckpoint(const ExecutionContext& context, const std::filesystem::path& path,
                     const Integrator& integrator);
void readCheckpoint(const ExecutionContext& context, const std::filesystem::path& path,
                    Integrator& integrator);

}  // namespace hpp
