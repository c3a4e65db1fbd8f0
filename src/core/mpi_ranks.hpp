// The ranks of an MPI communicator.
#pragma once

#include <mpi.h>

#include "core/ranks.hpp"

namespace hpp::detail {

/// Throws Error, with MPI's own words, unless the call succeeded.
void checkMpi(int status, const char* call);
#define HPP_CHECK_MPI(call) ::hpp::detail::checkMpi(call, #call)

/// Open MPI 4 can be built for CUDA and yet run without it, as conda-forge's does by default.
bool cudaSupportIsOn();

/// A private copy of a communicator, on which failed calls return rather than abort.
class Communicator {
 public:
  explicit Communicator(MPI_Comm original);
  ~Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  [[nodiscard]] MPI_Comm get() const { return handle_; }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
};

class MpiRanks final : public Ranks {
 public:
  explicit MpiRanks(MPI_Comm original);

  void reduce(std::span<double> values, Reduction reduction) const override;
  void reduce(std::span<std::int64_t> values, Reduction reduction) const override;
  void broadcast(std::span<std::byte> bytes, int root) const override;
  [[nodiscard]] std::vector<std::int64_t> transpose(std::span<const std::int64_t> values) const override;
  [[nodiscard]] std::unique_ptr<Exchange> begin(const ExecutionContext& context,
                                                std::span<const Outgoing> sends,
                                                std::span<const Incoming> receives) const override;

 private:
  class Messages;

  struct Pinned {
    std::shared_ptr<std::byte> memory;
    std::int64_t bytes = 0;
  };

  Communicator communicator_;
  mutable Pinned spare_;  ///< Kept between exchanges, because pinning is slow.
};

}  // namespace hpp::detail
