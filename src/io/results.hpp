// The files that a run writes.
#pragma once

#include "hpp/io/run.hpp"

namespace hpp::detail {

struct ResultFiles {
  static constexpr const char* curve = "curve.csv";
  static constexpr const char* texture = "texture.csv";
  static constexpr const char* archive = "result.h5";
  static constexpr const char* fields = "fields.vti";
  static constexpr const char* summary = "summary.json";
  static constexpr const char* checkpoint = "checkpoint.bin";
  static constexpr const char* grainMeans = "grain_means.csv";
  static constexpr const char* latticeStrains = "lattice_strains.csv";
  static constexpr const char* all[] = {curve,   texture,    archive,    fields,
                                        summary, checkpoint, grainMeans, latticeStrains};
};

/// Larger textures are written only on request.
inline constexpr std::int64_t mostGrainsWritten = 1 << 20;

std::string describeMaterials(std::span<const Phase> phases);

/// Writes every file under a temporary name before it renames the first.
void writeResults(const ExecutionContext& context, const Case& problem, std::span<const Phase> phases,
                  const Integrator& integrator, const RunSummary& summary,
                  const std::filesystem::path& folder);

}  // namespace hpp::detail
