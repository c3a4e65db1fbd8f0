#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <string>
#include <thread>

#include "core/cores.hpp"
#include "core/cuda_runtime.hpp"
#include "core/launcher.hpp"
#include "core/mpi_ranks.hpp"
#include "hpp/core/config.hpp"
#include "hpp/core/error.hpp"
#include "hpp/core/mpi.hpp"

namespace hpp {
namespace {

using namespace std::chrono_literals;

/// As in "Open MPI v4.1.4".
std::string libraryName() {
  char words[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  int length = 0;
  HPP_CHECK_MPI(MPI_Get_library_version(words, &length));
  const std::string text = words;
  return text.substr(0, text.find_first_of(",\n"));
}

/// Starts MPI unless the program has, and then ends it too.
class Runtime {
 public:
  Runtime() {
    int started = 0;
    HPP_CHECK_MPI(MPI_Initialized(&started));
    if (started != 0) return;
    const std::optional<detail::Launch> launch = detail::findLaunch();
    if (launch && !launch->connects)
      launch->refuse("it gave MPI no way to connect them; use srun --mpi=pmix, or mpirun");
    int provided = 0;
    HPP_CHECK_MPI(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    owned_ = true;
    if (provided < MPI_THREAD_FUNNELED) throw Error("this MPI does not allow threads beside it");
    // Under another MPI's launcher, each process starts as a job of one.
    int size = 0;
    HPP_CHECK_MPI(MPI_Comm_size(MPI_COMM_WORLD, &size));
    if (launch && launch->processes > 1 && size == 1) {
      HPP_CHECK_MPI(MPI_Finalize());
      launch->refuse(
          fmt::format("this hpp's MPI, {}, cannot connect them; use its own mpirun", libraryName()));
    }
  }

  ~Runtime() {
    // Finalising waits for the other ranks, which know nothing of an exception here.
    if (owned_)
      static_cast<void>(std::uncaught_exceptions() > 0 ? MPI_Abort(MPI_COMM_WORLD, 1) : MPI_Finalize());
  }

  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

 private:
  bool owned_ = false;
};

/// Sleeps between tests, so that a rank that is done leaves its core to the others.
bool completesWithin(MPI_Request& request, std::chrono::steady_clock::duration patience) {
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; std::chrono::steady_clock::now() - start < patience; std::this_thread::sleep_for(1ms)) {
    HPP_CHECK_MPI(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    if (done != 0) return true;
  }
  return false;
}

}  // namespace

struct MpiJob::State {
  explicit State(const std::function<MPI_Comm()>& original) : ranks(original()), endings(original()) {
    MPI_Comm machine = MPI_COMM_NULL;
    HPP_CHECK_MPI(MPI_Comm_split_type(endings.get(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
    HPP_CHECK_MPI(MPI_Comm_rank(machine, &localRank));
    const std::vector<int> allowed = detail::allowedCores();
    std::vector<int> sharers(allowed.size());
    HPP_CHECK_MPI(MPI_Allreduce(allowed.data(), sharers.data(), static_cast<int>(allowed.size()), MPI_INT,
                                MPI_SUM, machine));
    ownCores = detail::shareOfCores(allowed, sharers);
    HPP_CHECK_MPI(MPI_Comm_free(&machine));
  }

  /// For a rank that failed while others work on. Those that failed too learn from its notes who reports.
  [[noreturn]] void abortJob(int status, const std::function<void()>& report) const {
    constexpr int tag = 0;
    for (int higher = ranks.index + 1; higher < ranks.count; ++higher) {
      MPI_Request note = MPI_REQUEST_NULL;
      HPP_CHECK_MPI(MPI_Isend(nullptr, 0, MPI_BYTE, higher, tag, endings.get(), &note));
      HPP_CHECK_MPI(MPI_Request_free(&note));
    }
    MPI_Request fromLower = MPI_REQUEST_NULL;
    HPP_CHECK_MPI(MPI_Irecv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, tag, endings.get(), &fromLower));
    if (completesWithin(fromLower, 1s)) std::this_thread::sleep_for(10s);  // Its abort comes first.
    report();
    static_cast<void>(MPI_Abort(endings.get(), status));
    std::_Exit(status);
  }

  Runtime runtime;
  detail::MpiRanks ranks;
  detail::Communicator endings;  ///< Apart, since a failure leaves calls on the other one unmatched.
  int localRank = 0;
  int ownCores = 1;
};

bool MpiJob::launched() { return detail::findLaunch().has_value(); }

MpiJob::MpiJob() : state_(std::make_unique<State>([] { return MPI_COMM_WORLD; })) {}

MpiJob::MpiJob(int fortranCommunicator)
    : state_(std::make_unique<State>([=] { return MPI_Comm_f2c(fortranCommunicator); })) {}

MpiJob::~MpiJob() = default;

int MpiJob::rank() const { return state_->ranks.index; }

int MpiJob::rankCount() const { return state_->ranks.count; }

ExecutionContext MpiJob::context(std::string_view device, int threads) const {
  ExecutionContext context;
  context.ranks = &state_->ranks;
  detail::failTogether(ExecutionContext(context), [&] {
    if constexpr (cudaBuilt) {
      if (device != "cpu") detail::gpu::takeTurn(state_->localRank);
    }
    context = makeContext(device, threads);
  });
  context.ranks = &state_->ranks;
  if (detail::onAnyRank(context, !context.onGpu())) context.device = Device::Cpu;
  if (threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr) context.threads = state_->ownCores;
  return context;
}

bool MpiJob::sameEverywhere(std::string_view text) const {
  const ExecutionContext context{.ranks = &state_->ranks};
  std::string first(text);
  detail::broadcast(context, first);
  return !detail::onAnyRank(context, first != text);
}

int MpiJob::conclude(int status, const std::function<void()>& report) {
  constexpr std::int64_t statuses = 256;
  constexpr std::int64_t success = std::numeric_limits<std::int64_t>::max();
  std::int64_t lowest = status == 0 ? success : rank() * statuses + std::clamp(status, 1, 255);
  MPI_Request meeting = MPI_REQUEST_NULL;
  HPP_CHECK_MPI(
      MPI_Iallreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT64_T, MPI_MIN, state_->endings.get(), &meeting));
  while (!completesWithin(meeting, 2s)) {
    if (status != 0) state_->abortJob(status, report);
  }
  if (lowest == success) return 0;
  if (lowest / statuses == rank()) report();
  return static_cast<int>(lowest % statuses);
}

}  // namespace hpp
