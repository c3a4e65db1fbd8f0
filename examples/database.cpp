// Builds a database of two functions of two variables, stores it, and evaluates it between its nodes.
#include "hpp/spectral/database.hpp"

#include <cstdio>

int main() try {
  const auto first = [](double x, double y) { return std::exp(std::cos(x) * std::sin(y)); };
  const auto second = [](double x, double y) { return 1 / (2 + std::cos(x - y)); };
  constexpr int points = 48;
  constexpr double spacing = 2 * hpp::pi / points;
  std::vector<double> samples;
  for (const auto function : {+first, +second}) {
    for (int i = 0; i < points; ++i) {
      for (int j = 0; j < points; ++j) samples.push_back(function(i * spacing, j * spacing));
    }
  }

  using Database = hpp::SpectralDatabaseUnified<double, 2, 2>;
  Database::build(hpp::makeContext(), {{{points}, {points}}}, samples, {.tolerance = 1e-8},
                  {"first", "second"})
      .save("example.h5");

  const Database database = Database::load("example.h5");
  const hpp::Vector<double, 2> values = database.getIDFTReal(hpp::Vector<double, 2>{0.3, 1.7});
  const double error = std::abs(values[0] - first(0.3, 1.7)) + std::abs(values[1] - second(0.3, 1.7));
  std::printf("%ld terms, error %.1e\n", static_cast<long>(database.terms()), error);
  return error < 1e-7 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
