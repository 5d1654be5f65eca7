// Why a pass left an op as it was. `hloc explain` shows these, and so does
// hloc-opt with --remarks-filter-missed=hloc.

#ifndef HLOC_IR_TARGET_REMARKS_H
#define HLOC_IR_TARGET_REMARKS_H

#include "ir/base/Support.h"

namespace hloc {

/// `what` is the thing that the op did not get, such as "fusion". Gives false.
bool decline(Operation *op, StringRef what, const Twine &why);

struct Remark {
  Location loc;
  std::string what, why;
};

/// From now on the context's remarks go into the list that this gives.
std::shared_ptr<const std::vector<Remark>> collectRemarks(MLIRContext &context);

} // namespace hloc

#endif // HLOC_IR_TARGET_REMARKS_H
