#include <sstream>

#include "lb/helpers.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

template <class T>
std::string checkpointOf(const BusyScene<T>& scene) {
  std::ostringstream stream;
  scene.fluid.save(stream, &scene.particles);
  return stream.str();
}

template <class T>
void load(const std::string& checkpoint, Fluid<T>& fluid, Particles* particles) {
  std::istringstream stream(checkpoint);
  fluid.load(stream, particles);
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE_TEMPLATE("a restart continues bit for bit, in a new or a used fluid", T, float, double) {
  const ScratchFolder folder;
  for (const int steps : {0, 4, 7}) {
    BusyScene<T> original(context());
    original.run(steps);
    original.fluid.save(folder / "state", &original.particles);
    const std::vector<double> saved = original.state();
    original.run(9);

    BusyScene<T> unsaved(context());
    unsaved.run(steps + 9);
    CHECK(unsaved.state() == original.state());

    for (const bool used : {false, true}) {
      BusyScene<T> resumed(context(), {1, 1, 1}, 2);
      resumed.run(3);
      resumed.fluid.addBoundary({0.1, 0, 0});
      if (!used) {
        resumed.fluid = Fluid<T>(context(), original.fluid.domain(), {});
        resumed.particles.resize(0);
      }
      resumed.fluid.load(folder / "state", &resumed.particles);
      CHECK(resumed.fluid.stepCount() == steps);
      CHECK(resumed.fluid.parameters() == original.fluid.parameters());
      CHECK(resumed.state() == saved);
      resumed.run(9);
      CHECK(resumed.state() == original.state());
    }
  }
}

TEST_CASE("a checkpoint moves between splits and devices") {
  BusyScene<double> original(context(), {2, 3, 1});
  original.run(5);
  const std::string checkpoint = checkpointOf(original);
  original.run(6);
  for (const ExecutionContext& where : {context(), context().host()}) {
    BusyScene<double> resumed(where, {3, 1, 2}, 2);
    load(checkpoint, resumed.fluid, &resumed.particles);
    CHECK(checkpointOf(resumed) == checkpoint);
    resumed.run(6);
    CHECK(largestDifference(resumed.state(), original.state()) < 1e-13);
  }
}

TEST_CASE("a plain checkpoint clears a used fluid's walls and forces, and can lie within a stream") {
  BusyScene<float> scene(context());
  scene.run(3);
  Fluid<float> plain(context(), scene.fluid.domain(), {.viscosity = 1, .thermalEnergy = 1e-3});
  plain.step(5);
  std::stringstream stream;
  stream << 'a';
  plain.save(stream);
  stream << 'z';
  CHECK(stream.get() == 'a');
  scene.fluid.load(stream);
  CHECK(stream.get() == 'z');
  CHECK(scene.fluid.boundaryCount() == 0);
  plain.step(4);
  scene.fluid.step(4);
  CHECK(scene.fluid.read(FluidQuantity::Populations) == plain.read(FluidQuantity::Populations));
}

TEST_CASE("a cut, damaged or mismatched checkpoint is refused and changes nothing") {
  BusyScene<double> scene(context());
  scene.run(2);
  const std::string whole = checkpointOf(scene);
  scene.run(1);
  const std::vector<double> before = scene.state();
  const auto refuses = [&](const std::string& checkpoint, const char* cause) {
    checkRefused([&] { load(checkpoint, scene.fluid, &scene.particles); }, cause);
  };
  std::mt19937 random(8);
  for (std::size_t trial = 0; trial < 100; ++trial) {
    const std::size_t place = trial < 50 ? trial : (trial < 99 ? random() % whole.size() : whole.size() - 1);
    refuses(whole.substr(0, place), "cut short");
    std::string damaged = whole;
    damaged[place] ^= 0x40;
    refuses(damaged, place < 10 ? "not a saved state" : (place < 14 ? "format version" : "damaged"));
  }
  checkRefused([&] { load(whole, scene.fluid, nullptr); }, "holds 40 particles");
  checkRefused([&] { scene.fluid.load("missing"); }, "missing: cannot read");
  CHECK(scene.state() == before);

  const Cell cells = scene.fluid.domain().cells;
  Fluid<float> single(context(), {cells, units}, {});
  checkRefused([&] { load(whole, single, &scene.particles); }, "double precision");
  Fluid<double> turned(context(), {{5, 6, 19}, units}, {});
  checkRefused([&] { load(whole, turned, &scene.particles); }, "19 x 6 x 5");
  Fluid<double> otherUnits(context(), {cells}, {});
  checkRefused([&] { load(whole, otherUnits, &scene.particles); }, "spacing 0.7");
}

TEST_SUITE_END();
