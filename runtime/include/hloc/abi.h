/* The contract between a compiled artifact and the runtime. Applications do
 * not need this header.
 *
 * An artifact exports one function, NAME_artifact, which returns its immutable
 * descriptor; a shared library also exports it as HLOC_ARTIFACT_SYMBOL. Its
 * code reaches the runtime only through the hloc_services table it is handed.
 *
 * Every field is 8 bytes wide, so no struct has padding. Fields are only
 * appended, and 0 means what their absence did. The descriptor states the size
 * of each record, so one reader serves every version. A release that changes
 * anything here raises HLOC_ABI_VERSION. */

#ifndef HLOC_ABI_H
#define HLOC_ABI_H

#include "hloc/abi_routines.h"
#include "hloc/element_type.h"

#include <stdint.h>

#define HLOC_ABI_MAGIC INT64_C(0x54524120434f4c48) /* "HLOC ART" */
#define HLOC_ABI_VERSION 3
#define HLOC_ARTIFACT_SYMBOL "hloc_get_artifact"

/* The ELF section that holds the artifact's description as JSON, so that it
 * can be inspected without being loaded. */
#define HLOC_INFO_SECTION ".hloc.info"

/* What code may assume of a buffer's address. On a CPU, inputs and outputs are
 * aligned only to their element type (to its parts, if it is complex). */
#define HLOC_ABI_ARENA_ALIGNMENT 256 /* The arena's start; scratch. */
#define HLOC_ABI_CPU_ALIGNMENT 64    /* Temporaries and constants on a CPU. */
#define HLOC_ABI_GPU_ALIGNMENT 256   /* Temporaries and constants on a GPU. */
#define HLOC_ABI_GPU_IO_ALIGNMENT 16 /* Inputs and outputs on a GPU. */

typedef struct hloc_abi_tensor {
  const char *name;
  /* An input also answers to arg<position>, an output to out<position>. Frozen
   * inputs leave gaps. */
  int64_t position;
  int64_t element_type; /* hloc_element_type */
  int64_t rank;
  const int64_t *dims;
  /* Of an output: the index of the input donated to it, or -1. The program
   * reads that input from this output's buffer and updates it there, so the
   * runtime copies it over first, unless the caller gave one address for both.
   */
  int64_t donated_input;
  /* From version 3. Null if its shape is fixed. Otherwise `dims` are bounds,
   * and these have for each axis its row in the entry's size table and its
   * text, or 0 and null. The elements lie densely at the start of a buffer of
   * the bounds, all of which the program may touch. A variable has no rows, but
   * one more than the size that each such axis starts with. */
  const int64_t *dim_rows;
  const char *const *dim_texts;
  /* From version 3. Null if every device has all of it. Otherwise as in
   * hloc_tensor_info: `dims` are those of the whole, and a program's buffer
   * holds one shard. */
  const int64_t *cuts;
} hloc_abi_tensor;

/* A size table is a list of rows, each of three numbers: one of these, `a` and
 * `b`. Row 0 is the constant 0, and as a reference it means "fixed". */
typedef enum hloc_abi_size_op {
  HLOC_SIZE_CONSTANT,   /* `a` */
  HLOC_SIZE_INPUT_AXIS, /* The size of axis `b` of input `a`. */
  /* Of the earlier rows `a` and `b`. They wrap, and x / 0 is 0. */
  HLOC_SIZE_ADD,
  HLOC_SIZE_MULTIPLY,
  HLOC_SIZE_FLOOR_DIVIDE,
  HLOC_SIZE_MIN,
  HLOC_SIZE_MAX,
  /* Element `a` of the program's `found_buffer` after the run, and at most row
   * `b`, which stands for it until then. */
  HLOC_SIZE_FOUND
} hloc_abi_size_op;

/* A size that the caller chooses. Its row leads through each `a` to the axis
 * that gives it. */
typedef struct hloc_abi_dimension {
  const char *name;
  int64_t row, least, most;
} hloc_abi_dimension;

/* A run is refused if the row is 0. */
typedef struct hloc_abi_requirement {
  const char *message;
  int64_t row;
} hloc_abi_requirement;

