// hpp fit
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "calibration.hpp"
#include "hpp/io/curve_file.hpp"
#include "hpp/io/fit_results.hpp"

namespace hpp::cli {
namespace {

struct Arguments : CalibrationArguments {
  std::vector<std::string> curves;
  CurveFileOptions file;
  bool engineering = false;
  bool isTrue = false;
  bool plastic = false;
  std::string measure;

  // One value for all the curves, or one for each.
  std::vector<std::string> tests;
  std::vector<double> angles, rates, moduli, froms, tos;

  std::vector<std::string> held;
  std::optional<int> phase;
  std::int64_t sample = FitOptions().sample;
};

constexpr std::array<std::string_view, 5> testNames{"tension", "compression", "rolling", "shear", "biaxial"};
constexpr std::array<LoadType, 5> testTypes{LoadType::Tension, LoadType::Compression, LoadType::Rolling,
                                            LoadType::Shear, LoadType::Biaxial};
constexpr std::array<std::string_view, 2> measureNames{"mises", "driven"};

std::size_t placeOf(std::string word, std::span<const std::string_view> words, const char* flag) {
  for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto found = std::find(words.begin(), words.end(), word);
  if (found == words.end())
    throw InputError(fmt::format("{} takes {}, not {:?}", flag, fmt::join(words, ", "), word));
  return found - words.begin();
}

/// The flags as they apply to one curve.
struct CurveArguments {
  const Arguments& all;
  std::size_t index;

