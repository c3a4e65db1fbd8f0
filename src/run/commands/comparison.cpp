#include "hpp/run/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/ranks.hpp"
#include "hpp/core/config.hpp"
#include "run/results.hpp"
#include "run/run_checkpoints.hpp"

namespace hpp {
namespace {

namespace fs = std::filesystem;

bool hasFailed(const ModelRun& run) { return !run.summary.failure.empty(); }

/// The runs have the same steps, but their strains differ where a load gives stresses.
std::string curvesText(const std::vector<ModelRun>& runs) {
  std::vector<std::string> lines;
  const auto add = [&](const std::string& heading, std::size_t steps, const auto& value) {
    lines.resize(steps + 1);
    const char* separator = lines[0].empty() ? "" : ",";
    lines[0] += separator + heading;
    for (std::size_t step = 0; step < steps; ++step)
      lines[step + 1] += separator + fmt::to_string(value(step) + 0.0);
  };
  for (const ModelRun& run : runs) {
    if (hasFailed(run)) continue;
    const std::vector<StepResult>& steps = run.summary.history;
    const auto addOwn = [&](const std::string& column, const auto& value) {
      add(fmt::format("{}_{}", name(run.model), column), steps.size(), value);
    };
    if (lines.empty()) add("time", steps.size(), [&](std::size_t at) { return steps[at].time; });
    addOwn("strain", [&](std::size_t at) { return steps[at].strain; });
    addOwn("stress", [&](std::size_t at) { return vonMises(steps[at].stress); });
    for (const auto& place : symmetricComponents) {
      addOwn(fmt::format("s{}{}", place[0] + 1, place[1] + 1),
             [&](std::size_t at) { return steps[at].cauchyStress()[place[0]][place[1]]; });
    }
    addOwn("stress_error", [&](std::size_t at) { return steps[at].stressError; });
    if (const auto& error = run.summary.gridError)
      addOwn("grid_error", [&](std::size_t at) { return error->stress[at]; });
  }
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::string summaryText(const std::vector<ModelRun>& runs) {
  nlohmann::ordered_json json{{"command", "compare"}, {"format_version", 1}, {"hpp_version", version}};
  for (const ModelRun& run : runs) {
    const RunSummary& summary = run.summary;
    nlohmann::ordered_json& entry = json["models"][std::string(name(run.model))];
    if (hasFailed(run)) {
      entry["failure"] = summary.failure;
      continue;
    }
    entry = {{"strain", summary.last.strain},
             {"stress", vonMises(summary.last.stress)},
             {"stress_error", summary.last.stressError},
             {"solve_seconds", summary.solveSeconds}};
    if (summary.gridError) entry["grid_error"] = summary.gridError->stress.back();
  }
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

/// Refuses, before any model runs, a folder that would refuse the results of a later one.
ResultFolder checkedFolder(const fs::path& output, const std::vector<Case>& cases) {
  std::vector<fs::path> inputs;
  for (const Case& problem : cases) std::ranges::copy(problem.inputFiles(), std::back_inserter(inputs));
  ResultFolder folder(output, {"curves.csv", detail::ResultFiles::summary}, inputs);
  for (const Case& problem : cases)
    static_cast<void>(ResultFolder(output / name(problem.model()), detail::resultNames(problem, 0), inputs));
  return folder;
}

RunOptions optionsFor(const ExecutionContext& context, AggregateModel model, const RunOptions& options) {
  RunOptions own = options;
  own.output /= name(model);
  own.resume =
      options.resume && detail::onAnyRank(context, context.rank() == 0 && detail::hasCheckpoint(own.output));
  if (options.messages)
    own.messages = [&options, model](const std::string& text) {
      options.messages(fmt::format("{}: {}", name(model), text));
    };
  return own;
}

}  // namespace

void Comparison::requireComplete() const {
  const auto failed = std::ranges::find_if(runs, hasFailed);
  if (failed != runs.end())
    throw Error(
        fmt::format("the comparison lacks the model {}: {}", name(failed->model), failed->summary.failure));
}

fs::path comparisonFolder(const fs::path& casePath) {
  return fs::path("results") / (casePath.stem().string() + "-compare");
}

Comparison compareModels(const ExecutionContext& context, const fs::path& casePath,
                         const RunOptions& options) {
  std::vector<Case> cases;
  for (const AggregateModel model : comparedModels) {
    if (model != AggregateModel::SelfConsistent || !cases[0].elastic)
      cases.push_back(readCaseAs(casePath, model));
  }
  std::optional<ResultFolder> folder;
  detail::onFirstRank(context, [&] { folder = checkedFolder(options.output, cases); });

  Comparison comparison;
  for (const Case& problem : cases) {
    const bool isFirst = comparison.runs.empty();
    ModelRun& run = comparison.runs.emplace_back(ModelRun{problem.model()});
    const RunOptions own = optionsFor(context, run.model, options);
    try {
      run.summary = runCase(context, problem, own);
    } catch (const NotConverged& failure) {
      run.summary.failure = failure.what();
    } catch (const InputError& refusal) {
      if (isFirst) throw;
      run.summary.failure = refusal.what();
    }
  }
  if (cases[0].elastic && options.messages)
    options.messages("the self-consistent model is left out, since its crystals are rigid");
  if (std::ranges::all_of(comparison.runs, hasFailed)) comparison.requireComplete();
  detail::onFirstRank(context, [&] {
    folder->write({curvesText(comparison.runs), summaryText(comparison.runs)});
  });
  return comparison;
}

}  // namespace hpp
