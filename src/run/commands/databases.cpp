#include "hpp/run/databases.hpp"

#include "core/same_inputs.hpp"
#include "hpp/core/atomic_file.hpp"
#include "hpp/database/foreign_database.hpp"
#include "run/commands/support.hpp"

namespace hpp {

CrystalDatabase buildDatabase(const ExecutionContext& context, const Case& problem,
                              const BuildDatabaseOptions& options, const Messages& messages) {
  if (problem.phases.size() > 1 || problem.elastic)
    throw InputError(problem.path.string() +
                     ": a database is for one rigid material; give a case with one [material], and without "
                     "elastic = true");
  DatabaseSettings settings = options.returnMap ? DatabaseSettings::forReturnMap() : DatabaseSettings();
  settings.grid = options.grid.value_or(problem.databaseGrid.value_or(settings.grid));
  settings.terms = options.terms.value_or(problem.terms.value_or(settings.terms));
  settings.perDataset = options.perDataset;
  settings.validate();
  detail::refuseToOverwrite(problem.path, options.output);
  const detail::Stopwatch watch;
  detail::requireSameInputs(context, {problem.path});
  detail::requireSameInputs(context, problem.includes);
  if (context.rank() == 0) static_cast<void>(AtomicFile(options.output));  // Fails now, not after the build.
  const Material& material = problem.phases[0].material;
  CrystalDatabase database = CrystalDatabase::build(context, material, settings, options.progress);
  if (context.rank() > 0) return database;
  database.save(options.output);
  detail::say(messages, "wrote {}: {} terms for {}{}, in {:.3g} s on {}", options.output.string(),
              database.terms(), options.returnMap ? "the return map of " : "", material.name, watch.seconds(),
              context.describe());
  return database;
}

void importDatabase(const std::filesystem::path& input, const ImportDatabaseOptions& options,
                    const Messages& messages) {
  const std::string output = options.output;
  detail::refuseToOverwrite(input, output);
  if (options.asStored) {
    readForeignDatabase(input, options.terms).save(output);
    return detail::say(messages, "wrote {}: the nine functions as stored, which a run cannot use", output);
  }
  const CrystalDatabase database = importForeignDatabase(input, options.terms);
  database.save(output);
  detail::say(
      messages,
      "wrote {}: {} terms; the file names no material, so it is taken as {}; `hpp db check` measures it",
      output, database.terms(), database.material().flowRule());
}

}  // namespace hpp
