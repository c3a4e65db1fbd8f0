#include "io/formats/yaml_node.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "hpp/core/error.hpp"
#include "io/formats/yaml_limits.hpp"
#include "io/text_file.hpp"

namespace hpp::detail::inline io {

YamlNode::YamlNode(const YAML::Node& node, std::shared_ptr<const std::string> file, std::string key, int line)
    : node_(node), file_(std::move(file)), key_(std::move(key)), line_(line) {}

YamlNode YamlNode::load(const std::filesystem::path& path) {
  std::string text = readText(path, maxYamlBytes);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] != '\n')
      text[at] = '\n';  // yaml-cpp takes no lone CR for a line's end.
  }
  try {
    requireYamlLimits(text, path.string());
    const std::vector<YAML::Node> documents = YAML::LoadAll(text);
    const auto isFilled = [](const YAML::Node& document) { return !document.IsNull(); };
    if (std::count_if(documents.begin(), documents.end(), isFilled) > 1)
      throw InputError(path.string() + ": it holds several YAML documents; remove the --- between them");
    const auto filled = std::find_if(documents.begin(), documents.end(), isFilled);
    return {filled == documents.end() ? YAML::Node() : *filled,
            std::make_shared<const std::string>(path.string()), "the file", 1};
  } catch (const YAML::Exception& error) {
    throw InputError(
        fmt::format("{}:{}: this is not valid YAML: {}{}", path.string(), error.mark.line + 1, error.msg,
                    text.find("\n\t") == std::string::npos ? "" : "; indent with spaces, not tabs"));
  }
}

std::vector<YamlNode> YamlNode::entries() const {
  int mergesLeft = 100;
  return entries(mergesLeft);
}

std::vector<YamlNode> YamlNode::entries(int& mergesLeft) const {
  if (!node_.IsMap() && !node_.IsNull()) fail(key_ + " must be a map of keys and values");
  std::vector<YamlNode> values;
  std::vector<YamlNode> merged;
  std::set<std::string> keys;
  for (const auto& entry : node_) {
    const YamlNode value(entry.second, file_, entry.first.Scalar(), entry.first.Mark().line + 1);
    if (!keys.insert(value.key_).second) value.fail(fmt::format("the key {} repeats", excerpt(value.key_)));
    if (value.key_ != "<<") {
      values.push_back(value);
      continue;
    }
    for (const YamlNode& source : value.isList() ? value.items() : std::vector{value}) {
      if (--mergesLeft < 0) value.fail("<< merges more than the limit of 100 maps");
      for (const YamlNode& inherited : source.entries(mergesLeft)) merged.push_back(inherited);
    }
  }
  for (const YamlNode& value : merged) {
    if (keys.insert(value.key_).second) values.push_back(value);
  }
  return values;
}

std::optional<YamlNode> YamlNode::find(std::string_view key) const {
  for (const YamlNode& value : entries()) {
    if (value.key_ == key) return value;
  }
  return {};
}

YamlNode YamlNode::at(std::string_view key) const {
  const std::optional<YamlNode> value = find(key);
  if (!value) fail(fmt::format("{} needs the key {}", key_, key));
  return *value;
}

std::vector<YamlNode> YamlNode::items() const {
  if (!isList() && !node_.IsNull()) fail(key_ + " must be a list");
  std::vector<YamlNode> values;
  for (const YAML::Node& item : node_)
    values.push_back({item, file_, "an entry of " + key_, item.Mark().line + 1});
  return values;
}

std::string YamlNode::text() const {
  if (!node_.IsScalar()) fail(key_ + (node_.IsNull() ? " has no value" : " must be a single value"));
  return node_.Scalar();
}

double YamlNode::number() const {
  const std::optional<double> value = parseNumber(text());
  if (!value || !std::isfinite(*value))
    fail(fmt::format("{} is {}, not a finite number", key_, excerpt(text())));
  return *value;
}

std::int64_t YamlNode::integer(std::int64_t lowest, std::int64_t highest) const {
  const double value = number();
  if (value != std::floor(value) || value < static_cast<double>(lowest) ||
      value > static_cast<double>(highest))
    fail(fmt::format("{} must be a whole number from {} to {}", key_, lowest, highest));
  return static_cast<std::int64_t>(value);
}

void YamlNode::requireWord(std::string_view subject, const Words& words) const {
  if (std::find(words.begin(), words.end(), text()) != words.end()) return;
  fail(fmt::format("the {} {} is not supported; hpp has {}", subject, excerpt(text()),
                   fmt::join(words, ", ")));
}

std::vector<double> YamlNode::numbers() const {
  if (!isList()) return {number()};
  std::vector<double> values;
  for (const YamlNode& item : items()) values.push_back(item.number());
  return values;
}

std::string YamlNode::where() const { return fmt::format("{}:{}", *file_, line_); }

void YamlNode::fail(const std::string& message) const { throw InputError(where() + ": " + message); }

}  // namespace hpp::detail::inline io
