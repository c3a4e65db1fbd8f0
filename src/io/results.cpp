#include "io/results.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <nlohmann/json.hpp>
#include <ostream>

#include "hpp/core/atomic_file.hpp"
#include "hpp/core/config.hpp"
#include "hpp/core/detail/hdf5.hpp"

namespace hpp::detail {
namespace {

constexpr int formatVersion = 1;

struct CurveColumn {
  std::string name;
  const char* units;
  std::function<double(const StepResult&)> value;
};

std::vector<CurveColumn> curveColumns() {
  using Step = const StepResult&;
  std::vector<CurveColumn> columns{{"time", "s", [](Step step) { return step.time; }},
                                   {"strain", "1", [](Step step) { return step.strain; }},
                                   {"stress", "MPa", [](Step step) { return vonMises(step.stress); }}};
  const auto label = [](char symbol, int row, int column) {
    return fmt::format("{}{}{}", symbol, row + 1, column + 1);
  };
  for (const auto& place : symmetricComponents) {
    columns.push_back({label('s', place[0], place[1]), "MPa",
                       [&place](Step step) { return toMatrix(step.stress)[place[0]][place[1]]; }});
  }
  for (int at = 0; at < 9; ++at) {
    columns.push_back({label('F', at / 3, at % 3), "1",
                       [at](Step step) { return step.deformationGradient[at / 3][at % 3]; }});
  }
  columns.push_back({"stress_error", "MPa", [](Step step) { return step.stressError; }});
  columns.push_back({"texture_error", "degree", [](Step step) { return step.textureError / degree; }});
  for (int at = 0; at < 6; ++at) {
    columns.push_back({label('s', symmetricComponents[at][0], symmetricComponents[at][1]) + "_error", "MPa",
                       [at](Step step) { return step.componentErrors[at]; }});
  }
  columns.push_back({"stress_correction", "MPa", [](Step step) {
                       return vonMises(step.stress) - vonMises(step.stress - step.correction);
                     }});
  columns.push_back({"grain_stress_error", "1", [](Step step) { return step.grainStressError; }});
  return columns;
}

void writeCurve(const std::vector<StepResult>& history, AtomicFile& csv, Hdf5File& archive) {
  const std::vector<CurveColumn> columns = curveColumns();
  csv.write([&](std::ostream& stream) {
    for (const CurveColumn& column : columns)
      stream << column.name << (&column == &columns.back() ? '\n' : ',');
    std::vector<double> row(columns.size());
    for (const StepResult& step : history) {
      for (std::size_t at = 0; at < row.size(); ++at) row[at] = columns[at].value(step) + 0.0;  // Never -0.
      stream << fmt::format("{}\n", fmt::join(row, ","));
    }
  });
  for (const CurveColumn& column : columns) {
    std::vector<double> values(history.size());
    std::transform(history.begin(), history.end(), values.begin(), column.value);
    archive.write<double>("curve/" + column.name, {std::ssize(values)}, values);
    archive.setText("curve/" + column.name, "units", column.units);
  }
}

void writeGrains(const ExecutionContext& context, const TaylorIntegrator& integrator, AtomicFile& csv,
                 Hdf5File& archive) {
  const Texture& initial = integrator.phases()[0].texture;
  const std::string anglesName = "phases/0/texture/euler";
  const std::string weightsName = "phases/0/texture/weight";
  archive.createDataset<double>(anglesName, {initial.size(), 3});
  archive.setText(anglesName, "units", "degree");
  archive.setText(anglesName, "convention", "Bunge phi1, Phi, phi2");
  archive.createDataset<double>(weightsName, {initial.size()});
  archive.setText(weightsName, "units", "1");
  csv.write([&](std::ostream& stream) {
    stream << textureCsvHeader;
    for (std::int64_t first = 0; first < initial.size() && stream; first += mostGrainsWritten) {
      const auto orientations =
          integrator.orientations(0, first, std::min(mostGrainsWritten, initial.size() - first));
      std::vector<EulerAngles<double>> degrees(orientations.size());
      std::vector<double> weights(orientations.size());
#pragma omp parallel for num_threads(context.threadCount())
      for (std::int64_t at = 0; at < std::ssize(orientations); ++at) {
        degrees[at] = (1 / degree) * toEuler(orientations[at]);
        weights[at] = initial.weight(first + at);
      }
      writeTextureRows(stream, degrees, weights, ',');
      archive.writeRows<double>(anglesName, first,
                                {reinterpret_cast<const double*>(degrees.data()), 3 * degrees.size()});
      archive.writeRows<double>(weightsName, first, weights);
    }
  });
}

void writePoleFigures(const TaylorIntegrator& integrator, Hdf5File& archive) {
  for (const PoleFigure& figure : integrator.poleFigures(0)) {
    const std::string group = "phases/0/pole_figures/" + figure.plane;
    archive.write<double>(group + "/weight", {PoleFigure::cells, PoleFigure::cells}, figure.weight);
    archive.write<double>(group + "/area", {PoleFigure::cells, PoleFigure::cells}, figure.area);
    archive.setText(group, "projection",
                    "equal area about z; [y][x] over [-1, 1]; weight / area is in multiples of random");
  }
}

std::string summaryText(const ExecutionContext& context, const Case& problem, const Phase& phase,
                        const RunSummary& run) {
  rusage usage{};
  if (getrusage(RUSAGE_SELF, &usage) != 0) throw Error("cannot read this process's use of memory");
  const std::int64_t peak = memoryUse(context.device).peak;
  const nlohmann::ordered_json json{
      {"format_version", formatVersion},
      {"hpp_version", version},
      {"device", name(context.device)},
      {"device_name", context.describe()},
      {"instruction_set", name(context.instructionSet)},
      {"threads", context.threadCount()},
      {"ranks", 1},
      {"material", phase.material.name},
      {"evaluator", name(run.evaluator)},
      {"precision", name(problem.solver.precision)},
      {"terms", phase.database ? phase.database->terms() : 0},
      {"audit", phase.database ? std::min(problem.solver.audit, run.grains) : 0},
      {"grains", run.grains},
      {"dropped_points", run.droppedPoints},
      {"steps", run.steps},
      {"resumed_steps", run.resumedSteps},
      {"solve_seconds", run.solveSeconds},
      {"grain_steps_per_second", run.grainStepsPerSecond()},
      {"peak_memory_bytes", peak},
      {"bytes_per_grain", static_cast<double>(peak) / static_cast<double>(run.grains)},
      {"peak_resident_bytes", std::int64_t{usage.ru_maxrss} * 1024}};
  return json.dump(2) + "\n";
}

}  // namespace

void writeResults(const ExecutionContext& context, const Case& problem, const TaylorIntegrator& integrator,
                  const RunSummary& summary, const std::filesystem::path& folder) {
  const Phase& phase = integrator.phases()[0];
  AtomicFile archiveFile(folder / ResultFiles::archive);
  Hdf5File archive(archiveFile.temporaryPath(), Hdf5File::Mode::Create);
  archive.setFormat("hpp result", formatVersion);
  archive.setText("/", "case", problem.text);
  archive.setText("phases/0", "material", phase.material.name);
  archive.setText("phases/0", "flow_rule", phase.material.flowRule());
  archive.setNumber("phases/0", "fraction", phase.fraction);

  AtomicFile curve(folder / ResultFiles::curve);
  writeCurve(integrator.history(), curve, archive);
  std::optional<AtomicFile> texture;
  if (problem.writeTexture.value_or(summary.grains <= mostGrainsWritten)) {
    writeGrains(context, integrator, texture.emplace(folder / ResultFiles::texture), archive);
  }
  writePoleFigures(integrator, archive);
  const std::string json = summaryText(context, problem, phase, summary);
  archive.setText("/", "summary", json);
  archive.close();
  AtomicFile summaryFile(folder / ResultFiles::summary);
  summaryFile.write([&](std::ostream& stream) { stream << json; });

  archiveFile.commit();
  curve.commit();
  if (texture) {
    texture->commit();
  } else {
    std::filesystem::remove(folder / ResultFiles::texture);  // An earlier run's would pass for this one's.
  }
  summaryFile.commit();
}

}  // namespace hpp::detail
