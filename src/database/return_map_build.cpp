#include "database/return_map_build.hpp"

#include <fmt/format.h>

#include <array>

#include "core/ranks.hpp"
#include "database/broadcast.hpp"
#include "database/provenance.hpp"
#include "database/return_map_chart.hpp"
#include "hpp/core/memory.hpp"
#include "hpp/database/return_map.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp::detail::inline database {
namespace {

constexpr int datasets = CrystalDatabase::datasets;

/// The drives of randomly oriented crystals, under stretchings of every shape.
std::vector<SpringDrive> randomDrives(std::int64_t count, double softness) {
  std::vector<SpringDrive> drives;
  for (std::int64_t id = 0; id < count; ++id) {
    const Quaternion<double> orientation = randomOrientation(0, id, RandomPurpose::DatabaseCheck);
    const double theta = pi / 3 * toUniform(randomBits(0, RandomPurpose::DatabaseCheck, id, 1)[0]);
    drives.push_back({rotated(rotationMatrix(orientation), unitStretching(theta)), softness});
  }
  return drives;
}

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
  // A bounded axis' nodes are pi / 2 times sparser in its middle than on average, which this makes up for.
  const double crowding = 1.5;
  const auto pointsFor = [](double cells) { return static_cast<int>(std::ceil(cells - 1e-6)) + 1; };
  std::vector<SpectralAxis> axes{SpectralAxis::bounded(pointsFor(grid * 0.5), 0, 1)};
  for (int axis = 1; axis < returnMapRank - 1; ++axis) {
    const double limit = chart.limits()[axis];
    axes.push_back(SpectralAxis::bounded(pointsFor(crowding * grid * limit / (2 * pi)), 0, limit));
  }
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
      const double softness = infinite ? INFINITY : chart.softnessScale * share / (1 - share);
      for (SpringDrive& entry : drives) entry.softness = softness;
      const std::vector<CrystalResponse<double>> responses = returnMapResponses(context, material, drives);
      for (std::size_t node = 0; node < drives.size(); ++node) {
        const auto& [stress, spin, slip] = responses[node];
        const Deviator<double> scaled =
            infinite ? drives[node].drive : (softness + chart.softnessScale) * stress;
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

/// Sums of squares of stress, spin and slip.
Vector3<double> squares(const CrystalResponse<double>& a, const CrystalResponse<double>& b = {}) {
  return {dot(a.stress - b.stress, a.stress - b.stress), dot(a.spin - b.spin, a.spin - b.spin),
          (a.slip - b.slip) * (a.slip - b.slip)};
}

}  // namespace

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

  const auto stage = [&](double start, double share) -> Progress {
    return [&progress, start, share](double fraction) {
      if (progress) progress(std::min(start + share * fraction, 1.0));
    };
  };
  constexpr double solveShare = 0.25;
  const std::vector<float> solved = solveNodes(context, material, chart, axes, stage(0, solveShare));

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
                               stage(solveShare + share * first, share * width))));
    }
    return CrystalDatabase(std::move(contents));
  });
}

std::vector<DatabaseError> checkReturnMap(const ExecutionContext& context, const CrystalDatabase& database,
                                          std::int64_t samples) {
  constexpr std::array softnesses{0.0, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 1.0, 4.0};
  std::vector<SpringDrive> drives;
  for (const double softness : softnesses) {
    const std::vector<SpringDrive> more = randomDrives(samples, softness);
    drives.insert(drives.end(), more.begin(), more.end());
  }
  const auto exact = returnMapResponses(context, database.material(), drives);
  // Spin and slip vanish with growing softness, so their errors are set against those of a rigid drive.
  Vector3<double> rigid{};
  for (std::int64_t at = 0; at < samples; ++at) rigid = rigid + squares(exact[at]);

  std::vector<DatabaseError> errors;
  for (const Evaluator evaluator : {Evaluator::Series, Evaluator::Table}) {
    const auto approximate =
        returnMapResponses(context, database.material(), drives, evaluator, Precision::Single, database);
    for (std::int64_t first = 0; first < std::ssize(drives); first += samples) {
      Vector3<double> error{};
      double size = 0;
      double along = 0;
      for (std::int64_t at = first; at < first + samples; ++at) {
        error = error + squares(approximate[at], exact[at]);
        size += dot(exact[at].stress, exact[at].stress);
        along += dot(approximate[at].stress, exact[at].stress);
      }
      // A linear cubic crystal has no spin at all, so a thousandth of the slip stands in for it.
      const double spinSize = std::max(rigid[1], 1e-6 * rigid[2]);
      errors.push_back({.terms = database.terms(),
                        .stress = std::sqrt(error[0] / size),
                        .spin = std::sqrt(error[1] / spinSize),
                        .slip = std::sqrt(error[2] / rigid[2]),
                        .softness = drives[first].softness,
                        .throughTable = evaluator == Evaluator::Table,
                        .bias = along / size - 1});
    }
  }
  return errors;
}

}  // namespace hpp::detail::inline database
