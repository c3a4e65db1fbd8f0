// The quantities that a curve's columns may hold: the words that name them, and their units.
#pragma once

#include <map>
#include <string>

namespace hpp::detail::inline run {

struct CurveQuantity {
  std::string name;
  std::string flag;                     ///< The word in its flags, --WORD-column and --WORD-unit.
  std::string headings;                 ///< A pattern that its simplified headings hold.
  std::map<std::string, double> units;  ///< To a fraction, MPa, mm, N or s. Spelled as in Heading::unit.
  std::string usualUnits;
  std::string defaultUnit;
};

const CurveQuantity& strainQuantity();
const CurveQuantity& stressQuantity();
const CurveQuantity& extensionQuantity();
const CurveQuantity& forceQuantity();
const CurveQuantity& timeQuantity();

}  // namespace hpp::detail::inline run
