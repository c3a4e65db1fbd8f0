// Typed access to a YAML file, where every error is an InputError that names the file and the line.
#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace hpp::detail::inline io {

/// A value, which messages call by the key that led to it. A null value counts as an empty map or list.
class YamlNode {
 public:
  using Words = std::vector<std::string_view>;

  static YamlNode load(const std::filesystem::path& path);

  YamlNode(const YamlNode&) = default;
  YamlNode& operator=(const YamlNode&) = delete;  ///< yaml-cpp's assignment would change the document.

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] bool isList() const { return node_.IsSequence(); }
  [[nodiscard]] bool isText() const { return node_.IsScalar(); }

  /// A map's values in the file's order, then those merged in with "<<". Refuses a key that repeats.
  [[nodiscard]] std::vector<YamlNode> entries() const;
  [[nodiscard]] std::optional<YamlNode> find(std::string_view key) const;
  [[nodiscard]] YamlNode at(std::string_view key) const;

  [[nodiscard]] std::vector<YamlNode> items() const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] double number() const;  ///< Finite.
  [[nodiscard]] std::int64_t integer(std::int64_t lowest, std::int64_t highest) const;

  /// Refuses, as a kind of `subject` that is not supported, any text but these.
  void requireWord(std::string_view subject, const Words& words) const;

  /// A list of numbers, or one number alone.
  [[nodiscard]] std::vector<double> numbers() const;

  /// "file:line".
  [[nodiscard]] std::string where() const;
  [[noreturn]] void fail(const std::string& message) const;

 private:
  YamlNode(const YAML::Node& node, std::shared_ptr<const std::string> file, std::string key, int line);
  [[nodiscard]] std::vector<YamlNode> entries(int& mergesLeft) const;

  YAML::Node node_;
  std::shared_ptr<const std::string> file_;
  std::string key_;
  int line_;
};

}  // namespace hpp::detail::inline io
