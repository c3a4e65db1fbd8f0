// The table that goes with a .vti grid, under a name that the user did not choose.
#pragma once

#include "hpp/io/vti.hpp"

namespace hpp::detail::inline io {

/// Commits both, so that the grid never lies beside another grid's table. The grid records the table's
/// checksum. Throws InputError, and changes nothing, if the table would replace a user's own file.
void commitWithTable(VtiWriter& grid, AtomicFile& table);

}  // namespace hpp::detail::inline io
