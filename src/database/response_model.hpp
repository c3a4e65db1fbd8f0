// One evaluator of one material on one device: holds what its kernels read, and launches them.
#pragma once

#include <variant>

#include "database/fused/kernels.hpp"
#include "database/table.hpp"
#include "hpp/database/evaluator.hpp"

namespace hpp::detail::inline database {

template <class T>
class ResponseModel {
 public:
  /// `evaluator` is not Auto. Series and Table need a database.
  ResponseModel(const ExecutionContext& context, const Material& material, Evaluator evaluator,
                const std::optional<CrystalDatabase>& database);

  /// Must come before any evaluation. Rebuilds the series or table only if theta has changed.
  void setTheta(double theta);

  /// Runs on the stream or threads of `where`, which must wait for the last setTheta().
  void advance(const ExecutionContext& where, const GrainArrays<T>& grains, const Blocks& blocks,
               const Pass<T>& pass, T* partials) const;

  /// Throws Error if a solve fails.
  [[nodiscard]] std::vector<CrystalResponse<T>> respond(
      std::span<const Quaternion<double>> orientations) const;

 private:
  SeriesResponder<T> upload(const FourierSeries<T>& series);

  template <class Launch>
  void launch(const ExecutionContext& context, const Launch& launch) const;

  ExecutionContext context_;
  ZoneStorage<double> hostZone_;
  DatabaseLookup<T> lookup_;
  std::optional<double> theta_;
  std::optional<SeriesSlicer<T>> slicer_;
  std::optional<ResponseTable<T>> table_;
  Buffer<SpectralDataUnifiedCUDA<T, 3, 9>> terms_;
  Buffer<TermTile<3>> tiles_;
  std::variant<SeriesResponder<T>, TableResponder<T>, ExactResponder<T>> responder_;
};

}  // namespace hpp::detail::inline database
