// Saves and restores a TaylorIntegrator.
#include "taylor/integrator_state.hpp"

#include <fmt/format.h>

#include "loading/history.hpp"

namespace hpp {

detail::Identity TaylorIntegrator::State::identity(bool imported) const {
  Precision precision = imported ? wantedPrecision : options.precision;
  for (const Phase& phase : phases)
    precision = imported ? precisionFor(phase.material, precision) : precision;
  const std::string audit = fmt::format("{} grains of seed {}", options.audit, options.seed);
  detail::Identity facts{{"number of phases", std::to_string(phases.size())},
                         {"precision", std::string(name(precision))}};
  for (const Phase& phase : phases) {
    facts.insert(facts.end(), {{"material", phase.material.fingerprint(false)},
                               {"texture", phase.texture.fingerprint()},
                               {"phase fraction", fmt::format("{}", phase.fraction)},
                               {"evaluator", std::string(name(options.evaluatorFor(phase)))}});
    if (phase.database)
      facts.insert(facts.end(), {{"database", phase.database->fingerprint()}, {"audit", audit}});
  }
  if (!imported && precision == Precision::Single) facts.emplace_back("audit", audit);
  driver.identify(facts);
  return facts;
}

void TaylorIntegrator::State::describe(detail::StateValues& values) {
  values("frame", frame);
  values("last direction", lastDirection);
  values("substeps until sort", substepsUntilSort);
  values("has last turn", hasLastTurn);
  driver.describe(values);
  values("unsteady last time", unsteady.lastTime);
  values("unsteady last gradient", unsteady.lastGradient);
  values("unsteady trend", unsteady.trend);
  values("unsteady compliance", unsteady.compliance);
  unsteady.held.describe(values);
}

std::vector<detail::StateField> TaylorIntegrator::State::fields(bool imported) {
  std::vector<detail::StateField> all;
  for (std::size_t at = 0; at < solvers.size(); ++at) {
    for (detail::StateField& field : solvers[at]->fields(imported))
      all.emplace_back(std::move(field)).name.insert(0, fmt::format("phase {}: ", at + 1));
  }
  return all;
}

void TaylorIntegrator::save(std::ostream& stream) const {
  requireIntact();
  detail::StateValues values;
  detail::saveHistory(values, loads_, history_);
  state_->describe(values);
  detail::writeState(state_->context, stream, state_->identity(false), values, state_->fields(false));
}

void TaylorIntegrator::restore(std::istream& stream) {
  detail::StateReader reader(stream);
  reader.require(state_->identity(reader.isImported));
  failed_ = true;
  detail::restoreHistory(reader.values, loads_, history_, false);
  state_->describe(reader.values);
  reader.readFields(state_->context, state_->fields(reader.isImported));
  for (const auto& solver : state_->solvers) {
    if (reader.isImported) solver->completeImport();
  }
  failed_ = false;
}

}  // namespace hpp
