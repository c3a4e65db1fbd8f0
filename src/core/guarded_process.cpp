#include "core/guarded_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "hpp/core/error.hpp"

namespace hpp::detail {
namespace {

/// Any request may take this much. Both are over a hundred times what opening a sound file needs.
constexpr double baseBytes = 128e6;
constexpr double baseSeconds = 2;

/// Slower than the slowest unpacking, so that only an endless loop meets the limit.
constexpr double leastBytesPerSecond = 5e6;

constexpr std::size_t blockBytes = 1 << 22;

struct Header {
  std::uint64_t bytes;
  std::uint64_t refused;
};

/// Set only in a copy: the limit on its data that it was born with.
const rlimit* inheritedLimit = nullptr;

bool sendAll(int socket, const void* data, std::size_t bytes) {
  for (const auto* next = static_cast<const char*>(data); bytes > 0;) {
    const ssize_t sent = send(socket, next, bytes, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent <= 0) return false;
    next += sent;
    bytes -= sent;
  }
  return true;
}

bool receiveAll(int socket, void* data, std::size_t bytes) {
  for (auto* next = static_cast<char*>(data); bytes > 0;) {
    const ssize_t got = recv(socket, next, bytes, 0);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    next += got;
    bytes -= got;
  }
  return true;
}

/// Its signal ends the process. Zero seconds stop it.
void setTimer(decltype(ITIMER_REAL) which, double seconds) {
  const auto microseconds = static_cast<std::int64_t>(std::min(seconds, 1e7) * 1e6);
  const itimerval timer{{}, {microseconds / 1000000, microseconds % 1000000}};
  setitimer(which, &timer, nullptr);
}

/// What counts against RLIMIT_DATA, or 0 without /proc.
double dataBytes() {
  char text[256] = {};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  const bool known = file >= 0 && read(file, text, sizeof text - 1) > 0;
  if (file >= 0) close(file);
  constexpr int dataColumn = 6;
  double pages = 0;
  char* next = text;
  for (int column = 0; known && column < dataColumn; ++column)
    pages = static_cast<double>(std::strtoull(next, &next, 10));
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

/// All signals are blocked on entry, and all but these stay so: a Ctrl-C is the host's to answer.
void isolate() {
  sigset_t fatal;
  sigemptyset(&fatal);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGALRM, SIGPROF}) {
    std::signal(number, SIG_DFL);
    sigaddset(&fatal, number);
  }
  sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
  prctl(PR_SET_DUMPABLE, 0);
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
}

/// Gives the pages back as it sends them, so that a large answer is not held twice.
bool sendAndRelease(int socket, std::string& answer) {
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  for (std::size_t at = 0; at < answer.size(); at += blockBytes) {
    char* block = answer.data() + at;
    const std::size_t bytes = std::min(blockBytes, answer.size() - at);
    if (!sendAll(socket, block, bytes)) return false;
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(block) % page;
    if (bytes == blockBytes) madvise(block + skipped, blockBytes - page, MADV_DONTNEED);
  }
  return true;
}

void serveRequests(int socket, const GuardedProcess::Serve& serve) {
  for (Header header{}; receiveAll(socket, &header, sizeof header);) {
    GuardedProcess::allow(0);
    std::string request(header.bytes, '\0');
    if (!receiveAll(socket, request.data(), request.size())) return;
    std::string answer;
    try {
      answer = serve(request);
    } catch (const std::exception& error) {
      answer = error.what();
      header.refused = 1;
    }
    setTimer(ITIMER_PROF, 0);
    header.bytes = answer.size();
    if (!sendAll(socket, &header, sizeof header) || !sendAndRelease(socket, answer)) return;
  }
}

/// Nothing may return or unwind into the host's code, of which this process has a copy.
[[noreturn]] void runCopy(int socket, const std::function<void()>& probe, const GuardedProcess::Serve& serve,
                          double patience) {
  try {
    isolate();
    static rlimit limit{};
    if (getrlimit(RLIMIT_DATA, &limit) != 0) _exit(1);
    inheritedLimit = &limit;
    setTimer(ITIMER_REAL, patience);
    probe();
    setTimer(ITIMER_REAL, 0);
    if (const char ready = 1; sendAll(socket, &ready, 1)) serveRequests(socket, serve);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

bool endedBy(int status, int signal) { return WIFSIGNALED(status) && WTERMSIG(status) == signal; }

}  // namespace

void GuardedProcess::allow(double bytes) {
  if (inheritedLimit == nullptr) return;
  rlimit limit = *inheritedLimit;
  const double held = dataBytes();
  if (held > 0 && held + baseBytes + bytes < static_cast<double>(limit.rlim_cur))
    limit.rlim_cur = static_cast<rlim_t>(held + baseBytes + bytes);
  setrlimit(RLIMIT_DATA, &limit);
  setTimer(ITIMER_PROF, baseSeconds + bytes / leastBytesPerSecond);
}

GuardedProcess::GuardedProcess(const std::function<void()>& probe, const Serve& serve) {
  constexpr int attempts = 40;
  constexpr double firstPatience = 0.1;  // In seconds.
  for (int attempt = 1; attempt <= attempts; ++attempt) {
    start(probe, serve, attempt * firstPatience);
    if (char ready = 0; receiveAll(socket_, &ready, 1)) return;
    if (const int status = end(); status != 0 && !endedBy(status, SIGALRM)) break;
  }
  throw Error("the process that reads this file did not start");
}

void GuardedProcess::start(const std::function<void()>& probe, const Serve& serve, double patience) {
  const auto fail = [](int code) {
    throw Error(fmt::format("cannot start a process to read this file: {}", std::strerror(code)));
  };
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) fail(errno);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t process = fork();
  const int failure = errno;
  if (process == 0) {
    close(ends[0]);
    // A host that has closed its standard streams gets their numbers for the socket.
    runCopy(fcntl(ends[1], F_DUPFD, STDERR_FILENO + 1), probe, serve, patience);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  close(ends[1]);
  if (process < 0) {
    close(ends[0]);
    fail(failure);
  }
  socket_ = ends[0];
  process_ = process;
}

GuardedProcess::~GuardedProcess() { end(); }

int GuardedProcess::end() {
  if (socket_ < 0) return 0;
  shutdown(socket_, SHUT_RDWR);  // Other forks may hold the socket too, so closing it would not be seen.
  close(std::exchange(socket_, -1));
  int status = 0;
  while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

void GuardedProcess::ask(std::string_view request, const Receive& receive) {
  const auto require = [&](bool alive) {
    if (!alive) throw Lost(endedBy(end(), SIGPROF) ? "did not finish" : "crashed");
  };
  Header header{request.size(), 0};
  require(socket_ >= 0 && sendAll(socket_, &header, sizeof header) &&
          sendAll(socket_, request.data(), request.size()) && receiveAll(socket_, &header, sizeof header));
  std::string block;
  std::string refusal;
  for (std::size_t at = 0; at < header.bytes; at += block.size()) {
    block.resize(std::min<std::size_t>(blockBytes, header.bytes - at));
    require(receiveAll(socket_, block.data(), block.size()));
    try {
      header.refused != 0 ? void(refusal = block) : receive(header.bytes, block);
    } catch (...) {
      end();  // The rest of this answer would pass for the next.
      throw;
    }
  }
  if (header.refused != 0) throw Refusal(refusal);
}

}  // namespace hpp::detail
