#include "calibration/forming/aggregate_batch.hpp"

#include <numeric>

#include "core/threads.hpp"

namespace hpp::detail::inline calibration {
namespace {

/// Gives each task its first item, and returns the number of items.
template <class Task>
std::int64_t numberItems(std::vector<Task>& tasks) {
  std::int64_t items = 0;
  for (Task& task : tasks)
    task.grains.firstItem = std::exchange(items, items + Tiles<double>::padded(task.grains.count));
  return items;
}

}  // namespace

AggregateBatch::AggregateBatch(const ExecutionContext& context, BatchContents contents)
    : context_(context.alone()), contents_(std::move(contents)) {
  uploadMaterials();
  std::vector<std::int64_t> firstOfTexture;
  std::vector<double> weights;
  for (const Texture& texture : contents_.textures) {
    firstOfTexture.push_back(std::ssize(weights));
    std::ranges::copy(texture.weights(0, texture.size()), std::back_inserter(weights));
    weights.resize(Tiles<double>::padded(std::ssize(weights)));
  }
  firstOfTexture.push_back(std::ssize(weights));
  weights_ = {context_, weights};
  std::int64_t grains = 0;
  for (const auto& phases : contents_.aggregates) {
    Member& member = members_.emplace_back();
    for (const BatchContents::Phase& phase : phases) {
      const std::int64_t count = contents_.textures[phase.texture].size();
      member.parts.push_back({phase, {grains, count}, weights_.data() + firstOfTexture[phase.texture]});
      grains += Tiles<double>::padded(count);
    }
  }
  requireMemory(context_.device, static_cast<double>(grains) * (rows_ + 5) * sizeof(double),
                "a batch of aggregates");
  (state_ = {context_.device, grains * rows_}).zero(context_);
  (response_ = {context_.device, grains * 5}).zero(context_);
  startGrains(firstOfTexture);
}

void AggregateBatch::uploadMaterials() {
  std::vector<BatchMaterial> materials;
  for (const Material& material : contents_.materials) {
    const RigidFlow<double> flow(material);
    const bool isProportional = material.isProportional();
    const CrystalLayout layout(
        material, isProportional ? CrystalLayout::Kind::Proportional : CrystalLayout::Kind::Rigid);
    crystals_.push_back({isProportional, material.largestTwinStep(), layout});
    const int rateRows = contents_.keepsRates ? RatedMaterial<double>::rowsFor(flow.systemCount()) : 0;
    rows_ = std::max(rows_, isProportional ? MoveProportional::rows : layout.rows() + rateRows);
    if (isProportional) {
      materials.push_back({flow, HardeningCurve<double>(material.hardening), {}, 0});
    } else {
      materials.push_back(
          {flow, {}, tables_.emplace_back(context_, material).model(), layout.places.hardening});
    }
  }
  materials_ = {context_, materials};
  if (!contents_.keepsRates) return;
  upload(rated_);
  upload(roughlyRated_);
}

template <class T>
void AggregateBatch::upload(RatedMaterials<T>& rated) {
  std::vector<RatedMaterial<T>> materials;
  for (std::size_t at = 0; const Material& material : contents_.materials) {
    const CrystalLayout& layout = crystals_[at++].layout;
    materials.push_back({RigidFlow<T>(material), rated.tables.emplace_back(context_, material).model(),
                         layout.places.hardening, layout.rows()});
  }
  rated.onDevice = {context_, materials};
}

template <class T>
typename MoveByRates<T>::Task AggregateBatch::taskFor(const RatedMaterials<T>& rated, const BatchJob& job,
                                                      const Part& part) const {
  // Twins take so many times a run's substeps, which changes a limit by less than their scatter does.
  constexpr double twinSteps = 3;
  const Deviator<double> stretching = job.time > 0 ? toDeviator(job.velocityGradient) : job.probe;
  const double strain = job.time * norm(stretching);
  const double parts =
      std::max(std::ceil(strain / (twinSteps * crystals_[part.material].largestTwinStep)), 1.0);
  return {.grains = part.grains,
          .material = rated.onDevice.data() + part.material,
          .stretching = stretching,
          .probe = job.probe,
          .spin = 1 / norm(stretching) * axialVector(job.velocityGradient),
          .strain = strain,
          .longestSubstep = strain / parts,
          .temperature = contents_.materials[part.material].temperatureOr(job.temperature[1]),
          .isAside = job.isAside};
}

void AggregateBatch::startGrains(const std::vector<std::int64_t>& firstOfTexture) {
  std::vector<Quaternion<double>> orientations(firstOfTexture.back());
#pragma omp parallel for schedule(dynamic) num_threads(context_.threadCount())
  for (std::size_t at = 0; at < contents_.textures.size(); ++at) {
    for (std::int64_t id = 0; id < contents_.textures[at].size(); ++id)
      orientations[firstOfTexture[at] + id] = contents_.textures[at].orientation(id);
  }
  std::vector<double> initial(crystals_.size() * rows_);
  for (std::size_t at = 0; at < crystals_.size(); ++at)
    std::ranges::copy(crystals_[at].layout.initial, &initial[at * rows_]);
  const Buffer<Quaternion<double>> allOrientations(context_, orientations);
  const Buffer<double> allInitial(context_, initial);

  std::vector<StartGrains::Task> tasks;
  for (const Member& member : members_) {
    for (const Part& part : member.parts)
      tasks.push_back({part.grains, allOrientations.data() + firstOfTexture[part.texture],
                       allInitial.data() + part.material * rows_});
  }
  const std::int64_t items = numberItems(tasks);
  forEach(context_, items, StartAllGrains{{staged(tasks), static_cast<int>(tasks.size()), {state()}}});
  context_.synchronize();

  for (const Member& member : members_) {
    for (const Part& part : member.parts) {
      const int row = crystals_[part.material].layout.drawRow;
      if (row < 0) continue;
      std::vector<double> draws(part.grains.count);
      for (std::int64_t id = 0; id < part.grains.count; ++id)
        draws[id] = twinDrawOfGrain(contents_.materials[part.material], id);
      Buffer<double> values(context_, draws);
      forEach(context_, values.size(),
              CopyRows<double>{state(), part.grains.first, row, 1, values.data(), false});
      context_.synchronize();
    }
  }
}

std::int64_t AggregateBatch::grainCount(std::size_t aggregate) const {
  std::int64_t count = 0;
  for (const Part& part : members_[aggregate].parts) count += part.grains.count;
  return count;
}

double AggregateBatch::largestTwinStep(std::size_t aggregate) const {
  double step = INFINITY;
  for (const Part& part : members_[aggregate].parts)
    step = std::min(step, crystals_[part.material].largestTwinStep);
  return step;
}

bool AggregateBatch::reorientsTwins(std::size_t aggregate) const {
  return std::ranges::any_of(members_[aggregate].parts, [&](const Part& part) {
    const Material& material = contents_.materials[part.material];
    return material.hasTwins() && material.twinning.reorients;
  });
}

bool AggregateBatch::hasOwnStrengths(std::size_t aggregate) const {
  return std::ranges::any_of(members_[aggregate].parts,
                             [&](const Part& part) { return !crystals_[part.material].isProportional; });
}

std::optional<double> AggregateBatch::rateSensitivity(std::size_t aggregate) const {
  const std::vector<Part>& parts = members_[aggregate].parts;
  const double first = contents_.materials[parts[0].material].rateSensitivity;
  for (const Part& part : parts) {
    const Material& material = contents_.materials[part.material];
    const auto differs = [&](const SlipFamily& family) {
      return family.rateSensitivity.value_or(first) != first;
    };
    if (material.hardening.law().readsRate || material.rateSensitivity != first ||
        std::ranges::any_of(material.slip, differs))
      return {};
  }
  return first;
}

template <class Task>
const Task* AggregateBatch::staged(const std::vector<Task>& tasks) {
  const std::size_t bytes = std::span(tasks).size_bytes();
  if (tasks_.bytes() < bytes) {
    context_.synchronize();
    tasks_ = {context_.device, static_cast<std::int64_t>(bytes)};
  }
  copyBytes(context_, tasks_.data(), tasks.data(), bytes);
  return reinterpret_cast<const Task*>(tasks_.data());
}

template <class Body>
void AggregateBatch::launch(std::vector<typename Body::Task>& tasks) {
  if (tasks.empty()) return;
  const std::int64_t items = numberItems(tasks);
  forEachLanes(suitedTo(context_, items), items,
               ForTasks<Body>{staged(tasks), static_cast<int>(tasks.size()), {state(), response()}});
}

std::vector<double> AggregateBatch::means(const std::vector<MeanOfRows::Task>& tasks, int rows,
                                          Tiles<double> source) {
  constexpr std::int64_t meansPerThread = 100;
  const std::int64_t count = std::ssize(tasks) * rows;
  if (count == 0) return {};
  if (means_.size() < count) means_ = {context_.device, count};
  forEach(suitedTo(context_, count, meansPerThread), count,
          MeanOfRows{staged(tasks), rows, source, means_.data()});
  return means_.toHost(context_, count);
}

std::vector<Deviator<double>> AggregateBatch::run(std::span<const BatchJob> jobs) {
  constexpr double leastCosine = 0.9;  // Of two stretchings whose stresses are alike.
  constexpr double mostGrowth = 4.5;   // Of a move over the last one, beyond which extrapolation does harm.
  std::vector<MoveProportional::Task> proportional;
  std::vector<MoveByRates<double>::Task> byRates;
  std::vector<MoveByRates<float>::Task> roughlyByRates;
  std::vector<MoveGeneral::Task> general;
  std::vector<MeanOfRows::Task> sums;
  for (const BatchJob& job : jobs) {
    Member& member = members_[job.aggregate];
    const Deviator<double> stretching = job.time > 0 ? toDeviator(job.velocityGradient) : job.probe;
    const Vector3<double> spin = axialVector(job.velocityGradient);
    const double strain = job.time * norm(stretching);
    const bool isCold = dot(normalized(stretching), member.lastProbe) < leastCosine;
    if (isCold || job.startsLoad) member.lastStrain = 0;
    const bool byMidpoint = strain > mostGrowth * member.lastStrain;
    const double carry = member.lastStrain > 0 ? 0.5 * strain / member.lastStrain : 0;
    member.lastProbe = normalized(job.probe);
    if (strain > 0) member.lastStrain = strain;
    for (const Part& part : member.parts) {
      const BatchMaterial* onDevice = materials_.data() + part.material;
      const Material& material = contents_.materials[part.material];
      const Crystal& crystal = crystals_[part.material];
      sums.push_back({part.grains, part.weights, 0});
      if (crystal.isProportional) {
        proportional.push_back({part.grains, onDevice, normalized(stretching), member.lastProbe,
                                job.time * spin, strain, carry, byMidpoint, isCold});
        continue;
      }
      if (job.stepping == Stepping::ByRates) {
        byRates.push_back(taskFor(rated_, job, part));
        continue;
      }
      if (job.stepping == Stepping::RoughlyByRates) {
        roughlyByRates.push_back(taskFor(roughlyRated_, job, part));
        continue;
      }
      const double parts = std::max(std::ceil(strain / crystal.largestTwinStep - 1e-9), 1.0);
      const RigidStep step{.frameChange = {1, 0, 0, 0},
                           .stretching = stretching,
                           .spin = spin,
                           .time = job.time,
                           .longestSubstep = job.time / parts,
                           .firstTemperature = material.temperatureOr(job.temperature[0]),
                           .lastTemperature = material.temperatureOr(job.temperature[1])};
      general.push_back({part.grains, onDevice, step, job.probe});
    }
  }
  launch<MoveProportional>(proportional);
  launch<MoveByRates<double>>(byRates);
  launch<MoveByRates<float>>(roughlyByRates);
  launch<MoveGeneral>(general);

  const std::vector<double> found = means(sums, 5, response());
  std::vector<Deviator<double>> stresses(jobs.size());
  for (std::size_t at = 0, next = 0; at < jobs.size(); ++at) {
    for (Part& part : members_[jobs[at].aggregate].parts) {
      std::copy_n(&found[5 * next++], 5, part.stress.values);
      if (const Material& material = contents_.materials[part.material];
          crystals_[part.material].isProportional) {
        const double logRate = std::log(norm(jobs[at].probe) / material.referenceRate) -
                               material.logRateFactor(jobs[at].temperature[1]);
        part.stress = std::exp(material.rateSensitivity * logRate) * part.stress;
      }
      stresses[at] = stresses[at] + part.fraction * part.stress;
    }
  }
  return stresses;
}

std::vector<std::vector<PhaseResult>> AggregateBatch::phaseResults(std::span<const std::size_t> aggregates) {
  std::vector<MeanOfRows::Task> tasks;
  for (const std::size_t aggregate : aggregates) {
    for (const Part& part : members_[aggregate].parts) {
      for (const StateQuantity& quantity : crystals_[part.material].layout.quantities) {
        for (int row = 0; row < quantity.count; ++row)
          tasks.push_back({part.grains, part.weights, quantity.first + row});
      }
    }
  }
  const std::vector<double> found = means(tasks, 1, state());
  auto next = found.begin();
  std::vector<std::vector<PhaseResult>> results;
  for (const std::size_t aggregate : aggregates) {
    std::vector<PhaseResult>& phases = results.emplace_back();
    for (const Part& part : members_[aggregate].parts) {
      phases.push_back({.stress = toMatrix(part.stress)});
      for (const StateQuantity& quantity : crystals_[part.material].layout.quantities) {
        phases.back().quantities.push_back(
            std::min(std::reduce(next, next + quantity.count), quantity.highest));
        next += quantity.count;
      }
    }
  }
  return results;
}

void AggregateBatch::copy(std::size_t source, std::size_t target) {
  const Member& from = members_[source];
  Member& to = members_[target];
  const GrainRun& last = from.parts.back().grains;
  const std::int64_t first = from.parts[0].grains.first;
  copyBytes(context_, state_.data() + to.parts[0].grains.first * rows_, state_.data() + first * rows_,
            (Tiles<double>::padded(last.first + last.count) - first) * rows_ * sizeof(double));
  to.lastProbe = from.lastProbe;
  to.lastStrain = from.lastStrain;
}

std::vector<Quaternion<double>> AggregateBatch::orientations(std::size_t aggregate, std::size_t phase) {
  const GrainRun& grains = members_[aggregate].parts[phase].grains;
  if (means_.size() < 4 * grains.count) means_ = {context_.device, 4 * grains.count};
  forEach(suitedTo(context_, grains.count), 4 * grains.count,
          CopyRows<double>{state(), grains.first, CrystalRows::orientation, 4, means_.data(), true});
  std::vector<Quaternion<double>> found(grains.count);
  copyBytes(context_, found.data(), means_.data(), std::span(found).size_bytes());
  return found;
}

}  // namespace hpp::detail::inline calibration
