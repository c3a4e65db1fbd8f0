// When a run writes a checkpoint, under which name, and which one it resumes from (docs/results.md).
#pragma once

#include <chrono>

#include "hpp/core/atomic_file.hpp"
#include "hpp/io/run.hpp"

namespace hpp::detail::inline run {

/// Whether the folder holds a file with a checkpoint's name.
bool hasCheckpoint(const std::filesystem::path& folder);

/// All ranks make the same calls. The first alone reads the clock and the folder, and tells the others.
class RunCheckpoints {
 public:
  /// Throws InputError if the run is to resume, and its folder has no checkpoint.
  RunCheckpoints(const ExecutionContext& context, const Case& problem, const RunOptions& options);

  /// The files that begin() will try, in order. Only the first rank has any.
  [[nodiscard]] std::vector<std::filesystem::path> candidates() const;

  /// Restores the furthest checkpoint of this case if the run resumes, and starts the clock. Returns what the
  /// user should be told. Throws InputError.
  std::vector<std::string> begin(Integrator& integrator);

  /// Writes a checkpoint if one is due after the steps just taken, or if the run is stopping.
  void afterPass(const Integrator& integrator, bool isLast, bool stopping);

  /// Once the results are written, removes a checkpoint that only guarded against a kill.
  void end();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::vector<std::filesystem::path> furthestFirst() const;
  void resume(Integrator& integrator) const;
  [[nodiscard]] bool isDue(std::int64_t steps, bool asked) const;
  void write(const Integrator& integrator);
  void place(AtomicFile& file);
  void say(const std::string& message) const;

  const ExecutionContext& context_;
  const Case& problem_;
  const RunOptions& options_;
  std::filesystem::path written_;  ///< This run's checkpoint, if it has one.
  std::int64_t stepsSaved_ = 0;    ///< Those of an earlier run's checkpoint, which this run has yet to pass.
  Clock::time_point lastWrite_;
  double writeSeconds_ = 0;
  double historySeconds_ = 0;  ///< The part of writeSeconds_ that went to the results of past steps.
};

}  // namespace hpp::detail::inline run
