// VPSC textures: blocks of three free lines, a line such as "B 500", and that many rows.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "io/formats/readers.hpp"

namespace hpp::detail::inline io {
namespace {

struct Block {
  Representation convention;
  double count;
  std::vector<EulerAngles<double>> angles = {};  ///< As stored.
  std::vector<double> weights = {};
  std::vector<std::int64_t> surplusLines = {};
  std::optional<double> strain = {};
};

std::optional<Block> parseCountLine(std::string_view line) {
  for (const char separator : {blanks, ',', ';'}) {
    const Fields fields = split(line, separator);
    if (fields.size() < 2) continue;
    const std::string word = simplified(fields[0]);
    const std::optional<double> count = parseNumber(fields[1]);
    const bool known =
        word == "b" || word == "k" || word == "r" || word == "bunge" || word == "kocks" || word == "roe";
    if (known && count && *count >= 1 && *count == std::floor(*count))
      return Block{static_cast<Representation>(std::string_view("bkr").find(word[0])), *count};
  }
  return {};
}

void readRows(TextFile& file, Block& block) {
  std::optional<char> separator;
  while (static_cast<double>(block.angles.size()) < block.count) {
    if (!file.next()) {
      file.failHere(fmt::format("the file ends after {} of the {} orientations that it declares",
                                block.angles.size(), block.count));
    }
    if (!separator) separator = numericSeparator(file.line(), 4).value_or(blanks);
    const Fields fields = split(file.line(), *separator);
    if (fields.size() < 4) file.failHere("a row needs three angles and a weight");
    block.angles.push_back(readAngles(file, fields[0], fields[1], fields[2]));
    block.weights.push_back(requireWeight(file, file.number(fields[3], "the weight")));
  }
}

std::string listStrains(const std::vector<Block>& blocks) {
  std::vector<double> strains;
  for (const Block& block : blocks) {
    if (!block.strain) return "";
    strains.push_back(*block.strain);
  }
  if (strains.size() > 20)
    return fmt::format("; their strains run from {} to {}", strains[0], strains.back());
  return fmt::format("; their strains are {}", fmt::join(strains, ", "));
}

}  // namespace

bool looksLikeVpsc(TextFile& file) {
  bool found = false;
  for (int line = 0; line < 8 && !found && file.next(); ++line) {
    // In a table, "B,10,20,30" is a row with a label.
    const auto hasThirdNumber = [&](char separator) {
      const Fields fields = split(file.line(), separator);
      return fields.size() > 3 && parseNumber(fields[2]) && parseNumber(fields[3]);
    };
    found = parseCountLine(file.line()) && !hasThirdNumber(blanks) && !hasThirdNumber(',') &&
            !hasThirdNumber(';');
  }
  file.rewind();
  return found;
}

Scan readVpsc(TextFile& file, const TextureOptions& options) {
  bool hasTitle = false;
  bool byMtex = false;
  bool saysDegrees = false;
  std::vector<Block> blocks;
  std::optional<double> strain;
  while (file.next()) {
    if (blocks.empty() && !parseCountLine(file.line())) {
      hasTitle = true;
      byMtex = byMtex || mentionsMtex(file.line());
      saysDegrees = saysDegrees || file.line() == "written by hpp";
    }
    if (simplified(file.line()).starts_with("textureatstrain")) {
      strain = parseNumber(trimmed(file.line().substr(file.line().find('=') + 1)));
    } else if (std::optional<Block> block = parseCountLine(file.line())) {
      block->strain = std::exchange(strain, std::nullopt);
      // The three free lines above this one may hold numbers, but are no rows.
      if (!blocks.empty())
        std::erase_if(blocks.back().surplusLines,
                      [&](std::int64_t line) { return line + 3 >= file.lineNumber(); });
      readRows(file, blocks.emplace_back(std::move(*block)));
    } else if (!blocks.empty() && numericSeparator(file.line(), 4)) {
      blocks.back().surplusLines.push_back(file.lineNumber());
    }
  }
  if (blocks.empty())
    file.fail("no line like \"B 500\" gives the convention and the count of a VPSC texture");
  const std::int64_t chosen = options.block.value_or(blocks.size() == 1 ? 1 : 0);
  if (chosen < 1 || chosen > std::ssize(blocks)) {
    file.fail(fmt::format(
        "it holds {0} texture{1}; choose one from 1 to {0} with block in [texture], or --block{2}",
        blocks.size(), blocks.size() == 1 ? "" : "s", listStrains(blocks)));
  }
  Block& block = blocks[chosen - 1];
  constexpr const char* conventions[] = {"Bunge", "Kocks", "Roe"};
  const bool radians = options.angles == AngleUnit::Radians;
  if (!options.angles && !saysDegrees && !block.strain && couldBeRadians(block.angles, {})) {
    file.fail(
        fmt::format("a VPSC file holds degrees, but most angles are below 2 pi, so they could be radians; {}",
                    askForUnit));
  }
  if (radians && !std::ranges::all_of(block.angles, withinOneTurn))
    file.fail("the angles are said to be radians, but some exceed 2 pi");
  Scan result{fmt::format("VPSC, {} {}", conventions[static_cast<int>(block.convention)],
                          radians ? "radians" : "degrees"),
              {FilePhase{}}};
  // MTEX leaves the titles blank or signs them, and writes the angles in whatever crystal axes it holds them.
  if (byMtex || !hasTitle) result.hexAxis.reset();
  result.phaseOf.resize(block.angles.size());
  result.orientations.reserve(block.angles.size());
  for (const EulerAngles<double>& angles : block.angles)
    result.orientations.push_back(fromEuler(toBunge(block.convention, (radians ? 1 : degree) * angles)));
  result.weights = std::move(block.weights);
  result.ignoredRows = std::ssize(block.surplusLines);
  if (blocks.size() > 1) result.notes.push_back(fmt::format("block {} of {}", chosen, blocks.size()));
  if (block.strain) result.notes.push_back(fmt::format("saved at strain {}", *block.strain));
  if (result.ignoredRows > 0) {
    result.notes.push_back(
        fmt::format("ignored {} rows beyond the declared count, as VPSC does", result.ignoredRows));
  }
  return result;
}

}  // namespace hpp::detail::inline io
