// The textures and fields that a run writes along the way (docs/results.md).
#pragma once

#include "hpp/io/run.hpp"
#include "hpp/run/result_folder.hpp"

namespace hpp::detail::inline run {

/// Each step of the series has a result folder of its own, which is complete at once. So a run that is killed
/// and resumed has them all. The arguments must outlive it.
class FieldSeries {
 public:
  /// Collective. Throws InputError if a user's file is in the way of a step.
  FieldSeries(const ExecutionContext& context, const Case& problem, std::filesystem::path output,
              std::vector<std::filesystem::path> inputs, std::int64_t grains);

  /// How many of `count` more steps may be taken before one must be written.
  [[nodiscard]] std::int64_t limit(std::int64_t done, std::int64_t count) const;

  /// Collective. Writes the present state, if its step is one of the series.
  void write(const Integrator& integrator, std::span<const Phase> phases) const;

  /// Collective. Removes what earlier runs wrote for other steps than those of the series up to `done`.
  void removeOthers(std::int64_t done) const;

 private:
  /// Whether the step has textures and an archive beside its fields.
  [[nodiscard]] bool isWhole(std::int64_t step) const;

  [[nodiscard]] ResultFolder folderFor(std::int64_t step) const;

  const ExecutionContext& context_;
  const Case& problem_;
  std::filesystem::path output_;
  std::vector<std::filesystem::path> inputs_;
  std::vector<std::int64_t> steps_;
  bool withGrains_;
};

/// A collection for ParaView of those among these steps that the output folder has.
std::string fieldSeriesText(const Case& problem, std::span<const StepResult> steps,
                            const std::filesystem::path& output);

}  // namespace hpp::detail::inline run
