#include "hpp/grains/diffraction.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "hpp/core/error.hpp"

namespace hpp {
namespace {

bool isHexagonal(const std::string& indices) {
  return std::count_if(indices.begin(), indices.end(), [](char c) { return c >= '0' && c <= '9'; }) == 4;
}

}  // namespace

std::vector<std::string> Diffraction::reflectionsOf(Lattice lattice) const {
  std::vector<std::string> chosen;
  std::copy_if(reflections.begin(), reflections.end(), std::back_inserter(chosen),
               [&](const std::string& indices) { return isHexagonal(indices) == hasFourIndices(lattice); });
  if (!chosen.empty()) return chosen;
  if (lattice == Lattice::Fcc) return {"111", "200", "220", "311"};
  if (lattice == Lattice::Bcc) return {"110", "200", "211", "310"};
  if (!hasFourIndices(lattice)) return {"100", "010", "001", "111"};
  return {"10-10", "0002", "10-11", "11-20"};
}

void Diffraction::validate() const {
  if (std::max<std::size_t>(reflections.size(), 4) * directions.size() > maxChannels)
    throw InputError(fmt::format("reflections times directions may be {} at most", maxChannels));
  for (const std::string& indices : reflections)
    planeNormals(isHexagonal(indices) ? Lattice::Hcp : Lattice::Fcc, 1, indices);
  for (const Vector3<double>& direction : directions) {
    if (!std::isnormal(norm(direction))) throw InputError("a direction must be finite and not zero");
  }
  if (!(window > 0 && window <= 45 * degree))
    throw InputError("the window must be above 0, and 45 degrees at most");
}

std::string Diffraction::fingerprint() const {
  std::string text =
      fmt::format("[{}] within {:g} degrees of", fmt::join(reflections, ", "), window / degree);
  for (const Vector3<double>& direction : directions)
    text += fmt::format(" ({})", fmt::join(direction.values, ", "));
  return text;
}

}  // namespace hpp
