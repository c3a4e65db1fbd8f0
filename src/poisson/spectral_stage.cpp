#include "poisson/spectral_stage.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include "field/for_each_cell.hpp"
#include "hpp/core/memory.hpp"
#include "poisson/discretisation.hpp"
#include "poisson/for_each_row.hpp"
#include "poisson/fused_lines.hpp"
#include "poisson/line_tables.hpp"
#include "poisson/mirror_sets.hpp"

namespace hpp::detail::inline poisson {
namespace {

/// Divides each coefficient by its eigenvalue.
template <class T>
class DiagonalStage : public SpectralStage<T> {
 public:
  DiagonalStage(const ExecutionContext& context, PoissonScheme scheme, const Vector3<AxisOrder>& order,
                const SpectrumShare& share) {
    spectrum_.share = share;
    for (int axis = 0; axis < 3; ++axis) {
      tables_[axis] = Buffer<ModePair<T>>(context, modePairs<T>(order[axis], scheme));
      spectrum_.modes[axis] = tables_[axis].data();
      spectrum_.walled[axis] = order[axis].walled();
    }
  }

  void run(const ExecutionContext& context, T* values, const Coefficients<T>& coefficients,
           T* origin) override {
    spectrum_.values = values;
    if (spectrum_.share.holdsOrigin()) copyBytes(context, origin, values, sizeof(T));
    visitSets<SetPass::SplitDivideMerge>(context, coefficients);
  }

  [[nodiscard]] std::int64_t bytesHeld() const override {
    return tables_[0].bytes() + tables_[1].bytes() + tables_[2].bytes();
  }

 protected:
  /// Finds the compiled variant for these walls by counting up.
  template <SetPass pass, int walls = 0, class Use>
  void withSets(const Coefficients<T>& coefficients, const Use& use) const {
    using Visit = VisitMirrorSets<T, pass, walls>;
    if (spectrum_.walled != Vector3<bool>{Visit::wallsX, Visit::wallsY, Visit::wallsZ}) {
      if constexpr (walls < 7) withSets<pass, walls + 1>(coefficients, use);
    } else if constexpr (walls != 0 || pass == SetPass::SplitDivideMerge) {
      use(Visit{spectrum_, coefficients});
    }
  }

  template <SetPass pass>
  void visitSets(const ExecutionContext& context, const Coefficients<T>& coefficients) const {
    const SpectrumShare& share = spectrum_.share;
    withSets<pass>(coefficients, [&](const auto& sets) {
      forEachRow(context, {share.columns, share.pairs, share.slotsZ / 2 + 1}, sets);
    });
  }

  Spectrum<T> spectrum_{};

 private:
  std::array<Buffer<ModePair<T>>, 3> tables_;
};

/// The same on a GPU, with both transforms along z, in one pass through memory instead of three.
template <class T>
class FusedStage final : public DiagonalStage<T> {
 public:
  FusedStage(const ExecutionContext& context, PoissonScheme scheme, const Vector3<AxisOrder>& order,
             const SpectrumShare& share)
      : DiagonalStage<T>(context, scheme, order, share), roots_(context, rootsOfUnity<T>(share.slotsZ)) {}

  void run(const ExecutionContext& context, T* values, const Coefficients<T>& coefficients,
           T* origin) override {
    this->spectrum_.values = values;
    this->template withSets<SetPass::SplitDivideMerge>(coefficients, [&](const auto& sets) {
      solveFusedLines(context.stream, sets, roots_.data(), origin);
    });
  }

  [[nodiscard]] bool transformsZ() const override { return true; }
  [[nodiscard]] std::int64_t bytesHeld() const override {
    return DiagonalStage<T>::bytesHeld() + roots_.bytes();
  }