typedef enum hloc_abi_buffer_kind {
  HLOC_BUFFER_INPUT = 1,     /* `place` is an index into the inputs. */
  HLOC_BUFFER_OUTPUT = 2,    /* `place` is an index into the outputs. */
  HLOC_BUFFER_CONSTANT = 3,  /* `place` is an offset into the constants. */
  HLOC_BUFFER_TEMPORARY = 4, /* `place` is an offset into the device's arena. */
  /* A library's workspace, which only the library can size. `place` is a slot:
   * scratch buffers of one slot are never live together and may share memory.
   */
  HLOC_BUFFER_SCRATCH = 5,
  HLOC_BUFFER_VARIABLE = 6, /* `place` is an index into the variables. */
  /* From version 3. Two uint64_t: the seed, and the number of earlier runs. */
  HLOC_BUFFER_SEED = 7,
  /* From version 3. The first rows of the program's size table, as int64_t. */
  HLOC_BUFFER_SIZES = 8,
  /* From version 3. An int64_t: which device of a sharded program this is. */
  HLOC_BUFFER_DEVICE_NUMBER = 9
} hloc_abi_buffer_kind;

typedef struct hloc_abi_buffer {
  int64_t kind;   /* hloc_abi_buffer_kind */
  int64_t device; /* Index into the target's devices. */
  int64_t place;
  int64_t size; /* In bytes; may be 0. */
  /* From version 3. If not null, the buffer is one shard of a constant with
   * these cuts. Those follow one another, each aligned as a CPU's constant. */
  const int64_t *cuts;
} hloc_abi_buffer;

/* CUDA promises a launch 4 KiB of parameters. */
#define HLOC_ABI_MAX_KERNEL_PARAMETERS 512

/* One launch of a kernel. Each parameter is the address of a buffer. A program
 * calls its CPU kernels itself, and those have no grid. */
typedef struct hloc_abi_launch {
  const char *kernel;
  int64_t device;
  int64_t grid[3];
  int64_t block[3];
  int64_t dynamic_shared_bytes;
  int64_t num_buffers;
  const int64_t *buffers;
  /* If nonzero, the kernel has no parameters, and reads the addresses from a
   * table in its module. KERNEL_table_0, KERNEL_table_1, ... fill that first,
   * each on one thread, with the next HLOC_ABI_MAX_KERNEL_PARAMETERS. */
  int64_t has_address_table;
  /* From version 3. If nonzero, the row of the program's size table that stands
   * in for grid[0]. No blocks means no launch. */
  int64_t blocks_row;
  /* From version 3. If 1, an address follows those of the buffers. The kernel's
   * loops end early once the uint32_t there is nonzero. */
  int64_t is_stoppable;
} hloc_abi_launch;

typedef struct hloc_abi_library_call {
  const char *name; /* The op's name in the graph, for messages. */
  int64_t routine;  /* hloc_abi_routine */
  int64_t device;
  int64_t num_buffers;
  const int64_t *buffers;
  int64_t num_parameters; /* The size of the routine's struct, in fields. */
  const int64_t *parameters;
} hloc_abi_library_call;

/* A tensor that a handler takes or gives. */
typedef struct hloc_abi_argument {
  int64_t buffer;       /* -1 for a token. */
  int64_t element_type; /* hloc_element_type */
  int64_t rank;
  const int64_t *dims; /* As the graph has them, whatever the layout. */
} hloc_abi_argument;

typedef enum hloc_abi_attribute_kind {
  HLOC_ATTRIBUTE_SCALAR = 1,
  HLOC_ATTRIBUTE_ARRAY = 2,
  HLOC_ATTRIBUTE_STRING = 3,
  HLOC_ATTRIBUTE_DICTIONARY = 4 /* Its members follow it, sorted by name. */
} hloc_abi_attribute_kind;

typedef struct hloc_abi_attribute {
  const char *name;
  int64_t kind;         /* hloc_abi_attribute_kind */
  int64_t element_type; /* hloc_element_type */
  int64_t count;        /* Of its elements, bytes or members. */
  const void *data;
} hloc_abi_attribute;

/* Where a text goes. An attribute "limit", of int64_t, says how often. */
typedef enum hloc_abi_sink {
  HLOC_SINK_OUTPUT = 1,
  HLOC_SINK_ERRORS = 2,
  /* It fails the run. An attribute that is named by the value of operand 0
   * stands in for the format. */
  HLOC_SINK_FAILURE = 3
} hloc_abi_sink;

/* From version 3. A call of the application's code. One with a sink writes its
 * operands there if it has no handler. Texts may be empty, but not null. */
typedef struct hloc_abi_handler_call {
  const char *name; /* The op's name in the graph, for messages. */
  const char *location;
  /* What a handler is asked for by. A Python callback also has an alias. */
  const char *target, *alias;
  /* What the compiler was told that the handler is called, and its address if
   * the linker found that. */
  const char *symbol;
  const void *linked;
  int64_t sink; /* hloc_abi_sink, or 0 */
  /* {N} is operand N, {N:E} shows E elements at each end of its axes, and {{ is
   * a brace. */
  const char *format;
  int64_t device;
  int64_t num_operands, num_results;
  const hloc_abi_argument *arguments;
  /* -1, or a buffer of int64_t with the dims of all arguments, which then lie
   * densely at the start of their buffers. */
  int64_t dims_buffer;
  int64_t num_attributes;
  const hloc_abi_attribute *attributes; /* The first is a dictionary of all. */
} hloc_abi_handler_call;

