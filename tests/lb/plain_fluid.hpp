// A slow, obvious two-buffer fluid in lattice units, which shares no code with the library.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lb/helpers.hpp"

namespace hpp::test {

struct PlainFluid {
  using Values = std::array<double, 19>;

  Cell cells;
  Values factors;  ///< By mode.
  bool stokes;
  std::vector<double> populations;
  std::vector<std::int32_t> flags;
  std::vector<Vector3<double>> forces;
  std::vector<Vector3<double>> wallVelocities;
  std::vector<Vector3<double>> wallForces{};

  static Vector3<double> velocity(int i) {
    constexpr Vector3<double> pairs[] = {{1, 0, 0}, {0, 1, 0},  {0, 0, 1}, {1, 1, 0}, {1, -1, 0},
                                         {1, 0, 1}, {1, 0, -1}, {0, 1, 1}, {0, 1, -1}};
    return i == 0 ? Vector3<double>{} : (i % 2 == 1 ? 1.0 : -1.0) * pairs[(i - 1) / 2];
  }

  static double weight(int i) {
    constexpr double bySquare[] = {1.0 / 3, 1.0 / 18, 1.0 / 36};
    return bySquare[static_cast<int>(dot(velocity(i), velocity(i)))];
  }

  static Values basis(int i) {
    const auto [x, y, z] = velocity(i).values;
    const double q = x * x + y * y + z * z;
    return {1,
            x,
            y,
            z,
            q - 1,
            x * x - y * y,
            q - 3 * z * z,
            x * y,
            x * z,
            y * z,
            (3 * q - 5) * x,
            (3 * q - 5) * y,
            (3 * q - 5) * z,
            (y * y - z * z) * x,
            (x * x - z * z) * y,
            (x * x - y * y) * z,
            3 * q * q - 6 * q + 1,
            (2 * q - 3) * (x * x - y * y),
            (2 * q - 3) * (q - 3 * z * z)};
  }

  static Values modes(const double* f) {
    Values m{};
    for (int i = 0; i < 19; ++i) {
      const Values e = basis(i);
      for (int k = 0; k < 19; ++k) m[k] += e[k] * f[i];
    }
    return m;
  }

  /// With the second-order equilibrium and Guo's source, both written for populations.
  [[nodiscard]] Values collided(std::int64_t id) const {
    const Values m = modes(&populations[19 * id]);
    const Vector3<double> force = forces[id];
    const double density = 1 + m[0];
    const Vector3<double> u = (1 / density) * (Vector3<double>{m[1], m[2], m[3]} + 0.5 * force);
    const double inertia = stokes ? 0 : 1;
    Values equilibrium;
    Values source;
    Values norms{};
    for (int i = 0; i < 19; ++i) {
      const double cu = dot(velocity(i), u);
      const double cf = dot(velocity(i), force);
      equilibrium[i] = weight(i) * (density * (1 + 3 * cu + inertia * (4.5 * cu * cu - 1.5 * dot(u, u))) - 1);
      source[i] = weight(i) * (3 * cf + inertia * (9 * cu * cf - 3 * dot(u, force)));
      const Values e = basis(i);
      for (int k = 0; k < 19; ++k) norms[k] += weight(i) * e[k] * e[k];
    }
    equilibrium = modes(equilibrium.data());
    source = modes(source.data());
    Values f{};
    for (int i = 0; i < 19; ++i) {
      const Values e = basis(i);
      for (int k = 0; k < 19; ++k) {
        const double mode =
            equilibrium[k] + factors[k] * (m[k] - equilibrium[k]) + (1 + factors[k]) / 2 * source[k];
        f[i] += weight(i) * e[k] * mode / norms[k];
      }
    }
    return f;
  }

  void step() {
    std::vector<double> next(populations.size());
    wallForces.assign(wallVelocities.size(), {});
    for (std::int64_t id = 0; id < std::ssize(flags); ++id) {
      if (flags[id] != 0) continue;
      const Values f = collided(id);
      for (int i = 0; i < 19; ++i) {
        const Cell to = boxOf(cells).cellAt(id) + cast<std::int64_t>(velocity(i)) + cells;
        const std::int64_t target =
            to[0] % cells[0] + cells[0] * (to[1] % cells[1] + cells[1] * (to[2] % cells[2]));
        if (const int wall = flags[target]; wall != 0) {
          const double drag = 6 * weight(i) * dot(velocity(i), wallVelocities[wall]);
          next[19 * id + (i % 2 == 1 ? i + 1 : i - 1)] = f[i] - drag;
          wallForces[wall] = wallForces[wall] + (2 * f[i] - drag) * velocity(i);
        } else {
          next[19 * target + i] = f[i];
        }
      }
    }
    populations = next;
  }
};

}  // namespace hpp::test
