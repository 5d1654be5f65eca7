#include "compiler/artifact/DebugTables.h"
#include "compiler/artifact/Probing.h"
#include "compiler/import/frontend/Signature.h"
#include "ir/hloc/Annotations.h"

namespace hloc {

using llvm::Constant;

static Constant *describeProbe(RecordWriter &writer,
                               const ProbedTensor &probe) {
  auto aliases = llvm::map_to_vector(
      probe.getAliases(), [&](StringRef alias) { return writer.text(alias); });
  GraphTensor tensor = describeTensor(
      StringAttr::get(probe.type.getContext(), probe.name), probe.type);
  // The tensor is laid out in place, so `record` cannot count the fields.
  Constant *head = writer.describeTensor(tensor, probe.occurrence, -1);
  using Tail = char[sizeof(hloc_abi_probe) - sizeof(hloc_abi_tensor)];
  return llvm::ConstantStruct::getAnon(
      {head, writer.record<Tail>(
                 writer.text(probe.op), writer.text(probe.location),
                 aliases.size(), writer.array(aliases), int(probe.origin),
                 probe.loopDepth, probe.operands.size(),
                 writer.numbers(probe.operands), probe.isExchanged)});
}

/// Adds to the operands of what a loop carries those of its later trips.
static std::vector<ProbedTensor> closeLoops(std::vector<ProbedTensor> probes) {
  DenseMap<int64_t, Shape> fillers;
  for (auto [number, probe] : llvm::enumerate(probes))
    for (int64_t slot : probe.filledSlots)
      fillers[slot].push_back(int64_t(number));
  for (ProbedTensor &probe : probes)
    if (probe.slot >= 0)
      probe.operands.append(fillers.lookup(probe.slot));
  return probes;
}

static Constant *describeEntry(RecordWriter &writer, const ProgramRoles &roles,
                               size_t entry, ArrayRef<Constant *> described) {
  SmallVector<Constant *> names, locations, probes, sites;
  for (Launch launch : roles.plain[entry].launches) {
    names.push_back(writer.text(describeOp(launch)));
    locations.push_back(writer.text(getSourceLine(launch->getLoc())));
  }
  for (LibraryCallOp call : roles.plain[entry].libraryCalls)
    locations.push_back(writer.text(getSourceLine(call.getLoc())));
  Constant *program = writer.array({});
  bool isComplete = false;
  if (!roles.probed.empty()) {
    func::FuncOp function = roles.probed[entry].function.get();
    program = writer.store(described[roles.plain.size() + entry]);
    isComplete = isCompletelyProbed(function);
    for (const ProbedTensor &probe : closeLoops(listProbes(function)))
      probes.push_back(describeProbe(writer, probe));
    DenseMap<Attribute, int64_t> statistics;
    for (auto [number, counter] : llvm::enumerate(roles.statistics))
      statistics[getStatisticsKey(counter.function.get())] = int64_t(number);
    for (ProbeOp site : listProbeSites(function))
      sites.push_back(writer.record<hloc_abi_probe_site>(
          site.getNumber(), getBuffer(site.getOperand()),
          statistics.lookup_or(findStatistics(site, StatisticsKind::NanCount),
                               -1),
          statistics.lookup_or(findStatistics(site, StatisticsKind::Summary),
                               -1)));
  }
  return writer.record<hloc_abi_debug_entry>(
      writer.array(names), writer.array(locations), program, isComplete,
      probes.size(), writer.array(probes), sites.size(), writer.array(sites),
      /*only_observes=*/true);
}

Constant *describeDebugging(RecordWriter &writer, ArrayRef<Program> group,
                            ArrayRef<Constant *> described) {
  ProgramRoles roles(group);
  SmallVector<Constant *> entries;
  for (auto [entry, program] : llvm::enumerate(roles.plain))
    if (!program.isInitializer())
      entries.push_back(describeEntry(writer, roles, entry, described));
  int64_t debugOps = 0;
  if (!roles.probed.empty())
    debugOps = roles.probed[0]
                   .function.get()
                   ->getAttrOfType<IntegerAttr>(kDebugOpsAttr)
                   .getInt();
  return writer.record<hloc_abi_debug_target>(
      writer.array(entries), debugOps, roles.statistics.size(),
      writer.array(described.take_back(roles.statistics.size())));
}

} // namespace hloc
