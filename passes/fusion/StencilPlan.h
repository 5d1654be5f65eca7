// Finds how far a kernel reads around each element, and the tile that suits it.

#ifndef HLOC_PASSES_FUSION_STENCILPLAN_H
#define HLOC_PASSES_FUSION_STENCILPLAN_H

#include "ir/hloc/BlockOps.h"

namespace hloc {

struct StencilPlan {
  /// The arguments to keep in tiles, in their order.
  SmallVector<Value> tiled;
  StencilLayout layout;
};

/// For the body of a loop kernel. With more than one of `trips`, its results
/// become its leading arguments again, that many times in all. Nothing if it is
/// no stencil; and then with a remark at `subject`, if tiles would not pay.
std::optional<StencilPlan> planStencil(Block &body, int64_t trips,
                                       Operation *subject);

} // namespace hloc

#endif // HLOC_PASSES_FUSION_STENCILPLAN_H
