// One way to read a return-map database on one device: holds what its kernels read.
#pragma once

#include <variant>

#include "database/return_map_readers.hpp"
#include "hpp/core/memory.hpp"
#include "hpp/database/evaluator.hpp"

namespace hpp::detail::inline database {

template <class T>
class ReturnMapModel {
 public:
  /// `evaluator` is Series or Table. Throws InputError unless the database isReturnMap().
  ReturnMapModel(const ExecutionContext& context, Evaluator evaluator, const CrystalDatabase& database);

  /// It is valid while this model, or one that it has been moved to, lives.
  [[nodiscard]] const std::variant<ReturnMapSeries<T>, ReturnMapTable<T>>& reader() const { return reader_; }

 private:
  Buffer<SpectralDataUnifiedCUDA<T, returnMapRank, 9>> terms_;
  Buffer<ReturnMapNode> nodes_;
  std::variant<ReturnMapSeries<T>, ReturnMapTable<T>> reader_;
};

}  // namespace hpp::detail::inline database
