// Adiabatic heating: a sample that keeps its heat, at one temperature throughout (docs/temperature.md).
#pragma once

#include <string>
#include <vector>

#include "hpp/core/tensor.hpp"

namespace hpp {

struct SelfHeating {
  double initial = 0;  ///< In kelvin.

  /// The density times the specific heat, in J/(m^3 K), as a polynomial in the rise over `initial`.
  std::vector<double> capacity;
  double fraction = 0.9;  ///< So much of the plastic work becomes heat.

  /// Heat from outside, as pairs of a time in seconds and a power in W/m^3. It is linear between and beyond
  /// them.
  std::vector<Vector<double, 2>> source = {};

  /// Throws InputError.
  void validate() const;

  /// The temperature after plastic work in MPa, which was done from one time to another. Throws NotConverged
  /// if it leaves the range that hpp takes.
  [[nodiscard]] double after(double temperature, double work, double from, double to) const;

  [[nodiscard]] std::string fingerprint() const;
};

}  // namespace hpp
