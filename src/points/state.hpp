// What a material point stores. All of it is in axes that turn with the material, so a step is a pure
// stretch there.
#pragma once

#include "hpp/crystal/elastic_flow.hpp"

namespace hpp::detail {

/// The rigid aggregate's dissipation near one direction of flow: strength sqrt(x . A x) for a plastic strain
/// x, with A = (n + tilt)(n + tilt)^T + I - n n^T. It is convex, and its gradient at n is the grains' stress.
struct FlowSurface {
  Deviator<double> direction;  ///< n, of unit length; zero before the first step.
  Deviator<double> tilt;       ///< The stress across n, over the strength.
  double strength;             ///< The stress along n, at the reference rate.
  double slipFactor;           ///< The mean slip for a unit of strain.
};

/// A point's state is these doubles, and then a row of its grains for each GrainRow.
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

struct GrainRow {
  static constexpr int weight = 0;
  static constexpr int orientation = 1;
  static constexpr int slip = 5;
  static constexpr int common = 6;

  static constexpr int guess = common;  ///< Of exact rigid crystals.

  static constexpr int stretch = common;       ///< Of elastic crystals.
  static constexpr int systems = stretch + 9;  ///< Their resistances, drives and any back stresses.
};

/// What is asked of a point's grains.
struct GrainStep {
  Symmetric<double> strain;  ///< For rigid crystals, a deviator of unit norm.
  double plasticStrain;      ///< Of rigid crystals.
  double time;               ///< Of elastic crystals, as is the next.
  double firstSubstep;
};

/// Weighted means. The stress is NaN if a crystal's solve failed.
struct GrainMeans {
  Symmetric<double> stress;  ///< For rigid crystals, at the reference rate.
  double slip;
  double slipFactor;
};

/// An update leaves the grains alone. This is what a commit needs to advance them.
struct PointTrial {
  PointHeader header;
  GrainStep step;
  bool pending;
};

}  // namespace hpp::detail
