#include "hpp/lb/fluid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "core/ranks.hpp"
#include "hpp/core/atomic_file.hpp"
#include "lb/checkpoint.hpp"
#include "lb/checks.hpp"
#include "lb/fluid_state.hpp"
#include "lb/particle_loops.hpp"
#include "lb/wall_loops.hpp"

namespace hpp {
namespace {

using namespace detail;

void requireLength(std::size_t given, std::int64_t nodes, int components) {
  if (static_cast<std::int64_t>(given) != nodes * components) {
    throw InputError(
        fmt::format("the array has {} values, not {} for each of {} nodes", given, components, nodes));
  }
}

void requireBoundary(int boundary, int count) {
  if (boundary < 1 || boundary > count) {
    throw InputError(
        fmt::format("there is no boundary {}; the fluid has {}, counted from 1", boundary, count));
  }
}

/// Each rank has its own box and array.
void requireBox(const BlockStore& blocks, const CellInterval& box, std::size_t given, int components) {
  failTogether(blocks.context(), [&] {
    const Cell& cells = blocks.cells();
    if (!allCells(cells).contains(box)) {
      throw InputError(fmt::format("nodes ({}) to ({}) reach outside the fluid's {} nodes",
                                   fmt::join(box.min.values, ", "), fmt::join(box.max.values, ", "),
                                   fmt::join(cells.values, " x ")));
    }
    requireLength(given, box.count(), components);
  });
}

/// A rank writes only the nodes that it holds, so it must not be the only one to name any others.
void requireBoxToWrite(const BlockStore& blocks, const CellInterval& box, std::size_t given, int components) {
  requireBox(blocks, box, given, components);
  const ExecutionContext& context = blocks.context();
  if (onAnyRank(context, !blocks.ownCells().contains(box)) &&
      std::ranges::count(gatherToAll<CellInterval>(context, {box}), box) != context.rankCount()) {
    throw InputError(
        "to write nodes, the ranks must all give the same box, or each a box within its own nodes");
  }
}

template <int N, class T>
Vector<double, N> readNode(FluidState<T>& state, FluidQuantity quantity, const Cell& node) {
  Vector<T, N> values;
  state.read(quantity, state.oneNode(node), values.values);
  return cast<double>(values);
}

Matrix3<double> byRows(const Vector<double, 9>& v) {
  return {{{v[0], v[1], v[2]}, {v[3], v[4], v[5]}, {v[6], v[7], v[8]}}};
}

const char* demandOn(FluidQuantity quantity) {
  switch (quantity) {
    case FluidQuantity::Density:
      return "a positive, finite density";
    case FluidQuantity::Velocity:
      return "a velocity below the lattice's speed of sound";
    case FluidQuantity::Populations:
      return "populations with a positive density and a velocity below the lattice's speed of sound";
    case FluidQuantity::NodeForce:
      return "a force that does not reach the lattice's speed of sound in one step";
    default:
      throw InputError("only the density, velocity, populations and node force can be written");
  }
}

template <class T>
void writeSelection(FluidState<T>& state, FluidQuantity quantity, const NodeSelection& nodes,
                    const T* values) {
  const char* const demand = demandOn(quantity);
  const bool force = quantity == FluidQuantity::NodeForce;
  const int components = componentCount(quantity);
  const double unit = unitOf(quantity, state.domain.units);
  if (!force) state.holdPopulations();
  const std::int64_t bad = state.checkThenWrite(
      nodes, components, values, [&] { force ? state.use(state.nodeForce) : state.settleWallForces(); },
      [&](const BlockView<T>& block, const NodeSelection& chunk, const T* staged, std::int64_t* firstBad) {
        return WriteNodes<T>{block, chunk, quantity, components, unit, staged, firstBad};
      });
  if (bad != never) throw InputError(fmt::format("{} needs {}", state.describeNode(bad), demand));
  if (!force && state.parity == 1) state.returnGhostSlots();
}

template <class T, int N>
void writeNode(FluidState<T>& state, FluidQuantity quantity, const Cell& node,
               const Vector<double, N>& values) {
  writeSelection(state, quantity, state.oneNode(node), cast<T>(values).values);
}

template <class T>
void writeFlags(FluidState<T>& state, const NodeSelection& nodes, const std::int32_t* flags) {
  const int count = static_cast<int>(state.wallVelocities.size()) - 1;
  Buffer<WallChanges> tallies(state.context.device, WallChanges::tallyCount);
  tallies.zero(state.context);
  const auto prepare = [&] {
    WallChanges total{};
    for (const WallChanges& tally : tallies.toHost(state.context))
      total = {total.opened + tally.opened, total.closed + tally.closed};
    state.prepareForNewWalls(total.opened, total.closed);
  };
  const std::int64_t bad =
      state.checkThenWrite(nodes, 1, flags, prepare,
                           [&](const BlockView<T>& block, const NodeSelection& chunk,
                               const std::int32_t* staged, std::int64_t* firstBad) {
                             return WriteFlags<T>{block, chunk, staged, count, firstBad, tallies.data()};
                           });
  if (bad != never) {
    throw InputError(
        fmt::format("the flag of {} is out of range; the fluid has {} boundaries, counted from 1",
                    state.describeNode(bad), count));
  }
  state.adoptNewWalls();
}

template <class T>
std::vector<std::int32_t> readFlags(FluidState<T>& state, const NodeSelection& nodes) {
  std::vector<std::int32_t> flags(nodes.count);
  if (!state.words.inUse || !state.words.handle) return flags;
  state.readStored(*state.words.handle, 1, nodes, reinterpret_cast<std::uint32_t*>(flags.data()));
  std::ranges::transform(flags, flags.begin(), flagOfWord);
  return flags;
}

}  // namespace

int componentCount(FluidQuantity quantity) {
  using enum FluidQuantity;
  if (quantity == Density || quantity == GaugePressure) return 1;
  if (quantity == PressureTensor || quantity == NonEquilibriumPressure) return 9;
  return quantity == Populations ? d3q19::size : 3;
}

double detail::unitOf(FluidQuantity quantity, const LatticeUnits& units) {
  using enum FluidQuantity;
  if (quantity == Density) return units.density;
  if (quantity == Velocity) return units.velocity();
  if (quantity == MassFlux) return units.density * units.velocity();
  if (quantity == NodeForce) return units.forceDensity();
  return quantity == Populations ? 1 : units.stress();
}

template <class T>
Fluid<T>::Fluid(const ExecutionContext& context, const FluidDomain& domain, const FluidParameters& parameters)
    : state_(std::make_unique<FluidState<T>>(context, domain, parameters)) {
  initialise();
}

template <class T>
Fluid<T>::~Fluid() = default;
template <class T>
Fluid<T>::Fluid(Fluid&&) noexcept = default;
template <class T>
Fluid<T>& Fluid<T>::operator=(Fluid&&) noexcept = default;

template <class T>
const ExecutionContext& Fluid<T>::context() const {
  return state_->context;
}

template <class T>
const FluidDomain& Fluid<T>::domain() const {
  return state_->domain;
}

template <class T>
std::int64_t Fluid<T>::nodeCount() const {
  return state_->nodeCount();
}

template <class T>
CellInterval Fluid<T>::ownNodes() const {
  return state_->ownNodes;
}

template <class T>
const FluidParameters& Fluid<T>::parameters() const {
  return state_->parameters;
}

template <class T>
void Fluid<T>::setParameters(const FluidParameters& parameters) {
  state_->setParameters(parameters);
}

template <class T>
void Fluid<T>::initialise(const Vector3<double>& velocity) {
  requireSubsonic(velocity, domain().units, "the initial speed");
  state_->restart();
  state_->initialise(cast<T>((1 / domain().units.velocity()) * velocity));
}

template <class T>
void Fluid<T>::step(std::int64_t count) {
  if (count < 0) throw InputError(fmt::format("a fluid cannot take {} steps", count));
  // A check makes the host wait for the GPU, and each rank for all the others.
  const std::int64_t stepsBetweenChecks = context().onGpu() || context().rankCount() > 1 ? 256 : 1;
  for (std::int64_t left = count; left > 0; --left) {
    state_->advance();
    if (state_->steps % stepsBetweenChecks == 0 || (left == 1 && !context().onGpu())) state_->requireStable();
  }
}

template <class T>
std::int64_t Fluid<T>::stepCount() const {
  return state_->steps;
}

template <class T>
int Fluid<T>::addBoundary(const Vector3<double>& velocity) {
  requireSubsonic(velocity, domain().units, "the boundary's speed");
  state_->settleWallForces();
  state_->wallForces.emplace_back();
  state_->wallVelocities.emplace_back();
  setBoundaryVelocity(boundaryCount(), velocity);
  return boundaryCount();
}

template <class T>
int Fluid<T>::boundaryCount() const {
  return static_cast<int>(state_->wallVelocities.size()) - 1;
}

template <class T>
void Fluid<T>::setBoundaryVelocity(int boundary, const Vector3<double>& velocity) {
  requireBoundary(boundary, boundaryCount());
  requireSubsonic(velocity, domain().units, "the boundary's speed");
  state_->settleWallForces();
  state_->wallVelocities[boundary] = (1 / domain().units.velocity()) * velocity;
  state_->uploadWalls();
}

template <class T>
Vector3<double> Fluid<T>::boundaryForce(int boundary) const {
  requireBoundary(boundary, boundaryCount());
  state_->requireStable();
  state_->settleWallForces();
  return domain().units.force() * state_->wallForces[boundary];
}

template <class T>
void Fluid<T>::setFlags(std::span<const std::int32_t> flags) {
  setFlagsIn(state_->allNodes().box, flags);
}

template <class T>
void Fluid<T>::setFlagsIn(const CellInterval& box, std::span<const std::int32_t> flags) {
  requireBoxToWrite(state_->blocks, box, flags.size(), 1);
  writeFlags(*state_, {box}, flags.data());
}

template <class T>
void Fluid<T>::setFlags(std::span<const Cell> nodes, std::span<const std::int32_t> flags) {
  const auto list = state_->listOf(nodes, flags);
  writeFlags(*state_, list.selection, list.values.data());
}

template <class T>
void Fluid<T>::clearFlags() {
  if (!state_->words.inUse) return;
  state_->prepareForNewWalls(state_->ownWallNodes, 0);
  state_->forEachInBlocks(ownNodes().count(), [&](const BlockView<T>& block) {
    return WriteFlags<T>{block, {ownNodes()}, nullptr, 0, nullptr, nullptr};
  });
  state_->adoptNewWalls();
  state_->drop(state_->words);
  state_->pendingWallShares.zero(context());
}

template <class T>
std::int32_t Fluid<T>::flag(const Cell& node) const {
  return readFlags(*state_, state_->oneNode(node))[0];
}

template <class T>
std::vector<std::int32_t> Fluid<T>::flags() const {
  return readFlags(*state_, state_->allNodes());
}

template <class T>
std::vector<std::int32_t> Fluid<T>::flagsIn(const CellInterval& box) const {
  requireBox(state_->blocks, box, 0, 0);
  return readFlags(*state_, {box});
}

template <class T>
void Fluid<T>::setNodeForces(std::span<const Cell> nodes, std::span<const Vector3<double>> forceDensities) {
  const auto list = state_->listOf(nodes, forceDensities);
  std::vector<T> values;
  for (const Vector3<double>& force : list.values)
    values.insert(values.end(), force.values, force.values + 3);
  writeSelection(*state_, FluidQuantity::NodeForce, list.selection, values.data());
}

template <class T>
void Fluid<T>::clearNodeForces() {
  state_->drop(state_->nodeForce);
}

template <class T>
std::vector<T> Fluid<T>::read(FluidQuantity quantity) const {
  return readIn(state_->allNodes().box, quantity);
}

template <class T>
void Fluid<T>::read(FluidQuantity quantity, std::span<T> values) const {
  readIn(state_->allNodes().box, quantity, values);
}

template <class T>
void Fluid<T>::write(FluidQuantity quantity, std::span<const T> values) {
  writeIn(state_->allNodes().box, quantity, values);
}

template <class T>
std::vector<T> Fluid<T>::readIn(const CellInterval& box, FluidQuantity quantity) const {
  requireBox(state_->blocks, box, 0, 0);
  std::vector<T> values(box.count() * componentCount(quantity));
  state_->read(quantity, {box}, values.data());
  return values;
}

template <class T>
void Fluid<T>::readIn(const CellInterval& box, FluidQuantity quantity, std::span<T> values) const {
  requireBox(state_->blocks, box, values.size(), componentCount(quantity));
  state_->read(quantity, {box}, values.data());
}

template <class T>
void Fluid<T>::writeIn(const CellInterval& box, FluidQuantity quantity, std::span<const T> values) {
  requireBoxToWrite(state_->blocks, box, values.size(), componentCount(quantity));
  writeSelection(*state_, quantity, {box}, values.data());
}

template <class T>
double Fluid<T>::density(const Cell& node) const {
  return readNode<1>(*state_, FluidQuantity::Density, node)[0];
}

template <class T>
Vector3<double> Fluid<T>::velocity(const Cell& node) const {
  return readNode<3>(*state_, FluidQuantity::Velocity, node);
}

template <class T>
Matrix3<double> Fluid<T>::pressureTensor(const Cell& node) const {
  return byRows(readNode<9>(*state_, FluidQuantity::PressureTensor, node));
}

template <class T>
Matrix3<double> Fluid<T>::nonEquilibriumPressure(const Cell& node) const {
  return byRows(readNode<9>(*state_, FluidQuantity::NonEquilibriumPressure, node));
}

template <class T>
d3q19::Populations<double> Fluid<T>::populations(const Cell& node) const {
  return readNode<d3q19::size>(*state_, FluidQuantity::Populations, node);
}

template <class T>
void Fluid<T>::setDensity(const Cell& node, double density) {
  writeNode(*state_, FluidQuantity::Density, node, Vector<double, 1>{density});
}

template <class T>
void Fluid<T>::setVelocity(const Cell& node, const Vector3<double>& velocity) {
  writeNode(*state_, FluidQuantity::Velocity, node, velocity);
}

template <class T>
void Fluid<T>::setPopulations(const Cell& node, const d3q19::Populations<double>& populations) {
  writeNode(*state_, FluidQuantity::Populations, node, populations);
}

template <class T>
FluidTotals Fluid<T>::totals() const {
  using Sum = SumNodes<T>;
  state_->holdPopulations();
  Buffer<ExactSum> onDevice(context().device, Sum::Count);
  onDevice.zero(context());
  for (Block& block : state_->blocks) {
    const NodeShares shares(block.box().count(), context().onGpu());
    forEach(context(), shares.count, Sum{state_->view(block), shares, onDevice.data()});
  }
  state_->requireStable();
  std::vector<ExactSum> sums = onDevice.toHost(context());
  sumOverRanks(context(), sums);
  const auto vectorAt = [&](int i) {
    return Vector3<double>{sums[i].value(), sums[i + 1].value(), sums[i + 2].value()};
  };
  const double nodes = sums[Sum::Nodes].value();
  if (nodes == 0) return {};
  const double mass = nodes + sums[Sum::ExcessMass].value();
  const Vector3<double> j = vectorAt(Sum::J);
  const LatticeUnits& units = domain().units;
  return {static_cast<std::int64_t>(nodes), units.mass() * mass, units.momentum() * vectorAt(Sum::Momentum),
          units.energy() * std::max(sums[Sum::Square].value() - dot(j, j) / mass, 0.0) / (3 * nodes)};
}

template <class T>
void Fluid<T>::couple(Particles& particles, double timeStep) {
  requirePositive(timeStep, "the particles' time step");
  requireSameQueue(particles, context());
  FluidState<T>& state = *state_;
  if (particles.size() == 0) return;
  state.holdPopulations();
  ParticleArrays& held = arraysOf(particles);
  const LatticeUnits& units = domain().units;
  const std::int64_t count = state.sharedParticles.distribute(state.blocks, units.spacing, held);
  if (state.particleExchange.size() != held.capacity())
    state.particleExchange = {context().device, held.capacity()};
  state.particleExchange.zero(context());
  state.use(state.pendingForce);
  Vector3<double>* const exchange = state.particleExchange.data();

  state.forEachInBlocks(count, [&](const BlockView<T>& block) {
    return InterpolateVelocity<T>{block, units.spacing, particles.data(), exchange};
  });
  state.sharedParticles.addUp(context(), exchange);
  forEach(context(), count,
          DragParticles{particles.data(), particles.forceData(), held.ids.data(), exchange, units.velocity(),
                        units.momentum(), timeStep, parameters().thermalEnergy, parameters().seed,
                        static_cast<std::uint64_t>(state.couplings++), state.steps,
                        state.firstFaults.data() + FluidState<T>::RunawayParticle});
  state.forEachInBlocks(count, [&](const BlockView<T>& block) {
    return SpreadImpulses{block,    units.spacing,      particles.data(),
                          exchange, block.pendingForce, state.pendingWallShares.data()};
  });
}

template <class T>
void Fluid<T>::save(std::ostream& stream, const Particles* particles) const {
  saveCheckpoint(*state_, particles, [&](std::string_view bytes) {
    if (!(stream << bytes)) throw Error("the fluid checkpoint could not be written");
  });
}

template <class T>
void Fluid<T>::load(std::istream& stream, Particles* particles) {
  loadCheckpoint(stream, *state_, particles);
}

template <class T>
void Fluid<T>::save(const std::filesystem::path& path, const Particles* particles) const {
  std::optional<AtomicFile> file;
  onFirstRank(context(), [&] { file.emplace(path); });
  saveCheckpoint(*state_, particles, [&](std::string_view bytes) {
    file.value().write([&](std::ostream& stream) { stream << bytes; });
  });
  onFirstRank(context(), [&] { file.value().commit(); });
}

template <class T>
void Fluid<T>::load(const std::filesystem::path& path, Particles* particles) {
  std::ifstream stream;
  failTogether(context(), [&] { stream = openInput(path); });
  try {
    load(stream, particles);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

template class Fluid<float>;
template class Fluid<double>;

}  // namespace hpp
