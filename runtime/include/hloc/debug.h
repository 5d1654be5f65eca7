/* Watching the tensors of a run, and timing its steps. hloc.h states the rules
 * for errors, threads, lifetimes and compatibility.
 *
 * `hloc compile --probe GLOB` makes tensors watchable. A run that is given
 * watches uses a second, probed program, and a run without any pays nothing.
 * The first watched run allocates that program's memory. */

#ifndef HLOC_DEBUG_H
#define HLOC_DEBUG_H

#include "hloc/hloc.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hloc_debug_op {
  HLOC_DEBUG_IDENTITY = 1, /* The value. */
  HLOC_DEBUG_NAN_COUNT = 2,
  HLOC_DEBUG_SUMMARY = 4,
  /* At the run's end: the first of each hloc_nan_cause, and what got out. */
  HLOC_DEBUG_FIND_NAN = 8
} hloc_debug_op;

/* A tensor of the saved graph. Owned by the session. If its shape varies, this
 * has the bounds; a record then has one of its own, with the real shape. */
typedef struct hloc_probe_info {
  uint32_t struct_size;
  int32_t element_type; /* hloc_element_type */
  const char *name;
  int64_t occurrence;   /* How many earlier tensors have the same name. */
  const char *op;       /* That made it: "log", "MatMul", "input". */
  const char *location; /* "file:line"; empty if the graph does not say. */
  size_t rank;
  const int64_t *dims;
  size_t size; /* In bytes. */
} hloc_probe_info;

/* The watchable tensors of an entry point, in order; NULL past the last. */
HLOC_API const hloc_probe_info *hloc_session_probe(const hloc_session *session,
                                                   size_t entry, size_t index);
/* Nonzero if those are all of its tensors. */
HLOC_API int hloc_session_probes_all(const hloc_session *session, size_t entry);

/* A complex number is NaN if either part is, and else counts by magnitude. */
typedef struct hloc_summary {
  int64_t nan_count;
  int64_t positive_inf_count;
  int64_t negative_inf_count;
  int64_t zero_count;
  /* Of the finite elements; NaN if there are none. The variance divides by
   * their number. */
  double min, max, mean, variance;
} hloc_summary;

typedef enum hloc_nan_cause {
  /* The op made NaN or infinity from finite operands, or NaN from operands that
   * held none. */
  HLOC_CAUSE_OP = 1,
  /* An input or a variable was not finite. */
  HLOC_CAUSE_INPUT = 2,
  /* The op passed on a constant's NaN or infinity, which may be deliberate. */
  HLOC_CAUSE_CONSTANT = 3
} hloc_nan_cause;

/* What one debug op found in one tensor. It lives as long as the callback. */
typedef struct hloc_record {
  uint32_t struct_size;
  uint32_t debug_op; /* One hloc_debug_op. */
  const hloc_probe_info *tensor;
  const char *device; /* The physical one that held it. */
  int64_t run;        /* How many runs the session had begun before. */
  /* From 0, for each loop around it, the outermost first. */
  size_t num_iterations;
  const int64_t *iterations;
  const void *data;     /* Of an identity: a copy, in host memory. */
  hloc_summary summary; /* Of a NaN count, only that field is set. */
  /* These are of HLOC_DEBUG_FIND_NAN. */
  int64_t cause; /* hloc_nan_cause */
  size_t num_operands;
  const hloc_probe_info *const *operands;
  const hloc_summary *const *operand_summaries;
  /* All but `data`, as the JSON object that a dump's index has for it. */
  const char *json;
  /* Which device of a sharded model saw it, in its own shard. */
  int64_t shard;
  /* Of HLOC_DEBUG_FIND_NAN: how many probes the run had passed. */
  int64_t step;
} hloc_record;

/* Where records go. Sessions on several threads may share one. */
typedef struct hloc_sink hloc_sink;

typedef struct hloc_sink_options {
  uint32_t struct_size;
  /* How long a listener may keep a run waiting. Default: 2000. */
  uint32_t timeout_ms;
  /* "file://DIR" or "tcp://HOST:PORT"; NULL with a callback. */
  const char *url;
  /* What may go to that URL in all. Default: 1 GiB. */
  uint64_t max_bytes;
  /* Called on the run's thread, or a device's of a sharded model. It must not
   * use the session or the sink. */
  void (*callback)(void *state, const hloc_record *record);
  void *state;
} hloc_sink_options;

/* Fails only for wrong options, or for a folder that holds a dump already. */
HLOC_API hloc_status *hloc_sink_create(const hloc_sink_options *options,
                                       hloc_sink **out_sink);
HLOC_API void hloc_sink_destroy(hloc_sink *sink);

/* A sink that cannot deliver a record drops it and all later ones, and the run
 * goes on. This waits for what is on its way, and says why any were dropped. */
HLOC_API hloc_status *hloc_sink_check(hloc_sink *sink);

/* For hloc_run_options. A sink gets a record once, however many watches ask. */
typedef struct hloc_watch {
  uint32_t struct_size;
  uint32_t debug_ops; /* A sum of hloc_debug_op. */
  /* As for --probe. One that matches nothing fails the run before it starts. */
  const char *glob;
  size_t num_sinks;
  hloc_sink *const *sinks;
} hloc_watch;

/* A step that has just ended. Its texts live as long as the session. */
typedef struct hloc_step {
  uint32_t struct_size;
  uint32_t reserved;
  /* "kernel", "library call", "handler", "copy", or "loop": a loop's own work,
   * with the tiny kernels that are inlined in it. */
  const char *kind;
  const char *name;     /* Of its op in the graph. */
  const char *location; /* "file:line" of a kernel or a call, or empty. */
  const char *kernel;   /* As `hloc inspect` lists it, or empty. */
  const char *device;
  /* On the host's clock, from the start of the run. A GPU is waited for after
   * each step, so its steps include their launch. */
  int64_t start_ns, duration_ns;
} hloc_step;

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* HLOC_DEBUG_H */
