// Runs that span the ranks of an MPI job (docs/scaling.md). Link hpp-mpi.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "hpp/core/context.hpp"

namespace hpp {

/// This process's part in a job. Every rank makes the same calls in the same order, here and on each solver
/// that is given a context from here. The job must outlive those solvers.
class MpiJob {
 public:
  /// Whether a launcher started this process as one of several, and HPP_MPI is not 0.
  static bool launched();

  /// All of MPI_COMM_WORLD; starts and ends MPI if need be. Throws InputError if the launcher does not suit.
  MpiJob();

  /// The ranks of the program's own communicator, given as MPI_Comm_c2f(communicator).
  explicit MpiJob(int fortranCommunicator);

  ~MpiJob();
  MpiJob(const MpiJob&) = delete;
  MpiJob& operator=(const MpiJob&) = delete;

  [[nodiscard]] int rank() const;
  [[nodiscard]] int rankCount() const;

  /// Like makeContext. The ranks of one machine take its GPUs in turn, and by default share its cores evenly.
  /// "auto" takes GPUs only if every rank has one.
  [[nodiscard]] ExecutionContext context(std::string_view device = "auto", int threads = 0) const;

  [[nodiscard]] bool sameEverywhere(std::string_view text) const;

  /// Each rank's last call, with 0 or a failure's exit status up to 255. The lowest rank that failed calls
  /// `report`, and all return its status. If others are still at work two seconds after a failure, the job is
  /// aborted with that status instead.
  int conclude(int status, const std::function<void()>& report);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hpp
