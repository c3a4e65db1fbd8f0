// Keeps the command's idle OpenMP threads from holding cores that other runs need.
//
// By default a thread of GCC's OpenMP spins for milliseconds before it sleeps. When runs share cores, the
// thread that it waits for is often not running, so every short loop costs a time slice. The runtime has no
// call to change that: it reads GOMP_SPINCOUNT once, as it is loaded, and a setenv() comes either too late or
// before the C library has its environment. So the command answers that one look-up itself.
#include <cstdlib>
#include <cstring>

/// The user's own GOMP_SPINCOUNT or OMP_WAIT_POLICY is heeded.
extern "C" char* getenv(const char* name) noexcept {
  // Some ten microseconds, which is about what it costs to sleep and be woken. Fewer would slow a run that
  // has the cores to itself, and more one that shares them. python/hpp/__init__.py has the same number.
  static char spins[] = "300";
  char* value = secure_getenv(name);
  const bool isOurs = value == nullptr && std::strcmp(name, "GOMP_SPINCOUNT") == 0 &&
                      secure_getenv("OMP_WAIT_POLICY") == nullptr;
  return isOurs ? spins : value;
}
