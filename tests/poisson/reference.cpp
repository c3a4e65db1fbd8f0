#include "reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <random>

namespace hpp::test {
namespace {

/// Solves a r[j-1] + r[j] + a r[j+1] = b (u[j+1/2] + sign u[j-1/2]) + c (u[j+3/2] + sign u[j-3/2]) on a ring,
/// by Jacobi iteration. u[j+1/2] is entry j + shift.
Values compact(const Values& u, double a, double b, double c, double sign, int shift) {
  const auto size = static_cast<int>(u.size());
  const auto at = [&](const Values& ring, int j) { return ring[(j + 2 * size) % size]; };
  Values right(size);
  for (int j = 0; j < size; ++j) {
    const int k = j + shift;
    right[j] = b * (at(u, k) + sign * at(u, k - 1)) + c * (at(u, k + 1) + sign * at(u, k - 2));
  }
  Values result = right;
  for (int sweep = 0; a != 0 && sweep < 80; ++sweep) {
    const Values last = result;
    for (int j = 0; j < size; ++j) result[j] = right[j] - a * (at(last, j - 1) + at(last, j + 1));
  }
  return result;
}

/// A line and its images in the walls, which repeat after four lengths.
Values ringOf(const Values& line, Boundary boundary) {
  if (boundary == Boundary::Periodic) return line;
  const double low = boundary == Boundary::Dirichlet || boundary == Boundary::DirichletNeumann ? -1 : 1;
  const double high = boundary == Boundary::Dirichlet || boundary == Boundary::NeumannDirichlet ? -1 : 1;
  const std::size_t n = line.size();
  Values ring(4 * n);
  for (std::size_t j = 0; j < n; ++j) {
    ring[j] = line[j];
    ring[2 * n - 1 - j] = high * line[j];
    ring[2 * n + j] = low * high * line[j];
    ring[4 * n - 1 - j] = low * line[j];
  }
  return ring;
}

/// The local spacing at the centres and the faces of an axis's ring.
std::pair<Values, Values> spacingsOf(const PoissonGrid& grid, int axis) {
  const auto n = static_cast<int>(grid.cells[axis]);
  const auto* cosine = axis == 1 ? std::get_if<CosineStretching>(&grid.stretchingOfY) : nullptr;
  const auto* given = axis == 1 ? std::get_if<FaceStretching>(&grid.stretchingOfY) : nullptr;
  const auto smooth = [&](double j) {
    if (cosine == nullptr) return grid.lengths[axis] / n;
    const double root = std::sqrt(cosine->ratio);
    const double sign = cosine->fine == CosineStretching::Fine::InTheMiddle ? -1 : 1;
    const double waves = cosine->fine == CosineStretching::Fine::AtLowWall ? 1 : 2;
    return 2 * root * grid.lengths[axis] / n /
           (cosine->ratio + 1 + sign * (cosine->ratio - 1) * std::cos(waves * pi * j / n));
  };
  Values widths(n);
  for (int j = 0; j < n; ++j) {
    widths[j] =
        given != nullptr ? grid.lengths[1] * (given->faces[j + 1] - given->faces[j]) : smooth(j + 0.5);
  }
  widths =
      ringOf(widths, grid.boundaries[axis] == Boundary::Periodic ? Boundary::Periodic : Boundary::Neumann);
  const auto size = static_cast<int>(widths.size());
  Values gaps(size);
  for (int j = 0; j < size; ++j)
    gaps[j] = given != nullptr ? (widths[j] + widths[(j + size - 1) % size]) / 2 : smooth(j);
  return {widths, gaps};
}

/// Holds the turn, except while it waits for the other ranks.
class TurnTaker final : public Transport {
 public:
  TurnTaker(Transport& inner, std::mutex& turn) : inner_(inner), turn_(turn) {}

  [[nodiscard]] int rank() const override { return inner_.rank(); }
  [[nodiscard]] int rankCount() const override { return inner_.rankCount(); }

  void allToAll(const ExecutionContext& context, const void* send, std::span<const std::int64_t> sendOffsets,
                void* receive, std::span<const std::int64_t> receiveOffsets) override {
    context.synchronize();
    turn_.unlock();
    inner_.allToAll(context, send, sendOffsets, receive, receiveOffsets);
    turn_.lock();
  }

  double sum(double value) override {
    turn_.unlock();
    const double total = inner_.sum(value);
    turn_.lock();
    return total;
  }

