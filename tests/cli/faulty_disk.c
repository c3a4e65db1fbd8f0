// Preloaded into a command to stand for a file system's faults, each chosen by an environment variable.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int setting(const char* name) {
  const char* text = getenv(name);
  return text == NULL ? 0 : atoi(text);
}

int flock(int descriptor, int operation) {
  if (setting("FLOCK_ERRNO") == 0)
    return ((int (*)(int, int))dlsym(RTLD_NEXT, "flock"))(descriptor, operation);
  errno = setting("FLOCK_ERRNO");
  return -1;
}

int fsync(int descriptor) {
  if (setting("FSYNC_ERRNO") == 0) return ((int (*)(int))dlsym(RTLD_NEXT, "fsync"))(descriptor);
  errno = setting("FSYNC_ERRNO");
  return -1;
}

int rename(const char* from, const char* to) {
  static int calls = 0;
  if (++calls == setting("KILL_AT_RENAME")) raise(SIGKILL);
  usleep(setting("SLOW_RENAME"));
  return ((int (*)(const char*, const char*))dlsym(RTLD_NEXT, "rename"))(from, to);
}
