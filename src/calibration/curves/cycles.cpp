#include "calibration/curves/cycles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "calibration/curves/curve_units.hpp"
#include "hpp/core/error.hpp"

namespace hpp::detail::inline calibration {
namespace {

constexpr int maxCycles = 100;

/// The strain turns where it then goes back by more than `retreat`.
std::vector<HalfCycle> findHalfCycles(const Readings& readings, double retreat) {
  std::vector<HalfCycle> halves;
  int sense = 0;
  std::size_t furthest = 0;
  for (std::size_t at = 0; at < readings.size(); ++at) {
    const double advance = readings[at].strain - readings[furthest].strain;
    if (sense == 0 && std::abs(advance) <= retreat) continue;
    if (sense == 0) sense = advance > 0 ? 1 : -1;
    if (sense * advance < -retreat) halves.push_back({furthest + 1, std::exchange(sense, -sense)});
    if (sense * advance > 0) furthest = at;
  }
  if (sense != 0) halves.push_back({furthest + 1, sense});
  return halves;
}

/// What follows a turn, at half size. By Masing's rule that is about a first loading.
Readings afterTurn(const Readings& readings, std::size_t begin, const HalfCycle& half) {
  const Reading& turn = readings[begin - 1];
  Readings branch;
  for (std::size_t at = begin - 1; at < half.end; ++at) {
    branch.push_back({half.sense * (readings[at].strain - turn.strain) / 2,
                      half.sense * (readings[at].stress - turn.stress) / 2, readings[at].row});
  }
  return branch;
}

/// The slope through the points at which the stress has been taken off, and not yet much reversed.
std::optional<double> unloadingModulus(const Readings& readings, const std::vector<HalfCycle>& halves) {
  for (const double furthest : {1.0, 1.5}) {
    double squares = 0;
    double overlap = 0;
    for (std::size_t half = 1; half < halves.size(); ++half) {
      const double borne = std::abs(readings[halves[half - 1].end - 1].stress);
      for (const Reading& one : afterTurn(readings, halves[half - 1].end, halves[half])) {
        if (2 * one.stress > furthest * borne) break;
        squares += one.stress * one.stress;
        overlap += one.stress * one.strain;
      }
    }
    if (overlap > 0) return squares / overlap;
  }
  return {};
}

std::optional<double> modulusOf(const MeasuredCurve& measured, const Readings& readings,
                                const CurveOptions& options) {
  const auto [least, most] = std::ranges::minmax(readings, {}, &Reading::strain);
  const std::vector<HalfCycle> large = findHalfCycles(readings, (most.strain - least.strain) / 10);
  if (large.size() < 2)
    throw InputError(
        "its stress changes sign, but its strain does not turn back; a cyclic test needs both, with signs");
  const Readings branch = afterTurn(readings, large[0].end, large[1]);
  if (branch.back().stress <= 0)
    throw InputError("its stress falls where its strain rises; give both the same sign");
  checkUnits(measured, branch, 0, options);
  if (measured.plastic || options.modulus) return options.modulus;
  const std::optional<double> modulus = unloadingModulus(readings, large);
  if (!modulus)
    throw InputError("it has too few points to show the slope of unloading; give --modulus, or --plastic");
  return modulus;
}

/// The plastic strain after a turn from which a half cycle flows. Rigid crystals are fitted from there, since
/// they have no elastic flank to meet the measured one with.
double startOfFlow(std::span<const Reading> half, double turned, int sense, bool isFirst) {
  Readings flow;
  for (const Reading& reading : half) {
    const double strain = sense * (reading.strain - turned);
    if (isFirst && strain >= offsetStrain) flow.push_back({strain, sense * reading.stress, reading.row});
  }
  return flow.empty() ? offsetStrain : findPlateauEnd(flow).value_or(offsetStrain);
}

void addPoint(FlowCurve& curve, const Reading& reading) {
  curve.strain.push_back(reading.strain);
  curve.stress.push_back(reading.stress);
  curve.rows.push_back(reading.row);
}

/// Takes plastic strains.
void addFlowingParts(FlowCurve& curve, const Readings& readings, const std::vector<HalfCycle>& halves) {
  double turned = 0;
  std::size_t begin = 0;
  for (const auto& [end, sense] : halves) {
    const std::span<const Reading> half = std::span(readings).subspan(begin, end - begin);
    begin = end;
    const double start = startOfFlow(half, turned, sense, curve.strain.empty());
    if (sense * (half.back().strain - turned) < start) continue;
    for (const Reading& reading : half) {
      if (sense * (reading.strain - turned) >= start) addPoint(curve, reading);
    }
    curve.halfCycles.push_back({curve.strain.size(), sense});
    turned = curve.strain.back();
  }
  if (curve.halfCycles.empty())
    throw InputError("its loops are too narrow for rigid crystals; give elastic = true in [solver]");
}

/// Takes plastic strains. It leaves out only the rows at which the whole strain has gone back by more than
/// `slack`, and yet too little to turn.
void addWholeLoops(FlowCurve& curve, const Readings& readings, const std::vector<HalfCycle>& halves,
                   double compliance, double slack) {
  double furthest = 0;
  for (std::size_t at = 0; const auto& [end, sense] : halves) {
    for (; at < end; ++at) {
      const double strain = readings[at].strain + compliance * readings[at].stress;
      if (sense * (strain - furthest) > 0 || at + 1 == end) furthest = strain;
      if (sense * (furthest - strain) <= slack) addPoint(curve, readings[at]);
    }
    curve.halfCycles.push_back({curve.strain.size(), sense});
  }
  const auto flows = [](double strain) { return std::abs(strain) >= offsetStrain / 10; };
  if (std::ranges::none_of(curve.strain, flows)) throw InputError("its loops show no plastic strain");
}

/// Flow goes on a little after a turn, and soon starts in reverse, so the slope of unloading is good to a few
/// percent. That moves each point against its turn.
std::vector<double> errorsFromModulus(const FlowCurve& curve, double compliance) {
  std::vector<double> errors;
  double turned = 0;
  for (const HalfCycle& half : curve.halfCycles) {
    while (errors.size() < half.end)
      errors.push_back(0.03 * compliance * (curve.stress[errors.size()] - turned));
    turned = curve.stress[half.end - 1];
  }
  return errors;
}

/// The median over the half cycles.
double cyclicRate(const Readings& readings, const std::vector<HalfCycle>& halves,
                  const std::vector<double>& time) {
  std::vector<double> rates;
  for (std::size_t half = 1; half < halves.size(); ++half) {
    // The middle of each is taken, since machines pause where they turn.
    const Readings branch = afterTurn(readings, halves[half - 1].end, halves[half]);
    const auto reaching = [&](double share) {
      return *std::ranges::find_if(
          branch, [&](const Reading& one) { return one.strain >= share * branch.back().strain; });
    };
    const Reading from = reaching(0.2);
    const Reading to = reaching(0.8);
    if (time[to.row] > time[from.row])
      rates.push_back(2 * (to.strain - from.strain) / (time[to.row] - time[from.row]));
  }
  if (rates.empty())
    throw InputError("its strain does not advance with its time; give the strain rate with --rate");
  return median(rates);
}

}  // namespace

FlowCurve cyclicCurve(const MeasuredCurve& measured, Readings readings, const CurveOptions& options) {
  readings = withoutSpikes(readings, 0.25);
  FlowCurve curve;
  curve.modulus = modulusOf(measured, readings, options);
  const double compliance = curve.modulus ? 1 / *curve.modulus : 0;
  const double peak = std::abs(
      std::ranges::max(readings, {}, [](const Reading& one) { return std::abs(one.stress); }).stress);
  const double retreat = compliance > 0 ? 0.4 * compliance * peak : offsetStrain / 4;
  std::vector<HalfCycle> halves = findHalfCycles(readings, retreat);
  const std::size_t recorded = halves.size();
  if (options.cycles && !(*options.cycles >= 1 && *options.cycles <= maxCycles))
    throw InputError(fmt::format("--cycles must be from 1 to {}", maxCycles));
  // The first loading is only a quarter of a cycle, and the last may be too.
  if (options.cycles) halves.resize(std::min<std::size_t>(recorded, 2 * *options.cycles + 1));
  if (halves.size() > 2 * maxCycles + 2) {
    throw InputError(
        fmt::format("it has {} cycles, and a fit takes {} at most; keep the first few with --cycles N",
                    recorded / 2, maxCycles));
  }
  if (!measured.time.empty()) curve.rate = cyclicRate(readings, halves, measured.time);

  const double offset = readings[0].strain - compliance * readings[0].stress;
  for (Reading& reading : readings) reading.strain -= offset + compliance * reading.stress;
  if (halves.size() < recorded) readings.resize(halves.back().end);
  curve.record.halfCycles = halves;
  for (const Reading& reading : readings) {
    curve.record.strain.push_back(reading.strain);
    curve.record.stress.push_back(reading.stress);
  }
  if (options.elastic) {
    addWholeLoops(curve, readings, halves, compliance, retreat / 8);
  } else {
    addFlowingParts(curve, readings, halves);
  }
  curve.notes.push_back(fmt::format("it is a cyclic test, and {} of its {} half cycles are fitted{}",
                                    curve.halfCycles.size(), recorded,
                                    options.elastic ? "" : " where they flow"));
  if (compliance > 0 && !options.modulus) curve.strainErrors.push_back(errorsFromModulus(curve, compliance));
  if (curve.modulus)
    curve.notes.push_back(
        fmt::format("elastic strain is taken off with a modulus of {:.0f} MPa", *curve.modulus));
  if (!options.elastic) {
    curve.notes.emplace_back(
        "rigid crystals have no back stress, so their loops are square; give elastic = true in "
        "[solver]");
  }
  return curve;
}

}  // namespace hpp::detail::inline calibration
