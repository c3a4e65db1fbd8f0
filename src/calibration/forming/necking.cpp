#include "calibration/forming/necking.hpp"

#include <fmt/format.h>

#include <numeric>

#include "calibration/forming/band.hpp"
#include "loading/kinematics.hpp"

namespace hpp::detail::inline calibration {
namespace {

/// The search halves the spacing of the band angles so many times. The scatter from twins that reorient would
/// hide what a third halving gains.
int angleHalvings(bool reorients) { return reorients ? 2 : 3; }

/// A band that strains less than so many times faster than the sheet cannot overtake one that is running
/// away.
constexpr double laggingRatio = 1.5;

double firstSpacing(double ratio) { return (ratio > 0 ? 15 : 10) * degree; }

/// Where the sheet narrows, a band necks near the direction that does not stretch. It turns away from the
/// major strain, so it must start within 45 degrees of it.
std::vector<double> firstAngles(double ratio, const FormingOptions& options) {
  if (!options.bandAngles.empty()) return options.bandAngles;
  std::vector<double> angles;
  for (int at = ratio > 0 ? -5 : -4; at <= (ratio > 0 ? 6 : 4); ++at)
    angles.push_back(at * firstSpacing(ratio));
  return angles;
}

/// A rolled sheet's bands come in mirrored pairs that neck almost together, so the first halving tries both.
std::vector<double> anglesAround(double best, double ratio, int halving) {
  const double spacing = std::ldexp(firstSpacing(ratio), -halving);
  std::vector<double> angles{best - spacing, best + spacing};
  if (halving == 1 && std::abs(std::sin(2 * best)) > 1e-9)
    angles.insert(angles.end(), {-angles[0], -angles[1]});
  return angles;
}

/// One path's sheet and bands. They take the same steps, since a difference in the error of stepping would
/// act as an imperfection.
struct Stretch {
  SheetPath path;
  PathLimit& found;
  std::size_t aggregate;
  std::vector<std::pair<std::size_t, Band>> bands = {};
  double strain = 0;
  double step = 0;
  Deviator<double> stress = {};
  Deviator<double> lastStress = {};
  double sensitivity = 0;

  [[nodiscard]] Deviator<double> stretching() const { return toDeviator(path.velocityGradient()); }

  void chooseStep(double scale) {
    // These bound |D| dt of the fastest band.
    constexpr double firstStrain = 0.002;
    constexpr double leastStrain = 0.004;
    constexpr double largestStrain = 0.04;
    constexpr double mostGrowth = 0.25;  // Of that band's jump in a step, as a share.
    const Band& fastest =
        std::ranges::max_element(bands, {}, [](const auto& band) { return band.second.jump(); })->second;
    const double rate = std::max(fastest.rateRatio(), 1.0) * norm(stretching());
    const double suited = mostGrowth / std::max(fastest.jumpGrowth(), 1e-9);
    const double wanted = scale * std::clamp(suited, leastStrain / rate, largestStrain / rate);
    step = step == 0 ? scale * firstStrain / rate : std::min(wanted, 1.5 * step);
    strain += step;
  }

  void endStep(double largestStrain) {
    std::optional<FormingLimit>& limit = found.least;
    bool hasNecked = false;
    double leadingRatio = 1;
    for (const auto& [member, band] : bands) {
      found.isResolved = found.isResolved && band.isBalanced();
      if (band.jumpGrowth() > 0) leadingRatio = std::max(leadingRatio, band.rateRatio());
      const std::optional<double> necked = band.limit();
      hasNecked = hasNecked || necked;
      if (!necked || *necked > (limit ? limit->majorStrain : largestStrain)) continue;
      const Matrix3<double> then = toMatrix(stress + (*necked - strain) / step * (stress - lastStress));
      const auto along = [&](double angle) {
        return dot(path.axis(angle), product(then, path.axis(angle))) - then[2][2];
      };
      const double angle = std::remainder(band.firstAngle(), pi);
      limit = {path.ratio, *necked, along(0), along(pi / 2), angle, path.turned(angle, *necked)};
    }
    if (hasNecked || !found.isResolved || strain > (limit ? limit->majorStrain : largestStrain))
      return bands.clear();
    // Twins that reorient a few grains can make a band so much stronger than the sheet that it stops for
    // good.
    const bool weakens =
        std::log(dot(stress, stretching()) / dot(lastStress, stretching())) < (1 + path.ratio) * step;
    if (weakens)
      std::erase_if(bands, [](const auto& band) { return band.second.rateRatio() < 1 / Band::neckingRatio; });
    if (bands.empty() && !limit) found.isResolved = false;
    constexpr double runawayRatio = 4;
    constexpr double settledStrain = 0.02;  // Before this, bands are still taking up the imperfection.
    if (leadingRatio > runawayRatio && strain > settledStrain)
      std::erase_if(bands, [](const auto& band) { return band.second.rateRatio() < laggingRatio; });
  }
};

class Press {
 public:
  Press(AggregateBatch& batch, const FormingOptions& options, Stepping stepping)
      : batch_(batch),
        options_(options),
        stepping_(stepping),
        rate_(options.rate.value_or(0)),
        temperature_(options.temperature.value_or(0)) {}

