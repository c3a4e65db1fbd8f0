#include "console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <utility>

#include "hpp/core/gpu_choice.hpp"

namespace hpp::cli {
namespace {

bool barIsOpen = false;
const MpiJob* currentJob = nullptr;
bool speaks = true;

/// Waits for the first message, which comes once the input is known to be good: a refusal is the only line.
std::string heldNote;

void printLine(const std::string& message) {
  fmt::print(stderr, "{}{}\n", std::exchange(barIsOpen, false) ? "\n" : "", message);
}

}  // namespace

void joinJob(const MpiJob* job) {
  currentJob = job;
  speaks = job == nullptr || job->rank() == 0;
}

std::function<void()> onFirstRankOnly(std::function<void()> work) {
  return [work = std::move(work)] {
    currentJob = nullptr;
    if (speaks) work();
  };
}

ExecutionContext DeviceOptions::context() const {
  const ExecutionContext context =
      currentJob != nullptr ? currentJob->context(device, threads) : makeContext(device, threads);
  if (device == "auto") heldNote = whyGpuWasPassedOver(context);
  return context;
}

void DeviceOptions::addTo(CLI::App& command) {
  command.add_option("--device", device, "auto (the default), cpu or cuda");
  command.add_option("--threads", threads, "CPU threads (default: all)");
}

void sayHeldNote() {
  if (speaks && !heldNote.empty()) printLine(std::exchange(heldNote, ""));
}

void say(const std::string& message) {
  sayHeldNote();
  if (speaks) printLine(message);
}

void sayError(const std::string& message) { printLine("hpp: error: " + message); }

Progress progressBar(std::string label) {
  const bool terminal = isatty(STDERR_FILENO) != 0;
  return [label = std::move(label), terminal, shown = -1](double fraction) mutable {
    constexpr int width = 30;
    const int percent = std::clamp(static_cast<int>(100 * fraction), 0, 100);
    const int stage = terminal ? percent : percent / 25;
    if (std::exchange(shown, stage) == stage || !speaks) return;
    sayHeldNote();
    barIsOpen = terminal && percent < 100;
    fmt::print(stderr, "{}{} [{:<{}}] {:3}%{}", terminal ? "\r" : "", label,
               std::string(percent * width / 100, '#'), width, percent, barIsOpen ? "" : "\n");
  };
}

}  // namespace hpp::cli
