// Saves and restores a TaylorIntegrator. The order of the fields is the format; change it only under a new
// version, and keep reading the old ones.
#include <fmt/format.h>

#include "taylor/archive.hpp"
#include "taylor/integrator_state.hpp"

namespace hpp {

namespace detail::inline taylor {
template <class Archive, class T>
void serialize(Archive& archive, GrainChunk<T>& chunk, unsigned /*version*/) {
  archive& chunk.firstId& chunk.state& chunk.symmetry& chunk.order;
}
}  // namespace detail::inline taylor

namespace {

constexpr std::int32_t formatVersion = 3;

using detail::describe;
using detail::Identity;

Identity identify(const std::vector<Phase>& phases, const TaylorOptions& options, Precision precision) {
  Identity identity{{"number of phases", std::to_string(phases.size())},
                    {"precision", std::string(name(precision))}};
  for (const auto& [material, texture, fraction, database] : phases) {
    identity.emplace_back("material", describe(material));
    identity.emplace_back("texture", describe(texture));
    identity.emplace_back("phase fraction", fmt::format("{}", fraction));
    identity.emplace_back("evaluator", name(options.evaluatorFor(texture.size())));
    if (!database) continue;
    identity.emplace_back("database", describe(*database));
    identity.emplace_back("audit", fmt::format("{} grains of seed {}", options.audit, options.seed));
  }
  return identity;
}

Identity identify(const std::vector<Phase>& phases, const TaylorOptions& options) {
  Identity identity = identify(phases, options, options.precision);
  if (options.precision == Precision::Single)
    identity.emplace_back("audit", fmt::format("{} grains of seed {}", options.audit, options.seed));
  return identity;
}

/// Calls action(set, first id) for every chunk of grains.
template <class Action>
void forEachChunk(std::vector<detail::AnyPhaseSolver>& solvers, const Action& action) {
  const auto visitSet = [&](auto& set) {
    for (std::int64_t first = 0; first < set.size(); first += detail::chunkGrains) action(set, first);
  };
  for (detail::AnyPhaseSolver& any : solvers)
    std::visit([&](auto& solver) { solver.forEachSet(visitSet); }, any);
}

template <class T, class Stored>
detail::GrainChunk<T> converted(const detail::GrainChunk<Stored>& chunk) {
  return {chunk.firstId, {chunk.state.begin(), chunk.state.end()}, chunk.symmetry, chunk.order};
}

/// Copies those of `ids` that the chunk holds to their places in `sample`.
template <class Stored>
void pickGrains(const detail::GrainChunk<Stored>& chunk, const std::vector<std::int64_t>& ids,
                detail::GrainChunk<double>& sample) {
  for (std::size_t place = 0; place < ids.size(); ++place) {
    const std::int64_t at = ids[place] - chunk.firstId;
    if (at < 0 || at >= std::ssize(chunk.order)) continue;
    sample.symmetry[place] = chunk.symmetry[at];
    sample.order[place] = static_cast<std::uint32_t>(place);
    for (std::size_t column = 0; column < sample.state.size() / ids.size(); ++column)
      sample.state[column * ids.size() + place] = chunk.state[column * chunk.order.size() + at];
  }
}

/// Versions 1 and 2 may hold single precision where double is now used, and have no rounding audit. That
/// starts from the grains that it samples.
template <class Stored, class T>
void migrate(detail::InputArchive& archive, detail::PhaseSolver<T>& solver) {
  detail::GrainChunk<double> sample;
  if (solver.roundingAudit) {
    const std::size_t count = solver.roundingAudit->ids().size();
    sample.state.resize(count * solver.roundingAudit->twins().columns());
    sample.symmetry.resize(count);
    sample.order.resize(count);
  }
  const auto read = [&](detail::GrainSet<T>& set, bool isExact) {
    for (std::int64_t first = 0; first < set.size(); first += detail::chunkGrains) {
      detail::GrainChunk<Stored> chunk;
      archive >> chunk;
      set.restoreChunk(first, converted<T>(chunk));
      if (isExact && solver.roundingAudit) pickGrains(chunk, solver.roundingAudit->ids(), sample);
    }
  };
  read(solver.grains, solver.evaluator == Evaluator::Exact);
  if (solver.audit) {
    read(solver.audit->originals(), false);
    read(solver.audit->twins(), true);
  }
  if (!solver.roundingAudit) return;
  solver.roundingAudit->originals().restoreChunk(0, converted<float>(sample));
  solver.roundingAudit->twins().restoreChunk(0, sample);
}

}  // namespace

void TaylorIntegrator::save(std::ostream& stream) const {
  requireIntact();
  State& state = *state_;
  detail::writeArchive(state.context, stream, formatVersion, identify(state.phases, state.options),
                       [&](detail::OutputArchive& archive) {
                         archive << loads_ << history_ << state.frame << state.lastDirection
                                 << state.substepsUntilSort << state.mixedPath << state.hasLastTurn;
                         forEachChunk(state.solvers, [&](const auto& set, std::int64_t first) {
                           const auto chunk = set.saveChunk(first);
                           archive << chunk;
                         });
                       });
}

void TaylorIntegrator::restore(std::istream& stream) {
  State& state = *state_;
  // Before version 3, only the strength ratios raised the precision.
  Precision earlier = state.wantedPrecision;
  for (const Phase& phase : state.phases) earlier = precisionFor(phase.material, earlier);
  const auto identityOf = [&](std::int32_t version) {
    return version < 3 ? identify(state.phases, state.options, earlier)
                       : identify(state.phases, state.options);
  };
  detail::readArchive(
      stream, formatVersion, identityOf, [&](detail::InputArchive& archive, std::int32_t version) {
        failed_ = true;
        archive >> loads_ >> history_ >> state.frame >> state.lastDirection >> state.substepsUntilSort;
        if (version > 1) archive >> state.mixedPath;
        detail::requireConsistent(loads_, history_, false);
        if (version < 3) {
          state.hasLastTurn = false;
          const auto read = [&](auto& solver) {
            earlier == Precision::Single ? migrate<float>(archive, solver) : migrate<double>(archive, solver);
          };
          for (detail::AnyPhaseSolver& solver : state.solvers) std::visit(read, solver);
          return;
        }
        archive >> state.hasLastTurn;
        forEachChunk(state.solvers, [&]<class T>(detail::GrainSet<T>& set, std::int64_t first) {
          detail::GrainChunk<T> chunk;
          archive >> chunk;
          set.restoreChunk(first, chunk);
        });
      });
  failed_ = false;
}

}  // namespace hpp
