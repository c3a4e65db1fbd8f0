// Latent hardening: how the slip of one system hardens another. A list has one coefficient for each kind of
// pair, in DAMASK's order (docs/damask.md).
#include <fmt/format.h>

#include <algorithm>
#include <map>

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
  std::size_t entry;  ///< This is its place in Material::slip.
  int family;
  SlipSystem system;
};

/// A family that DAMASK's lists do not know is -1.
std::vector<Member> membersOf(Material material) {
  if (material.lattice == Lattice::Hcp) material.cOverA = nominalCOverA;
  const auto named = detail::numberedFamilies(material.lattice);
  std::vector<Member> members;
  for (std::size_t entry = 0; entry < material.slip.size(); ++entry) {
    const SlipFamily& family = material.slip[entry];
    const auto found = std::ranges::find(named, detail::wholeFamily(material.lattice, family.family));
    const int place = family.isTwin          ? detail::placeOfTwin(material.lattice, family.family)
                      : found == named.end() ? -1
                                             : static_cast<int>(found - named.begin());
    for (const SlipSystem& system : material.systemsOf(family)) members.push_back({entry, place, system});
  }
  return members;
}

bool areParallel(const Vector3<double>& a, const Vector3<double>& b) { return norm(cross(a, b)) < 1e-9; }

/// The two senses of a system with non-Schmid terms are the same system.
bool areSame(const SlipSystem& a, const SlipSystem& b) {
  return areParallel(a.normal, b.normal) && areParallel(a.direction, b.direction);
}

/// One of the two, or both, is a twin.
int twinKindOf(Lattice lattice, const Member& hardened, const Member& slipping) {
  const SlipSystem& own = hardened.system;
  const SlipSystem& other = slipping.system;
  const bool same = areSame(own, other);
  if (lattice == Lattice::Hcp) {
    constexpr int amongTwins[4][4] = {{2, 3, 7, 13}, {6, 5, 8, 14}, {12, 11, 10, 15}, {20, 19, 18, 17}};
    if (own.twinShear == 0) return 4 * hardened.family + slipping.family + 1;
    if (other.twinShear == 0) return 4 * slipping.family + hardened.family + 1;
    return amongTwins[hardened.family][slipping.family] - (same ? 1 : 0);
  }
  if (other.twinShear == 0) return 1;
  if (own.twinShear == 0 && hardened.family == (lattice == Lattice::Fcc ? 1 : 2)) return 4;
  if (lattice == Lattice::Bcc) return same ? 1 : areParallel(own.direction, other.direction) ? 2 : 3;
  if (areParallel(own.normal, other.normal)) return 1;
  return own.twinShear > 0 || std::abs(dot(own.direction, other.normal)) < 1e-9 ? 2 : 3;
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

/// The list for that pair, and DAMASK's name for it.
std::pair<const std::vector<double>&, const char*> listFor(const Material& material,
                                                           const SlipSystem& hardened,
                                                           const SlipSystem& slipping) {
  const Twinning& lists = material.twinning;
  if (hardened.twinShear > 0) {
    if (slipping.twinShear > 0) return {lists.twinsByTwins, "h_tw-tw"};
    return {lists.twinsBySlip, "h_tw-sl"};
  }
  if (slipping.twinShear > 0) return {lists.slipByTwins, "h_sl-tw"};
  return {material.interactions, "latent"};
}

}  // namespace

std::vector<double> Material::interactionMatrix() const {
  const std::vector<Member> members = membersOf(*this);
  std::vector<double> matrix;
  std::map<std::string, std::pair<int, std::size_t>> lacking;  // A short list's last kind, and its length.
  for (const Member& hardened : members) {
    for (const Member& slipping : members) {
      const auto [list, key] = listFor(*this, hardened.system, slipping.system);
      const std::vector<double>& row = slip[hardened.entry].latent;
      double& coefficient = matrix.emplace_back(1);
      if (!row.empty()) {
        const bool isOwn = hardened.entry == slipping.entry && areSame(hardened.system, slipping.system);
        if (!isOwn) coefficient = row.at(row.size() > 1 ? slipping.entry : 0);
      } else if (list.empty()) {
        if (!areParallel(hardened.system.normal, slipping.system.normal)) coefficient = latent;
      } else if (std::ranges::adjacent_find(list, std::not_equal_to()) == list.end()) {
        coefficient = list[0];
      } else if (hardened.family < 0 || slipping.family < 0) {
        throw MaterialError(
            key,
            fmt::format("a list of latent coefficients has no entries for the family {}; give one number",
                        detail::wholeFamily(lattice,
                                            slip[(hardened.family < 0 ? hardened : slipping).entry].family)));
      } else if (const int kind = (&list == &interactions ? kindOf : twinKindOf)(lattice, hardened, slipping);
                 kind > std::ssize(list)) {
        lacking[key] = std::max(lacking[key], {kind, list.size()});
      } else {
        coefficient = list[kind - 1];
      }
    }
  }
  if (lacking.empty()) return matrix;
  const auto& [key, lengths] = *lacking.begin();
  throw MaterialError(key, fmt::format("these slip families need {} latent coefficients, not {}",
                                       lengths.first, lengths.second));
}

}  // namespace hpp