/* Where a run leaves the status of one factorization. */
typedef struct hloc_abi_solver {
  const char *name;
  /* Completes "matrix 0 ...", and is followed by the status. */
  const char *meaning;
  /* An i32 for each matrix: the first nonzero status that it had. */
  int64_t buffer;
} hloc_abi_solver;

/* The runtime's state for one run; opaque to the artifact. */
typedef struct hloc_abi_run hloc_abi_run;

/* Does the tasks [begin, end) of a CPU kernel. */
typedef void (*hloc_abi_task_fn)(void *const *arguments, int64_t begin,
                                 int64_t end);

/* What the runtime does for a program. Entries are only appended. One that
 * returns nonzero has recorded its error in `run`, and the program returns at
 * once. Each GPU's work is queued in order on one stream. */
typedef struct hloc_services {
  /* Does the tasks [0, count), split among threads in any way, and returns
   * when all are done. A task needs at most 256 KiB of stack. */
  void (*parallel_for)(hloc_abi_run *run, hloc_abi_task_fn task,
                       void *const *arguments, int64_t count);
  int64_t (*launch)(hloc_abi_run *run, int64_t launch);
  int64_t (*call_library)(hloc_abi_run *run, int64_t call);
  /* Queues a copy of one whole buffer to another, on any devices. */
  int64_t (*copy)(hloc_abi_run *run, int64_t from_buffer, int64_t to_buffer);
  /* Waits for a GPU buffer of at most 8 bytes and copies it to `to`. */
  int64_t (*read)(hloc_abi_run *run, int64_t buffer, void *to);
  /* Waits for the queued copies that read or write host memory. */
  int64_t (*wait_for_copies)(hloc_abi_run *run);
  /* Fails the run: a check that the graph asked for did not hold. */
  int64_t (*refuse)(hloc_abi_run *run, const char *message);
  /* Null unless the runtime wants to hear that a CPU kernel has run. */
  int64_t (*finish_kernel)(hloc_abi_run *run, int64_t launch);
  /* Null unless the runtime wants to
   * hear of the program's other work: a "copy" to `buffer`, or a "loop" with
   * its inlined kernels, for which that is -1. */
  int64_t (*finish_work)(hloc_abi_run *run, const char *kind, const char *name,
                         int64_t buffer);
  /* Only a probed program calls these two. `is_live` is 0 for a value that the
   * saved graph would not have computed. */
  int64_t (*probe)(hloc_abi_run *run, int64_t site, int64_t is_live);
  /* The loop inside of `depth` others is about to begin, or has done a trip. */
  int64_t (*count_trip)(hloc_abi_run *run, int64_t depth, int64_t is_first);
  /* Steers control flow whose work is all on the GPU that holds `buffer`. The
   * runtime may have the program go once through each part, and let the GPU
   * decide. `round` counts the calls for one execution. A loop has no
   * `branches`, and goes on while the choice is 1. A case does the branch
   * chosen and asks again, until the choice is `branches`.
   */
  int64_t (*decide)(hloc_abi_run *run, int64_t buffer, int64_t branches,
                    int64_t round, int64_t *choice);
  /* From version 3. The same for such a loop of `trips`, from 1 to INT32_MAX.
   * It is asked before each trip, and after the last. */
  int64_t (*repeat)(hloc_abi_run *run, int64_t buffer, int64_t trips,
                    int64_t round, int64_t *goes_on);
  /* From version 3. */
  int64_t (*call_handler)(hloc_abi_run *run, int64_t call);
  /* From version 3. Loops call it now and then, and it fails if the run is to
   * stop. It touches no buffer. */
  int64_t (*poll)(hloc_abi_run *run);
  /* From version 3. Comes before the first step that may write a variable. */
  int64_t (*begin_writes)(hloc_abi_run *run);
} hloc_services;

/* The host program. buffers[i] is the address of buffer i on its device.
 * Returns 0, or what a service returned. */
typedef int64_t (*hloc_abi_program_fn)(const hloc_services *services,
                                       hloc_abi_run *run, void *const *buffers);

