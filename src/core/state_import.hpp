// What the reader of saved states shares with the importer of earlier formats.
#pragma once

#include <istream>

#include "core/saved_state.hpp"

namespace hpp::detail {

/// A stream whose counts are not trusted: nothing is allocated that the rest of it could not fill.
class StateInput {
 public:
  explicit StateInput(std::istream& source) : stream(source) {
    const std::streampos start = stream.tellg();
    end_ = stream.seekg(0, std::ios::end).tellg();
    if (!stream.seekg(start)) throw InputError("a saved state needs a stream that can seek");
  }

  template <class Container>
  Container take(std::uint64_t count) {
    constexpr std::size_t each = sizeof(typename Container::value_type);
    if (count > left() / each) refuseDamagedState();
    Container values(count, typename Container::value_type{});
    if (!stream.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(count * each)))
      refuseDamagedState();
    return values;
  }

  template <class V>
  V get() {
    return take<std::vector<V>>(1)[0];
  }

  void skip(std::uint64_t bytes) {
    if (bytes > left() || !stream.seekg(static_cast<std::streamoff>(bytes), std::ios::cur))
      refuseDamagedState();
  }

  /// Passes over the text if it comes next.
  bool startsWith(std::string_view text) {
    const std::streampos start = stream.tellg();
    if (text.size() <= left() && take<std::string>(text.size()) == text) return true;
    stream.seekg(start);
    return false;
  }

  std::istream& stream;

 private:
  std::uint64_t left() { return end_ - stream.tellg(); }

  std::streampos end_;
};

/// Throws InputError unless there are as many numbers as the piece has.
inline void handOver(const StateField& field, const Share& piece, FieldPiece numbers) {
  if (std::visit([](const auto& list) { return std::ssize(list); }, numbers) != piece.count * field.width)
    refuseDamagedState();
  if (!field.wants || field.wants(piece)) field.scatter(piece, numbers);
}

/// Reads the head of a state that hpp 0.1 wrote, under today's names. The result reads the fields.
std::function<void(const std::vector<StateField>&)> importState(StateInput input, Identity& identity,
                                                                StateValues& values);

}  // namespace hpp::detail
