#include "hpp/voxel/mechanics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/constants.hpp"
#include "core/for_each.hpp"
#include "core/threads.hpp"
#include "hpp/poisson/stokes.hpp"
#include "loading/kinematics.hpp"
#include "voxel/arrays.hpp"
#include "voxel/mechanics_loops.hpp"
#include "voxel/own_cells.hpp"
#include "voxel/voxel_law.hpp"

namespace hpp {
namespace {

/// A pore's stress at the mean rate, over the initial slip resistance: about 1% of the solid's stress.
constexpr double poreStrength = 0.02;

/// A truncated database is not quite the gradient of a potential, so its residual has a floor, which lies
/// well below its own pointwise error. A solve that stalls under this counts as converged.
constexpr double databaseFloor = 0.05;
constexpr int stallIterations = 12;

MechanicsOptions completed(const ExecutionContext& context, const Microstructure& microstructure,
                           const Material& material, MechanicsOptions options) {
  microstructure.validate();
  options.validate(material);
  detail::ownCells(context, microstructure.cells);  // Refuses too many ranks before a database is built.
  if (options.evaluator == Evaluator::Auto) options.evaluator = Evaluator::Table;
  if (options.evaluator != Evaluator::Exact && !options.database) {
    options.database = CrystalDatabase::build(context, material, {.terms = MechanicsOptions::defaultTerms});
  }
  return options;
}

/// One cell from each of equal runs of the whole grid's solid ones. Returns those among `own`, counted from
/// its first.
std::vector<std::int64_t> auditedCells(const Microstructure& grid, const detail::Share& own,
                                       std::int64_t solids, std::int64_t samples) {
  const auto placeOf = [&](std::int64_t run) {
    const double place =
        static_cast<double>(run) + toUniform(randomBits(0, RandomPurpose::AuditSample, run)[0]);
    return static_cast<std::int64_t>(place * static_cast<double>(solids) / static_cast<double>(samples));
  };
  std::vector<std::int64_t> audited;
  std::int64_t cell = -1;
  std::int64_t place = -1;
  for (std::int64_t run = 0; run < samples; ++run) {
    for (const std::int64_t wanted = std::min(placeOf(run), solids - 1); place < wanted;)
      place += grid.values[++cell] != grid.pore ? 1 : 0;
    if (cell >= own.first && cell < own.end()) audited.push_back(cell - own.first);
  }
  return audited;
}

}  // namespace

void MechanicsOptions::validate(const Material& material) const {
  material.requireProportional("a grid without elastic = true");
  if (material.rateSensitivity < minRateSensitivity) {
    throw MaterialError(
        "rate_sensitivity",
        fmt::format(
            "a rate_sensitivity of {} is too low for rigid crystals on a voxel grid, which need {} or "
            "more; cold metal needs elastic = true, or model = \"taylor\"",
            material.rateSensitivity, minRateSensitivity));
  }
  if (!(tolerance > 0 && tolerance < 1) || maxIterations < 1 || audit < 0) {
    throw InputError(
        "the tolerance must lie between 0 and 1, the iterations be at least 1, and the audit not negative");
  }
}

template <class T>
struct VoxelMechanics<T>::State {
  const ExecutionContext context;
  const Material material;
  const MechanicsOptions options;
  const Cell cells;
  const Vector3<double> size;
  const std::int64_t count = detail::ownCells(context, cells).count;
  const double total = static_cast<double>(cells[0] * cells[1] * cells[2]);  ///< On all ranks.
  const bool exact = options.evaluator == Evaluator::Exact;
  detail::Arrays<T> arrays{context};
  detail::VoxelLaw<T> law{context.alone(), material, options.evaluator, options.database};
  StokesProjector<T> projector{context, cells};
  Buffer<std::uint8_t> solid{};
  Buffer<std::int64_t> audited{};
  std::int64_t totalAudited = 0;

  // The accepted state.
  Buffer<T> state{};
  Buffer<T> rates = arrays.zeros(5 * count);
  Buffer<T> acceptedRate = arrays.zeros(5 * count);
  Buffer<T> acceptedStress = arrays.zeros(5 * count);
  Buffer<T> guess = arrays.zeros(exact ? 5 * count : 0);

