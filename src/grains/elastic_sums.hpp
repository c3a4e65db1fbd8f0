// What an update of many elastic points comes to.
#pragma once

#include "hpp/crystal/elastic_flow.hpp"

namespace hpp::detail::inline grains {

/// Means by volume.
struct PointSums {
  Symmetric<double> stress{};  ///< Kirchhoff's; not finite if a point failed.
  Stiffness<double> stiffness{};
  double slip = 0;
  double shiftedSlip = 0;
  double strain = 0;      ///< The norm of the elastic deviator.
  double stressSize = 0;  ///< What errors are measured against.

  void add(double share, const PointSums& part) {
    stress = stress + share * part.stress;
    stiffness = stiffness + share * part.stiffness;
    slip += share * part.slip;
    shiftedSlip += share * part.shiftedSlip;
    strain += share * part.strain;
    stressSize += share * part.stressSize;
  }
};

}  // namespace hpp::detail::inline grains
