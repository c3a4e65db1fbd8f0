#include "io/formats/yaml_limits.hpp"

#include <fmt/format.h>
#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>
#include <vector>

#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"

namespace hpp::detail::inline io {
namespace {

constexpr std::size_t maxDepth = 100;

[[noreturn]] void refuse(const std::string& source, int line, const std::string& message) {
  throw InputError(fmt::format("{}:{}: {}", source, line, message));
}

[[noreturn]] void refuseDepth(const std::string& source, int line) {
  refuse(source, line, fmt::format("it is nested deeper than the limit of {} levels", maxDepth));
}

/// yaml-cpp holds every token up to a bracket's end before it reports the first.
void requireFewOpenBrackets(std::string_view text, const std::string& source) {
  std::size_t open = 0;
  int line = 1;
  bool inComment = false;
  for (const char character : text) {
    line += character == '\n' ? 1 : 0;
    inComment = character == '#' || (inComment && character != '\n');
    if (character == ']' || character == '}') open -= open > 0 ? 1 : 0;
    if (!inComment && (character == '[' || character == '{') && ++open > maxDepth) refuseDepth(source, line);
  }
}

/// Follows the size that the text would have with its aliases written out.
class Census final : public YAML::EventHandler {
 public:
  explicit Census(const std::string& source) : source_(source) {}

  [[nodiscard]] double nodes() const { return nodes_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp starts empty documents for ever.
    if (mark.pos == lastStart_) refuse(source_, mark.line + 1, "this is not valid YAML: a stray mark");
    lastStart_ = mark.pos;
    sizes_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { OnScalar(mark, {}, anchor, {}); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    open(mark, anchor);
    bytes_ += static_cast<double>(value.size());
    close();
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!sizes_.contains(anchor)) refuse(source_, mark.line + 1, "an alias puts a value into itself");
    if ((bytes_ += sizes_[anchor]) > maxYamlBytes) {
      refuse(source_, mark.line + 1,
             fmt::format("with its aliases written out, it is larger than the limit of {:g} MB",
                         maxYamlBytes / 1e6));
    }
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  void open(const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (unfinished_.size() > maxDepth) refuseDepth(source_, mark.line + 1);
    unfinished_.emplace_back(anchor, bytes_++);
    ++nodes_;
  }

  void close() {
    const auto [anchor, start] = unfinished_.back();
    unfinished_.pop_back();
    if (anchor != YAML::NullAnchor) sizes_[anchor] = bytes_ - start;
  }

  const std::string& source_;
  std::vector<std::pair<YAML::anchor_t, double>> unfinished_;  ///< With the size before each.
  std::map<YAML::anchor_t, double> sizes_;
  double bytes_ = 0;
  double nodes_ = 0;
  int lastStart_ = -1;
};

}  // namespace

void requireYamlLimits(const std::string& text, const std::string& source) {
  constexpr double bytesPerNode = 450;
  requireFewOpenBrackets(text, source);
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  Census census(source);
  while (parser.HandleNextDocument(census)) continue;
  if (census.nodes() > 1e5) requireMemory(Device::Cpu, bytesPerNode * census.nodes(), source);
}

}  // namespace hpp::detail::inline io
