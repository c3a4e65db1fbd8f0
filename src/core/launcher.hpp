// What a launcher such as mpirun or srun says of the processes that it has started.
#pragma once

#include <optional>
#include <string_view>

namespace hpp::detail {

struct Launch {
  std::string_view launcher;  ///< Its name, for messages.
  int processes = 1;          ///< At least this many; some launchers do not give the total.
  bool connects = true;       ///< Whether it offers MPI a way to find the other processes.

  /// Throws InputError: the processes cannot form one job, so each would do all of it in the same files.
  [[noreturn]] void refuse(std::string_view cause) const;
};

/// Unset for a process that was started by itself or as the only one, or if HPP_MPI is 0.
std::optional<Launch> findLaunch();

}  // namespace hpp::detail
