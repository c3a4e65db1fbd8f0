// Runs a case under each model, as `hpp compare` does (docs/full-field.md).
#pragma once

#include "hpp/io/run.hpp"

namespace hpp {

/// In the order in which they run, the quickest first. An elastic case leaves out the self-consistent one.
inline constexpr AggregateModel comparedModels[] = {AggregateModel::Taylor, AggregateModel::SelfConsistent,
                                                    AggregateModel::Fft};

struct ModelRun {
  AggregateModel model = AggregateModel::Taylor;
  RunSummary summary = {};  ///< If the model failed, only its `failure` is set.
};

struct Comparison {
  std::vector<ModelRun> runs;

  /// Throws Error, with the cause, if a model failed.
  void requireComplete() const;
};

/// The usual folder for a case's comparison.
std::filesystem::path comparisonFolder(const std::filesystem::path& casePath);

/// Each model's results go into a subfolder of `options.output` that has its name, and the curves of all into
/// that folder itself. A model that does not converge leaves the others to finish; if all fail, this throws.
/// With `options.resume`, those that have a checkpoint continue from it, and the others run again.
Comparison compareModels(const ExecutionContext& context, const std::filesystem::path& casePath,
                         const RunOptions& options);

}  // namespace hpp
