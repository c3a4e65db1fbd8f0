// Saves and restores a TaylorIntegrator. The order of the fields is the format; change it only under a new
// version, and keep reading the old ones.
#include <fmt/format.h>

#include "taylor/archive.hpp"
#include "taylor/integrator_state.hpp"

namespace hpp {

namespace detail {
template <class Archive, class T>
void serialize(Archive& archive, GrainChunk<T>& chunk, unsigned /*version*/) {
  archive& chunk.firstId& chunk.state& chunk.symmetry& chunk.order;
}
}  // namespace detail

namespace {

constexpr std::int32_t formatVersion = 2;

using detail::describe;
using detail::Identity;

Identity identify(const std::vector<Phase>& phases, const TaylorOptions& options) {
  Identity identity{{"number of phases", std::to_string(phases.size())},
                    {"precision", std::string(name(options.precision))}};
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

/// Calls action(set, first id) for every chunk of grains.
template <class Action>
void forEachChunk(std::vector<detail::AnyPhaseSolver>& solvers, const Action& action) {
  const auto visitPhase = [&](auto& solver) {
    for (auto* set : solver.sets()) {
      for (std::int64_t first = 0; first < set->size(); first += detail::chunkGrains) action(*set, first);
    }
  };
  for (detail::AnyPhaseSolver& solver : solvers) std::visit(visitPhase, solver);
}

}  // namespace

void TaylorIntegrator::save(std::ostream& stream) const {
  requireIntact();
  State& state = *state_;
  detail::writeArchive(state.context, stream, formatVersion, identify(state.phases, state.options),
                       [&](detail::OutputArchive& archive) {
                         archive << loads_ << history_ << state.frame << state.lastDirection
                                 << state.substepsUntilSort << state.mixedPath;
                         forEachChunk(state.solvers, [&](const auto& set, std::int64_t first) {
                           const auto chunk = set.saveChunk(first);
                           archive << chunk;
                         });
                       });
}

void TaylorIntegrator::restore(std::istream& stream) {
  State& state = *state_;
  detail::readArchive(
      stream, formatVersion, identify(state.phases, state.options),
      [&](detail::InputArchive& archive, std::int32_t version) {
        failed_ = true;
        archive >> loads_ >> history_ >> state.frame >> state.lastDirection >> state.substepsUntilSort;
        if (version > 1) archive >> state.mixedPath;
        detail::requireConsistent(loads_, history_, false);
        forEachChunk(state.solvers, [&]<class T>(detail::GrainSet<T>& set, std::int64_t first) {
          detail::GrainChunk<T> chunk;
          archive >> chunk;
          set.restoreChunk(first, chunk);
        });
      });
  failed_ = false;
}

}  // namespace hpp
