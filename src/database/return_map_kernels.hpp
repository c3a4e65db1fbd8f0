// Bodies for forEachLanes() that give the return map of many crystals. `inputs` holds rows of `count` values:
// five of the unit drive and one of the softness. `responses` gets nine rows, in the order of
// CrystalResponse.
#pragma once

#include "database/return_map_readers.hpp"

namespace hpp::detail::inline database {

template <Lanes L, class T>
HPP_HD void writeResponse(const Rows<L, T>& rows, const CrystalResponse<typename L::Real>& response) {
  rows.write(0, response.stress);
  rows.write(5, response.spin);
  rows.write(8, response.slip);
}

template <class Reader>
struct ReadReturnMap {
  using Scalar = typename Reader::Scalar;

  Reader reader;
  const Scalar* inputs;
  Scalar* responses;
  std::int64_t count;

  template <Lanes L>
  HPP_HD void operator()(const L& lanes) const {
    const auto input = rowsOf(lanes, inputs, count);
    writeResponse(rowsOf(lanes, responses, count),
                  reader.template respond<Lookup<L>>(input.template read<5>(), input[5]));
  }
};

/// Starts from the stresses in `responses`, which may be zero. A failed solve gives a stress of NaN.
template <class T>
struct SolveReturnMap {
  using Scalar = T;

  RigidFlow<T> flow;  ///< Its reference rate is 1.
  T ratios[maxSlipSystems];
  const T* inputs;
  T* responses;
  std::int64_t count;

  static SolveReturnMap of(const Material& material, const T* inputs, T* responses, std::int64_t count) {
    material.validate();
    std::vector<SlipSystem> systems = material.slipSystems();
    for (SlipSystem& system : systems) system.referenceRate = 1;
    SolveReturnMap solve{RigidFlow<T>(systems), {}, inputs, responses, count};
    for (std::size_t s = 0; s < systems.size(); ++s) solve.ratios[s] = static_cast<T>(systems[s].ratio);
    return solve;
  }

  template <Lanes L>
  HPP_HD void operator()(const L& lanes) const {
    using Real = typename L::Real;
    const auto input = rowsOf(lanes, inputs, count);
    const auto output = rowsOf(lanes, responses, count);
    Real strengths[maxSlipSystems];
    Real rates[maxSlipSystems];
    for (int s = 0; s < flow.systemCount(); ++s) strengths[s] = Real(ratios[s]);
    // An infinite softness leaves no stress and no slip. The solve takes a finite one in its place.
    const auto slack = input[5] > math::constant<Real>(1e15);
    const Real zero = math::constant<Real>(0);
    const FlowSolution<Real> solution =
        flow.returnMap(input.template read<5>(), math::where(slack, math::constant<Real>(1), input[5]),
                       strengths, output.template read<5>(), rates);
    const Real kept = math::where(slack, zero, math::constant<Real>(1));
    const Real failure = math::where(solution.converged, zero, math::constant<Real>(NAN));
    const CrystalResponse<Real>& response = solution.response;
    writeResponse(output, {(kept + failure) * response.stress, kept * response.spin, kept * response.slip});
  }
};

}  // namespace hpp::detail::inline database
