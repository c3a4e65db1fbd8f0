// The crystals of one phase on a device: a Taylor aggregate's grains, or some of a grid's cells.
#pragma once

#include "core/column_sums.hpp"
#include "core/saved_state.hpp"
#include "grains/tiles.hpp"
#include "hpp/texture/pole_figure.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp::detail::inline grains {

struct InitialGrain {
  Quaternion<double> orientation;
  double weight = 1;  ///< The mean over all ranks is 1.
  double twinDraw = 0;
};

using GrainSource = std::function<InitialGrain(std::int64_t)>;

/// This rank's even share of a texture. That and the material must outlive the result.
inline GrainSource grainsOf(const ExecutionContext& context, const Texture& texture,
                            const Material& material) {
  return [&texture, &material, first = shareOf(context, texture.size()).first](std::int64_t at) {
    return InitialGrain{texture.orientation(first + at),
                        texture.weight(first + at) * static_cast<double>(texture.size()),
                        material.hasTwins() ? twinDrawOfGrain(material, first + at) : 0};
  };
}

/// The grain in a cell of a grid.
inline InitialGrain grainOfCell(const Quaternion<double>& orientation, const Material& material,
                                std::int64_t cell) {
  return {orientation, 1, material.hasTwins() ? twinDrawOfCell(material, cell) : 0};
}

/// The ranks hold consecutive runs of the grains. Each grain has rows of state, and rows for what a kernel
/// leaves to be summed. The functions that read more than this rank's grains are collective.
template <class T>
class GrainStore {
 public:
  /// This rank has `count` grains, perhaps none. They start with the rows `initial` and their own
  /// orientation.
  GrainStore(const ExecutionContext& context, StateLayout layout, std::vector<double> initial,
             int responseRows, std::int64_t count, const GrainSource& source);

  [[nodiscard]] const ExecutionContext& context() const { return context_; }
  [[nodiscard]] std::int64_t count() const { return split_.own.count; }
  [[nodiscard]] std::int64_t total() const { return split_.total; }
  [[nodiscard]] const T* weights() const { return weights_.data(); }

  [[nodiscard]] Tiles<const T> state() const { return {state_.data(), layout_.rows()}; }
  Tiles<T> mutableState() { return {state_.data(), layout_.rows()}; }
  Tiles<T> response() { return {response_.data(), responseRows_}; }

  /// A second state, which commit() makes the first. It takes memory from the first call on.
  Tiles<T> trial();
  void commit() { std::swap(state_, trial_); }

  /// The means by weight of the response's first rows.
  std::vector<double> meanResponse(int rows) { return meansOf({response_.data(), responseRows_}, rows); }

  /// The same of some rows of the state.
  std::vector<double> meanState(int firstRow, int rows);

  /// The same of each of a layout's quantities.
  std::vector<double> meanQuantities(std::span<const StateQuantity> quantities);

  /// The most rows of partial sums. It depends on the back end, but not on the thread count.
  [[nodiscard]] std::int64_t mostRuns() const { return context_.onGpu() ? 8192 : 64; }

  /// Rows of some of this rank's grains, indexed [grain][row].
  [[nodiscard]] std::vector<T> read(const Share& grains, int firstRow, int rows) const;
  void write(const Share& grains, int firstRow, int rows, const T* values) const;

  // `frame` turns the stored components into the sample's.
  [[nodiscard]] std::vector<Quaternion<double>> orientations(const Quaternion<double>& frame,
                                                             std::int64_t first, std::int64_t count) const;
  void countPoles(const Quaternion<double>& frame, PoleFigureCounter& counter) const;

  /// A field for each entry of the layout.
  [[nodiscard]] std::vector<StateField> fields() const;

 private:
  std::vector<double> meansOf(Tiles<const T> tiles, int rows);

  ExecutionContext context_;
  StateLayout layout_;
  int responseRows_;
  Split split_;
  mutable Buffer<T> state_;  ///< A field that was listed for saving can restore too.
  Buffer<T> trial_;
  Buffer<T> response_;
  Buffer<T> weights_;
  Buffer<double> partials_;
  ColumnSums sum_;
};

}  // namespace hpp::detail::inline grains
