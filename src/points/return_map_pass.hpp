// The default law: each grain of a cubic or hexagonal crystal takes backward-Euler steps through the return
// map. A grain keeps its deviatoric stress in crystal components, so its elastic strain must stay small.
#pragma once

#include "points/point_update.hpp"
#include "points/slip_step.hpp"

namespace hpp::detail::inline points {

/// These keep one crystal within 3% of the per-grain law on the paths of tests/points/default_law.cpp.
inline constexpr SubstepRule returnMapSubsteps{
    .shareOfKnee = 0.15, .leastUnsteadiness = 0.005, .growth = 1.15, .longest = 0.0075};

template <class Systems>
struct ReturnMapPass {
  using T = typename Systems::Scalar;
  using Scalar = T;

  /// An update leaves the change in each of a grain's rows, and a commit adds them to the state. That is in
  /// double precision, so that tiny steps add up.
  static constexpr int changeRows = CrystalRows::guess + 5;

  /// A cubic crystal's deviator takes no notice of the volume, so its tangent needs no sixth column.
  static constexpr int columns = Systems::isCubic ? 5 : 6;

  SlipSteps<Systems> slips;
  HardeningCurve<T> hardening;
  Deviator<T> compliance;  ///< It is diagonal in a cubic or hexagonal crystal.
  Deviator<T> dilation;
  Deviator<T> pressureCurvature;
  double bulk;
  T yieldStrain;

  ReturnMapPass(const Material& material, const ElasticFlow<double>& flow)
      : slips(material.slipSystems()),
        hardening(material.hardening),
        dilation(cast<T>(flow.elasticity().dilation)),
        bulk(flow.elasticity().bulk),
        yieldStrain(static_cast<T>(flow.yieldStrain())) {
    for (int i = 0; i < 5; ++i) {
      const double own = flow.elasticity().compliance[i][i];
      compliance[i] = static_cast<T>(own);
      pressureCurvature[i] = static_cast<T>(2 * own * (bulk * own + 2) / std::sqrt(3));
    }
  }

  template <Lanes L>
  HPP_HD void run(PointTask task, const GrainArrays& grains) const {
    if (task == PointTask::Commit) return commit<L>(grains);
    update<L>(grains, task == PointTask::UpdateWithTangent);
  }

  template <Lanes L>
  HPP_HD static void commit(const GrainArrays& grains) {
    for (int first = 0; first < grains.count; first += L::width) {
      const L lanes = L::at(first, grains.count);
      rowsOf(lanes, grains.weights + grains.count, grains.count)
          .add(0, rowsOf(lanes, reinterpret_cast<const T*>(grains.changes), grains.count)
                      .template read<changeRows>());
    }
  }

 private:
  /// A step's constants in the precision of the pass.
  struct Loading {
    Deviator<T> strain;
    T swelling;
    T length;  ///< The norm of the deviatoric strain.
    T logUnitSlip;
    Substeps<T> substeps;
    T expectedSlip;  ///< The slip of the whole step, if it carries on the last one's flow.
    Deviator<T> expectedSlope;
  };

  template <class Real>
  struct Grain {
    Quaternion<Real> orientation;
    Real slip;
    Deviator<Real> stress;

    // These are the step's so far.
    Quaternion<Real> turn = filled<Real, 4>(math::constant<Real>(0));
    Real gainedSlip = math::constant<Real>(0);
    Deviator<Real> gainedStress = filled<Real, 5>(math::constant<Real>(0));
    Real work = math::constant<Real>(0);

    // These are the last substep's, over its fraction of the step.
    Real slipRate = math::constant<Real>(0);
    Real workRate = math::constant<Real>(0);

    // These are derivatives by each component of the step's strain.
    Vector<Deviator<Real>, columns> stressSlopes{};
    Vector<Real, columns> slipSlopes{};
    Vector<Real, columns> slipRateSlopes{};
  };

