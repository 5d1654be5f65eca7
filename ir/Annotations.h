// The attributes through which one stage tells later ones what it decided.

#ifndef HLOC_IR_ANNOTATIONS_H
#define HLOC_IR_ANNOTATIONS_H

#include "ir/Hloc.h"

namespace hloc {

/// On an op or a function: "cpu" or "gpu:N". An op without one runs where the
/// op or function around it does.
constexpr StringLiteral kDeviceAttr = "hloc.device";
/// Beside kDeviceAttr: why that device.
constexpr StringLiteral kDeviceReasonAttr = "hloc.device_reason";
/// On a function's argument or result: its name in the graph.
constexpr StringLiteral kNameAttr = "hloc.name";
/// On a function's argument: its position before any input was frozen.
constexpr StringLiteral kPositionAttr = "hloc.position";
/// On a function's argument: the number of the result that takes its buffer.
constexpr StringLiteral kDonatedAttr = "hloc.donated_to";
/// On a while: how many times its body runs.
constexpr StringLiteral kTripCountAttr = "hloc.trip_count";
/// On a multiply: its one user may take it unrounded, in an FMA.
constexpr StringLiteral kContractAttr = "hloc.contract";
/// On an op in a row kernel: each row is computed once and kept.
constexpr StringLiteral kRowCachedAttr = "hloc.row_cached";
/// On an op: the buffer of each result. On a function: of each argument.
constexpr StringLiteral kBuffersAttr = "hloc.buffers";
/// On a function: a BufferAttr for each buffer.
constexpr StringLiteral kBufferTableAttr = "hloc.buffer_table";

/// The string `name` on `op` or on the nearest op around it; else empty.
StringRef getInheritedAttr(Operation *op, StringRef name);

inline bool isOnGpu(Operation *op) {
  return getInheritedAttr(op, kDeviceAttr).starts_with("gpu");
}

/// Whether such a kernel writes result i over operand i.
inline bool isInPlace(KernelKind kind) {
  return kind == KernelKind::Update || kind == KernelKind::Scatter ||
         kind == KernelKind::Sort;
}

/// The buffer of a value, after buffer assignment.
int64_t getBuffer(Value value);

/// The op's name in the saved graph, such as "jit(f)/layer1/exp", joined along
/// the call path. Empty if the graph gave it none.
std::string getSourceName(Location loc);
/// "file:line" of the code that made the op; empty if unknown.
std::string getSourceLine(Location loc);
/// Its source name if it has one, else its line, without the file's folder.
std::string describeOp(Operation *op);

} // namespace hloc

#endif // HLOC_IR_ANNOTATIONS_H
