// The fields that a grid writes along the way (docs/results.md).
#pragma once

#include "hpp/io/run.hpp"

namespace hpp::detail::inline run {

/// Collective. Writes the fields of the step just taken into a result folder of its own, if the case asks for
/// them.
void writeStepFields(const ExecutionContext& context, const Case& problem, const Integrator& integrator,
                     const std::filesystem::path& output);

/// A collection for ParaView of those among these steps.
std::string fieldSeriesText(const Case& problem, std::span<const StepResult> steps);

}  // namespace hpp::detail::inline run
