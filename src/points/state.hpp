// What a material point stores. All of it is in axes that turn with the material, so a step is a pure
// stretch there.
#pragma once

#include "grains/layout.hpp"
#include "points/relaxation.hpp"

namespace hpp::detail::inline points {

/// The rigid aggregate's dissipation near one direction of flow: strength sqrt(x . A x) for a plastic strain
/// x, with A = (n + tilt)(n + tilt)^T + I - n n^T. It is convex, and its gradient at n is the grains' stress.
/// Elastic grains have no such surface; see flowPerGrain() for what they keep here.
struct FlowSurface {
  Deviator<double> direction;  ///< n, of unit length; zero before the first step.
  Deviator<double> tilt;       ///< The stress across n, over the strength.
  double strength;             ///< The stress along n, at the reference rate.
  double slipFactor;           ///< The mean slip for a unit of strain.
};

/// The norm of the plastic strain over which rigid grains are taken not to turn. It is a little above that of
/// 0.5% of tension or rolling.
inline constexpr double largestRigidStep = 0.0075;

/// A point's state is these doubles, a row of its grains' weights, and then the rows of their CrystalLayout.
struct PointHeader {
  double slip;                  ///< Accumulated; the grains' mean.
  double volume;                ///< det F.
  Matrix3<double> frame;        ///< From the turning axes to the host's.
  Symmetric<double> stress;     ///< Kirchhoff's.
  Stiffness<double> stiffness;  ///< The mean of the grains' at the start.
  FlowSurface surface;
  Deviator<double> tiltError;  ///< What the last commit found,
  double tiltShare;            ///< and how much of it the surface took.
};

inline constexpr int headerSize = sizeof(PointHeader) / sizeof(double);

/// What is asked of a point's grains.
struct GrainStep {
  Symmetric<double> strain;  ///< For rigid crystals, a deviator of unit norm.
  double plasticStrain;      ///< Of rigid crystals.
  double time;               ///< Of elastic crystals, as are the next two.
  double firstSubstep;       ///< A strain.
  TimeSubsteps relaxation;
  double temperature;
};

/// Weighted means. The stress is NaN if a crystal's solve failed.
struct GrainMeans {
  Symmetric<double> stress;  ///< For rigid crystals, at the reference rate.
  double slip;
  double slipFactor;    ///< Of rigid crystals.
  double plasticPower;  ///< Of elastic crystals, at the end of the step, in MPa/s.
};

/// An update leaves the grains alone. This is what a commit needs to advance them.
struct PointTrial {
  PointHeader header;
  GrainStep step;
  bool pending;
};

}  // namespace hpp::detail::inline points
