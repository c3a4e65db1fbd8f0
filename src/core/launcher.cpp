#include "core/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>

#include "hpp/core/error.hpp"

namespace hpp::detail {
namespace {

std::optional<int> numberIn(const char* variable) {
  const char* value = std::getenv(variable);
  const std::string_view text = value != nullptr ? value : "";
  int number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return {};
  return number;
}

/// Only srun sets this count. SLURM_NTASKS is also set for a batch script, which runs once.
int slurmTasks() {
  // The shell of `srun --pty` is the one task of its step that has a terminal, and runs what is typed once.
  if (numberIn("SLURM_PTY_PORT") && std::ifstream("/dev/tty")) return 1;
  return numberIn("SLURM_STEP_NUM_TASKS").value_or(1);
}

std::optional<Launch> ofSeveral(const Launch& launch) {
  return launch.processes > 1 ? std::optional(launch) : std::nullopt;
}

}  // namespace

void Launch::refuse(std::string_view cause) const {
  throw InputError(
      fmt::format("{} started several processes that would each do the whole job and write the same files, "
                  "because {}; if each has work of its own, set HPP_MPI=0",
                  launcher, cause));
}

std::optional<Launch> findLaunch() {
  if (numberIn("HPP_MPI") == 0) return {};
  // An MPI's own launcher comes first, since inside Slurm it starts its helpers with srun.
  if (const auto size = numberIn("OMPI_COMM_WORLD_SIZE")) return ofSeveral({"Open MPI's mpirun", *size});
  if (const auto size = numberIn("PMI_SIZE"))
    return ofSeveral({"a PMI launcher (MPICH's or Intel's mpiexec, or srun --mpi=pmi2)", *size});
  if (const auto size = numberIn("MPI_LOCALNRANKS"); size > 1) return Launch{"MPICH's mpiexec", *size};
  if (const auto rank = numberIn("PMIX_RANK"))
    return Launch{"a PMIx launcher (such as srun --mpi=pmix)", std::max(*rank + 1, slurmTasks())};
  return ofSeveral({.launcher = "srun", .processes = slurmTasks(), .connects = false});
}

}  // namespace hpp::detail