 private:
  Transport& inner_;
  std::unique_lock<std::mutex> turn_;
};

}  // namespace

void onRanks(int rankCount, const std::function<void(Transport&)>& work) {
  if (!context().onGpu()) return runRanksInProcess(rankCount, work);
  std::mutex turn;
  runRanksInProcess(rankCount, [&](Transport& transport) {
    TurnTaker taker(transport, turn);
    work(taker);
  });
}

ReferenceLaplacian::ReferenceLaplacian(const PoissonGrid& grid) : cells_(grid.cells) {
  const auto derivative = [&](const Values& u, int shift, const Values& spacings) {
    Values result = grid.scheme == PoissonScheme::Fd2 ? compact(u, 0, 1, 0, -1, shift)
                                                      : compact(u, 9. / 62, 63. / 62, 17. / 186, -1, shift);
    for (std::size_t j = 0; j < u.size(); ++j) result[j] /= spacings[j];
    return result;
  };
  const auto interpolation = [&](const Values& u, int shift) {
    return grid.scheme == PoissonScheme::C6i ? compact(u, 0.3, 0.75, 0.05, 1, shift) : u;
  };
  for (int axis = 0; axis < 3; ++axis) {
    const auto [widths, gaps] = spacingsOf(grid, axis);
    if (axis == 1) widthsAlongY_.assign(widths.begin(), widths.begin() + cells_[1]);
    for (std::int64_t column = 0; column < cells_[axis]; ++column) {
      Values unit(cells_[axis]);
      unit[column] = 1;
      const Values ring = ringOf(unit, grid.boundaries[axis]);
      secondDerivative_[axis].push_back(derivative(derivative(ring, 0, gaps), 1, widths));
      smoothing_[axis].push_back(interpolation(interpolation(ring, 0), 1));
    }
  }
}

Values ReferenceLaplacian::applyAlong(int axis, const Matrix& matrix, const Values& u) const {
  const std::int64_t stride = Cell{1, cells_[0], cells_[0] * cells_[1]}[axis];
  Values result(u.size());
  for (std::int64_t index = 0; index < std::ssize(u); ++index) {
    const std::int64_t row = index / stride % cells_[axis];
    for (std::int64_t column = 0; column < cells_[axis]; ++column) {
      result[index] += matrix[column][row] * u[index + (column - row) * stride];
    }
  }
  return result;
}

Values ReferenceLaplacian::apply(const Values& u, double screening) const {
  Values result(u.size());
  for (int axis = 0; axis < 3; ++axis) {
    Values term = u;
    for (int along = 0; along < 3; ++along) {
      term = applyAlong(along, along == axis ? secondDerivative_[along] : smoothing_[along], term);
    }
    for (std::size_t i = 0; i < u.size(); ++i) result[i] += term[i] - (axis == 0 ? screening * u[i] : 0);
  }
  return result;
}

double ReferenceLaplacian::mean(const Values& u) const {
  double sum = 0;
  double volume = 0;
  for (std::size_t i = 0; i < u.size(); ++i) {
    const double width = widthsAlongY_[i / cells_[0] % cells_[1]];
    sum += width * u[i];
    volume += width;
  }
  return sum / volume;
}

PoissonGrid gridOf(const Cell& cells, const std::string& code, PoissonScheme scheme) {
  const Vector3<double> n = cast<double>(cells);
  return {cells, {0.3 * n[0], 0.11 * n[1], 0.7 * n[2]}, parseBoundaries(code), scheme};
}

std::vector<std::string> everyCode() {
  std::vector<std::string> codes;
  codes.reserve(27);
  for (int i = 0; i < 27; ++i) codes.push_back({"PND"[i % 3], "PND"[i / 3 % 3], "PND"[i / 9]});
  return codes;
}

FaceStretching randomFaces(std::int64_t cells, unsigned seed) {
  Values faces{0};
  for (const double value : randomValues({cells, 1, 1}, seed)) faces.push_back(faces.back() + 1.5 + value);
  const double length = faces.back();
  for (double& face : faces) face /= length;
  return {faces};
}

PoissonGrid randomGrid(unsigned seed) {
  std::mt19937 generator(seed);
  const auto below = [&](unsigned count) { return static_cast<int>(generator() % count); };
  PoissonGrid grid = gridOf({1 + below(9), 1 + below(9), 1 + below(9)}, "PPP", schemes[below(3)]);
  for (Boundary& boundary : grid.boundaries) boundary = static_cast<Boundary>(below(7) % 5);
  if (seed % 3 == 1) {
    grid.boundaries[1] = Boundary::Neumann;
    grid.stretchingOfY = CosineStretching{static_cast<CosineStretching::Fine>(below(3)), 1.0 + below(8)};
  } else if (seed % 3 == 2) {
    grid.scheme = PoissonScheme::Fd2;
    grid.stretchingOfY = randomFaces(grid.cells[1], seed);
  }
  return grid;
}

std::string describe(const PoissonGrid& grid) {
  const auto code = [&](int axis) {
    return std::array{"P", "N", "D", "ND", "DN"}[static_cast<int>(grid.boundaries[axis])];
  };
  return fmt::format("{} x {} x {}, {},{},{}, {}, {}", grid.cells[0], grid.cells[1], grid.cells[2], code(0),
                     code(1), code(2), std::array{"fd2", "c6", "c6i"}[static_cast<int>(grid.scheme)],
                     std::array{"uniform", "cosine", "faces"}[grid.stretchingOfY.index()]);
}

Values randomValues(const Cell& cells, unsigned seed) {
  std::mt19937 generator(seed);
  Values values(cells[0] * cells[1] * cells[2]);
  for (double& value : values) value = std::uniform_real_distribution<double>(-1, 1)(generator);
  return values;
}

Values sampled(const PoissonGrid& grid, const std::function<double(double, double, double)>& function) {
  const Values xs = grid.centres(0);
  const Values ys = grid.centres(1);
  Values values;
  for (const double z : grid.centres(2)) {
    for (const double y : ys) {
      for (const double x : xs) values.push_back(function(x, y, z));
    }
  }
  return values;
}

double maxMagnitude(const Values& values) { return maxDifference(values, Values(values.size())); }

double maxDifference(const Values& a, const Values& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double difference = std::abs(a[i] - b.at(i));
    if (std::isnan(difference)) return difference;
    largest = std::max(largest, difference);
  }
  return largest;
}

}  // namespace hpp::test
