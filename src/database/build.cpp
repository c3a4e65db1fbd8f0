// Builds a crystal database from exact solves.
#include <fmt/format.h>

#include "core/for_each.hpp"
#include "core/ranks.hpp"
#include "database/broadcast.hpp"
#include "database/progress_stage.hpp"
#include "database/provenance.hpp"
#include "database/response_model.hpp"
#include "database/return_map_build.hpp"
#include "database/sampling.hpp"

namespace hpp {
namespace {

constexpr int datasets = CrystalDatabase::datasets;

/// [function][orientation][theta], on the first rank. The ranks share out the orientations.
std::vector<float> solveGrid(const ExecutionContext& context, const Material& material,
                             const detail::SolvedGrid& grid, double phi2Period, const Progress& progress) {
  const double spacing = 2 * pi / grid.turn;
  std::vector<Quaternion<double>> orientations;
  for (int phi1 = 0; phi1 < grid.phi1Count(); ++phi1) {
    for (int tilt = 0; tilt < grid.tiltCount(); ++tilt) {
      for (int phi2 = 0; phi2 < grid.phi2Count(); ++phi2) {
        orientations.push_back(
            fromEuler<double>({phi1 * spacing, tilt * spacing, phi2 * phi2Period / grid.period}));
      }
    }
  }
  const int thetas = grid.turn / 2;
  const std::size_t perFunction = orientations.size() * thetas;
  std::vector<float> values(context.rank() == 0 ? datasets * perFunction : 0);
  // Whole SIMD batches, so that no bit depends on the number of ranks.
  constexpr std::int64_t batch = detail::mostLanes;
  const detail::Share batches = detail::shareOf(context, (std::ssize(orientations) + batch - 1) / batch);
  orientations.resize(std::min(batches.end() * batch, std::ssize(orientations)));
  orientations.erase(orientations.begin(),
                     orientations.begin() + std::min(batches.first * batch, std::ssize(orientations)));
  detail::ResponseModel<double> model(context, material, Evaluator::Exact, {});
  for (int theta = 0; theta < thetas; ++theta) {
    model.setTheta(theta * spacing);
    std::vector<CrystalResponse<double>> responses;
    detail::failTogether(context, [&] { responses = model.respond(orientations); });
    responses = detail::gatherToFirst(context, std::move(responses));
#pragma omp parallel for num_threads(context.threadCount())
    for (int function = 0; function < datasets; ++function) {
      for (std::size_t at = 0; at < responses.size(); ++at) {
        const auto& [stress, spin, slip] = responses[at];
        values[function * perFunction + at * thetas + theta] =
            static_cast<float>(function < 5   ? stress[function]
                               : function < 8 ? spin[function - 5]
                                              : slip);
      }
    }
    progress((theta + 1.0) / thetas);
  }
  return values;
}

}  // namespace

CrystalDatabase CrystalDatabase::build(const ExecutionContext& context, const Material& material,
                                       const DatabaseSettings& settings, const Progress& progress) {
  material.requireProportional("a database");
  settings.validate();
  if (settings.returnMap) return detail::buildReturnMap(context, material, settings, progress);
  const int fold = material.lattice == Lattice::Hcp ? 6 : 4;
  const detail::SolvedGrid grid{settings.grid, (settings.grid + fold - 1) / fold};
  const std::vector<SpectralAxis> axes{{grid.turn}, {grid.turn}, {grid.period, 2 * pi / fold}, {grid.turn}};
  const std::int64_t rows = std::int64_t{grid.turn} * grid.turn * grid.period;
  const int width = settings.perDataset ? 1 : datasets;
  detail::onFirstRank(context, [&] {
    requireMemory(context.device, sizeof(float) * (width + 1.5) * static_cast<double>(rows * grid.turn),
                  fmt::format("a database on a grid of {}", grid.turn));
  });

  constexpr double solveShare = 0.25;
  const Buffer<float> solved(
      context, solveGrid(context, material, grid, axes[2].period, detail::stageOf(progress, 0, solveShare)));

  return *detail::databaseFromFirstRank(context, [&] {
    SpectralContents<double> contents{{}, detail::datasetNames(), detail::describeBuild(material, settings)};
    for (int first = 0; first < datasets; first += width) {
      const Sampler<float> unfold = [&](int offset, float* samples) {
        const int function = first + offset;
        detail::forEach(context, rows,
                        detail::UnfoldSamples{grid, function,
                                              solved.data() + solved.size() / datasets * function, samples});
      };
      const double share = (1 - solveShare) / datasets;
      contents.series.push_back(
          cast<double>(analyse(context, axes, width, unfold, {.maxTerms = settings.terms, .mirrorSets = true},
                               detail::stageOf(progress, solveShare + share * first, share * width))));
    }
    return CrystalDatabase(std::move(contents));
  });
}

}  // namespace hpp
