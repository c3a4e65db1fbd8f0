#include "hpp/poisson/solver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "field/for_each_cell.hpp"
#include "poisson/discretisation.hpp"
#include "poisson/rank_transport.hpp"
#include "poisson/slabs.hpp"
#include "poisson/sources.hpp"
#include "poisson/spectral_stage.hpp"
#include "poisson/transforms.hpp"

namespace hpp {
namespace {

using namespace detail;

bool transformsY(const PoissonGrid& grid) {
  return !std::holds_alternative<FaceStretching>(grid.stretchingOfY);
}

Vector3<AxisOrder> orderOf(const PoissonGrid& grid) {
  Vector3<AxisOrder> order;
  for (int axis = 0; axis < 3; ++axis)
    order[axis] = {grid.boundaries[axis], static_cast<int>(grid.cells[axis])};
  if (!transformsY(grid)) order[1] = AxisOrder::natural(grid.cells[1]);
  return order;
}

/// The stages run their passes on the context's device, so this one class is both back ends.
template <class T>
class FftSolver final : public PoissonSolver<T> {
  using OptionalStream = typename PoissonSolver<T>::OptionalStream;

 public:
  FftSolver(const ExecutionContext& context, const PoissonGrid& grid, const PoissonOptions& options)
      : context_(context),
        grid_(grid),
        ownTransport_(context),
        transport_(options.transport != nullptr ? options.transport : &ownTransport_),
        slab_(slabOf(grid.cells, transport_->rank(), transport_->rankCount())),
        order_(orderOf(grid)),
        origin_(context.device, 1) {
    static_cast<void>(coefficientsFor(0));
    // Across ranks, z is put in order after the exchange.
    Vector3<AxisOrder> slabOrder = order_;
    if (transport_->rankCount() > 1) slabOrder[2] = AxisOrder::natural(slab_.size(2));
    const SpectrumShare planes = wholePlanes<T>(context.device, slabOrder, transformsY(grid));
    const std::int64_t reals = planes.slotsZ * planes.planeStride;
    requireMemory(context.device, static_cast<double>(reals) * sizeof(T), "the Poisson solver");
    if (transport_->rankCount() > 1) {
      exchange_ =
          std::make_unique<SlabExchange<T>>(context, *transport_, planes, order_[2], isStretched(grid));
    }
    share_ = exchange_ ? exchange_->share() : planes;
    spectrum_ = Buffer<T>(context.device, exchange_ ? exchange_->realsNeeded() : reals);
    planeTransform_ = std::make_unique<PlaneTransform<T>>(context, slabOrder, planes, options.lowMemory);
    spectralStage_ = makeSpectralStage<T>(context, grid, order_, share_, options.lowMemory);
    if (!spectralStage_->transformsZ())
      depthTransform_ = std::make_unique<DepthTransform<T>>(context, share_, options.lowMemory);

    const AxisMetric metric(grid, 1);
    slopeAtWallsOfY_ = {metric.atCentres.front(), metric.atCentres.back()};
    if (options.strict) prepareMagnitudeSums();
    context.synchronize();  // A solve may be given another stream.
  }

  double solve(GridValues<T> values, double screening, OptionalStream stream) override {
    const ExecutionContext context = contextOn(stream);
    const FieldAccessor<T> cells = accessorOf(values);
    T* spectrum = solveInSpectralSpace(context, cells, screening);
    const double removed = checkedMean(context, cells, screening);
    returnToCells(context, spectrum, cells);
    return removed;
  }

  void enqueue(GridValues<T> values, double screening, OptionalStream stream) override {
    const ExecutionContext context = contextOn(stream);
    const FieldAccessor<T> cells = accessorOf(values);
    returnToCells(context, solveInSpectralSpace(context, cells, screening), cells);
  }

  void addWallData(GridValues<T> f, int axis, Side side, double data, OptionalStream stream) override {
    if (!std::isfinite(data)) throw InputError(fmt::format("wall data must be finite, not {}", data));
    requireWall(axis, data != 0);
    addWallTerm(contextOn(stream), accessorOf(f), axis, side, {}, data);
  }

