// The readers of what an earlier command left in a result folder.
#include <zlib.h>

#include <cstring>

#include "fuzz/targets.hpp"
#include "io/folder_record.hpp"
#include "run/sweep/journal.hpp"

namespace hpp::fuzz {
namespace {

constexpr std::string_view journalOpening = "hpp sweep journal, format 1\n";
constexpr std::int64_t journalRows = 2;

/// A record is its row, its sizes when packed and when plain, and its packed bytes.
using RecordHead = std::array<std::int64_t, 3>;

/// The input is one plain record, since a fuzzer would never get past zlib's checksum. It is also the rest of
/// the file.
void readAnyJournal(const std::string& plain) {
  uLongf size = compressBound(plain.size());
  std::string packed(size, '\0');
  expect(compress(reinterpret_cast<Bytef*>(packed.data()), &size,
                  reinterpret_cast<const Bytef*>(plain.data()), plain.size()) == Z_OK,
         "a packed record");
  const RecordHead head{0, static_cast<std::int64_t>(size), std::ssize(plain)};
  std::string file(journalOpening);
  file.append(reinterpret_cast<const char*>(head.data()), sizeof head).append(packed, 0, size).append(plain);
  const detail::SweepJournal journal(writeScratch("sweep.journal", file), journalRows);
  for (const std::optional<detail::RowRecord>& record : journal.read(0, journalRows, 1)) {
    if (!record) continue;
    expect(record->steps >= 0, "a count of steps");
    for (const detail::RowArray& array : record->arrays)
      expect(array.width > 0 && std::ssize(array.values) % array.width == 0, "an array of whole rows");
  }
}

std::vector<std::string> journalSeeds() {
  const std::string packed =
      detail::RowRecord{
          .steps = 2,
          .isBatched = true,
          .failure = "none",
          .inputs = {{"a.csv", "1 bytes, crc32 00000000"}},
          .arrays = {{"curve/stress", "MPa", 1, {1, 2}}, {"phases/0/texture/euler", "degrees", 3, {1, 2, 3}}}}
          .packed();
  RecordHead head{};
  std::memcpy(head.data(), packed.data(), sizeof head);
  std::string plain(head[2], '\0');
  uLongf size = plain.size();
  expect(uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                    reinterpret_cast<const Bytef*>(packed.data() + sizeof head), head[1]) == Z_OK,
         "a plain record");
  return {plain, packed};
}

/// The input is both a summary and the list that a kill leaves in its place.
void readAnySummary(const std::string& bytes) {
  static const std::filesystem::path folder =
      writeScratch("curve.csv", "time,strain,stress,s11,s22,s33,s23,s13,s12,F11,\n1\n").parent_path();
  writeScratch(detail::summaryName, bytes);
  writeScratch(detail::journalName("fit"), bytes);
  detail::FolderRecord record(folder);
  for (const char* command : {"run", "fit", "permeability"}) {
    for (const auto& [name, fingerprint] : record.filesOf(command))
      expect(fingerprint == detail::fingerprintOf(folder / name) && name.find('/') == std::string::npos,
             "a file of this folder");
  }
}

}  // namespace

Targets folderTargets() {
  return {{"summary", {readAnySummary}}, {"sweep_journal", {readAnyJournal, journalSeeds}}};
}

}  // namespace hpp::fuzz
