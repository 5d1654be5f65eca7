// Batch normalization, by the specification's formulas. Narrow floats are
// computed in f32 and rounded once.

#include "compiler/import/builder/Expr.h"
#include "compiler/import/expand/Expansion.h"
#include "ir/base/Dims.h"

namespace hloc {

namespace {
class Features {
public:
  template <typename Op>
  Features(HloBuilder &b, Op op)
      : b(b), shape(shapeOf(op.getOperand())), dim(op.getFeatureIndex()),
        epsilon(op.getEpsilon().convertToDouble()),
        element(elementOf(op.getOperand())) {}

  Expr read(Value value) const {
    return {b, isNarrowFloat(element) ? b.convert(value, b.builder.getF32Type())
                                      : value};
  }
  Value write(Expr value) const { return value.convert(element); }

  /// From a value for each feature to one for each element, and back.
  Expr spread(Expr value) const { return {b, b.broadcast(value, shape, dim)}; }
  Expr sum(Expr value) const {
    return {b, b.reduce(AddOp::getOperationName(), value,
                        b.splat({}, value.getElement(), 0), getOthers())};
  }
  Expr divideByCount(Expr sum) const {
    return sum / double(product(pick(shape, getOthers())));
  }

  Expr getDeviation(Expr variance) const { return (variance + epsilon).sqrt(); }
  Value normalize(Expr centered, Expr variance, Value scale,
                  Value offset) const {
    return write(centered * spread(read(scale) / getDeviation(variance)) +
                 spread(read(offset)));
  }

private:
  Shape getOthers() const { return otherDims(shape.size(), dim); }

  HloBuilder &b;
  ArrayRef<int64_t> shape;
  int64_t dim;
  double epsilon;
  Type element;
};
} // namespace

Replacement expandBatchNormInference(HloBuilder &b, BatchNormInferenceOp op) {
  Features f(b, op);
  Expr centered = f.read(op.getOperand()) - f.spread(f.read(op.getMean()));
  return {f.normalize(centered, f.read(op.getVariance()), op.getScale(),
                      op.getOffset())};
}

Replacement expandBatchNormTraining(HloBuilder &b, BatchNormTrainingOp op) {
  Features f(b, op);
  Expr x = f.read(op.getOperand()), mean = f.divideByCount(f.sum(x));
  Expr centered = x - f.spread(mean);
  Expr variance = f.divideByCount(f.sum(centered * centered));
  return {f.normalize(centered, variance, op.getScale(), op.getOffset()),
          f.write(mean), f.write(variance)};
}

Replacement expandBatchNormGrad(HloBuilder &b, BatchNormGradOp op) {
  Features f(b, op);
  Expr gradient = f.read(op.getGradOutput());
  Expr centered = f.read(op.getOperand()) - f.spread(f.read(op.getMean()));
  Expr deviation = f.getDeviation(f.read(op.getVariance()));
  Expr ofOffset = f.sum(gradient),
       ofScale = f.sum(gradient * centered) / deviation;
  Expr ofOperand = (gradient - f.spread(f.divideByCount(ofOffset)) -
                    centered * f.spread(f.divideByCount(ofScale) / deviation)) *
                   f.spread(f.read(op.getScale()) / deviation);
  return {f.write(ofOperand), f.write(ofScale), f.write(ofOffset)};
}

} // namespace hloc
