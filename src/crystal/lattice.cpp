#include "hpp/crystal/lattice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "crystal/miller.hpp"
#include "hpp/core/error.hpp"

namespace hpp {
namespace {

constexpr double tolerance = 1e-9;

/// The group that the generators produce.
std::vector<Quaternion<double>> closure(const std::vector<Vector3<double>>& generators) {
  std::vector<Quaternion<double>> group{{1, 0, 0, 0}};
  for (std::size_t next = 0; next < group.size(); ++next) {
    for (const Vector3<double>& generator : generators) {
      Quaternion<double> q = compose(group[next], fromRotationVector(generator));
      for (double& component : q.values) component = std::abs(component) < tolerance ? 0 : component;
      const auto isSame = [&](const Quaternion<double>& other) {
        return std::abs(dot(q, other)) > 1 - tolerance;
      };
      if (std::none_of(group.begin(), group.end(), isSame)) group.push_back(normalized(q));
    }
  }
  return group;
}

/// The distinct images of a plane's normal or of a direction, up to sign.
std::vector<Vector3<double>> images(Lattice lattice, const Vector3<double>& vector) {
  std::vector<Vector3<double>> found;
  for (const Quaternion<double>& rotation : symmetry(lattice)) {
    Vector3<double> image = normalized(product(rotationMatrix(rotation), vector));
    for (double& component : image.values) component = std::abs(component) < tolerance ? 0 : component;
    const auto isParallel = [&](const Vector3<double>& other) {
      return norm(cross(image, other)) < tolerance;
    };
    if (std::none_of(found.begin(), found.end(), isParallel)) found.push_back(image);
  }
  return found;
}

}  // namespace

std::span<const Quaternion<double>> symmetry(Lattice lattice) {
  // Checkpoints store places in these lists, so the order must stay as it is.
  static const auto cubic = closure({{0, 0, pi / 2}, {pi / 2, 0, 0}});
  static const std::array others{closure({{0, 0, pi / 3}, {pi, 0, 0}}),
                                 closure({{0, 0, 2 * pi / 3}, {pi, 0, 0}}),
                                 closure({{0, 0, pi / 2}, {pi, 0, 0}}),
                                 closure({{0, 0, pi}, {pi, 0, 0}}),
                                 closure({{0, pi, 0}}),
                                 closure({})};
  return isCubic(lattice) ? cubic : others[static_cast<int>(lattice) - static_cast<int>(Lattice::Hcp)];
}

double misorientation(Lattice lattice, const Quaternion<double>& a, const Quaternion<double>& b) {
  const Quaternion<double> difference = compose(conjugate(a), b);
  const auto group = symmetry(lattice);
  const auto nearest =
      std::max_element(group.begin(), group.end(), [&](const auto& first, const auto& second) {
        return std::abs(dot(first, difference)) < std::abs(dot(second, difference));
      });
  return rotationAngle(compose(conjugate(*nearest), difference));
}

std::vector<Vector3<double>> planeNormals(Lattice lattice, const UnitCell& cell, std::string_view indices) {
  const detail::Indices plane = detail::parseIndices(lattice, indices);
  if (plane.empty()) throw InputError(fmt::format("\"{}\" is not a plane of {}", indices, name(lattice)));
  return images(lattice, detail::vectorOf(lattice, cell, detail::ofFamily(lattice, plane), true));
}

std::string canonicalFamily(Lattice lattice, std::string_view family) {
  if (family == isotropicFamily) return std::string(family);
  const auto [plane, direction, single] = detail::parseFamily(lattice, family).canonical(lattice);
  if (single) return fmt::format("({})[{}]", fmt::join(plane, ""), fmt::join(direction, ""));
  return fmt::format("{{{}}}<{}>", fmt::join(plane, ""), fmt::join(direction, ""));
}

std::vector<SlipSystem> slipSystems(Lattice lattice, const UnitCell& cell, std::string_view family) {
  if (family == isotropicFamily) return {2, SlipSystem{{1, 0, 0}, {0, 1, 0}}};
  const auto [plane, direction, single] = detail::parseFamily(lattice, family).canonical(lattice);
  const auto members = [&, all = !single](const detail::Indices& indices, bool isPlane) {
    const Vector3<double> vector = detail::vectorOf(lattice, cell, indices, isPlane);
    return all ? images(lattice, vector) : std::vector{normalized(vector)};
  };
  std::vector<SlipSystem> systems;
  for (const Vector3<double>& n : members(plane, true)) {
    for (const Vector3<double>& b : members(direction, false)) {
      if (std::abs(dot(n, b)) < tolerance) systems.push_back({b, n});
    }
  }
  if (systems.empty()) throw InputError(fmt::format("no direction of {} lies in its plane", family));
  return systems;
}

double schmidFactor(const SlipSystem& system, const Vector3<double>& axis) {
  return std::abs(dot(system.direction, axis) * dot(system.normal, axis)) / dot(axis, axis);
}

}  // namespace hpp
