// hpp fit
#include "commands.hpp"

namespace hpp::cli {

void addFitCommand(CLI::App& /*app*/) {}

}  // namespace hpp::cli
