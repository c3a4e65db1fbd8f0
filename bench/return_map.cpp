// The return-map database of each lattice: its build, its table's expansion, and lookups against exact
// solves.
#include <fmt/format.h>

#include <cstdio>
#include <map>
#include <random>

#include "database/return_map_kernels.hpp"
#include "database/return_map_model.hpp"
#include "support.hpp"

using namespace hpp;

namespace {

/// The build's benchmark leaves its database here, so that the others need not repeat it.
std::map<std::string, CrystalDatabase> built;

CrystalDatabase build(const ExecutionContext& context, const std::string& preset) {
  return CrystalDatabase::build(context, materialPreset(preset), DatabaseSettings::forReturnMap());
}

const CrystalDatabase& databaseOf(const ExecutionContext& context, const std::string& preset) {
  if (!built.contains(preset)) built.emplace(preset, build(context, preset));
  return built.at(preset);
}

void timeBuild(benchmark::State& state, const ExecutionContext& context, const std::string& preset) {
  resetPeakMemory(context.device);
  while (state.KeepRunning())
    state.SetIterationTime(bench::seconds([&] { built.insert_or_assign(preset, build(context, preset)); }));
  state.counters["bytes"] = static_cast<double>(memoryUse(context.device).peak);
  state.SetLabel(context.describe());
}

void timeExpansion(benchmark::State& state, const ExecutionContext& context, const std::string& preset) {
  const CrystalDatabase& database = databaseOf(context, preset);
  while (state.KeepRunning()) {
    state.SetIterationTime(bench::seconds(
        [&] { const detail::ReturnMapModel<float> model(context, Evaluator::Table, database); }));
  }
}

/// Two sets of random drives, in no order, at the softnesses that a grid reads. They are 2% apart, as a
/// cell's drives are from one iteration to the next.
std::array<Buffer<float>, 2> drivesInTurn(const ExecutionContext& context, double softnessScale,
                                          std::int64_t count) {
  std::mt19937 generator(1);
  std::normal_distribution<float> normal;
  const auto direction = [&] {
    Deviator<float> drive{};
    for (float& value : drive.values) value = normal(generator);
    return normalized(drive);
  };
  std::array<std::vector<float>, 2> rows{std::vector<float>(6 * count), std::vector<float>(6 * count)};
  for (std::int64_t at = 0; at < count; ++at) {
    Deviator<float> drive = direction();
    const double softness = softnessScale * std::uniform_real_distribution<>(0.4, 1.9)(generator);
    for (std::vector<float>& set : rows) {
      drive = normalized(drive + 0.02F * direction());
      for (int i = 0; i < 5; ++i) set[i * count + at] = drive[i];
      set[5 * count + at] = static_cast<float>(softness);
    }
  }
  return {Buffer<float>(context, rows[0]), Buffer<float>(context, rows[1])};
}

/// In single precision. Each exact solve starts from the stress of the pass before.
void timeLookups(benchmark::State& state, const ExecutionContext& context, const std::string& preset,
                 Evaluator evaluator, std::int64_t count) {
  const CrystalDatabase& database = databaseOf(context, preset);
  const std::int64_t lookups = context.onGpu() ? 160'000'000 : 4'000'000;
  const std::int64_t passes = evaluator == Evaluator::Series ? 1 : lookups / count;
  const std::array<Buffer<float>, 2> inputs = drivesInTurn(context, database.softnessScale(), count);
  Buffer<float> responses(context.device, 9 * count);
  responses.zero(context);
  const auto time = [&](auto body) {
    const auto run = [&](int pass) {
      body.inputs = inputs[pass % 2].data();
      detail::forEachLanes(context, count, body);
      context.synchronize();
    };
    run(1);
    while (state.KeepRunning()) {
      state.SetIterationTime(bench::seconds([&] {
        for (int pass = 0; pass < passes; ++pass) run(pass);
      }));
    }
  };
  if (evaluator == Evaluator::Exact) {
    time(detail::SolveReturnMap<float>::of(database.material(), nullptr, responses.data(), count));
  } else {
    const detail::ReturnMapModel<float> model(context, evaluator, database);
    const auto read = [&]<class Reader>(const Reader& reader) {
      time(detail::ReadReturnMap<Reader>{reader, nullptr, responses.data(), count});
    };
    std::visit(read, model.reader());
  }
  state.SetItemsProcessed(state.iterations() * passes * count);
  state.SetLabel(context.describe());
}

template <class... Arguments>
void add(const std::string& name, const Arguments&... arguments) {
  benchmark::RegisterBenchmark(name.c_str(), arguments...)
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
}

void addAll(const std::string& place, const ExecutionContext& context) {
  for (const std::string preset : {"copper", "alpha_iron", "magnesium"}) {
    add(fmt::format("{}/{}/build", place, preset), timeBuild, context, preset);
    add(fmt::format("{}/{}/expand", place, preset), timeExpansion, context, preset);
    const auto addLookups = [&](Evaluator evaluator, std::int64_t count) {
      add(fmt::format("{}/{}/{}/{}", place, preset, name(evaluator), count), timeLookups, context, preset,
          evaluator, count);
    };
    // A large grid's own arrays push the table out of a CPU's cache.
    for (const int count : context.onGpu() ? std::vector{8'000'000} : std::vector{4000, 32'000, 1'000'000}) {
      addLookups(Evaluator::Table, count);
      addLookups(Evaluator::Exact, count);
    }
    addLookups(Evaluator::Series, context.onGpu() ? 500'000 : 2000);
  }
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  try {
    addAll("cpu", makeContext("cpu"));
    if (cudaAvailable()) addAll("gpu", makeContext("cuda"));
    benchmark::RunSpecifiedBenchmarks();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  return 0;
}
