// Where the elements of a weight are in the constant that it is made from.

#ifndef HLOC_PASSES_LAYOUTS_CONSTANTVIEW_H
#define HLOC_PASSES_LAYOUTS_CONSTANTVIEW_H

#include "ir/hloc/Hloc.h"

namespace hloc {

bool isUnrepeatedView(Operation *op);

/// The constant that `value` is made of by views, by conversions that change no
/// value and by the choice of a layer from a stack. Null if there is none, or
/// if that is a splat.
ConstantOp findPlainWeight(Value value, bool mayBeStacked = true);

struct ConstantView {
  ConstantView(ElementsAttr source, ArrayRef<int64_t> shape);
  /// Of a value that has a plain weight.
  static ConstantView find(Value value);

  /// As #hloc.panels lists them. Merging makes equal walks equal lists.
  Shape listSteps(ArrayRef<int64_t> dims) const;
  /// With a leading dimension for its layers.
  ConstantView getStack() const;
  PanelsAttr inPanels(ArrayRef<int64_t> batch, ArrayRef<int64_t> depth,
                      ArrayRef<int64_t> columns, int64_t width,
                      int64_t line = 0) const;
  /// In row-major order, and shard after shard.
  std::vector<char> copyBytes() const;
  ElementsAttr copyElements() const;

  ElementsAttr source;
  Shape shape, strides;
  int64_t offset = 0;
  /// If `layer` is not null, a run moves the view by so many `layerStride`s.
  Value layer;
  int64_t layers = 1, layerStride = 0;
};

} // namespace hloc

#endif // HLOC_PASSES_LAYOUTS_CONSTANTVIEW_H
