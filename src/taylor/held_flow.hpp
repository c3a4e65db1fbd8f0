// The path of a database's grains under a mixed load. Each new velocity gradient costs them a new table, so
// they hold one for as long as their deformation stays near the aggregate's. The audit's twins follow the
// aggregate's own path, so the audit measures what the difference costs, and corrects the stress for it.
#pragma once

#include "core/saved_state.hpp"
#include "hpp/core/tensor.hpp"

namespace hpp::detail::inline taylor {

/// A hold is some equal intervals at one gradient. It lies within a step, or is made of whole ones. Nothing
/// here depends on how many steps are asked for at a time, or on how many the load has left. Times are in
/// seconds.
class HeldFlow {
 public:
  void beginStep() { aggregateTime_ = heldTime_ = 0; }

  [[nodiscard]] const Matrix3<double>& gradient() const { return gradient_; }
  [[nodiscard]] double interval() const { return interval_; }
  [[nodiscard]] bool hasBegun() const { return length_ > 0; }
  [[nodiscard]] bool isOver() const { return intervalsLeft_ <= 0; }

  /// How far the database's grains will be ahead when the aggregate has taken so much more time. It is
  /// exactly 0 if they will be level.
  [[nodiscard]] double leadAfter(double time, double stepTime) const;

  /// Plans the next hold, given the aggregate's velocity gradient now. Returns false if it only goes on with
  /// the last one.
  bool renew(const Matrix3<double>& present, double stepTime);

  /// Those of this hold that end within `time` of the step's start.
  [[nodiscard]] std::int64_t intervalsWithin(double time) const;

  void takeInterval();
  void moveAggregate(const Matrix3<double>& meanGradient, double time);

  /// Makes the next hold as short as can be, where the gradient is apt to jump.
  void distrust();

  /// It must be between steps.
  void describe(StateValues& values);

 private:
  Matrix3<double> gradient_{};
  double interval_ = 0;
  std::int64_t intervalsLeft_ = 0;
  Matrix3<double> mismatch_{};  ///< The integral of the held gradient, less that of the aggregate's.

  double length_ = 0;                ///< |L| t, as it was wanted for this hold.
  Matrix3<double> firstGradient_{};  ///< The aggregate's, when this hold was planned.
  double age_ = 0;                   ///< The aggregate has taken so much time since.

  double aggregateTime_ = 0;  ///< These two count from the start of the step.
  double heldTime_ = 0;
};

}  // namespace hpp::detail::inline taylor
