#include "database/return_map_build.hpp"

#include <fmt/format.h>

#include <array>

#include "core/ranks.hpp"
#include "database/broadcast.hpp"
#include "database/progress_stage.hpp"
#include "database/provenance.hpp"
#include "database/return_map_chart.hpp"
#include "hpp/core/memory.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp::detail::inline database {
namespace {

constexpr int datasets = CrystalDatabase::datasets;

/// The softness at which a grid's iteration mostly reads the database, which becomes the middle of its axis.
/// It is rounded, so that every machine finds the same.
double softnessScaleOf(const ExecutionContext& context, const Material& material) {
  const double springShare = 0.7;  // Of the drive, under the mean stress of a rigid crystal.
  constexpr int samples = 256;
  double sum = 0;
  for (const auto& response : returnMapResponses(context.host(), material, randomDrives(samples, 0)))
    sum += norm(response.stress);
  return std::stod(fmt::format("{:.1e}", springShare * samples / sum));
}

std::vector<SpectralAxis> axesOf(const ReturnMapChart<double>& chart, int grid) {
  // The bounded axes' cells, for every 32 nodes of the full turn. These are about as fine as that in each
  // axis' middle, and leave each with a like share of the error.
  const std::array cells = chart.hexagonal ? std::array{16, 12, 8, 3} : std::array{16, 12, 6, 4};
  std::vector<SpectralAxis> axes;
  axes.reserve(returnMapRank);
  for (int axis = 0; axis < returnMapRank - 1; ++axis)
    axes.push_back(SpectralAxis::bounded((cells[axis] * grid + 31) / 32 + 1, 0, chart.limits()[axis]));
  axes.push_back({grid});
  return axes;
}

/// The drives at the nodes of the four angles, in row-major order.
std::vector<SpringDrive> drivesAtNodes(const ReturnMapChart<double>& chart,
                                       const std::vector<SpectralAxis>& axes) {
  int count = 1;
  for (int axis = 1; axis < returnMapRank; ++axis) count *= axes[axis].points;
  std::vector<SpringDrive> drives(count);
  for (int node = 0; node < count; ++node) {
    ChartPoint<double> point{};
    for (int axis = returnMapRank - 1, rest = node; axis > 0; rest /= axes[axis--].points)
      point[axis] = axes[axis].node(rest % axes[axis].points);
    drives[node].drive = chart.driveAt(point);
  }
  return drives;
}

/// [softness][function][angles], on the first rank. The ranks share out whole softnesses, so no bit depends
/// on their number.
std::vector<float> solveNodes(const ExecutionContext& context, const Material& material,
                              const ReturnMapChart<double>& chart, const std::vector<SpectralAxis>& axes,
                              const Progress& progress) {
  std::vector<SpringDrive> drives = drivesAtNodes(chart, axes);
  const Share slices = shareOf(context, axes[0].points);
  std::vector<float> values(slices.count * datasets * drives.size());
  failTogether(context, [&] {
    for (std::int64_t slice = 0; slice < slices.count; ++slice) {
      const double share = axes[0].node(static_cast<int>(slices.first + slice));
      const bool infinite = slices.first + slice + 1 == axes[0].points;
      const double softness = infinite ? INFINITY : chart.softnessScale * std::sqrt(share / (1 - share));
      for (SpringDrive& entry : drives) entry.softness = softness;
      const std::vector<CrystalResponse<double>> responses = returnMapResponses(context, material, drives);
      for (std::size_t node = 0; node < drives.size(); ++node) {
        const auto& [stress, spin, slip] = responses[node];
        const Deviator<double> scaled =
            infinite ? drives[node].drive : std::hypot(softness, chart.softnessScale) * stress;
        for (int function = 0; function < datasets; ++function) {
          values[(slice * datasets + function) * drives.size() + node] =
              static_cast<float>(function < 5   ? scaled[function]
                                 : function < 8 ? spin[function - 5]
                                                : slip);
        }
      }
      progress(static_cast<double>(slice + 1) / static_cast<double>(slices.count));
    }
  });
  return gatherToFirst(context, std::move(values));
}

}  // namespace

std::vector<SpringDrive> randomDrives(std::int64_t count, double softness) {
  std::vector<SpringDrive> drives;
  for (std::int64_t id = 0; id < count; ++id) {
    const Quaternion<double> orientation = randomOrientation(0, id, RandomPurpose::DatabaseCheck);
    const double theta = pi / 3 * toUniform(randomBits(0, RandomPurpose::DatabaseCheck, id, 1)[0]);
    drives.push_back({rotated(rotationMatrix(orientation), unitStretching(theta)), softness});
  }
  return drives;
}

CrystalDatabase buildReturnMap(const ExecutionContext& context, const Material& material,
                               const DatabaseSettings& settings, const Progress& progress) {
  ReturnMapChart<double> chart{material.lattice == Lattice::Hcp, 0};
  const std::vector<SpectralAxis> axes = axesOf(chart, settings.grid);
  const int width = settings.perDataset ? 1 : datasets;
  double nodes = 1;
  double nodesInTurn = 1;
  for (const SpectralAxis& axis : axes) {
    nodes *= axis.points;
    nodesInTurn *= axis.pointsInTurn();
  }
  onFirstRank(context, [&] {
    const std::string what = fmt::format("a return-map database on a grid of {}", settings.grid);
    requireMemory(Device::Cpu, sizeof(float) * datasets * nodes, what);
    requireMemory(context.device, sizeof(float) * ((width + 2) * nodesInTurn + datasets * nodes), what);
  });
  failTogether(context, [&] { chart.softnessScale = softnessScaleOf(context, material); });

  constexpr double solveShare = 0.25;
  const std::vector<float> solved =
      solveNodes(context, material, chart, axes, stageOf(progress, 0, solveShare));

  return *databaseFromFirstRank(context, [&] {
    SpectralContents<double> contents{
        {}, returnMapDatasetNames(), describeReturnMap(material, settings, chart.softnessScale)};
    const std::size_t perSlice = solved.size() / datasets / axes[0].points;
    for (int first = 0; first < datasets; first += width) {
      const Sampler<float> copy = [&](int offset, float* samples) {
        for (int slice = 0; slice < axes[0].points; ++slice) {
          copyBytes(context, samples + slice * perSlice,
                    &solved[(slice * datasets + first + offset) * perSlice], perSlice * sizeof(float));
        }
      };
      const double share = (1 - solveShare) / datasets;
      contents.series.push_back(
          cast<double>(analyse(context, axes, width, copy, {.maxTerms = settings.terms, .mirrorSets = true},
                               stageOf(progress, solveShare + share * first, share * width))));
    }
    return CrystalDatabase(std::move(contents));
  });
}

}  // namespace hpp::detail::inline database
