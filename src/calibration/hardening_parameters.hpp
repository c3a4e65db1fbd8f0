// A law's constants in the form that a minimiser wants.
#pragma once

#include <algorithm>

#include "hpp/crystal/hardening.hpp"
#include "numerics/least_squares.hpp"

namespace hpp::detail::inline calibration {

/// A pure number, such as an exponent, varies within its range. Every other constant varies by factors.
inline bool isPureNumber(const LawParameter& parameter) { return parameter.unit.empty(); }

/// The free constants as numbers without bounds.
class HardeningParameters {
 public:
  HardeningParameters(Hardening given, const std::vector<bool>& held) : given_(std::move(given)) {
    for (int constant = 0; constant < std::ssize(held); ++constant) {
      if (!held[constant]) free_.push_back(constant);
    }
  }

  [[nodiscard]] const std::vector<int>& free() const { return free_; }
  [[nodiscard]] const LawParameter& operator[](int constant) const {
    return given_.law().parameters[constant];
  }

  [[nodiscard]] Numbers from(const Hardening& law) const {
    Numbers result;
    for (const int constant : free_) {
      const LawParameter& parameter = (*this)[constant];
      const double value = law.values()[constant];
      const double share =
          std::clamp((value - parameter.lowest) / (parameter.highest - parameter.lowest), 0.01, 0.99);
      result.push_back(std::log(isPureNumber(parameter) ? share / (1 - share) : value));
    }
    return result;
  }

  [[nodiscard]] Hardening to(const Numbers& numbers) const {
    Hardening result = given_;
    for (std::size_t at = 0; at < free_.size(); ++at) {
      const LawParameter& parameter = (*this)[free_[at]];
      const double value = std::exp(std::clamp(numbers[at], -20.0, 25.0));
      result[parameter.name] = isPureNumber(parameter)
                                   ? std::lerp(parameter.lowest, parameter.highest, value / (1 + value))
                                   : value;
    }
    return result;
  }

  /// The change of each constant for a step in the numbers, to first order.
  [[nodiscard]] Numbers change(const Hardening& law, const Numbers& step) const {
    Numbers result(law.values().size());
    for (std::size_t at = 0; at < free_.size(); ++at) {
      const LawParameter& parameter = (*this)[free_[at]];
      const double value = law.values()[free_[at]];
      const double bounded =
          (value - parameter.lowest) * (parameter.highest - value) / (parameter.highest - parameter.lowest);
      result[free_[at]] = step[at] * (isPureNumber(parameter) ? bounded : value);
    }
    return result;
  }

 private:
  Hardening given_;
  std::vector<int> free_;
};

}  // namespace hpp::detail::inline calibration
