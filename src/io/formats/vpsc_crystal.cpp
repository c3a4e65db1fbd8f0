#include "io/formats/vpsc_crystal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "crystal/miller.hpp"
#include "hpp/core/maps.hpp"
#include "io/formats/vpsc_laws.hpp"
#include "io/text_file.hpp"

namespace hpp::detail::inline io {
namespace {

constexpr int maxModes = 100;
constexpr int maxIndex = 1000;

std::optional<Lattice> latticeNamed(std::string_view line) {
  constexpr std::pair<std::string_view, Lattice> symmetries[] = {
      {"cubic", Lattice::Fcc},        {"hexag", Lattice::Hcp},          {"trigo", Lattice::Trigonal},
      {"tetra", Lattice::Tetragonal}, {"ortho", Lattice::Orthorhombic}, {"monoc", Lattice::Monoclinic},
      {"tricl", Lattice::Triclinic}};
  for (const auto& [word, lattice] : symmetries) {
    if (simplified(line.substr(0, word.size())) == word) return lattice;
  }
  return {};
}

void readCell(FortranFile& file, VpscCrystal& crystal) {
  Material& material = crystal.material;
  const std::string_view symmetry = file.line("the crystal's symmetry");
  const std::optional<Lattice> lattice = latticeNamed(symmetry);
  if (!lattice)
    file.fail(fmt::format(
        "the symmetry must be cubic, hexagonal, trigonal, tetragonal, orthorhombic, monoclinic or "
        "triclinic, not {}",
        excerpt(symmetry)));
  material.lattice = *lattice;
  file.list();
  Vector3<double> edges{};
  Vector3<double> angles{};
  for (double& edge : edges.values) edge = file.real("an edge of the cell", 1e-30, 1e30);
  for (double& angle : angles.values) angle = file.real("an angle of the cell", 1, 179);
  const auto isNear = [](double a, double b) { return std::abs(a / b - 1) < 1e-6; };
  if (*lattice == Lattice::Monoclinic && !(isNear(angles[0], 90) && isNear(angles[2], 90)))
    material.lattice = Lattice::Triclinic;  // hpp's monoclinic crystals have their twofold axis along b.
  const bool isRight = isNear(angles[0], 90) && isNear(angles[1], 90) &&
                       isNear(angles[2], hasFourIndices(*lattice) ? 120 : 90);
  const bool isSquare = isNear(edges[1], edges[0]) && (!isCubic(*lattice) || isNear(edges[2], edges[0]));
  if (*lattice < Lattice::Monoclinic && (!isRight || (*lattice < Lattice::Orthorhombic && !isSquare)))
    file.fail("this cell does not have the symmetry that the line above names");
  if (!isCubic(*lattice)) material.cOverA = edges[2] / edges[0];
  if (*lattice >= Lattice::Orthorhombic) material.bOverA = edges[1] / edges[0];
  if (*lattice < Lattice::Monoclinic || isRight) return;
  material.cellAngles = degree * angles;
  const Matrix3<double> axes = edgesOf(material.lattice, material.cell());
  if (!(axes[2][2] > 0)) file.fail("the cell's angles leave it no volume");
  const Vector3<double> z = normalized(axes[2]);
  const Vector3<double> y = normalized(cross(z, axes[0]));
  crystal.frame = {{cross(y, z), y, z}};
}

/// Four indices are made to agree with the three that VPSC reads from them.
Indices readIndices(FortranFile& file, Lattice lattice, bool isPlane) {
  Indices at(hasFourIndices(lattice) ? 4 : 3);
  for (int& index : at)
    index = file.integer(isPlane ? "an index of a plane" : "an index of a direction", -maxIndex, maxIndex);
  if (at.size() == 4 && isPlane) at[2] = -at[0] - at[1];
  if (at.size() == 4 && !isPlane) {
    const int sum = at[0] + at[1] + at[2];
    at = {3 * at[0] - sum, 3 * at[1] - sum, 3 * at[2] - sum, 3 * at[3]};
  }
  const int divisor = std::reduce(at.begin(), at.end(), 0, std::gcd<int, int>);
  if (divisor == 0) file.fail("a plane or a direction cannot have all its indices zero");
  for (int& index : at) index /= divisor;
  return at;
}

/// Its first system names it.
SlipFamily readMode(FortranFile& file, int number, bool isUsed, Material& material, VpscTwinMode& twin) {
  if (file.afterHeading().integer("the mode's number", 0, maxModes) != number)
    file.fail(fmt::format("the modes must be numbered in order, so this one is {}", number));
  const int count = file.integer("the mode's count of systems", 1, isUsed ? maxSlipSystems : 10000);
  const bool isTwoWay = file.flag("the flag for slip in both senses");
  twin.type = file.integer("the twin type", 0, 3);
  SlipFamily family{.family = {}, .isTwin = twin.type > 0};
  if (family.isTwin) family.twinShear = file.list().real("the twin's shear", isUsed ? 1e-3 : 0, 10);
  if (isUsed && family.isTwin && isTwoWay)
    file.fail("a twin shears one way, so its mode's flag for the sense must be 0");
  for (int at = 0; at < count; ++at) {
    const Indices plane = readIndices(file.list(), material.lattice, true);
    const Indices direction = readIndices(file, material.lattice, false);
    if (!isUsed) continue;
    const SlipSystem& system = family.listed.emplace_back(
        SlipSystem{.direction = normalized(vectorOf(material.lattice, material.cell(), direction, false)),
                   .normal = normalized(vectorOf(material.lattice, material.cell(), plane, true)),
                   .oneWay = !isTwoWay,
                   .twinShear = family.twinShear});
    if (std::abs(dot(system.direction, system.normal)) > 1e-6)
      file.fail("this direction does not lie in its plane");
    if (at > 0) continue;
    const auto isLong = [](int index) { return std::abs(index) > 9; };
    if (std::ranges::any_of(plane, isLong) || std::ranges::any_of(direction, isLong))
      file.fail("the indices of a mode's first system must be single digits");
    family.family = fmt::format("{{{}}}<{}>", fmt::join(plane, ""), fmt::join(direction, ""));
    if (isCubic(material.lattice) && material.slip.empty() &&
        ofFamily(Lattice::Fcc, direction) == Indices{1, 1, 1})
      material.lattice = Lattice::Bcc;
  }
  return family;
}

Deviator<double> schmidOf(const SlipSystem& system) {
  return toDeviator(outer(system.direction, system.normal));
}

/// Whether the listed systems are all those of the family, each once and in both senses.
bool isWhole(const Material& material, const SlipFamily& family) {
  if (family.listed[0].oneWay) return false;
  const std::vector<SlipSystem> whole = slipSystems(material.lattice, material.cell(), family.family);
  return whole.size() == family.listed.size() && std::ranges::all_of(whole, [&](const SlipSystem& wanted) {
           return std::ranges::any_of(family.listed, [&](const SlipSystem& system) {
             return std::abs(dot(system.normal, wanted.normal) * dot(system.direction, wanted.direction)) >
                    1 - 1e-9;
           });
         });
}

/// m : C : m, in the file's unit.
double shearModulusOf(const VpscCrystal& crystal, const SlipSystem& system) {
  const Matrix3<double> strain = toMatrix(rotated(crystal.frame, schmidOf(system)));
  Vector<double, 6> voigt{};
  for (int at = 0; at < 6; ++at)
    voigt[at] = (at < 3 ? 1 : 2) * strain[symmetricComponents[at][0]][symmetricComponents[at][1]];
  double modulus = 0;
  for (int at = 0; at < 6; ++at) modulus += voigt[at] * dot(crystal.stiffness[at], voigt);
  return modulus;
}

/// Many files hold placeholders there, which a rigid crystal may ignore.
void offerElasticity(const VpscCrystal& crystal, double unit, Material& material) {
  if (crystal.frame != identityMatrix<double>()) return;
  ElasticConstants& constants = material.elastic.emplace();
  for (const auto& [key, member] : elasticKeys(material.lattice))
    constants.*member = unit * crystal.stiffness[key[1] - '1'][key[2] - '1'];
  try {
    material.validateEmbedded();
  } catch (const MaterialError&) {
    material.elastic.reset();
  }
}

}  // namespace

bool looksLikeVpscCrystal(const std::filesystem::path& path) {
  try {
    FortranFile file(path);
    file.line("its title");
    return latticeNamed(file.line("its symmetry")).has_value();
  } catch (const InputError&) {
    return false;
  }
}

VpscCrystal readVpscCrystal(const std::filesystem::path& path) {
  FortranFile file(path);
  VpscCrystal crystal{.material = {.name = path.stem().string(), .referenceRate = 1}};
  Material& material = crystal.material;
  file.line("its title");
  readCell(file, crystal);
  file.afterHeading();
  for (Vector<double, 6>& row : crystal.stiffness.values) row = file.reals<6>("an elastic constant");
  file.afterHeading().reals<6>("a coefficient of expansion");

  const int listed = file.afterHeading().integer("the number of modes listed", 1, maxModes);
  std::vector<int> used(file.list().integer("the number of modes used", 1, listed));
  file.list();
  for (int& number : used) number = file.integer("the number of a mode to use", 1, listed);
  if (std::ranges::adjacent_find(used, std::greater_equal()) != used.end())
    file.fail("the modes to use must be in ascending order");
  // The unit is not stated, but no crystal's c11 is near 2 GPa or 2 TPa.
  const double unit = crystal.stiffness[0][0] < 2000 ? 1000 : 1;
  std::vector<double> shearModuli;
  for (int number = 1; number <= listed; ++number) {
    VpscTwinMode twin;
    const bool isUsed = std::ranges::binary_search(used, number);
    const SlipFamily family = readMode(file, number, isUsed, material, twin);
    if (!isUsed) continue;
    if (material.hasTwins() && !family.isTwin) file.fail("the slip modes must come before those of twins");
    material.slip.push_back(family);
    crystal.twinModes.push_back(twin);
    shearModuli.push_back(unit * shearModulusOf(crystal, family.listed.back()));
  }
  readVpscLaw(file, shearModuli, crystal);
  try {
    material.validateEmbedded();
    std::vector<std::string> wholeFamilies;
    for (SlipFamily& family : material.slip) {
      family.family = canonicalFamily(material.lattice, family.family);
      if (std::ranges::count(wholeFamilies, family.family) > 0 || !isWhole(material, family)) continue;
      wholeFamilies.push_back(family.family);
      family.listed.clear();
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
  offerElasticity(crystal, unit, material);
  return crystal;
}

}  // namespace hpp::detail::inline io
