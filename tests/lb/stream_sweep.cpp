#include "hpp/lb/stream_sweep.hpp"

#include "lb/plain_fluid.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

constexpr Cell cells{7, 5, 4};
constexpr Vector3<double> force{1e-3, -2e-3, 5e-4};

std::int64_t idOf(const Cell& cell) { return cell[0] + cells[0] * (cell[1] + cells[1] * cell[2]); }

/// The three fields of a sweep, which the tests see as arrays over the whole box.
template <class T>
struct Fields {
  BlockStore blocks;
  FieldHandle<T> forces;
  FieldHandle<T> populations;
  FieldHandle<T> velocities;

  explicit Fields(const Cell& split = {1, 1, 1}, FieldLayout layout = FieldLayout::Fzyx,
                  std::int64_t ghosts = 1)
      : blocks(context(), cells, split),
        forces(blocks.addField<T>(3, filled<std::int64_t, 3>(ghosts), layout, false)),
        populations(blocks.addField<T>(19, filled<std::int64_t, 3>(ghosts), layout)),
        velocities(blocks.addField<T>(3, filled<std::int64_t, 3>(ghosts), layout)) {
    std::vector<T> values(3 * boxOf(cells).count());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(force[i % 3]);
    transfer(forces, values, true);
  }

  StreamSweep<T> sweep() const { return {forces, populations, velocities}; }

  void set(std::vector<T> values) { transfer(populations, values, true); }

  std::vector<T> get(FieldHandle<T> handle) {
    std::vector<T> values(blocks[0].field(handle).size(3) * boxOf(cells).count());
    transfer(handle, values, false);
    return values;
  }

  void transfer(FieldHandle<T> handle, std::vector<T>& values, bool toField) {
    for (Block& block : blocks) {
      HostField<T> host = toHost(context(), block.field(handle));
      for (std::int64_t i = 0; i < host.size(); ++i) {
        const Cell cell = host.interior().cellAt(i / host.size(3));
        T& value = values[idOf(cell + block.box().min) * host.size(3) + i % host.size(3)];
        std::swap(host(cell, i % host.size(3)), value);
      }
      if (toField) copyField<T>(context(), block.field(handle), host);
    }
    if (toField) blocks.exchangeGhosts(handle, Neighbourhood::FacesAndEdges);
  }
};

template <class T>
std::vector<T> randomPopulations() {
  std::mt19937 random(5);
  return randomValues<T>(random, 19 * boxOf(cells).count(), 0.005);
}

std::vector<double> sweptWhole() {
  Fields<double> fields;
  fields.set(randomPopulations<double>());
  fields.sweep()(fields.blocks[0]);
  return fields.get(fields.populations);
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE_TEMPLATE("every population moves one link a step, and the velocity counts half of the force", T,
                   float, double) {
  for (const FieldLayout layout : {FieldLayout::Fzyx, FieldLayout::Zyxf}) {
    for (const Cell& split : {Cell{1, 1, 1}, Cell{2, 3, 2}}) {
      Fields<T> fields(split, layout);
      const std::vector<T> start = randomPopulations<T>();
      fields.set(start);
      StreamSweep<T> sweep = fields.sweep();
      for (int step = 1; step <= 3; ++step) {
        for (Block& block : fields.blocks) sweep.run(block);
        fields.blocks.exchangeGhosts(fields.populations, Neighbourhood::FacesAndEdges);
        std::vector<double> moved;
        std::vector<double> velocities;
        for (std::int64_t id = 0; id < boxOf(cells).count(); ++id) {
          for (int i = 0; i < 19; ++i) {
            const Cell from =
                boxOf(cells).cellAt(id) + cells - cast<std::int64_t>(step * PlainFluid::velocity(i));
            moved.push_back(
                start[19 * idOf({from[0] % cells[0], from[1] % cells[1], from[2] % cells[2]}) + i]);
          }
          const PlainFluid::Values m = PlainFluid::modes(&moved[19 * id]);
          for (int axis = 0; axis < 3; ++axis)
            velocities.push_back((m[1 + axis] + force[axis] / 2) / (1 + m[0]));
        }
        CHECK(largestDifference(fields.get(fields.populations), moved) == 0);
        CHECK(largestDifference(fields.get(fields.velocities), velocities) < (sizeof(T) == 8 ? 1e-16 : 1e-8));
      }
    }
  }
}

TEST_CASE("tiled intervals make up the whole sweep, and one interval leaves the rest intact") {
  const std::vector<double> whole = sweptWhole();
  const CellInterval tile{{1, 0, 1}, {4, 3, 2}};
  Fields<double> fields({2, 1, 2});
  fields.set(randomPopulations<double>());
  StreamSweep<double> sweep = fields.sweep();
  for (Block& block : fields.blocks) {
    sweep.runDeferred(block, tile, 0);
    for (const CellInterval& rest : difference(boxOf(cells), tile)) sweep.runDeferred(block, rest, 0);
    sweep.commit(block);
  }
  CHECK(fields.get(fields.populations) == whole);

  std::vector<double> expected = randomPopulations<double>();
  fields.set(expected);
  for (Block& block : fields.blocks) sweep.runOnInterval(block, tile, 0);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if (tile.contains(boxOf(cells).cellAt(i / 19))) expected[i] = whole[i];
  }
  CHECK(fields.get(fields.populations) == expected);
}

