// Lines, fields and numbers of text files as people and spreadsheets save them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hpp::detail {

using Fields = std::vector<std::string_view>;

/// A separator that stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

/// In the order to try them: a decimal comma is likelier beside the first two than they are beside commas.
inline constexpr std::string_view separators = ";\t,| ";

/// The whole file, less a UTF-8 byte-order mark. Refuses one that is too large or holds a NUL byte.
std::string readText(const std::filesystem::path& path, double maxBytes);

std::string_view trimmed(std::string_view text);

/// Lower-case letters and digits only; bytes beyond ASCII stay.
std::string simplified(std::string_view text);

/// Trims and unquotes each field, and drops the empty ones at the end.
Fields split(std::string_view line, char separator);

/// Whether the line starts with # or %, and is not a row of `width` fields whose first cell is a
/// spreadsheet's error such as #N/A.
bool isComment(std::string_view line, char separator = blanks, std::size_t width = 0);

/// Takes a leading plus, a decimal comma and Fortran's D exponent, in any locale. May be infinite or NaN.
std::optional<double> parseNumber(std::string_view text);

/// The separator that cuts the line into at least that many fields, all of them numbers.
std::optional<char> numericSeparator(std::string_view line, std::size_t leastFields);

/// Walks the lines of a file, whatever their endings, and blames errors on the present one.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;

  /// Moves to the next line that holds more than blanks and separators; false at the end.
  bool next();
  void rewind();

  /// Like next(), but also false past the limit on what stands above the rows, where each line costs far
  /// more.
  bool nextInHeader();

  /// Without its ending.
  [[nodiscard]] std::string_view line() const { return line_; }
  [[nodiscard]] std::int64_t lineNumber() const { return lineNumber_; }

  /// A finite number. Refuses a file that uses both the point and the comma as its decimal mark.
  double number(std::string_view field, std::string_view what);

  [[noreturn]] void failHere(const std::string& message) const;
  [[noreturn]] void fail(const std::string& message) const;
  /// For what nextInHeader() did not come to. Names the limit if that stopped it.
  [[noreturn]] void failInHeader(const std::string& message) const;

 private:
  std::filesystem::path path_;
  std::string text_;
  std::size_t position_ = 0;
  std::string_view line_;
  std::int64_t lineNumber_ = 0;
  char decimalMark_ = 0;
};

/// A piece of a user's file, cut short and in quotes, that keeps a message to one printable line.
std::string excerpt(std::string_view text);

/// A CSV field that no spreadsheet takes for a formula.
std::string textField(std::string text);

}  // namespace hpp::detail
