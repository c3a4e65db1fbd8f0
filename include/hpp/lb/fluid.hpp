// A fluctuating D3Q19 lattice-Boltzmann fluid with walls and particles.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hpp/core/context.hpp"
#include "hpp/core/error.hpp"
#include "hpp/lb/parameters.hpp"
#include "hpp/lb/particles.hpp"

namespace hpp {

/// What can be read at every node. A wall node reads as fluid at rest, but with its wall's velocity.
enum class FluidQuantity {
  Density,
  Velocity,
  MassFlux,                ///< Density times velocity; zero in walls.
  GaugePressure,           ///< Less that of the fluid at rest.
  PressureTensor,          ///< 3 x 3; the mean of its values before and after a collision without noise.
  NonEquilibriumPressure,  ///< 3 x 3; minus the viscous stress.
  Populations,             ///< Less their weights, and without units.
  NodeForce,               ///< The force density that a node has besides the uniform one.
};

int componentCount(FluidQuantity quantity);

/// The bytes for each node of the box that a large fluid with walls takes by default, if this share of its
/// nodes is open and its numbers have `valueBytes` each.
double fluidBytesPerNode(double openShare, std::size_t valueBytes);

/// Sums over the fluid nodes.
struct FluidTotals {
  std::int64_t nodes = 0;
  double mass = 0;
  Vector3<double> momentum{};
  double thermalEnergy = 0;  ///< kT, from the velocities less their mean over the whole fluid.
};

/// The message gives the step and a likely cause.
class UnstableFlow : public Error {
 public:
  UnstableFlow(const std::string& message, std::int64_t step) : Error(message), step_(step) {}

  /// How many steps had been taken when the state stopped being physical.
  [[nodiscard]] std::int64_t step() const { return step_; }

 private:
  std::int64_t step_;
};

namespace detail::inline lb {
template <class T>
struct FluidState;
template <class T>
struct RectangularCells;
}  // namespace detail::inline lb

/// T is float or double. All values are in the domain's units. Bad arguments throw InputError and change
/// nothing. Once the flow is unstable, stepping, reading and saving throw UnstableFlow until initialise()
/// or load(). Whole-field arrays are in order of node id, with a node's components adjacent, and may be in
/// host memory or on the context's device.
///
/// Given a context with ranks, each rank holds a box of the nodes. Every rank makes the same calls with the
/// same arguments and gets the same results, except where a call says otherwise.
template <class T>
class Fluid {
 public:
  /// Starts at rest, with no walls. The populations take their memory when a call first needs them, so walls
  /// that are set before then never take any. That call throws InputError if they do not fit.
  Fluid(const ExecutionContext& context, const FluidDomain& domain, const FluidParameters& parameters);
  ~Fluid();
  Fluid(Fluid&&) noexcept;
  Fluid& operator=(Fluid&&) noexcept;

  [[nodiscard]] const ExecutionContext& context() const;
  [[nodiscard]] const FluidDomain& domain() const;
  [[nodiscard]] std::int64_t nodeCount() const;

  /// Those that this rank holds. Empty if there are too few to give every rank some.
  [[nodiscard]] CellInterval ownNodes() const;

  [[nodiscard]] const FluidParameters& parameters() const;

  /// Keeps the populations.
  void setParameters(const FluidParameters& parameters);

  /// Returns to step 0, in equilibrium at the rest density. Keeps the walls and the external forces.
  void initialise(const Vector3<double>& velocity = {});

  /// On a GPU this queues the work. There and on several ranks, an instability is noticed within 256 steps.
  void step(std::int64_t count = 1);
  [[nodiscard]] std::int64_t stepCount() const;

  /// Returns the new boundary's number, counting from 1. Its surface moves; its nodes stay where they are.
  int addBoundary(const Vector3<double>& velocity = {});
  [[nodiscard]] int boundaryCount() const;
  void setBoundaryVelocity(int boundary, const Vector3<double>& velocity);

  /// What the fluid and the particles exerted during the last step, leaving out the pressure at rest.
  [[nodiscard]] Vector3<double> boundaryForce(int boundary) const;

  /// A flag is 0 for fluid, or a boundary's number. A node that turns into fluid starts in equilibrium at
  /// its wall's velocity. In a list, a node's last entry counts.
  void setFlags(std::span<const std::int32_t> flags);
  void setFlags(std::span<const Cell> nodes, std::span<const std::int32_t> flags);
  void clearFlags();
  [[nodiscard]] std::int32_t flag(const Cell& node) const;
  [[nodiscard]] std::vector<std::int32_t> flags() const;

  /// Sets the force densities that these nodes have besides the uniform one. They stay until changed.
  void setNodeForces(std::span<const Cell> nodes, std::span<const Vector3<double>> forceDensities);
  void clearNodeForces();

  [[nodiscard]] std::vector<T> read(FluidQuantity quantity) const;
  void read(FluidQuantity quantity, std::span<T> values) const;

  /// Takes Density, Velocity, Populations or NodeForce. The first two put a node in equilibrium, each keeping
  /// the other. Wall nodes take only NodeForce.
  void write(FluidQuantity quantity, std::span<const T> values);

  /// The same for a box of nodes, with x running fastest. Each rank reads the box that it names, which may be
  /// empty.
  [[nodiscard]] std::vector<T> readIn(const CellInterval& box, FluidQuantity quantity) const;
  void readIn(const CellInterval& box, FluidQuantity quantity, std::span<T> values) const;
  [[nodiscard]] std::vector<std::int32_t> flagsIn(const CellInterval& box) const;

  /// The ranks all give the same box and values, or each gives a box within its ownNodes().
  void writeIn(const CellInterval& box, FluidQuantity quantity, std::span<const T> values);
  void setFlagsIn(const CellInterval& box, std::span<const std::int32_t> flags);

  [[nodiscard]] double density(const Cell& node) const;
  [[nodiscard]] Vector3<double> velocity(const Cell& node) const;
  [[nodiscard]] Matrix3<double> pressureTensor(const Cell& node) const;
  [[nodiscard]] Matrix3<double> nonEquilibriumPressure(const Cell& node) const;
  [[nodiscard]] d3q19::Populations<double> populations(const Cell& node) const;
  void setDensity(const Cell& node, double density);
  void setVelocity(const Cell& node, const Vector3<double>& velocity);
  void setPopulations(const Cell& node, const d3q19::Populations<double>& populations);

  [[nodiscard]] FluidTotals totals() const;

  /// Adds friction and noise to the particles' forces, for particles that will move by `timeStep`. The
  /// fluid takes the opposite impulse in its next step. Particles first move to the ranks that hold their
  /// nodes.
  void couple(Particles& particles, double timeStep);

  /// A checkpoint continues bit for bit on the same kind of device, under any split into blocks. It
  /// loads on any number of ranks. Only the first rank writes, to its stream; to load, every rank reads.
  void save(const std::filesystem::path& path, const Particles* particles = nullptr) const;
  void save(std::ostream& stream, const Particles* particles = nullptr) const;

  /// The cells, units and precision must match. All is checked before anything changes, so a stream must be
  /// able to seek; it is left just after the checkpoint.
  void load(const std::filesystem::path& path, Particles* particles = nullptr);
  void load(std::istream& stream, Particles* particles = nullptr);

 private:
  friend struct detail::RectangularCells<T>;
  std::unique_ptr<detail::FluidState<T>> state_;
};

}  // namespace hpp
