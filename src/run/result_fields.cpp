#include "run/result_fields.hpp"

#include "core/split.hpp"

namespace hpp::detail::inline run {
namespace {

/// Takes a run of z planes and their values.
template <class T>
using PlaneSink = std::function<void(const Share&, const std::vector<T>&)>;

void streamField(const ExecutionContext& context, const Cell& cells, const VoxelField& field,
                 const PlaneSink<float>& sink) {
  if (context.rankCount() == 1) return sink({0, cells[2]}, field.values);
  const std::int64_t perPlane = cells[0] * cells[1] * field.components;
  streamToFirst(
      context, {shareOf(context, cells[2]), cells[2]}, itemsPerPiece(perPlane * sizeof(float)),
      [&](const Share& planes) { return itemsOf(field.values, planes, perPlane); }, sink);
}

/// Counts the phases from 1, and gives a pore 0.
void streamPhases(const Microstructure& grid, const PlaneSink<std::int32_t>& sink) {
  const std::int64_t perPlane = grid.cells[0] * grid.cells[1];
  forEachPiece({0, grid.cells[2]}, itemsPerPiece(perPlane * sizeof(std::int32_t)), [&](const Share& planes) {
    std::vector<std::int32_t> phases(planes.count * perPlane);
    for (std::int64_t at = 0; at < std::ssize(phases); ++at)
      phases[at] = grid.phaseOfCell(planes.first * perPlane + at) + 1;
    sink(planes, phases);
  });
}

template <class T>
void writeField(const Cell& cells, const std::string& name, int components, VtiWriter& image,
                Hdf5File* archive, const std::function<void(const PlaneSink<T>&)>& stream) {
  Hdf5File::Shape shape{cells[2], cells[1], cells[0]};
  if (components > 1) shape.push_back(components);
  if (archive != nullptr) archive->createDataset<T>("fields/" + name, shape);
  image.addInParts<T>(name, components, [&](const VtiWriter::Append<T>& append) {
    stream([&](const Share& planes, const std::vector<T>& values) {
      append(values);
      if (archive != nullptr) archive->writeRows<T>("fields/" + name, planes.first, values);
    });
  });
}

}  // namespace

void writeFields(const ExecutionContext& context, const VoxelIntegrator& integrator,
                 const std::filesystem::path& path, std::optional<VtiWriter>& image, Hdf5File* archive) {
  const Microstructure& grid = integrator.microstructure();
  const Vector3<double> sides = integrator.sides();
  const Vector3<double> cells = cast<double>(grid.cells);
  image.emplace(path,
                GridGeometry{grid.cells, {sides[0] / cells[0], sides[1] / cells[1], sides[2] / cells[2]}});
  image->add<std::int32_t>("material", grid.values);
  if (archive != nullptr)
    archive->write<std::int32_t>("fields/material", {grid.cells[2], grid.cells[1], grid.cells[0]},
                                 grid.values);
  if (grid.pore && archive != nullptr) archive->setNumber("fields/material", "pore", *grid.pore);
  if (grid.phases.size() > 1 && *std::max_element(grid.phases.begin(), grid.phases.end()) > 0) {
    writeField<std::int32_t>(grid.cells, "phase", 1, *image, archive,
                             [&](const PlaneSink<std::int32_t>& sink) { streamPhases(grid, sink); });
  }
  if (archive != nullptr) archive->write<double>("box/sides", {3}, sides.values);
  if (archive != nullptr) archive->setText("box/sides", "units", "m");
  integrator.visitFields([&](const VoxelField& field) {
    writeField<float>(grid.cells, field.name, field.components, *image, archive,
                      [&](const PlaneSink<float>& sink) { streamField(context, grid.cells, field, sink); });
    if (archive != nullptr) archive->setText("fields/" + field.name, "units", field.units);
  });
}

void sendFields(const ExecutionContext& context, const VoxelIntegrator& integrator) {
  integrator.visitFields(
      [&](const VoxelField& field) { streamField(context, integrator.microstructure().cells, field, {}); });
}

}  // namespace hpp::detail::inline run
