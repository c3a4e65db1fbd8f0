#include <omp.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <string>
#include <thread>

#include "core/cuda_runtime.hpp"
#include "core/mpi_ranks.hpp"
#include "hpp/core/config.hpp"
#include "hpp/core/error.hpp"
#include "hpp/core/mpi.hpp"

namespace hpp {
namespace {

using namespace std::chrono_literals;

/// Starts MPI unless the program has, and then ends it too.
class Runtime {
 public:
  Runtime() {
    int started = 0;
    HPP_CHECK_MPI(MPI_Initialized(&started));
    if (started != 0) return;
    int provided = 0;
    HPP_CHECK_MPI(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    owned_ = true;
    if (provided < MPI_THREAD_FUNNELED) throw Error("this MPI does not allow threads beside it");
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
    HPP_CHECK_MPI(MPI_Comm_size(machine, &localRankCount));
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
  int localRankCount = 1;
};

bool MpiJob::launched() {
  const auto valueOf = [](const char* name) -> std::string_view {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  if (valueOf("HPP_MPI") == "0") return false;
  // Open MPI's mpirun, MPICH's and srun --mpi=pmi2 give the size; other PMIx launchers give only a rank.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (!valueOf(name).empty()) return valueOf(name) != "1";
  }
  return !valueOf("PMIX_RANK").empty();
}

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
  if (threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr) {
    const int evenShare = static_cast<int>(std::thread::hardware_concurrency()) / state_->localRankCount;
    context.threads = std::clamp(evenShare, 1, omp_get_num_procs());
  }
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
