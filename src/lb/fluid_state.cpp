#include "lb/fluid_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/dispatch.hpp"
#include "field/for_each_cell.hpp"
#include "lb/link_loops.hpp"
#include "lb/update.hpp"

namespace hpp::detail::inline lb {
namespace {

/// Keeps a plane's node count, and the count of a launch's thread blocks, within 31 bits. However few of the
/// nodes turn out to be fluid, each takes a word.
const FluidDomain& checkedDomain(const FluidDomain& domain, const ExecutionContext& context) {
  const Vector3<double> cells = cast<double>(domain.cells);
  if (std::min({cells[0], cells[1], cells[2]}) < 1 || cells[0] * cells[1] > 0x1p30 || cells[2] > 0x1p24) {
    throw InputError(
        fmt::format("a fluid cannot have {} x {} x {} nodes; nx ny may be 1 to 2^30, and nz 1 to 2^24",
                    domain.cells[0], domain.cells[1], domain.cells[2]));
  }
  const double nodes = cells[0] * cells[1] * cells[2] / context.rankCount();
  failTogether(context, [&] { requireMemory(context.device, nodes * sizeof(std::uint32_t), "the fluid"); });
  return domain;
}

/// Of the slots that cross a border of a block; none unless every axis of the direction has ghosts.
template <class T>
std::int64_t bytesAcross(const Block& block, const Direction& direction, const Cell& ghosts) {
  std::int64_t slots = Crossing(direction).count;
  for (int axis = 0; axis < 3; ++axis) slots *= direction[axis] == 0 ? block.box().size(axis) : ghosts[axis];
  return slots * static_cast<std::int64_t>(sizeof(T));
}

template <class V>
V* originOf(Block& block, const OptionalField<V>& field) {
  return field.inUse && field.handle ? block.field(*field.handle).address({0, 0, 0}) : nullptr;
}

template <class T>
void updateOnHost(const ExecutionContext& context, const BlockUpdate<T>& update) {
  const BlockView<T>& block = update.block;
  const auto kernel = dispatch(context.instructionSet, [&](auto set) {
    return block.packed ? updatePlaces<decltype(set)::value, T> : updateRows<decltype(set)::value, T>;
  });
  const std::int64_t first = block.packed ? update.firstPlace : 0;
  const std::int64_t count = block.packed ? update.endPlace - first : block.size[1] * block.size[2];
  const std::int64_t nodes = block.packed ? count : count * block.size[0];
  constexpr std::int64_t nodesWorthAThread = 4096;
  const int threads =
      static_cast<int>(std::clamp<std::int64_t>(nodes / nodesWorthAThread, 1, context.threadCount()));
  if (threads == 1) return kernel(update, first, first + count);
  // Runs of places start on a cache line.
  const std::int64_t unit = block.packed ? 16 : 1;
  const auto startOf = [&](int part) {
    const std::int64_t start = first + count * part / threads;
    return part == 0 || part == threads ? start : start / unit * unit;
  };
#pragma omp parallel for schedule(static) num_threads(threads)
  for (int part = 0; part < threads; ++part) kernel(update, startOf(part), startOf(part + 1));
}

}  // namespace

void sumOverRanks(const ExecutionContext& context, std::span<ExactSum> sums) {
  reduceOverRanks(
      context, std::span(reinterpret_cast<std::int64_t*>(sums.data()), sums.size() * ExactSum::digitCount));
}

void sumOverRanks(const ExecutionContext& context, std::span<Vector3<ExactSum>> sums) {
  sumOverRanks(context, std::span(reinterpret_cast<ExactSum*>(sums.data()), 3 * sums.size()));
}

template <class T>
FluidState<T>::FluidState(const ExecutionContext& itsContext, const FluidDomain& itsDomain,
                          const FluidParameters& itsParameters)
    : context(itsContext),
      domain(checkedDomain(itsDomain, context)),
      blocks(context, domain.cells, domain.blocks),
      ghosts{blocks.blockCounts()[0] > 1, blocks.blockCounts()[1] > 1, blocks.blockCounts()[2] > 1},
      firstFaults(context.device, FaultCount),
      borders_(blocks, Neighbourhood::FacesAndEdges,
               [&](std::size_t block, const Direction& direction) {
                 return bytesAcross<T>(blocks[block], direction, ghosts);
               }),
      sentSlots_(context.device, borders_.bytes() / sizeof(T)),
      receivedSlots_(context.device, sentSlots_.size()) {
  setParameters(itsParameters);
  const Cell& ranks = blocks.partition().ranks;
  const CellInterval inner = ownNodes.grown({-(ranks[0] > 1), -(ranks[1] > 1), -(ranks[2] > 1)});
  for (const Block& block : blocks)
    populations.emplace_back(block.box().sizes(), ghosts, block.toLocal(inner));
  sentSlots_.zero(context);  // The slots of wall nodes travel too, but are never filled.
  uploadWalls();
}

template <class T>
void FluidState<T>::setParameters(const FluidParameters& wanted) {
  collision = makeCollision<T>(wanted, domain.units);
  rectangular.reset();
  parameters = wanted;
}

template <class T>
std::int64_t FluidState<T>::idOf(const Cell& node) const {
  const Cell& cells = domain.cells;
  if (!allCells(cells).contains(node)) {
    throw InputError(fmt::format("node ({}, {}, {}) is outside the fluid's {} x {} x {} nodes", node[0],
                                 node[1], node[2], cells[0], cells[1], cells[2]));
  }
  return node[0] + cells[0] * (node[1] + cells[1] * node[2]);
}

template <class T>
std::string FluidState<T>::describeNode(std::int64_t id) const {
  const Cell node = allCells(domain.cells).cellAt(id);
  return fmt::format("node ({}, {}, {})", node[0], node[1], node[2]);
}

template <class T>
std::vector<std::size_t> FluidState<T>::lastEntries(std::span<const Cell> nodes,
                                                    std::size_t valueCount) const {
  if (nodes.size() != valueCount) {
    throw InputError(fmt::format("{} nodes were given with {} values", nodes.size(), valueCount));
  }
  std::vector<std::size_t> entries(nodes.size());
  std::iota(entries.rbegin(), entries.rend(), 0);
  std::ranges::stable_sort(entries, {}, [&](std::size_t entry) { return idOf(nodes[entry]); });
  const auto sameNode = [&](std::size_t a, std::size_t b) { return nodes[a] == nodes[b]; };
  entries.erase(std::unique(entries.begin(), entries.end(), sameNode), entries.end());
  return entries;
}

template <class T>
BlockView<T> FluidState<T>::view(Block& block) {
  PopulationStore<T>& store = storeOf(block);
  const FieldGeometry& field = store.geometry();
  return {{block.box().sizes(), block.box().min, domain.cells, field.stride(1), field.stride(2),
           field.stride(3), originOf(block, words), store.packed(), store.packedOffsets()},
          store.components(),
          parity,
          collision,
          uniformForce(),
          originOf(block, nodeForce),
          originOf(block, pendingForce),
          wallVelocitiesOnDevice.data(),
          steps,
          firstFaults.data() + UnstableNode};
}

template <class T>
void FluidState<T>::update(bool outer) {
  const bool forced = parameters.forceDensity != Vector3<double>{} || nodeForce.inUse || pendingForce.inUse;
  for (Block& block : blocks) {
    const PopulationStore<T>& store = storeOf(block);
    for (const BlockPart& part : store.parts()) {
      if (part.role != (outer ? BlockPart::Outer : BlockPart::Inner)) continue;
      if (store.packed() && part.firstPlace == part.endPlace) continue;
      const BlockUpdate<T> work{store.packed() ? view(block) : view(block).part(part.nodes),
                                forced,
                                parameters.thermalEnergy > 0,
                                wallsMove,
                                parameters.seed,
                                rectangular.has_value(),
                                rectangular.value_or(RectangularCollision<T>()),
                                part.firstPlace,
                                part.endPlace};
      if constexpr (cudaBuilt) {
        if (context.onGpu()) updateOnDevice(context.stream, work);
      }
      if (!context.onGpu()) updateOnHost(context, work);
    }
  }
}

template <class T>
void FluidState<T>::advance() {
  holdPopulations();
  update(true);
  copyGhostSlots(parity == 1, [&] { update(false); });
  parity ^= 1;
  ++steps;
  wallForces.clear();
  lastStepHadParticles = std::exchange(pendingForce.inUse, false);  // The kernel has left the field zero.
  if (lastStepHadParticles && words.inUse) {
    std::swap(pendingWallShares, lastWallShares);
    pendingWallShares.zero(context);
  }
}

template <class T>
void FluidState<T>::restart() {
  const std::int64_t none[FaultCount] = {never, never};
  copyBytes(context, firstFaults.data(), none, sizeof(none));
  steps = 0;
  couplings = 0;
  drop(pendingForce);
  pendingWallShares.zero(context);
  wallForces.assign(wallVelocities.size(), {});
  parity = 0;
  lost_ = false;
}

template <class T>
void FluidState<T>::copyGhostSlots(bool toOwners, const std::function<void()>& meanwhile) {
  packSlots(!toOwners, false);
  const auto pending = borders_.begin(context, reinterpret_cast<const std::byte*>(sentSlots_.data()),
                                      reinterpret_cast<std::byte*>(receivedSlots_.data()), toOwners);
  meanwhile();
  copySlotsBetweenOwnBlocks(toOwners);
  pending->finish();
  packSlots(toOwners, true);
}

template <class T>
void FluidState<T>::packSlots(bool owned, bool unpack) {
  T* const packed = (unpack ? receivedSlots_ : sentSlots_).data();
  for (const Border& border : owned ? borders_.innerLayers() : borders_.ghostLayers()) {
    Block& block = blocks[border.block];
    const FieldGeometry& field = storeOf(block).geometry();
    const CellInterval layer = owned ? field.slice(border.direction) : field.ghostRegion(border.direction);
    const BlockView<T> nodes = view(block);
    const FieldAccessor<T> items{packed + border.offset / sizeof(T),
                                 {1, layer.size(0), layer.size(0) * layer.size(1), layer.count()}};
    const Crossing crossing(owned ? border.direction : opposite(border.direction));
    forEachCell(context, allCells(layer.sizes()),
                PackSlots<T>{nodes, nodes.populations, crossing, layer.min, items, unpack, owned});
  }
}

template <class T>
void FluidState<T>::copySlotsBetweenOwnBlocks(bool toOwners) {
  if (blocks.size() <= 1) return;
  for (const Direction& direction : directions(Neighbourhood::FacesAndEdges)) {
    const auto hasGhosts = [&](int axis) { return direction[axis] == 0 || ghosts[axis] > 0; };
    if (!hasGhosts(0) || !hasGhosts(1) || !hasGhosts(2)) continue;
    for (Block& block : blocks) {
      Block* const neighbour = blocks.neighbour(block, direction);
      if (neighbour == nullptr) continue;
      const CellInterval region = storeOf(block).geometry().ghostRegion(direction);
      const Cell shift = storeOf(*neighbour).geometry().slice(opposite(direction)).min - region.min;
      const BlockView<T> owner = view(*neighbour);
      forEach(context, region.count(),
              CopyGhostSlots<T>{view(block), region, owner, owner.populations, shift, toOwners});
    }
  }
}

template <class T>
void FluidState<T>::flipParity() {
  fetchGhostSlots();
  forEachNode([](const BlockView<T>& block) { return SwapLinkEnds<T>{block}; });
  parity ^= 1;
  fetchGhostSlots();
}

template <class T>
void FluidState<T>::initialise(const Vector3<T>& velocity) {
  if (start_ && !nodeForce.inUse) {
    start_ = {velocity, uniformForce(), collision.inertia};
    return;
  }
  holdPopulations();
  forEachNode([&](const BlockView<T>& block) { return InitialiseNodes<T>{block, velocity}; });
}

template <class T>
void FluidState<T>::holdPopulations() {
  if (lost_) throw Error("the fluid lost its state when memory ran out; initialise it or load one");
  if (!start_) return;
  packs_ = planStorage(ownWallNodes);
  const UniformStart start = *std::exchange(start_, std::nullopt);
  adoptNewWalls();
  forEachNode([&](BlockView<T> block) {
    block.uniformForce = start.force;
    block.collision.inertia = start.inertia;
    block.nodeForce = nullptr;
    block.pendingForce = nullptr;
    return InitialiseNodes<T>{block, start.velocity};
  });
}

template <class T>
void FluidState<T>::releasePopulations() {
  for (PopulationStore<T>& store : populations) store.release();
  start_.emplace();
}

template <class T>
bool FluidState<T>::planStorage(std::int64_t wallNodes) {
  const std::int64_t openNodes = ownNodes.count() - wallNodes;
  const double openShare =
      static_cast<double>(reducedOverRanks(context, openNodes)) / static_cast<double>(nodeCount());
  const bool packs = isWorthPacking(domain, context.device, openShare) &&
                     !onAnyRank(context, !canPack<T>(populations, openNodes));
  failTogether(context, [&] { requireRoom<T>(context.device, populations, packs, openNodes); });
  return packs;
}

template <class T>
void FluidState<T>::prepareForNewWalls(std::int64_t opened, std::int64_t closed) {
  // A node that opens starts at its wall's velocity, so the fluid is no longer uniform.
  if (onAnyRank(context, opened > 0)) holdPopulations();
  use(words);
  if (!start_) packs_ = planStorage(ownWallNodes + closed - opened);
  ownWallNodes += closed - opened;
  settleWallForces();
  // At even parity a node's slots do not depend on its links.
  if (parity == 1) flipParity();
}

template <class T>
void FluidState<T>::adoptNewWalls() {
  if (start_) return;
  if (words.inUse) blocks.exchangeGhosts(words.handle.value(), Neighbourhood::FacesAndEdges);
  try {
    failTogether(context, [&] {
      for (Block& block : blocks) storeOf(block).arrange(context, packs_, [&] { return view(block); });
    });
  } catch (const InputError&) {
    // Something else took the memory that the plan had found, and the populations are half moved.
    releasePopulations();
    lost_ = true;
    throw;
  }
  if (words.inUse && !packs_) forEachNode([](const BlockView<T>& block) { return FindWallLinks{block}; });
}

template <class T>
void FluidState<T>::uploadWalls() {
  const auto count = static_cast<std::int64_t>(wallVelocities.size());
  if (count > wallVelocitiesOnDevice.size()) {
    Buffer<Vector3<ExactSum>> shares(context.device, 2 * count);
    shares.zero(context);
    copyBytes(context, shares.data(), pendingWallShares.data(), pendingWallShares.bytes());
    context.synchronize();
    pendingWallShares = std::move(shares);
    lastWallShares = {context.device, 2 * count};
    wallVelocitiesOnDevice = {context.device, 2 * count};
  }
  std::vector<Vector3<T>> rounded;
  for (const auto& velocity : wallVelocities) rounded.push_back(cast<T>(velocity));
  copyBytes(context, wallVelocitiesOnDevice.data(), rounded.data(), count * sizeof(Vector3<T>));
  wallsMove = std::ranges::any_of(rounded, [](const auto& velocity) { return velocity != Vector3<T>{}; });
}

template <class T>
void FluidState<T>::settleWallForces() {
  if (!wallForces.empty()) return;
  std::vector<Vector3<double>> forces(wallVelocities.size());
  if (words.inUse) {
    Buffer<Vector3<ExactSum>> sums(context.device, std::ssize(forces));
    sums.zero(context);
    if (lastStepHadParticles) copyBytes(context, sums.data(), lastWallShares.data(), sums.bytes());
    for (Block& block : blocks) {
      const NodeShares shares(block.box().count(), context.onGpu());
      forEach(context, shares.count, SumWallForces<T>{view(block), shares, sums.data()});
    }
    std::vector<Vector3<ExactSum>> totals = sums.toHost(context);
    sumOverRanks(context, totals);
    std::ranges::transform(totals, forces.begin(), [](const Vector3<ExactSum>& sum) {
      return Vector3<double>{sum[0].value(), sum[1].value(), sum[2].value()};
    });
  }
  wallForces = std::move(forces);
}

template <class T>
void FluidState<T>::read(FluidQuantity quantity, const NodeSelection& nodes, T* values) {
  holdPopulations();
  const int components = componentCount(quantity);
  const auto stage = [&](const NodeSelection& part, void* staged) {
    forEachInBlocks(part.count, [&](const BlockView<T>& block) {
      return ReadNodes<T>{
          block, part, quantity, components, unitOf(quantity, domain.units), static_cast<T*>(staged)};
    });
  };
  gatherNodes(blocks, nodes, components * sizeof(T), values, stage, [&] { requireStable(); });
}

template <class T>
void FluidState<T>::requireStable() const {
  std::vector<std::int64_t> faults = firstFaults.toHost(context);
  reduceOverRanks(context, faults, Reduction::Min);
  const std::int64_t step = std::min(faults[UnstableNode], faults[RunawayParticle]);
  if (step == never) return;
  const char* const symptom = faults[UnstableNode] == step
                                  ? "a node's speed passed that of sound, or its density was not positive"
                                  : "a particle's force or position ran away";
  throw UnstableFlow(fmt::format("the fluid went unstable at step {}: {}; likely cause: {}", step, symptom,
                                 likelyCause(step)),
                     step);
}

template <class T>
std::string FluidState<T>::likelyCause(std::int64_t step) const {
  const LatticeUnits& units = domain.units;
  const double viscosity = parameters.viscosity / units.viscosity();
  const double thermalEnergy = parameters.thermalEnergy / units.energy();
  const double force = norm(parameters.forceDensity) / units.forceDensity();
  double wallSpeed = 0;
  for (const auto& velocity : wallVelocities) wallSpeed = std::max(wallSpeed, norm(velocity));
  // Enough to have reached a good part of the speed of sound by now.
  const bool strongForce = force * static_cast<double>(step + 1) > 0.2;

  if (thermalEnergy > 1e-3) {
    return fmt::format("kT is {:.3g} in lattice units; bring it below 0.001 with a shorter time step",
                       thermalEnergy);
  }
  if (wallSpeed > 0.2) {
    return fmt::format("a wall moves {:.3g} cells a step; bring that below 0.1 with a shorter time step",
                       wallSpeed);
  }
  if (viscosity < 0.005) {
    return fmt::format("the viscosity is only {:.3g} in lattice units; use a finer lattice or a slower flow",
                       viscosity);
  }
  if (couplings > 0 && !strongForce) {
    return "too much friction; keep friction x time step x (1 / particle mass + 1 / node mass) below 2";
  }
  if (strongForce || nodeForce.inUse) {
    return "the external force drives the flow too fast; weaken it, or shorten the time step";
  }
  return "the flow is too fast for the lattice; use a shorter time step or a finer lattice";
}

template struct FluidState<float>;
template struct FluidState<double>;

}  // namespace hpp::detail::inline lb
