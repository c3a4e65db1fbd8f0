#include "self_consistent/aggregate.hpp"

#include <Eigen/LU>

#include "self_consistent/eigen_views.hpp"

namespace hpp::detail::inline self_consistent {
namespace {

std::vector<EmbeddedPhase> embed(const ExecutionContext& context, std::span<const Constituent> phases,
                                 const SelfConsistentOptions& options) {
  options.validate(phases.size());
  std::vector<EmbeddedPhase> embedded;
  embedded.reserve(phases.size());
  for (const Constituent& phase : phases) {
    if (options.scheme == Linearisation::FullConstraint) phase.material.validate();
    embedded.emplace_back(context, phase);
  }
  return embedded;
}

template <class Member>
std::vector<Member> eachOf(std::span<const Constituent> phases, Member Constituent::*member) {
  std::vector<Member> values;
  for (const Constituent& phase : phases) values.push_back(phase.*member);
  return values;
}

std::int64_t countGrains(std::span<const Constituent> phases) {
  std::int64_t grains = 0;
  for (const Constituent& phase : phases) grains += phase.texture.size();
  return grains;
}

RateSensitivities sensitivitiesOf(std::span<const EmbeddedPhase> phases) {
  RateSensitivities range;
  for (const EmbeddedPhase& phase : phases) {
    for (const SlipSystem& system : phase.systems()) range.include(system.rateSensitivity);
  }
  return range;
}

std::string failureOf(std::span<const EmbeddedPhase> phases, Linearisation scheme) {
  if (scheme == Linearisation::FullConstraint)
    return "under full constraint, the grains could not meet the stresses given";
  std::string text = "the grains and their self-consistent medium did not come to agree";
  try {
    for (const EmbeddedPhase& phase : phases) phase.material().validate();
  } catch (const MaterialError&) {
    text += " (with so few independent slip systems, the aggregate may have locked)";
  }
  return text;
}

template <int N, int Count>
Vector<double, N> rowsAt(const Vector<double, Count>& sums, int row) {
  Vector<double, N> values{};
  std::copy_n(&sums[row], N, values.values);
  return values;
}

}  // namespace

Aggregate::Aggregate(const ExecutionContext& context, std::span<const Constituent> phases,
                     const SelfConsistentOptions& options)
    : phases_(embed(context, phases, options)),
      fractions_(eachOf(phases, &Constituent::fraction)),
      sensitivities_(sensitivitiesOf(phases_)),
      scheme_(options.schemeFor(eachOf(phases, &Constituent::material))),
      tolerance_(options.tolerance),
      precision_(options.precisionFor(eachOf(phases, &Constituent::material), countGrains(phases))),
      medium_(context.instructionSet, options, fractions_,
              scheme_ == Linearisation::Effective ? options.nEff
              : scheme_ == Linearisation::Tangent ? 1 / sensitivities_.least
                                                  : 1) {}

PassMeans Aggregate::pass(std::size_t phase, Coupling coupling, bool exactly) {
  passes_ += phase == 0 ? 1 : 0;
  const bool isSecant = scheme_ != Linearisation::Affine && scheme_ != Linearisation::FullConstraint;
  PassKind kind = exactly ? PassKind::Exact : PassKind::Double;
  if (!exactly && precision_ == Precision::Single) {
    // A grain's matrix has about this condition number, which is large in a sharp texture.
    constexpr double worstCondition = 5000;
    if (norm(inverted(coupling.spring)) / sensitivities_.least < worstCondition) kind = PassKind::Single;
  }
  coupling.spring = (1 / medium_.stressUnit) * coupling.spring;
  const auto sums = phases_[phase].solve(coupling, kind, isSecant);
  const auto scaled = (1 / medium_.stressUnit) * sums;
  return {rowsAt<5>(scaled, PassSum::stress), rowsAt<15>(scaled, PassSum::stiffness),
          rowsAt<15>(scaled, isSecant ? PassSum::secantStiffness : PassSum::stiffness),
          sums[PassSum::squaredResidual]};
}

Deviator<double> Aggregate::stressAgainst(double spring, const Deviator<double>& drive) {
  Deviator<double> mean{};
  solution_.phases.clear();
  for (std::size_t at = 0; at < phases_.size(); ++at) {
    const Coupling coupling{isotropicModulus(spring), drive};
    const Deviator<double> stress = pass(at, coupling, true).stress;
    solution_.phases.push_back({coupling, {}, stress, drive});
    mean = mean + fractions_[at] * stress;
  }
  return mean;
}

double Aggregate::solveAt(double rate, const FlowProblem& problem, const Instant& instant, Start start) {
  const bool startsCold = start != Start::Warm;
  const Motion<double> motion{.meanTurn = instant.turn,
                              .turnWeights = {instant.strain, 0},
                              .slipWeights = {instant.strain, 0},
                              .rate = instant.lawRate.value_or(rate),
                              .temperature = instant.temperature,
                              .strain = instant.strain};
  unitRate_ = rate;
  Vector<double, PrepareSum::end> means{};
  double strongest = 0;
  for (std::size_t at = 0; at < phases_.size(); ++at) {
    const auto own = phases_[at].prepare(motion, instant.speed * rate, instant.limitsTwins, startsCold);
    means = means + fractions_[at] * own;
    strongest = std::max(strongest, own[PrepareSum::strongest]);
  }
  double& unit = medium_.stressUnit;
  unit = startsCold ? 2 * std::exp(means[PrepareSum::logWeakest])
                    : unit * std::exp(means[PrepareSum::logGrowth]);
  FlowProblem scaled{problem.free, (1 / rate) * problem.given, problem.stress, (1 / rate) * problem.guess};

  if (scheme_ == Linearisation::FullConstraint) {
    // So stiff a spring changes no rate that counts, and lets a grain with few busy systems be linearised.
    const auto meanStress = [&](const Deviator<double>& stretching) {
      return stressAgainst(1e-6, stretching);
    };
    scaled.stress = (1 / unit) * scaled.stress;
    solution_.flow = balanceMean(scaled, tolerance_ / 10, meanStress);
    solution_.converged =
        solution_.flow.residual < 10 * tolerance_ && std::isfinite(norm(solution_.flow.stress));
    for (PhaseFlow& phase : solution_.phases)
      phase.coupling.drive = phase.stretching = solution_.flow.stretching;
    return strongest;
  }
  if (startsCold) {
    constexpr double spring = 0.2;  // With it, even a crystal that cannot take the stretching has a stress.
    const Deviator<double> stretching = (1 / rate) * (problem.given + mapped(problem.free, problem.guess));
    const Deviator<double> stress = stressAgainst(spring, (1 + spring) * stretching);
    unit *= norm(stress);
    medium_.start({stretching, normalized(stress)},
                  scheme_ == Linearisation::Affine ? 1 / std::sqrt(sensitivities_.most) : 1,
                  start == Start::Cautious);
  }
  solution_ = medium_.solve(scaled, instant.shapes, instant.carry, std::bind_front(&Aggregate::pass, this));
  return strongest;
}

FlowState Aggregate::solve(const FlowProblem& problem, const Instant& instant) {
  // Beyond this angle from the last stretching, its medium is a worse start than none.
  constexpr double leastCosine = 0.7;
  // An aggregate that needs this many times its hardest systems' strength flows only by rounding.
  constexpr double lockedStress = 100;
  constexpr int mostAttempts = 50;
  const bool readsRate = !instant.lawRate && std::ranges::any_of(phases_, [](const EmbeddedPhase& phase) {
    return phase.material().hardening.law().readsRate;
  });
  FlowProblem present = problem;
  present.guess = problem.given + mapped(problem.free, problem.guess);
  const bool turnsAway = scheme_ != Linearisation::FullConstraint &&
                         dot(normalized(present.guess), medium_.direction()) < leastCosine;
  Start start = medium_.stressUnit == 0 || turnsAway ? Start::Cold : Start::Warm;
  Instant now = instant;
  for (int attempt = 0; attempt < mostAttempts; ++attempt, now.carry = 0) {
    const double rate = norm(present.guess);
    const double strongest = solveAt(rate, present, now, start);
    const FlowState& found = solution_.flow;
    const bool isSolved =
        solution_.converged && medium_.stressUnit * norm(found.stress) < lockedStress * strongest;
    if (isSolved || solution_.needsOtherRate)
      present.guess = problem.given + rate * mapped(problem.free, found.stretching);
    // A law must be read at the rate that is found. The stress follows that rate only by the power m.
    if (isSolved && (!readsRate || std::abs(norm(found.stretching) - 1) < 5 * std::max(tolerance_, 1e-4)))
      return {present.guess, medium_.stressUnit * found.stress, found.residual};
    if (isSolved || solution_.needsOtherRate) {
      start = isSolved ? Start::Warm : std::max(start, Start::Cold);
    } else if (start == Start::Cautious) {
      break;
    } else {
      start = start == Start::Warm ? Start::Cold : Start::Cautious;
    }
  }
  forget();
  throw NotConverged(failureOf(phases_, scheme_));
}

AggregateRates Aggregate::findRates() {
  const Deviator<double>& mean = solution_.flow.stretching;
  const double perRate = 1 / norm(mean);
  AggregateRates rates;
  for (std::size_t at = 0; at < phases_.size(); ++at) {
    const auto& [coupling, spin, stress, stretching, stiffness] = solution_.phases[at];
    const auto sums =
        phases_[at].findRates({(1 / medium_.stressUnit) * coupling.spring, coupling.drive}, mean, spin);
    rates.power += fractions_[at] * sums[RateSum::power];
    rates.change += fractions_[at] * sums[RateSum::squaredChange];
    const Deviator<double> excess = perRate * (stretching - mean);
    const Vector3<double> turn{dot(spin[0], excess), dot(spin[1], excess), dot(spin[2], excess)};
    rates.phases.push_back(
        {medium_.stressUnit * stress, perRate * stretching, toMatrix(excess) + skewMatrix(turn)});
  }
  rates.change = std::sqrt(rates.change);
  return rates;
}

// An error e in the grains' mean stress moves the medium's by s, which moves theirs by H C s.
DeviatorMap<double> Aggregate::stressCovariance() {
  using Matrix = Eigen::Matrix<double, 5, 5>;
  Matrix scatter = Matrix::Zero();
  Matrix feedback = Matrix::Identity();
  for (std::size_t at = 0; at < phases_.size(); ++at) {
    const PhaseFlow& flow = solution_.phases[at];
    const auto grains = static_cast<double>(phases_[at].store().total());
    if (grains > 1)
      scatter += fractions_[at] * fractions_[at] / (grains - 1) *
                 toEigen(unfolded(phases_[at].scatterAbout(medium_.stressUnit * flow.stress)));
    feedback -= fractions_[at] * toEigen(unfolded(flow.stiffness)) * toEigen(unfolded(flow.coupling.spring));
  }
  const Matrix gain = feedback.inverse();
  return toRows<5, 5>(gain * scatter * gain.transpose());
}

double Aggregate::move(const Motion<double>& motion) {
  double unevenness = 0;
  for (EmbeddedPhase& phase : phases_) unevenness = std::max(unevenness, phase.move(motion));
  return unevenness;
}

void Aggregate::describe(StateValues& values) {
  values("passes", passes_);
  medium_.describe(values);
}

}  // namespace hpp::detail::inline self_consistent