  template <Lanes L>
  HPP_HD void update(const GrainArrays& grains, bool wantsTangent) const {
    using Real = typename L::Real;
    const Real zero = math::constant<Real>(0);
    const PointHeader& point = grains.trial->before;
    const Loading loading = loadingOf(grains.trial->step, point);
    Symmetric<Real> stress = filled<Real, 6>(zero);
    Vector<Real, 4> sums = filled<Real, 4>(zero);
    auto tangent = filled<Symmetric<Real>, columns>(stress);
    for (int first = 0; first < grains.count; first += L::width) {
      const L lanes = L::at(first, grains.count);
      const auto rows = rowsOf(lanes, grains.weights + grains.count, grains.count);
      const Real weight = lanes.ifActive(lanes.load(grains.weights + first));
      Grain<Real> grain{rows.template read<4>(CrystalRows::orientation), rows[CrystalRows::slip],
                        rows.template read<5>(CrystalRows::guess)};
      if (point.sharesStress != 0) {
        grain.gainedStress =
            rotated(transposed(rotationMatrix(grain.orientation)), cast<Real>(deviatorOf(point.stress))) -
            grain.stress;
      }
      const Deviator<Real> start = grain.stress + grain.gainedStress;
      // Most steps are taken whole, which spares a GPU the registers for the derivatives so far.
      bool isWhole = false;
      if constexpr (!std::is_class_v<Real>) {
        isWhole = loading.substeps.areOne();
        if (isWhole) advance<true>(loading, grain, wantsTangent);
      }
      if (!isWhole) advance<false>(loading, grain, wantsTangent);

      const auto changes = rowsOf(lanes, reinterpret_cast<T*>(grains.changes), grains.count);
      changes.write(CrystalRows::orientation, grain.turn);
      changes.write(CrystalRows::slip, grain.gainedSlip);
      changes.write(CrystalRows::guess, grain.gainedStress);

      const Deviator<Real> end = grain.stress + grain.gainedStress;
      DeviatorMap<Real> toSample = deviatorRotation(rotationMatrix(grain.orientation + grain.turn));
      HPP_UNROLL
      for (int i = 0; i < 5; ++i) {
        toSample[i] = weight * toSample[i];
        stress[i] += dot(toSample[i], end);
      }
      stress[5] += weight * dot(pressureGradient(math::constant<Real>(0.5) * (start + end)), end - start);
      sums = sums + weight * Vector<Real, 4>{grain.gainedSlip, grain.work, grain.slipRate, grain.workRate};
      if (!wantsTangent) continue;
      const Deviator<Real> pressure = weight * pressureGradient(end);
      HPP_UNROLL
      for (int by = 0; by < columns; ++by) {
        HPP_UNROLL
        for (int i = 0; i < 5; ++i) tangent[by][i] += dot(toSample[i], grain.stressSlopes[by]);
        tangent[by][5] += dot(pressure, grain.stressSlopes[by]);
      }
    }

    const GrainStep& step = grains.trial->step;
    GrainMeans& means = grains.trial->means;
    HPP_UNROLL
    for (int i = 0; i < 5; ++i) means.stress[i] = L::total(stress[i]);
    means.stress[5] = point.stress[5] + bulk * step.strain[5] + L::total(stress[5]);
    means.slip = point.slip + L::total(sums[0]);
    means.work = L::total(sums[1]);
    // No crystal slips by much more than its strain, unless it is relaxing.
    constexpr double largestSlipFactor = 6;
    means.slipFactor = math::smaller(L::total(sums[2]) / (loading.length + 1e-30), double{largestSlipFactor});
    means.power = L::total(sums[3]) / (step.time + 1e-30);
    if (!wantsTangent) return;
    HPP_UNROLL
    for (int at = 0; at < 36; ++at) {
      means.tangent[at / 6][at % 6] =
          (at / 6 < columns ? L::total(tangent[at / 6 % columns][at % 6]) : 0) + (at == 35 ? bulk : 0);
    }
  }

  HPP_HD static Loading loadingOf(const GrainStep& step, const PointHeader& point) {
    const Deviator<T> strain = cast<T>(deviatorOf(step.strain));
    const Deviator<T> flow = cast<T>(point.slipFactor * point.flow);
    const T expected = dot(flow, strain);
    return {strain,
            static_cast<T>(step.strain[5]),
            hpp::norm(strain),
            static_cast<T>(step.logUnitSlip),
            step.substeps.template as<T>(),
            math::larger(expected, T(0)),
            T(expected > 0) * flow};
  }

  /// The gradient of the last component of the stress by its deviator, at a fixed volume. The curvature is
  /// what Green's strain gives the crystals of a run: up to 1% of the stress where the volume is held.
  template <class Real>
  HPP_HD Deviator<Real> pressureGradient(const Deviator<Real>& stress) const {
    const Deviator<Real> gradient = byComponents(cast<Real>(pressureCurvature), stress);
    return columns > 5 ? gradient + cast<Real>(dilation) : gradient;
  }

