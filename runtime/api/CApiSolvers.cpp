// The part of the C API that says which matrices a solver failed on. A static
// link takes it only if the application asks.

#include "runtime/api/CApi.h"

using namespace hloc::runtime;

Result<size_t> Session::countSolverFailures() {
  size_t count = 0;
  if (std::lock_guard lock(turn); hasNothingToReport) {
    ForkDelay delay;
    failures.clear();
    return count;
  }
  HLOC_TRY(afterRuns([&](auto &) -> Status {
    failures.clear();
    if (!lastEntry)
      return {};
    Result<std::vector<SolverFailure>> found =
        lastEntry->getProgram().findSolverFailures();
    HLOC_TRY(found);
    failures = std::move(*found);
    count = failures.size();
    return {};
  }));
  return count;
}

const hloc_solver_failure *Session::getSolverFailure(size_t index) const {
  return index < failures.size() ? &failures[index].facts : nullptr;
}

hloc_status *hloc_session_count_solver_failures(hloc_session *session,
                                                size_t *outCount) {
  return toStatus([&]() -> Status {
    HLOC_TRY(require(session, "session"));
    HLOC_TRY(require(outCount, "out_count"));
    Result<size_t> count =
        session->group ? GroupTurn(*session->group)->countSolverFailures()
                       : session->session->countSolverFailures();
    *outCount = count.value_or(0);
    HLOC_TRY(count);
    return {};
  });
}

const hloc_solver_failure *
hloc_session_solver_failure(const hloc_session *session, size_t index) {
  if (session && session->group)
    return session->group->getSolverFailure(index);
  return session ? session->session->getSolverFailure(index) : nullptr;
}
