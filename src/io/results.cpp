#include "io/results.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <nlohmann/json.hpp>
#include <ostream>

#include "hpp/core/atomic_file.hpp"
#include "hpp/core/config.hpp"
#include "hpp/core/detail/hdf5.hpp"
#include "hpp/io/vti.hpp"

namespace hpp::detail {
namespace {

constexpr int formatVersion = 1;

struct CurveColumn {
  std::string name;
  const char* units;
  std::vector<double> values;
};

std::vector<CurveColumn> curveColumns(const Case& problem, const Integrator& integrator,
                                      const VoxelIntegrator* voxel) {
  std::vector<CurveColumn> columns;
  const auto add = [&](const auto& steps, const std::string& name, const char* units, const auto& value) {
    std::vector<double>& values = columns.emplace_back(CurveColumn{name, units, {}}).values;
    for (const auto& step : steps) values.push_back(std::invoke(value, step) + 0.0);  // Never -0.
  };
  const auto label = [](char symbol, int row, int column) {
    return fmt::format("{}{}{}", symbol, row + 1, column + 1);
  };
  using Step = const StepResult&;
  const std::vector<StepResult>& steps = integrator.history();
  add(steps, "time", "s", &StepResult::time);
  add(steps, "strain", "1", &StepResult::strain);
  add(steps, "stress", "MPa", [](Step step) { return vonMises(step.stress); });
  for (const auto& place : symmetricComponents) {
    add(steps, label('s', place[0], place[1]), "MPa",
        [&](Step step) { return step.cauchyStress()[place[0]][place[1]]; });
  }
  for (int at = 0; at < 9; ++at) {
    add(steps, label('F', at / 3, at % 3), "1",
        [at](Step step) { return step.deformationGradient[at / 3][at % 3]; });
  }
  add(steps, "stress_error", "MPa", &StepResult::stressError);
  add(steps, "texture_error", "degree", [](Step step) { return step.textureError / degree; });
  if (voxel != nullptr) {
    const std::vector<VoxelStep>& records = voxel->voxelHistory();
    const VoxelOptions& stages = problem.voxel->options;
    if (stages.heat) add(records, "temperature", "K", &VoxelStep::temperature);
    for (int at = 0; stages.flow && at < 9; ++at) {
      add(records, label('k', at / 3, at % 3), "m^2",
          [at](const VoxelStep& step) { return step.permeability[at / 3][at % 3]; });
    }
    if (stages.heat) add(records, "peak_temperature", "K", &VoxelStep::peakTemperature);
    add(records, "iterations", "1", &VoxelStep::iterations);
    add(records, "cuts", "1", &VoxelStep::cuts);
    add(records, "residual", "1", &VoxelStep::residual);
  } else {
    for (int at = 0; at < 6; ++at) {
      add(steps, label('s', symmetricComponents[at][0], symmetricComponents[at][1]) + "_error", "MPa",
          [at](Step step) { return step.componentErrors[at]; });
    }
    add(steps, "stress_correction", "MPa",
        [](Step step) { return vonMises(step.stress) - vonMises(step.stress - step.correction); });
  }
  add(steps, "grain_stress_error", "1", &StepResult::grainStressError);
  return columns;
}

void writeCurve(const std::vector<CurveColumn>& columns, AtomicFile& csv, Hdf5File& archive) {
  csv.write([&](std::ostream& stream) {
    const auto after = [&](const CurveColumn& column) { return &column == &columns.back() ? '\n' : ','; };
    for (const CurveColumn& column : columns) stream << column.name << after(column);
    for (std::size_t row = 0; row < columns[0].values.size(); ++row) {
      for (const CurveColumn& column : columns) stream << fmt::to_string(column.values[row]) << after(column);
    }
  });
  for (const auto& [name, units, values] : columns) {
    archive.write<double>("curve/" + name, {std::ssize(values)}, values);
    archive.setText("curve/" + name, "units", units);
  }
}

void writeFields(const VoxelIntegrator& integrator, const std::filesystem::path& path,
                 std::optional<VtiWriter>& image, Hdf5File& archive) {
  const Microstructure& grid = integrator.microstructure();
  const Vector3<double> sides = integrator.sides();
  const Vector3<double> cells = cast<double>(grid.cells);
  image.emplace(path,
                GridGeometry{grid.cells, {sides[0] / cells[0], sides[1] / cells[1], sides[2] / cells[2]}});
  image->add<std::int32_t>("material", grid.values);
  archive.write<std::int32_t>("fields/material", {grid.cells[2], grid.cells[1], grid.cells[0]}, grid.values);
  if (grid.pore) archive.setNumber("fields/material", "pore", *grid.pore);
  archive.write<double>("box/sides", {3}, sides.values);
  archive.setText("box/sides", "units", "m");
  integrator.visitFields([&](const VoxelField& field) {
    image->add<float>(field.name, field.values, field.components);
    Hdf5File::Shape shape{grid.cells[2], grid.cells[1], grid.cells[0]};
    if (field.components > 1) shape.push_back(field.components);
    archive.write<float>("fields/" + field.name, shape, field.values);
    archive.setText("fields/" + field.name, "units", field.units);
  });
}

void writeGrains(const ExecutionContext& context, const Integrator& integrator, std::int64_t count,
                 AtomicFile& csv, Hdf5File& archive) {
  const std::string anglesName = "phases/0/texture/euler";
  const std::string weightsName = "phases/0/texture/weight";
  archive.createDataset<double>(anglesName, {count, 3});
  archive.setText(anglesName, "units", "degree");
  archive.setText(anglesName, "convention", "Bunge phi1, Phi, phi2");
  archive.createDataset<double>(weightsName, {count});
  archive.setText(weightsName, "units", "1");
  csv.write([&](std::ostream& stream) {
    stream << textureCsvHeader;
    for (std::int64_t first = 0; first < count && stream; first += mostGrainsWritten) {
      const auto orientations = integrator.orientations(0, first, std::min(mostGrainsWritten, count - first));
      std::vector<EulerAngles<double>> degrees(orientations.size());
      const std::vector<double> weights = integrator.weights(0, first, std::ssize(orientations));
#pragma omp parallel for num_threads(context.threadCount())
      for (std::int64_t at = 0; at < std::ssize(orientations); ++at) {
        degrees[at] = (1 / degree) * toEuler(orientations[at]);
      }
      writeTextureRows(stream, degrees, weights, ',');
      archive.writeRows<double>(anglesName, first,
                                {reinterpret_cast<const double*>(degrees.data()), 3 * degrees.size()});
      archive.writeRows<double>(weightsName, first, weights);
    }
  });
}

void writePoleFigures(const Integrator& integrator, Hdf5File& archive) {
  for (const PoleFigure& figure : integrator.poleFigures(0)) {
    const std::string group = "phases/0/pole_figures/" + figure.plane;
    archive.write<double>(group + "/weight", {PoleFigure::cells, PoleFigure::cells}, figure.weight);
    archive.write<double>(group + "/area", {PoleFigure::cells, PoleFigure::cells}, figure.area);
    archive.setText(group, "projection",
                    "equal area about z; [y][x] over [-1, 1]; weight / area is in multiples of random");
  }
}

std::string summaryText(const ExecutionContext& context, const Case& problem, const VoxelIntegrator* voxel,
                        const RunSummary& run) {
  rusage usage{};
  if (getrusage(RUSAGE_SELF, &usage) != 0) throw Error("cannot read this process's use of memory");
  const std::int64_t peak = memoryUse(context.device).peak;
  nlohmann::ordered_json json{
      {"format_version", formatVersion},
      {"hpp_version", version},
      {"device", name(context.device)},
      {"device_name", context.describe()},
      {"instruction_set", name(context.instructionSet)},
      {"threads", context.threadCount()},
      {"ranks", 1},
      {"material", problem.material.name},
      {"model", voxel != nullptr ? "fft" : "taylor"},
      {"evaluator", name(run.evaluator)},
      {"precision", name(run.precision)},
      {"terms", run.terms},
      {"audit", run.audit},
      {"grains", run.grains},
      {"dropped_points", run.droppedPoints},
      {"steps", run.steps},
      {"resumed_steps", run.resumedSteps},
      {"solve_seconds", run.solveSeconds},
      {"grain_steps_per_second", run.grainStepsPerSecond()},
      {"peak_memory_bytes", peak},
      {"bytes_per_grain", static_cast<double>(peak) / static_cast<double>(run.grains)},
      {"peak_resident_bytes", std::int64_t{usage.ru_maxrss} * 1024}};
  if (voxel != nullptr) {
    const StageSeconds seconds = voxel->seconds();
    json["stage_seconds"] = {
        {"mechanics", seconds.mechanics}, {"heat", seconds.heat}, {"fluid", seconds.flow}};
  }
  if (!run.failure.empty()) json["failure"] = run.failure;
  return json.dump(2) + "\n";
}

}  // namespace

void writeResults(const ExecutionContext& context, const Case& problem, const Integrator& integrator,
                  const RunSummary& summary, const std::filesystem::path& folder) {
  const auto* voxel = dynamic_cast<const VoxelIntegrator*>(&integrator);
  AtomicFile archiveFile(folder / ResultFiles::archive);
  Hdf5File archive(archiveFile.temporaryPath(), Hdf5File::Mode::Create);
  archive.setFormat("hpp result", formatVersion);
  archive.setText("/", "case", problem.text);
  archive.setText("phases/0", "material", problem.material.name);
  archive.setText("phases/0", "flow_rule", problem.material.flowRule());
  archive.setNumber("phases/0", "fraction", 1.0);

  AtomicFile curve(folder / ResultFiles::curve);
  writeCurve(curveColumns(problem, integrator, voxel), curve, archive);
  std::optional<AtomicFile> texture;
  if (problem.writeTexture.value_or(summary.grains <= mostGrainsWritten)) {
    writeGrains(context, integrator, summary.grains, texture.emplace(folder / ResultFiles::texture), archive);
  }
  writePoleFigures(integrator, archive);
  std::optional<VtiWriter> fields;
  if (voxel != nullptr) writeFields(*voxel, folder / ResultFiles::fields, fields, archive);
  const std::string json = summaryText(context, problem, voxel, summary);
  archive.setText("/", "summary", json);
  archive.close();
  AtomicFile summaryFile(folder / ResultFiles::summary);
  summaryFile.write([&](std::ostream& stream) { stream << json; });

  archiveFile.commit();
  curve.commit();
  const auto commitOrClear = [&](auto& file, const char* name) {
    if (file) {
      file->commit();
    } else {
      std::filesystem::remove(folder / name);  // An earlier run's would pass for this one's.
    }
  };
  commitOrClear(texture, ResultFiles::texture);
  commitOrClear(fields, ResultFiles::fields);
  summaryFile.commit();
}

}  // namespace hpp::detail
