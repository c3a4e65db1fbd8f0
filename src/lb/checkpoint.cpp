// The fluid's saved state. Its fields go by global node or particle id, so nothing depends on the blocks.
#include "lb/checkpoint.hpp"

#include <fmt/format.h>

#include <istream>

#include "core/saved_state.hpp"
#include "lb/checks.hpp"
#include "lb/fluid_state.hpp"

namespace hpp::detail::inline lb {
namespace {

constexpr std::int64_t particlesPerChunk = 1 << 16;

const Identity identity{{"model", "fluid"}};

struct Header {
  std::int32_t valueBytes = 0;
  Cell cells{};
  LatticeUnits units{};
  FluidParameters parameters{};
  std::int64_t steps = 0;
  std::int64_t couplings = 0;
  std::int32_t parity = 0;
  bool hasWalls = false;
  bool hasNodeForce = false;
  bool hasPendingForce = false;
  std::vector<Vector3<double>> wallVelocities{};
  std::vector<Vector3<double>> wallForces{};
  std::vector<Vector3<ExactSum>> pendingWallShares{};
  std::int64_t particleCount = 0;

  void describe(StateValues& values) {
    values("value bytes", valueBytes);
    values("cells", cells);
    values("spacing", units.spacing);
    values("time step", units.timeStep);
    values("density", units.density);
    values("viscosity", parameters.viscosity);
    values("magic number", parameters.magicNumber);
    values("stokes", parameters.stokes);
    values("force density", parameters.forceDensity);
    values("thermal energy", parameters.thermalEnergy);
    values("seed", parameters.seed);
    const auto ifGiven = [&](const std::string& name, std::optional<double>& option) {
      bool given = option.has_value();
      double value = option.value_or(0);
      values("has " + name, given);
      values(name, value);
      option = given ? std::optional(value) : std::nullopt;
    };
    ifGiven("bulk viscosity", parameters.bulkViscosity);
    ifGiven("odd ghost factor", parameters.oddGhostFactor);
    ifGiven("even ghost factor", parameters.evenGhostFactor);
    values("steps", steps);
    values("couplings", couplings);
    values("parity", parity);
    values("has walls", hasWalls);
    values("has node force", hasNodeForce);
    values("has pending force", hasPendingForce);
    values("particle count", particleCount);
    values.list("wall velocity", wallVelocities);
    values.list("wall force", wallForces);
    pendingWallShares.resize(wallVelocities.size());
    values.column(
        "wall pending share",
        std::span(reinterpret_cast<ExactSum*>(pendingWallShares.data()), 3 * pendingWallShares.size()),
        &ExactSum::digits);
  }
};

/// A state is read three times. The first pass checks everything, so that a refusal changes nothing. The
/// walls come next, since they decide which nodes have populations.
enum class Pass { Check, Walls, Rest };

template <class T>
NodeSelection nodesOf(const FluidState<T>& state, const Share& piece) {
  return state.allNodes().part(piece.first, piece.count);
}

/// read(nodes, values) and check(nodes, values) take host memory. write(nodes, staged) takes the device's,
/// and is called only in the pass that `restores` the field.
template <class V, class T>
StateField nodeField(std::string name, FluidState<T>& state, int components, Pass pass, Pass restores,
                     std::function<void(const NodeSelection&, V*)> read,
                     std::function<void(const NodeSelection&, V*)> write,
                     std::function<void(const NodeSelection&, std::vector<V>&)> check = {}) {
  const auto gather = [=, &state](const Share& piece) {
    const NodeSelection nodes = nodesOf(state, {piece.first, state.context.rank() == 0 ? piece.count : 0});
    std::vector<V> values(nodes.count * components);
    read(nodes, values.data());
    return FieldPiece(std::move(values));
  };
  const auto scatter = [=, &state](const Share& piece, FieldPiece& numbers) {
    std::vector<V>& values = numbersOf<V>(numbers);
    if (check) check(nodesOf(state, piece), values);
    if (pass != restores) return;
    Buffer<V> staged(state.context, values);
    write(nodesOf(state, piece), staged.data());
    state.context.synchronize();
  };
  const auto wants = [=, &state](const Share& piece) {
    return (pass == Pass::Check || pass == restores) && nodesOf(state, piece).mayMeet(state.ownNodes);
  };
  return {std::move(name), state.nodeCount(), components, nodesPerChunk, gather, scatter, wants};
}

template <class T>
StateField populationField(FluidState<T>& state, Pass pass) {
  constexpr FluidQuantity quantity = FluidQuantity::Populations;
  return nodeField<T>(
      "populations", state, d3q19::size, pass, Pass::Rest,
      [&state](const NodeSelection& nodes, T* values) { state.read(quantity, nodes, values); },
      [&state](const NodeSelection& nodes, T* staged) {
        state.forEachInBlocks(nodes.count, [&](const BlockView<T>& block) {
          return WriteNodes<T>{block, nodes, quantity, d3q19::size, 1, staged, nullptr};
        });
      });
}

template <class V, class T>
StateField forceField(std::string name, FluidState<T>& state, OptionalField<V>& field, Pass pass) {
  return nodeField<V>(
      std::move(name), state, field.components, pass, Pass::Rest,
      [&](const NodeSelection& nodes, V* values) {
        state.readStored(field.handle.value(), field.components, nodes, values);
      },
      [&](const NodeSelection& nodes, V* staged) {
        state.copyNodes(field.handle.value(), nodes, staged, true);
      });
}

/// The word of a fluid node depends on the storage, so it is saved as 0, and is ignored in a saved state. A
/// pass that reads the flags adds this rank's wall nodes to `wallNodes`.
template <class T>
StateField flagField(FluidState<T>& state, const Header& header, Pass pass, std::int64_t& wallNodes) {
  using Word = std::uint32_t;
  return nodeField<Word>(
      "flags", state, 1, pass, Pass::Walls,
      [&](const NodeSelection& nodes, Word* words) {
        state.readStored(state.words.handle.value(), 1, nodes, words);
        for (Word& word : std::span(words, nodes.count)) word = wordOfFlag(flagOfWord(word));
      },
      [&](const NodeSelection& nodes, Word* staged) {
        state.copyNodes(state.words.handle.value(), nodes, staged, true);
      },
      [&](const NodeSelection& nodes, std::vector<Word>& words) {
        for (std::int64_t k = 0; k < nodes.count; ++k) {
          const std::int32_t flag = flagOfWord(words[k]);
          if (flag >= std::ssize(header.wallVelocities)) refuseDamagedState();
          words[k] = wordOfFlag(flag);
          wallNodes += flag != 0 && state.ownNodes.contains(nodes.box.cellAt(nodes.first + k));
        }
      });
}

/// The chunk of all ranks' particles that starts at an id, on the first rank. Both are in order of id.
std::vector<ParticleRecord> gatherChunk(const ExecutionContext& context,
                                        const std::vector<ParticleRecord>& own, std::int64_t first) {
  const auto from = [&](std::int64_t id) {
    return std::ranges::lower_bound(own, id, {}, &ParticleRecord::id);
  };
  std::vector<ParticleRecord> chunk =
      gatherToFirst(context, std::vector<ParticleRecord>(from(first), from(first + particlesPerChunk)));
  std::ranges::sort(chunk, {}, &ParticleRecord::id);
  return chunk;
}

/// `own` holds this rank's particles. A restored rank takes an even share of them, and the next coupling
/// moves them to the ranks of their nodes.
StateField particleField(const ExecutionContext& context, std::int64_t count,
                         std::vector<ParticleRecord>& own) {
  using Numbers = std::array<double, (sizeof(ParticleRecord) - sizeof(std::int64_t)) / sizeof(double)>;
  struct Stored {
    Particle particle;
    Vector3<double> force;
  };
  const auto gather = [&](const Share& piece) {
    std::vector<double> values;
    for (const ParticleRecord& record : gatherChunk(context, own, piece.first))
      std::ranges::copy(std::bit_cast<Numbers>(Stored{record.particle, record.force}),
                        std::back_inserter(values));
    return FieldPiece(std::move(values));
  };
  const Share share = shareOf(context, count);
  const auto scatter = [&own, share](const Share& piece, FieldPiece& values) {
    for (std::int64_t id = overlap(piece, share).first; id < overlap(piece, share).end(); ++id) {
      Numbers numbers;
      std::copy_n(&numbersOf<double>(values)[(id - piece.first) * numbers.size()], numbers.size(),
                  numbers.begin());
      const auto [particle, force] = std::bit_cast<Stored>(numbers);
      if (!isSound(particle, force)) refuseDamagedState();
      own.push_back({id, particle, force});
    }
  };
  return {"particles and their forces",
          count,
          std::tuple_size_v<Numbers>,
          particlesPerChunk,
          gather,
          scatter,
          [share](const Share& piece) { return overlap(piece, share).count > 0; }};
}

/// What a pass finds of this rank's part of a state.
struct OwnPart {
  std::vector<ParticleRecord> particles;
  std::int64_t wallNodes = 0;
};

template <class T>
std::vector<StateField> fieldsOf(FluidState<T>& state, const Header& header, OwnPart& own, Pass pass) {
  std::vector<StateField> fields{populationField(state, pass)};
  if (header.hasWalls) fields.push_back(flagField(state, header, pass, own.wallNodes));
  if (header.hasNodeForce) fields.push_back(forceField("node force", state, state.nodeForce, pass));
  if (header.hasPendingForce) fields.push_back(forceField("pending force", state, state.pendingForce, pass));
  fields.push_back(particleField(state.context, header.particleCount, own.particles));
  return fields;
}

template <class T>
void requireMatch(const Header& header, const FluidState<T>& state) {
  if (header.valueBytes != sizeof(T)) {
    throw InputError(fmt::format("the checkpoint is of a fluid in {} precision",
                                 header.valueBytes == 4 ? "single" : "double"));
  }
  if (header.cells != state.domain.cells) {
    throw InputError(fmt::format("the checkpoint is of a fluid of {} x {} x {} nodes", header.cells[0],
                                 header.cells[1], header.cells[2]));
  }
  if (header.units != state.domain.units) {
    throw InputError(fmt::format("the checkpoint is of a fluid with spacing {}, time step {} and density {}",
                                 header.units.spacing, header.units.timeStep, header.units.density));
  }
}

}  // namespace

template <class T>
void saveCheckpoint(FluidState<T>& state, const Particles* particles,
                    const std::function<void(std::string_view)>& append) {
  const ExecutionContext& context = state.context;
  state.holdPopulations();
  state.requireStable();
  state.settleWallForces();
  Header header{sizeof(T),
                state.domain.cells,
                state.domain.units,
                state.parameters,
                state.steps,
                state.couplings,
                state.parity,
                state.words.inUse,
                state.nodeForce.inUse,
                state.pendingForce.inUse,
                state.wallVelocities,
                state.wallForces,
                state.pendingWallShares.toHost(context, std::ssize(state.wallVelocities))};
  sumOverRanks(context, header.pendingWallShares);
  OwnPart own;
  if (particles != nullptr) {
    requireSameRanks(*particles, context);
    requireSound(*particles);
    own.particles = recordsOf(particles->context(), arraysOf(*particles));
  }
  header.particleCount = particles != nullptr ? particles->size() : 0;
  StateValues values;
  header.describe(values);
  writeState(context, append, identity, values, fieldsOf(state, header, own, Pass::Check));
}

template <class T>
void loadCheckpoint(std::istream& stream, FluidState<T>& state, Particles* particles) {
  const ExecutionContext& context = state.context;
  if (particles != nullptr) requireSameRanks(*particles, context);
  const std::streampos start = stream.tellg();
  Header header;
  std::optional<StateReader> reader;
  failTogether(context, [&] {
    if (reader.emplace(stream).identity != identity) throw InputError("this is not a fluid checkpoint");
    header.describe(reader->values);
    const auto isCount = [](std::int64_t count) { return count >= 0 && count < std::int64_t{1} << 62; };
    if (header.wallVelocities.empty() || header.wallForces.size() != header.wallVelocities.size() ||
        !isCount(header.steps) || !isCount(header.couplings) || !isCount(header.particleCount))
      refuseDamagedState();
    requireMatch(header, state);
    if (particles == nullptr && header.particleCount > 0) {
      throw InputError(fmt::format("the checkpoint holds {} particles, but no set was given to take them",
                                   header.particleCount));
    }
  });
  OwnPart own;
  reader->readFields(context, fieldsOf(state, header, own, Pass::Check));
  state.planStorage(own.wallNodes);
  const auto restore = [&](Pass pass) {
    OwnPart again;
    StateReader(stream.seekg(start)).readFields(context, fieldsOf(state, header, again, pass));
  };

  state.setParameters(header.parameters);
  state.wallVelocities = header.wallVelocities;
  state.uploadWalls();
  state.restart();
  state.drop(state.words);
  state.drop(state.nodeForce);
  state.releasePopulations();
  state.ownWallNodes = own.wallNodes;
  if (header.hasNodeForce) state.use(state.nodeForce);
  if (header.hasPendingForce) state.use(state.pendingForce);
  if (header.hasWalls) {
    state.use(state.words);
    restore(Pass::Walls);
  }
  state.holdPopulations();
  restore(Pass::Rest);
  if (header.parity == 1) state.flipParity();
  state.steps = header.steps;
  state.couplings = header.couplings;
  state.wallForces = header.wallForces;
  if (context.rank() == 0) {
    copyBytes(context, state.pendingWallShares.data(), header.pendingWallShares.data(),
              std::span(header.pendingWallShares).size_bytes());
  }
  if (particles != nullptr) assignParticles(*particles, header.particleCount, own.particles);
}

template void saveCheckpoint(FluidState<float>&, const Particles*,
                             const std::function<void(std::string_view)>&);
template void saveCheckpoint(FluidState<double>&, const Particles*,
                             const std::function<void(std::string_view)>&);
template void loadCheckpoint(std::istream&, FluidState<float>&, Particles*);
template void loadCheckpoint(std::istream&, FluidState<double>&, Particles*);

}  // namespace hpp::detail::inline lb
