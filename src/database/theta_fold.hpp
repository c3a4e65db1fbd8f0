// Folds theta into a database's coefficients on the device, where SeriesSlicer does so on the host.
#pragma once

#include <cstdint>

#include "hpp/core/tensor.hpp"

namespace hpp::detail::inline database {

/// A term of the database, as part of a term of its slice.
struct FoldMember {
  std::int32_t phase;  ///< Its place among the factors exp(i k theta).
  std::int32_t sign;   ///< -1 if it is conjugated in the slice.
};

/// A call for each function of each term of the slice.
template <class T>
struct FoldTheta {
  using Complex = Vector<T, 2>;
  const std::int32_t* starts;  ///< Of each term's run of members.
  const FoldMember* members;
  const Complex* coefficients;  ///< [member][function].
  const Complex* phases;
  const T* gains;
  Complex* folded;

  HPP_HD void operator()(std::int64_t index) const {
    const std::int64_t term = index / 9;
    Complex sum{};
    for (std::int64_t at = starts[term]; at < starts[term + 1]; ++at) {
      const Complex c = coefficients[at * 9 + index % 9];
      const Complex phase = phases[members[at].phase];
      sum = sum + Complex{c[0] * phase[0] - c[1] * phase[1],
                          T(members[at].sign) * (c[0] * phase[1] + c[1] * phase[0])};
    }
    folded[index] = gains[term] * sum;
  }
};

}  // namespace hpp::detail::inline database
