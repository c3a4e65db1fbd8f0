// The container in which every solver saves its state (docs/results.md). A state names its problem, and
// then holds named values, which all ranks have, and named fields, which they share out by global id. A
// solver that has stages saves one state after another.
#pragma once

#include <cstring>
#include <iosfwd>
#include <map>
#include <string>
#include <variant>

#include "core/split.hpp"
#include "hpp/core/tensor.hpp"

namespace hpp::detail {

/// Named facts about the problem, which must be the same on restoring.
using Identity = std::vector<std::pair<std::string, std::string>>;

[[noreturn]] void refuseDamagedState();

/// Numbers, flags, enumerations and Vectors of them. One list of calls serves for saving and for restoring.
/// A name that was not saved is restored as zero, so a later version may add names.
class StateValues {
 public:
  /// Reals are held as their bits.
  std::map<std::string, std::vector<std::int64_t>> words = {};
  bool restoring = false;

  template <class V>
  void operator()(const std::string& name, V& value) {
    column(name, std::span(&value, 1), std::identity());
  }

  template <class V>
  void list(const std::string& name, V& values) {
    rows(name, values, name);
    column(name, values, std::identity());
  }

  /// Saves or restores the length of a table. `anyColumn` must be one that every version saves.
  template <class Table>
  void rows(const std::string& name, Table& table, const std::string& anyColumn) {
    std::int64_t length = std::ssize(table);
    (*this)(name + " length", length);
    if constexpr (!std::is_const_v<Table>) {
      if (!restoring) return;
      if (length < 0 || length > std::ssize(words[anyColumn])) refuseDamagedState();
      table.assign(length, {});
    }
  }

  /// The projection gives a reference into a row.
  template <class Table, class Projection>
  void column(const std::string& name, Table&& table, const Projection& projection) {
    std::vector<std::int64_t>& stored = words[name];
    const bool absent = stored.empty();
    std::size_t at = 0;
    for (auto& row : table) {
      forEachNumber(std::invoke(projection, row), [&]<class N>(N& number) {
        if (!restoring) return stored.push_back(toWord(number));
        if (!absent && at == stored.size()) refuseDamagedState();
        if constexpr (!std::is_const_v<N>) number = fromWord<N>(absent ? 0 : stored[at++]);
      });
    }
    if (restoring && at != stored.size()) refuseDamagedState();
  }

 private:
  template <class V, class Action>
  static void forEachNumber(V& value, const Action& action) {
    if constexpr (std::is_array_v<V>) {
      for (auto& part : value) forEachNumber(part, action);
    } else if constexpr (std::is_class_v<V>) {
      forEachNumber(value.values, action);
    } else {
      action(value);
    }
  }

  template <class N>
  static std::int64_t toWord(N number) {
    if constexpr (std::is_floating_point_v<N>) return __builtin_bit_cast(std::int64_t, double{number});
    return static_cast<std::int64_t>(number);
  }

  template <class N>
  static N fromWord(std::int64_t word) {
    if constexpr (std::is_floating_point_v<N>) return __builtin_bit_cast(double, word);
    if (toWord(static_cast<N>(word)) != word) refuseDamagedState();
    return static_cast<N>(word);
  }
};

/// The numbers of some items of a field, item after item. The order of the types is part of the format.
using FieldPiece = std::variant<std::vector<float>, std::vector<double>, std::vector<std::uint32_t>,
                                std::vector<std::int64_t>>;

/// A field passes through the host in pieces, which start at multiples of `pieceItems`.
struct StateField {
  std::string name;
  std::int64_t items;  ///< This counts those of all ranks.
  int width;           ///< An item has so many numbers.
  std::int64_t pieceItems;

  /// Collective. Only the first rank's result is used.
  std::function<FieldPiece(const Share& piece)> gather;

  /// Takes this rank's part of a piece. It is called only for the pieces that `wants`, if there is one.
  std::function<void(const Share& piece, FieldPiece& values)> scatter;
  std::function<bool(const Share& piece)> wants = {};

  bool isSingle = false;
};

/// Changes the precision if need be. Throws InputError if the numbers are of another kind.
template <class T>
std::vector<T>& numbersOf(FieldPiece& piece) {
  const auto convert = [&]<class S>(const std::vector<S>& stored) {
    if (std::is_integral_v<S> || std::is_integral_v<T>) refuseDamagedState();
    return std::vector<T>(stored.begin(), stored.end());
  };
  if (!std::holds_alternative<std::vector<T>>(piece)) piece = std::visit(convert, piece);
  return std::get<std::vector<T>>(piece);
}

/// A field whose items the ranks hold in consecutive runs. read(items) returns a vector of T, and
/// write(items, values) takes a pointer; both count the items from this rank's first.
template <class T, class Read, class Write>
StateField splitField(const ExecutionContext& context, std::string name, const Split& split, int width,
                      const Read& read, const Write& write) {
  return {
      std::move(name),
      split.total,
      width,
      itemsPerPiece(width * sizeof(double)),
      [=](const Share& piece) { return FieldPiece(gatherToFirst<T>(context, read(split.localPart(piece)))); },
      [=](const Share& piece, FieldPiece& values) {
        const Share part = split.localPart(piece);
        write(part, numbersOf<T>(values).data() + (split.own.first + part.first - piece.first) * width);
      },
      [=](const Share& piece) { return split.localPart(piece).count > 0; },
      std::is_same_v<T, float>};
}

using ByteSink = std::function<void(std::string_view)>;

/// Collective. Only the first rank writes.
void writeState(const ExecutionContext& context, const ByteSink& sink, const Identity& identity,
                const StateValues& values, const std::vector<StateField>& fields = {});
void writeState(const ExecutionContext& context, std::ostream& stream, const Identity& identity,
                const StateValues& values, const std::vector<StateField>& fields = {});

/// Reads one state, of this format or an earlier one. Every failure is an InputError.
class StateReader {
 public:
  /// Reads the identity and the values, and leaves the stream at the fields.
  explicit StateReader(std::istream& stream);

  /// Names the first fact that differs.
  void require(const Identity& wanted) const;

  /// Collective. It must be called, even with no fields, before the stream's next state is read.
  void readFields(const ExecutionContext& context, const std::vector<StateField>& fields = {});

  Identity identity;
  StateValues values{.restoring = true};
  bool isImported = false;  ///< It is in a format of hpp 0.1.

 private:
  std::function<void(const std::vector<StateField>&)> readFields_;
};

}  // namespace hpp::detail
