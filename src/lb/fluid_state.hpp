// What a Fluid holds, in lattice units, and the operations that its members share.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "core/for_each.hpp"
#include "field/borders.hpp"
#include "hpp/lb/fluid.hpp"
#include "lb/gather.hpp"
#include "lb/population_store.hpp"
#include "lb/rectangular_collision.hpp"
#include "lb/shared_particles.hpp"

namespace hpp::detail::inline lb {

/// The value of a first step or a first bad node while there is none.
inline constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

double unitOf(FluidQuantity quantity, const LatticeUnits& units);

/// In place. The result is the same as if one rank had added every term.
void sumOverRanks(const ExecutionContext& context, std::span<ExactSum> sums);
void sumOverRanks(const ExecutionContext& context, std::span<Vector3<ExactSum>> sums);

/// A field that is allocated when first used, and that kernels see only while it is in use.
template <class V>
struct OptionalField {
  int components;
  std::optional<FieldHandle<V>> handle{};
  bool inUse = false;
};

template <class T>
struct FluidState {
  FluidState(const ExecutionContext& itsContext, const FluidDomain& itsDomain,
             const FluidParameters& itsParameters);

  ExecutionContext context;
  FluidDomain domain;
  FluidParameters parameters;
  d3q19::Collision<T> collision;
  std::optional<RectangularCollision<T>> rectangular;  ///< Replaces that, if the cells are not cubes.
  BlockStore blocks;
  const CellInterval ownNodes = blocks.ownCells();
  Cell ghosts;
  int parity = 0;
  std::vector<PopulationStore<T>> populations;  ///< By block.
  std::int64_t ownWallNodes = 0;
  OptionalField<std::uint32_t> words{1};
  OptionalField<T> nodeForce{3};
  OptionalField<std::int64_t> pendingForce{3};

  // These are indexed by flag, so entry 0 is a dummy.
  std::vector<Vector3<double>> wallVelocities{{}};
  Buffer<Vector3<T>> wallVelocitiesOnDevice;
  Buffer<Vector3<ExactSum>> pendingWallShares;  ///< Of particles' impulses on this rank, since the last step.
  Buffer<Vector3<ExactSum>> lastWallShares;     ///< Those that the last step took.
  std::vector<Vector3<double>> wallForces{{}};  ///< Of the last step; empty until asked for.
  bool lastStepHadParticles = false;
  bool wallsMove = false;

  std::int64_t steps = 0;
  std::int64_t couplings = 0;
  Buffer<Vector3<double>> particleExchange;
  SharedParticles sharedParticles;

  enum Fault { UnstableNode, RunawayParticle, FaultCount };
  Buffer<std::int64_t> firstFaults;  ///< The step of each.

  [[nodiscard]] std::int64_t nodeCount() const { return domain.cells[0] * domain.cells[1] * domain.cells[2]; }
  [[nodiscard]] std::int64_t idOf(const Cell& node) const;
  [[nodiscard]] std::string describeNode(std::int64_t id) const;
  [[nodiscard]] NodeSelection allNodes() const { return {allCells(domain.cells)}; }
  [[nodiscard]] NodeSelection oneNode(const Cell& node) const { return allNodes().part(idOf(node), 1); }
  [[nodiscard]] BlockView<T> view(Block& block);

  void setParameters(const FluidParameters& wanted);
  void advance();

  /// Puts every fluid node in equilibrium at a velocity. The parity must be even.
  void initialise(const Vector3<T>& velocity);

  /// Must come before anything uses the populations. Until then a fluid is uniform, and needs no memory.
  void holdPopulations();

  /// Frees the populations, and leaves them undefined.
  void releasePopulations();

  /// Whether the blocks are packed if this rank has so many wall nodes. Throws InputError, on every rank, if
  /// their populations would not fit.
  bool planStorage(std::int64_t wallNodes);

  /// Must come before WriteFlags, which will turn so many of this rank's nodes into fluid and into wall.
  void prepareForNewWalls(std::int64_t opened, std::int64_t closed);

  /// Must come after it. Gives every fluid node its place and its links.
  void adoptNewWalls();

  /// Waits for the device, and throws UnstableFlow if a kernel on any rank has reported a fault.
  void requireStable() const;

  /// Forgets the steps, faults and particles' impulses, and takes the parity to be even.
  void restart();

  /// At odd parity a block's nodes use slots in its ghosts. Fetch them after their owners wrote, and return
  /// them after the block did.
  void fetchGhostSlots() { copyGhostSlots(false); }
  void returnGhostSlots() { copyGhostSlots(true); }

  /// Keeps the fluid's state, and changes where it is stored.
  void flipParity();

  void uploadWalls();

  /// Must come before anything changes the populations or the walls, from which the forces are found.
  void settleWallForces();

  template <class V>
  void use(OptionalField<V>& field) {
    if (!field.handle) field.handle = addField<V>(field.components);
    field.inUse = true;
  }

  /// Leaves it zero for its next use.
  template <class V>
  void drop(OptionalField<V>& field) {
    if (!field.inUse) return;
    for (Block& block : blocks) block.field(*field.handle).zero(context);
    field.inUse = false;
  }

