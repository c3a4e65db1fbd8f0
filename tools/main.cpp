// The hpp command: parses the command line, and turns exceptions into messages and exit statuses.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <new>

#include "commands.hpp"
#include "console.hpp"
#include "hpp/core/config.hpp"
#include "hpp/core/error.hpp"

namespace {

constexpr int badInput = 2;

int fail(const char* message, int status) {
  hpp::cli::say(fmt::format("hpp: error: {}", message));
  return status;
}

int run(int argc, char** argv) {
  CLI::App app("Crystal plasticity on spectral databases.", "hpp");
  app.set_version_flag("--version",
                       fmt::format("hpp {}{}", hpp::version, hpp::cudaBuilt ? " with CUDA" : ""));
  app.require_subcommand(1);
  hpp::cli::addRunCommand(app);
  hpp::cli::addDatabaseCommands(app);
  hpp::cli::addTextureCommand(app);
  hpp::cli::addPoissonCommand(app);
  hpp::cli::addPermeabilityCommand(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    if (const auto unknown = app.remaining(true); !unknown.empty()) {
      throw hpp::InputError(
          fmt::format("\"{}\" is not a known command or option here (see hpp --help)", unknown.front()));
    }
    throw hpp::InputError(fmt::format("{} (see hpp --help)", error.what()));
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const hpp::InputError& error) {
    return fail(error.what(), badInput);
  } catch (const std::bad_alloc&) {
    return fail("not enough host memory for this problem", badInput);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}
