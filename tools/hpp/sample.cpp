// hpp sample
#include "flags.hpp"

namespace hpp::cli {

void addSampleCommand(CLI::App& app) {
  const auto options = std::make_shared<SampleOptions>();
  CLI::App& command = *app.add_subcommand(
      "sample", "Make a texture: random, of components, from harmonics, or a uniform grid");
  addPath(command, "-o,--output", options->output, "A .csv or .tex (VPSC) file")->required();
  command.add_option("-n,--count", options->count, fmt::format("Orientations (default: {})", options->count));
  CLI::Option* seed = command.add_option("--seed", options->seed, "Of the random numbers (default: 1)");
  addCrystalFlags(command, options->crystal);
  CLI::Option* components = command.add_option(
      "--component", options->components, "NAME[:FRACTION[:SPREAD]], such as cube:0.3:7.5; may be repeated");
  CLI::Option* harmonics =
      addPath(command, "--harmonics", options->harmonics, "A table of coefficients, as hpp analyse writes")
          ->excludes(components);
  addAngle(command, "--smoothing", options->smoothing, "The Gaussian width to blur those by")
      ->needs(harmonics);
  command
      .add_flag("--grid", options->grid,
                "Evenly spaced orientations; with a lattice, in one fundamental zone")
      ->excludes(components, harmonics, seed);
  command.callback(onFirstRankOnly([options] { sampleTexture(*options, say); }));
}

}  // namespace hpp::cli