  template <class T>
  std::optional<T> pick(const std::vector<T>& values, const char* flag) const {
    if (values.empty()) return {};
    if (values.size() != 1 && values.size() != all.curves.size()) {
      throw InputError(
          fmt::format("{} has {} values; give one, or one for each of the {} curves, with decimal points",
                      flag, values.size(), all.curves.size()));
    }
    const T& value = values[values.size() == 1 ? 0 : index];
    if constexpr (std::is_same_v<T, double>) {
      if (!std::isfinite(value)) throw InputError(fmt::format("{} must be finite", flag));
    }
    return value;
  }
};

/// The test that a curve comes from, and its name.
std::pair<std::vector<Load>, std::string> testOf(const CurveArguments& arguments, const Case& problem,
                                                 const Material& material, bool negative) {
  std::vector<Load> loads = problem.loads;
  std::string name = loads.size() > 1 ? "the case's loads" : "the case's load";
  // A case that was written for rolling is easily paired with a tensile curve.
  if (!loads.empty() && !loads[0].isMixed()) name += " (all strains imposed)";
  if (const auto test = arguments.pick(arguments.all.tests, "--test"); test || loads.empty()) {
    const std::size_t place = test ? placeOf(*test, testNames, "--test") : negative ? 1 : 0;
    const double rate =
        !loads.empty() && drivenRate(loads[0]) > 0 ? drivenRate(loads[0]) : material.referenceRate;
    loads = {namedLoad({.type = testTypes[place], .rate = rate, .time = 1 / rate})};
    name = testNames[place];
  }
  if (const auto rate = arguments.pick(arguments.all.rates, "--rate")) {
    if (!(*rate > 1e-20 && *rate < 1e20)) throw InputError("--rate must be from 1e-20 to 1e20");
    const double factor = drivenRate(loads[0]) > 0 ? *rate / drivenRate(loads[0]) : 1;
    for (Load& load : loads) {
      for (Vector3<double>& row : load.velocityGradient.values) row = factor * row;
      load.time /= factor;
    }
  }
  if (const auto angle = arguments.pick(arguments.all.angles, "--angle"); angle && *angle != 0) {
    const Matrix3<double> turn = rotationMatrix(fromRotationVector({0, 0, *angle * degree}));
    for (Load& load : loads) load.axes = product(turn, load.axes);
    name += fmt::format(" turned by {:g} degrees", *angle);
  }
  return {loads, fmt::format("{} at {:.4g}/s", name, drivenRate(loads[0]))};
}

/// Voigt's mean over all orientations. Three times it relates von Mises stress and strain.
double meanShearModulus(Lattice lattice, const ElasticConstants& c) {
  if (lattice == Lattice::Hcp) return (7 * c.c11 - 5 * c.c12 + 2 * c.c33 - 4 * c.c13 + 12 * c.c44) / 30;
  return (c.c11 - c.c12 + 3 * c.c44) / 5;
}

/// Adds the curve to the report, and what there is to say of it to the news.
void addCurve(const CurveArguments& arguments, const Case& problem, FitReport& report,
              std::vector<std::string>& news) {
  const Arguments& all = arguments.all;
  const std::string& path = all.curves[arguments.index];
  CurveFileOptions fileOptions = all.file;
  if (all.engineering || all.isTrue)
    fileOptions.kind = all.engineering ? CurveKind::Engineering : CurveKind::True;
  fileOptions.expectedStress = 3 * report.material.hardening.initial;
  double caseStrain = 0;
  for (const Load& load : problem.loads) caseStrain += drivenRate(load) * load.time;
  fileOptions.largestFraction = std::max(fileOptions.largestFraction, 1.2 * caseStrain);
  CurveFile file = readCurve(path, fileOptions);
  file.curve.plastic = file.curve.plastic || all.plastic;

  const auto [loads, test] = testOf(arguments, problem, report.material, file.curve.isNegative());
  const Specimen specimen = specimenOf(loads[0]);
  CurveMeasure measure =
      file.measure.value_or(specimen == Specimen::Other ? CurveMeasure::VonMises : CurveMeasure::Driven);
  if (!all.measure.empty())
    measure =
        placeOf(all.measure, measureNames, "--measure") == 0 ? CurveMeasure::VonMises : CurveMeasure::Driven;
  CurveOptions options{arguments.pick(all.moduli, "--modulus"), arguments.pick(all.froms, "--from"),
                       arguments.pick(all.tos, "--to")};
  if (file.curve.computed && problem.elastic && report.material.elastic)
    options.fallbackModulus = 3 * meanShearModulus(report.material.lattice, *report.material.elastic);
  FlowCurve curve;
  try {
    if (file.curve.isNegative() && specimen == Specimen::Tensile)
      throw InputError("its stress is negative, but the test is tension; give --test compression");
    curve = flowCurve(file.curve, specimen, options);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }

  news.push_back(fmt::format("{}: {}", path, file.description));
  for (const std::string& note : curve.notes) news.push_back("  " + note);
  const char* meaning = measure == CurveMeasure::VonMises ? "von Mises"
                        : specimen == Specimen::Other     ? "the driven"
                                                          : "axial";
  news.push_back(fmt::format("  {} points are fitted as {} stress and strain in {}{}", curve.strain.size(),
                             meaning, test,
                             specimen == Specimen::Other ? "; --test and --measure change that" : ""));
  report.sources.push_back({path, std::move(file.curve)});
  report.experiments.push_back({std::move(curve), loads, measure});
}

FitOptions fitOptions(const Arguments& arguments, std::size_t phases) {
  if (arguments.phase ? *arguments.phase < 1 || *arguments.phase > static_cast<int>(phases) : phases > 1)
    throw InputError(fmt::format("say which phase to fit with --phase, from 1 to {}", phases));
  FitOptions options{
      static_cast<std::size_t>(arguments.phase.value_or(1) - 1), {}, arguments.sample, arguments.grains};
  for (const std::string& name : arguments.held) options.held[placeOf(name, hardeningNames, "--hold")] = true;
  return options;
}

void tell(const FitReport& report) {
  const HardeningFit& fit = report.fit;
  for (int at = 0; at < 4; ++at) {
    say(fmt::format("{:<10} = {:.5g} {}{}", hardeningNames[at], toArray(fit.hardening)[at],
                    !fit.held[at] ? fmt::format("+- {:.2g}", fit.errors[at]) : "(held)",
                    fit.undetermined[at] ? " (the curves barely determine this; consider --hold)" : ""));
  }
  for (std::size_t index = 0; index < report.sources.size(); ++index) {
    const double share = fit.misfits[index] / std::ranges::max(report.experiments[index].curve.stress);
    say(fmt::format("{}: RMS misfit {:.3g} MPa{}", report.sources[index].name, fit.misfits[index],
                    share > 0.03 ? "; warning: that is over 3% of the stress, so look at the plot" : ""));
  }
}

void fit(const Arguments& arguments) {
  const Case problem = readCase(arguments.casePath);
  const ExecutionContext context = arguments.device.context();
  std::vector<std::filesystem::path> inputs = problem.inputFiles();
  inputs.insert(inputs.end(), arguments.curves.begin(), arguments.curves.end());
  const ResultFolder folder = fitFolder(arguments.folder("fit"), inputs);

  // Messages wait, so that a refusal is the only line.
  std::vector<std::string> news;
  const std::vector<Phase> phases =
      arguments.rigidPhases(problem, [&](const std::string& line) { news.push_back(line); });
  const FitOptions options = fitOptions(arguments, phases.size());
  FitReport report;
  report.material = phases[options.phase].material;
  for (std::size_t index = 0; index < arguments.curves.size(); ++index)
    addCurve({arguments, index}, problem, report, news);

  const Stopwatch watch;
  report.fit = fitHardening(context, phases, report.experiments, options);
  report.seconds = watch.seconds();
  report.material.hardening = report.fit.hardening;
  writeFitResults(folder, context, report);
  std::for_each(news.begin(), news.end(), say);
  tell(report);
  say(fmt::format("{} simulations of {} orientations took {:.3g} s on {}; the material is in {}",
                  report.fit.simulations, report.fit.grains, report.seconds, context.describe(),
                  (folder.path() / "material.toml").string()));
}

}  // namespace

void addFitCommand(CLI::App& app) {
  const auto shared = std::make_shared<Arguments>();
  Arguments& arguments = *shared;
  CLI::App& command = *app.add_subcommand("fit", "Fit the hardening constants to stress-strain curves");
  arguments.addTo(command);
  command.add_option("curves", arguments.curves, "The curves (CSV)")->required();
  command.add_flag("--engineering", arguments.engineering, "The curves hold engineering stress and strain");
  command.add_flag("--true", arguments.isTrue, "They hold true stress and strain")->excludes("--engineering");
  command.add_flag("--plastic", arguments.plastic, "Their strain has no elastic part");
  command.add_option("--strain-column", arguments.file.strainColumn, "The heading of the strain");
  command.add_option("--stress-column", arguments.file.stressColumn, "The heading of the stress");
  command.add_option("--strain-unit", arguments.file.strainUnit, "fraction, percent or microstrain");
  command.add_option("--stress-unit", arguments.file.stressUnit, "MPa, GPa, kPa, Pa, ksi or psi");
  command.add_option("--measure", arguments.measure, "mises, or driven: the load's own stress and strain");
  const auto addList = [&](const char* name, auto& values, const char* help) {
    return asList(command.add_option(name, values, help))
        ->group("For all curves, or as a list with one for each");
  };
  addList("--test", arguments.tests,
          "tension, compression, rolling, shear or biaxial (default: the case's loads)");
  addList("--angle", arguments.angles, "Turn the test about z, in degrees");
  addList("--rate", arguments.rates, "The test's strain rate in 1/s");
  addList("--modulus", arguments.moduli, "The elastic slope in MPa (default: the curve's)")
      ->excludes("--plastic");
  addList("--from", arguments.froms, "The first strain to fit, as a fraction (default: the 0.2% offset)");
  addList("--to", arguments.tos, "The last (default: where necking starts)");
  asList(command.add_option("--hold", arguments.held,
                            "Keep the case's initial, modulus, saturation or exponent"));
  command.add_option("--phase", arguments.phase, "Which of several phases to fit, from 1");
  command.add_option("--sample", arguments.sample, "Simulate at most so many grains of each phase")
      ->capture_default_str();
  command.callback(onFirstRankOnly([shared] { fit(*shared); }));
}

}  // namespace hpp::cli
