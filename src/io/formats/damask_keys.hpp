// What becomes of the keys in DAMASK's files that hpp does not read.
#pragma once

#include "io/formats/yaml_node.hpp"

namespace hpp::detail::inline io {

using IgnoredKeys = std::set<std::string>;

/// The tail of a note, as in: ; ignored "output", "rho". Empty if there are none.
std::string describeIgnored(const IgnoredKeys& keys);

/// Throws InputError, which says that `found` is older syntax and asks for `present`.
[[noreturn]] void refuseOlder(const YamlNode& node, std::string_view found, std::string_view present);

/// Refuses a key of the map that DAMASK once had in place of one of `read`, unless the map has that too.
void refuseOlderKeys(const YamlNode& map, const YamlNode::Words& read);

/// Adds the `harmless` keys, and annotations such as a label, to `ignored`. Refuses any other that is not in
/// `read`: DAMASK may act on it, or it may be a misspelling of an optional key.
void allowOnly(const YamlNode& map, const YamlNode::Words& read, const YamlNode::Words& harmless,
               IgnoredKeys& ignored);

/// Adds all keys but `read` to `ignored`. This suits a map in which every key that matters is required.
void ignoreOthers(const YamlNode& map, const YamlNode::Words& read, IgnoredKeys& ignored);

}  // namespace hpp::detail::inline io
