// hpp db build | info | check | import
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "console.hpp"
#include "hpp/run/databases.hpp"

namespace hpp::cli {
namespace {

struct DatabaseArguments {
  std::string input;
  std::string output;
  std::optional<int> grid;
  std::optional<std::int64_t> terms;
  bool perDataset = false;
  bool returnMap = false;
  bool asStored = false;
  std::int64_t samples = 8192;
  DeviceOptions device;
};

void build(const DatabaseArguments& arguments) {
  const Case problem = readCase(arguments.input);
  buildDatabase(arguments.device.context(), problem,
                {.output = arguments.output,
                 .grid = arguments.grid,
                 .terms = arguments.terms,
                 .perDataset = arguments.perDataset,
                 .returnMap = arguments.returnMap,
                 .progress = progressBar("database")},
                say);
}

void info(const DatabaseArguments& arguments) {
  const auto contents = SpectralContents<double>::load(arguments.input);
  const auto show = [](std::string_view key, const auto& value) { fmt::print("{:<16} {}\n", key, value); };
  Provenance provenance = contents.provenance;
  if (provenance.erase("material") > 0) {
    const Material material = CrystalDatabase::load(arguments.input).material();
    show("material", material.name);
    show("flow rule", material.flowRule());
  }
  std::vector<int> points;
  std::vector<std::string> periods;
  for (const SpectralAxis& axis : contents.series[0].axes) {
    points.push_back(axis.points);
    periods.push_back(axis.isPeriodic() ? fmt::format("{:.6g}", axis.period)
                                        : fmt::format("none ({:.6g} to {:.6g})", axis.lower, axis.upper()));
  }
  std::vector<std::int64_t> terms(contents.series.size());
  std::transform(contents.series.begin(), contents.series.end(), terms.begin(),
                 [](auto& series) { return series.terms(); });
  show("layout", contents.unified() ? "unified" : "per-dataset");
  show("grid", fmt::format("{}", fmt::join(points, " x ")));
  show("periods", fmt::format("{}", fmt::join(periods, ", ")));
  show("terms", fmt::format("{}", fmt::join(terms, ", ")));
  for (const auto& [key, value] : provenance) show(key, value);
  show("datasets", contents.datasetCount());
  for (std::size_t at = 0; at < contents.names.size(); ++at)
    show(fmt::format("  {}", at), contents.names[at]);
}

void printBySoftness(const std::vector<DatabaseError>& errors) {
  fmt::print("{:>9} {:>9} {:>9} {:>9} {:>9} {:>9}\n", "evaluator", "softness", "stress", "spin", "slip",
             "bias");
  for (const DatabaseError& error : errors) {
    fmt::print("{:>9} {:9} {:8.3f}% {:8.3f}% {:8.3f}% {:+8.3f}%\n", error.throughTable ? "table" : "series",
               error.softness, 100 * error.stress, 100 * error.spin, 100 * error.slip, 100 * error.bias);
  }
}

void check(const DatabaseArguments& arguments) {
  const CrystalDatabase database = CrystalDatabase::load(arguments.input);
  const auto errors = checkDatabase(arguments.device.context(), database, arguments.samples);
  fmt::print("{} ({})\nRMS error of one crystal against exact solves, over {} random orientations\n",
             database.material().name, database.material().flowRule(), arguments.samples);
  if (database.isReturnMap()) return printBySoftness(errors);
  fmt::print("{:>9} {:>9} {:>9} {:>9}\n", "terms", "stress", "spin", "slip");
  for (const DatabaseError& error : errors) {
    fmt::print("{:9} {:8.3f}% {:8.3f}% {:8.3f}%\n", error.terms, 100 * error.stress, 100 * error.spin,
               100 * error.slip);
  }
}

void importForeign(const DatabaseArguments& arguments) {
  importDatabase(arguments.input,
                 {.output = arguments.output, .terms = arguments.terms, .asStored = arguments.asStored}, say);
}

}  // namespace

void addDatabaseCommands(CLI::App& app) {
  const auto arguments = std::make_shared<DatabaseArguments>();
  CLI::App& group =
      *app.add_subcommand("db", "Build, inspect and import spectral databases")->require_subcommand(1);
  const auto add = [&](const char* name, const char* help, const char* input,
                       void (*action)(const DatabaseArguments&)) {
    const std::function<void()> work = [=] { action(*arguments); };
    CLI::App* command =
        group.add_subcommand(name, help)->callback(action == build ? work : onFirstRankOnly(work));
    command->add_option("file", arguments->input, input)->required();
    return command;
  };

  CLI::App& builder = *add("build", "Build the database of a case's material", "The case file (TOML)", build);
  builder.add_option("-o,--output", arguments->output, "The database file (HDF5)")->required();
  builder.add_option("--grid", arguments->grid,
                     "Nodes in a full turn of each angle; even (default: 120, or 48 for a return map)");
  builder.add_option("--terms", arguments->terms,
                     "The most terms to keep (default: 65536, or 131072 for a return map)");
  builder.add_flag("--per-dataset", arguments->perDataset, "Give each function its own terms");
  builder.add_flag("--return-map", arguments->returnMap,
                   "Build the response against a spring, which grids read");
  arguments->device.addTo(builder);

  add("info", "Say what a database holds", "The database file", info);

  CLI::App& checker = *add("check", "Measure a database against exact solves", "The database file", check);
  checker.add_option("--samples", arguments->samples, "Random orientations (default: 8192)")
      ->check(CLI::Range(16, 1 << 24));
  arguments->device.addTo(checker);

  CLI::App& importer =
      *add("import", "Convert a spectral database of mmalahe/hpp", "Its HDF5 file", importForeign);
  importer.add_option("-o,--output", arguments->output, "The database file (HDF5)")->required();
  importer.add_option("--terms", arguments->terms, "Cut it as that program does (default: the whole file)");
  importer.add_flag("--as-stored", arguments->asStored, "Keep its own components and units");
}

}  // namespace hpp::cli
