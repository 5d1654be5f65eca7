// The page of `hloc explain`. Page.js draws it from the JSON that this writes.

#ifndef HLOC_COMPILER_EXPLAIN_PAGE_H
#define HLOC_COMPILER_EXPLAIN_PAGE_H

#include "compiler/codegen/program/Program.h"
#include "compiler/explain/GraphNodes.h"
#include "compiler/options/Options.h"
#include "ir/target/Remarks.h"

namespace hloc {

/// `program` has the tags of `nodes`.
FailureOr<std::string> writePage(StringRef modelPath, ArrayRef<GraphNode> nodes,
                                 Program &program, ArrayRef<Remark> remarks,
                                 const Observations &observations);

} // namespace hloc

#endif // HLOC_COMPILER_EXPLAIN_PAGE_H
