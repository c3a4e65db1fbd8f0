// Lines, fields and numbers of text files as people and spreadsheets save them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hpp::detail::inline io {

using Fields = std::vector<std::string_view>;

/// A separator that stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

/// In the order to try them: a decimal comma is likelier beside the first two than they are beside commas.
inline constexpr std::string_view separators = ";\t,| ";

/// The whole file, less a UTF-8 byte-order mark. Refuses one that is too large or holds a NUL byte.
std::string readText(const std::filesystem::path& path, double maxBytes);

std::string_view trimmed(std::string_view text);

/// Text from a web page or a spreadsheet may have no-break or thin spaces between its words.
std::string withPlainSpaces(std::string_view text);

/// Lower-case letters and digits only; bytes beyond ASCII stay, but for those spaces.
std::string simplified(std::string_view text);

/// Trims and unquotes each field, and drops the empty ones at the end.
Fields split(std::string_view line, char separator);
void split(std::string_view line, char separator, Fields& fields);

/// Whether the line's last field opens a quote and does not close it.
bool endsInQuotes(std::string_view line, char separator);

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
  /// Of a text that is already at hand. Messages call it by that name.
  TextFile(std::filesystem::path name, std::string text) : path_(std::move(name)), text_(std::move(text)) {}
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;

  /// Moves to the next line that holds more than blanks and separators; false at the end.
  bool next();
  void rewind();

  /// Makes the next line a part of the present one, as for a line break in quotes, and returns that part.
  /// Nothing at the end of the file, or where the whole would pass the limit on a line.
  std::optional<std::string_view> extend();

  struct Place {
    std::string_view line = {};
    std::int64_t lineNumber = 0;
    std::size_t end = 0;          ///< Where the next line starts.
    std::int64_t extensions = 0;  ///< The further lines that are a part of this one.
  };
  [[nodiscard]] Place place() const { return place_; }
  void moveTo(const Place& place) { place_ = place; }

  /// Like next(), but also false past the limit on what stands above the rows, where each line costs far
  /// more.
  bool nextInHeader();

  /// Without its ending.
  [[nodiscard]] std::string_view line() const { return place_.line; }
  [[nodiscard]] std::int64_t lineNumber() const { return place_.lineNumber; }

  /// A finite number. Refuses a file that uses both the point and the comma as its decimal mark.
  double number(std::string_view field, std::string_view what);

  [[noreturn]] void failHere(const std::string& message) const;
  [[noreturn]] void failAt(std::int64_t line, const std::string& message) const;
  [[noreturn]] void fail(const std::string& message) const;
  /// For what nextInHeader() did not come to. Names the limit if that stopped it.
  [[noreturn]] void failInHeader(const std::string& message) const;

 private:
  std::string_view takeLine();

  std::filesystem::path path_;
  std::string text_;
  Place place_;
  char decimalMark_ = 0;
};

/// A piece of a user's file, cut short and in quotes, that keeps a message to one printable line.
std::string excerpt(std::string_view text);

/// A CSV field that no spreadsheet takes for a formula.
std::string textField(std::string text);

}  // namespace hpp::detail::inline io
