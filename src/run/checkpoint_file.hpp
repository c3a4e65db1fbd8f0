// The parts of a checkpoint file's handling that a run needs apart.
#pragma once

#include <optional>

#include "core/saved_state.hpp"
#include "hpp/core/atomic_file.hpp"
#include "hpp/loading/integrator.hpp"

namespace hpp::detail::inline run {

/// The start of a checkpoint, which tells its problem and how far it has come.
struct SavedHead {
  Identity identity;
  std::vector<LoadRecord> loads;
  std::int64_t steps = 0;
};

/// Writes all of a checkpoint, but does not commit it. Only the first rank has a file, and its failure is
/// thrown on all. Returns whether this rank wrote a state.
bool fillCheckpoint(const ExecutionContext& context, std::optional<AtomicFile>& file,
                    const Integrator& integrator);

/// Empty unless the file starts as a checkpoint does. Its checksum is not tested.
std::optional<SavedHead> peekCheckpoint(const std::filesystem::path& path);

bool isWholeCheckpoint(const std::filesystem::path& path);

}  // namespace hpp::detail::inline run