  void addWallData(GridValues<T> f, int axis, Side side, GridValues<const T> data,
                   OptionalStream stream) override {
    requireWall(axis, true);
    addWallTerm(contextOn(stream), accessorOf(f), axis, side,
                data.accessor(context_.device, wallCells(axis).sizes(), "the wall data"), 1);
  }

  void setLengths(const Vector3<double>& lengths) override {
    requireLengths(lengths);
    static_cast<void>(scaledCoefficients<T>({grid_.cells, lengths}, 0, transformSize()));
    grid_.lengths = lengths;
  }

  [[nodiscard]] const PoissonGrid& grid() const override { return grid_; }
  [[nodiscard]] CellInterval slab() const override { return slab_; }

  [[nodiscard]] std::int64_t bytesHeld() const override {
    return spectrum_.bytes() + origin_.bytes() + magnitudeSums_.bytes() + planeTransform_->bytesHeld() +
           (depthTransform_ ? depthTransform_->bytesHeld() : 0) + spectralStage_->bytesHeld() +
           (exchange_ ? exchange_->bytesHeld() : 0);
  }

 private:
  [[nodiscard]] ExecutionContext contextOn(OptionalStream stream) const {
    return {context_.device, stream.value_or(context_.stream), context_.threads, context_.instructionSet};
  }

  [[nodiscard]] FieldAccessor<T> accessorOf(const GridValues<T>& values) const {
    return values.accessor(context_.device, slab_.sizes(), "the right-hand side");
  }

  [[nodiscard]] double transformSize() const {
    return static_cast<double>(order_[0].slots()) * (transformsY(grid_) ? order_[1].slots() : 1) *
           order_[2].slots();
  }

  [[nodiscard]] Coefficients<T> coefficientsFor(double screening) const {
    return scaledCoefficients<T>(grid_, screening, transformSize());
  }

  [[nodiscard]] double sumOverRanks(double value) const { return exchange_ ? transport_->sum(value) : value; }

  /// Only reads the cells. Returns this rank's share of the spectrum of u.
  T* solveInSpectralSpace(const ExecutionContext& context, const FieldAccessor<T>& cells, double screening) {
    const Coefficients<T> coefficients = coefficientsFor(screening);
    planeTransform_->forward(context, cells, spectrum_.data());
    T* spectrum = exchange_ ? exchange_->forward(context, spectrum_.data()) : spectrum_.data();
    if (depthTransform_) depthTransform_->run(context, spectrum, FftDirection::Forward);
    if (!share_.empty()) spectralStage_->run(context, spectrum, coefficients, origin_.data());
    return spectrum;
  }

  void returnToCells(const ExecutionContext& context, T* spectrum, const FieldAccessor<T>& cells) {
    if (depthTransform_) depthTransform_->run(context, spectrum, FftDirection::Inverse);
    if (exchange_) exchange_->back(context, spectrum_.data());
    planeTransform_->back(context, spectrum_.data(), cells);
  }

  /// Every value of f enters the constant mode, so that one number shows whether all are finite.
  double checkedMean(const ExecutionContext& context, const FieldAccessor<T>& f, double screening) {
    T origin = 0;
    if (share_.holdsOrigin()) copyBytes(context, &origin, origin_.data(), sizeof(T));
    const double mean = sumOverRanks(origin) / transformSize();
    if (!std::isfinite(mean))
      throw InputError("the right-hand side holds a value that is not finite, or its sum overflows");
    if (screening > 0 || std::ranges::any_of(grid_.boundaries, hasDirichletWall)) return 0;
    constexpr double negligible = std::is_same_v<T, float> ? 1e-5 : 1e-12;
    if (magnitudeSums_.size() > 0 && std::abs(mean) > negligible * meanMagnitude(context, f)) {
      throw InputError(fmt::format(
          "the right-hand side has the mean {:.6g}; without screening or a Dirichlet wall it must be 0",
          mean));
    }
    return mean;
  }