/* One entry point, compiled for one target. */
typedef struct hloc_abi_program {
  hloc_abi_program_fn run;
  const int64_t *arena_sizes; /* In bytes, for each of the target's devices. */
  int64_t num_buffers;
  const hloc_abi_buffer *buffers;
  int64_t num_launches;
  const hloc_abi_launch *launches;
  int64_t num_library_calls;
  const hloc_abi_library_call *library_calls;
  int64_t num_solvers;
  const hloc_abi_solver *solvers;
  /* From version 3. It has rows only if a size varies. */
  int64_t num_size_rows;
  const int64_t *size_table;
  int64_t found_buffer; /* Of int64_t, if an output has HLOC_SIZE_FOUND. */
  int64_t num_handler_calls;
  const hloc_abi_handler_call *handler_calls;
} hloc_abi_program;

/* The GPU kernels of a target, in one form. */
typedef struct hloc_abi_gpu_image {
  int64_t is_ptx; /* PTX ends with a 0 byte, which `size` counts. */
  int64_t sm;     /* 80 for sm_80. PTX also serves every later GPU. */
  const void *data;
  int64_t size;
} hloc_abi_gpu_image;

typedef enum hloc_abi_target_kind {
  HLOC_TARGET_CPU = 1,
  HLOC_TARGET_CUDA = 2
} hloc_abi_target_kind;

typedef struct hloc_abi_target {
  int64_t kind;     /* hloc_abi_target_kind */
  const char *name; /* As --target spells it: "cpu:x86-64-v3". */
  /* What the host's processor must have, as LLVM spells it and separated by
   * commas: "avx2,fma". May be empty. */
  const char *cpu_features;
  int64_t num_devices;
  /* Logical names: "cpu", "gpu:0". The first is of the target's own kind. */
  const char *const *devices;
  /* Targets may share these, and buffers a place in them. */
  const void *constants;
  int64_t constants_size;
  int64_t num_gpu_images; /* 0 if there is no kernel. */
  const hloc_abi_gpu_image *gpu_images;
  /* One for each entry point, and then one for the initializer. */
  const hloc_abi_program *programs;
  const int64_t *variable_devices;
} hloc_abi_target;

typedef enum hloc_abi_variable_use {
  HLOC_VARIABLE_READ = 1,
  HLOC_VARIABLE_WRITTEN = 2
} hloc_abi_variable_use;

typedef struct hloc_abi_entry {
  const char *name;
  int64_t num_inputs;
  const hloc_abi_tensor *inputs;
  int64_t num_outputs;
  const hloc_abi_tensor *outputs;
  /* For each variable, a sum of hloc_abi_variable_use. */
  const int64_t *variable_uses;
  /* From version 3. What its tensors refer to. Each program has a table of its
   * own. */
  int64_t num_size_rows;
  const int64_t *size_table;
  int64_t num_dimensions;
  const hloc_abi_dimension *dimensions;
  int64_t num_requirements;
  const hloc_abi_requirement *requirements;
  /* So many of the last inputs and outputs are not the caller's, but the
   * present and the next values of variables whose shape varies. The `position`
   * of each is the index of its variable. */
  int64_t num_carried_inputs, num_carried_outputs;
} hloc_abi_entry;

/* Whether an op can be to blame for a tensor that is not finite. */
typedef enum hloc_abi_origin {
  HLOC_ORIGIN_INPUT = 1, /* Or a variable, as the run finds it. */
  HLOC_ORIGIN_COMPUTED = 2,
  /* A constant, or made of those alone: its infinities are deliberate. */
  HLOC_ORIGIN_FROM_CONSTANTS = 3,
  HLOC_ORIGIN_PASSED_ON = 4, /* By control flow. */
  /* From version 3. Not of the graph: the shape of the next probe, as int64_t.
   * That one's `dims` are bounds, its elements are dense, and its statistics
   * programs take their number as axis 0 of their input. */
  HLOC_ORIGIN_SHAPE = 5
} hloc_abi_origin;

/* A tensor of the saved graph. */
typedef struct hloc_abi_probe {
  /* Its `position` counts the earlier tensors of the same name. */
  hloc_abi_tensor tensor;
  const char *op;
  const char *location;
  /* What a glob may match. None if it is there only as an operand. */
  int64_t num_aliases;
  const char *const *aliases;
  int64_t origin; /* hloc_abi_origin */
  int64_t loop_depth;
  int64_t num_operands;
  const int64_t *operands; /* Earlier probes. */
  /* From version 3. Whether other devices have a part in computing it. */
  int64_t is_exchanged;
} hloc_abi_probe;

/* A statistics program has one input, a tensor, and an f64 output for each of
 * these, or for the first alone. From the minimum on they leave out what is not
 * finite. */
