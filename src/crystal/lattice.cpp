#include "hpp/crystal/lattice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "hpp/core/error.hpp"

namespace hpp {
namespace {

constexpr double tolerance = 1e-9;

using Indices = std::vector<int>;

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

/// Single digits with optional signs, in lowest terms and with the first that is not zero positive. Empty if
/// malformed.
Indices parseSignedIndices(Lattice lattice, std::string_view text) {
  Indices indices;
  int sign = 1;
  for (const char character : text) {
    if (character == '-' && sign == 1) {
      sign = -1;
    } else if (character >= '0' && character <= '9') {
      indices.push_back(std::exchange(sign, 1) * (character - '0'));
    } else if (character != ' ' && character != ',') {
      return {};
    }
  }
  const bool hexagonal = lattice == Lattice::Hcp;
  if (sign < 0 || indices.size() != (hexagonal ? 4U : 3U)) return {};
  if (hexagonal && indices[0] + indices[1] + indices[2] != 0) return {};
  const int divisor =
      std::accumulate(indices.begin(), indices.end(), 0, [](int a, int b) { return std::gcd(a, b); });
  if (divisor == 0) return {};
  const bool negative =
      *std::find_if(indices.begin(), indices.end(), [](int index) { return index != 0; }) < 0;
  for (int& index : indices) index /= negative ? -divisor : divisor;
  return indices;
}

/// In the form shared by the whole family. Empty if malformed.
Indices parseIndices(Lattice lattice, std::string_view text) {
  Indices indices = parseSignedIndices(lattice, text);
  if (indices.empty()) return {};
  for (int& index : indices) index = std::abs(index);
  std::sort(indices.begin(), indices.begin() + 3, std::greater{});
  if (lattice == Lattice::Hcp) return {indices[1], indices[2], -indices[0], indices[3]};
  return indices;
}

std::string spell(const Indices& indices) {
  std::string text;
  for (const int index : indices) text += std::to_string(index);
  return text;
}

/// A plane's normal or a direction, of any length.
Vector3<double> vectorOf(Lattice lattice, double cOverA, const Indices& indices, bool isPlane) {
  Vector3<double> vector = cast<double>(Vector3<int>{indices[0], indices[1], indices[2]});
  if (lattice == Lattice::Hcp) {
    // Both kinds of index weigh a1, a2 and a3 alike in the basal plane; only the c component differs.
    vector = {1.5 * indices[0], std::sqrt(0.75) * (indices[1] - indices[2]),
              indices[3] * (isPlane ? 1.5 / cOverA : cOverA)};
  }
  return vector;
}

/// The distinct images of a plane's normal or of a direction, up to sign.
std::vector<Vector3<double>> images(Lattice lattice, double cOverA, const Indices& indices, bool isPlane) {
  const Vector3<double> vector = vectorOf(lattice, cOverA, indices, isPlane);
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

struct FamilyIndices {
  Indices plane;
  Indices direction;
  bool single;  ///< Whether it is one system, written as (111)[01-1].
};

FamilyIndices parseFamily(Lattice lattice, std::string_view family) {
  std::string text;
  for (const unsigned char character : family) {
    if (std::isspace(character) == 0) text += static_cast<char>(std::tolower(character));
  }
  if (text == "basal") text = "{0001}<11-20>";
  if (text == "prismatic") text = "{10-10}<11-20>";
  const bool single = text.starts_with('(');
  const std::size_t middle = text.find(single ? ")[" : "}<");
  if (middle != std::string::npos && (single || text.starts_with('{')) &&
      text.ends_with(single ? ']' : '>')) {
    const auto parse = single ? parseSignedIndices : parseIndices;
    Indices plane = parse(lattice, text.substr(1, middle - 1));
    Indices direction = parse(lattice, text.substr(middle + 2, text.size() - middle - 3));
    if (!plane.empty() && !direction.empty()) return {std::move(plane), std::move(direction), single};
  }
  throw InputError(fmt::format("\"{}\" is not a slip family of {}; write one like {}", family, name(lattice),
                               lattice == Lattice::Hcp ? "{10-10}<11-20>" : "{110}<111>"));
}

}  // namespace

std::string_view name(Lattice lattice) {
  constexpr std::string_view names[] = {"fcc", "bcc", "hcp"};
  return names[static_cast<int>(lattice)];
}

std::span<const Quaternion<double>> symmetry(Lattice lattice) {
  // Checkpoints store places in these lists, so the order must stay as it is.
  static const auto cubic = closure({{0, 0, pi / 2}, {pi / 2, 0, 0}});
  static const auto hexagonal = closure({{0, 0, pi / 3}, {pi, 0, 0}});
  return lattice == Lattice::Hcp ? hexagonal : cubic;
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

std::vector<Vector3<double>> planeNormals(Lattice lattice, double cOverA, std::string_view indices) {
  const Indices plane = parseIndices(lattice, indices);
  if (plane.empty()) throw InputError(fmt::format("\"{}\" is not a plane of {}", indices, name(lattice)));
  return images(lattice, cOverA, plane, true);
}

std::string canonicalFamily(Lattice lattice, std::string_view family) {
  const auto [plane, direction, single] = parseFamily(lattice, family);
  if (single) return fmt::format("({})[{}]", spell(plane), spell(direction));
  return fmt::format("{{{}}}<{}>", spell(plane), spell(direction));
}

std::vector<SlipSystem> slipSystems(Lattice lattice, double cOverA, std::string_view family) {
  const auto [plane, direction, single] = parseFamily(lattice, family);
  const auto members = [&, all = !single](const Indices& indices, bool isPlane) {
    return all ? images(lattice, cOverA, indices, isPlane)
               : std::vector{normalized(vectorOf(lattice, cOverA, indices, isPlane))};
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
