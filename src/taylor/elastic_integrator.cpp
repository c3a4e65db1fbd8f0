#include <variant>

#include "core/threads.hpp"
#include "crystal/step_error.hpp"
#include "grains/elastic_grains.hpp"
#include "hpp/taylor/elastic_integrator.hpp"
#include "loading/elastic_path.hpp"
#include "numerics/newton.hpp"
#include "taylor/archive.hpp"
#include "taylor/phases.hpp"

namespace hpp {
namespace {

/// Version 1 is the same. It keeps step with the other integrators', so that their states are refused as
/// another model's and not as newer.
constexpr std::int32_t formatVersion = 2;

template <class T>
using PhasePoints = std::vector<detail::ElasticPoints<T>>;

/// The stress conditions on grains that all take the mean deformation; see solveByNewton().
template <class T>
struct UniformSystem {
  const std::vector<Phase>& phases;
  PhasePoints<T>& points;
  detail::ElasticSubstep& substep;
  bool mixed;
  bool warm = false;
  detail::PointSums sums = {};
  Matrix3<double> piola = {};
  detail::Unknowns imbalance = {};
  detail::Unknowns step = {};

  bool evaluate() {
    const Matrix3<double> increment = product(substep.change(), inverse(substep.start()));
    sums = {};
    for (std::size_t at = 0; at < points.size(); ++at) {
      sums.add(phases[at].fraction,
               points[at].update({{{cast<T>(increment[0]), cast<T>(increment[1]), cast<T>(increment[2])}},
                                  static_cast<T>(substep.time),
                                  warm,
                                  mixed}));
    }
    piola = product(toMatrix(sums.stress), transposed(inverse(substep.start() + substep.change())));
    imbalance = substep.imbalance(piola);
    return warm = std::isfinite(norm(sums.stress));
  }

  [[nodiscard]] double excess() const {
    constexpr double tolerance = sizeof(T) == 4 ? 5e-5 : 1e-7;
    return norm(imbalance) / (tolerance * std::max({sums.stressSize, substep.leastStress, 1e-30}));
  }

  bool findStep() {
    step = -1 * substep.comply(sums.stiffness, imbalance);
    return std::isfinite(norm(step));
  }

  void move(double part) {
    substep.unknowns = substep.unknowns + part * step;
    substep.refresh();
  }

  [[nodiscard]] double slope() const { return dot(imbalance, step); }
};

}  // namespace

struct ElasticTaylorIntegrator::State {
  ExecutionContext context;
  std::vector<Phase> phases;
  ElasticTaylorOptions options;
  std::variant<PhasePoints<float>, PhasePoints<double>> points = {};
  detail::ElasticPath path = {};

