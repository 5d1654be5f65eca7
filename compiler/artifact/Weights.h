// The weights of an artifact. They pass through neither LLVM nor the linker,
// which would each hold a copy: the linker only reserves their addresses.

#ifndef HLOC_COMPILER_ARTIFACT_WEIGHTS_H
#define HLOC_COMPILER_ARTIFACT_WEIGHTS_H

#include "compiler/codegen/program/Program.h"

namespace hloc {

/// As an ELF header names it.
uint16_t getElfMachine(const CpuTarget &cpu);

std::string getWeightsSymbol(StringRef model);

/// An ELF object that defines the symbol, in a section with no content.
void writeWeightsObject(uint64_t dataSize, uint16_t machine, StringRef model,
                        llvm::raw_ostream &stream);

/// Makes `image`, an ELF file linked from that object, take the content of that
/// section from what follows it.
void placeWeightsAtEnd(std::string &image);

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_WEIGHTS_H
