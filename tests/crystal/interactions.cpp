// Lists of latent coefficients.
#include <algorithm>
#include <map>
#include <numeric>

#include "crystal/numbered_families.hpp"
#include "hpp/crystal/material.hpp"
#include "support/support.hpp"

namespace hpp::test {
namespace {

/// With every family, and coefficients that are the numbers of their kinds.
Material numbered(Lattice lattice, std::size_t kinds) {
  Material material{.lattice = lattice, .cOverA = 1.85, .interactions = std::vector<double>(kinds)};
  std::iota(material.interactions.begin(), material.interactions.end(), 1);
  for (const std::string_view family : detail::numberedFamilies(lattice))
    material.slip.push_back({std::string(family)});
  return material;
}

bool parallel(const Vector3<double>& a, const Vector3<double>& b) { return norm(cross(a, b)) < 1e-9; }

/// From the junction that two {111}<110> systems form.
int junctionKind(const SlipSystem& own, const SlipSystem& other) {
  if (parallel(own.normal, other.normal)) return parallel(own.direction, other.direction) ? 1 : 2;
  if (parallel(own.direction, other.direction)) return 3;
  const double cosine = dot(own.direction, other.direction);
  if (std::abs(cosine) < 1e-9) return 4;
  const Vector3<double> junction = own.direction - std::copysign(1, cosine) * other.direction;
  if (std::abs(dot(junction, own.normal)) < 1e-9) return 6;
  return std::abs(dot(junction, other.normal)) < 1e-9 ? 5 : 7;
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("the seven kinds of fcc follow from the junctions") {
    Material material = numbered(Lattice::Fcc, 7);
    material.slip.pop_back();
    const std::vector<SlipSystem> systems = material.slipSystems();
    const std::vector<double> matrix = material.interactionMatrix();
    REQUIRE(matrix.size() == 144);
    for (std::size_t at = 0; at < matrix.size(); ++at)
      CHECK(matrix[at] == junctionKind(systems[at / 12], systems[at % 12]));
  }

  TEST_CASE("every kind occurs, and the lattice's symmetry keeps each") {
    for (const auto& [lattice, kinds] :
         std::map<Lattice, std::size_t>{{Lattice::Fcc, 13}, {Lattice::Bcc, 28}, {Lattice::Hcp, 69}}) {
      const Material material = numbered(lattice, kinds);
      const std::vector<SlipSystem> systems = material.slipSystems();
      const std::vector<double> matrix = material.interactionMatrix();
      for (const double kind : material.interactions)
        CHECK(std::count(matrix.begin(), matrix.end(), kind) > 0);
      for (const Quaternion<double>& rotation : symmetry(lattice)) {
        const Matrix3<double> turn = rotationMatrix(rotation);
        std::vector<std::size_t> images;
        images.reserve(systems.size());
        for (const SlipSystem& system : systems) {
          const auto isImage = [&](const SlipSystem& other) {
            return parallel(other.normal, product(turn, system.normal)) &&
                   parallel(other.direction, product(turn, system.direction));
          };
          images.push_back(std::find_if(systems.begin(), systems.end(), isImage) - systems.begin());
        }
        std::vector<double> turned;
        for (const std::size_t row : images) {
          for (const std::size_t column : images) turned.push_back(matrix.at(row * systems.size() + column));
        }
        CHECK(turned == matrix);
      }
    }
  }

  TEST_CASE("a list that is short, or has no place for a family, is refused") {
    checkRefused([] { (void)numbered(Lattice::Bcc, 24).interactionMatrix(); }, "need 28 latent coefficients");
    Material material = numbered(Lattice::Fcc, 13);
    material.slip.push_back({"{100}<110>"});
    checkRefused([&] { (void)material.interactionMatrix(); }, "no entries for the family {100}<110>");
  }
}

}  // namespace hpp::test
