// Spreads a function's annotations to all of its values, through the rules of
// its ops, forward and backward, until nothing changes. A value only gains
// axes.

#ifndef HLOC_PASSES_PARTITION_PROPAGATION_H
#define HLOC_PASSES_PARTITION_PROPAGATION_H

#include "passes/partition/Rules.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hloc::partition {

class Propagation {
public:
  /// Which tensor has its way where those of an op disagree.
  enum class Preference { Larger, Smaller, Earlier };

  Propagation(func::FuncOp function, Preference preference);

  /// How `value` had best lie.
  Sharding get(Value value) const;
  /// The axes along which the values of `op` differ, being in manual code.
  Axes getManualAxes(Operation *op) const;
  /// Whether `op` is as cheap to make again as to keep, in any sharding.
  bool isRemade(Operation *op) const {
    return op && (constantDepths.contains(op) || isa<BroadcastInDimOp>(op));
  }
  bool isConstant(Value value) const {
    return constantDepths.contains(value.getDefiningOp());
  }
  /// In the digits that all shardings here have.
  Sharding refineAll(ShardingAttr sharding) const;
  ArrayRef<Axis> getMesh() const { return mesh; }
  /// Whether any preference mattered.
  bool hadConflict() const { return hasConflict; }

private:
  struct State {
    Sharding sharding;
    /// For each dimension. Empty if all are open.
    SmallVector<bool, 4> isClosed;
    Axes manual;
    SmallVector<unsigned, 2> rules;
  };

  void findMesh();
  void findConstants();
  bool findManualAxes(Block &block, ArrayRef<Axis> control);
  bool addManualAxes(Value value, ArrayRef<Axis> axes);
  void addRules(Block &block);
  void addRule(Rule rule);
  void annotate(Value value, ShardingAttr sharding);
  void run();
  void step(const Rule &rule, function_ref<void(State &)> onChange);
  State &getState(Value value);

  func::FuncOp function;
  Preference preference;
  Axes mesh;
  /// Of the ops that are made of constants and iotas alone.
  DenseMap<Operation *, int64_t> constantDepths;
  DenseMap<Value, State> states;
  DenseMap<Operation *, Axes> manualAxes;
  std::vector<Rule> rules;
  bool hasConflict = false;
};

} // namespace hloc::partition

#endif // HLOC_PASSES_PARTITION_PROPAGATION_H
