#include "core/mpi_ranks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/cuda_runtime.hpp"
#include "hpp/core/config.hpp"
#include "hpp/core/error.hpp"
#include "hpp/core/memory.hpp"

#ifdef HPP_MPI_ANSWERS_ON_CUDA
#include <mpi-ext.h>
#endif

namespace hpp::detail {
namespace {

/// Calls visit(offset, count) for pieces that fit MPI's 32-bit counts.
template <class Visitor>
void inPieces(std::int64_t total, const Visitor& visit) {
  constexpr std::int64_t piece = std::int64_t{1} << 27;
  for (std::int64_t at = 0; at < total; at += piece) visit(at, static_cast<int>(std::min(piece, total - at)));
}

template <class T>
void reduceInPlace(MPI_Comm communicator, std::span<T> values, MPI_Datatype type, Reduction reduction) {
  MPI_Op operation = reduction == Reduction::Sum ? MPI_SUM : reduction == Reduction::Min ? MPI_MIN : MPI_MAX;
  inPieces(std::ssize(values), [&](std::int64_t at, int count) {
    HPP_CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, values.data() + at, count, type, operation, communicator));
  });
}

bool mpiTakesDeviceMemory() {
  if (const char* told = std::getenv("HPP_CUDA_AWARE_MPI")) {
    const std::string_view answer = told;
    if (answer != "0" && answer != "1")
      throw InputError(fmt::format("HPP_CUDA_AWARE_MPI must be 0 or 1, not \"{}\"", answer));
    return answer == "1";
  }
#ifdef HPP_MPI_ANSWERS_ON_CUDA
  static const bool answer = MPIX_Query_cuda_support() == 1 && cudaSupportIsOn();
  return answer;
#else
  return false;
#endif
}

std::shared_ptr<std::byte> pin([[maybe_unused]] std::int64_t bytes) {
  if constexpr (cudaBuilt) return {static_cast<std::byte*>(gpu::allocatePinned(bytes)), gpu::releasePinned};
  return {};
}

}  // namespace

void checkMpi(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  char words[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  if (MPI_Error_string(status, words, &length) != MPI_SUCCESS) length = 0;
  const std::string_view text = call;
  throw Error(fmt::format("{} failed: {}", text.substr(0, text.find('(')), std::string_view(words, length)));
}

bool cudaSupportIsOn() {
  // Open MPI takes the level that is asked for here as the whole program's, so ask for the present one.
  int level = 0;
  int provided = 0;
  HPP_CHECK_MPI(MPI_Query_thread(&level));
  HPP_CHECK_MPI(MPI_T_init_thread(level, &provided));
  std::int64_t on = 1;
  if (int index = 0; MPI_T_cvar_get_index("opal_cuda_support", &index) == MPI_SUCCESS) {
    MPI_T_cvar_handle setting = MPI_T_CVAR_HANDLE_NULL;
    int count = 0;
    on = 0;  // The setting is a bool, which fills only part of it.
    HPP_CHECK_MPI(MPI_T_cvar_handle_alloc(index, nullptr, &setting, &count));
    HPP_CHECK_MPI(MPI_T_cvar_read(setting, &on));
    HPP_CHECK_MPI(MPI_T_cvar_handle_free(&setting));
  }
  HPP_CHECK_MPI(MPI_T_finalize());
  return on != 0;
}

Communicator::Communicator(MPI_Comm original) {
  HPP_CHECK_MPI(MPI_Comm_dup(original, &handle_));
  HPP_CHECK_MPI(MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN));
}

// A destructor cannot report, and the program may have ended MPI already.
Communicator::~Communicator() {
  int ended = 0;
  if (MPI_Finalized(&ended) == MPI_SUCCESS && ended == 0) static_cast<void>(MPI_Comm_free(&handle_));
}

class MpiRanks::Messages final : public Exchange {
 public:
  Messages(const MpiRanks& ranks, const ExecutionContext& context) : ranks_(ranks), context_(context) {}

