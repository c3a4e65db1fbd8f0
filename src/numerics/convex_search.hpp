// A minimiser that leaves the evaluations to its caller, so that many searches can share a batch.
#pragma once

#include "hpp/core/tensor.hpp"

namespace hpp::detail::inline numerics {

/// BFGS with a bracketing search for the weak Wolfe conditions. Unlike Newton's method it copes with the
/// near-kinks that every grain puts in an aggregate's potential. The function should be convex, with a value
/// and a curvature near 1.
class ConvexSearch {
 public:
  using Point = Vector<double, 4>;

  /// The search ends when it expects to gain less than `tolerance`, twice running. That cannot be less than
  /// the rounding of the function.
  ConvexSearch(const Point& start, double tolerance) : best_(start), tolerance_(tolerance) {
    for (int i = 0; i < 4; ++i) inverseCurvature_[i][i] = 1;
  }

  [[nodiscard]] bool done() const { return smallGains_ >= 2; }
  [[nodiscard]] Point trial() const { return best_ + length_ * direction_; }

  /// Takes the function at trial(), and says whether the search has moved there.
  bool take(double value, const Point& gradient) {
    if (length_ > 0) {
      const double slope = dot(gradient_, direction_);
      const double slopeThere = dot(gradient, direction_);
      // A convex function that still falls has fallen, whatever rounding says of its value.
      const bool tooFar = slopeThere > 0 && value > value_ + 1e-4 * length_ * slope;
      if (tooFar || slopeThere < 0.7 * slope) {
        (tooFar ? tooLong_ : tooShort_) = length_;
        if (tooLong_ == 0) {
          length_ *= 3;
          return false;
        }
        // Past this, the bracket has closed on a kink, and what lies across it is the lesson.
        if ((tooLong_ - tooShort_) * -slope > 0.01 * tolerance_) {
          const double root = tooFar && tooShort_ == 0 ? slope / (slope - slopeThere) : 0.5;
          length_ = tooShort_ + math::smaller(math::larger(root, 0.1), 0.5) * (tooLong_ - tooShort_);
          return false;
        }
      }
      learn(length_ * direction_, gradient - gradient_);
    }
    best_ = trial();
    value_ = value;
    gradient_ = gradient;
    for (int i = 0; i < 4; ++i) direction_[i] = -dot(inverseCurvature_[i], gradient);
    const double gain = -dot(gradient, direction_);
    smallGains_ = gain < 1e-6 * tolerance_ ? 2 : gain < tolerance_ ? smallGains_ + 1 : 0;
    length_ = 1;
    tooShort_ = tooLong_ = 0;
    return true;
  }

 private:
  void learn(const Point& step, const Point& change) {
    const double overlap = dot(step, change);
    if (!(overlap > 0)) return;
    Point image;
    for (int i = 0; i < 4; ++i) image[i] = dot(inverseCurvature_[i], change);
    const double along = 1 + dot(change, image) / overlap;
    for (int i = 0; i < 4; ++i) {
      inverseCurvature_[i] =
          inverseCurvature_[i] + (1 / overlap) * ((along * step[i] - image[i]) * step - step[i] * image);
    }
  }

  Point best_;
  double tolerance_;
  double value_ = 0;
  Point gradient_{};
  Point direction_{};
  Vector<Point, 4> inverseCurvature_{};
  double length_ = 0;
  double tooShort_ = 0;
  double tooLong_ = 0;  ///< 0 until one is found.
  int smallGains_ = 0;
};

}  // namespace hpp::detail::inline numerics
