#include "taylor/grain_set.hpp"

#include <bit>
#include <numeric>

#include "hpp/core/config.hpp"
#include "taylor/kinematics.hpp"

namespace hpp::detail {
namespace {

/// Grains that pass through a staging buffer at a time.
constexpr std::int64_t stagedGrains = 1 << 20;

/// A counting sort, with the arrays and result of sortOnDevice().
const std::uint32_t* sortOnHost(const std::uint32_t* keys, std::uint32_t* places, std::int64_t count,
                                int bits) {
  std::vector<std::uint32_t> starts((1 << bits) + 1);
  for (std::int64_t at = 0; at < count; ++at) ++starts[keys[at] + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (std::int64_t at = 0; at < count; ++at) places[count + starts[keys[at]]++] = places[at];
  return places + count;
}

}  // namespace

template <class T>
GrainSet<T>::GrainSet(const ExecutionContext& context, const Material& material, const Texture& texture,
                      bool exact)
    : context_(context),
      exact_(exact),
      columns_((exact ? Column::end : Column::guess) + (texture.hasEqualWeights() ? 0 : 1)),
      hardening_(material.hardening),
      zone_(context, material.lattice),
      exportZone_(context, material.lattice),
      blocks_(texture.size()),
      partials_(context.device, blocks_.count * maxStepsPerPass * 5),
      sum_(context, maxStepsPerPass * 5) {
  const std::int64_t stride = (texture.size() + grainPadding - 1) / grainPadding * grainPadding;
  state_ = {context.device, stride * columns_};
  tags_ = {context.device, stride};
  state_.zero(context);
  tags_.zero(context);
  grains_ = {state_.data(), tags_.data(), nullptr, texture.size(), stride};
  if (const auto seed = texture.seed()) {
    forEach(context, size(), SeedGrains<T>{grains_, zone_.view(), 0, nullptr, *seed});
    return;
  }
  if (!texture.hasEqualWeights()) grains_.weights = grains_.at(columns_ - 1, 0);
  for (std::int64_t first = 0; first < size(); first += stagedGrains) {
    std::vector<Quaternion<double>> orientations;
    std::vector<T> weights;
    for (std::int64_t id = first; id < std::min(first + stagedGrains, size()); ++id) {
      orientations.push_back(texture.orientation(id));
      weights.push_back(static_cast<T>(texture.weight(id) * static_cast<double>(size())));
    }
    const Buffer<Quaternion<double>> given(context, orientations);
    forEach(context, given.size(), SeedGrains<T>{grains_, zone_.view(), first, given.data(), 0});
    if (grains_.weights != nullptr)
      copyBytes(context, grains_.weights + first, weights.data(), weights.size() * sizeof(T));
    context.synchronize();
  }
}

template <class T>
void GrainSet<T>::change(const LoadChange& change) {
  if (exact_ && !change.keepGuesses) {
    fillBytes(context_, grains_.at(Column::guess, 0), 0,
              (Column::end - Column::guess) * grains_.stride * sizeof(T));
  }
  if (norm(Vector3<double>{change.turn[1], change.turn[2], change.turn[3]}) > 0) {
    forEach(context_, size(),
            ChangeFrame<T>{grains_, zone_.view(), cast<T>(change.turn), exact_ && change.keepGuesses});
  }
  if (change.sort && size() > grainPadding) sort();
}

template <class T>
void GrainSet<T>::sort() {
  const std::int64_t largest = chunkSize(0);
  // About as many cells as grains; the CPU gains nothing from cells finer than the table's.
  const int bitsPerAxis =
      std::min(static_cast<int>(std::bit_width<std::uint64_t>(largest)) / 3, context_.onGpu() ? 7 : 6);
  Buffer<std::uint32_t> arrays(context_.device, 4 * largest);
  Buffer<char> scratch;
  for (std::int64_t first = 0; first < size(); first += chunkGrains) {
    const std::int64_t count = chunkSize(first);
    std::uint32_t* keys = arrays.data();
    std::uint32_t* places = keys + 2 * largest;
    forEach(context_, count, MakeSortKeys<T>{grains_, zone_.view().limits, bitsPerAxis, first, keys, places});
    const std::uint32_t* order = nullptr;
    if (!context_.onGpu()) {
      order = sortOnHost(keys, places, count, 3 * bitsPerAxis);
    } else if constexpr (cudaBuilt) {
      order = sortOnDevice(context_.stream, keys, places, count, 3 * bitsPerAxis, scratch);
    }
    // The keys are spent, and their two halves have room for a column of doubles.
    const auto reorder = [&]<class Value>(Value* column) {
      forEach(context_, count, Gather<Value>{column, order, reinterpret_cast<Value*>(keys)});
      copyBytes(context_, column, keys, count * sizeof(Value));
    };
    reorder(grains_.tags + first);
    for (int column = 0; column < columns_; ++column) {
      // A load starts afresh, without the last turn.
      if (column < Column::lastTurn || column >= Column::guess) reorder(grains_.at(column, first));
    }
  }
  context_.synchronize();
}

template <class T>
std::vector<Deviator<double>> GrainSet<T>::advance(const ResponseModel<T>& model, const PrincipalLoad& load,
                                                   int steps, bool startsLoad, GrainRecord<T>* records) {
  model.advance(grains_, blocks_,
                {cast<T>(load.turn), static_cast<T>(load.strain), load.substeps, steps, startsLoad,
                 hardening_, zone_.view(), records},
                partials_.data());
  const std::vector<double> sums = sum_(partials_.data(), blocks_.count, steps * 5);
  std::vector<Deviator<double>> means(steps);
  for (int at = 0; at < steps * 5; ++at) {
    if (!std::isfinite(sums[at]))
      throw NotConverged(sizeof(T) == 4 ? "a grain's stress did not converge; try precision = \"double\""
                                        : "a grain's stress did not converge");
    means[at / 5][at % 5] = sums[at] / static_cast<double>(size());
  }
  return means;
}

template <class T>
void GrainSet<T>::exportRange(const Quaternion<double>& frame, std::int64_t first, std::int64_t count,
                              Quaternion<double>* orientations, double* weights) const {
  for (std::int64_t start = first / chunkGrains * chunkGrains; start < first + count; start += chunkGrains) {
    forEach(context_, chunkSize(start),
            ExportGrains<T>{grains_, exportZone_.view(), frame, start, first, count, orientations, weights});
  }
}

template <class T>
std::vector<Quaternion<double>> GrainSet<T>::orientations(const Quaternion<double>& frame, std::int64_t first,
                                                          std::int64_t count) const {
  requireRange(first, count, size());
  std::vector<Quaternion<double>> result(count);
  Buffer<Quaternion<double>> staged(context_.device, std::min(count, stagedGrains));
  for (std::int64_t done = 0; done < count; done += stagedGrains) {
    const std::int64_t part = std::min(stagedGrains, count - done);
    exportRange(frame, first + done, part, staged.data(), nullptr);
    copyBytes(context_, result.data() + done, staged.data(), part * sizeof(result[0]));
  }
  return result;
}

template <class T>
std::vector<double> GrainSet<T>::slips() const {
  std::vector<double> all;
  for (std::int64_t first = 0; first < size(); first += chunkGrains) {
    const GrainChunk<T> chunk = saveChunk(first);
    const auto column = chunk.state.begin() + Column::slip * chunkSize(first);
    all.insert(all.end(), column, column + chunkSize(first));
  }
  return all;
}

template <class T>
void GrainSet<T>::countPoles(const Quaternion<double>& frame, PoleFigureCounter& counter) const {
  Buffer<Quaternion<double>> staged(context_.device, std::min(size(), stagedGrains));
  Buffer<double> weights(context_.device, grains_.weights != nullptr ? staged.size() : 0);
  for (std::int64_t first = 0; first < size(); first += stagedGrains) {
    const std::int64_t part = std::min(stagedGrains, size() - first);
    exportRange(frame, first, part, staged.data(), weights.data());
    counter.add(staged.data(), weights.data(), 1 / static_cast<double>(size()), part);
  }
  context_.synchronize();
}

template <class T>
GrainChunk<T> GrainSet<T>::saveChunk(std::int64_t firstId) const {
  const std::int64_t count = chunkSize(firstId);
  GrainChunk<T> chunk{firstId, std::vector<T>(columns_ * count), std::vector<std::uint8_t>(count),
                      std::vector<std::uint32_t>(count)};
  copyBytes(context_, chunk.order.data(), grains_.tags + firstId, count * sizeof(std::uint32_t));
  for (std::uint32_t& tag : chunk.order) {
    chunk.symmetry[tag & tagPlaceMask] = static_cast<std::uint8_t>(tag >> tagPlaceBits);
    tag &= tagPlaceMask;
  }
  std::vector<T> values(count);
  for (int column = 0; column < columns_; ++column) {
    copyBytes(context_, values.data(), grains_.at(column, firstId), count * sizeof(T));
    for (std::int64_t at = 0; at < count; ++at) chunk.state[column * count + chunk.order[at]] = values[at];
  }
  return chunk;
}

template <class T>
void GrainSet<T>::restoreChunk(std::int64_t firstId, const GrainChunk<T>& chunk) {
  const std::int64_t count = chunkSize(firstId);
  std::vector<std::uint32_t> tags;
  if (chunk.firstId == firstId && std::ssize(chunk.state) == columns_ * count &&
      std::ssize(chunk.symmetry) == count) {
    std::vector<bool> seen(count);
    for (const std::uint32_t place : chunk.order) {
      if (place >= count || seen[place] || chunk.symmetry[place] >= zone_.view().order) break;
      seen[place] = true;
      tags.push_back(place | std::uint32_t{chunk.symmetry[place]} << tagPlaceBits);
    }
  }
  if (std::ssize(tags) != count) throw InputError("the saved grains are damaged");
  copyBytes(context_, grains_.tags + firstId, tags.data(), count * sizeof(std::uint32_t));
  std::vector<T> values(count);
  for (int column = 0; column < columns_; ++column) {
    for (std::int64_t at = 0; at < count; ++at) values[at] = chunk.state[column * count + chunk.order[at]];
    copyBytes(context_, grains_.at(column, firstId), values.data(), count * sizeof(T));
  }
}

template class GrainSet<float>;
template class GrainSet<double>;

}  // namespace hpp::detail
