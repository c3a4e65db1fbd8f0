// hpp analyse and hpp sample
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "console.hpp"
#include "hpp/io/detail/stated_lattice.hpp"
#include "hpp/run/analysis.hpp"
#include "hpp/run/case.hpp"
#include "hpp/texture/uniform_grid.hpp"
#include "texture_flags.hpp"

namespace hpp::cli {
namespace {

/// An orientation file does not say what its crystals are.
struct CrystalOptions {
  std::string lattice;
  std::string material;
  std::optional<double> cOverA;

  void addTo(CLI::App& command) {
    CLI::Option* first =
        command.add_option("--lattice", lattice, "The crystals', with their usual slip families")
            ->transform(CLI::IsMember({"fcc", "bcc", "hcp"}, CLI::ignore_case));
    command.add_option("--material", material, "In place of that, a preset or a .toml file")->excludes(first);
    command.add_option("--c-over-a", cOverA,
                       "Of hexagonal crystals (default: the material's, or magnesium's)");
  }

  [[nodiscard]] bool given() const { return !lattice.empty() || !material.empty(); }

  /// `known` stands where no flag is given.
  [[nodiscard]] Material choose(const std::optional<Material>& known = {}) const {
    Material chosen;
    if (!lattice.empty()) {
      chosen = materialPreset(lattice == "fcc" ? "copper" : lattice == "bcc" ? "alpha_iron" : "magnesium");
      chosen.name = lattice;
    } else if (std::filesystem::path(material).has_extension()) {
      const Case problem = readCase(material);
      if (problem.phases.size() > 1)
        throw InputError(material + ": it has several phases, and --material takes one");
      const Material& given = problem.phases[0].material;
      // Only the geometry of slip matters here, so an elastic case's hardening is no obstacle.
      chosen = {given.name, given.lattice, given.cOverA, {}, given.rateSensitivity};
      for (const SlipFamily& family : given.slip) chosen.slip.push_back({family.family, family.ratio});
    } else if (!material.empty()) {
      chosen = materialPreset(material);
    } else if (known) {
      chosen = *known;
    } else {
      throw InputError("say what the crystals are, with --lattice fcc, bcc or hcp, or with --material");
    }
    if (cOverA && chosen.lattice != Lattice::Hcp) throw InputError("--c-over-a applies only to hcp");
    chosen.cOverA = cOverA.value_or(chosen.cOverA);
    try {
      chosen.validate();
    } catch (const MaterialError& error) {
      throw InputError(fmt::format(
          "{}{}", error.what(), error.key() == "slip" ? "; --lattice takes the usual systems instead" : ""));
    }
    return chosen;
  }
};

void addAngle(CLI::App& command, const std::string& flag, double& radians, const std::string& help) {
  command.add_option_function<double>(
      flag, [&radians](double degrees) { radians = degrees * degree; },
      fmt::format("{}, in degrees (default: {:g})", help, radians / degree));
}

struct AnalyseArguments {
  std::string input;
  std::string output;
  std::vector<std::string> components;
  TextureOptions reading;
  std::vector<const CLI::Option*> fileFlags;  ///< Those that mean nothing for a run.
  CrystalOptions crystal;
  AnalysisOptions options;
  DeviceOptions device;
};

struct Input {
  Texture texture;
  Material material;
  std::string description;
};

/// Also notes the inputs in the options, and the folder to write in if none is named.
Input readInput(const AnalyseArguments& arguments, AnalysisOptions& options) {
  std::filesystem::path path = arguments.input;
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) path /= "result.h5";
  if (path.filename() == "result.h5") {
    for (const CLI::Option* flag : arguments.fileFlags) {
      if (!flag->empty())
        throw InputError(flag->get_name() + " applies to an orientation file, not to a run");
    }
    const RunTexture run = readRunTexture(path, arguments.reading.phase);
    const Material material = arguments.crystal.choose(run.material);
    if ((material.lattice == Lattice::Hcp) != (run.material.lattice == Lattice::Hcp)) {
      throw InputError(fmt::format("the run's crystals are {}, not {}", name(run.material.lattice),
                                   name(material.lattice)));
    }
    options.output = path.parent_path() / "analysis";
    options.inputs = {path};
    return {run.texture, material, fmt::format("{} orientations (the end of a run)", run.texture.size())};
  }
  const Material material = arguments.crystal.choose();
  const TextureFile file = detail::readTextureOf(material.lattice, path, arguments.reading);
  options.output = "results" / path.stem().concat("_analysis");
  options.inputs = file.inputs;
  options.regular = options.regular || file.format.starts_with("ODF");
  return {file.texture, material, file.describe()};
}

void analyse(const AnalyseArguments& arguments) {
  const ExecutionContext context = arguments.device.context();
  AnalysisOptions options = arguments.options;
  options.source = arguments.input;
  const auto [texture, material, description] = readInput(arguments, options);
  if (!arguments.output.empty()) options.output = arguments.output;
  for (const std::string& text : arguments.components) {
    options.components.push_back(idealOrientation(material.lattice, material.cOverA, text));
  }
  const std::vector<std::string> findings = writeAnalysis(context, texture, material, options);
  say(fmt::format("{}: {}; {}", arguments.input, description,
                  material.flowRule().substr(0, material.flowRule().rfind(','))));
  for (const std::string& line : findings) say(line);
  say("the tables are in " + options.output.string());
}

struct SampleArguments {
  std::string output;
  std::int64_t count = 10000;
  std::int64_t seed = 1;
  std::vector<std::string> components;
  std::string harmonics;
  double smoothing = 0;
  bool grid = false;
  CrystalOptions crystal;
};

/// Each is NAME[:FRACTION[:SPREAD]]. Those with no fraction share what the others leave.
std::vector<TextureComponent> readComponents(const std::vector<std::string>& texts,
                                             const Material& material) {
  std::vector<TextureComponent> components;
  std::vector<std::size_t> sharing;
  double left = 1;
  for (const std::string& text : texts) {
    const std::vector<std::string> parts = CLI::detail::split(text, ':');
    const auto number = [&](std::size_t at) -> std::optional<double> {
      const std::string part = at < parts.size() ? CLI::detail::trim_copy(parts[at]) : "";
      if (part.empty()) return {};
      double value = 0;
      const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), value);
      if (error == std::errc() && end == part.data() + part.size() && at < 3) return value;
      throw InputError(
          fmt::format("--component {:?} must be NAME[:FRACTION[:SPREAD]], as in cube:0.3:7.5", text));
    };
    for (std::size_t extra = 3; extra < parts.size(); ++extra) number(extra);
    if (!number(1)) sharing.push_back(components.size());
    TextureComponent& component = components.emplace_back(TextureComponent{
        idealOrientation(material.lattice, material.cOverA, parts[0]), number(1).value_or(0)});
    if (number(2)) component.spread = *number(2) * degree;
    component.validate();
    left -= component.fraction;
  }
  if (!sharing.empty() && left < 1e-9) {
    throw InputError("the other fractions leave nothing for " + components[sharing[0]].ideal.name);
  }
  for (const std::size_t at : sharing) components[at].fraction = left / static_cast<double>(sharing.size());
  return components;
}

