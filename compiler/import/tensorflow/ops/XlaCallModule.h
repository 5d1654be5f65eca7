// StableHLO inside a TensorFlow graph, as jax2tf and Keras on JAX write it.

#ifndef HLOC_COMPILER_IMPORT_TENSORFLOW_OPS_XLACALLMODULE_H
#define HLOC_COMPILER_IMPORT_TENSORFLOW_OPS_XLACALLMODULE_H

#include "compiler/import/tensorflow/walk/Call.h"

namespace hloc::tf {

Outputs importXlaCallModule(Call &n);

} // namespace hloc::tf

#endif // HLOC_COMPILER_IMPORT_TENSORFLOW_OPS_XLACALLMODULE_H
