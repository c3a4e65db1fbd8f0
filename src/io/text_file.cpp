#include "io/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/binary_formats.hpp"
#include "core/whole_file.hpp"
#include "hpp/core/error.hpp"

namespace hpp::detail::inline io {
namespace {

constexpr std::size_t maxLineBytes = 1 << 16;
constexpr std::size_t maxHeaderBytes = 100000;
constexpr std::string_view noBreakSpace = "\xC2\xA0";
constexpr std::string_view minusSign = "\xE2\x88\x92";

/// With `inRows`, an endless line is refused early. TextFile::next() finds the others, and their numbers.
std::string readChecked(const std::filesystem::path& path, double maxBytes, bool inRows) {
  std::size_t unbroken = 0;
  bool first = true;
  std::string text = readWholeFile(path, maxBytes, [&](std::string_view part) {
    if (const auto format = std::exchange(first, false) ? describeBinaryFormat(part) : std::nullopt)
      throw InputError(fmt::format("{}: {}", path.string(), *format));
    if (part.find('\0') != std::string_view::npos) {
      throw InputError(
          fmt::format("{}: this is not UTF-8 text; if it is UTF-16, save it as UTF-8", path.string()));
    }
    unbroken = part.find_first_of("\r\n") == std::string_view::npos ? unbroken + part.size() : 0;
    if (inRows && unbroken > 16 * maxLineBytes) {
      throw InputError(
          fmt::format("{}: a line is longer than the limit of {} bytes", path.string(), maxLineBytes));
    }
  });
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace

std::string readText(const std::filesystem::path& path, double maxBytes) {
  return readChecked(path, maxBytes, false);
}

std::string_view trimmed(std::string_view text) {
  const auto isBlank = [](char character) { return character == ' ' || character == '\t'; };
  while (!text.empty() && (isBlank(text.front()) || text.starts_with(noBreakSpace))) {
    text.remove_prefix(isBlank(text.front()) ? 1 : noBreakSpace.size());
  }
  while (!text.empty() && (isBlank(text.back()) || text.ends_with(noBreakSpace))) {
    text.remove_suffix(isBlank(text.back()) ? 1 : noBreakSpace.size());
  }
  return text;
}

std::string withPlainSpaces(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return std::string(text);
  constexpr std::string_view spaces[] = {noBreakSpace, "\u202F", "\u2009"};
  std::string result;
  while (!text.empty()) {
    const auto* space =
        std::ranges::find_if(spaces, [&](std::string_view one) { return text.starts_with(one); });
    result += space == std::end(spaces) ? text[0] : ' ';
    text.remove_prefix(space == std::end(spaces) ? 1 : space->size());
  }
  return result;
}

std::string simplified(std::string_view text) {
  std::string result;
  for (const unsigned char character : withPlainSpaces(text)) {
    if (character >= 0x80 || std::isalnum(character) != 0)
      result += static_cast<char>(std::tolower(character));
  }
  return result;
}

namespace {

/// Returns whether the line ends within quotes.
bool cutFields(std::string_view line, char separator, Fields& fields) {
  fields.clear();
  bool quoted = false;
  bool begun = false;
  for (std::size_t start = 0, at = 0; at <= line.size(); ++at) {
    if (at < line.size()) {
      // A quote that opens no field is an inch mark or the like.
      if (line[at] == '"') {
        if (quoted || (!begun && trimmed(line.substr(start, at - start)).empty()) || line[at - 1] == '"')
          quoted = !quoted;
        begun = true;
      }
      if (quoted || !(line[at] == separator || (separator == blanks && line[at] == '\t'))) continue;
    }
    std::string_view field = trimmed(line.substr(start, at - start));
    start = at + 1;
    begun = false;
    if (field.empty() && separator == blanks) continue;
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"')
      field = trimmed(field.substr(1, field.size() - 2));
    fields.push_back(field);
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return quoted;
}

}  // namespace

void split(std::string_view line, char separator, Fields& fields) { cutFields(line, separator, fields); }

Fields split(std::string_view line, char separator) {
  Fields fields;
  cutFields(line, separator, fields);
  return fields;
}

bool endsInQuotes(std::string_view line, char separator) {
  Fields fields;
  return line.find('"') != std::string_view::npos && cutFields(line, separator, fields);
}

std::optional<double> parseNumber(std::string_view text) {
  char plain[128];
  std::size_t length = 0;
  if (text.starts_with(minusSign)) {
    plain[length++] = '-';
    text.remove_prefix(minusSign.size());
  } else if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  if (text.size() >= sizeof plain) return {};
  for (const char c : text) plain[length++] = c == ',' ? '.' : c == 'D' || c == 'd' ? 'e' : c;
  double value = 0;
  const auto [end, error] = std::from_chars(plain, plain + length, value);
  if (error != std::errc() || end != plain + length) return {};
  return value;
}

bool isComment(std::string_view line, char separator, std::size_t width) {
  line = trimmed(line);
  if (!line.starts_with('#')) return line.starts_with('%');
  const Fields fields = split(line, separator);
  if (fields.size() < 3 || fields.size() > width || fields[0].size() < 2) return true;
  const bool startsWithError =
      fields[0][1] == '#' || std::isalpha(static_cast<unsigned char>(fields[0][1])) != 0;
  const auto isCell = [](std::string_view field) { return field.starts_with('#') || parseNumber(field); };
  return !startsWithError || std::count_if(fields.begin(), fields.end(), isCell) < 3;
}

std::optional<char> numericSeparator(std::string_view line, std::size_t leastFields) {
  const auto isNumber = [](std::string_view field) { return parseNumber(field).has_value(); };
  for (const char separator : separators) {
    const Fields fields = split(line, separator);
    if (fields.size() >= leastFields && std::all_of(fields.begin(), fields.end(), isNumber)) {
      return separator == '\t' ? blanks : separator;
    }
  }
  return {};
}

std::string textField(std::string text) {
  const auto breaksField = [](unsigned char character) { return character == '"' || character < ' '; };
  std::replace_if(text.begin(), text.end(), breaksField, ' ');
  const bool likeFormula = text.find_first_of("=+-@") == text.find_first_not_of(' ') && !text.empty();
  return fmt::format("\"{}{}\"", likeFormula ? "'" : "", text);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

TextFile::TextFile(const std::filesystem::path& path)
    : path_(path), text_(readChecked(path, maxBulkBytes, true)) {}

std::string_view TextFile::takeLine() {
  const std::size_t start = place_.end;
  std::size_t end = start;
  while (end < text_.size() && text_[end] != '\n' && text_[end] != '\r') ++end;
  place_.end = end + (text_.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  return std::string_view(text_).substr(start, end - start);
}

bool TextFile::next() {
  while (place_.end < text_.size()) {
    place_.line = takeLine();
    place_.lineNumber += 1 + std::exchange(place_.extensions, 0);
    if (place_.line.size() > maxLineBytes)
      failHere(fmt::format("the line is longer than the limit of {} bytes", maxLineBytes));
    if (place_.line.find_first_not_of(";\t,| \"\x1A") != std::string_view::npos) return true;
  }
  return false;
}

std::optional<std::string_view> TextFile::extend() {
  if (place_.end >= text_.size()) return {};
  const std::string_view more = takeLine();
  place_.line = {place_.line.data(), more.data() + more.size()};
  ++place_.extensions;
  return place_.line.size() <= maxLineBytes ? std::optional(more) : std::nullopt;
}

bool TextFile::nextInHeader() { return place_.end <= maxHeaderBytes && next(); }

void TextFile::failInHeader(const std::string& message) const {
  fail(place_.end >= text_.size()
           ? message
           : fmt::format("within the limit of {} kB above the rows, {}", maxHeaderBytes / 1000, message));
}

void TextFile::rewind() { place_ = {}; }

double TextFile::number(std::string_view field, std::string_view what) {
  if (field.empty()) failHere(fmt::format("{} is missing", what));
  const std::optional<double> value = parseNumber(field);
  if (!value || !std::isfinite(*value))
    failHere(fmt::format("{} is {}, not a finite number", what, excerpt(field)));
  if (const std::size_t mark = field.find_first_of(".,"); mark != std::string_view::npos) {
    if (decimalMark_ != 0 && decimalMark_ != field[mark]) {
      failHere(
          fmt::format("{} is {}, but earlier numbers have '{}' as the decimal mark; use one mark, and no "
                      "thousands separators",
                      what, excerpt(field), decimalMark_));
    }
    decimalMark_ = field[mark];
  }
  return *value;
}

void TextFile::failHere(const std::string& message) const { failAt(place_.lineNumber, message); }

void TextFile::failAt(std::int64_t line, const std::string& message) const {
  throw InputError(fmt::format("{}:{}: {}", path_.string(), line, message));
}

void TextFile::fail(const std::string& message) const { throw InputError(path_.string() + ": " + message); }

}  // namespace hpp::detail::inline io
