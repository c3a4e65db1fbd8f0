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
  std::vector<double> angles, rates, moduli, froms, tos, areas, gaugeLengths;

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

/// Speeds all the loads up alike, until the first is driven at that rate.
void setRate(std::vector<Load>& loads, double rate) {
  const double factor = drivenRate(loads[0]) > 0 ? rate / drivenRate(loads[0]) : 1;
  for (Load& load : loads) {
    for (Vector3<double>& row : load.velocityGradient.values) row = factor * row;
    load.time /= factor;
  }
}

/// Gives the loads the rate that a curve's time shows. Returns whether they took it.
bool followTime(std::vector<Load>& loads, double rate, CurveMeasure measure, bool computed) {
  std::vector<double> rates;
  rates.reserve(loads.size());
  for (const Load& load : loads) rates.push_back(strainRate(load, measure));
  const auto [slowest, fastest] = std::ranges::minmax(rates);
  // A run's von Mises rate differs a little from its load's, which is the exact one.
  const bool agrees = rate > slowest / 1.25 && rate < 1.25 * fastest;
  if (!(slowest > 0) || (agrees && (computed || loads.size() > 1))) return false;
  if (fastest > 1.25 * slowest) {
    throw InputError(
        fmt::format("its time shows a strain rate of {:.3g}/s, but the case's loads run from {:.3g} to "
                    "{:.3g}/s; give the first load's rate with --rate",
                    rate, slowest, fastest));
  }
  setRate(loads, drivenRate(loads[0]) * rate / rates[0]);
  return true;
}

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
    setRate(loads, *rate);
  }
  if (const auto angle = arguments.pick(arguments.all.angles, "--angle"); angle && *angle != 0) {
    const Matrix3<double> turn = rotationMatrix(fromRotationVector({0, 0, *angle * degree}));
    for (Load& load : loads) load.axes = product(turn, load.axes);
    name += fmt::format(" turned by {:g} degrees", *angle);
  }
  return {loads, name};
}

/// Voigt's mean over all orientations. Three times it relates von Mises stress and strain.
double meanShearModulus(Lattice lattice, const ElasticConstants& c) {
  if (lattice == Lattice::Hcp) return (7 * c.c11 - 5 * c.c12 + 2 * c.c33 - 4 * c.c13 + 12 * c.c44) / 30;
  return (c.c11 - c.c12 + 3 * c.c44) / 5;
}

/// Of the whole aggregate, from Voigt's means. Unset if a phase has no elastic constants.
std::optional<double> youngModulus(const std::vector<Phase>& phases) {
  double sum = 0;
  double fractions = 0;
  for (const Phase& phase : phases) {
    const std::optional<ElasticConstants>& c = phase.material.elastic;
    if (!c) return {};
    const double shear = meanShearModulus(phase.material.lattice, *c);
    const double bulk = phase.material.lattice == Lattice::Hcp
                            ? (2 * (c->c11 + c->c12) + 4 * c->c13 + c->c33) / 9
                            : (c->c11 + 2 * c->c12) / 3;
    sum += phase.fraction * 9 * bulk * shear / (3 * bulk + shear);
    fractions += phase.fraction;
  }
  return sum / fractions;
}

/// With a Taylor factor of 3.
double roughYieldStress(const Material& material) { return 3 * material.hardening.initial; }

CurveFile readCurveOf(const CurveArguments& arguments, const Case& problem, const Material& material) {
  const Arguments& all = arguments.all;
  CurveFileOptions options = all.file;
  if (all.engineering || all.isTrue)
    options.kind = all.engineering ? CurveKind::Engineering : CurveKind::True;
  options.area = arguments.pick(all.areas, "--area");
  options.gaugeLength = arguments.pick(all.gaugeLengths, "--gauge-length");
  options.readsTime = all.rates.empty();
  options.expectedStress = roughYieldStress(material);
  double caseStrain = 0;
  for (const Load& load : problem.loads) caseStrain += drivenRate(load) * load.time;
  options.largestFraction = std::max(options.largestFraction, 1.2 * caseStrain);
  CurveFile file = readCurve(all.curves[arguments.index], options);
  file.curve.plastic = file.curve.plastic || all.plastic;
  return file;
}

/// Engineering values are converted with the test's sign, and a shear stress is far below the axial one.
void requireNamedTest(const CurveFile& file, Specimen specimen) {
  const auto refuse = [](const char* test) {
    throw InputError(fmt::format(
        "it names a test in {0}, but would be fitted as another; give --test {0}, or the test that it is",
        test));
  };
  // Machines call a compression tensile too, with a negative stress.
  const bool pushed = specimen == Specimen::Compressive && file.curve.isNegative();
  if (file.tensile && specimen != Specimen::Tensile && !pushed) refuse("tension");
  if (file.compressive && specimen == Specimen::Tensile) refuse("compression");
  if (file.shear && specimen != Specimen::Other) refuse("shear");
}

