#include <algorithm>

#include "texture/fixtures.hpp"

using namespace hpp;
using test::around;
using test::bunge;
using test::ideal;

namespace {

VolumeFraction shareOf(const Texture& texture, const IdealOrientation& centre, double tolerance,
                       Lattice lattice = Lattice::Fcc) {
  return volumeFractions(test::context(), texture, lattice, {&centre, 1}, tolerance * degree)[0];
}

void checkShare(double found, double expected, std::int64_t grains) {
  CHECK(std::abs(found - expected) < 4 * std::sqrt(expected * (1 - expected) / static_cast<double>(grains)));
}

}  // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("components are read however they are spelt, or refused with the cause") {
  for (const char* text : {"Gamma Fibre", "gamma-fiber", " GAMMA_FIBRE ", "gamma"}) {
    CHECK(ideal(text, Lattice::Bcc).name == "gamma fibre");
  }
  for (const char* text : {"35, 45, 0", "35 45 0", "(35,45,0)"}) {
    CHECK(norm(ideal(text).arcs[0].centre - bunge(35, 45, 0)) < 1e-15);
    CHECK(!ideal(text).orthotropic);
  }
  CHECK(misorientation(Lattice::Fcc, ideal("(213)[-3-64]").arcs[0].centre, bunge(58.98, 36.70, 63.43)) <
        0.01 * degree);
  test::checkRefused([] { ideal("coper"); }, "copper");
  test::checkRefused([] { ideal("cube", Lattice::Hcp); }, "basal fibre");
  test::checkRefused([] { ideal("beta fibre", Lattice::Bcc); }, "not a component of bcc");
  test::checkRefused([] { ideal("35,3 45 0"); }, "three Bunge angles");
  test::checkRefused([] { ideal("{111}<100>"); }, "does not lie in the plane");
  test::checkRefused([] { ideal("(112)[111]"); }, "does not lie in the plane");
  test::checkRefused([] { ideal("{000}<100>"); }, "no direction");
  test::checkRefused([] { ideal("{4411}<110>"); }, "3 indices");
  test::checkRefused([] { ideal("<111>||w"); }, "axis");
  test::checkRefused([] { ideal("<1110>||z", Lattice::Hcp); }, "sum to 0");
  for (const char* text : {"", "{", "{112}", "<111>", "{112}<111>x", "<111>{112}", "nan 0 0"}) {
    test::checkRefused([&] { ideal(text); }, "not a component");
  }
}

