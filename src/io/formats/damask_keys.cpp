#include "io/formats/damask_keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "io/text_file.hpp"

namespace hpp::detail::inline io {
namespace {

/// Keys of the early versions of DAMASK 3, and those that replaced them.
constexpr std::pair<std::string_view, std::string_view> renamedKeys[] = {
    {"mech", "mechanical"},         {"mechanics", "mechanical"},
    {"elasticity", "elastic"},      {"plasticity", "plastic"},
    {"h_0_sl_sl", "h_0_sl-sl"},     {"h_sl_sl", "h_sl-sl"},
    {"microstructure", "material"}, {"fraction", "v"},
    {"orientation", "O"},           {"step", "loadstep"}};

constexpr std::string_view annotations[] = {"references", "reference", "label",      "name",
                                            "comment",    "note",      "description"};

bool isAmong(std::span<const std::string_view> words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Whether the key is the older name of one in `read`, which DAMASK 3.1 passes over.
bool isSuperseded(std::string_view key, const YamlNode::Words& read) {
  return std::any_of(std::begin(renamedKeys), std::end(renamedKeys),
                     [&](const auto& names) { return names.first == key && isAmong(read, names.second); });
}

}  // namespace

std::string describeIgnored(const IgnoredKeys& keys) {
  std::string text;
  for (const std::string& key : keys) text += (text.empty() ? "; ignored " : ", ") + excerpt(key);
  return text;
}

void refuseOlder(const YamlNode& node, std::string_view found, std::string_view present) {
  node.fail(fmt::format("{} is the syntax of an older DAMASK; write {}, as in DAMASK 3.1", found, present));
}

void refuseOlderKeys(const YamlNode& map, const YamlNode::Words& read) {
  for (const auto& [older, present] : renamedKeys) {
    if (!isAmong(read, present) || map.find(present)) continue;
    if (const auto value = map.find(older)) refuseOlder(*value, excerpt(older), present);
  }
}

void allowOnly(const YamlNode& map, const YamlNode::Words& read, const YamlNode::Words& harmless,
               IgnoredKeys& ignored) {
  refuseOlderKeys(map, read);
  for (const YamlNode& value : map.entries()) {
    const std::string& key = value.key();
    if (isAmong(read, key)) continue;
    if (!isAmong(harmless, key) && !isAmong(annotations, key) && !isSuperseded(key, read)) {
      value.fail(fmt::format("{} is not supported in {}, where hpp reads {}", excerpt(key), map.key(),
                             fmt::join(read, ", ")));
    }
    ignored.insert(key);
  }
}

void ignoreOthers(const YamlNode& map, const YamlNode::Words& read, IgnoredKeys& ignored) {
  refuseOlderKeys(map, read);
  for (const YamlNode& value : map.entries()) {
    if (!isAmong(read, value.key())) ignored.insert(value.key());
  }
}

}  // namespace hpp::detail::inline io
