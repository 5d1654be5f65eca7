// The attributes through which one stage tells later ones what it decided.
// VerifyAnnotations.cpp declares the form and the place of each.

#ifndef HLOC_IR_HLOC_ANNOTATIONS_H
#define HLOC_IR_HLOC_ANNOTATIONS_H

#include "ir/hloc/Launches.h"

namespace hloc {

/// On an op, a function or its argument: "cpu" or "gpu:N". An op without one
/// runs where the op or function around it does.
constexpr StringLiteral kDeviceAttr = "hloc.device";
/// On a while or a case: the device of each result.
constexpr StringLiteral kResultDevicesAttr = "hloc.result_devices";
/// On a function: what was decided for each node of the graph, and why.
constexpr StringLiteral kPlacementAttr = "hloc.placement";
/// On a module with several entry points: their symbols, the default first.
constexpr StringLiteral kEntriesAttr = "hloc.entries";
/// On a module: the function that runs once, when a session is made. On a
/// function: that it is that one.
constexpr StringLiteral kInitializerAttr = "hloc.initializer";
/// On an argument: the variable whose value it is. On a result: the variable
/// whose next value it is. These follow the inputs and the outputs.
constexpr StringLiteral kVariableAttr = "hloc.variable";
/// On an argument after the inputs: that it is the value of hloc.seed.
constexpr StringLiteral kSeedAttr = "hloc.seed";
/// On an argument or a result whose size may vary: each dimension as text, such
/// as "2 * n".
constexpr StringLiteral kDimsAttr = "hloc.dims";
/// On a function, until its shapes are refined: (least, most) for each name in
/// those.
constexpr StringLiteral kRangesAttr = "hloc.ranges";
/// On a function: the numbers of its SizeTable.
constexpr StringLiteral kSizeTableAttr = "hloc.size_table";
/// On an argument or a result: the row of that for each dimension, or 0. The
/// type has the bounds, and the elements lie densely at the start of the
/// buffer.
constexpr StringLiteral kShapeAttr = "hloc.shape";
/// On a function: [name, (row, least, most)] for each dimension that varies.
constexpr StringLiteral kDimensionsAttr = "hloc.dimensions";
/// On a function: [message, (row)] for each row that must not be 0.
constexpr StringLiteral kRequirementsAttr = "hloc.requirements";
/// On an argument after the inputs: that it has the values of the first rows.
/// On a result after the outputs: that it has those of the rows that are Found.
constexpr StringLiteral kSizesAttr = "hloc.sizes";
/// On an op: the Limits beyond which nothing needs its results. On one that
/// reduces or contracts, the second has those beyond which nothing is added.
constexpr StringLiteral kLimitsAttr = "hloc.limits",
                        kSummedLimitsAttr = "hloc.summed_limits";
/// On a function's last results: what a solver's nonzero status means.
constexpr StringLiteral kStatusAttr = "hloc.status";
/// On a function: its sessions are deterministic, whatever their options say.
constexpr StringLiteral kDeterministicAttr = "hloc.deterministic";
/// On a function's argument or result: its name in the graph.
constexpr StringLiteral kNameAttr = "hloc.name";
/// On a function's argument: its position before any input was frozen.
constexpr StringLiteral kPositionAttr = "hloc.position";
/// On a function's argument: the number of the result that takes its buffer.
constexpr StringLiteral kDonatedAttr = "hloc.donated_to";
/// On an op: the buffer of each result. On a function: of each argument.
constexpr StringLiteral kBuffersAttr = "hloc.buffers";
/// On a function: a BufferAttr for each buffer.
constexpr StringLiteral kBufferTableAttr = "hloc.buffer_table";
/// On a function: its ops are not tensors of the saved graph, unless they have
/// a label or came from a module inside of it.
constexpr StringLiteral kLabelledAttr = "hloc.labelled";
/// On a function: the tensor that each probe stands for.
constexpr StringLiteral kProbesAttr = "hloc.probes";
/// On a probed function: no watchable tensor was left out.
constexpr StringLiteral kCompleteAttr = "hloc.probes_all";
/// On a probed function: a sum of the hloc_debug_op that runs may ask for.
constexpr StringLiteral kDebugOpsAttr = "hloc.debug_ops";
/// On a statistics program: its key.
constexpr StringLiteral kStatisticsAttr = "hloc.statistics";
/// On a module: the platforms of a jax.export file that has several.
constexpr StringLiteral kPlatformNamesAttr = "hloc.platform_names";
/// On the constant that stands for the index of the platform.
constexpr StringLiteral kPlatformIndexAttr = "hloc.platform_index";

/// The string `name` on `op` or on the nearest op around it; else empty.
StringRef getInheritedAttr(Operation *op, StringRef name);

inline bool isOnGpu(Operation *op) {
  return getInheritedAttr(op, kDeviceAttr).starts_with("gpu");
}

/// The device that holds a value.
StringRef getDevice(Value value);

/// Gives the device of `op` to the ops between `previous`, which may be null,
/// and `op`.
void shareDevice(Operation *op, Operation *previous);

/// What a graph says of where a node should run. It travels in the locations of
/// the node's ops, which every rewrite keeps. Any field may be empty.
struct DeviceRequest {
  /// The innermost along the call path, field by field.
  static DeviceRequest find(Location loc);
  Location attachTo(Location loc) const;

  /// In any of TensorFlow's spellings.
  StringRef device;
  /// The name of a node to run beside.
  StringRef colocateWith;
  /// The name of the variable that the node reads or writes.
  StringRef variable;
};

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

#endif // HLOC_IR_HLOC_ANNOTATIONS_H
