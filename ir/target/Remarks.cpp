#include "ir/target/Remarks.h"

#include "mlir/IR/Remarks.h"

namespace hloc {

constexpr StringLiteral kCategory = "hloc";

bool decline(Operation *op, StringRef what, const Twine &why) {
  if (op->getContext()->getRemarkEngine())
    remark::missed(op->getLoc(),
                   remark::RemarkOpts::name(what).category(kCategory))
        << StringRef(why.str());
  return false;
}

namespace {
struct Collector : remark::detail::MLIRRemarkStreamerBase {
  void streamOptimizationRemark(const remark::detail::Remark &given) override {
    remarks->push_back({given.getLocation(), given.getRemarkName().str(),
                        given.getArgs()[0].val});
  }

  std::shared_ptr<std::vector<Remark>> remarks =
      std::make_shared<std::vector<Remark>>();
};
} // namespace

std::shared_ptr<const std::vector<Remark>>
collectRemarks(MLIRContext &context) {
  auto collector = std::make_unique<Collector>();
  auto remarks = collector->remarks;
  (void)remark::enableOptimizationRemarks(
      context, std::move(collector),
      std::make_unique<remark::RemarkEmittingPolicyAll>(),
      {.missed = kCategory.str()});
  return remarks;
}

} // namespace hloc
