// hpp analyse
#include "commands.hpp"

namespace hpp::cli {

void addAnalyseCommands(CLI::App& /*app*/) {}

}  // namespace hpp::cli
