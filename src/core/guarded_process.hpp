// A forked copy of this process, for a library that may crash, hang or take all memory on damaged input.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace hpp::detail {

/// It answers one request at a time, within limits on its memory and processor time. It prints nothing, runs
/// none of the host's signal or exit handlers, and ends when this object does.
class GuardedProcess {
 public:
  /// The copy has ended without an answer. The text says how, as in "crashed".
  struct Lost : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  /// `serve` threw, and this is its text.
  struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  using Serve = std::function<std::string(std::string_view request)>;

  /// Takes the size of the whole answer, and its next block. All but the last block are multiples of 8 bytes.
  using Receive = std::function<void(std::size_t bytes, std::string_view block)>;

  /// Both functions run in the copy. `probe` must take every lock that `serve` needs: if another thread held
  /// one during the fork it never returns, and a new copy is made. Throws Error.
  GuardedProcess(const std::function<void()>& probe, const Serve& serve);
  ~GuardedProcess();
  GuardedProcess(const GuardedProcess&) = delete;
  GuardedProcess& operator=(const GuardedProcess&) = delete;

  void ask(std::string_view request, const Receive& receive);

  /// For `serve`: lets the present request take this much memory beyond a small base, and time to match. Does
  /// nothing outside a copy.
  static void allow(double bytes);

 private:
  void start(const std::function<void()>& probe, const Serve& serve, double patience);

  /// Returns the copy's wait status, or 0 if the host has taken that.
  int end();

  int socket_ = -1;
  int process_ = -1;
};

}  // namespace hpp::detail