typedef enum hloc_abi_reading {
  HLOC_READING_NANS,
  HLOC_READING_POSITIVE_INFINITIES,
  HLOC_READING_NEGATIVE_INFINITIES,
  HLOC_READING_ZEROS,
  HLOC_READING_MINIMUM,
  HLOC_READING_MAXIMUM,
  HLOC_READING_SCALED_SUM,
  HLOC_READING_SQUARED_DEVIATIONS,
  HLOC_NUM_READINGS
} hloc_abi_reading;

/* What each of `count` elements is multiplied by in that sum: a power of two,
 * small enough that the sum cannot overflow. */
#define HLOC_ABI_SUM_SCALE(count) ((count) <= 1048576 ? 0x1p-20 : 0x1p-48)

/* A place in a probed program where a probe's value is in a buffer. */
typedef struct hloc_abi_probe_site {
  int64_t probe;
  int64_t buffer;
  /* Indices into the statistics programs. -1 if there is nothing to measure, or
   * if the debug op is not among `debug_ops`. */
  int64_t nan_count_program;
  int64_t summary_program;
} hloc_abi_probe_site;

/* What debugging needs of one entry point, compiled for one target. */
typedef struct hloc_abi_debug_entry {
  /* For each launch of the plain program, its op's name in the graph. */
  const char *const *launch_names;
  /* For each launch and then each library call: "file:line", or empty. */
  const char *const *locations;
  /* The same entry point with probes. May be null. */
  const hloc_abi_program *probed;
  int64_t is_complete; /* Whether every tensor has a probe. */
  int64_t num_probes;
  const hloc_abi_probe *probes;
  int64_t num_sites;
  const hloc_abi_probe_site *sites;
  /* If nonzero, `probed` writes no output and no variable, and the plain
   * program runs after it. */
  int64_t only_observes;
} hloc_abi_debug_entry;

typedef struct hloc_abi_debug_target {
  const hloc_abi_debug_entry *entries;
  int64_t debug_ops; /* A sum of the hloc_debug_op that its probes can do. */
  int64_t num_statistics;
  const hloc_abi_program *statistics;
} hloc_abi_debug_target;

/* The size of each kind of record in one artifact, in bytes. */
typedef struct hloc_abi_sizes {
  int64_t sizes, artifact, tensor, buffer, launch, library_call, solver;
  int64_t program, gpu_image, target, entry;
  int64_t probe; /* With its tensor. */
  int64_t probe_site, debug_entry, debug_target, dimension, requirement;
  int64_t handler_call, argument, attribute;
} hloc_abi_sizes;

struct hloc_artifact {
  /* These three stay first in every version. */
  int64_t magic;
  int64_t abi_version;
  const char *compiler_version;

  const char *name;
  int64_t num_entries;
  const hloc_abi_entry *entries;
  int64_t num_targets;
  const hloc_abi_target *targets;
  int64_t num_variables;
  const hloc_abi_tensor *variables;
  /* Runs once, when a session is made. May be null. */
  const hloc_abi_entry *initializer;
  /* Nonzero makes every session deterministic. */
  int64_t deterministic;
  /* One for each target. May be null. */
  const hloc_abi_debug_target *debug_targets;
  /* Version 2 ends before this, and its sizes are known. */
  const hloc_abi_sizes *sizes;
  /* If not 0, its programs are sharded: each of so many devices runs them, on
   * its own shards. */
  int64_t num_devices;
  /* Of a sharded one: a hash of its programs and constants. */
  int64_t fingerprint;
};

/* Initializes a hloc_abi_sizes for the records of this header. */
#define HLOC_ABI_SIZES                                                         \
  {sizeof(hloc_abi_sizes),        sizeof(struct hloc_artifact),                \
   sizeof(hloc_abi_tensor),       sizeof(hloc_abi_buffer),                     \
   sizeof(hloc_abi_launch),       sizeof(hloc_abi_library_call),               \
   sizeof(hloc_abi_solver),       sizeof(hloc_abi_program),                    \
   sizeof(hloc_abi_gpu_image),    sizeof(hloc_abi_target),                     \
   sizeof(hloc_abi_entry),        sizeof(hloc_abi_probe),                      \
   sizeof(hloc_abi_probe_site),   sizeof(hloc_abi_debug_entry),                \
   sizeof(hloc_abi_debug_target), sizeof(hloc_abi_dimension),                  \
   sizeof(hloc_abi_requirement),  sizeof(hloc_abi_handler_call),               \
   sizeof(hloc_abi_argument),     sizeof(hloc_abi_attribute)}

#endif /* HLOC_ABI_H */