/// Adds the curve to the report, and what there is to say of it to the messages.
void addCurve(const CurveArguments& arguments, const Case& problem, const std::vector<Phase>& phases,
              FitReport& report, std::vector<std::string>& messages) {
  const Arguments& all = arguments.all;
  const std::string& path = all.curves[arguments.index];
  const Material& material = report.material;
  CurveFile file = readCurveOf(arguments, problem, material);
  auto [loads, test] = testOf(arguments, problem, material, file.curve.isNegative());
  const Specimen specimen = specimenOf(loads[0]);
  CurveMeasure measure =
      file.measure.value_or(specimen == Specimen::Other ? CurveMeasure::VonMises : CurveMeasure::Driven);
  if (!all.measure.empty())
    measure =
        placeOf(all.measure, measureNames, "--measure") == 0 ? CurveMeasure::VonMises : CurveMeasure::Driven;
  CurveOptions options{.modulus = arguments.pick(all.moduli, "--modulus"),
                       .from = arguments.pick(all.froms, "--from"),
                       .to = arguments.pick(all.tos, "--to"),
                       .youngModulus = youngModulus(phases),
                       .roughYieldStress = roughYieldStress(material),
                       .rateSensitivity = material.rateSensitivity,
                       .severalLoads = loads.size() > 1};
  if (file.curve.computed && problem.elastic && material.elastic)
    options.fallbackModulus = 3 * meanShearModulus(material.lattice, *material.elastic);
  FlowCurve curve;
  bool timed = false;
  try {
    if (all.tests.empty()) requireNamedTest(file, specimen);
    curve = flowCurve(file.curve, specimen, options);
    if (file.curve.isNegative() && specimen == Specimen::Tensile)
      throw InputError("its stress is negative, but the test is tension; give --test compression");
    timed = curve.rate && followTime(loads, *curve.rate, measure, file.curve.computed);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }

  messages.push_back(fmt::format("{}: {}", path, file.description));
  for (const std::string& note : curve.notes) messages.push_back("  " + note);
  const char* meaning = measure == CurveMeasure::VonMises ? "von Mises"
                        : specimen == Specimen::Other     ? "the driven"
                                                          : "axial";
  messages.push_back(fmt::format("  {} points{} are fitted as {} stress and strain in {} at {:.4g}/s{}{}",
                                 curve.strain.size(),
                                 curve.engineering ? ", converted from engineering values," : "", meaning,
                                 test, drivenRate(loads[0]), timed ? ", which its time shows" : "",
                                 specimen == Specimen::Other ? "; --test and --measure change that" : ""));
  report.sources.push_back({path, std::move(file.curve)});
  report.experiments.push_back({std::move(curve), loads, measure});
}

FitOptions fitOptions(const Arguments& arguments, std::size_t phases) {
  if (arguments.phase ? *arguments.phase < 1 || *arguments.phase > static_cast<int>(phases) : phases > 1)
    throw InputError(fmt::format("say which phase to fit with --phase, from 1 to {}", phases));
  FitOptions options{static_cast<std::size_t>(arguments.phase.value_or(1) - 1), {}, arguments.sample};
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
  std::vector<std::string> messages;
  const Messages keep = [&](const std::string& line) { messages.push_back(line); };
  const std::vector<Phase> phases = arguments.rigidPhases(problem, keep);
  FitOptions options = fitOptions(arguments, phases.size());
  options.independentGrains = arguments.independentGrains(phases, keep);
  FitReport report;
  report.material = phases[options.phase].material;
  for (std::size_t index = 0; index < arguments.curves.size(); ++index)
    addCurve({arguments, index}, problem, phases, report, messages);

  const Stopwatch watch;
  report.fit = fitHardening(context, phases, report.experiments, options);
  report.seconds = watch.seconds();
  report.material.hardening = report.fit.hardening;
  writeFitResults(folder, context, report);
  std::for_each(messages.begin(), messages.end(), say);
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
  command.add_option("--strain-column", arguments.file.strainColumn,
                     "The heading or number of the strain or extension");
  command.add_option("--stress-column", arguments.file.stressColumn, "The same for the stress or force");
  command.add_option("--time-column", arguments.file.timeColumn, "The same for the time");
  command.add_option("--strain-unit", arguments.file.strainUnit,
                     "fraction, percent or microstrain; for an extension mm, um, m or in");
  command.add_option("--stress-unit", arguments.file.stressUnit,
                     "MPa, GPa, kPa, Pa, ksi or psi; for a force N, kN, lbf, kip or kgf");
  command.add_option("--measure", arguments.measure, "mises, or driven: the load's own stress and strain");
  const auto addList = [&](const char* name, auto& values, const char* help) {
    return asList(command.add_option(name, values, help))
        ->group("For all curves, or as a list with one for each");
  };
  addList("--test", arguments.tests,
          "tension, compression, rolling, shear or biaxial (default: the case's loads)");
  addList("--angle", arguments.angles, "Turn the test about z, in degrees");
  addList("--rate", arguments.rates,
          "The test's strain rate in 1/s (default: what a time column shows, or the case's)")
      ->excludes("--time-column");
  addList("--area", arguments.areas, "The specimen's cross-section in mm2, to convert a force");
  addList("--gauge-length", arguments.gaugeLengths, "Its gauge length in mm, to convert an extension");
  addList("--modulus", arguments.moduli, "The elastic slope in MPa (default: the curve's)")
      ->excludes("--plastic");
  addList("--from", arguments.froms,
          "The first strain to fit, as a fraction (default: the 0.2% offset, or the end of a plateau)");
  addList("--to", arguments.tos, "The last (default: where necking starts)");
  asList(command.add_option("--hold", arguments.held,
                            "Keep the case's initial, modulus, saturation or exponent"));
  command.add_option("--phase", arguments.phase, "Which of several phases to fit, from 1");
  command.add_option("--sample", arguments.sample, "Simulate at most so many grains of each phase")
      ->capture_default_str();
  command.callback(onFirstRankOnly([shared] { fit(*shared); }));
}

}  // namespace hpp::cli
