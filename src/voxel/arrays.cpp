#include "voxel/arrays.hpp"

#include <algorithm>
#include <numeric>

#include "core/for_each.hpp"
#include "core/split.hpp"
#include "taylor/archive.hpp"

namespace hpp::detail::inline voxel {
namespace {

constexpr std::int32_t formatVersion = 1;

Identity identify(const std::string& stage, std::size_t scalarBytes) {
  return {{"stage", stage}, {"precision", scalarBytes == 4 ? "single" : "double"}};
}

}  // namespace

template <class T>
Arrays<T>::Arrays(const ExecutionContext& context)
    : context_(context),
      parts_(context.device, context.onGpu() ? 1 << 17 : 64),
      fewerParts_(context.device, 1024) {}

template <class T>
Buffer<T> Arrays<T>::zeros(std::int64_t count) const {
  Buffer<T> array(context_.device, count);
  array.zero(context_);
  return array;
}

template <class T>
void Arrays<T>::copy(Buffer<T>& target, const Buffer<T>& source) const {
  copyBytes(context_, target.data(), source.data(), target.bytes());
}

template <class T>
void Arrays<T>::combine(Buffer<T>& target, double a, const Buffer<T>& x, double b, const Buffer<T>& y) const {
  forEach(context_, target.size(),
          Combine<T>{target.data(), static_cast<T>(a), x.data(), static_cast<T>(b), y.data()});
}

template <class T>
void Arrays<T>::setMean(Buffer<T>& x, double wanted) {
  forEach(context_, x.size(),
          Combine<T>{x.data(), 1, x.data(), 0, x.data(), static_cast<T>(wanted - mean(x.data(), x.size()))});
}

template <class T>
double Arrays<T>::reduce(Fold kind, const T* x, const T* y, std::int64_t count) {
  const bool gpu = context_.onGpu();
  forEach(context_, parts_.size(), ReducePart<T>{kind, x, y, count, parts_.size(), gpu, parts_.data()});
  if (gpu) {
    forEach(context_, fewerParts_.size(),
            ReducePart<double>{kind == Fold::Largest ? kind : Fold::Sum, parts_.data(), nullptr,
                               parts_.size(), fewerParts_.size(), true, fewerParts_.data()});
  }
  const std::vector<double> results = (gpu ? fewerParts_ : parts_).toHost(context_);
  return kind == Fold::Largest ? *std::max_element(results.begin(), results.end())
                               : std::accumulate(results.begin(), results.end(), 0.0);
}

template <class T>
double Arrays<T>::dot(const Buffer<T>& x, const Buffer<T>& y) {
  return reducedOverRanks(context_, reduce(Fold::Product, x.data(), y.data(), x.size()));
}

template <class T>
double Arrays<T>::mean(const T* x, std::int64_t count) {
  double sums[] = {reduce(Fold::Sum, x, x, count), static_cast<double>(count)};
  reduceOverRanks(context_, sums);
  return sums[0] / sums[1];
}

template <class T>
double Arrays<T>::largest(const Buffer<T>& x) {
  return reducedOverRanks(context_, reduce(Fold::Largest, x.data(), x.data(), x.size()), Reduction::Max);
}

// An array is stored as Boost stores a std::vector of numbers, as its size and then its bytes, but in pieces.
template <class T>
void Arrays<T>::save(std::ostream& stream, const std::string& stage,
                     const std::vector<Saved<const Buffer<T>>>& arrays,
                     const std::vector<double>& numbers) const {
  const auto write = [&](OutputArchive& archive) {
    archive << numbers;
    for (const Saved<const Buffer<T>>& saved : arrays) {
      const Split split = splitOf(context_, saved.array->size() / saved.blocks);
      const boost::serialization::collection_size_type size(saved.blocks * split.total);
      archive << size;
      for (std::int64_t block = 0; block < saved.blocks; ++block) {
        const auto read = [&](const Share& part) {
          std::vector<T> values(part.count);
          copyBytes(context_, values.data(), saved.array->data() + block * split.own.count + part.first,
                    values.size() * sizeof(T));
          return values;
        };
        streamToFirst(context_, split, itemsPerPiece(sizeof(T)), read,
                      [&](const Share& /*piece*/, const std::vector<T>& values) {
                        archive.save_binary(values.data(), values.size() * sizeof(T));
                      });
      }
    }
  };
  writeArchive(context_, stream, formatVersion, identify(stage, sizeof(T)), write);
}

template <class T>
std::vector<double> Arrays<T>::restore(std::istream& stream, const std::string& stage,
                                       const std::vector<Saved<Buffer<T>>>& arrays) const {
  std::vector<double> numbers;
  const auto read = [&](InputArchive& archive, std::int32_t /*version*/) {
    archive >> numbers;
    std::vector<T> values;
    for (const Saved<Buffer<T>>& saved : arrays) {
      const Split split = splitOf(context_, saved.array->size() / saved.blocks);
      boost::serialization::collection_size_type size;
      archive >> size;
      if (static_cast<std::int64_t>(size) != saved.blocks * split.total)
        throw InputError("it was saved for another grid");
      for (std::int64_t block = 0; block < saved.blocks; ++block) {
        forEachPiece({0, split.total}, itemsPerPiece(sizeof(T)), [&](const Share& piece) {
          values.resize(piece.count);
          archive.load_binary(values.data(), values.size() * sizeof(T));
          const Share part = split.localPart(piece);
          if (part.count == 0) return;
          copyBytes(context_, saved.array->data() + block * split.own.count + part.first,
                    &values[split.own.first + part.first - piece.first], part.count * sizeof(T));
        });
      }
    }
  };
  readArchive(stream, formatVersion, identify(stage, sizeof(T)), read);
  return numbers;
}

template class Arrays<float>;
template class Arrays<double>;

}  // namespace hpp::detail::inline voxel
