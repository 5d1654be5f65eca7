/* FullHeap MODEL.so DEVICE: uses a model of y = f(x) with a variable, again
 * and again, with the runtime's heap running out one allocation later each
 * time. A call that fails must say so, and then succeed once there is room. */

#include "hloc/debug.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT 4096
#define MAX_HELD 4096

static long room = -1, refusals, failures;
static void *held[MAX_HELD];
static size_t numHeld;

static void require(int holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "%s\n", what);
  exit(1);
}

static int hasRoom(void) {
  refusals += room == 0;
  return room < 0 || (room > 0 && room--);
}

static void *hold(void *address) {
  require(numHeld < MAX_HELD, "too many blocks are held");
  return held[numHeld++] = address;
}

static void forget(void *address) {
  for (size_t i = 0; i < numHeld; ++i)
    if (held[i] == address)
      held[i] = held[--numHeld];
}

/* The linker sends these calls here, from the runtime alone. */
/* NOLINTBEGIN */
void _ZSt17__throw_bad_allocv(void);
void *__real_malloc(size_t size);
void __real_free(void *address);
void *__wrap_malloc(size_t size) {
  return hasRoom() ? hold(__real_malloc(size)) : NULL;
}
void __wrap_free(void *address) {
  forget(address);
  __real_free(address);
}
void *__wrap__Znwm(size_t size) {
  if (!hasRoom())
    _ZSt17__throw_bad_allocv();
  return hold(__real_malloc(size));
}
void __wrap__ZdlPv(void *address) { __wrap_free(address); }
void __wrap__ZdlPvm(void *address, size_t size) { __wrap_free(address); }
/* NOLINTEND */

static int ranOut(hloc_status *status) {
  if (!status)
    return 0;
  require(refusals && hloc_status_get_code(status) == HLOC_ERROR_OUT_OF_MEMORY,
          hloc_status_get_message(status));
  hloc_status_destroy(status);
  require(room == 0, "a call failed though there was room");
  room = -1;
  ++failures;
  return 1;
}

#define CALL(call)                                                             \
  while (ranOut(call))                                                         \
    ;

static void ignoreStep(void *state, const hloc_step *step) {}

/* A failed run may have updated the variable, so each try sets it first. */
static hloc_status *run(hloc_session *session, const hloc_run_options *options,
                        float *y) {
  static float x[COUNT], total[COUNT];
  for (int i = 0; i < COUNT; ++i)
    x[i] = (float)(i % 3);
  hloc_buffer input = {x, sizeof x}, output = {y, sizeof x};
  memset(y, 0, sizeof x);
  hloc_status *status =
      hloc_session_set_variable(session, "total", total, sizeof total);
  return status ? status
                : hloc_session_run(session, options, &input, 1, &output, 1);
}

static void useModel(const char *path, const char *device) {
  hloc_model *model;
  hloc_session *session;
  hloc_sink *sink;
  hloc_memory *memory;
  hloc_session_options where = {sizeof where, .device = device};
  hloc_sink_options folder = {sizeof folder, .url = "file://dump"};
  CALL(hloc_model_load(path, NULL, &model))
  CALL(hloc_session_create(model, &where, &session))
  CALL(hloc_memory_allocate(session, 64, &memory))
  CALL((unlink("dump/index.jsonl"), hloc_sink_create(&folder, &sink)))

  hloc_watch watch = {sizeof watch, HLOC_DEBUG_SUMMARY | HLOC_DEBUG_FIND_NAN,
                      "sum", 1, &sink};
  hloc_run_options plain = {sizeof plain}, watched = plain, profiled = plain;
  watched.num_watches = 1;
  watched.watches = &watch;
  profiled.on_step = ignoreStep;
  /* The second run on a GPU is captured, and the third replayed. */
  const hloc_run_options *runs[] = {&plain, &plain, &plain, &watched,
                                    &profiled};
  for (size_t i = 0; i < sizeof runs / sizeof *runs; ++i) {
    static float y[COUNT];
    CALL(run(session, runs[i], y))
    for (int j = 0; j < COUNT; ++j)
      require(y[j] == (float)(j % 3 * 8), "the result is wrong");
  }

  size_t count;
  CALL(hloc_session_count_solver_failures(session, &count))
  CALL(hloc_session_save_variables(session, "saved.safetensors"))
  CALL(hloc_session_load_variables(session, "saved.safetensors"))
  hloc_status *refusal = hloc_session_load_variables(session, "absent");
  require(refusal != NULL, "a missing file was loaded");
  hloc_status_destroy(refusal);
  hloc_sink_destroy(sink);
  hloc_session_destroy(session);
  hloc_memory_destroy(memory);
  hloc_model_destroy(model);
}

static int countOpenFiles(void) {
  int count = 0;
  for (int descriptor = 0; descriptor < 256; ++descriptor)
    count += fcntl(descriptor, F_GETFD) != -1;
  return count;
}

int main(int argc, char **argv) {
  useModel(argv[1], argv[2]);
  size_t kept = numHeld;
  int files = countOpenFiles();
  for (long limit = 0; limit == 0 || refusals != 0; ++limit) {
    room = limit;
    refusals = 0;
    useModel(argv[1], argv[2]);
    require(numHeld == kept, "memory leaked");
    require(countOpenFiles() == files, "a file was left open");
  }
  printf("%ld\n", failures);
  return 0;
}