  /// Runs the loop body that make(view) gives over each block's nodes.
  template <class Make>
  void forEachNode(const Make& make) {
    for (Block& block : blocks) forEach(context, block.box().count(), make(view(block)));
  }

  /// Runs the loop body that make(view) gives for each block over `count` items.
  template <class Make>
  void forEachInBlocks(std::int64_t count, const Make& make) {
    for (Block& block : blocks) forEach(context, count, make(view(block)));
  }

  /// Stages `values` twice for the loop body that make(view, nodes, staged, firstBad) gives: first to check
  /// them all, and then, after prepare(), to write them. Returns the first bad node, or `never`.
  template <class V, class Prepare, class Make>
  std::int64_t checkThenWrite(const NodeSelection& nodes, int components, const V* values,
                              const Prepare& prepare, const Make& make) {
    Buffer<V> staged(context.device, std::min(nodes.count, nodesPerChunk) * components);
    const auto pass = [&](std::int64_t* firstBad) {
      for (std::int64_t done = 0; done < nodes.count; done += nodesPerChunk) {
        const NodeSelection chunk = nodes.part(done, nodesPerChunk);
        if (!chunk.mayMeet(ownNodes)) continue;
        copyBytes(context, staged.data(), values + done * components, chunk.count * components * sizeof(V));
        forEachInBlocks(chunk.count, [&](const BlockView<T>& block) {
          return make(block, chunk, staged.data(), firstBad);
        });
      }
      context.synchronize();
    };
    Buffer<std::int64_t> firstBad(context, std::span(&never, 1));
    pass(firstBad.data());
    const std::int64_t bad = reducedOverRanks(context, firstBad.toHost(context)[0], Reduction::Min);
    if (bad != never) return bad;
    prepare();
    pass(nullptr);
    return never;
  }

  /// Moves a field's stored values from or to a staged array.
  template <class V>
  void copyNodes(FieldHandle<V> handle, const NodeSelection& nodes, V* staged, bool toField) {
    for (Block& block : blocks) {
      Field<V>& field = block.field(handle);
      forEach(context, nodes.count,
              CopyNodes<V>{view(block), nodes, field.address({0, 0, 0}), static_cast<int>(field.size(3)),
                           staged, toField});
    }
  }

  /// Fills `values` for a run of nodes, which each rank chooses for itself.
  void read(FluidQuantity quantity, const NodeSelection& nodes, T* values);

  /// The same for a field's stored values.
  template <class V>
  void readStored(FieldHandle<V> handle, int components, const NodeSelection& nodes, V* values) {
    const auto stage = [&](const NodeSelection& part, void* staged) {
      copyNodes(handle, part, static_cast<V*>(staged), false);
    };
    gatherNodes(blocks, nodes, components * sizeof(V), values, stage, [] {});
  }

  /// A list of nodes with a value each, without the entries that a later one overrides.
  template <class V>
  struct NodeList {
    Buffer<std::int64_t> ids;
    std::vector<V> values;
    NodeSelection selection;
  };

  template <class V>
  NodeList<V> listOf(std::span<const Cell> nodes, std::span<const V> values) const {
    const std::vector<std::size_t> kept = lastEntries(nodes, values.size());
    std::vector<std::int64_t> ids;
    NodeList<V> list;
    for (const std::size_t entry : kept) {
      ids.push_back(idOf(nodes[entry]));
      list.values.push_back(values[entry]);
    }
    list.ids = Buffer<std::int64_t>(context, ids);
    list.selection = {allNodes().box, 0, list.ids.size(), list.ids.data()};
    return list;
  }

 private:
  template <class V>
  FieldHandle<V> addField(int components) {
    FieldHandle<V> handle;
    failTogether(context, [&] { handle = blocks.addField<V>(components, ghosts, FieldLayout::Fzyx, false); });
    return handle;
  }

  [[nodiscard]] std::vector<std::size_t> lastEntries(std::span<const Cell> nodes,
                                                     std::size_t valueCount) const;
  [[nodiscard]] PopulationStore<T>& storeOf(const Block& block) { return populations[&block - &blocks[0]]; }

  [[nodiscard]] Vector3<T> uniformForce() const {
    return cast<T>((1 / domain.units.forceDensity()) * parameters.forceDensity);
  }

  /// Of the nodes next to other ranks, or else of the rest.
  void update(bool outer);

  /// `meanwhile` runs while the slots travel between ranks, and may work on all but the ranks' outer nodes.
  void copyGhostSlots(
      bool toOwners, const std::function<void()>& meanwhile = [] {});
  void copySlotsBetweenOwnBlocks(bool toOwners);
  void packSlots(bool owned, bool unpack);
  [[nodiscard]] std::string likelyCause(std::int64_t step) const;

  /// What makes the equilibrium of a fluid whose populations are not held yet.
  struct UniformStart {
    Vector3<T> velocity;
    Vector3<T> force;
    T inertia;
  };

  std::optional<UniformStart> start_{std::in_place};
  bool packs_ = false;  ///< The latest plan.
  bool lost_ = false;
  const Borders borders_;
  Buffer<T> sentSlots_;
  Buffer<T> receivedSlots_;
};

}  // namespace hpp::detail::inline lb