  void prepareMagnitudeSums() {
    const Cell most{context_.onGpu() ? 128 : 1, 16, 32};
    for (int axis = 0; axis < 3; ++axis) sumBox_[axis] = std::min(most[axis], slab_.size(axis));
    magnitudeSums_ = Buffer<double>(context_.device, sumBox_[0] * sumBox_[1] * sumBox_[2]);
    sumsOnHost_.resize(magnitudeSums_.size());
  }

  double meanMagnitude(const ExecutionContext& context, const FieldAccessor<T>& f) {
    forEachCell(context, {{0, 0, 0}, sumBox_ - Cell{1, 1, 1}},
                SumMagnitudes<T>{f, slab_.sizes(), sumBox_, magnitudeSums_.data()},
                slab_.count() / magnitudeSums_.size());
    copyBytes(context, sumsOnHost_.data(), magnitudeSums_.data(), magnitudeSums_.bytes());
    return sumOverRanks(std::accumulate(sumsOnHost_.begin(), sumsOnHost_.end(), 0.0)) /
           static_cast<double>(grid_.cells[0] * grid_.cells[1] * grid_.cells[2]);
  }

  void requireWall(int axis, bool hasData) const {
    requireAxis(axis);
    if (grid_.boundaries[axis] == Boundary::Periodic) {
      throw InputError(fmt::format("{} is periodic, so it has no wall to take data", "xyz"[axis]));
    }
    if (hasData && grid_.scheme != PoissonScheme::Fd2)
      throw InputError("wall data other than 0 need the scheme fd2");
  }

  [[nodiscard]] CellInterval wallCells(int axis) const {
    CellInterval cells{{0, 0, 0}, slab_.max - slab_.min};
    cells.max[axis] = 0;
    return cells;
  }

  void addWallTerm(const ExecutionContext& context, FieldAccessor<T> f, int axis, Side side,
                   const FieldAccessor<const T>& data, double scale) const {
    const std::int64_t layer = side == Side::Low ? 0 : grid_.cells[axis] - 1;
    if (scale == 0 || layer < slab_.min[axis] || layer > slab_.max[axis]) return;
    f.origin += (layer - slab_.min[axis]) * f.strides[axis];
    const double width = grid_.spacing(axis) / (axis == 1 ? slopeAtWallsOfY_[side == Side::Low ? 0 : 1] : 1);
    const double factor = isDirichlet(grid_.boundaries[axis], side) ? -2 / (width * width) : -1 / width;
    forEachCell(context, wallCells(axis), AddWallTerm<T>{f, data, static_cast<T>(factor * scale)});
  }

  ExecutionContext context_;
  PoissonGrid grid_;
  RankTransport ownTransport_;
  Transport* transport_;
  CellInterval slab_;
  Vector3<AxisOrder> order_;
  SpectrumShare share_;
  Vector<double, 2> slopeAtWallsOfY_{};

  Buffer<T> spectrum_;
  Buffer<T> origin_;
  std::unique_ptr<PlaneTransform<T>> planeTransform_;
  std::unique_ptr<SlabExchange<T>> exchange_;
  std::unique_ptr<DepthTransform<T>> depthTransform_;
  std::unique_ptr<SpectralStage<T>> spectralStage_;

  // Only in strict mode.
  Cell sumBox_{};
  Buffer<double> magnitudeSums_;
  std::vector<double> sumsOnHost_;
};

}  // namespace

template <class T>
std::unique_ptr<PoissonSolver<T>> makePoissonSolver(const ExecutionContext& context, const PoissonGrid& grid,
                                                    const PoissonOptions& options) {
  grid.validate();
  if (context.onGpu()) static_cast<void>(makeContext("cuda"));  // Says why, if there is no GPU.
  return std::make_unique<FftSolver<T>>(context, grid, options);
}

template std::unique_ptr<PoissonSolver<float>> makePoissonSolver(const ExecutionContext&, const PoissonGrid&,
                                                                 const PoissonOptions&);
template std::unique_ptr<PoissonSolver<double>> makePoissonSolver(const ExecutionContext&, const PoissonGrid&,
                                                                  const PoissonOptions&);

}  // namespace hpp
