// Latent hardening: how the slip of one system hardens another. A list has one coefficient for each kind of
// pair, in DAMASK's order (docs/damask.md).
#include <fmt/format.h>

#include <algorithm>

#include "crystal/numbered_families.hpp"
#include "hpp/crystal/material.hpp"

namespace hpp {
namespace {

constexpr int any = -1;

/// The kinds of a hexagonal crystal do not depend on c/a, so its angles are taken at this value.
constexpr double nominalCOverA = 1.6;

/// Families count from 0 in the order of numberedFamilies(). Angles are in whole degrees, from 0 to 90.
struct Pair {
  int hardened = any;
  int slipping = any;
  int directions = any;
  int planes = any;
  int tilt = any;      ///< Of the hardened system's direction out of the slipping plane.
  int backTilt = any;  ///< Of the slipping direction out of the hardened system's plane.
};

/// A pair is of the first kind that it fits. Kinds count from 1.
struct Rule {
  int kind;
  Pair pair;
};

// clang-format off
constexpr Rule fccRules[] = {
    {1, {any, any, 0, 0}},
    {2, {0, 0, 60, 0}}, {3, {0, 0, 0}}, {4, {0, 0, 90}},
    {5, {0, 0, 60, 71, 0}}, {6, {0, 0, 60, 71, 55, 0}}, {7, {0, 0}},
    {8, {1, 1, 90}}, {9, {1, 1}},
    {10, {any, any, 60, 90}}, {11, {any, any, 60}}, {12, {any, any, 90}}, {13, {}}};

constexpr Rule bccRules[] = {
    {1, {any, any, 0, 0}},
    {25, {0, 2, 0}}, {25, {2, 0, 0}}, {26, {1, 2, 0}}, {26, {2, 1, 0}}, {27, {2, 2, 0}},
    {28, {2, any}}, {28, {any, 2}},
    {2, {any, any, 0, 60}}, {8, {any, any, 0, 90}}, {9, {any, any, 0}},
    {3, {0, 0, 71, 0}}, {4, {0, 0, 71, 60, 0}}, {5, {0, 0, 71, 60, 55, 0}}, {6, {0, 0, 71, 90}}, {7, {0, 0}},
    {10, {1, 0, 71, 90}}, {12, {1, 0, 71, 30}}, {19, {1, 0, 71, 55}}, {15, {1, 0, 71, 73, 55, 28}}, {16, {1, 0}},
    {11, {0, 1, 71, 90}}, {13, {0, 1, 71, 30}}, {18, {0, 1, 71, 55}}, {14, {0, 1, 71, 73, 28}}, {17, {0, 1}},
    {20, {1, 1, 71, 71}}, {23, {1, 1, 71, 34}}, {24, {1, 1, 71, 48}}, {21, {1, 1, 71, 80, 28}}, {22, {1, 1}}};

constexpr Rule hcpRules[] = {
    {1, {0, 0, 0}}, {2, {0, 0}},
    {3, {0, 1, 0}}, {4, {0, 1}},
    {5, {1, 1, 0}}, {6, {1, 1}},
    {7, {1, 0, 0}}, {8, {1, 0}},
    {10, {0, 2, 0}}, {9, {0, 2}},
    {12, {1, 2, 0}}, {11, {1, 2}},
    {13, {2, 2, 0, 0}}, {15, {2, 2, 0}}, {14, {2, 2}},
    {17, {2, 1, 0}}, {16, {2, 1}},
    {19, {2, 0, 0}}, {18, {2, 0}},
    {20, {0, 3, 58}}, {22, {0, 3, 75, 62, 0}}, {21, {0, 3}},
    {23, {1, 3, 58}}, {25, {1, 3, 75, 28}}, {24, {1, 3}},
    {26, {2, 3, 75, 0}}, {28, {2, 3, 58}}, {29, {2, 3, 75, 57}}, {27, {2, 3}},
    {30, {3, 3, 0, 0}}, {31, {3, 3, 31, 0}}, {36, {3, 3, 0}}, {33, {3, 3, 64, 81}}, {34, {3, 3, 64}},
    {35, {3, 3, 55, 57}}, {32, {3, 3}},
    {37, {3, 2, 75, 0}}, {38, {3, 2, 58}}, {40, {3, 2, 75, 57}}, {39, {3, 2}},
    {41, {3, 1, 58}}, {42, {3, 1, 75, 28}}, {43, {3, 1}},
    {44, {3, 0, 58}}, {45, {3, 0, 75, 62, any, 0}}, {46, {3, 0}},
    {48, {0, 4, 58}}, {47, {0, 4}},
    {50, {1, 4, 58}}, {49, {1, 4}},
    {52, {2, 4, 58}}, {51, {2, 4}},
    {56, {3, 4, 0}}, {55, {3, 4, 64}}, {54, {3, 4, any, 75}}, {53, {3, 4}},
    {57, {4, 4, 0}}, {59, {4, 4, 64}}, {58, {4, 4}},
    {61, {4, 3, 0}}, {63, {4, 3, 64}}, {62, {4, 3, any, 75}}, {60, {4, 3}},
    {65, {4, 2, 58}}, {64, {4, 2}},
    {67, {4, 1, 58}}, {66, {4, 1}},
    {69, {4, 0, 58}}, {68, {4, 0}}};
// clang-format on

struct Member {
  int family;
  SlipSystem system;
};

std::vector<Member> membersOf(const Material& material) {
  const auto named = detail::numberedFamilies(material.lattice);
  std::vector<Member> members;
  for (const SlipFamily& entry : material.slip) {
    const std::string family = detail::wholeFamily(material.lattice, entry.family);
    const auto found = std::find(named.begin(), named.end(), family);
    if (found == named.end()) {
      throw MaterialError("latent", fmt::format("a list of latent coefficients has no entries for the family "
                                                "{}; give one number",
                                                family));
    }
    for (const SlipSystem& system : slipSystems(material.lattice, nominalCOverA, entry.family))
      members.push_back({static_cast<int>(found - named.begin()), system});
  }
  return members;
}

int kindOf(Lattice lattice, const Member& hardened, const Member& slipping) {
  const auto between = [](const Vector3<double>& a, const Vector3<double>& b) {
    return std::atan2(norm(cross(a, b)), std::abs(dot(a, b))) / degree;
  };
  const auto near = [](int wanted, double angle) { return wanted == any || std::abs(angle - wanted) < 1; };
  const SlipSystem& own = hardened.system;
  const SlipSystem& other = slipping.system;
  const auto fits = [&](const Rule& rule) {
    const Pair& pair = rule.pair;
    return near(pair.hardened, hardened.family) && near(pair.slipping, slipping.family) &&
           near(pair.directions, between(own.direction, other.direction)) &&
           near(pair.planes, between(own.normal, other.normal)) &&
           near(pair.tilt, 90 - between(own.direction, other.normal)) &&
           near(pair.backTilt, 90 - between(other.direction, own.normal));
  };
  const std::span<const Rule> rules[] = {fccRules, bccRules, hcpRules};
  const std::span<const Rule> ownRules = rules[static_cast<int>(lattice)];
  return std::find_if(ownRules.begin(), ownRules.end(), fits)->kind;  // Each block ends in a catch-all.
}

std::vector<double> matrixByKinds(const Material& material) {
  const std::vector<Member> members = membersOf(material);
  std::vector<int> kinds;
  for (const Member& hardened : members) {
    for (const Member& slipping : members) kinds.push_back(kindOf(material.lattice, hardened, slipping));
  }
  const int needed = kinds.empty() ? 0 : *std::max_element(kinds.begin(), kinds.end());
  if (needed > std::ssize(material.interactions)) {
    throw MaterialError("latent", fmt::format("these slip families need {} latent coefficients, not {}",
                                              needed, material.interactions.size()));
  }
  std::vector<double> matrix(kinds.size());
  std::transform(kinds.begin(), kinds.end(), matrix.begin(),
                 [&](int kind) { return material.interactions[kind - 1]; });
  return matrix;
}

std::vector<double> commonMatrix(const Material& material) {
  const std::vector<double>& list = material.interactions;
  if (std::adjacent_find(list.begin(), list.end(), std::not_equal_to()) != list.end())
    return matrixByKinds(material);
  const std::vector<SlipSystem> systems = material.slipSystems();
  std::vector<double> matrix;
  for (const SlipSystem& hardened : systems) {
    for (const SlipSystem& slipping : systems) {
      const bool coplanar = norm(cross(hardened.normal, slipping.normal)) < 1e-9;
      matrix.push_back(!list.empty() ? list[0] : coplanar ? 1 : material.latent);
    }
  }
  return matrix;
}

}  // namespace

std::vector<double> Material::interactionMatrix() const {
  std::vector<double> matrix = commonMatrix(*this);
  std::vector<std::size_t> familyOf;
  for (std::size_t at = 0; at < slip.size(); ++at)
    familyOf.insert(familyOf.end(), hpp::slipSystems(lattice, cOverA, slip[at].family).size(), at);
  for (std::size_t at = 0; at < matrix.size(); ++at) {
    const std::size_t hardened = at / familyOf.size();
    const std::size_t slipping = at % familyOf.size();
    const std::vector<double>& own = slip[familyOf[hardened]].latent;
    if (!own.empty()) matrix[at] = hardened == slipping ? 1 : own.at(own.size() > 1 ? familyOf[slipping] : 0);
  }
  return matrix;
}

}  // namespace hpp
