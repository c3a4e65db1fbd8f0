#include "run/run_checkpoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include "core/partial_files.hpp"
#include "core/ranks.hpp"
#include "core/same_inputs.hpp"
#include "hpp/run/checkpoint.hpp"
#include "io/folder_record.hpp"
#include "run/checkpoint_file.hpp"

namespace hpp::detail::inline run {
namespace {

namespace fs = std::filesystem;

/// By default a kill costs no more than this, unless writing would then take over `clockShare` of the time.
constexpr double defaultSeconds = 30;
constexpr double clockShare = 0.05;

/// Stands for the disk until the first checkpoint has measured it.
constexpr double guessedBytesPerSecond = 5e8;

/// Each checkpoint holds the results of all steps so far, which would make a run quadratic in its steps. So
/// past `shortHistory` steps, rewriting them may take only this share of the time.
constexpr double historyShare = 0.1;
constexpr std::int64_t shortHistory = 1000;

fs::path checkpointPath(const fs::path& folder, int number) {
  return folder / (number == 1 ? "checkpoint.bin" : fmt::format("checkpoint_{}.bin", number));
}

/// All that bear a checkpoint's name, in the order of their numbers.
std::vector<fs::path> checkpointsIn(const fs::path& folder) {
  std::map<int, fs::path> byNumber;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const fs::path name = entry->path().filename();
    int number = 1;
    if (std::sscanf(name.c_str(), "checkpoint_%6d", &number) != 1) number = 1;
    if (number >= 1 && name == checkpointPath({}, number)) byNumber[number] = folder / name;
  }
  std::vector<fs::path> paths;
  paths.reserve(byNumber.size());
  for (const auto& [number, path] : byNumber) paths.push_back(path);
  return paths;
}

/// The case must begin with the steps that were taken, but may go on differently. Returns the first load that
/// it does not have.
std::optional<std::size_t> firstOtherLoad(const Case& problem, const std::vector<LoadRecord>& records) {
  for (std::size_t at = 0; at < records.size(); ++at) {
    if (at >= problem.loads.size()) return at;
    const Load& was = records[at].load;
    const Load& is = problem.loads[at];
    const std::int64_t taken = records[at].stepsTaken;
    const double stepRatio =
        is.time * static_cast<double>(was.steps) / (was.time * static_cast<double>(is.steps));
    // A load that aims at an end value would take another path if it were longer.
    Load resized = is;
    if (is.stressPath != StressPath::Ramped && is.kinematics != Kinematics::Deformation &&
        is.temperature[0] == is.temperature[1]) {
      resized.time = was.time;
      resized.steps = was.steps;
    }
    const bool agrees = resized == was && std::abs(stepRatio - 1) < 1e-12 &&
                        (at + 1 == records.size() ? is.steps >= taken : is.steps == taken);
    if (!agrees) return at;
  }
  return {};
}

/// Whether this is the last checkpoint of the run whose results lie beside it.
bool endsFinishedRun(const fs::path& path, const SavedHead& head) {
  const auto summary = summaryOf(path.parent_path(), "run");
  return summary && !summary->content.contains("failure") && summary->content.contains("steps") &&
         summary->content["steps"] == head.steps && !head.loads.empty() &&
         head.loads.back().stepsTaken == head.loads.back().load.steps && isNoNewer(path, summary->path);
}

double historyBytes(const std::vector<StepResult>& history) {
  return static_cast<double>(
      history.size() * (sizeof(StepResult) + history.back().latticeStrains.size() * sizeof(LatticeStrain)));
}

}  // namespace

bool hasCheckpoint(const fs::path& folder) { return !checkpointsIn(folder).empty(); }

RunCheckpoints::RunCheckpoints(const ExecutionContext& context, const Case& problem,
                               const RunOptions& options)
    : context_(context), problem_(problem), options_(options) {
  onFirstRank(context, [&] {
    if (options.resume && !hasCheckpoint(options.output)) {
      throw InputError(checkpointPath(options.output, 1).string() +
                       ": there is no checkpoint to resume from; run without --resume");
    }
  });
}

void RunCheckpoints::say(const std::string& message) const {
  if (options_.messages) options_.messages(message);
}

/// Those on this case's path come first.
std::vector<fs::path> RunCheckpoints::furthestFirst() const {
  std::vector<fs::path> paths = checkpointsIn(options_.output);
  std::map<fs::path, std::int64_t> steps;
  for (const fs::path& path : paths) {
    const auto head = peekCheckpoint(path);
    steps[path] = head && !firstOtherLoad(problem_, head->loads) ? head->steps : -1;
  }
  std::ranges::stable_sort(paths, std::greater(), [&](const fs::path& path) { return steps.at(path); });
  return paths;
}

std::vector<fs::path> RunCheckpoints::candidates() const {
  std::vector<fs::path> paths;
  if (options_.resume) onFirstRank(context_, [&] { paths = furthestFirst(); });
  return paths;
}