 private:
  Buffer<Complex<T>> roots_;
};

/// Solves a banded system along each line of y. The factors of all lines are kept for as long as the
/// coefficients stay the same; in low-memory mode there is room for only some planes of them.
template <class T, class System>
class BandedStage final : public DiagonalStage<T> {
 public:
  BandedStage(const ExecutionContext& context, const PoissonGrid& grid, const Vector3<AxisOrder>& order,
              const SpectrumShare& share, bool lowMemory, System system,
              const std::vector<typename System::Row>& rows)
      : DiagonalStage<T>(context, grid.scheme, order, share),
        rows_(context, rows),
        system_(system),
        hasDirichletWall_(hasDirichletWall(grid.boundaries[1])),
        matrices_(order[0].walled() ? share.rowStride() : share.columns),
        planesPerBatch_(lowMemory ? (share.slotsZ + lowMemoryBatches - 1) / lowMemoryBatches : share.slotsZ),
        factors_(context.device, matrices_ * planesPerBatch_ * system.factorsPerRow() * system.size) {
    system_.rows = rows_.data();
  }

  void run(const ExecutionContext& context, T* values, const Coefficients<T>& coefficients,
           T* origin) override {
    Spectrum<T>& spectrum = this->spectrum_;
    spectrum.values = values;
    const int planes = spectrum.share.slotsZ;
    const bool factorise = std::exchange(factorisedFor_, std::nullopt) != coefficients;
    this->template visitSets<SetPass::Split>(context, coefficients);
    for (int first = 0; first < planes; first += planesPerBatch_) {
      const auto visitLines = [&]<LinePass pass>(std::int64_t width) {
        forEachCell(context, {{0, first, 0}, {width - 1, std::min(first + planesPerBatch_, planes) - 1, 0}},
                    VisitLines<T, System, pass>{spectrum, coefficients, system_, hasDirichletWall_,
                                                factors_.data(), first, origin},
                    system_.size);
      };
      if (factorise) visitLines.template operator()<LinePass::Factorise>(matrices_);
      visitLines.template operator()<LinePass::Solve>(spectrum.share.rowStride());
    }
    this->template visitSets<SetPass::Merge>(context, coefficients);
    if (planesPerBatch_ == planes) factorisedFor_ = coefficients;
  }

  [[nodiscard]] std::int64_t bytesHeld() const override {
    return DiagonalStage<T>::bytesHeld() + rows_.bytes() + factors_.bytes();
  }

 private:
  static constexpr int lowMemoryBatches = 8;

  Buffer<typename System::Row> rows_;
  System system_;
  bool hasDirichletWall_;
  std::int64_t matrices_;
  int planesPerBatch_;
  Buffer<T> factors_;
  std::optional<Coefficients<T>> factorisedFor_;
};

}  // namespace

template <class T>
std::unique_ptr<SpectralStage<T>> makeSpectralStage(const ExecutionContext& context, const PoissonGrid& grid,
                                                    const Vector3<AxisOrder>& order,
                                                    const SpectrumShare& share, bool lowMemory) {
  const auto banded = [&]<class System>(System system, const std::vector<typename System::Row>& rows) {
    return std::make_unique<BandedStage<T, System>>(context, grid, order, share, lowMemory, system, rows);
  };
  if (const auto* cosine = std::get_if<CosineStretching>(&grid.stretchingOfY)) {
    return banded(CosineSystem<T>{nullptr, share.slotsY, CosineSlope(*cosine).waves},
                  cosineRows<T>(grid, *cosine));
  }
  if (isStretched(grid)) {
    return banded(FaceSystem<T>{nullptr, share.slotsY, grid.boundaries[1] == Boundary::Periodic},
                  faceRows<T>(grid));
  }
  if constexpr (cudaBuilt) {
    if (context.onGpu() && canFuseLines(share.slotsZ))
      return std::make_unique<FusedStage<T>>(context, grid.scheme, order, share);
  }
  return std::make_unique<DiagonalStage<T>>(context, grid.scheme, order, share);
}

template std::unique_ptr<SpectralStage<float>> makeSpectralStage(const ExecutionContext&, const PoissonGrid&,
                                                                 const Vector3<AxisOrder>&,
                                                                 const SpectrumShare&, bool);
template std::unique_ptr<SpectralStage<double>> makeSpectralStage(const ExecutionContext&, const PoissonGrid&,
                                                                  const Vector3<AxisOrder>&,
                                                                  const SpectrumShare&, bool);

}  // namespace hpp::detail::inline poisson
