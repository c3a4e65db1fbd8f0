#include "hpp/texture/harmonics.hpp"

#include <fmt/format.h>

#include "hpp/core/error.hpp"
#include "texture/counters.hpp"
#include "texture/euler_transform.hpp"

namespace hpp {
namespace {

double parity(int power) { return power % 2 == 0 ? 1 : -1; }

/// Throws InputError unless the order is sound and that many bytes for each cube of it are free.
void requireOrder(int order, double bytesPerCube) {
  if (order < 0)
    throw InputError(fmt::format("the order of harmonics must not be negative, but is {}", order));
  // Asking the system costs more than a small order's whole work.
  if (order > 64) {
    requireMemory(Device::Cpu, bytesPerCube * std::pow(order, 3),
                  fmt::format("harmonics of order {}", order));
  }
}

}  // namespace

WignerMatrix::WignerMatrix(double angle)
    : cosine_(std::cos(angle / 2)), sine_(std::sin(angle / 2)), values_{0, 0, 0, 0, 1, 0, 0, 0, 0} {}

void WignerMatrix::raiseDegree() {
  raiseByHalf();
  raiseByHalf();
}

/// Couples a spin of one half to the present degree.
void WignerMatrix::raiseByHalf() {
  const std::size_t last = ++twice_;
  std::vector<double> roots(last + 1);
  for (std::size_t at = 0; at <= last; ++at) roots[at] = std::sqrt(static_cast<double>(at) / twice_);
  const std::vector<double> rests(roots.rbegin(), roots.rend());
  std::vector<double> next((last + 3) * (last + 3));
  for (std::size_t i = 0; i <= last; ++i) {
    const double* above = &values_[i * (last + 2)];
    const double* level = above + last + 2;
    double* row = &next[(i + 1) * (last + 3) + 1];
    for (std::size_t k = 0; k <= last; ++k) {
      row[k] = rests[k] * (cosine_ * rests[i] * level[k + 1] - sine_ * roots[i] * above[k + 1]) +
               roots[k] * (sine_ * rests[i] * level[k] + cosine_ * roots[i] * above[k]);
    }
  }
  values_ = std::move(next);
}

Harmonics::Harmonics(int order) : order_(order) {
  requireOrder(order, 4.0 / 3 * sizeof(Complex));
  values_.resize(place(order, order, order) + 1);
  values_[0] = 1;
}

double Harmonics::power(int l) const {
  double sum = 0;
  for (const Complex& value : ofDegree(l)) sum += std::norm(value);
  return sum / (2 * l + 1);
}

Harmonics Harmonics::withOrder(int order) const {
  Harmonics result(order);
  std::copy_n(values_.begin(), std::min(values_.size(), result.values_.size()), result.values_.begin());
  return result;
}

Harmonics Harmonics::withSymmetry(Lattice lattice) const {
  const int fold = detail::foldOf(lattice);
  // 16 of the cube's 24 rotations have Phi = 90 degrees. All others have Phi = 0 or 180.
  const double tilted = isCubic(lattice) ? 2.0 / 3 : 0;
  Harmonics result(order_);
  for (WignerMatrix d(pi / 2); d.degree() <= order_; d.raiseDegree()) {
    const int l = d.degree();
    const int first = -(l / fold * fold);
    for (int m = first; m <= l; m += fold) {
      for (int n = -l; n <= l; ++n) {
        result(l, m, n) = (1 - tilted) / 2 * ((*this)(l, m, n) + parity(l) * (*this)(l, -m, n));
      }
      for (int other = first; tilted > 0 && other <= l; other += fold) {
        for (int n = -l; n <= l; ++n) result(l, m, n) += tilted * d(m, other) * (*this)(l, other, n);
      }
    }
    if (symmetricHarmonicCount(lattice, l) == 0) std::ranges::fill(result.ofDegree(l), 0);
  }
  return result;
}

Harmonics Harmonics::orthotropic() const {
  Harmonics result(order_);
  for (int l = 0; l <= order_; ++l) {
    for (int m = -l; m <= l; ++m) {
      for (int n = -(l / 2 * 2); n <= l; n += 2) {
        result(l, m, n) = 0.5 * ((*this)(l, m, n) + parity(l) * (*this)(l, m, -n));
      }
    }
  }
  return result;
}

Harmonics Harmonics::smoothed(double width) const {
  if (!(width >= 0 && width <= pi)) throw InputError("the smoothing must be from 0 to 180 degrees");
  Harmonics result = *this;
  for (int l = 1; l <= order_; ++l) {
    const double factor = std::exp(-0.5 * l * (l + 1) * width * width);
    for (Complex& value : result.ofDegree(l)) value *= factor;
  }
  return result;
}

int Harmonics::orderFor(double width) {
  if (!(width > 1e-6)) throw InputError("the smoothing must be positive");
  return static_cast<int>(std::ceil(4 / width));
}

Harmonics harmonicFunctions(int order, const Quaternion<double>& orientation) {
  const auto [phi1, tilt, phi2] = toUnwrappedEuler(orientation).values;
  Harmonics functions(order);
  std::vector<Harmonics::Complex> ofSample;
  for (int n = -order; n <= order; ++n) ofSample.push_back(std::polar(1.0, n * (phi1 - pi / 2)));
  for (WignerMatrix d(tilt); d.degree() <= order; d.raiseDegree()) {
    const int l = d.degree();
    for (int m = -l; m <= l; ++m) {
      const Harmonics::Complex ofCrystal = std::polar(1.0, m * (phi2 + pi / 2));
      for (int n = -l; n <= l; ++n) functions(l, m, n) = d(m, n) * ofCrystal * ofSample[n + order];
    }
  }
  return functions;
}

Harmonics harmonicCoefficients(const ExecutionContext& context, const Texture& texture, Lattice lattice,
                               int order) {
  using detail::SpreadGrain;
  requireOrder(order, 160);
  const int fold = detail::foldOf(lattice);
  const int perTurn = (order / 3 + 4) * 12;  // At least 4 to a wave, and whole in each period.
  const double step = 2 * pi / perTurn;
  const auto axis = [&](int intervals) {
    return detail::evenlySpaced(-SpreadGrain::margin * step, step, intervals + SpreadGrain::width);
  };
  const EulerGrid grid{axis(perTurn), axis(perTurn / 4), axis(perTurn / fold)};
  const std::vector<double> masses =
      detail::tally(context, texture, std::ssize(grid.phi1) * std::ssize(grid.tilt) * std::ssize(grid.phi2),
                    SpreadGrain{1 / step, 2 * pi / fold, static_cast<int>(grid.tilt.size()),
                                static_cast<int>(grid.phi2.size())});

  // Dividing by the kernel's Fourier transform undoes the spreading.
  const auto gain = [step](int frequency) {
    constexpr int perNode = 16;
    double transform = 0;
    for (int at = 0; at < SpreadGrain::width / 2 * perNode; ++at) {
      const double distance = (at + 0.5) / perNode;
      transform += 2.0 / perNode * SpreadGrain::kernel(distance) * std::cos(frequency * step * distance);
    }
    return 1 / transform;
  };
  Harmonics coefficients = detail::EulerTransform(context, lattice, order).analyse(masses, grid, gain);
  coefficients(0, 0, 0) = 1;
  return coefficients;
}

int symmetricHarmonicCount(Lattice lattice, int l) {
  // The mean over the group of the character.
  double sum = 0;
  for (const Quaternion<double>& operation : symmetry(lattice)) {
    const double half = rotationAngle(operation) / 2;
    sum += half == 0 ? 2 * l + 1 : std::sin((2 * l + 1) * half) / std::sin(half);
  }
  return static_cast<int>(std::lround(sum / static_cast<double>(symmetry(lattice).size())));
}

}  // namespace hpp
