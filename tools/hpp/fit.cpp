// hpp fit
#include "flags.hpp"
#include "hpp/run/case_calibration.hpp"

namespace hpp::cli {
namespace {

struct FitArguments : CalibrationArguments<FitCaseOptions> {
  bool engineering = false;
  bool isTrue = false;
};

void fit(FitArguments& arguments) {
  if (arguments.engineering) arguments.options.file.kind = CurveKind::Engineering;
  if (arguments.isTrue) arguments.options.file.kind = CurveKind::True;
  const Case problem = readCase(arguments.casePath);
  fitCase(arguments.device.context(), problem, arguments.options, say);
}

}  // namespace

void addFitCommand(CLI::App& app) {
  const auto arguments = std::make_shared<FitArguments>();
  FitCaseOptions& options = arguments->options;
  CLI::App& command = *app.add_subcommand("fit", "Fit the hardening constants to stress-strain curves");
  arguments->addTo(command, options.independentGrains);
  command.add_option("curves", options.curves, "The curves (CSV)")->required();
  command.add_flag("--engineering", arguments->engineering, "The curves hold engineering stress and strain");
  command.add_flag("--true", arguments->isTrue, "They hold true stress and strain")
      ->excludes("--engineering");
  command.add_flag("--plastic", options.plastic, "Their strain has no elastic part");
  command.add_option("--strain-column", options.file.strainColumn,
                     "The heading or number of the strain or extension");
  command.add_option("--stress-column", options.file.stressColumn, "The same for the stress or force");
  command.add_option("--time-column", options.file.timeColumn, "The same for the time");
  command.add_option("--strain-unit", options.file.strainUnit,
                     "fraction, percent or microstrain; for an extension mm, um, m or in");
  command.add_option("--stress-unit", options.file.stressUnit,
                     "MPa, GPa, kPa, Pa, ksi or psi; for a force N, kN, lbf, kip or kgf");
  command.add_option("--measure", options.measure, "mises, or driven: the load's own stress and strain");
  const auto addList = [&](const char* name, auto& values, const char* help) {
    return asList(command.add_option(name, values, help))
        ->group("For all curves, or as a list with one for each");
  };
  addList("--test", options.tests,
          "tension, compression, rolling, shear or biaxial (default: the case's loads)");
  addList("--angle", options.angles, "Turn the test about z, in degrees");
  addList("--rate", options.rates,
          "The test's strain rate in 1/s (default: what a time column shows, or the case's)")
      ->excludes("--time-column");
  addList("--area", options.areas, "The specimen's cross-section in mm2, to convert a force");
  addList("--gauge-length", options.gaugeLengths, "Its gauge length in mm, to convert an extension");
  addList("--modulus", options.moduli, "The elastic slope in MPa (default: the curve's)")
      ->excludes("--plastic");
  addList("--from", options.froms,
          "The first strain to fit, as a fraction (default: the 0.2% offset, or the end of a plateau)");
  addList("--to", options.tos, "The last (default: where necking starts)");
  asList(command.add_option("--hold", options.held, "Keep the case's values of these hardening constants"));
  command.add_option("--phase", options.phase, "Which of several phases to fit, from 1");
  command.add_option("--sample", options.sample, "Simulate at most so many grains of each phase")
      ->capture_default_str();
  command.callback(onFirstRankOnly([arguments] { fit(*arguments); }));
}

}  // namespace hpp::cli
