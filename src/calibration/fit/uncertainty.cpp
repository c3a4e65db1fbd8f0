#include "calibration/fit/uncertainty.hpp"

#include <algorithm>

namespace hpp::detail::inline calibration {
namespace {

/// The derivatives of a simulation are too rough to resolve less than 0.01% of the stress. Exact data
/// would otherwise seem to tell apart even constants that have the same effect.
double leastVariance(const Objective& objective) { return objective.simulates ? 1e-8 : 0; }

class ErrorBudget {
 public:
  ErrorBudget(const Objective& objective, const Numbers& best)
      : objective_(objective),
        constants_(objective.constants.list()),
        best_(best),
        values_(objective.constants.values(best)),
        slopes_(objective.constants.slopes(values_)),
        predicted_(objective.model.predict(best)),
        residuals_(objective(best)),
        jacobian_(jacobian(std::cref(objective), best, objective.difference())),
        influences_(influences(jacobian_)) {}

  Uncertainty estimate(const ModelErrors& errors) {
    const std::size_t count = best_.size();
    result_ = {Numbers(count), Numbers(count), Numbers(count), std::vector(count, Numbers(count)), {}, {}};
    addScatter();
    findConfounded();
    for (const Series& series : objective_.observations.series) {
      for (const Numbers& error : series.strainErrors) addShift(result_.data, stressChange(series, error));
    }
    for (const Numbers& change : errors.texture) addShift(result_.texture, change);
    addShift(result_.steps, errors.steps);
    return result_;
  }

 private:
  /// Takes a change of the coordinates.
  void add(Numbers& part, const Numbers& step, double variance) {
    for (std::size_t i = 0; i < step.size(); ++i) {
      part[i] = std::hypot(part[i], std::sqrt(variance) * slopes_[i] * step[i]);
      for (std::size_t j = 0; j < step.size(); ++j)
        result_.covariance[i][j] += variance * slopes_[i] * step[i] * slopes_[j] * step[j];
    }
  }

  /// Takes a change of the model's values.
  void addShift(Numbers& part, Numbers change) {
    std::ranges::transform(change, predicted_, change.begin(), std::plus());
    const Numbers moved = objective_.residualsOf(change, best_);
    Numbers step(best_.size());
    for (std::size_t at = 0; at < predicted_.size(); ++at) {
      for (std::size_t i = 0; i < step.size(); ++i)
        step[i] += influences_[at][i] * (moved[at] - residuals_[at]);
    }
    add(part, step, 1);
  }

  /// What an error in a curve's strains does to the model's stresses, by the chord over each point.
  [[nodiscard]] Numbers stressChange(const Series& series, const Numbers& strainError) const {
    Numbers change(predicted_.size());
    for (std::size_t at = 0; at < series.points.size(); ++at) {
      const std::size_t before = at - std::min<std::size_t>(at, 1);
      const std::size_t after = std::min(at + 1, series.points.size() - 1);
      const double run = series.points[after].strain - series.points[before].strain +
                         series.compliance * (series.points[after].stress - series.points[before].stress);
      if (run != 0 && series.points[before].halfCycle == series.points[after].halfCycle)
        change[series.first + at] =
            strainError[at] * (predicted_[series.first + after] - predicted_[series.first + before]) / run;
    }
    return change;
  }

  void addScatter() {
    Numbers noise = objective_.stressVariances(residuals_);
    for (double& variance : noise) variance = std::max(variance, leastVariance(objective_));
    // An r-value that the model misses by more than its stated error is that much less telling.
    for (std::size_t at = noise.size(); at < predicted_.size(); ++at)
      noise.push_back(std::max(objective_.variance, residuals_[at] * residuals_[at]));
    noise.resize(residuals_.size(), objective_.variance);
    for (std::size_t at = 0; at < noise.size(); ++at) add(result_.data, influences_[at], noise[at]);

    // The profile takes the noise as even along the curves, so it is compared with the same assumption.
    std::vector<Numbers> even(best_.size(), Numbers(best_.size()));
    for (const Numbers& influence : influences_) {
      for (std::size_t at = 0; at < even.size() * even.size(); ++at)
        even[at / even.size()][at % even.size()] +=
            objective_.variance * influence[at / even.size()] * influence[at % even.size()];
    }
    for (std::size_t i = 0; i < best_.size(); ++i) {
      const double linear = result_.data[i];
      const double evenError = std::abs(slopes_[i]) * std::sqrt(even[i][i]);
      const double error = result_.data[i] =
          std::max(profileError(i, evenError, even[i]), evenError) * (evenError > 0 ? linear / evenError : 1);
      // A constant at its bound has no linear error, and so no correlation to keep.
      for (std::size_t j = 0; j < best_.size() && linear > 0; ++j)
        result_.covariance[i][j] = result_.covariance[j][i] *= error / linear;
      result_.covariance[i][i] = error * error;
      result_.undetermined.push_back(error > 0.5 * scaleOf(i));
    }
  }

