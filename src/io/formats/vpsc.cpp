// VPSC textures: blocks of three free lines, a line such as "B 500", and that many rows.
#include <fmt/format.h>

#include "io/formats/texture_readers.hpp"

namespace hpp::detail {
namespace {

struct Block {
  char convention;  ///< 'b', 'k' or 'r'.
  double count;
  std::vector<EulerAngles<double>> angles = {};
  std::vector<double> weights = {};
  std::int64_t surplus = 0;
};

std::optional<Block> parseCountLine(std::string_view line) {
  for (const char separator : {blanks, ',', ';'}) {
    const Fields fields = split(line, separator);
    if (fields.size() < 2) continue;
    const std::string word = simplified(fields[0]);
    const std::optional<double> count = parseNumber(fields[1]);
    const bool known =
        word == "b" || word == "k" || word == "r" || word == "bunge" || word == "kocks" || word == "roe";
    if (known && count && *count >= 1 && *count == std::floor(*count)) return Block{word[0], *count};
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
    EulerAngles<double> angles = readAngles(file, fields[0], fields[1], fields[2]);
    if (block.convention != 'b')
      angles = {angles[0] + 90, angles[1], block.convention == 'k' ? 90 - angles[2] : angles[2] - 90};
    block.angles.push_back(angles);
    block.weights.push_back(readWeight(file, fields[3]));
  }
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

TextureFile readVpsc(TextFile& file, const TextureOptions& options) {
  if (options.angles == AngleUnit::Radians) file.fail("a VPSC file holds degrees, not radians");
  std::vector<Block> blocks;
  while (file.next()) {
    if (std::optional<Block> block = parseCountLine(file.line())) {
      // The three free lines above this one may hold numbers, but are no rows.
      if (!blocks.empty()) blocks.back().surplus = std::max<std::int64_t>(blocks.back().surplus - 3, 0);
      readRows(file, blocks.emplace_back(std::move(*block)));
    } else if (!blocks.empty() && numericSeparator(file.line(), 4)) {
      ++blocks.back().surplus;
    }
  }
  if (blocks.empty())
    file.fail("no line like \"B 500\" gives the convention and the count of a VPSC texture");
  const std::int64_t chosen = options.block.value_or(blocks.size() == 1 ? 1 : 0);
  if (chosen < 1 || chosen > std::ssize(blocks)) {
    file.fail(
        fmt::format("it holds {0} texture{1}; choose one from 1 to {0} with block in [texture], or --block",
                    blocks.size(), blocks.size() == 1 ? "" : "s"));
  }
  Block& block = blocks[chosen - 1];
  TextureFile result{makeTexture(file, block.angles, degree, std::move(block.weights)),
                     fmt::format("VPSC, {} degrees", block.convention == 'b'   ? "Bunge"
                                                     : block.convention == 'k' ? "Kocks"
                                                                               : "Roe"),
                     block.surplus};
  if (blocks.size() > 1) result.notes.push_back(fmt::format("block {} of {}", chosen, blocks.size()));
  if (block.surplus > 0) {
    result.notes.push_back(
        fmt::format("ignored {} rows beyond the declared count, as VPSC does", block.surplus));
  }
  return result;
}

}  // namespace hpp::detail