  /// Adds a sheet, with a band at each angle.
  void add(double ratio, const std::vector<double>& angles, PathLimit& limit) {
    Stretch& sheet = sheets_.emplace_back(Stretch{{ratio, options_.direction}, limit, newAggregate(0)});
    sheet.stress = run({probe(sheet.aggregate, sheet.stretching())})[0];
    for (const double angle : angles)
      sheet.bands.emplace_back(newAggregate(sheet.aggregate),
                               Band(sheet.path, angle, options_.imperfection, sheet.stress));
  }

  /// Returns the share of the sheets that have ended.
  double step() {
    std::vector<Stretch*> active;
    for (Stretch& sheet : sheets_) {
      if (!sheet.bands.empty()) active.push_back(&sheet);
    }
    moveSheets(active);
    moveBands(active);
    for (Stretch* sheet : active) sheet->endStep(options_.largestStrain);
    return 1 -
           static_cast<double>(active.size()) / static_cast<double>(std::max<std::size_t>(sheets_.size(), 1));
  }

  [[nodiscard]] bool isDone() const {
    return std::ranges::all_of(sheets_, [](const Stretch& sheet) { return sheet.bands.empty(); });
  }

 private:
  std::size_t newAggregate(std::size_t source) {
    batch_.copy(source, ++used_);
    return used_;
  }

  [[nodiscard]] BatchJob probe(std::size_t aggregate, const Deviator<double>& stretching) const {
    return {.aggregate = aggregate,
            .probe = rate_ * stretching,
            .temperature = {temperature_, temperature_},
            .stepping = stepping_};
  }

  [[nodiscard]] BatchJob move(const Stretch& sheet, BatchJob job, const Matrix3<double>& gradient) const {
    job.velocityGradient = scaled(rate_, gradient);
    job.time = sheet.step / rate_;
    job.startsLoad = sheet.strain == sheet.step;
    return job;
  }

  std::vector<Deviator<double>> run(const std::vector<BatchJob>& jobs) {
    std::vector<Deviator<double>> stresses = batch_.run(jobs);
    for (const Deviator<double>& stress : stresses) {
      if (!std::isfinite(norm(stress))) throw NotConverged("a grain's stress did not converge");
    }
    return stresses;
  }

  /// The rate sensitivity is measured where a law reads the rate, or systems differ in theirs.
  void moveSheets(const std::vector<Stretch*>& active) {
    constexpr double leastSensitivity = 1e-4;
    const std::optional<double> known = batch_.rateSensitivity(0);
    std::vector<BatchJob> moves;
    std::vector<BatchJob> faster;
    for (Stretch* sheet : active) {
      sheet->chooseStep(options_.stepScale);
      moves.push_back(
          move(*sheet, probe(sheet->aggregate, sheet->stretching()), sheet->path.velocityGradient()));
      if (!known) faster.emplace_back(probe(sheet->aggregate, 2 * sheet->stretching())).isAside = true;
    }
    const std::vector<Deviator<double>> stresses = run(moves);
    const std::vector<Deviator<double>> higher = run(faster);
    for (std::size_t at = 0; at < active.size(); ++at) {
      Stretch& sheet = *active[at];
      sheet.lastStress = std::exchange(sheet.stress, stresses[at]);
      const double sensitivity =
          known ? *known
                : std::log2(dot(higher[at], sheet.stretching()) / dot(sheet.stress, sheet.stretching()));
      sheet.sensitivity = std::max(sensitivity, leastSensitivity);
    }
  }

  void moveBands(const std::vector<Stretch*>& active) {
    constexpr double tolerance = 0.01;
    std::vector<std::pair<const Stretch*, Band*>> waiting;
    std::vector<BatchJob> jobs;
    for (Stretch* sheet : active) {
      for (auto& [aggregate, band] : sheet->bands) {
        const Matrix3<double> gradient = band.beginStep(sheet->step);
        jobs.push_back(move(*sheet, probe(aggregate, band.trial()), gradient));
        waiting.emplace_back(sheet, &band);
      }
    }
    while (!jobs.empty()) {
      const std::vector<Deviator<double>> stresses = run(jobs);
      std::size_t kept = 0;
      for (std::size_t at = 0; at < stresses.size(); ++at) {
        const auto [sheet, band] = waiting[at];
        if (!band->take(stresses[at], sheet->stress, sheet->sensitivity, tolerance * options_.stepScale))
          continue;
        jobs[kept] = probe(jobs[at].aggregate, band->trial());
        waiting[kept++] = waiting[at];
      }
      jobs.resize(kept);
    }
  }

