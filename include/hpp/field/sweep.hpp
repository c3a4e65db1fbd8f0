// Stencil updates over whole blocks or parts of them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "hpp/field/blocks.hpp"

namespace hpp {

namespace detail::inline field {
/// The block's local cells that are in `global` and within `ghosts` of its box. Throws InputError if a
/// stencil of that reach would read beyond the field.
CellInterval sweptCells(const Block& block, const FieldGeometry& field, const CellInterval& global,
                        std::int64_t ghosts, const Cell& reach);

/// Brings the `written` boxes of `scratch` and the other cells of `field` together in one of the two,
/// whichever needs less copying. Returns true if that is `scratch`.
bool mergeScratch(const ExecutionContext& context, const RawField& field, const RawField& scratch,
                  const std::vector<CellInterval>& written);
}  // namespace detail::inline field

/// Replaces a field's values by a stencil of the old ones. New values go to a clone, which is made on first
/// use and freed with the sweep. Cells that a call does not cover keep their values, ghosts included; but
/// the field's storage may be swapped, which ends the life of its accessors.
/// Where no stream is given, the block's own is used.
template <class T>
class Sweep {
 public:
  using OptionalStream = std::optional<Stream>;

  /// `reach` is how far the stencil reads along each axis.
  explicit Sweep(FieldHandle<T> handle, const Cell& reach = {1, 1, 1}) : handle_(handle), reach_(reach) {}
  virtual ~Sweep() = default;

  /// For per-block set-up, which the owner of the blocks calls before the first step.
  virtual void configure(Block& /*block*/) {}

  void run(Block& block, OptionalStream stream = {}) { runOnInterval(block, block.box(), 0, stream); }
  void operator()(Block& block, OptionalStream stream = {}) { run(block, stream); }

  /// Updates the cells of a global interval that lie in the block's box grown by `ghosts`.
  void runOnInterval(Block& block, const CellInterval& global, std::int64_t ghosts = 1,
                     OptionalStream stream = {}) {
    runDeferred(block, global, ghosts, stream);
    commit(block, stream);
  }

  /// Leaves the field as it is until commit(), so that several intervals can make up one step.
  void runDeferred(Block& block, const CellInterval& global, std::int64_t ghosts = 1,
                   OptionalStream stream = {}) {
    const Field<T>& field = block.field(handle_);
    const CellInterval cells = detail::sweptCells(block, field, global, ghosts, reach_);
    if (cells.empty()) return;
    auto entry = scratch_.find(&field);
    if (entry == scratch_.end())
      entry = scratch_.emplace(&field, Scratch{field.cloneUninitialised(), {}}).first;
    apply(contextOn(block, stream), block, field, entry->second.values, cells);
    entry->second.written.push_back(cells);
  }

  void commit(Block& block, OptionalStream stream = {}) {
    Field<T>& field = block.field(handle_);
    const auto entry = scratch_.find(&field);
    if (entry == scratch_.end()) return;
    Scratch& scratch = entry->second;
    if (detail::mergeScratch(contextOn(block, stream), field, scratch.values, scratch.written)) {
      field.swapStorage(scratch.values);
    }
    scratch.written.clear();
  }

  /// These two refer to this sweep, which must outlive them.
  std::function<void(Block&)> asFunction(OptionalStream stream = {}) {
    return [this, stream](Block& block) { run(block, stream); };
  }
  std::function<void(Block&)> asFunctionOnInterval(const CellInterval& global, std::int64_t ghosts = 1,
                                                   OptionalStream stream = {}) {
    return [this, global, ghosts, stream](Block& block) { runOnInterval(block, global, ghosts, stream); };
  }

  /// These two keep the sweep alive.
  static std::function<void(Block&)> asFunction(std::shared_ptr<Sweep> sweep) {
    return [sweep = std::move(sweep)](Block& block) { sweep->run(block); };
  }
  static std::function<void(Block&, Stream)> asFunctionOnInterval(std::shared_ptr<Sweep> sweep,
                                                                  const CellInterval& global,
                                                                  std::int64_t ghosts = 1) {
    return [sweep = std::move(sweep), global, ghosts](Block& block, Stream stream) {
      sweep->runOnInterval(block, global, ghosts, stream);
    };
  }

 protected:
  /// Writes every component of `target` on the local `cells`, on the context's threads or stream.
  virtual void apply(const ExecutionContext& context, Block& block, const Field<T>& source, Field<T>& target,
                     const CellInterval& cells) = 0;

 private:
  struct Scratch {
    Field<T> values;
    std::vector<CellInterval> written;
  };

  static ExecutionContext contextOn(const Block& block, OptionalStream stream) {
    ExecutionContext context = block.context();
    context.stream = stream.value_or(context.stream);
    return context;
  }

  FieldHandle<T> handle_;
  Cell reach_;
  std::map<const Field<T>*, Scratch> scratch_;
};

}  // namespace hpp