/// The grains, and what they are in words.
std::pair<Texture, std::string> drawGrains(const SampleArguments& arguments) {
  const auto seed = static_cast<std::uint64_t>(arguments.seed);
  if (arguments.grid) {
    if (!arguments.crystal.given()) return {uniformGrid(arguments.count), "a grid over all rotations"};
    return {uniformGrid(arguments.count, arguments.crystal.choose().lattice),
            "a grid over one fundamental zone"};
  }
  if (!arguments.harmonics.empty()) {
    refuseToOverwrite(arguments.harmonics, arguments.output);
    const Lattice lattice = arguments.crystal.choose().lattice;
    const Harmonics coefficients = readHarmonics(arguments.harmonics).smoothed(arguments.smoothing);
    const auto [texture, misfit] = sampleHarmonics({}, coefficients, lattice, arguments.count, seed);
    return {texture,
            fmt::format("an ODF within {:.2g}% RMS of the series of order {}{}", 100 * misfit,
                        coefficients.order(),
                        misfit > 0.05 ? "; --smoothing or a lower order would bring it closer" : "")};
  }
  if (arguments.components.empty()) return {Texture::random(arguments.count, seed), "random"};
  const std::vector<TextureComponent> components =
      readComponents(arguments.components, arguments.crystal.choose());
  std::string words;
  double random = 1;
  for (const auto& [ideal, fraction, spread] : components) {
    words += fmt::format("{:.4g}% {} with a spread of {:g} degrees, ", 100 * fraction, ideal.name,
                         spread / degree);
    random -= fraction;
  }
  return {sampleComponents(components, arguments.count, seed),
          words + fmt::format("{:.4g}% random", random < 1e-9 ? 0 : 100 * random)};
}

