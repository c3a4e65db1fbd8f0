// Every registered law, with seeded constants, in every scheme that can take it.
#pragma once

#include "hpp/points/material_points.hpp"
#include "hpp/self_consistent/integrator.hpp"
#include "properties/draws.hpp"

namespace hpp::test {

enum Averaging {
  RigidTaylor,
  Embedded,
  RigidGrid,
  ElasticTaylor,
  ElasticGrid,
  DefaultPoint,
  PerGrainPoint,
  EmbeddedPoint
};

inline constexpr std::array<std::string_view, 8> averagingNames{
    "rigid Taylor", "self-consistent", "rigid grid",      "elastic Taylor",
    "elastic grid", "default point",   "per-grain point", "self-consistent point"};

/// A number for each scheme, in the order of Averaging.
using ByScheme = std::array<double, averagingNames.size()>;

struct Outcome {
  std::vector<Matrix3<double>> stresses;  ///< Cauchy's, after each step.
  std::vector<Quaternion<double>> grains;
  std::vector<double> plasticWork;  ///< A point's, in each step.
};

struct Trial {
  Averaging scheme;
  Material material;
  std::vector<Quaternion<double>> grains;  ///< On a grid, each is one of 3 x 3 x 3 cells.
  std::vector<Load> loads;

  [[nodiscard]] bool isRigid() const { return scheme < ElasticTaylor; }
  [[nodiscard]] bool isOnGrid() const { return scheme == RigidGrid || scheme == ElasticGrid; }
  [[nodiscard]] bool isPoint() const { return scheme >= DefaultPoint; }

  /// The norm of L times the time, in each load.
  [[nodiscard]] double reach() const;

  [[nodiscard]] Outcome run() const;
};

/// Calls check(trial, outcome) for each, where the outcome is the trial's own.
void forEachTrial(const std::function<void(const Trial&, const Outcome&)>& check);

}  // namespace hpp::test
