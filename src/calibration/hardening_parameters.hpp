// Hardening constants in the form that a minimiser wants.
#pragma once

#include <algorithm>
#include <array>

#include "hpp/crystal/material.hpp"
#include "numerics/least_squares.hpp"

namespace hpp::detail::inline calibration {

using Constants = std::array<double, 4>;

enum Constant { Initial, Modulus, Saturation, Exponent };

inline constexpr double maxExponent = 10;

inline Hardening toHardening(const Constants& c) {
  return {c[Initial], c[Modulus], c[Saturation], c[Exponent]};
}

/// The free constants as numbers without bounds.
class HardeningParameters {
 public:
  HardeningParameters(const Constants& given, const std::array<bool, 4>& held) : given_(given) {
    for (int constant = 0; constant < 4; ++constant) {
      if (!held[constant]) free_.push_back(constant);
    }
  }

  [[nodiscard]] const std::vector<int>& free() const { return free_; }

  [[nodiscard]] Numbers from(const Constants& constants) const {
    Numbers result;
    for (const int constant : free_) {
      const double value = constants[constant];
      const double exponent = std::clamp(value, 0.1, maxExponent - 0.1);
      result.push_back(std::log(constant == Exponent ? exponent / (maxExponent - exponent) : value));
    }
    return result;
  }

  [[nodiscard]] Constants to(const Numbers& parameters) const {
    Constants result = given_;
    for (std::size_t at = 0; at < free_.size(); ++at) {
      const double value = std::exp(std::clamp(parameters[at], -20.0, 25.0));
      result[free_[at]] = free_[at] == Exponent ? maxExponent * value / (1 + value) : value;
    }
    if (result[Modulus] > 0) result[Saturation] = std::max(result[Saturation], 0.01 * result[Initial]);
    return result;
  }

  /// To first order.
  [[nodiscard]] Constants change(const Constants& constants, const Numbers& step) const {
    Constants result{};
    for (std::size_t at = 0; at < free_.size(); ++at) {
      const double value = constants[free_[at]];
      result[free_[at]] = step[at] * value * (free_[at] == Exponent ? 1 - value / maxExponent : 1);
    }
    return result;
  }

 private:
  Constants given_;
  std::vector<int> free_;
};

}  // namespace hpp::detail::inline calibration