  [[nodiscard]] detail::Identity identity() const {
    detail::Identity facts{{"model", "elastic Taylor"},
                           {"number of phases", std::to_string(phases.size())},
                           {"precision", std::string(name(options.precision))},
                           {"choice of lattice strains", detail::describe(options.diffraction)}};
    for (const Phase& phase : phases) {
      facts.emplace_back("material", detail::describeElastic(phase.material));
      facts.emplace_back("texture", detail::describe(phase.texture));
      facts.emplace_back("phase fraction", fmt::format("{}", phase.fraction));
    }
    return facts;
  }
};

ElasticTaylorIntegrator::ElasticTaylorIntegrator(const ExecutionContext& context, std::vector<Phase> phases,
                                                 const ElasticTaylorOptions& options)
    : state_(std::make_unique<State>(State{context, std::move(phases), options})) {
  options.diffraction.validate();
  detail::normaliseFractions(state_->phases);
  if (options.precision == Precision::Auto) state_->options.precision = Precision::Single;
  if (options.precision == Precision::Double) state_->points.emplace<1>();
  const auto fill = [&]<class T>(PhasePoints<T>& points) {
    for (const Phase& phase : state_->phases) {
      phase.material.validateElastic();
      const Texture& texture = phase.texture;
      const detail::Share grains = detail::shareOf(context, texture.size());
      detail::failTogether(context, [&] {
        requireMemory(context.device,
                      detail::ElasticPoints<T>::bytesPerPoint(phase.material, false) *
                          static_cast<double>(grains.count),
                      fmt::format("{} elastic grains", grains.count));
      });
      const auto initialPoint = [&](std::int64_t at) {
        return detail::InitialPoint{texture.orientation(grains.first + at),
                                    texture.weight(grains.first + at) * static_cast<double>(texture.size())};
      };
      points.emplace_back(detail::suitedTo(context, grains.count), phase.material, grains.count, initialPoint,
                          options.diffraction);
    }
  };
  std::visit(fill, state_->points);
}

ElasticTaylorIntegrator::~ElasticTaylorIntegrator() = default;
ElasticTaylorIntegrator::ElasticTaylorIntegrator(ElasticTaylorIntegrator&&) noexcept = default;
ElasticTaylorIntegrator& ElasticTaylorIntegrator::operator=(ElasticTaylorIntegrator&&) noexcept = default;

void ElasticTaylorIntegrator::takeSteps(std::int64_t steps) {
  const auto takeStep = [&]<class T>(PhasePoints<T>& points) {
    detail::ElasticPath::Limits limits{INFINITY, detail::largestElasticStep};
    for (const auto& phase : points) limits.yieldStrain = std::min(limits.yieldStrain, phase.yieldStrain());
    const auto move = [&](detail::ElasticSubstep& substep) -> std::optional<std::string> {
      UniformSystem<T> system{state_->phases, points, substep, loads_.back().load.isMixed()};
      if (auto reason = detail::solveByNewton(system)) return reason;
      if (auto reason = substep.judge(system.piola, system.sums)) return reason;
      for (auto& phase : points) phase.accept();
      return {};
    };
    StepResult result = state_->path.step(loads_.back(), loadStart(), lastState(), limits, move);
    result.latticeStrains.clear();
    for (auto& phase : points) phase.addLatticeStrains(result.latticeStrains);
    finishStep(std::move(result));
  };
  for (; steps > 0; --steps) std::visit(takeStep, state_->points);
}

const std::vector<Phase>& ElasticTaylorIntegrator::phases() const { return state_->phases; }

std::vector<Quaternion<double>> ElasticTaylorIntegrator::orientations(std::size_t phase, std::int64_t first,
                                                                      std::int64_t count) const {
  return std::visit([&](const auto& points) { return points.at(phase).orientations(first, count); },
                    state_->points);
}

std::vector<double> ElasticTaylorIntegrator::weights(std::size_t phase, std::int64_t first,
                                                     std::int64_t count) const {
  return detail::weightsOf(state_->phases.at(phase).texture, first, count);
}

std::vector<PoleFigure> ElasticTaylorIntegrator::poleFigures(std::size_t phase) const {
  return std::visit([&](const auto& points) { return points.at(phase).poleFigures(); }, state_->points);
}

void ElasticTaylorIntegrator::save(std::ostream& stream) const {
  requireIntact();
  detail::writeArchive(
      state_->context, stream, formatVersion, state_->identity(),
      [&](detail::OutputArchive& archive) { archive << loads_ << history_ << state_->path; });
  const auto savePoints = [&](const auto& points) {
    for (const auto& phase : points) phase.save(stream);
  };
  std::visit(savePoints, state_->points);
}

void ElasticTaylorIntegrator::restore(std::istream& stream) {
  detail::readArchive(stream, formatVersion, state_->identity(),
                      [&](detail::InputArchive& archive, std::int32_t /*version*/) {
                        failed_ = true;
                        archive >> loads_ >> history_ >> state_->path;
                      });
  detail::requireConsistent(loads_, history_, true);
  const auto restorePoints = [&](auto& points) {
    for (auto& phase : points) phase.restore(stream);
  };
  std::visit(restorePoints, state_->points);
  failed_ = false;
}

}  // namespace hpp
