/* What the compiler would make of y = x * SCALE + shift, with the input at
 * position 1 frozen. It is built as a .so, twice, and as a .a. */

#include "hloc/abi.h"

#define COUNT 4

__attribute__((used, retain,
               section(HLOC_INFO_SECTION))) static const char kInfo[] =
    "{\"format_version\":1,\"name\":\"sample\",\"compiler_version\":\"0.1.0\","
    "\"inputs\":[{\"name\":\"x\",\"position\":0,\"type\":\"f32\",\"shape\":[2,"
    "2]},{\"name\":\"shift\",\"position\":2,\"type\":\"i32\",\"shape\":[]}],"
    "\"outputs\":[{\"name\":\"y\",\"position\":0,\"type\":\"f32\",\"shape\":[2,"
    "2]}],\"targets\":[{\"name\":\"cpu:x86-64\",\"cpu_features\":[]}],"
    "\"memory\":[{\"target\":\"cpu:x86-64\",\"arena_bytes\":1536,"
    "\"constant_bytes\":0}],\"kernels\":[{\"name\":\"fusion_0\",\"target\":"
    "\"cpu:x86-64\",\"kind\":\"loop\",\"calls\":1,\"source\":\"f.py:3\"}],"
    "\"library_calls\":[],\"placement\":[]}";

static int64_t run(const hloc_services *services, hloc_abi_run *state,
                   void *const *buffers) {
  const float *x = buffers[0];
  const int32_t *shift = buffers[1];
  float *y = buffers[2];
  for (int i = 0; i < COUNT; ++i)
    y[i] = x[i] * SCALE + (float)*shift;
  return 0;
}

static const int64_t kDims[] = {2, 2};
static const hloc_abi_tensor kInputs[] = {{"x", 0, HLOC_F32, 2, kDims, -1},
                                          {"shift", 2, HLOC_I32, 0, 0, -1}};
static const hloc_abi_tensor kOutputs[] = {{"y", 0, HLOC_F32, 2, kDims, -1}};
static const hloc_abi_entry kEntry = {"main", 2, kInputs, 1, kOutputs};
static const hloc_abi_buffer kBuffers[] = {
    {HLOC_BUFFER_INPUT, 0, 0, COUNT * sizeof(float)},
    {HLOC_BUFFER_INPUT, 0, 1, sizeof(int32_t)},
    {HLOC_BUFFER_OUTPUT, 0, 0, COUNT * sizeof(float)}};
static const int64_t kArenaSizes[] = {1536};
static const hloc_abi_program kProgram = {run, kArenaSizes, 3, kBuffers};
static const char *const kDevices[] = {"cpu"};
static const hloc_abi_target kTarget = {
    HLOC_TARGET_CPU, "cpu:x86-64", "", 1, kDevices, .programs = &kProgram};
static const hloc_abi_sizes kSizes = HLOC_ABI_SIZES;
static const struct hloc_artifact kArtifact = {
    HLOC_ABI_MAGIC, HLOC_ABI_VERSION, "0.1.0", "sample", 1, &kEntry, 1,
    &kTarget,       .sizes = &kSizes};

const struct hloc_artifact *hloc_get_artifact(void) { return &kArtifact; }
