#include "io/table/cells.hpp"

#include <algorithm>
#include <charconv>
#include <regex>

namespace hpp::detail::inline io {
namespace {

constexpr const char* bareUnits =
    "%|percent|pct|mm/mm|m/m|in/in|microstrain|[kmg]?pa|ksi|psi|k?n/mm(?:\\^?2|²)|"
    "1?/(?:s|sec|min|h)|s\\^?-1|per[ _]?s|ms|s|secs?|seconds?|min|minutes?|h|hours?|"
    "deg|degrees?|°|rad|radians?|k?n|lbf|kgf|kips?|mm|(?:u|µ|μ)m|°c";

bool isDigit(char character) { return character >= '0' && character <= '9'; }

bool opensBracket(std::string_view text) { return text.starts_with('(') || text.starts_with('['); }

Heading parseHeading(std::string text) {
  static const std::regex bracketed(R"((.*?)[(\[]([^()\[\]]*)[)\]])");
  static const std::regex bare(std::string("(.*?)(?:[ _]in[ _]|[ _,/-]+|(?=%|°))(") + bareUnits + ")",
                               std::regex::icase);
  text = withPlainSpaces(text);
  std::erase(text, '\r');
  std::ranges::replace(text, '\n', ' ');
  // East Asian keyboards give brackets of full width.
  for (const auto& [wide, plain] : {std::pair{"\uFF08", "("}, std::pair{"\uFF09", ")"}}) {
    for (std::size_t at = text.find(wide); at != std::string::npos; at = text.find(wide, at))
      text.replace(at, std::string_view(wide).size(), plain);
  }
  std::smatch parts;
  if (text.size() < longestHeading &&
      (std::regex_match(text, parts, bracketed) || std::regex_match(text, parts, bare))) {
    return {text, std::string(trimmed(parts[1].str())), plainUnit(parts[2].str())};
  }
  return {text, text};
}

bool belongsInSentence(const Heading& heading) {
  static constexpr std::string_view words =
      " the of and are as for from in is to with column columns angles euler bunge orientations degrees "
      "radians ";
  const auto count = [&](char mark) { return std::ranges::count(heading.text, mark); };
  const std::string word = simplified(heading.text);
  return count('(') != count(')') || heading.text.ends_with(',') || heading.text.ends_with(':') ||
         (!word.empty() && words.find(" " + word + " ") != std::string_view::npos);
}

/// The length of the mark that starts the text and could set off thousands, or 0.
std::size_t groupMarkLength(std::string_view text) {
  // After the plain ones: a no-break space, a narrow one, a thin space and a curly apostrophe.
  for (const std::string_view mark : {",", ".", " ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

std::size_t leadingDigits(std::string_view text) {
  return std::ranges::find_if_not(text, isDigit) - text.begin();
}

/// Where the digits start, past a sign.
std::size_t signLength(std::string_view cell) {
  return cell.starts_with("\u2212") ? 3 : cell.starts_with('-') || cell.starts_with('+') ? 1 : 0;
}

bool startsLikeThousands(std::string_view digits) {
  const std::size_t count = leadingDigits(digits);
  return count >= 1 && count <= 3 && digits[0] != '0';
}

std::optional<Numeral> parseGrouped(std::string_view cell) {
  std::string_view rest = cell.substr(signLength(cell));
  if (!startsLikeThousands(rest)) return {};
  rest.remove_prefix(leadingDigits(rest));
  std::string plain(cell.substr(0, cell.size() - rest.size()));
  const std::string_view mark = rest.substr(0, groupMarkLength(rest));
  if (mark.empty()) return {};
  while (rest.starts_with(mark)) {
    rest.remove_prefix(mark.size());
    if (leadingDigits(rest) != 3) return {};
    plain += rest.substr(0, 3);
    rest.remove_prefix(3);
  }
  if (!rest.empty() && rest[0] != '.' && rest[0] != ',') return {};
  const std::optional<double> value = parseNumber(plain.append(rest));
  if (!value) return {};
  if (mark == "," || mark == ".") return Numeral{*value, mark == "," ? '.' : ',', false, true};
  return Numeral{*value, rest.empty() ? '\0' : rest[0]};
}

}  // namespace

Headings parseHeadings(std::string_view line, char separator) {
  Fields fields = split(line, separator);
  // A label such as "Columns:" may lead the names.
  if (separator == blanks && !fields.empty() && fields[0].ends_with(':')) fields.erase(fields.begin());
  std::vector<std::string> texts;
  for (const std::string_view field : fields) {
    if (separator == blanks && !texts.empty() && texts.back().size() < longestHeading &&
        (opensBracket(field) || field == "%")) {
      (texts.back() += ' ') += field;
    } else {
      texts.emplace_back(field);
    }
  }
  Headings headings(texts.size());
  std::ranges::transform(texts, headings.begin(), parseHeading);
  if (separator == blanks && std::ranges::any_of(headings, belongsInSentence)) headings.clear();
  return headings;
}

std::vector<std::size_t> placesNamed(const Headings& headings, std::string_view name) {
  const std::string word = simplified(name);
  std::vector<std::size_t> exact;
  std::vector<std::size_t> alike;
  for (std::size_t at = 0; at < headings.size(); ++at) {
    const Heading& heading = headings[at];
    if (heading.name.empty() || heading.text.size() >= longestHeading) continue;
    if (heading.text == name) exact.push_back(at);
    if (!word.empty() && (simplified(heading.text) == word || simplified(heading.name) == word))
      alike.push_back(at);
  }
  return exact.empty() ? alike : exact;
}

std::optional<std::size_t> numberedPlace(std::string_view choice) {
  choice = trimmed(choice);
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(choice.data(), choice.data() + choice.size(), number);
  if (error != std::errc() || end != choice.data() + choice.size() || number == 0) return {};
  return number - 1;
}

std::string plainUnit(std::string_view text) {
  std::string unit;
  for (const unsigned char character : text) {
    if (std::string_view(" ()[]").find(static_cast<char>(character)) == std::string_view::npos)
      unit += static_cast<char>(std::tolower(character));
  }
  if (unit == "degree" || unit == "degrees" || unit == "deg." || unit == "°" || unit == "º") return "deg";
  if (unit == "radian" || unit == "radians" || unit == "rad.") return "rad";
  return unit;
}

bool isBareUnit(std::string_view text) {
  static const std::regex pattern(bareUnits);
  return text.size() < longestHeading && std::regex_match(plainUnit(text), pattern);
}

bool isUnitCell(std::string_view cell) {
  // Accountants put negative numbers in brackets.
  if (opensBracket(cell) && plainUnit(cell) != "1" && parseNumeral(plainUnit(cell))) return false;
  return !cell.empty() &&
         (opensBracket(cell) || cell.find_first_not_of("-=_") == std::string_view::npos || isBareUnit(cell));
}

std::string_view unitAfterNumber(std::string_view cell) {
  if (cell.empty() || isDigit(cell.back()) || cell.starts_with("1/")) return {};
  const std::size_t end = cell.find_last_of("0123456789") + 1;
  const std::string_view unit = trimmed(cell.substr(end));
  return end > 0 && parseNumeral(cell.substr(0, end)) && isBareUnit(unit) ? unit : std::string_view();
}

std::optional<Numeral> parseNumeral(std::string_view cell) {
  const std::optional<double> value = parseNumber(cell);
  if (!value) return parseGrouped(cell);
  const std::string_view digits = cell.substr(signLength(cell));
  const std::size_t whole = leadingDigits(digits);
  if (whole == digits.size() || (digits[whole] != '.' && digits[whole] != ',')) return Numeral{*value};
  return Numeral{*value, digits[whole],
                 digits.size() == whole + 4 && startsLikeThousands(digits) &&
                     leadingDigits(digits.substr(whole + 1)) == 3};
}

bool holdsNumber(std::string_view cell) { return parseNumeral(cell) || !unitAfterNumber(cell).empty(); }

}  // namespace hpp::detail::inline io
