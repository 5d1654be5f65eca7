#ifndef HLOC_COMPILER_IO_FATALERRORS_H
#define HLOC_COMPILER_IO_FATALERRORS_H

namespace hloc {

/// From now on, an allocation that fails anywhere in the process calls
/// `exitOutOfMemory`. Where LLVM would abort, the exit status is 1.
void handleFatalErrors(void (*exitOutOfMemory)());

} // namespace hloc

#endif // HLOC_COMPILER_IO_FATALERRORS_H