  /// A substep's strength is that at its end if it slips as fast as the one before. The derivatives leave out
  /// how the lattice's turn depends on the strain, which is of the order of the stress.
  template <bool Whole, class Real>
  HPP_HD void advance(const Loading& loading, Grain<Real>& grain, bool wantsTangent) const {
    const Real zero = math::constant<Real>(0);
    const Real one = math::constant<Real>(1);
    const T m = slips.sensitivity();
    grain.slipRate = Real(loading.expectedSlip);
    HPP_UNROLL
    for (int by = 0; by < columns; ++by) {
      grain.stressSlopes[by] = filled<Real, 5>(zero);
      grain.slipSlopes[by] = zero;
      grain.slipRateSlopes[by] = Real(by < 5 ? loading.expectedSlope[by % 5] : T(0));
    }
    Substeps<T> substeps = loading.substeps;
    for (bool isLast = false; !isLast;) {
      Deviator<T> lengthening{};
      const T fraction = Whole ? 1 : substeps.take(lengthening);
      isLast = Whole || !(substeps.left > 0);

      constexpr T probe = 2e-3;  // The hardening's slope is taken over so much slip.
      const Real expected = Real(fraction) * grain.slipRate;
      const Real slip = grain.slip + grain.gainedSlip + expected;
      const Real strength = hardening.strength(slip);
      const Real hardeningRate =
          (hardening.strength(slip + Real(probe)) * math::quickReciprocal(strength) - one) * Real(1 / probe);

      // With no strain, the unit is about what relaxes in a substep. The limits keep squares within range.
      const T strainUnit =
          fraction * (loading.length + math::abs(loading.swelling)) + T(0.1) * m * yieldStrain;
      const T rateFactor = math::quickExp(
          math::clamped(m * (math::log(strainUnit / fraction) - loading.logUnitSlip), -30, 30));
      const Real stressUnit = Real(rateFactor) * strength;
      const Deviator<Real> spring = (stressUnit * Real(1 / strainUnit)) * cast<Real>(compliance);

      const Quaternion<Real> orientation = grain.orientation + grain.turn;
      const Matrix3<Real> rotation = rotationMatrix(orientation);
      Deviator<Real> strain = rotated(transposed(rotation), cast<Real>(fraction * loading.strain));
      if constexpr (columns > 5) strain = strain + cast<Real>(fraction * loading.swelling * dilation);
      const Deviator<Real> start = grain.stress + grain.gainedStress;
      // The lattice has made half its turn by the middle of the substep, and its elastic strain skews the
      // spin.
      const Deviator<Real> elastic = byComponents(cast<Real>(compliance), start);
      const Deviator<Real> lever = math::constant<Real>(0.5) * strain + elastic;
      const SlipStep<Real> step =
          slips.solve(math::quickReciprocal(stressUnit) * start, one + hardeningRate * expected, spring,
                      Real(1 / strainUnit) * strain, lever, wantsTangent && !isLast);

      const Deviator<Real> change =
          math::where(step.converged, stressUnit, math::constant<Real>(NAN)) * step.change;
      const Deviator<Real> plastic = strain - byComponents(cast<Real>(compliance), change);
      const Real slipped = Real(strainUnit) * step.slip;
      grain.gainedStress = grain.gainedStress + change;
      grain.gainedSlip += slipped;
      grain.slipRate = slipped * Real(1 / fraction);
      grain.work += math::larger(dot(start + math::constant<Real>(0.5) * change, plastic), zero);
      grain.workRate = math::larger(dot(start + change, plastic), zero) * Real(1 / fraction);
      // The lattice turns against the plastic spin, and against that which the elastic strain makes of the
      // flow.
      const Vector3<Real> spin =
          Real(strainUnit) * step.spin + axialVector(product(toMatrix(elastic + elastic), toMatrix(plastic)));
      grain.turn = grain.turn + conjugate(changeByTurn(conjugate(orientation), rodriguesOfTurn(spin)));
      if (!wantsTangent) continue;

      // The flow is homogeneous in the stress and the strength. So a stronger crystal has as much more
      // stress, less what the spring takes back.
      const DeviatorMap<Real> toCrystal = deviatorRotation(rotationMatrix(orientation));
      const Deviator<Real> end = start + change;
      HPP_UNROLL
      for (int by = 0; by < columns; ++by) {
        const Real longer = Real(by < 5 ? lengthening[by % 5] : T(0));
        Real moreSlip = Real(fraction) * grain.slipRateSlopes[by];
        Deviator<Real> drive = Real(fraction) * (by < 5 ? toCrystal[by % 5] : cast<Real>(dilation));
        if constexpr (!Whole) {
          moreSlip += grain.slipSlopes[by] + expected * longer;
          drive = drive + byComponents(cast<Real>(compliance), grain.stressSlopes[by] + longer * change);
        }
        const Real stronger = hardeningRate * moreSlip;
        drive = drive - stronger * byComponents(cast<Real>(compliance), end);
        const Deviator<Real> answer = step.answerTo(drive);
        grain.stressSlopes[by] = stronger * end + (stressUnit * Real(1 / strainUnit)) * answer;
        if (isLast) continue;
        const Real faster = dot(step.slipGradient, answer);
        grain.slipSlopes[by] += faster + slipped * longer;
        grain.slipRateSlopes[by] = faster * Real(1 / fraction);
      }
    }
  }
};

}  // namespace hpp::detail::inline points