  // The last solve.
  double time = 0;
  Buffer<T> orientation = arrays.zeros(4 * count);
  Buffer<T> strength = arrays.zeros(count);
  Buffer<T> rate = arrays.zeros(5 * count);
  Buffer<T> stress = arrays.zeros(5 * count);
  Buffer<T> plastic = arrays.zeros(4 * count);
  Buffer<T> gradient = arrays.zeros(5 * count);
  Buffer<T> direction = arrays.zeros(5 * count);  ///< After the iteration, it holds the new rates.
  Buffer<T> meanPower = arrays.zeros(count);

  void evaluate(double step) {
    law.evaluate({count, static_cast<T>(material.rateSensitivity), rate.data(), direction.data(),
                  static_cast<T>(step), orientation.data(), strength.data(), guess.data(), stress.data(),
                  plastic.data()});
  }

  /// Finds a step along the direction at which the potential's slope, stress : direction, is near zero. That
  /// needs no projection, since the direction is compatible. The stress is left at the step returned.
  double searchLine(double startSlope, double step) {
    double low = 0;
    double lowSlope = startSlope;
    double high = 0;
    double highSlope = 0;
    for (int trial = 1;; ++trial) {
      evaluate(step);
      const double slope = arrays.dot(stress, direction);
      if (std::abs(slope) < 0.25 * std::abs(startSlope) || trial == 8 || !std::isfinite(slope)) return step;
      if (slope > 0) {
        high = step;
        highSlope = slope;
      } else {
        low = step;
        lowSlope = slope;
      }
      if (high > 0) {
        step = low + (high - low) * std::clamp(lowSlope / (lowSlope - highSlope), 0.1, 0.9);
      } else {
        step *= slope > startSlope ? std::min(startSlope / (startSlope - slope), 4.0) : 4;
      }
    }
  }

  /// Polak and Ribiere's conjugate gradients on the dissipation potential, whose gradient is the projected
  /// stress.
  Equilibrium iterate(int maxIterations) {
    evaluate(0);
    const double scale = arrays.dot(stress, stress);
    projector.project(stress.data(), gradient.data());
    double squared = arrays.dot(gradient, gradient);
    double step = 1 / std::sqrt(scale / total);
    double memory = 0;
    double best = INFINITY;
    Equilibrium result;
    for (int sinceBest = 0;; ++result.iterations) {
      result.residual = std::sqrt(squared / arrays.dot(stress, stress));
      sinceBest = result.residual < 0.9 * best ? 0 : sinceBest + 1;
      if (sinceBest == 0) best = result.residual;
      result.converged = result.residual <= options.tolerance ||
                         (!exact && sinceBest >= stallIterations && result.residual < databaseFloor);
      if (result.converged || result.iterations == maxIterations || !std::isfinite(result.residual))
        return result;

      arrays.combine(direction, memory, direction, -1, gradient);
      double slope = arrays.dot(gradient, direction);
      if (slope > -0.1 * squared) {
        arrays.combine(direction, 0, direction, -1, gradient);
        slope = -squared;
      }
      step = searchLine(slope, step);
      arrays.combine(rate, 1, rate, step, direction);
      // The projection is self-adjoint, so this is the product of the new gradient and the old.
      const double overlap = arrays.dot(stress, gradient);
      projector.project(stress.data(), gradient.data());
      const double previous = std::exchange(squared, arrays.dot(gradient, gradient));
      memory = std::max((squared - overlap) / previous, 0.0);
    }
  }

