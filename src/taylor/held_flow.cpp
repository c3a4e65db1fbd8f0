#include "taylor/held_flow.hpp"

#include "loading/kinematics.hpp"

namespace hpp::detail::inline taylor {
namespace {

/// The aim for the norm of the mismatch. It turns a lattice by about 0.05 degree, where a table errs by 0.3
/// or more.
constexpr double allowedMismatch = 2.5e-3;

/// The aim for the difference in the gradients, over their size. More would widen the audit's error bars.
constexpr double allowedDeparture = 0.015;

// These are of |L| t. The first hold knows no trend, and the longest bounds the harm of one that changes.
constexpr double shortestHold = 0.02;
constexpr double firstHold = 0.055;
constexpr double longestHold = 0.4;

}  // namespace

double HeldFlow::leadAfter(double time, double stepTime) const {
  const double lead = heldTime_ - aggregateTime_ - time;
  return std::abs(lead) > 1e-10 * stepTime ? lead : 0;
}

bool HeldFlow::renew(const Matrix3<double>& present, double stepTime) {
  const double rate = frobeniusNorm(present);
  const double lead = heldTime_ - aggregateTime_;
  const Matrix3<double> mismatch = mismatch_ - scaled(lead, present);
  const Matrix3<double> trend = age_ > 0 ? scaled(1 / age_, present - firstGradient_) : Matrix3<double>{};
  if (hasBegun()) {
    // What a hold misses by grows as the square of its length, and so does the sag in its middle.
    constexpr double mostGrowth = 4;
    const double curvature = frobeniusNorm(trend) / (rate * rate) + 1e-9;
    length_ = std::min({mostGrowth * length_,
                        rate * (age_ + lead) * std::sqrt(allowedMismatch / (frobeniusNorm(mismatch) + 1e-12)),
                        std::sqrt(8 * allowedMismatch / curvature), 2 * allowedDeparture / curvature});
    length_ = std::clamp(length_, shortestHold, longestHold);
  } else {
    length_ = firstHold;
  }
  firstGradient_ = present;
  age_ = 0;

  const double rest = stepTime - heldTime_;
  const double parts = std::ceil(rate * rest / largestSubstep);
  const double interval = rest / parts;
  double count = std::clamp<double>(std::floor(length_ / (rate * interval)), 1, Load::maxSteps);
  if (count > parts) count = heldTime_ > 0 ? parts : parts * std::floor(count / parts);
  intervalsLeft_ = static_cast<std::int64_t>(count);

  // This gradient would end the hold with no mismatch, unless the end of a step cuts the hold short.
  const double time = count * interval;
  const Matrix3<double> wanted =
      present + scaled(lead + time / 2, trend) - scaled(1 / std::max(time, length_ / (2 * rate)), mismatch);
  if (interval == interval_ && frobeniusNorm(wanted - gradient_) * std::max(time, length_ / rate) <
                                   std::min(0.7 * allowedMismatch, allowedDeparture * length_ / 2))
    return false;
  gradient_ = wanted;
  interval_ = interval;
  return true;
}

std::int64_t HeldFlow::intervalsWithin(double time) const {
  return std::min<std::int64_t>(intervalsLeft_, std::llround((time - heldTime_) / interval_));
}

void HeldFlow::takeInterval() {
  --intervalsLeft_;
  heldTime_ += interval_;
  mismatch_ = mismatch_ + scaled(interval_, gradient_);
}

void HeldFlow::moveAggregate(const Matrix3<double>& meanGradient, double time) {
  aggregateTime_ += time;
  age_ += time;
  mismatch_ = mismatch_ - scaled(time, meanGradient);
}

void HeldFlow::distrust() {
  if (hasBegun()) length_ = shortestHold / 4;
}

void HeldFlow::describe(StateValues& values) {
  values("held gradient", gradient_);
  values("held interval", interval_);
  values("held intervals left", intervalsLeft_);
  values("held mismatch", mismatch_);
  values("held length", length_);
  values("held first gradient", firstGradient_);
  values("held age", age_);
  if (!isOver() && !(interval_ > 0 && frobeniusNorm(gradient_) * interval_ < 1)) refuseDamagedState();
}

}  // namespace hpp::detail::inline taylor