void RunCheckpoints::resume(Integrator& integrator) const {
  std::vector<fs::path> paths = candidates();
  const auto count = reducedOverRanks<std::int64_t>(context_, std::ssize(paths), Reduction::Max);
  paths.resize(count);
  std::string firstRefusal;
  for (const fs::path& candidate : paths) {
    std::string path = candidate;
    broadcast(context_, path);
    requireSameInputs(context_, {fs::path(path)});
    try {
      readCheckpoint(context_, path, integrator);
      const auto other = firstOtherLoad(problem_, integrator.loads());
      if (!other) return;
      throw InputError(
          fmt::format("{}: it was saved after {} steps of a load {} that this case does not have", path,
                      integrator.loads()[*other].stepsTaken, *other + 1));
    } catch (const InputError& refusal) {
      if (firstRefusal.empty()) firstRefusal = refusal.what();
    }
  }
  throw InputError(paths.empty() ? options_.output.string() + ": its checkpoint has gone" : firstRefusal);
}

std::vector<std::string> RunCheckpoints::begin(Integrator& integrator) {
  std::vector<std::string> notes;
  if (options_.resume) {
    resume(integrator);
    notes.push_back(fmt::format("resuming after step {}", integrator.history().size()));
  } else if (context_.rank() == 0) {
    for (const fs::path& path : checkpointsIn(options_.output)) {
      const auto head = peekCheckpoint(path);
      if (!head || endsFinishedRun(path, *head)) continue;
      notes.push_back(fmt::format("{} holds step {} of an earlier run, which --resume would continue",
                                  path.string(), head->steps));
    }
  }
  writeSeconds_ =
      static_cast<double>(memoryUse(context_.device).current) * context_.rankCount() / guessedBytesPerSecond;
  lastWrite_ = Clock::now();
  return notes;
}

bool RunCheckpoints::isDue(std::int64_t steps, bool asked) const {
  const double elapsed = std::chrono::duration<double>(Clock::now() - lastWrite_).count();
  if (steps < stepsSaved_ || (steps > shortHistory && historySeconds_ > historyShare * elapsed)) return false;
  const double interval =
      problem_.checkpointSeconds.value_or(std::max(defaultSeconds, writeSeconds_ / clockShare));
  return asked || (interval > 0 && elapsed >= interval);
}

void RunCheckpoints::afterPass(const Integrator& integrator, bool isLast, bool stopping) {
  const std::int64_t steps = std::ssize(integrator.history());
  const std::int64_t every = problem_.checkpointEvery;
  if (stopping || (isLast && every > 0)) return write(integrator);
  const bool asked = every > 0 && steps % every == 0;
  if (isLast || !onAnyRank(context_, context_.rank() == 0 && isDue(steps, asked))) return;
  if (asked || problem_.checkpointSeconds) return write(integrator);
  try {
    write(integrator);
  } catch (const Error& error) {
    // The disk may still hold the results, which are often far smaller.
    say(fmt::format("warning: the run goes on without a new checkpoint: {}", error.what()));
  }
}

void RunCheckpoints::write(const Integrator& integrator) {
  const Clock::time_point start = Clock::now();
  const auto stopClock = [&] {
    lastWrite_ = Clock::now();
    writeSeconds_ = std::chrono::duration<double>(lastWrite_ - start).count();
  };
  double historyPart = 0;
  try {
    std::optional<AtomicFile> file;
    onFirstRank(context_, [&] {
      int number = 1;
      for (std::error_code ignored; is_directory(checkpointPath(options_.output, number), ignored);) ++number;
      file.emplace(written_.empty() ? checkpointPath(options_.output, number) : written_);
    });
    fillCheckpoint(context_, file, integrator);
    onFirstRank(context_, [&] {
      historyPart =
          historyBytes(integrator.history()) / static_cast<double>(file_size(file->temporaryPath()));
      place(*file);
    });
  } catch (const Error&) {
    stopClock();
    throw;
  }
  stopClock();
  historySeconds_ = std::min(historyPart, 1.0) * writeSeconds_;
}

/// A checkpoint replaces only an earlier step of its own case, or the last of a run that has its results.
void RunCheckpoints::place(AtomicFile& file) {
  file.flush();
  const SavedHead own = peekCheckpoint(file.temporaryPath()).value();
  const FolderTurn turn(options_.output);
  fs::path target;
  for (const fs::path& path : checkpointsIn(options_.output)) {
    const auto head = is_symlink(path) ? std::nullopt : peekCheckpoint(path);
    if (!head) continue;
    const bool finished = endsFinishedRun(path, *head);
    const bool sameCase = head->identity == own.identity && !firstOtherLoad(problem_, head->loads);
    if (sameCase && !finished && head->steps > own.steps && isWholeCheckpoint(path)) {
      stepsSaved_ = head->steps;
      return say(fmt::format("{} is kept until this run has passed its step {}", path.string(), head->steps));
    }
    if (sameCase || (finished && target.empty())) target = path;
    if (sameCase) break;
  }
  for (int number = 1; target.empty(); ++number) {
    if (!isTaken(checkpointPath(options_.output, number))) target = checkpointPath(options_.output, number);
  }
  file.commitAs(target);
  if (target != written_ && target != checkpointPath(options_.output, 1))
    say(fmt::format("this run's checkpoint is {}, where --resume will find it", target.string()));
  written_ = target;
}

void RunCheckpoints::end() {
  if (written_.empty() || options_.resume || problem_.checkpointEvery > 0) return;
  std::error_code ignored;  // The results are complete without this.
  if (peekCheckpoint(written_)) remove(written_, ignored);
}

}  // namespace hpp::detail::inline run
