#include "database/fused/grain_set.hpp"

#include <bit>
#include <numeric>

#include "core/split.hpp"
#include "hpp/core/config.hpp"

namespace hpp::detail::inline database {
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
      total_(texture.size()),
      share_(shareOf(context, total_)),
      exact_(exact),
      columns_((exact ? Column::end : Column::guess) + (texture.hasEqualWeights() ? 0 : 1)),
      hardening_(material.hardening),
      zone_(context, material.lattice),
      exportZone_(context, material.lattice),
      blocks_(std::max<std::int64_t>(share_.count, 1)),
      partials_(context.device, blocks_.count * maxStepsPerPass * 5),
      sum_(context, maxStepsPerPass * 5) {
  const std::int64_t stride = (share_.count + grainPadding - 1) / grainPadding * grainPadding;
  state_ = {context.device, stride * columns_};
  tags_ = {context.device, stride};
  state_.zero(context);
  tags_.zero(context);
  partials_.zero(context);
  grains_ = {state_.data(), tags_.data(), nullptr, share_.count, stride};
  if (const auto seed = texture.seed()) {
    forEach(context, share_.count, SeedGrains<T>{grains_, zone_.view(), share_.first, 0, nullptr, *seed});
    return;
  }
  if (!texture.hasEqualWeights()) grains_.weights = grains_.at(columns_ - 1, 0);
  for (std::int64_t first = 0; first < share_.count; first += stagedGrains) {
    std::vector<Quaternion<double>> orientations;
    std::vector<T> weights;
    for (std::int64_t at = first; at < std::min(first + stagedGrains, share_.count); ++at) {
      orientations.push_back(texture.orientation(share_.first + at));
      weights.push_back(static_cast<T>(texture.weight(share_.first + at) * static_cast<double>(total_)));
    }
    const Buffer<Quaternion<double>> given(context, orientations);
    forEach(context, given.size(),
            SeedGrains<T>{grains_, zone_.view(), share_.first, first, given.data(), 0});
    if (grains_.weights != nullptr)
      copyBytes(context, grains_.weights + first, weights.data(), weights.size() * sizeof(T));
    context.synchronize();
  }
}

template <class T>
std::vector<Share> GrainSet<T>::pieces(const Share& ids) const {
  const Share own = overlap(share_, ids);
  std::vector<Share> found;
  for (std::int64_t id = own.first; id < own.end(); id = found.back().end())
    found.push_back(pieceOfChunk(id / chunkGrains * chunkGrains));
  return found;
}

template <class T>
void GrainSet<T>::change(const LoadChange& change) {
  if (exact_ && !change.keepGuesses) {
    fillBytes(context_, grains_.at(Column::guess, 0), 0,
              (Column::end - Column::guess) * grains_.stride * sizeof(T));
  }
  const Quaternion<double> turn =
      frameChange_ ? compose(change.turn, cast<double>(*frameChange_)) : change.turn;
  frameChange_.reset();
  const bool turns = norm(Vector3<double>{turn[1], turn[2], turn[3]}) > 0;
  if (turns && !change.sort) frameChange_ = cast<T>(turn);
  if (turns && change.sort) {
    forEach(context_, share_.count,
            ChangeFrame<T>{grains_, zone_.view(), cast<T>(turn), exact_ && change.keepGuesses});
  }
  if (change.sort && share_.count > mostLanes) sort();
}

template <class T>
void GrainSet<T>::sort() {
  const std::int64_t largest = std::min(chunkGrains, share_.count);
  // About as many cells as grains; the CPU gains nothing from cells finer than the table's.
  const int bitsPerAxis =
      std::min(static_cast<int>(std::bit_width<std::uint64_t>(largest)) / 3, context_.onGpu() ? 7 : 6);
  if (sortArrays_.size() == 0) sortArrays_ = {context_.device, 4 * largest};
  for (const Share& piece : pieces(share_)) {
    const std::int64_t first = piece.first - share_.first;
    const std::int64_t count = piece.count;
    std::uint32_t* keys = sortArrays_.data();
    std::uint32_t* places = keys + 2 * largest;
    forEach(context_, count, MakeSortKeys<T>{grains_, zone_.view().limits, bitsPerAxis, first, keys, places});
    const std::uint32_t* order = nullptr;
    if (!context_.onGpu()) {
      order = sortOnHost(keys, places, count, 3 * bitsPerAxis);
    } else if constexpr (cudaBuilt) {
      order = sortOnDevice(context_.stream, keys, places, count, 3 * bitsPerAxis, sortScratch_);
    }
    // The keys are spent, and their two halves have room for a column of doubles.
    const auto reorder = [&]<class Value>(Value* column) {
      forEach(context_, count, Gather<Value>{column, order, reinterpret_cast<Value*>(keys)});
      copyBytes(context_, column, keys, count * sizeof(Value));
    };
    reorder(grains_.tags + first);
    for (int column = 0; column < columns_; ++column) {
      // A load starts afresh, without the last turn.
      const bool isSpent = column >= Column::lastTurn && column < Column::guess;
      if (!isSpent && (column != Column::slip || mayHaveSlipped_)) reorder(grains_.at(column, first));
    }
  }
  if (!context_.onGpu()) sortArrays_ = {};
}

template <class T>
void GrainSet<T>::advance(const ResponseModel<T>& model, const PrincipalLoad& load, int steps,
                          bool startsLoad, GrainRecord<T>* records) {
  Pass<T> pass{};
  pass.turn = cast<T>(load.turn);
  pass.strain = static_cast<T>(load.strain);
  pass.substeps = load.substeps;
  pass.steps = steps;
  pass.startsLoad = startsLoad;
  pass.isWholeLoad = startsLoad && load.hasOneStep && steps * load.substeps == 1 && records == nullptr;
  launch(model, pass, records);
}

template <class T>
void GrainSet<T>::advance(const ResponseModel<T>& model, const UnsteadyLoad& load, GrainRecord<T>* records) {
  const auto& [first, last, rateRatio, lengthRatio, moves] = load.substep;
  Pass<T> pass{};
  pass.turn = cast<T>(load.turn);
  pass.strain = static_cast<T>(load.strain);
  pass.substeps = pass.steps = 1;
  pass.startsLoad = load.restarts;
  pass.isUnsteady = true;
  pass.unsteady = {cast<T>(first), cast<T>(last), static_cast<T>(rateRatio), static_cast<T>(lengthRatio),
                   moves};
  launch(model, pass, records);
}

template <class T>
void GrainSet<T>::launch(const ResponseModel<T>& model, Pass<T> pass, GrainRecord<T>* records) {
  pass.changesFrame = frameChange_.has_value();
  pass.frameChange = std::exchange(frameChange_, {}).value_or(Quaternion<T>{});
  pass.hardening = hardening_;
  pass.zone = zone_.view();
  pass.records = records;
  mayHaveSlipped_ = true;
  if (share_.count > 0) model.advance(context_, grains_, blocks_, pass, partials_.data());
}

template <class T>
std::vector<Deviator<double>> GrainSet<T>::meanStresses(int steps) {
  std::vector<double> sums = sum_(partials_.data(), blocks_.count, steps * 5);
  reduceOverRanks(context_, sums);
  std::vector<Deviator<double>> means(steps);
  for (int at = 0; at < steps * 5; ++at) means[at / 5][at % 5] = sums[at] / static_cast<double>(total_);
  return means;
}

template <class T>
void GrainSet<T>::exportRange(const Quaternion<double>& frame, const Share& ids,
                              Quaternion<double>* orientations, double* weights) const {
  for (const Share& piece : pieces(ids)) {
    forEach(context_, piece.count,
            ExportGrains<T>{grains_, exportZone_.view(), frame, piece.first - share_.first,
                            ids.first - share_.first, ids.count, orientations, weights});
  }
}

template <class T>
std::vector<Quaternion<double>> GrainSet<T>::orientations(const Quaternion<double>& frame, std::int64_t first,
                                                          std::int64_t count) const {
  requireRange(first, count, total_);
  const Share own = overlap(share_, {first, count});
  std::vector<Quaternion<double>> result(own.count);
  Buffer<Quaternion<double>> staged(context_.device, std::min(own.count, stagedGrains));
  forEachPiece(own, stagedGrains, [&](const Share& ids) {
    exportRange(frame, ids, staged.data(), nullptr);
    copyBytes(context_, &result[ids.first - own.first], staged.data(), ids.count * sizeof(result[0]));
  });
  return gatherToAll(context_, std::move(result));
}

template <class T>
std::vector<std::uint32_t> GrainSet<T>::tagsOf(const Share& piece) const {
  std::vector<std::uint32_t> tags(piece.count);
  if (piece.count > 0)
    copyBytes(context_, tags.data(), grains_.tags + (piece.first - share_.first),
              tags.size() * sizeof(tags[0]));
  return tags;
}

template <class T>
std::vector<T> GrainSet<T>::columnById(int column, const Share& piece,
                                       std::span<const std::uint32_t> tags) const {
  if (piece.count == 0) return {};
  std::vector<T> stored(piece.count);
  copyBytes(context_, stored.data(), grains_.at(column, piece.first - share_.first),
            stored.size() * sizeof(T));
  std::vector<T> values(piece.count);
  for (std::int64_t at = 0; at < piece.count; ++at) values[tags[at] & tagPlaceMask] = stored[at];
  return values;
}

template <class T>
std::vector<double> GrainSet<T>::slips() const {
  std::vector<double> own;
  for (const Share& piece : pieces(share_)) {
    const std::vector<T> column = columnById(Column::slip, piece, tagsOf(piece));
    own.insert(own.end(), column.begin(), column.end());
  }
  return gatherToAll(context_, std::move(own));
}

template <class T>
void GrainSet<T>::countPoles(const Quaternion<double>& frame, PoleFigureCounter& counter) const {
  Buffer<Quaternion<double>> staged(context_.device, std::min(share_.count, stagedGrains));
  Buffer<double> weights(context_.device, grains_.weights != nullptr ? staged.size() : 0);
  forEachPiece(share_, stagedGrains, [&](const Share& ids) {
    exportRange(frame, ids, staged.data(), weights.data());
    counter.add(staged.data(), weights.data(), 1 / static_cast<double>(total_), ids.count);
  });
  context_.synchronize();
}

template <class T>
void GrainSet<T>::setTags(const Share& piece, const std::vector<std::uint32_t>& tags) const {
  if (piece.count > 0)
    copyBytes(context_, grains_.tags + (piece.first - share_.first), tags.data(),
              tags.size() * sizeof(tags[0]));
}

template <class T>
void GrainSet<T>::restoreOrder(const Share& chunk, const std::vector<std::uint32_t>& order) const {
  const Share piece = pieceOfChunk(chunk.first);
  const std::int64_t skipped = piece.first - chunk.first;
  std::vector<bool> seen(chunk.count);
  std::vector<std::uint32_t> tags;
  for (const std::uint32_t place : order) {
    if (place >= chunk.count || seen[place]) refuseDamagedState();
    seen[place] = true;
    if (place >= skipped && place < skipped + piece.count)
      tags.push_back(static_cast<std::uint32_t>(place - skipped));
  }
  setTags(piece, tags);
}

template <class T>
std::vector<StateField> GrainSet<T>::fields() const {
  using Tags = std::vector<std::uint32_t>;
  mayHaveSlipped_ = true;
  std::vector<StateField> fields;
  // read(piece, tags) gives this rank's values, and write(piece, tags, values) takes them in the order of the
  // ids.
  const auto add = [&]<class V>(std::string name, V /*type*/, const auto& read, const auto& write) {
    const auto gather = [=, this](const Share& chunk) {
      const Share piece = pieceOfChunk(chunk.first);
      return FieldPiece(gatherToFirst<V>(context_, read(piece, tagsOf(piece))));
    };
    const auto scatter = [=, this](const Share& chunk, FieldPiece& values) {
      const Share piece = pieceOfChunk(chunk.first);
      if (piece.count > 0) write(piece, tagsOf(piece), &numbersOf<V>(values)[piece.first - chunk.first]);
    };
    fields.push_back({std::move(name), total_, 1, chunkGrains, gather, scatter});
  };
  const auto readOrder = [](const Share& piece, Tags tags) {
    for (std::uint32_t& tag : tags)
      tag = (tag & tagPlaceMask) + static_cast<std::uint32_t>(piece.first % chunkGrains);
    return tags;
  };
  add("order", std::uint32_t(), readOrder, [](auto&&... /*unused*/) {});
  fields.back().scatter = [this](const Share& chunk, FieldPiece& order) {
    restoreOrder(chunk, numbersOf<std::uint32_t>(order));
  };
  const auto readSymmetry = [](const Share& piece, const Tags& tags) {
    Tags symmetry(piece.count);
    for (const std::uint32_t tag : tags) symmetry[tag & tagPlaceMask] = tag >> tagPlaceBits;
    return symmetry;
  };
  add("symmetry", std::uint32_t(), readSymmetry,
      [this](const Share& piece, Tags tags, const std::uint32_t* symmetry) {
        for (std::uint32_t& tag : tags) {
          tag &= tagPlaceMask;
          if (symmetry[tag] >= static_cast<std::uint32_t>(zone_.view().order)) refuseDamagedState();
          tag |= symmetry[tag] << tagPlaceBits;
        }
        setTags(piece, tags);
      });
  constexpr const char* names[Column::end] = {"Rodrigues 1", "Rodrigues 2", "Rodrigues 3", "slip",
                                              "last turn 1", "last turn 2", "last turn 3", "stress 1",
                                              "stress 2",    "stress 3",    "stress 4",    "stress 5"};
  for (int column = 0; column < columns_; ++column) {
    const auto read = [=, this](const Share& piece, const Tags& tags) {
      return columnById(column, piece, tags);
    };
    const auto write = [=, this](const Share& piece, const Tags& tags, const T* byId) {
      std::vector<T> values(piece.count);
      for (std::int64_t at = 0; at < piece.count; ++at) values[at] = byId[tags[at] & tagPlaceMask];
      copyBytes(context_, grains_.at(column, piece.first - share_.first), values.data(),
                values.size() * sizeof(T));
    };
    add(column < (exact_ ? Column::end : Column::guess) ? names[column] : "weight", T(), read, write);
  }
  return fields;
}

template class GrainSet<float>;
template class GrainSet<double>;

}  // namespace hpp::detail::inline database
