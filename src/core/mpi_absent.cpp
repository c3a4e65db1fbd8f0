// MpiJob in a build without MPI, where none can be made.
#include "core/launcher.hpp"
#include "hpp/core/error.hpp"
#include "hpp/core/mpi.hpp"

namespace hpp {

struct MpiJob::State {};

bool MpiJob::launched() { return detail::findLaunch().has_value(); }

MpiJob::MpiJob() {
  if (const auto launch = detail::findLaunch())
    launch->refuse("this hpp was built without MPI; start one process, or build it with -Dmpi=enabled");
  throw InputError("this hpp was built without MPI");
}

MpiJob::MpiJob(int /*fortranCommunicator*/) : MpiJob() {}

MpiJob::~MpiJob() = default;

// NOLINTBEGIN(readability-convert-member-functions-to-static): no object exists to call these on.
int MpiJob::rank() const { return 0; }

int MpiJob::rankCount() const { return 1; }

ExecutionContext MpiJob::context(std::string_view device, int threads) const {
  return makeContext(device, threads);
}

bool MpiJob::sameEverywhere(std::string_view /*text*/) const { return true; }

int MpiJob::conclude(int status, const std::function<void()>& /*report*/) { return status; }
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace hpp
