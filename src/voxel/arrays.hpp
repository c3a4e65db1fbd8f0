// Linear algebra on device arrays, and their place in a checkpoint.
#pragma once

#include <iosfwd>
#include <string>

#include "hpp/core/memory.hpp"
#include "voxel/array_loops.hpp"

namespace hpp::detail {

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

  double dot(const Buffer<T>& x, const Buffer<T>& y) {
    return reduce(Reduction::Product, x.data(), y.data(), x.size());
  }
  double mean(const T* x, std::int64_t count) {
    return reduce(Reduction::Sum, x, x, count) / static_cast<double>(count);
  }
  double largest(const Buffer<T>& x) { return reduce(Reduction::Largest, x.data(), x.data(), x.size()); }

  /// One archive, of arrays in the order of their cells and of a few numbers.
  void save(std::ostream& stream, const std::string& stage, const std::vector<const Buffer<T>*>& arrays,
            const std::vector<double>& numbers = {}) const;

  /// The arrays must have the sizes that they were saved with. Returns the numbers.
  std::vector<double> restore(std::istream& stream, const std::string& stage,
                              const std::vector<Buffer<T>*>& arrays) const;

 private:
  double reduce(Reduction kind, const T* x, const T* y, std::int64_t count);

  ExecutionContext context_;
  Buffer<double> parts_;
  Buffer<double> fewerParts_;
};

}  // namespace hpp::detail