TEST_CASE("the sweep runs as a function, over ghosts too") {
  using Sweep = StreamSweep<double>;
  const std::vector<double> whole = sweptWhole();
  Fields<double> fields({2, 1, 1}, FieldLayout::Fzyx, 2);
  Sweep sweep = fields.sweep();
  const auto onInterval = Sweep::asFunctionOnInterval(
      std::make_shared<Sweep>(fields.forces, fields.populations, fields.velocities), boxOf(cells));
  const std::function<void(Block&)> functions[] = {
      sweep.asFunction(context().stream), sweep.asFunctionOnInterval(boxOf(cells)),
      Sweep::asFunction(std::make_shared<Sweep>(fields.forces, fields.populations, fields.velocities)),
      [&](Block& block) { onInterval(block, context().stream); }};
  for (const auto& function : functions) {
    fields.set(randomPopulations<double>());
    for (Block& block : fields.blocks) function(block);
    CHECK(fields.get(fields.populations) == whole);
  }
}

TEST_CASE("collide() and the stream sweep together equal the fused step") {
  const FluidParameters parameters{
      .viscosity = 0.03, .forceDensity = force, .thermalEnergy = 1e-5, .seed = 9};
  std::vector<double> populations = randomPopulations<double>();
  Fluid<double> fluid(context(), {cells}, parameters);
  fluid.write(FluidQuantity::Populations, populations);
  Fields<double> fields({2, 2, 1});
  StreamSweep<double> sweep = fields.sweep();
  for (int step = 0; step < 4; ++step) {
    for (std::int64_t id = 0; id < fluid.nodeCount(); ++id) {
      d3q19::Populations<double> f;
      std::copy_n(&populations[19 * id], 19, f.values);
      d3q19::collide(f, makeCollision<double>(parameters), force, true, d3q19::nodeNoise<double>(9, step, id),
                     true);
      std::copy_n(f.values, 19, &populations[19 * id]);
    }
    fields.set(populations);
    for (Block& block : fields.blocks) sweep(block);
    populations = fields.get(fields.populations);
    fluid.step();
    CHECK(largestDifference(fluid.read(FluidQuantity::Populations), populations) < 1e-13);
    CHECK(largestDifference(fluid.read(FluidQuantity::Velocity), fields.get(fields.velocities)) < 1e-13);
  }
}

TEST_CASE("a sweep that would leave its fields is refused") {
  Fields<float> fields({1, 1, 1}, FieldLayout::Fzyx, 2);
  Block& block = fields.blocks[0];
  CHECK_THROWS_AS(fields.sweep().runOnInterval(block, boxOf(cells).grown({2, 0, 0}), 2), InputError);
  StreamSweep<float> bare(fields.forces, fields.populations, fields.blocks.addField<float>(3));
  checkRefused([&] { bare.runOnInterval(block, boxOf(cells).grown({1, 0, 0})); }, "beyond the ghosts");
  checkRefused([&] { StreamSweep<float>(fields.forces, fields.velocities, fields.populations)(block); },
               "3, 19 and 3");
}

TEST_SUITE_END();