  void post(std::span<const Outgoing> given, std::span<const Incoming> wanted) {
    std::vector<Outgoing> sends(given.begin(), given.end());
    std::vector<Incoming> receives(wanted.begin(), wanted.end());
    if (context_.onGpu() && !mpiTakesDeviceMemory()) stage(sends, receives);
    context_.synchronize();

    constexpr int tag = 0;
    MPI_Comm communicator = ranks_.communicator_.get();
    for (const Incoming& message : receives) {
      inPieces(message.bytes, [&](std::int64_t at, int count) {
        HPP_CHECK_MPI(MPI_Irecv(static_cast<std::byte*>(message.data) + at, count, MPI_BYTE, message.rank,
                                tag, communicator, &requests_.emplace_back()));
        expected_.push_back(count);
      });
    }
    for (const Outgoing& message : sends) {
      inPieces(message.bytes, [&](std::int64_t at, int count) {
        HPP_CHECK_MPI(MPI_Isend(static_cast<const std::byte*>(message.data) + at, count, MPI_BYTE,
                                message.rank, tag, communicator, &requests_.emplace_back()));
      });
    }
  }

  void finish() override {
    std::vector<MPI_Status> statuses(requests_.size());
    HPP_CHECK_MPI(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), statuses.data()));
    for (std::size_t at = 0; at < expected_.size(); ++at) {
      int count = 0;
      HPP_CHECK_MPI(MPI_Get_count(&statuses[at], MPI_BYTE, &count));
      if (count != expected_[at]) throw Error("the ranks disagree on the sizes of an exchange");
    }
    if (!staging_.memory) return;
    const std::byte* next = staging_.memory.get();
    for (const Incoming& message : staged_) {
      copyBytes(context_, message.data, next, message.bytes);
      next += message.bytes;
    }
    context_.synchronize();
    ranks_.spare_ = std::move(staging_);
  }

 private:
  /// Points the messages at pinned memory, the incoming ones first.
  void stage(std::span<Outgoing> sends, std::span<Incoming> receives) {
    std::int64_t bytes = 0;
    for (const Outgoing& message : sends) bytes += message.bytes;
    for (const Incoming& message : receives) bytes += message.bytes;
    staging_ = std::exchange(ranks_.spare_, {});
    if (staging_.bytes < bytes) {
      staging_ = {};
      staging_ = {pin(bytes), bytes};
    }
    staged_.assign(receives.begin(), receives.end());
    std::byte* next = staging_.memory.get();
    for (Incoming& message : receives) message.data = std::exchange(next, next + message.bytes);
    for (Outgoing& message : sends) {
      copyBytes(context_, next, message.data, message.bytes);
      message.data = std::exchange(next, next + message.bytes);
    }
  }

  const MpiRanks& ranks_;
  ExecutionContext context_;
  std::vector<MPI_Request> requests_;  ///< Receives, then sends.
  std::vector<int> expected_;          ///< Bytes of each receive.
  std::vector<Incoming> staged_;
  Pinned staging_;
};

MpiRanks::MpiRanks(MPI_Comm original) : communicator_(original) {
  HPP_CHECK_MPI(MPI_Comm_rank(communicator_.get(), &index));
  HPP_CHECK_MPI(MPI_Comm_size(communicator_.get(), &count));
}

void MpiRanks::reduce(std::span<double> values, Reduction reduction) const {
  reduceInPlace(communicator_.get(), values, MPI_DOUBLE, reduction);
}

void MpiRanks::reduce(std::span<std::int64_t> values, Reduction reduction) const {
  reduceInPlace(communicator_.get(), values, MPI_INT64_T, reduction);
}

void MpiRanks::broadcast(std::span<std::byte> bytes, int root) const {
  inPieces(std::ssize(bytes), [&](std::int64_t at, int length) {
    HPP_CHECK_MPI(MPI_Bcast(bytes.data() + at, length, MPI_BYTE, root, communicator_.get()));
  });
}

std::vector<std::int64_t> MpiRanks::transpose(std::span<const std::int64_t> values) const {
  std::vector<std::int64_t> received(count);
  HPP_CHECK_MPI(
      MPI_Alltoall(values.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, communicator_.get()));
  return received;
}

std::unique_ptr<Exchange> MpiRanks::begin(const ExecutionContext& context, std::span<const Outgoing> sends,
                                          std::span<const Incoming> receives) const {
  auto messages = std::make_unique<Messages>(*this, context);
  messages->post(sends, receives);
  return messages;
}

}  // namespace hpp::detail
