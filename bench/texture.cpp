// Each analysis of a stored texture, in grains a second.
#include <fmt/format.h>

#include "hpp/taylor/factors.hpp"
#include "hpp/texture/components.hpp"
#include "hpp/texture/odf.hpp"
#include "hpp/texture/projections.hpp"
#include "hpp/texture/statistics.hpp"
#include "hpp/texture/uniform_grid.hpp"
#include "support.hpp"

namespace {

using namespace hpp;

constexpr std::int64_t grains = 1 << 20;
constexpr Lattice fcc = Lattice::Fcc;

/// Like that of a rolled sheet.
Texture rolledTexture() {
  const TextureComponent components[] = {{idealOrientation(fcc, 0, "beta fibre"), 0.6, 7 * degree},
                                         {idealOrientation(fcc, 0, "cube"), 0.1, 7 * degree}};
  return sampleComponents(components, grains, 1);
}

void add(const std::string& label, const std::function<void()>& work) {
  benchmark::RegisterBenchmark(label.c_str(),
                               [work](benchmark::State& state) {
                                 while (state.KeepRunning()) work();
                                 state.SetItemsProcessed(grains * state.iterations());
                               })
      ->Unit(benchmark::kMillisecond)
      ->MeasureProcessCPUTime()
      ->UseRealTime();
}

void addAnalyses(const ExecutionContext& context, const Texture& texture) {
  const std::string prefix = fmt::format("{}/", name(context.device));
  add(prefix + "pole_figures", [=] { poleFigures(context, texture, fcc, 0); });
  add(prefix + "inverse_pole_figure", [=] { inversePoleFigure(context, texture, fcc, {0, 0, 1}); });
  add(prefix + "volume_fractions", [=] { volumeFractions(context, texture, fcc, standardComponents(fcc)); });
  add(prefix + "mean_orientation", [=] { meanOrientation(context, texture, fcc); });
  for (const int order : {16, 32, 64, 128}) {
    add(fmt::format("{}harmonics/{}", prefix, order),
        [=] { harmonicCoefficients(context, texture, fcc, order); });
  }
  for (const char* preset : {"copper", "alpha_iron", "magnesium"}) {
    add(prefix + "taylor_factors/" + preset, [=] {
      taylorFactors(context, materialPreset(preset), texture, {{{1, 0, 0}, {}, {}}});
    });
  }
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const Texture texture = rolledTexture();
  const ExecutionContext oneThread = makeContext("cpu", 1);
  addAnalyses(oneThread, texture);
  if (cudaAvailable()) addAnalyses(makeContext("cuda"), texture);
  add("cpu/sample_components", rolledTexture);
  add("cpu/sample_harmonics/32",
      [oneThread, coefficients = harmonicCoefficients(oneThread, texture, fcc, 32)] {
        sampleHarmonics(oneThread, coefficients, fcc, grains, 1);
      });
  add("cpu/uniform_grid", [] { uniformGrid(grains, fcc); });
  benchmark::RunSpecifiedBenchmarks();
}
