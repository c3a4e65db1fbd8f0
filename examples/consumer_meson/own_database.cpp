// A database of two functions of five variables, in single precision: sizes that hpp itself never uses.
#include <cstdio>
#include <hpp/spectral/database.hpp>

using Point = hpp::Vector<float, 5>;

hpp::Vector<float, 2> exact(const Point& x) {
  return {std::cos(x[0] - 2 * x[4]) + std::sin(x[1]), std::sin(x[2] + x[3]) * std::cos(x[0])};
}

int main() try {
  constexpr int points = 6;
  constexpr int nodes = points * points * points * points * points;
  std::vector<float> samples(2L * nodes);
  for (int node = 0; node < nodes; ++node) {
    Point x{};
    for (int axis = 4, rest = node; axis >= 0; --axis, rest /= points)
      x[axis] = static_cast<float>(2 * hpp::pi * (rest % points) / points);
    for (int function = 0; function < 2; ++function) samples[function * nodes + node] = exact(x)[function];
  }

  using Database = hpp::SpectralDatabaseUnified<float, 5, 2>;
  std::array<hpp::SpectralAxis, 5> axes;
  axes.fill({points});
  Database::build(hpp::makeContext(), axes, samples, {.tolerance = 1e-4}).save("own.h5");

  const Database database = Database::load("own.h5");
  const Point between{0.3F, 1.7F, -2.2F, 4.1F, 0.9F};
  const hpp::Vector<float, 2> error = database.getIDFTReal(between) - exact(between);
  std::printf("%ld terms, errors %.1e and %.1e\n", static_cast<long>(database.terms()), error[0], error[1]);
  return std::abs(error[0]) + std::abs(error[1]) < 1e-5 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
