// hpp yield
#include "flags.hpp"
#include "hpp/run/case_calibration.hpp"

namespace hpp::cli {
namespace {

struct YieldArguments : CalibrationArguments<YieldCaseOptions> {
  std::vector<double> degrees;
};

void report(const YieldSurface& surface) {
  for (const TensileTest& test : surface.tests) {
    if (surface.tests.size() > 7 && std::abs(std::remainder(test.angle, pi / 4)) > 1e-9) continue;
    say(fmt::format("{:4g} degrees: r {:.3f} +- {:.3f}, yield stress {:.5g} +- {:.2g} MPa",
                    test.angle / degree, test.r, test.rError, test.stress, test.stressError));
  }
  say(fmt::format("{:<14}{:>8}{:>8}{:>8}   misfit in stress (RMS, largest) and in flow", "", "r0", "r45",
                  "r90"));
  say(fmt::format("{:<14}{:8.3f}", "aggregate", fmt::join(surface.r.values, "")));
  const double tolerance = 100 * YieldFunctionCheck::rTolerance;
  for (const auto& [name, r, misfit, hasRValues] : checkFunctions(surface)) {
    say(fmt::format("{:<14}{:8.3f}   {:.2f}%, {:.2f}%, {:.1f} degrees{}", name, fmt::join(r.values, ""),
                    100 * misfit.stressRms, 100 * misfit.stressMax, misfit.flowRms / degree,
                    hasRValues ? "" : "; misses the r-values"));
  }
  if (const auto forming = functionForForming(surface)) {
    say(fmt::format(
        "for forming, use {}: of the functions within {:g}% of the r-values, it is nearest in stress",
        forming->name, tolerance));
  } else {
    say(fmt::format("no function is within {:g}% of the r-values, so none is offered for forming",
                    tolerance));
  }
}

void findYield(YieldArguments& arguments) {
  for (const double angle : arguments.degrees) arguments.options.surface.angles.push_back(angle * degree);
  arguments.options.surface.progress = progressBar("directions");
  const Case problem = readCase(arguments.casePath);
  const ExecutionContext context = arguments.device.context();
  const auto [folder, surface, seconds] = yieldCase(context, problem, arguments.options, say);
  report(surface);
  say(fmt::format("solved {} orientations at {:g}/s in {:.3g} s on {}; results are in {}", surface.grains,
                  surface.rate, seconds, context.describe(), folder.string()));
}

}  // namespace

void addYieldCommand(CLI::App& app) {
  const auto arguments = std::make_shared<YieldArguments>();
  YieldOptions& options = arguments->options.surface;
  CLI::App& command =
      *app.add_subcommand("yield", "Find a texture's r-values, yield loci and yield functions");
  arguments->addTo(command, options.independentGrains);
  asList(command.add_option("--angles", arguments->degrees,
                            "Of the tensile tests, in degrees from x (default: 0,5,...,90)"));
  command.add_option("--rate", options.rate, "Their strain rate in 1/s (default: the material's reference)");
  command.add_option("--exponent", options.exponent, "Of Yld2004-18p, even (default: 6 for BCC, else 8)");
  command.add_flag("--orthotropic", options.orthotropic, "Give the texture the symmetry of rolled sheet");
  command.add_option("--sample", options.sample, "Solve at most so many grains of each phase")
      ->capture_default_str();
  command.callback(onFirstRankOnly([arguments] { findYield(*arguments); }));
}

}  // namespace hpp::cli
