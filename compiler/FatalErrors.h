#ifndef HLOC_COMPILER_FATALERRORS_H
#define HLOC_COMPILER_FATALERRORS_H

namespace hloc {

/// From now on, an allocation that fails anywhere in the process removes the
/// files that the compiler has half written, and calls `exitOutOfMemory`. Where
/// LLVM would abort, they go too, and the exit status is 1.
void handleFatalErrors(void (*exitOutOfMemory)());

} // namespace hloc

#endif // HLOC_COMPILER_FATALERRORS_H