  AggregateBatch& batch_;
  const FormingOptions& options_;
  Stepping stepping_;
  double rate_;
  double temperature_;
  std::vector<Stretch> sheets_;
  std::size_t used_ = 0;
};

/// Holds the limits of all the paths while they are searched for.
class AngleSearch {
 public:
  AngleSearch(AggregateBatch& batch, const FormingOptions& options)
      : batch_(batch),
        options_(options),
        passes_(options.bandAngles.empty() ? 1 + angleHalvings(batch.reorientsTwins(0)) : 1),
        limits_(options.strainRatios.size()) {}

  std::vector<PathLimit> run() {
    std::vector<std::size_t> paths(limits_.size());
    std::iota(paths.begin(), paths.end(), 0);
    if (startsRoughly()) paths = searchRoughly(paths);
    search(paths, Stepping::ByRates);
    if (options_.progress) options_.progress(1);
    return limits_;
  }

 private:
  /// Single precision resolves neither a slight imperfection nor a few grains, and the latter are quick
  /// anyway.
  [[nodiscard]] bool startsRoughly() const {
    constexpr double slightestImperfection = 0.999;
    constexpr std::int64_t leastGrains = 200;
    return options_.bandAngles.empty() && options_.imperfection <= slightestImperfection &&
           batch_.hasOwnStrengths(0) && batch_.grainCount(0) >= leastGrains;
  }

  void finish(Press& press, int pass) {
    while (!press.isDone()) {
      shown_ = std::max(shown_, (pass + press.step()) / (passes_ + (startsRoughly() ? 1 : 0)));
      if (options_.progress) options_.progress(shown_);
    }
  }

  void search(const std::vector<std::size_t>& paths, Stepping stepping) {
    for (int pass = 0; pass < passes_; ++pass) {
      Press press(batch_, options_, stepping);
      for (const std::size_t at : paths) {
        const double ratio = options_.strainRatios[at];
        PathLimit& limit = limits_[at];
        if (pass == 0) {
          limit = {};
          press.add(ratio, firstAngles(ratio, options_), limit);
        } else if (limit.least && limit.isResolved) {
          press.add(ratio, anglesAround(limit.least->firstBandAngle, ratio, pass), limit);
        }
      }
      finish(press, pass);
    }
  }

  /// Finds the worst bands in single precision, and their limits in double. Returns the paths on which the
  /// two disagree, or single precision fails.
  std::vector<std::size_t> searchRoughly(std::vector<std::size_t> paths) {
    // Where twins reorient, any change of rounding scatters a limit.
    const double agreement = batch_.reorientsTwins(0) ? 0.25 : 0.03;
    try {
      search(paths, Stepping::RoughlyByRates);
    } catch (const NotConverged&) {
      return paths;
    }
    const std::vector<PathLimit> rough = limits_;
    Press press(batch_, options_, Stepping::ByRates);
    for (const std::size_t at : paths) {
      if (!rough[at].least || !rough[at].isResolved) continue;
      limits_[at] = {};
      press.add(options_.strainRatios[at], {rough[at].least->firstBandAngle}, limits_[at]);
    }
    finish(press, passes_);
    // Twins that reorient can stop any one band for good, which says nothing against the search.
    for (const std::size_t at : paths) {
      if (batch_.reorientsTwins(0) && !limits_[at].least) limits_[at] = rough[at];
    }
    std::erase_if(paths, [&](std::size_t at) {
      const std::optional<FormingLimit>& first = rough[at].least;
      const std::optional<FormingLimit>& second = limits_[at].least;
      return limits_[at].isResolved &&
             (!first || (second && std::abs(first->majorStrain / second->majorStrain - 1) < agreement));
    });
    return paths;
  }

  AggregateBatch& batch_;
  const FormingOptions& options_;
  int passes_;
  std::vector<PathLimit> limits_;
  double shown_ = 0;
};

}  // namespace

std::size_t aggregatesForLimits(const FormingOptions& options) {
  std::size_t count = 1;
  for (const double ratio : options.strainRatios) count += 1 + firstAngles(ratio, options).size();
  return count;
}

std::vector<PathLimit> findLimits(AggregateBatch& batch, const FormingOptions& options) {
  return AngleSearch(batch, options).run();
}

}  // namespace hpp::detail::inline calibration
