// format_1/fluid.checkpoint was written by the first release, and the figures here are that release's too.
// format_2 holds the same state with its few particles in records, as many would be, and format_state_1 holds
// it in the container that all solvers share. Never regenerate them.
#include <fstream>
#include <sstream>

#include "lb/helpers.hpp"

using namespace hpp;
using namespace hpp::test;

namespace {

struct Figures {
  Vector3<double> momentum;
  Vector3<double> wallForce;
  Vector3<double> position;
  Vector3<double> particleForce;
  Vector3<double> velocity;
};

constexpr Figures whenSaved{{0.38002595915415283, 0.35335832174615939, -0.024719712328205634},
                            {-5.292717711578292, -1.0948400413609756, 0.54510260427495594},
                            {-0.1999064703257652, 4.9999544860660414, 2.1238763741913576},
                            {-0.55962500341727961, 1.5813210610444357, 0.32396548991203999},
                            {0.026357504398551196, 0.1006634033335925, -0.020549595710666852}};
constexpr Figures fourStepsLater{{0.85736893244516177, 0.44626317851347996, 0.26509363004730685},
                                 {-4.5161215477311849, -0.79222111639759918, 1.0773637672832179},
                                 {-0.19953684082537512, 4.9997339093586044, 2.1549417634653412},
                                 {0.66952831822693848, 1.511750137018292, 0.95095701696593615},
                                 {-0.041796983909194764, -0.05488047253661156, 0.036033690618175664}};

void checkFigures(const Fluid<double>& fluid, const Particles& particles, const Figures& expected) {
  CHECK(norm(fluid.totals().momentum - expected.momentum) < 1e-11);
  CHECK(norm(fluid.boundaryForce(2) - expected.wallForce) < 1e-11);
  CHECK(norm(particles.download().at(2).position - expected.position) < 1e-11);
  CHECK(norm(particles.forces().at(1) - expected.particleForce) < 1e-11);
  CHECK(norm(fluid.velocity({2, 1, 2}) - expected.velocity) < 1e-11);
}

void checkStoredCheckpoint(const std::filesystem::path& format) {
  Fluid<double> fluid(context(), {{5, 3, 4}, units}, {});
  Particles particles(context());
  fluid.load(HPP_STORED / format / "fluid.checkpoint", &particles);
  CHECK(fluid.stepCount() == 3);
  checkFigures(fluid, particles, whenSaved);
  for (int step = 0; step < 4; ++step) {
    particles.move(tau);
    fluid.step();
    fluid.couple(particles, tau);
  }
  checkFigures(fluid, particles, fourStepsLater);
}

}  // namespace

TEST_CASE("a checkpoint of each format opens and continues" * doctest::test_suite("host")) {
  for (const char* format : {"format_1", "format_2", "format_state_1"}) checkStoredCheckpoint(format);
}

TEST_CASE("an unknown version of the earlier format is named" * doctest::test_suite("host")) {
  std::stringstream bytes;
  bytes << std::ifstream(HPP_STORED "/format_2/fluid.checkpoint", std::ios::binary).rdbuf();
  bytes.seekp(std::string_view("hpp fluid\n").size()).put(7);
  Fluid<double> fluid(context(), {{5, 3, 4}, units}, {});
  Particles particles(context());
  checkRefused([&] { fluid.load(bytes, &particles); }, "format version 7");
}

TEST_CASE("a checkpoint of each format opens and continues on any ranks" * doctest::test_suite("ranks")) {
  for (const char* format : {"format_1", "format_2", "format_state_1"}) checkStoredCheckpoint(format);
}
