#include "voxel/arrays.hpp"

#include <algorithm>
#include <numeric>

#include "core/for_each.hpp"
#include "taylor/archive.hpp"

namespace hpp::detail {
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
double Arrays<T>::reduce(Reduction kind, const T* x, const T* y, std::int64_t count) {
  const bool gpu = context_.onGpu();
  forEach(context_, parts_.size(), ReducePart<T>{kind, x, y, count, parts_.size(), gpu, parts_.data()});
  if (gpu) {
    forEach(context_, fewerParts_.size(),
            ReducePart<double>{kind == Reduction::Largest ? kind : Reduction::Sum, parts_.data(), nullptr,
                               parts_.size(), fewerParts_.size(), true, fewerParts_.data()});
  }
  const std::vector<double> results = (gpu ? fewerParts_ : parts_).toHost(context_);
  return kind == Reduction::Largest ? *std::max_element(results.begin(), results.end())
                                    : std::accumulate(results.begin(), results.end(), 0.0);
}

template <class T>
void Arrays<T>::save(std::ostream& stream, const std::string& stage,
                     const std::vector<const Buffer<T>*>& arrays, const std::vector<double>& numbers) const {
  writeArchive(stream, formatVersion, identify(stage, sizeof(T)), [&](OutputArchive& archive) {
    archive << numbers;
    for (const Buffer<T>* array : arrays) {
      const std::vector<T> values = array->toHost(context_);
      archive << values;
    }
  });
}

template <class T>
std::vector<double> Arrays<T>::restore(std::istream& stream, const std::string& stage,
                                       const std::vector<Buffer<T>*>& arrays) const {
  std::vector<double> numbers;
  readArchive(stream, formatVersion, identify(stage, sizeof(T)),
              [&](InputArchive& archive, std::int32_t /*version*/) {
                archive >> numbers;
                for (Buffer<T>* array : arrays) {
                  std::vector<T> values;
                  archive >> values;
                  if (std::ssize(values) != array->size()) throw InputError("it was saved for another grid");
                  copyBytes(context_, array->data(), values.data(), array->bytes());
                }
              });
  return numbers;
}

template class Arrays<float>;
template class Arrays<double>;

}  // namespace hpp::detail