void sample(const SampleArguments& arguments) {
  if (arguments.seed < 0) throw InputError("the seed must not be negative");
  constexpr double bytesPerGrain = 200;  // The grain, its angles and its row of text.
  requireMemory(Device::Cpu, bytesPerGrain * static_cast<double>(arguments.count),
                fmt::format("a file of {} grains", arguments.count));
  const auto [texture, words] = drawGrains(arguments);
  writeTexture(arguments.output, texture);
  say(fmt::format("wrote {} orientations to {}: {}", texture.size(), arguments.output, words));
}

void addAnalyseCommand(CLI::App& app) {
  const auto arguments = std::make_shared<AnalyseArguments>();
  AnalysisOptions& options = arguments->options;
  CLI::App& command =
      *app.add_subcommand("analyse", "Find a texture's pole figures, ODF, components and Taylor factors");
  command.alias("analyze");
  command.add_option("input", arguments->input, "An orientation file, or the folder of a run")->required();
  command.add_option("-o,--output", arguments->output,
                     "The tables' folder (default: RUN/analysis or results/FILE_analysis)");
  arguments->crystal.addTo(command);
  command.add_option("--order", options.order,
                     fmt::format("Of the harmonics and the texture index (default: {})", options.order));
  addAngle(command, "--smoothing", options.smoothing, "The ODF's Gaussian width");
  addAngle(command, "--step", options.step, "Of the ODF's grid");
  command.add_flag("--orthotropic", options.orthotropic, "Give the ODF the symmetry of a rolled sheet");
  command.add_flag("--regular", options.regular, "The orientations are a grid, not a sample");
  command.add_option("--plane", options.planes, "A pole figure, such as 111 or 10-10; may be repeated")
      ->allow_extra_args(false);
  command
      .add_option("--component", arguments->components,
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
  addTextureFlags(command, arguments->reading);
  const std::vector<CLI::Option*> flags = command.get_options();
  for (const CLI::Option* flag : std::span(flags).subspan(before)) {
    if (flag->get_name() != "--phase") arguments->fileFlags.push_back(flag);
  }
  arguments->device.addTo(command);
  command.callback(onFirstRankOnly([arguments] { analyse(*arguments); }));
}

void addSampleCommand(CLI::App& app) {
  const auto arguments = std::make_shared<SampleArguments>();
  CLI::App& command = *app.add_subcommand(
      "sample", "Make a texture: random, of components, from harmonics, or a uniform grid");
  command.add_option("-o,--output", arguments->output, "A .csv or .tex (VPSC) file")->required();
  command.add_option("-n,--count", arguments->count,
                     fmt::format("Orientations (default: {})", arguments->count));
  CLI::Option* seed = command.add_option("--seed", arguments->seed, "Of the random numbers (default: 1)");
  arguments->crystal.addTo(command);
  CLI::Option* components =
      command.add_option("--component", arguments->components,
                         "NAME[:FRACTION[:SPREAD]], such as cube:0.3:7.5; may be repeated");
  CLI::Option* harmonics =
      command
          .add_option("--harmonics", arguments->harmonics, "A table of coefficients, as hpp analyse writes")
          ->excludes(components);
  addAngle(command, "--smoothing", arguments->smoothing, "The Gaussian width to blur those by");
  command.get_option("--smoothing")->needs(harmonics);
  command
      .add_flag("--grid", arguments->grid,
                "Evenly spaced orientations; with a lattice, in one fundamental zone")
      ->excludes(components, harmonics, seed);
  command.callback(onFirstRankOnly([arguments] { sample(*arguments); }));
}

}  // namespace

void addAnalyseCommands(CLI::App& app) {
  addAnalyseCommand(app);
  addSampleCommand(app);
}

}  // namespace hpp::cli
