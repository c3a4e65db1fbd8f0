// hpp analyse
#include "flags.hpp"

namespace hpp::cli {
namespace {

struct AnalyseArguments {
  AnalyseOptions options;
  std::vector<const CLI::Option*> fileFlags;  ///< Those that mean nothing for a run.
  DeviceOptions device;
};

void analyse(AnalyseArguments& arguments) {
  const auto given = std::ranges::find(arguments.fileFlags, false, &CLI::Option::empty);
  if (given != arguments.fileFlags.end()) arguments.options.readingOption = (*given)->get_name();
  analyseTexture(arguments.device.context(), arguments.options, say);
}

}  // namespace

void addAnalyseCommand(CLI::App& app) {
  const auto arguments = std::make_shared<AnalyseArguments>();
  AnalyseOptions& request = arguments->options;
  AnalysisOptions& options = request.analysis;
  CLI::App& command =
      *app.add_subcommand("analyse", "Find a texture's pole figures, ODF, components and Taylor factors");
  command.alias("analyze");
  addPath(command, "input", request.input, "An orientation file, or the folder of a run")->required();
  addPath(command, "-o,--output", options.output,
          "The tables' folder (default: RUN/analysis or results/FILE_analysis)");
  addCrystalFlags(command, request.crystal);
  command.add_option("--order", options.order,
                     fmt::format("Of the harmonics and the texture index (default: {})", options.order));
  addAngle(command, "--smoothing", options.smoothing, "The ODF's Gaussian width");
  addAngle(command, "--step", options.step, "Of the ODF's grid");
  command.add_flag("--orthotropic", options.orthotropic, "Give the ODF the symmetry of a rolled sheet");
  command.add_flag("--regular", options.regular, "The orientations are a grid, not a sample");
  command.add_option("--plane", options.planes, "A pole figure, such as 111 or 10-10; may be repeated")
      ->allow_extra_args(false);
  command
      .add_option("--component", request.components,
                  "A name, indices or Bunge angles to count; may be repeated")
      ->allow_extra_args(false);
  addAngle(command, "--tolerance", options.tolerance, "How near a grain must be to a component");
  command.add_option_function<std::array<double, 3>>(
      "--direction",
      [&options](const std::array<double, 3>& axis) { std::ranges::copy(axis, options.direction.values); },
      "Of tension, for Taylor and Schmid factors (default: 1 0 0)");
  command.add_flag_function(
      "--factors,!--no-factors", [&options](std::int64_t count) { options.writeFactors = count > 0; },
      "Write each grain's factors (default: up to 2^20 grains)");
  const std::size_t before = command.get_options().size();
  addTextureFlags(command, request.reading);
  const std::vector<CLI::Option*> flags = command.get_options();
  for (const CLI::Option* flag : std::span(flags).subspan(before)) {
    if (flag->get_name() != "--phase") arguments->fileFlags.push_back(flag);
  }
  arguments->device.addTo(command);
  command.callback(onFirstRankOnly([arguments] { analyse(*arguments); }));
}

}  // namespace hpp::cli