  [[nodiscard]] std::vector<typename detail::Arrays<T>::Saved> saved() const {
    return {{"orientation and slip", state, 5},
            {"spin, slip rate and power", rates, 5},
            {"stretching", acceptedRate, 5},
            {"stress", acceptedStress, 5},
            {"crystal stress", guess, 5}};
  }
};

template <class T>
VoxelMechanics<T>::VoxelMechanics(const ExecutionContext& context, const Microstructure& microstructure,
                                  const Material& material, const MechanicsOptions& options)
    : state_(new State{detail::suitedToCells(context, detail::ownCells(context, microstructure.cells).count),
                       material, completed(context, microstructure, material, options), microstructure.cells,
                       microstructure.size}) {
  State& s = *state_;
  std::vector<T> state(5 * s.count);
  std::vector<std::uint8_t> solid(s.count);
  const detail::Share own = detail::ownCells(context, s.cells);
  for (std::int64_t cell = 0; cell < s.count; ++cell) {
    const std::int32_t value = microstructure.values[own.first + cell];
    solid[cell] = value != microstructure.pore ? 1 : 0;
    detail::writeCell(
        state.data(), s.count, cell,
        solid[cell] != 0 ? cast<T>(microstructure.texture.orientation(value)) : Quaternion<T>{1, 0, 0, 0});
  }
  s.state = {context, state};
  s.solid = {context, solid};
  const auto solids =
      detail::reducedOverRanks<std::int64_t>(context, std::count(solid.begin(), solid.end(), 1));
  s.totalAudited = s.exact ? 0 : std::min(options.audit, solids);
  s.audited = {context, auditedCells(microstructure, own, solids, s.totalAudited)};
}

template <class T>
VoxelMechanics<T>::~VoxelMechanics() = default;

template <class T>
Equilibrium VoxelMechanics<T>::solve(const Matrix3<double>& velocityGradient,
                                     const Matrix3<double>& deformationGradient, double time,
                                     const Softening<T>& softening) {
  if (!(time >= 0) || !std::isfinite(time + detail::frobeniusNorm(velocityGradient))) {
    throw InputError("a step needs a finite velocity gradient and a time of 0 or more");
  }
  State& s = *state_;
  s.time = time;
  const Deviator<double> stretching = toDeviator(velocityGradient);
  const double meanRate = detail::isRigid(velocityGradient) ? 0 : norm(stretching);
  const double m = s.material.rateSensitivity;
  const double rateFactor = std::pow(meanRate / s.material.referenceRate, m);
  const bool softens = softening.rise != nullptr && softening.activationEnergy != 0;
  detail::forEach(
      s.context, s.count,
      detail::PredictVoxels<T>{
          s.count, s.solid.data(), s.state.data(), s.rates.data(), static_cast<T>(time),
          HardeningCurve<T>(s.material.hardening), static_cast<T>(rateFactor),
          static_cast<T>(poreStrength * rateFactor *
                         HardeningCurve<double>(s.material.hardening).strength(0.0)),
          softens ? softening.rise : nullptr, static_cast<T>(softening.initial),
          static_cast<T>(softens ? m * softening.activationEnergy / (detail::gasConstant * softening.initial)
                                 : 0),
          s.orientation.data(), s.strength.data()});

  Equilibrium result;
  s.direction.zero(s.context);
  if (meanRate > 0) {
    Matrix3<double> edges = deformationGradient;
    for (int at = 0; at < 9; ++at)
      edges[at / 3][at % 3] *= s.size[at % 3] / static_cast<double>(s.cells[at % 3]);
    s.projector.setCellEdges(edges);
    // Within a load the last fluctuation, made compatible with the new shape, is a close start.
    const bool startsLoad = time == 0;
    if (startsLoad) s.guess.zero(s.context);
    s.projector.project((startsLoad ? s.direction : s.acceptedRate).data(), s.rate.data());
    detail::forEach(s.context, s.count,
                    detail::AddMeanRate<T>{s.count, cast<T>(normalized(stretching)), s.rate.data()});
    // A solve from cold cannot be cut, so it gets ten times the default room.
    result =
        s.iterate(std::max(s.options.maxIterations, startsLoad ? 10 * MechanicsOptions().maxIterations : 1));
    if (!result.converged) s.guess.zero(s.context);
    s.projector.spin(s.rate.data(), s.gradient.data());
    for (int i = 0; i < 5; ++i) result.stress[i] = s.arrays.mean(s.stress.data() + i * s.count, s.count);
  } else {
    for (Buffer<T>* array : {&s.rate, &s.stress, &s.gradient, &s.plastic}) array->zero(s.context);
  }
  detail::forEach(
      s.context, s.count,
      detail::FindVoxelRates<T>{s.count, static_cast<T>(meanRate), cast<T>(axialVector(velocityGradient)),
                                s.rate.data(), s.stress.data(), s.gradient.data(), s.plastic.data(), power(),
                                s.direction.data(), s.meanPower.data()});
  return result;
}

template <class T>
void VoxelMechanics<T>::accept() {
  State& s = *state_;
  detail::forEach(s.context, s.count,
                  detail::CorrectVoxels<T>{s.count, static_cast<T>(std::exchange(s.time, 0)), s.rates.data(),
                                           s.direction.data(), s.state.data()});
  s.arrays.copy(s.rates, s.direction);
  s.arrays.copy(s.acceptedRate, s.rate);
  s.arrays.copy(s.acceptedStress, s.stress);
}

template <class T>
const T* VoxelMechanics<T>::meanPower() const {
  return state_->meanPower.data();
}

template <class T>
const T* VoxelMechanics<T>::power() const {
  return state_->rates.data() + 4 * state_->count;
}

template <class T>
PointwiseError VoxelMechanics<T>::audit() {
  State& s = *state_;
  const std::int64_t samples = s.audited.size();
  if (s.exact) return {};
  if (s.totalAudited == 0) return {NAN, NAN};
  const auto sampled = [&](const Buffer<T>& array) {
    Buffer<T> sample(s.context.device, array.size() / s.count * samples);
    detail::forEach(s.context, sample.size(),
                    detail::SampleVoxels<T>{array.data(), s.count, s.audited.data(), samples, sample.data()});
    return sample;
  };
  const Buffer<T> rate = sampled(s.rate);
  const Buffer<T> orientation = sampled(s.orientation);
  const Buffer<T> strength = sampled(s.strength);
  Buffer<T> error = sampled(s.stress);
  Buffer<T> guess = s.arrays.zeros(5 * samples);
  Buffer<T> stress = s.arrays.zeros(5 * samples);
  Buffer<T> plastic = s.arrays.zeros(4 * samples);
  const detail::VoxelLaw<T> exact(s.context.alone(), s.material, Evaluator::Exact, {});
  exact.evaluate({samples, static_cast<T>(s.material.rateSensitivity), rate.data(), rate.data(), 0,
                  orientation.data(), strength.data(), guess.data(), stress.data(), plastic.data()});
  s.arrays.combine(error, 1, error, -1, stress);
  const double squared = s.arrays.dot(error, error);
  return {std::sqrt(1.5 * squared / static_cast<double>(s.totalAudited)),
          squared > 0 ? std::sqrt(squared / s.arrays.dot(stress, stress)) : 0};
}

template <class T>
std::vector<T> VoxelMechanics<T>::read(VoxelQuantity quantity) const {
  return read(quantity, 0, state_->count);
}

template <class T>
std::vector<T> VoxelMechanics<T>::read(VoxelQuantity quantity, std::int64_t first, std::int64_t count) const {
  const State& s = *state_;
  detail::requireRange(first, count, s.count);
  const auto runsOf = [&](const T* array, int components) {
    std::vector<T> values(components * count);
    for (int i = 0; i < components; ++i)
      copyBytes(s.context, values.data() + i * count, array + i * s.count + first, count * sizeof(T));
    return values;
  };
  if (quantity == VoxelQuantity::Stress) return runsOf(s.acceptedStress.data(), 5);
  if (quantity == VoxelQuantity::StrainRate) return runsOf(s.acceptedRate.data(), 5);
  if (quantity == VoxelQuantity::Orientation) return runsOf(s.state.data(), 4);
  return runsOf(s.state.data() + 4 * s.count, 1);
}

template <class T>
std::vector<PoleFigure> VoxelMechanics<T>::poleFigures() const {
  const State& s = *state_;
  Buffer<Quaternion<double>> orientations(s.context.device, s.count);
  Buffer<double> weights(s.context.device, s.count);
  detail::forEach(
      s.context, s.count,
      detail::ExportVoxels<T>{s.count, s.state.data(), s.solid.data(), orientations.data(), weights.data()});
  PoleFigureCounter counter(s.context, s.material.lattice, s.material.cOverA);
  counter.add(orientations.data(), weights.data(), 1 / s.total, s.count);
  return counter.figures();
}

template <class T>
void VoxelMechanics<T>::save(std::ostream& stream) const {
  state_->arrays.save(stream, "mechanics", state_->saved());
}

template <class T>
void VoxelMechanics<T>::restore(std::istream& stream) {
  state_->arrays.restore(stream, "mechanics", [&](detail::StateValues& /*none*/) { return state_->saved(); });
}

template class VoxelMechanics<float>;
template class VoxelMechanics<double>;

}  // namespace hpp
