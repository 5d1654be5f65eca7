#ifndef HLOC_COMPILER_OUTOFMEMORY_H
#define HLOC_COMPILER_OUTOFMEMORY_H

namespace hloc {

/// From now on, an allocation that fails anywhere in the process removes the
/// files that the compiler has half written, and calls `exit`.
void handleOutOfMemory(void (*exit)());

} // namespace hloc

#endif // HLOC_COMPILER_OUTOFMEMORY_H
