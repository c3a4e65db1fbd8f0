// Equal-area pole figures of any number of grains.
#pragma once

#include <string>
#include <vector>

#include "hpp/core/memory.hpp"
#include "hpp/crystal/lattice.hpp"

namespace hpp {

/// The upper hemisphere about sample z, projected on the unit disc and binned on a square grid over
/// [-1, 1]^2, indexed [y][x]. In multiples of random, a cell's density is weight / area.
struct PoleFigure {
  static constexpr int cells = 100;

  std::string plane;           ///< Such as "111".
  std::vector<double> weight;  ///< Sums to 1.
  std::vector<double> area;    ///< The cell's share of the disc; sums to 1.
};

/// Counts in integers, so the figures do not depend on the order of the grains.
class PoleFigureCounter {
 public:
  /// With no planes, takes 111, 100 and 110, or 0001, 10-10 and 11-20.
  PoleFigureCounter(const ExecutionContext& context, Lattice lattice, const UnitCell& cell,
                    std::vector<std::string> planes = {});

  /// The arrays are on the context's device. Grain i counts scale * weights[i], or `scale` if weights is
  /// null. All that is ever added must sum to about 1.
  void add(const Quaternion<double>* orientations, const double* weights, double scale, std::int64_t count);

  [[nodiscard]] std::vector<PoleFigure> figures() const;

 private:
  ExecutionContext context_;
  std::vector<std::string> planes_;
  int copies_;
  Buffer<Vector3<float>> poles_;
  Buffer<std::int32_t> figureOfPole_;
  Buffer<unsigned long long> counts_;  ///< [copy][figure][y][x].
};

}  // namespace hpp
