/* The hloc runtime: loads compiled models and runs them.
 *
 * Errors. A function that can fail returns a status: NULL on success, else an
 * object to free with hloc_status_destroy. On failure `*out_...` is NULL.
 * Nothing aborts or throws, and only a graph's own prints write anything;
 * running out of memory is a status too.
 *
 * Threads. Every function may be called from any thread. A model is immutable.
 * Calls on one session take turns; use several sessions to run in parallel.
 *
 * Forks. The child of a fork() may use or destroy what it inherits, except that
 * whatever needs a GPU fails there if the parent had made a session on one.
 *
 * Lifetimes. Handles may be destroyed in any order, once no call is using
 * them. Destroying NULL does nothing.
 *
 * Compatibility. Fields and enumerators are only appended. In an options
 * struct, set `struct_size`; zero selects the default of every other field,
 * and NULL in place of the struct selects them all. */

#ifndef HLOC_HLOC_H
#define HLOC_HLOC_H

#include "hloc/element_type.h"

#include <stddef.h>
#include <stdint.h>

#define HLOC_API __attribute__((visibility("default")))

/* Rises whenever something is added to this header. */
#define HLOC_API_VERSION 3

#ifdef __cplusplus
extern "C" {
#endif

/* The release of the runtime that is loaded, such as "0.1.0". */
HLOC_API const char *hloc_version(void);
/* The HLOC_API_VERSION of the runtime that is loaded. */
HLOC_API uint32_t hloc_api_version(void);

/* The MLIR spelling and the size in bytes; NULL and 0 for an unknown type. */
HLOC_API const char *hloc_element_type_name(int32_t element_type);
HLOC_API size_t hloc_element_type_size(int32_t element_type);

/* ---- Errors ---- */

typedef struct hloc_status hloc_status;

typedef enum hloc_status_code {
  HLOC_OK = 0,
  HLOC_ERROR_INVALID_ARGUMENT = 1,
  HLOC_ERROR_UNREADABLE_FILE = 2,
  HLOC_ERROR_BAD_ARTIFACT = 3,
  HLOC_ERROR_RUNTIME_TOO_OLD = 4, /* For the artifact, or for an option. */
  HLOC_ERROR_UNSUPPORTED_CPU = 5,
  HLOC_ERROR_NO_TARGET = 6, /* The artifact has no code for the device. */
  HLOC_ERROR_NO_DRIVER = 7, /* Or one that is too old. */
  HLOC_ERROR_NO_SUCH_DEVICE = 8,
  HLOC_ERROR_MISSING_LIBRARY = 9,
  HLOC_ERROR_OUT_OF_MEMORY = 10,
  HLOC_ERROR_DEVICE_FAILURE = 11,
  HLOC_ERROR_BUFFER_OVERRUN = 12, /* Found by `redzones`. */
  HLOC_ERROR_UNSUPPORTED = 13,    /* By this build of the runtime. */
  HLOC_ERROR_CHECK_FAILED = 14,   /* An assertion in the graph. */
  HLOC_ERROR_NO_VALUE = 15,       /* A variable was read before it was set. */
  HLOC_ERROR_UNWRITABLE_FILE = 16,
  HLOC_ERROR_RECORDS_DROPPED = 17, /* By a sink; see debug.h. */
  HLOC_ERROR_MISSING_HANDLER = 18, /* See handlers.h. */
  HLOC_ERROR_HANDLER_FAILED = 19,
  HLOC_ERROR_STOPPED = 20,    /* The run was cancelled, or ran out of time. */
  HLOC_ERROR_PEER_FAILED = 21 /* Another rank did; see sharding.h. */
} hloc_status_code;

/* NULL gives HLOC_OK and "". The message lives as long as the status. */
HLOC_API hloc_status_code hloc_status_get_code(const hloc_status *status);
HLOC_API const char *hloc_status_get_message(const hloc_status *status);
HLOC_API void hloc_status_destroy(hloc_status *status);

/* ---- Models ---- */

typedef struct hloc_model hloc_model;

/* What NAME_artifact() returns, in the header that `hloc compile` writes. */
struct hloc_artifact;

typedef struct hloc_load_options {
  uint32_t struct_size;
  uint32_t reserved; /* Must be 0. */
} hloc_load_options;

/* Loads a .so that hloc compiled. This runs native code from the file. */
HLOC_API hloc_status *hloc_model_load(const char *path,
                                      const hloc_load_options *options,
                                      hloc_model **out_model);

/* Wraps an artifact that is linked into the program. */
HLOC_API hloc_status *
hloc_model_from_artifact(const struct hloc_artifact *artifact,
                         const hloc_load_options *options,
                         hloc_model **out_model);

/* Does nothing, but a static link leaves out the runtime's GPU code unless this
 * or hloc_model_load is named. The header of a model for a GPU names it. */
HLOC_API void hloc_link_gpu_support(void);

HLOC_API void hloc_model_destroy(hloc_model *model);

/* An input, an output or a variable: dense and row-major. Owned by the model.
 */
typedef struct hloc_tensor_info {
  uint32_t struct_size;
  int32_t element_type; /* hloc_element_type */
  const char *name;
  int64_t position; /* It also answers to arg<position> or out<position>. */
  size_t rank;
  const int64_t *dims;
  size_t size; /* In bytes. */
  /* Of an output: the index of the one input that may share its buffer, to be
   * updated in place. Otherwise -1. */
  int64_t donated_input;
  /* NULL if its shape is fixed. Otherwise `dims` and `size` are the most that
   * it can have, and this has each axis as text, such as "past + n", or NULL
   * for an axis that is fixed. */
  const char *const *dim_texts;
  /* Of an output: nonzero if only the run tells its shape, which depends on
   * data or on that of a variable. */
  int64_t is_sized_by_data;
  /* NULL unless it is sharded; see sharding.h. Then a count, and so many
   * triples (dimension, size, stride): the dimension is cut into `size` parts,
   * of which device d has part d / stride % size. Later ones cut those again.
   */
  const int64_t *cuts;
} hloc_tensor_info;

/* A size that each run chooses, through the shapes of its inputs. Owned by the
 * model. */
typedef struct hloc_dimension_info {
  uint32_t struct_size;
  uint32_t reserved;
  const char *name;
  int64_t min, max;
} hloc_dimension_info;

/* What these return lives as long as the model. Entry 0 is the main entry
 * point. An index out of range gives NULL or 0; an unknown name gives -1. */
HLOC_API const char *hloc_model_name(const hloc_model *model);
HLOC_API size_t hloc_model_num_targets(const hloc_model *model);
HLOC_API const char *hloc_model_target_name(const hloc_model *model,
                                            size_t target);
HLOC_API size_t hloc_model_num_entries(const hloc_model *model);
HLOC_API const char *hloc_model_entry_name(const hloc_model *model,
                                           size_t entry);
HLOC_API size_t hloc_model_num_inputs(const hloc_model *model, size_t entry);
HLOC_API size_t hloc_model_num_outputs(const hloc_model *model, size_t entry);
HLOC_API const hloc_tensor_info *hloc_model_input(const hloc_model *model,
                                                  size_t entry, size_t index);
HLOC_API const hloc_tensor_info *hloc_model_output(const hloc_model *model,
                                                   size_t entry, size_t index);
HLOC_API int64_t hloc_model_find_input(const hloc_model *model, size_t entry,
                                       const char *name);
HLOC_API int64_t hloc_model_find_output(const hloc_model *model, size_t entry,
                                        const char *name);
HLOC_API size_t hloc_model_num_dimensions(const hloc_model *model,
                                          size_t entry);
HLOC_API const hloc_dimension_info *
hloc_model_dimension(const hloc_model *model, size_t entry, size_t index);
/* All entry points share the variables. */
HLOC_API size_t hloc_model_num_variables(const hloc_model *model);
HLOC_API const hloc_tensor_info *hloc_model_variable(const hloc_model *model,
                                                     size_t index);

/* ---- Sessions ---- */

/* A model bound to devices, with its own variables and all the memory that
 * its runs need. */
typedef struct hloc_session hloc_session;

/* Supplies a session's tensor memory on `device` ("cpu", "gpu:1"). For a GPU,
 * its primary context is current during the calls. `state` must outlive the
 * session and its hloc_memory. Sessions with the same `state` and `release`
 * share their weights on a GPU, and the last of them releases those. */
typedef struct hloc_allocator {
  uint32_t struct_size;
  uint32_t reserved; /* Must be 0. */
  void *state;
  /* `size` is never 0. Returns NULL when there is no memory. */
  void *(*allocate)(void *state, const char *device, size_t size,
                    size_t alignment);
  void (*release)(void *state, const char *device, void *address, size_t size);
} hloc_allocator;

/* Both give every buffer an allocation of its own, to expose overruns. */
typedef enum hloc_redzones {
  /* Between guard bytes, which are checked after each kernel and call. */
  HLOC_REDZONES_GUARDED = 1,
  /* Of exactly its size, for a sanitizer or hloc-gpusim to watch. */
  HLOC_REDZONES_EXACT = 2
} hloc_redzones;

/* This is in handlers.h. */
struct hloc_handler;

typedef struct hloc_session_options {
  uint32_t struct_size;
  /* CPU threads, the caller's included. Default: as many as the processors
   * that the calling thread may run on. */
  uint32_t num_threads;
  /* "cpu", or "gpu:N" for every logical GPU. Default: the CPU, if the artifact
   * has code for it, and otherwise the GPUs of the same numbers. */
  const char *device;
  /* Instead of `device`, binds logical GPUs one by one: "gpu:0=2". */
  const char *device_map;
  const hloc_allocator *allocator;
  uint32_t redzones; /* hloc_redzones */
  /* Asks vendor libraries for the same bits on every run, and overrides the
   * two options below. HLOC_DETERMINISTIC=1 in the environment does too. */
  uint32_t deterministic;
  /* Takes the first algorithm that cuDNN's heuristics offer, instead of timing
   * several. TF_CUDNN_USE_AUTOTUNE=0 does too. */
  uint32_t no_autotune;
  uint32_t reserved; /* Must be 0. */
  /* Where tuned choices are read from and added to. Default: the file that
   * HLOC_TUNING_FILE names, or none. */
  const char *tuning_file;
  /* If `has_seed`, what the random ops without a seed of their own start from.
   * Default: a seed from the system, or 0 in a deterministic session. */
  uint64_t has_seed;
  uint64_t seed;
  /* Folders, separated by colons, in which pip may have put NVIDIA's wheels. */
  const char *python_path;
  /* For the model's custom calls. All are of one `struct_size`. */
  size_t num_handlers;
  const struct hloc_handler *handlers;
  /* The paths of shared libraries with more handlers. They stay loaded. */
  size_t num_plugins;
  const char *const *plugins;
  /* Gets each text that the graph prints, in order, and must not use the
   * session. `stream` is 1 or 2. Default: standard output or standard error, as
   * that says. */
  void (*print)(void *state, int32_t stream, const char *text, size_t size);
  void *print_state;
  /* Makes this process one MPI rank of a sharded model; see sharding.h. */
  uint64_t distributed;
  /* The address of an MPI_Comm. Default: MPI_COMM_WORLD. */
  const void *communicator;
  /* How long a rank waits for another. Default: 300 s. */
  uint64_t peer_timeout_ns;
} hloc_session_options;

HLOC_API hloc_status *hloc_session_create(const hloc_model *model,
                                          const hloc_session_options *options,
                                          hloc_session **out_session);

/* Waits for the session's queued work first. */
HLOC_API void hloc_session_destroy(hloc_session *session);

/* The device ("gpu:1") and the target ("cpu:x86-64-v3") that were chosen. Of
 * several devices, this is the one that its lowest logical GPU is bound to. */
HLOC_API const char *hloc_session_device(const hloc_session *session);
HLOC_API const char *hloc_session_target(const hloc_session *session);

/* A line for each library call: what it calls, and why that was chosen. */
HLOC_API const char *hloc_session_algorithms(const hloc_session *session);

/* Lines that say, of each GPU, which code was loaded, how many graphs were
 * launched so far, and why any capture failed. Valid until it is asked for
 * again; NULL if there is no memory for it. */
HLOC_API const char *hloc_session_launch_log(hloc_session *session);

/* The bytes of tensor memory that the session holds on a physical device.
 * Weights that it shares with other sessions are counted; hloc_memory is not.
 */
HLOC_API size_t hloc_session_memory_size(const hloc_session *session,
                                         const char *device);

/* ---- Runs ---- */

typedef enum hloc_location {
  HLOC_LOCATION_HOST = 0,
  HLOC_LOCATION_DEVICE = 1 /* The session's; for a CPU that is the host. */
} hloc_location;

/* The caller's memory for one tensor. Inputs are only read.
 *
 * A tensor whose shape varies lies densely, at its real size, at the start of
 * `data`. An input then needs `dims`, and `size` may be more than the tensor
 * takes. A buffer with room for the largest is used in place, and any other is
 * copied. A run may overwrite all `size` bytes of an output. */
typedef struct hloc_buffer {
  void *data;           /* Aligned to the element type. */
  size_t size;          /* In bytes: exactly the tensor's, if that is fixed. */
  int32_t location;     /* hloc_location */
  int32_t element_type; /* Checked unless it is 0. */
  size_t rank;
  const int64_t *dims;  /* Checked, with `rank`, unless it is NULL. */
  uint64_t reserved[2]; /* Must be 0. */
} hloc_buffer;

/* These are in debug.h. */
struct hloc_watch;
struct hloc_step;

typedef struct hloc_run_options {
  uint32_t struct_size;
  /* Returns once the work is queued on the GPU. The buffers must stay as they
   * are until it is done. A run on a CPU is done when it returns. */
  uint32_t async;
  size_t entry;
  /* A CUstream or cudaStream_t of the GPU's primary context. Default: the
   * session's own, which does not wait for work on any other stream. CUDA's
   * default stream is spelled CU_STREAM_LEGACY. */
  void *stream;
  /* Their records are delivered before the call returns. */
  size_t num_watches;
  const struct hloc_watch *watches; /* All of one `struct_size`. */
  /* Hears of each step as it ends, and must not use the session. Not together
   * with watches. */
  void (*on_step)(void *state, const struct hloc_step *step);
  void *step_state;
  /* A run looks at these, and for a cancellation, where its loops turn, and all
   * the time that it waits for a loop on a GPU. It fails if it has lasted that
   * long, or if `should_stop`, which must not use the session, gives nonzero.
   * With either, even an `async` run waits for such loops. */
  uint64_t timeout_ns;
  int (*should_stop)(void *state);
  void *stop_state;
  /* The buffers are shards, and not whole tensors; see sharding.h. */
  uint64_t shards;
} hloc_run_options;

/* Runs the model. It allocates nothing unless it fails, prints, is watched, or
 * is the first to give a GPU some tensor in memory that it cannot use in place
 * or a handler its memory. No output may overlap another buffer, except that it
 * may be the very input donated to it. */
HLOC_API hloc_status *
hloc_session_run(hloc_session *session, const hloc_run_options *options,
                 const hloc_buffer *inputs, size_t num_inputs,
                 const hloc_buffer *outputs, size_t num_outputs);

/* Stops the run in progress, or if that ends first, the next one before it
 * begins. It does not wait, and is safe in a signal handler. */
HLOC_API void hloc_session_cancel(hloc_session *session);

/* Waits for the session's asynchronous runs, and reports their failure. */
HLOC_API hloc_status *hloc_session_wait(hloc_session *session);

/* These write the shape of output i to out_dims[i], which has room for its rank
 * or is NULL.
 *
 * The first says what a run on `inputs` would give, and reads only their `rank`
 * and `dims`. It refuses the shapes that a run would, unless the entry point
 * reads a variable whose shape varies. Of an output that
 * `is_sized_by_data` it gives the bound, which its buffer must have room for.
 */
HLOC_API hloc_status *
hloc_model_output_dims(const hloc_model *model, size_t entry,
                       const hloc_buffer *inputs, size_t num_inputs,
                       int64_t *const *out_dims, size_t num_outputs);
/* The second says what the last run gave, which must have been of `entry`. It
 * waits for that run if an output `is_sized_by_data`. */
HLOC_API hloc_status *hloc_session_output_dims(hloc_session *session,
                                               size_t entry,
                                               int64_t *const *out_dims,
                                               size_t num_outputs);

/* A factorization that failed. As in JAX, its results are NaN, except that the
 * LU factors of a singular matrix are kept. */
typedef struct hloc_solver_failure {
  uint32_t struct_size;
  /* As in LAPACK: for Cholesky, the order of the leading minor. */
  int32_t info;
  const char *name; /* Of the op. */
  int64_t matrix;   /* Its row-major index in the batch. */
  const char *message;
} hloc_solver_failure;

/* Waits for the last run, and counts the matrices that failed in it. Runs pay
 * for no synchronisation unless this is called. */
HLOC_API hloc_status *hloc_session_count_solver_failures(hloc_session *session,
                                                         size_t *out_count);
/* One of those, valid until they are counted again; NULL past the last. */
HLOC_API const hloc_solver_failure *
hloc_session_solver_failure(const hloc_session *session, size_t index);

/* ---- Variables ---- */

/* Copy the whole of one from and to the host, after the queued runs. */
HLOC_API hloc_status *hloc_session_set_variable(hloc_session *session,
                                                const char *name,
                                                const void *from, size_t size);
HLOC_API hloc_status *hloc_session_get_variable(hloc_session *session,
                                                const char *name, void *to,
                                                size_t size);

/* A variable whose shape varies has the shape that it was last given, and
 * starts as small as it can be. A new shape leaves it with no value, unless it
 * is then empty. `rank` must be the variable's. */
HLOC_API hloc_status *hloc_session_variable_dims(hloc_session *session,
                                                 const char *name,
                                                 int64_t *out_dims,
                                                 size_t rank);
HLOC_API hloc_status *hloc_session_resize_variable(hloc_session *session,
                                                   const char *name,
                                                   const int64_t *dims,
                                                   size_t rank);

/* All of them, as a safetensors file. It is saved whole or not at all, and not
 * if the model has none. One with other names, types or shapes is refused, and
 * changes nothing. */
HLOC_API hloc_status *hloc_session_save_variables(hloc_session *session,
                                                  const char *path);
HLOC_API hloc_status *hloc_session_load_variables(hloc_session *session,
                                                  const char *path);

/* ---- Device memory, for programs that do not use CUDA themselves ---- */

typedef struct hloc_memory hloc_memory;

/* Uninitialised memory on the session's device, from its allocator. */
HLOC_API hloc_status *hloc_memory_allocate(hloc_session *session, size_t size,
                                           hloc_memory **out_memory);
HLOC_API void hloc_memory_destroy(hloc_memory *memory);

/* For an hloc_buffer with HLOC_LOCATION_DEVICE. */
HLOC_API void *hloc_memory_address(const hloc_memory *memory);

/* Copy from and to the host after the session's queued runs, and wait. */
HLOC_API hloc_status *hloc_memory_write(hloc_memory *memory, size_t offset,
                                        const void *from, size_t size);
HLOC_API hloc_status *hloc_memory_read(const hloc_memory *memory, size_t offset,
                                       void *to, size_t size);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* HLOC_HLOC_H */
