#include "tools/gpusim/ptx/GlobalRaces.h"

namespace hloc::gpusim {

GlobalRaces::Page &GlobalRaces::preparePage(uint64_t number, unsigned bytes) {
  Page &page = pages[number];
  unsigned shift = std::countr_zero(bytes);
  if (!page.cells.empty() && shift >= page.cellShift)
    return page;
  std::vector<Cell> cells(kPageBytes >> shift);
  for (size_t i = 0; i < cells.size() && !page.cells.empty(); ++i)
    cells[i] = page.cells[i >> (page.cellShift - shift)];
  return page = {shift, std::move(cells)};
}

bool GlobalRaces::isUnordered(BlockOrder &order, Touch earlier, Touch later) {
  if (earlier.strength == Strength::ReadOnly ||
      later.strength == Strength::ReadOnly)
    return true;
  Strength needed =
      earlier.block == later.block ? Strength::StrongInBlock : Strength::Strong;
  if (earlier.strength >= needed && later.strength >= needed)
    return false;
  return !order.isOrderedByBarriers(earlier, later) &&
         !releases.orders(order, earlier, later);
}

} // namespace hloc::gpusim
