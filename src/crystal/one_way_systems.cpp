// Systems whose sense matters: twins, and slip with non-Schmid terms.
#include <fmt/format.h>

#include "crystal/miller.hpp"
#include "crystal/numbered_families.hpp"
#include "hpp/core/detail/matrix.hpp"
#include "hpp/core/error.hpp"

namespace hpp {
namespace {

using detail::outer;

constexpr double rounding = 1e-9;

SlipSystem asWritten(Lattice lattice, const UnitCell& cell, std::string_view family) {
  const auto [plane, direction, single] = detail::parseFamily(lattice, family);
  const SlipSystem system{.direction = normalized(detail::vectorOf(lattice, cell, direction, false)),
                          .normal = normalized(detail::vectorOf(lattice, cell, plane, true)),
                          .oneWay = true};
  if (std::abs(dot(system.direction, system.normal)) > rounding)
    throw InputError(fmt::format("as {} is written, its direction does not lie in its plane", family));
  return system;
}

SlipSystem turned(const Quaternion<double>& rotation, SlipSystem system) {
  system.direction = product(rotationMatrix(rotation), system.direction);
  system.normal = product(rotationMatrix(rotation), system.normal);
  return system;
}

/// Of the twin at that place in numberedTwins(). Where it is negative, the twin shears the other way.
double signedShear(Lattice lattice, double r, int place) {
  if (lattice != Lattice::Hcp) return std::sqrt(0.5);
  const double root = std::sqrt(3.0);
  return std::array{(3 - r * r) / (root * r), 1 / r, (4 * r * r - 9) / (4 * root * r),
                    2 * (r * r - 2) / (3 * r)}[place];
}

/// The terms of a screw dislocation in a BCC crystal, which depend on the sign of the plane's normal.
Matrix3<double> screwTerms(SlipSystem system, std::span<const double> coefficients) {
  const SlipSystem model = asWritten(Lattice::Bcc, 0, "(01-1)[111]");
  const auto givesSystem = [&](const Quaternion<double>& rotation) {
    const SlipSystem image = turned(rotation, model);
    return norm(image.direction - system.direction) + norm(image.normal - system.normal) < rounding;
  };
  const double sign = std::ranges::any_of(symmetry(Lattice::Bcc), givesSystem) ? 1 : -1;
  const Vector3<double> d = sign * system.direction;
  const Vector3<double> n = sign * system.normal;
  const Vector3<double> t = cross(n, d);
  const Vector3<double> m = 0.5 * n - std::sqrt(0.75) * t;
  const Matrix3<double> terms[] = {outer(d, m), outer(t, n), outer(cross(m, d), m),
                                   outer(n, n), outer(t, t), outer(d, d)};
  Matrix3<double> sum{};
  for (std::size_t at = 0; at < coefficients.size(); ++at)
    sum = sum + detail::scaled(coefficients[at], terms[at]);
  return sum;
}

}  // namespace

std::vector<SlipSystem> twinSystems(Lattice lattice, const UnitCell& cell, std::string_view family,
                                    double shear) {
  const int place = detail::placeOfTwin(lattice, family);
  const bool single = detail::parseFamily(lattice, family).single;
  if (place < 0 && shear == 0)
    throw InputError(
        fmt::format("{} is not one of the usual twins of {}, so it needs its shear", family, name(lattice)));
  const double known = place < 0 ? 1 : signedShear(lattice, cell.cOverA, place);
  SlipSystem first =
      asWritten(lattice, cell, single || place < 0 ? family : detail::numberedTwins(lattice)[place]);
  if (!single && known < 0) first.direction = -1 * first.direction;
  first.twinShear = shear != 0 ? shear : std::abs(known);
  constexpr double leastShear = 0.005;
  if (!(first.twinShear >= leastShear && first.twinShear <= 10))
    throw InputError(fmt::format("the shear of the twin {} must be from {} to 10, not {:.3g}", family,
                                 leastShear, first.twinShear));
  if (single) return {first};
  std::vector<SlipSystem> systems;
  for (const Quaternion<double>& rotation : symmetry(lattice)) {
    const SlipSystem image = turned(rotation, first);
    const auto isSame = [&](const SlipSystem& other) {
      return dot(image.direction, other.direction) * dot(image.normal, other.normal) > 1 - rounding;
    };
    if (std::ranges::none_of(systems, isSame)) systems.push_back(image);
  }
  return systems;
}

bool onlyTwins(Lattice lattice, std::string_view family) {
  const std::vector<std::string_view> slipping = detail::numberedFamilies(lattice);
  return detail::placeOfTwin(lattice, family) >= 0 &&
         std::ranges::count(slipping, detail::wholeFamily(lattice, family)) == 0;
}

std::vector<SlipSystem> nonSchmidSystems(Lattice lattice, const UnitCell& cell, std::string_view family,
                                         std::span<const double> coefficients) {
  const bool isScrew = lattice == Lattice::Bcc && detail::wholeFamily(lattice, family) == "{110}<111>";
  if (coefficients.size() > (isScrew ? 6U : 1U))
    throw InputError("non_schmid has up to six numbers for {110}<111> of bcc, and one for any other family");
  std::vector<SlipSystem> systems;
  for (SlipSystem system : slipSystems(lattice, cell, family)) {
    system.oneWay = true;
    for (int sense = 0; sense < 2; ++sense, system.direction = -1 * system.direction) {
      system.nonSchmid = isScrew ? screwTerms(system, coefficients)
                                 : detail::scaled(coefficients[0], outer(system.normal, system.normal));
      systems.push_back(system);
    }
  }
  return systems;
}

}  // namespace hpp
