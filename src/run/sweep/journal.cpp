#include "run/sweep/journal.hpp"

#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "hpp/core/error.hpp"

namespace hpp::detail::inline run {
namespace {

constexpr std::string_view journalOpening = "hpp sweep journal, format 1\n";

struct RecordHead {
  std::int64_t row;
  std::int64_t packedBytes;
  std::int64_t plainBytes;
};

struct RecordWriter {
  std::string bytes;

  void raw(const void* data, std::size_t count) { bytes.append(static_cast<const char*>(data), count); }
  void flag(bool value) { bytes += static_cast<char>(value); }
  void resize(const auto& list) {
    const std::int64_t size = std::ssize(list);
    raw(&size, sizeof size);
  }
};

struct RecordReader {
  std::string_view bytes;

  void raw(void* data, std::size_t count) {
    if (count > bytes.size()) throw Error("a record ends too soon");
    bytes.remove_prefix(bytes.copy(static_cast<char*>(data), count));
  }
  void flag(bool& value) {
    char byte = 0;
    raw(&byte, 1);
    value = byte != 0;
  }
  void resize(auto& list) {
    std::int64_t size = 0;
    raw(&size, sizeof size);
    if (size < 0 || size > std::ssize(bytes)) throw Error("a record ends too soon");
    list.resize(size);
  }
};

/// One list of calls both writes and reads.
void transferRecord(auto& stream, auto& record) {
  const auto number = [&](auto& value) { stream.raw(&value, sizeof value); };
  const auto list = [&](auto& values) {
    stream.resize(values);
    stream.raw(values.data(), std::span(values).size_bytes());
  };
  number(record.row);
  number(record.steps);
  stream.flag(record.isBatched);
  list(record.failure);
  stream.resize(record.inputs);
  for (auto& input : record.inputs) {
    list(input.path);
    list(input.fingerprint);
  }
  stream.resize(record.arrays);
  for (auto& array : record.arrays) {
    list(array.name);
    list(array.units);
    number(array.width);
    list(array.values);
  }
}

}  // namespace

std::string RowRecord::packed() const {
  RecordWriter plain;
  transferRecord(plain, *this);
  uLongf size = compressBound(plain.bytes.size());
  std::string bytes(sizeof(RecordHead) + size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(&bytes[sizeof(RecordHead)]), &size,
                reinterpret_cast<const Bytef*>(plain.bytes.data()), plain.bytes.size(), Z_BEST_SPEED) != Z_OK)
    throw Error("not enough memory to compress a row's results");
  const RecordHead head{row, static_cast<std::int64_t>(size), std::ssize(plain.bytes)};
  std::memcpy(bytes.data(), &head, sizeof head);
  bytes.resize(sizeof head + size);
  return bytes;
}

std::optional<RowRecord> RowRecord::unpacked(std::string_view bytes) {
  constexpr std::int64_t mostCompression = 1032;  // This is zlib's limit.
  RecordHead head{};
  if (bytes.copy(reinterpret_cast<char*>(&head), sizeof head) < sizeof head) return {};
  bytes.remove_prefix(sizeof head);
  if (head.plainBytes < 0 || head.plainBytes > mostCompression * std::ssize(bytes)) return {};
  std::string plain(head.plainBytes, '\0');
  uLongf size = plain.size();
  if (uncompress(reinterpret_cast<Bytef*>(plain.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
                 bytes.size()) != Z_OK)
    return {};
  RowRecord record;
  try {
    RecordReader reader{plain};
    transferRecord(reader, record);
  } catch (const Error&) {
    return {};
  }
  const auto hasWholeRows = [](const RowArray& array) {
    return array.width > 0 && std::ssize(array.values) % array.width == 0;
  };
  const bool isSound =
      record.row == head.row && record.steps >= 0 && std::ranges::all_of(record.arrays, hasWholeRows);
  return isSound ? std::optional(std::move(record)) : std::nullopt;
}

SweepJournal::SweepJournal(std::filesystem::path path, std::int64_t rows)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "a+e"), std::fclose), places_(rows) {
  if (!file_) fail("open");
  // A file system that has no locks gives another error.
  if (flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError(path_.string() + ": another process is running this same sweep");
  const std::string opening = bytesAt({0, std::ssize(journalOpening)});
  if (!journalOpening.starts_with(opening))
    throw InputError(path_.string() + " is not a journal that this hpp can read; move it away");
  end_ = std::ssize(journalOpening);
  if (opening != journalOpening) append(journalOpening.substr(opening.size()));
  findRecords();
  if (ftruncate(fileno(file_.get()), end_) != 0) fail("write");
}

void SweepJournal::fail(const char* action) const {
  throw Error(fmt::format("{}: cannot {}: {}", path_.string(), action, std::strerror(errno)));
}

/// They are fewer where the file ends.
std::string SweepJournal::bytesAt(const Place& place) const {
  std::string bytes(place.bytes, '\0');
  if (fseeko(file_.get(), place.offset, SEEK_SET) != 0) fail("read");
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file_.get()));
  if (std::ferror(file_.get()) != 0) fail("read");
  return bytes;
}

void SweepJournal::findRecords() {
  const auto size = static_cast<std::int64_t>(file_size(path_));
  constexpr std::int64_t headBytes = sizeof(RecordHead);
  for (RecordHead head{}; end_ + headBytes <= size;) {
    bytesAt({end_, headBytes}).copy(reinterpret_cast<char*>(&head), sizeof head);
    if (head.row < 0 || head.row >= std::ssize(places_) || head.packedBytes < 1 ||
        head.packedBytes > size - end_ - headBytes)
      return;
    places_[head.row] = {end_, headBytes + head.packedBytes};
    end_ += places_[head.row].bytes;
  }
}

void SweepJournal::append(std::span<const char> records) {
  if (records.empty()) return;
  if (fseeko(file_.get(), 0, SEEK_END) != 0 ||
      std::fwrite(records.data(), 1, records.size(), file_.get()) < records.size() ||
      std::fflush(file_.get()) != 0 || fdatasync(fileno(file_.get())) != 0)
    fail("write");
  findRecords();
}

std::vector<std::optional<RowRecord>> SweepJournal::read(std::int64_t first, std::int64_t count,
                                                         int threads) const {
  std::vector<std::string> packed(count);
  for (std::int64_t at = 0; at < count; ++at) {
    if (places_[first + at].bytes > 0) packed[at] = bytesAt(places_[first + at]);
  }
  std::vector<std::optional<RowRecord>> records(count);
#pragma omp parallel for num_threads(threads)
  for (std::int64_t at = 0; at < count; ++at) records[at] = RowRecord::unpacked(packed[at]);
  return records;
}

void SweepJournal::remove() const {
  std::error_code ignored;  // The results are complete without this.
  std::filesystem::remove(path_, ignored);
}

}  // namespace hpp::detail::inline run
