// Saves and restores a TaylorIntegrator. The order of the fields is the format; change it only under a new
// version, and keep reading the old ones.
#include <fmt/format.h>
#include <zlib.h>

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/utility.hpp>
#include <boost/serialization/vector.hpp>

#include "taylor/integrator_state.hpp"

namespace hpp {

template <class Archive>
void serialize(Archive& archive, TaylorIntegrator::LoadRecord& record, unsigned /*version*/) {
  archive& record.load.velocityGradient& record.load.time& record.load.steps& record.stepsTaken;
}

template <class Archive>
void serialize(Archive& archive, StepResult& step, unsigned /*version*/) {
  archive& step.time& step.strain& step.stress& step.deformationGradient& step.correction;
  archive& step.stressError& step.componentErrors& step.grainStressError& step.textureError;
}

namespace detail {
template <class Archive, class T>
void serialize(Archive& archive, GrainChunk<T>& chunk, unsigned /*version*/) {
  archive& chunk.firstId& chunk.state& chunk.symmetry& chunk.order;
}
}  // namespace detail

namespace {

constexpr std::int32_t formatVersion = 1;

/// Named facts that must be the same on restoring.
using Identity = std::vector<std::pair<std::string, std::string>>;

std::string describe(const Texture& texture) {
  if (const auto seed = texture.seed())
    return fmt::format("{} random grains of seed {}", texture.size(), *seed);
  uLong checksum = 0;
  for (std::int64_t id = 0; id < texture.size(); ++id) {
    // Rounded, so that another machine's sines and cosines give the same text.
    const Quaternion<float> orientation = cast<float>(texture.orientation(id));
    const auto weight = static_cast<float>(texture.weight(id));
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(&orientation), sizeof orientation);
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(&weight), sizeof weight);
  }
  return fmt::format("{} grains with checksum {:08x}", texture.size(), checksum);
}

Identity identify(const std::vector<Phase>& phases, const TaylorOptions& options) {
  Identity identity{{"number of phases", std::to_string(phases.size())},
                    {"precision", std::string(name(options.precision))}};
  for (const auto& [material, texture, fraction, database] : phases) {
    const Hardening& law = material.hardening;
    identity.emplace_back("material", fmt::format("{}, reference rate {}, hardening {} {} {} {}",
                                                  material.flowRule(), material.referenceRate, law.initial,
                                                  law.modulus, law.saturation, law.exponent));
    identity.emplace_back("texture", describe(texture));
    identity.emplace_back("phase fraction", fmt::format("{}", fraction));
    identity.emplace_back("evaluator", name(options.evaluatorFor(texture.size())));
    if (!database) continue;
    identity.emplace_back(
        "database", fmt::format("{} series of {} terms on a grid of {}", database->contents().series.size(),
                                database->terms(), database->contents().series[0].axes[0].points));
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
  State& state = *state_;
  const Identity identity = identify(state.phases, state.options);
  try {
    boost::archive::binary_oarchive archive(stream);
    archive << formatVersion << identity;
    archive << state.loads << state.history << state.frame << state.lastDirection << state.substepsUntilSort;
    forEachChunk(state.solvers, [&](const auto& set, std::int64_t first) {
      const auto chunk = set.saveChunk(first);
      archive << chunk;
    });
  } catch (const boost::archive::archive_exception& error) {
    throw Error(fmt::format("cannot write the integrator's state ({})", error.what()));
  }
}

void TaylorIntegrator::restore(std::istream& stream) {
  State& state = *state_;
  try {
    boost::archive::binary_iarchive archive(stream);
    std::int32_t version = 0;
    archive >> version;
    if (version != formatVersion) {
      throw InputError(fmt::format("the saved state has format version {}, and this hpp reads {}", version,
                                   formatVersion));
    }
    Identity saved;
    archive >> saved;
    const Identity present = identify(state.phases, state.options);
    const auto [was, is] = std::mismatch(saved.begin(), saved.end(), present.begin(), present.end());
    if (was != saved.end() && is != present.end()) {
      throw InputError(fmt::format("it was saved for another {}: \"{}\", not \"{}\"", was->first, was->second,
                                   is->second));
    }
    archive >> state.loads >> state.history >> state.frame >> state.lastDirection >> state.substepsUntilSort;
    std::int64_t steps = 0;
    for (const LoadRecord& record : state.loads) {
      record.load.validate();
      steps += std::max<std::int64_t>(record.stepsTaken, 0);
    }
    if (saved != present || steps != std::ssize(state.history))
      throw InputError("the saved state is damaged");
    forEachChunk(state.solvers, [&]<class T>(detail::GrainSet<T>& set, std::int64_t first) {
      detail::GrainChunk<T> chunk;
      archive >> chunk;
      set.restoreChunk(first, chunk);
    });
  } catch (const boost::archive::archive_exception& error) {
    throw InputError(fmt::format("the saved state is cut short or damaged ({})", error.what()));
  }
}

}  // namespace hpp
