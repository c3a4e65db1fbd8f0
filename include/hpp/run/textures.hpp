// What `hpp analyse`, `hpp sample` and `hpp texture` do (docs/analysis.md, docs/textures.md).
#pragma once

#include "hpp/database/cache.hpp"
#include "hpp/io/texture_file.hpp"
#include "hpp/run/analysis.hpp"

namespace hpp {

/// What the crystals are, which an orientation file does not say. The first that is given counts.
struct CrystalOptions {
  std::string lattice = {};   ///< "fcc", "bcc" or "hcp", with its usual slip families.
  std::string material = {};  ///< A preset, or a case file.
  std::optional<Material> constants = {};
  std::optional<double> cOverA = {};  ///< Replaces that of hexagonal crystals.
};

struct AnalyseOptions {
  std::filesystem::path input;  ///< An orientation file, or the folder of a run.
  TextureOptions reading = {};
  std::string readingOption = {};  ///< Names one that is set, other than the phase. A run refuses it.
  CrystalOptions crystal = {};
  std::vector<std::string> components = {};  ///< As idealOrientation() reads them.
  AnalysisOptions analysis = {};             ///< An empty output is RUN/analysis or results/FILE_analysis.
};

struct AnalyseResult {
  std::filesystem::path folder;
  std::vector<std::string> findings;
};

AnalyseResult analyseTexture(const ExecutionContext& context, const AnalyseOptions& options,
                             const Messages& messages = {});

/// The first that is given of `grid`, `harmonics` and `components` counts. With none, the texture is random.
struct SampleOptions {
  std::optional<std::filesystem::path> output = {};  ///< A .csv or .tex file.
  std::int64_t count = 10000;
  std::int64_t seed = 1;
  CrystalOptions crystal = {};
  bool grid = false;  ///< Evenly spaced; in one fundamental zone if the crystals are given.
  std::filesystem::path harmonics = {};
  double smoothing = 0;  ///< Of the harmonics, in radians.

  /// Each is NAME[:FRACTION[:SPREAD]], in degrees. Those with no fraction share what the others leave.
  std::vector<std::string> components = {};
};

Texture sampleTexture(const SampleOptions& options, const Messages& messages = {});

/// Writes a .csv or .tex list, or a .vti grid with a .csv of its grains. Returns the files written.
std::vector<std::filesystem::path> convertTexture(const std::filesystem::path& input,
                                                  const std::filesystem::path& output,
                                                  const TextureOptions& options = {},
                                                  const Messages& messages = {});

}  // namespace hpp
