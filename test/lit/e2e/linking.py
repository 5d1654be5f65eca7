# Two models link into one C program, which needs neither LLVM nor CUDA, and allocates nothing
# while it runs them.
#
# RUN: rm -rf %t && mkdir %t && %python %s %t/w.npz > %t/main.c
# RUN: hloc compile %S/Inputs/scale.mlir -o %t/scale.a --freeze %t/w.npz
# RUN: hloc compile %S/Inputs/total.mlir -o %t/total.o --target cpu %if cuda %{ --target cuda %}
# RUN: %cc -I %source/runtime/include %t/main.c %t/scale.a %t/total.o \
# RUN:   %build/lib/libhloc_runtime.a -lstdc++ -lm -o %t/app
# RUN: %t/app | FileCheck %s
# CHECK: 10 40 90 160, 1.135, 0 allocations
#
# RUN: llvm-readelf --needed-libs %t/app | FileCheck %s --check-prefix=NEEDS \
# RUN:   --implicit-check-not=LLVM --implicit-check-not=libcu
# NEEDS: libc.so
#
# An artifact takes little from libc and libm, and nothing from the runtime.
# RUN: llvm-nm --undefined-only --format=just-symbols %t/total.o > %t/undefined
# RUN: FileCheck %s --check-prefix=UNDEFINED --implicit-check-not='{{[a-z]}}' < %t/undefined
# UNDEFINED: sinf
#
# The same input gives the same bytes.
# RUN: hloc compile %S/Inputs/total.mlir -o %t/total.so && mv %t/total.so %t/first.so
# RUN: hloc compile %S/Inputs/total.mlir -o %t/total.so && cmp %t/total.so %t/first.so

import sys

import numpy as np

np.savez(sys.argv[1], w=np.float32([10, 20, 30, 40]))
print(r"""
#include "scale.h"
#include "total.h"
#include <stdio.h>
#include <stdlib.h>

static int allocations;
void *__libc_malloc(size_t);
void *malloc(size_t size) {
  ++allocations;
  return __libc_malloc(size);
}

static void check(hloc_status *status) {
  if (status) {
    puts(hloc_status_get_message(status));
    exit(1);
  }
}

static hloc_session *start(const struct hloc_artifact *artifact) {
  hloc_model *model;
  hloc_session *session;
  check(hloc_model_from_artifact(artifact, NULL, &model));
  check(hloc_session_create(model, NULL, &session));
  hloc_model_destroy(model);
  return session;
}

int main(void) {
  hloc_session *scale = start(scale_artifact()), *total = start(total_artifact());
  float x[SCALE_INPUT_0_ELEMENTS] = {1, 2, 3, 4}, y[4], sum;
  hloc_buffer in = {x, sizeof x}, scaled = {y, sizeof y}, summed = {&sum, sizeof sum};
  if (allocations == 0)
    return 1;
  allocations = 0;
  check(hloc_session_run(scale, NULL, &in, 1, &scaled, 1));
  check(hloc_session_run(total, NULL, &in, 1, &summed, 1));
  int count = allocations;
  printf("%g %g %g %g, %.3f, %d allocations\n", y[0], y[1], y[2], y[3], sum, count);
}
""")
