// Linear algebra on device arrays, and their place in a checkpoint.
#pragma once

#include <iosfwd>
#include <string>

#include "hpp/core/memory.hpp"
#include "voxel/array_loops.hpp"

namespace hpp::detail::inline voxel {

/// An array in a checkpoint. It has equal blocks, such as components, and the ranks hold consecutive runs of
/// each. B is a Buffer.
template <class B>
struct Saved {
  Saved(B* values, std::int64_t blockCount = 1) : array(values), blocks(blockCount) {}

  B* array;
  std::int64_t blocks;
};

/// Reductions and checkpoints are collective, and span the arrays of all the context's ranks.
template <class T>
class Arrays {
 public:
  explicit Arrays(const ExecutionContext& context);

  [[nodiscard]] Buffer<T> zeros(std::int64_t count) const;
  void copy(Buffer<T>& target, const Buffer<T>& source) const;

  /// target = a x + b y.
  void combine(Buffer<T>& target, double a, const Buffer<T>& x, double b, const Buffer<T>& y) const;

  /// Adds a constant.
  void setMean(Buffer<T>& x, double wanted);

  double dot(const Buffer<T>& x, const Buffer<T>& y);
  double mean(const T* x, std::int64_t count);

  /// No rank's array may be empty.
  double largest(const Buffer<T>& x);

  /// One archive, of whole arrays and of a few numbers. Only the first rank's stream is written.
  void save(std::ostream& stream, const std::string& stage, const std::vector<Saved<const Buffer<T>>>& arrays,
            const std::vector<double>& numbers = {}) const;

  /// Over all ranks, the arrays must have the sizes that they were saved with. Returns the numbers.
  std::vector<double> restore(std::istream& stream, const std::string& stage,
                              const std::vector<Saved<Buffer<T>>>& arrays) const;

 private:
  /// Of this rank alone.
  double reduce(Fold kind, const T* x, const T* y, std::int64_t count);

  ExecutionContext context_;
  Buffer<double> parts_;
  Buffer<double> fewerParts_;
};

}  // namespace hpp::detail::inline voxel
