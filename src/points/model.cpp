#include "points/model.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "core/constants.hpp"
#include "core/quaternion_of_matrix.hpp"
#include "database/theta_tables.hpp"
#include "hpp/core/config.hpp"
#include "hpp/database/evaluator.hpp"

namespace hpp::detail::inline points {

struct PointTable {
  PointTable(const ExecutionContext& context, const CrystalDatabase& source)
      : database(source),
        zone(context, source.material().lattice),
        law{zone.view(), fillThetaTables(context, source.material().lattice,
                                         cast<float>(unite<double>(source.contents().series)), nodes)} {}

  CrystalDatabase database;  ///< Keeps the address by which the table is found.
  ZoneStorage<float> zone;
  Buffer<TableNode<float>> nodes;
  DatabaseLaw<TableReader<float>> law;
};

namespace {

/// On the CPU a table takes seconds to fill, so the living models of one database share it.
std::shared_ptr<const PointTable> tableOf(const ExecutionContext& context, const CrystalDatabase& database) {
  if (context.onGpu()) return std::make_shared<PointTable>(context, database);
  static std::mutex mutex;
  static std::map<const void*, std::weak_ptr<const PointTable>> tables;
  const std::scoped_lock lock(mutex);
  std::erase_if(tables, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<const PointTable> table = tables[&database.contents()].lock();
  if (!table) tables[&database.contents()] = table = std::make_shared<PointTable>(context, database);
  return table;
}

/// Calls one variant of one law's kernel.
template <bool Elastic>
struct HostPass {
  static constexpr bool elastic = Elastic;
  GrainMeans (*kernel)(const void* grains, double* rows, int count, const GrainStep& step, bool commits);
  const void* grains;
  const PointConstants& constants;
  double* state;

  static bool leads() { return true; }
  static void store(double* target, const PointHeader& header) {
    std::memcpy(target, &header, sizeof header);
  }

  GrainMeans operator()(std::int64_t point, const GrainStep& step, bool commits) const {
    return kernel(grains, state + point * constants.stateSize + headerSize, constants.grains, step, commits);
  }
};

template <InstructionSet Set, class Grains>
GrainMeans passOf(const void* grains, double* rows, int count, const GrainStep& step, bool commits) {
  return passOnHost<Set>(*static_cast<const Grains*>(grains), rows, count, step, commits);
}

template <bool Elastic>
void runOnHost(const ExecutionContext& context, PointTask task, const HostPass<Elastic>& pass,
               const PointBatch& batch) {
  const auto run =
      task == PointTask::Update ? updatePoint<HostPass<Elastic>> : commitPoint<HostPass<Elastic>>;
  // A UMAT is called on its host's own threads, and must start none.
  if (batch.count == 1) return run(pass, pass.constants, batch, 0);
#pragma omp parallel for schedule(guided) num_threads(context.threadCount())
  for (std::int64_t point = 0; point < batch.count; ++point) run(pass, pass.constants, batch, point);
}

/// In sample components.
Stiffness<double> crystalStiffness(const ElasticFlow<double>& flow, const Quaternion<double>& orientation) {
  const Matrix3<double> rotation = rotationMatrix(orientation);
  Stiffness<double> stiffness{};
  for (int i = 0; i < 6; ++i) {
    Symmetric<double> strain{};
    strain[i] = 1;
    const Symmetric<double> own =
        flow.elasticity().stress<false>(toSymmetric(inAxes(rotation, toMatrix(strain))));
    const Symmetric<double> stress = toSymmetric(inAxes(transposed(rotation), toMatrix(own)));
    for (int j = 0; j <= i; ++j) stiffness[i * (i + 1) / 2 + j] = stress[j];
  }
  return stiffness;
}

/// The highest temperature that the material's law and elasticity allow, to within a kelvin.
double hottestFor(const Material& material) {
  if (!material.hardening.law().readsTemperature && material.thermal.isEmpty()) return maxTemperature;
  double allowed = material.temperatureOr(0);
  for (double step = 1024; step >= 1 && allowed < maxTemperature;) {
    try {
      material.requireTemperature(allowed + step, true);
      allowed += step;
    } catch (const MaterialError&) {
      step /= 2;
    }
  }
  return std::min(allowed, maxTemperature);
}

}  // namespace

void requireFewGrains(std::int64_t grains) {
  if (grains > MaterialPoints::maxGrains) {
    throw InputError(
        fmt::format("a material point may have {} grains at most, not {}; a few hundred usually do",
                    MaterialPoints::maxGrains, grains));
  }
}

PointModel::PointModel(const ExecutionContext& context, const PointMaterial& point)
    : context_(context),
      material_(point.material),
      crystal_(context, point.material),
      layout_(point.material, point.law == PointLaw::PerGrain ? CrystalLayout::Kind::Elastic
                              : point.law == PointLaw::Exact  ? CrystalLayout::Kind::Proportional
                                                              : CrystalLayout::Kind::Tabulated) {
  const Material& material = point.material;
  requireFewGrains(point.texture.size());
  if (point.law == PointLaw::PerGrain && crystal_.flow().isPlain()) {
    grains_ = ElasticPass<true>{layout_.places, crystal_.flow()};
  } else if (point.law == PointLaw::PerGrain) {
    grains_ = ElasticPass<false>{layout_.places, crystal_.flow()};
  } else if (!material.thermal.isEmpty()) {
    throw InputError(
        "thermal expansion, and elastic constants that change with temperature, need the law PerGrain");
  } else if (material.requireProportional("every law but PerGrain"); point.law == PointLaw::Database) {
    const CrystalDatabase database =
        point.database ? *point.database : cachedDatabase(context, material, {.terms = pointTerms});
    database.requireKind(false, "a material point");
    database.requireMaterial(material);
    table_ = tableOf(context, database);
    grains_ = TablePass{table_->law, HardeningCurve<float>(material.hardening)};
  } else if (precisionFor(material, Precision::Single) == Precision::Single) {
    grains_ =
        RigidPass<ExactLaw<float>>{{RigidFlow<float>(material)}, HardeningCurve<float>(material.hardening)};
  } else {
    grains_ = RigidPass<ExactLaw<double>>{{RigidFlow<double>(material)},
                                          HardeningCurve<double>(material.hardening)};
  }
  constants_ = {.series = {HardeningCurve<double>(material.hardening), material.rateSensitivity,
                           material.referenceRate},
                .yieldStrain = crystal_.flow().yieldStrain(),
                .grains = static_cast<int>(point.texture.size()),
                .stateSize = headerSize + (1 + layout_.rows()) * point.texture.size(),
                .referenceTemperature = material.temperatureOr(0),
                .activation = material.activationEnergy / gasConstant,
                .hottest = hottestFor(material)};
}

std::vector<double> PointModel::initialState(const Texture& texture) const {
  if (texture.size() != grains())
    throw InputError(
        fmt::format("these points have {} grains each, and the texture has {}", grains(), texture.size()));
  // A rough Taylor factor will do: it only guesses the first step's direction of flow.
  constexpr double slipFactor = 2.5;
  PointHeader header{};
  header.volume = 1;
  header.frame = identityMatrix<double>();
  header.tiltShare = 0.5;
  if (!std::visit([](const auto& grains) { return grains.elastic; }, grains_))
    header.surface = {{}, {}, slipFactor * constants_.series.hardening.strength(0.0), slipFactor};
  std::vector<double> state(stateSize());
  for (std::int64_t grain = 0; grain < grains(); ++grain) {
    state[headerSize + grain] = texture.weight(grain);
    const auto rows = rowsOf(OneLane<double>{grain}, &state[headerSize + grains()], grains());
    rows.write(0, layout_.rows(), layout_.initial.data());
    rows.write(CrystalRows::orientation, texture.orientation(grain));
    if (layout_.drawRow >= 0) rows.write(layout_.drawRow, twinDrawOfGrain(material_, grain));
    header.stiffness = header.stiffness +
                       texture.weight(grain) * crystalStiffness(crystal_.flow(), texture.orientation(grain));
  }
  std::memcpy(state.data(), &header, sizeof header);
  return state;
}

Texture PointModel::texture(const double* state) const {
  PointHeader header{};
  std::memcpy(&header, state, sizeof header);
  const Quaternion<double> frame = toQuaternion(header.frame);
  const double* weights = state + headerSize;
  std::vector<Quaternion<double>> orientations(grains());
  for (int grain = 0; grain < grains(); ++grain) {
    const auto rows = rowsOf(OneLane<double>{grain}, weights + grains(), grains());
    orientations[grain] = compose(frame, rows.read<4>(CrystalRows::orientation));
  }
  return Texture(std::move(orientations), {weights, weights + grains()});
}

void PointModel::run(PointTask task, const PointBatch& batch) const {
  const auto onBackEnd = [&]<class Grains>(const Grains& grains) {
    if constexpr (cudaBuilt) {
      if (context_.onGpu()) return runOnDevice(context_.stream, task, grains, constants_, batch);
    }
    const auto kernel =
        dispatch(context_.instructionSet, [](auto set) { return &passOf<decltype(set)::value, Grains>; });
    runOnHost(context_, task, HostPass<Grains::elastic>{kernel, &grains, constants_, batch.state}, batch);
  };
  std::visit(onBackEnd, grains_);
}

}  // namespace hpp::detail::inline points
