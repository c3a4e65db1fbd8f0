// Physical constants and factors between units.
#pragma once

namespace hpp::detail {

inline constexpr double gasConstant = 8.314462618;  ///< J/(mol K).
inline constexpr double pascalsPerMegapascal = 1e6;

}  // namespace hpp::detail
