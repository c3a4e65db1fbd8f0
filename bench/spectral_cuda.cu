// GET_IDFT_REAL alone, on copper's four-dimensional database.
#include "hpp/spectral/tensor_cores.cuh"
#include "support.hpp"

namespace {

using namespace hpp;

template <class T, class Database = SpectralDatabaseUnifiedCUDA<T, 4, 9>>
void unifiedSum(benchmark::State& state) {
  if (!cudaAvailable()) return state.SkipWithError("no GPU");
  const ExecutionContext context = makeContext("cuda");
  static const auto series =
      CrystalDatabase::build(context, materialPreset("copper"), {120, 8192}).contents().series[0];
  const SpectralDatabaseUnified<double, 4, 9> reference({{series}});
  const Database database(SpectralDatabaseUnified<T, 4, 9>({{cast<T>(series)}}));
  std::vector<Vector<T, 4>> positions(state.range(0));
  for (std::size_t at = 0; at < positions.size(); ++at) {
    const RandomBits bits = philox({static_cast<std::uint32_t>(at)}, 1);
    for (int axis = 0; axis < 4; ++axis) positions[at][axis] = static_cast<T>(2 * pi * toUniform(bits[axis]));
  }
  const Buffer<Vector<T, 4>> input(context, positions);
  Buffer<T> output(Device::Cuda, 9 * input.size());
  const auto launch = [&] {
    database.getIDFTReal(input.data(), input.size(), output.data());
    context.synchronize();
  };
  launch();
  while (state.KeepRunning()) state.SetIterationTime(bench::seconds(launch));

  constexpr int checked = 2048;
  const std::vector<T> values = output.toHost(context, 9 * checked);
  double worst = 0;
  for (int at = 0; at < checked; ++at) {
    const Vector<double, 9> expected = reference.getIDFTReal(cast<double>(positions[at]));
    for (int p = 0; p < 9; ++p) worst = std::max(worst, std::abs(values[at * 9 + p] - expected[p]));
  }
  state.counters["worst_error"] = worst;
  state.counters["terms"] = {static_cast<double>(input.size() * database.terms()),
                             benchmark::Counter::kIsIterationInvariantRate};
  state.SetLabel(context.describe());
}
BENCHMARK(unifiedSum<float>)->Arg(1 << 23)->UseManualTime()->Iterations(5)->Unit(benchmark::kMillisecond);
BENCHMARK_TEMPLATE(unifiedSum, float, SpectralDatabaseTensorCUDA<4, 9>)
    ->Name("unifiedSum<tensor>")
    ->Arg(1 << 23)
    ->UseManualTime()
    ->Iterations(5)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(unifiedSum<double>)->Arg(1 << 21)->UseManualTime()->Iterations(5)->Unit(benchmark::kMillisecond);

}  // namespace
