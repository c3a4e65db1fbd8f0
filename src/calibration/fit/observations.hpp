// What a fit is held to, as one list of numbers: the stresses of every curve, and then the r-values.
#pragma once

#include "calibration/fit/test_rig.hpp"

namespace hpp::detail::inline calibration {

/// A curve's points in the order of its path, with close neighbours taken as one.
struct Series {
  std::size_t first;      ///< Its place in the list.
  double compliance = 0;  ///< This is that of a loop, whose points are spread by their total strain.
  CurvePoints points = {};
  Numbers weights = {};  ///< Each curve counts the same, whatever its strength and its number of points.
  std::vector<Numbers> strainErrors = {};
};

struct Observations {
  Observations(const std::vector<Experiment>& experiments, const std::vector<MeasuredRValue>& rValues);

  /// A model's values for the list.
  [[nodiscard]] Numbers read(const TestRig& rig, const Responses& responses) const;

  /// For each entry of the list, the factor that brings its curve nearest to the target; 1 for r-values.
  [[nodiscard]] Numbers factors(const Numbers& model, const Numbers& target) const;

  std::vector<Series> series;
  std::size_t stressCount = 0;
  Numbers values;
  Numbers contractionErrors;
};

}  // namespace hpp::detail::inline calibration