TEST_CASE("a sampled grain depends on its seed and id alone, and bad mixtures are refused") {
  CHECK(around(ideal("S"), 5, 10, 0.5).orientation(7) == around(ideal("S"), 5, 99, 0.5).orientation(7));
  CHECK(around(ideal("S"), 5, 10, 0.5).orientation(7) != around(ideal("S"), 5, 10, 0.5, 2).orientation(7));
  const TextureComponent tooMuch[] = {{ideal("cube"), 0.6}, {ideal("goss"), 0.5}};
  test::checkRefused([&] { sampleComponents(tooMuch, 10, 1); }, "sum to 1.1");
  test::checkRefused([] { around(ideal("cube"), 5, 10, 30); }, "fraction of cube");
  test::checkRefused([] { around(ideal("cube"), NAN, 10); }, "spread of cube");
  test::checkRefused([] { around(ideal("cube"), 5, 0); }, "at least one grain");
  test::checkRefused([] { around(ideal("cube"), 5, INT64_MAX); }, "memory");
  test::checkRefused([] { around({"empty", {}}, 5, 10); }, "needs arcs");
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("device");

TEST_CASE("named components are at their textbook Euler angles") {
  const std::pair<const char*, Quaternion<double>> cubic[] = {
      {"cube", bunge(0, 0, 0)},          {"rotated cube", bunge(45, 0, 0)},
      {"goss", bunge(0, 45, 0)},         {"rotated goss", bunge(90, 45, 0)},
      {"brass", bunge(35.3, 45, 0)},     {"{110}<112>", bunge(54.7, 90, 45)},
      {"S", bunge(59, 36.7, 63.4)},      {"{123}<634>", bunge(27, 57.7, 18.4)},
      {"copper", bunge(90, 35.3, 45)},   {"P", bunge(70.5, 45, 0)},
      {"taylor", bunge(90, 27.2, 45)},   {"inverse brass", bunge(0, 35.3, 45)},
      {"E", bunge(60, 54.7, 45)},        {"F", bunge(30, 54.7, 45)},
      {"alpha fibre", bunge(0, 17, 45)}, {"gamma fibre", bunge(13, 54.7, 45)},
      {"eta fibre", bunge(0, 23, 0)},    {"epsilon fibre", bunge(90, 71, 45)},
      {"theta fibre", bunge(12, 0, 0)},  {"<110> // ND", bunge(17, 45, 0)}};
  for (const auto& entry : cubic) {
    CAPTURE(entry.first);
    CHECK(shareOf(Texture({entry.second}), ideal(entry.first, Lattice::Bcc), 0.1).within == 1);
  }
  CHECK(shareOf(Texture({bunge(17, 45, 0)}), ideal("alpha fibre"), 0.1).within == 1);
  const Texture corners({bunge(90, 35.3, 45), bunge(59, 36.7, 63.4), bunge(35.3, 45, 0), bunge(0, 45, 0)});
  CHECK(shareOf(corners, ideal("beta fibre"), 0.1).within == 0.75);
  const Texture basal({bunge(0, 0, 0), bunge(0, 0, 30)}, {1, 3});
  CHECK(shareOf(basal, ideal("{0001}<10-10>", Lattice::Hcp), 0.1, Lattice::Hcp).within == 0.75);
  const Texture tilted({bunge(0, std::atan(1.6 / std::sqrt(0.75)) / degree, 0)});
  CHECK(shareOf(tilted, ideal("{10-11}||z", Lattice::Hcp), 0.1, Lattice::Hcp).within == 1);
}

TEST_CASE("a random texture has the closed-form share of each component and fibre") {
  constexpr int grains = 200000;
  const Texture texture = Texture::random(grains, 3);
  const double ball = (8 * degree - std::sin(8 * degree)) / pi;
  const double cap = 1 - std::cos(8 * degree);
  for (const auto& [text, share] : {std::pair{"cube", 24 * ball},
                                    {"brass", 48 * ball},
                                    {"S", 96 * ball},
                                    {"gamma fibre", 4 * cap},
                                    {"alpha fibre", 6 * cap}}) {
    checkShare(shareOf(texture, ideal(text), 8).within, share, grains);
  }
  checkShare(shareOf(texture, ideal("basal", Lattice::Hcp), 8, Lattice::Hcp).within, cap, grains);
}

TEST_CASE("fractions agree with a search of every equivalent, by weight and for any count") {
  for (const Lattice lattice : {Lattice::Fcc, Lattice::Hcp}) {
    for (const int count : {1, 3, 33, 1025}) {
      std::vector<IdealOrientation> ideals(6);
      for (int id = 0; id < 6; ++id) ideals[id].arcs = {{randomOrientation(count, id)}};
      std::vector<Quaternion<double>> grains;
      std::vector<double> weights;
      std::vector<VolumeFraction> expected(6);
      for (int id = 0; id < count; ++id) {
        grains.push_back(randomOrientation(9, id));
        weights.push_back(2.0 * (id + 1) / count / (count + 1));
        double angles[6];
        for (int at = 0; at < 6; ++at)
          angles[at] = misorientation(lattice, grains[id], ideals[at].arcs[0].centre);
        for (int at = 0; at < 6; ++at) {
          if (angles[at] > 25 * degree) continue;
          expected[at].within += weights[id];
          if (angles[at] == std::ranges::min(angles)) expected[at].nearest += weights[id];
        }
      }
      const auto found =
          volumeFractions(test::context(), Texture(grains, weights), lattice, ideals, 25 * degree);
      for (int at = 0; at < 6; ++at) {
        CHECK(std::abs(found[at].within - expected[at].within) < 1e-12);
        CHECK(std::abs(found[at].nearest - expected[at].nearest) < 1e-12);
      }
    }
  }
}

TEST_CASE("sampled components have their fractions, spreads and variants") {
  constexpr int grains = 40000;
  // Within two standard deviations: Maxwell's distribution for a point, and Rayleigh's for a fibre.
  const double nearPoint = std::erf(std::sqrt(2)) - 2 * std::sqrt(2 / pi) * std::exp(-2);
  const double randomCube = 24 * (10 * degree - std::sin(10 * degree)) / pi;
  checkShare(shareOf(around(ideal("cube"), 5, grains, 0.3), ideal("cube"), 10).within,
             0.3 * nearPoint + 0.7 * randomCube, grains);
  checkShare(shareOf(around(ideal("gamma"), 3, grains), ideal("gamma"), 6).within, 1 - std::exp(-2), grains);
  checkShare(shareOf(around(ideal("gamma"), 0, grains), ideal("E"), 6).within, 12.0 / 60, grains);
  checkShare(shareOf(around(ideal("S"), 0, grains), ideal("(123)[63-4]"), 1).within, 0.25, grains);
  CHECK(shareOf(around(ideal("beta"), 0, 1000), ideal("beta"), 0.01).within == doctest::Approx(1));
}

TEST_SUITE_END();
