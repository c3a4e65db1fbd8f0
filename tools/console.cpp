#include "console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <algorithm>
#include <filesystem>
#include <utility>

#include "hpp/core/error.hpp"

namespace hpp::cli {
namespace {

bool barIsOpen = false;

}  // namespace

void DeviceOptions::addTo(CLI::App& command) {
  command.add_option("--device", device, "auto (the default), cpu or cuda");
  command.add_option("--threads", threads, "CPU threads (default: all)");
}

void refuseToOverwrite(const std::string& input, const std::string& output) {
  if (std::error_code ignored; std::filesystem::equivalent(input, output, ignored)) {
    throw InputError(output + " is the input; choose another name for the output");
  }
}

void say(const std::string& message) {
  fmt::print(stderr, "{}{}\n", std::exchange(barIsOpen, false) ? "\n" : "", message);
}

Progress progressBar(std::string label) {
  const bool terminal = isatty(STDERR_FILENO) != 0;
  return [label = std::move(label), terminal, shown = -1](double fraction) mutable {
    constexpr int width = 30;
    const int percent = std::clamp(static_cast<int>(100 * fraction), 0, 100);
    const int stage = terminal ? percent : percent / 25;
    if (std::exchange(shown, stage) == stage) return;
    barIsOpen = terminal && percent < 100;
    fmt::print(stderr, "{}{} [{:<{}}] {:3}%{}", terminal ? "\r" : "", label,
               std::string(percent * width / 100, '#'), width, percent, barIsOpen ? "" : "\n");
  };
}

}  // namespace hpp::cli
