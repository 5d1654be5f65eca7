// What a product would take in a GPU's own tiles.

#ifndef HLOC_PASSES_LAYOUTS_TILEPRODUCTS_H
#define HLOC_PASSES_LAYOUTS_TILEPRODUCTS_H

#include "ir/target/ProductTiles.h"

namespace hloc {

/// Nothing if it is to be a reduction of products.
std::optional<MatmulTile> chooseTile(DotGeneralOp op, bool allowTf32);

} // namespace hloc

#endif // HLOC_PASSES_LAYOUTS_TILEPRODUCTS_H