  /// The size against which a constant's error is large or small.
  [[nodiscard]] double scaleOf(std::size_t i) const {
    return constants_[i].isLinear ? 1.4 * constants_[i].priorWidth : std::abs(values_[i]);
  }

  /// Moves the other coordinates to their best, and returns the sum of squares there.
  double profile(std::size_t held, Numbers& coordinates) const {
    const auto whole = [&](Numbers others) {
      others.insert(others.begin() + static_cast<std::ptrdiff_t>(held), coordinates[held]);
      return others;
    };
    const auto without = [&](auto list) {
      list.erase(list.begin() + static_cast<std::ptrdiff_t>(held));
      return list;
    };
    const Residuals residuals = [&](const Numbers& others) { return objective_(whole(others)); };
    const LeastSquaresFit fit = objective_.simulates
                                    ? secantLeastSquares(residuals, without(coordinates), without(jacobian_),
                                                         0.1 * objective_.variance, 6)
                                    : leastSquares(residuals, without(coordinates),
                                                   {.tolerance = 1e-6, .maxSteps = 100, .firstStep = 0.7});
    coordinates = whole(fit.parameters);
    return fit.sumOfSquares;
  }

  /// Half the larger change in a constant that spoils the fit by two standard deviations. Saturation and
  /// exponent trade off along a curved valley, where the slope at the minimum alone would promise too much.
  [[nodiscard]] double profileError(std::size_t i, double linearError, const Numbers& covariances) const {
    const NamedConstant& constant = constants_[i];
    const double least = sumOfSquares(residuals_);
    const double limit = 2 * constant.priorWidth;
    double widest = 0;
    for (const double side : {-1.0, 1.0}) {
      const auto moved = [&](double distance) {
        const double value =
            constant.isLinear ? values_[i] + side * distance : values_[i] * std::exp(side * distance);
        const double margin = 1e-6 * std::min(constant.highest - constant.lowest, std::abs(value) + 1e-6);
        return std::clamp(value, constant.lowest + margin, constant.highest - margin);
      };
      double distance = std::clamp(2 * linearError / (constant.isLinear ? 1 : scaleOf(i)), 1e-5, limit);
      Numbers valley = covariances;
      for (int round = 0; round < (objective_.simulates ? 4 : 10); ++round) {
        // The others start where the valley, as far as it is known, would take them.
        Numbers at = values_;
        at[i] = moved(distance);
        const double change = objective_.constants.coordinates(at)[i] - best_[i];
        for (std::size_t j = 0; j < at.size(); ++j)
          at[j] = best_[j] + (j == i           ? change
                              : valley[i] == 0 ? 0
                                               : std::clamp(change * valley[j] / valley[i], -2.0, 2.0));
        const double deviations = std::sqrt(std::max(profile(i, at) - least, 0.0) / objective_.variance);
        std::ranges::transform(at, best_, valley.begin(), std::minus());
        const double reached = moved(distance);
        distance = std::min(distance * std::clamp(2 / deviations, 0.3, 4.0), limit);
        if (std::abs(deviations - 2) < (objective_.simulates ? 0.3 : 0.1) || moved(distance) == reached)
          break;
      }
      widest = std::max(widest, std::abs(moved(distance) - values_[i]));
    }
    return widest / 2;
  }

  /// The long axes of the data's covariance, in relative changes, name the constants that trade off.
  void findConfounded() {
    constexpr double longAxis = 0.25;
    constexpr double leastPart = 0.08;
    std::vector<Numbers> relative = result_.covariance;
    for (std::size_t i = 0; i < relative.size(); ++i) {
      for (std::size_t j = 0; j < relative.size(); ++j) relative[i][j] /= scaleOf(i) * scaleOf(j);
    }
    for (const auto& [variance, direction] : principalAxes(relative)) {
      if (variance < longAxis * longAxis) continue;
      std::vector<std::string> names;
      for (std::size_t i = 0; i < direction.size(); ++i) {
        const double part = variance * direction[i] * direction[i];
        if (part > leastPart * leastPart && part > 0.4 * relative[i][i]) names.push_back(constants_[i].name);
      }
      if (names.size() > 1 && std::ranges::count(result_.confounded, names) == 0)
        result_.confounded.push_back(names);
    }
  }

  const Objective& objective_;
  const std::vector<NamedConstant>& constants_;
  const Numbers& best_;
  Numbers values_;
  Numbers slopes_;
  Numbers predicted_;
  Numbers residuals_;
  std::vector<Numbers> jacobian_;
  std::vector<Numbers> influences_;
  Uncertainty result_;
};

}  // namespace

Uncertainty uncertaintyOf(Objective objective, const Numbers& best, const ModelErrors& errors) {
  objective.variance = std::max(objective.variance, leastVariance(objective));
  return ErrorBudget(objective, best).estimate(errors);
}

}  // namespace hpp::detail::inline calibration
