#ifndef HLOC_TEST_RUNTIME_CHILD_H
#define HLOC_TEST_RUNTIME_CHILD_H

#include <sys/wait.h>
#include <unistd.h>

namespace hloc {

/// Whether `isRight` gives true in a forked child, with no crash and no hang.
template <typename Check>
bool holdsInChild(Check isRight) {
  pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(isRight() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

} // namespace hloc

#endif // HLOC_TEST_RUNTIME_CHILD_H
