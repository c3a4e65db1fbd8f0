// VPSC's output files, in its own columns and widths.
#pragma once

#include "run/vpsc/stepper.hpp"

namespace hpp::detail::inline run {

class VpscTables {
 public:
  /// What the rows of a process hold.
  enum class Rows { Steps, Creep, Probes };

  /// Both must outlive it.
  VpscTables(const VpscInput& input, VpscStepper& stepper);

  /// The next row comes with new headings.
  void beginProcess(Rows rows);

  /// A row of STR_STR.OUT and of each ACT_PHn.OUT. Tensors are given in `axes`.
  void addSolution(const VpscSolution& solution, const Matrix3<double>& axes = identityMatrix<double>());

  /// A row of DIS_DEN.OUT, if the first phase has densities.
  void addDensities();
  void addTextures();

  struct TensileTest {
    double angle;  ///< In degrees.
    Matrix3<double> axes;
    VpscSolution solution;
  };
  void addLankford(std::span<const TensileTest> tests);

  /// Each point is two components of the stress and two of the stretching. They go once round.
  void addYieldSurface(const VpscYieldProbes& plane, std::span<const Vector<double, 4>> points);

  /// Every file that the run will write, by name.
  std::map<std::string, std::string> texts;

  double controlledStrain = 0;  ///< This is the sum of the increments.
  double lastDuration = 0;      ///< Each row adds its power for so long to the work.

 private:
  void addHeadings(const VpscSolution& solution);
  void addActivities(const VpscSolution& solution);

  const VpscInput& input_;
  VpscStepper& stepper_;
  Rows rows_ = Rows::Steps;
  int row_ = 0;
  double work_ = 0;
  std::vector<std::ptrdiff_t> modeEnds_;  ///< These count the systems of the first phase's slip modes.
};

}  // namespace hpp::detail::inline run
