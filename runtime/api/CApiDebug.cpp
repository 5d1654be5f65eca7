// The part of the C API that hloc/debug.h declares.

#include "runtime/api/CApi.h"
#include "runtime/debug/Sink.h"
#include "runtime/debug/Watcher.h"

using namespace hloc::runtime;

std::unique_ptr<WatchedEntry>
hloc::runtime::createWatcher(SessionState &state, const Signature &signature,
                             const hloc_abi_debug_target &target,
                             size_t entry) {
  return std::make_unique<Watcher>(state, signature, target, entry);
}

static const ProbeTable *getProbes(const hloc_session *session, size_t entry) {
  return session ? session->session->getProbes(entry) : nullptr;
}

const hloc_probe_info *hloc_session_probe(const hloc_session *session,
                                          size_t entry, size_t index) {
  const ProbeTable *table = getProbes(session, entry);
  return table && index < table->watchable.size() ? table->watchable[index]
                                                  : nullptr;
}

int hloc_session_probes_all(const hloc_session *session, size_t entry) {
  const ProbeTable *table = getProbes(session, entry);
  return table && table->isComplete;
}

hloc_status *hloc_sink_create(const hloc_sink_options *given,
                              hloc_sink **outSink) {
  return createHandle(outSink, [&]() -> Result<hloc_sink *> {
    auto options = readOptions(given, "hloc_sink_options");
    HLOC_TRY(options);
    auto sink = createSink(*options);
    HLOC_TRY(sink);
    return sink->release();
  });
}

void hloc_sink_destroy(hloc_sink *sink) { delete sink; }

hloc_status *hloc_sink_check(hloc_sink *sink) {
  return toStatus([&] { return sink ? sink->check() : require(sink, "sink"); });
}
