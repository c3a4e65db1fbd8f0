// A state is a signature, a version and a series of records, in little-endian byte order. A record is a
// Label, a name and the data. Its checksum is tested before anything reads the data.
#include "core/saved_state.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <bit>
#include <istream>
#include <ostream>

#include "core/state_import.hpp"

namespace hpp::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view signature = "hpp state\n";
constexpr std::uint32_t formatVersion = 1;

/// A field's kind is Field plus the place of its type in FieldPiece.
enum class RecordKind : std::uint16_t { Fact, Value, EndOfHead, EndOfFields, Field };

struct Label {
  std::uint32_t checksum;  ///< It covers the rest of the record.
  RecordKind kind;
  std::uint16_t nameBytes;
  std::int64_t firstItem;
  std::uint64_t dataBytes;
};

template <class V>
std::string_view bytesOf(const V* values, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(V)};
}

std::string_view bytesOf(const FieldPiece& piece) {
  return std::visit([](const auto& numbers) { return bytesOf(numbers.data(), numbers.size()); }, piece);
}

std::uint32_t checksumOf(const Label& label, std::string_view name, std::string_view data) {
  uLong crc = 0;
  for (const std::string_view part : {bytesOf(&label).substr(sizeof label.checksum), name, data}) {
    if (!part.empty()) crc = crc32_z(crc, reinterpret_cast<const Bytef*>(part.data()), part.size());
  }
  return static_cast<std::uint32_t>(crc);
}

struct Record {
  explicit Record(StateInput& source) : input(source), label(source.get<Label>()) {
    name = input.take<std::string>(label.nameBytes);
  }

  template <class Container>
  Container data() {
    if (label.dataBytes % sizeof(typename Container::value_type) != 0) refuseDamagedState();
    auto values = input.take<Container>(label.dataBytes / sizeof(typename Container::value_type));
    if (label.checksum != checksumOf(label, name, bytesOf(values.data(), values.size())))
      refuseDamagedState();
    return values;
  }

  FieldPiece piece() {
    const int type = static_cast<int>(label.kind) - static_cast<int>(RecordKind::Field);
    if (type == 0) return data<std::vector<float>>();
    if (type == 1) return data<std::vector<double>>();
    if (type == 2) return data<std::vector<std::uint32_t>>();
    if (type == 3) return data<std::vector<std::int64_t>>();
    refuseDamagedState();
  }

  StateInput& input;
  Label label;
  std::string name;
};

/// The fields may come in any order, and each one's pieces in the order of their items.
void readRecords(StateInput& input, const std::vector<StateField>& fields) {
  std::vector<std::int64_t> done(fields.size());
  while (true) {
    Record record(input);
    if (record.label.kind == RecordKind::EndOfFields && record.data<std::string>().empty()) break;
    const auto field = std::ranges::find(fields, record.name, &StateField::name);
    if (field == fields.end()) refuseDamagedState();
    std::int64_t& first = done[field - fields.begin()];
    const Share piece{first, std::min(field->pieceItems, field->items - first)};
    if (record.label.firstItem != first || piece.count <= 0) refuseDamagedState();
    first = piece.end();
    if (field->wants && !field->wants(piece)) {
      input.skip(record.label.dataBytes);
    } else {
      handOver(*field, piece, record.piece());
    }
  }
  for (std::size_t at = 0; at < fields.size(); ++at) {
    if (done[at] != fields[at].items) refuseDamagedState();
  }
}

}  // namespace

void refuseDamagedState() { throw InputError("the saved state is cut short or damaged"); }

void writeState(const ExecutionContext& context, const ByteSink& sink, const Identity& identity,
                const StateValues& values, const std::vector<StateField>& fields) {
  const auto write = [&](RecordKind kind, std::string_view name, std::string_view data,
                         std::int64_t firstItem = 0) {
    Label label{0, kind, static_cast<std::uint16_t>(name.size()), firstItem, data.size()};
    label.checksum = checksumOf(label, name, data);
    sink(std::string(bytesOf(&label)).append(name));
    sink(data);
  };
  onFirstRank(context, [&] {
    sink(std::string(signature).append(bytesOf(&formatVersion)));
    for (const auto& [name, text] : identity) write(RecordKind::Fact, name, text);
    for (const auto& [name, words] : values.words)
      write(RecordKind::Value, name, bytesOf(words.data(), words.size()));
    write(RecordKind::EndOfHead, "", "");
  });
  for (const StateField& field : fields) {
    forEachPiece({0, field.items}, field.pieceItems, [&](const Share& piece) {
      const FieldPiece numbers = field.gather(piece);
      const auto kind =
          static_cast<RecordKind>(static_cast<std::size_t>(RecordKind::Field) + numbers.index());
      onFirstRank(context, [&] { write(kind, field.name, bytesOf(numbers), piece.first); });
    });
  }
  onFirstRank(context, [&] { write(RecordKind::EndOfFields, "", ""); });
}

void writeState(const ExecutionContext& context, std::ostream& stream, const Identity& identity,
                const StateValues& values, const std::vector<StateField>& fields) {
  const auto sink = [&](std::string_view bytes) {
    if (!(stream << bytes)) throw Error("the saved state could not be written");
  };
  writeState(context, sink, identity, values, fields);
}

StateReader::StateReader(std::istream& stream) {
  StateInput input(stream);
  if (!input.startsWith(signature)) {
    isImported = true;
    values.restoring = false;
    readFields_ = importState(input, identity, values);
    values.restoring = true;
    return;
  }
  if (const auto version = input.get<std::uint32_t>(); version != formatVersion) {
    throw InputError(fmt::format("the saved state has format version {}, and this hpp reads up to {}",
                                 version, formatVersion));
  }
  for (bool ended = false; !ended;) {
    Record record(input);
    if (record.label.kind == RecordKind::Value) {
      values.words[record.name] = record.data<std::vector<std::int64_t>>();
    } else if (record.label.kind == RecordKind::Fact) {
      identity.emplace_back(record.name, record.data<std::string>());
    } else if (!(ended = record.label.kind == RecordKind::EndOfHead && record.data<std::string>().empty())) {
      refuseDamagedState();
    }
  }
  readFields_ = [input](const std::vector<StateField>& fields) mutable { readRecords(input, fields); };
}

void StateReader::require(const Identity& wanted) const {
  const auto [was, is] = std::ranges::mismatch(identity, wanted);
  if (was != identity.end() && is != wanted.end() && was->first == is->first) {
    throw InputError(
        fmt::format("it was saved for another {}: \"{}\", not \"{}\"", was->first, was->second, is->second));
  }
  if (identity != wanted) throw InputError("it was saved for another model");
}

void StateReader::readFields(const ExecutionContext& context, const std::vector<StateField>& fields) {
  failTogether(context, [&] { readFields_(fields); });
}

}  // namespace hpp::detail
