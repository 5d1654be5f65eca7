#include "runtime/bindings/python/Binding.h"

namespace hloc::python {

Watch::Watch(std::string glob, uint32_t debugOps,
             const std::optional<std::string> &url, uint64_t maxBytes)
    : glob(std::move(glob)), debugOps(debugOps) {
  SinkOptions options;
  options.max_bytes = maxBytes;
  if (url) {
    options.url = url->c_str();
  } else {
    options.callback = keep;
    options.state = this;
  }
  auto created = withoutGil([&] { return Sink::create(options); });
  check(created.error());
  handle = sink.emplace(std::move(*created)).get();
}

hloc_watch Watch::describe() const {
  return {sizeof(hloc_watch), debugOps, glob.c_str(), 1, &handle};
}

void Watch::keep(void *self, const hloc_record *record) {
  auto &watch = *static_cast<Watch *>(self);
  std::string value;
  if (record->data)
    value.assign(static_cast<const char *>(record->data), record->tensor->size);
  std::lock_guard lock(watch.mutex);
  watch.records.emplace_back(record->json, std::move(value));
}

nb::list Watch::takeRecords() {
  std::unique_lock lock(mutex);
  auto taken = std::exchange(records, {});
  lock.unlock();
  nb::list list;
  for (const auto &[json, value] : taken)
    list.append(nb::make_tuple(decode(json.c_str()),
                               nb::bytes(value.data(), value.size())));
  return list;
}

void Watch::checkSink() {
  check(withoutGil([&] { return sink->check(); }));
}

void defineWatch(nb::module_ &module) {
  using namespace nb::literals;
  nb::class_<Watch>(module, "Watch")
      .def(nb::init<std::string, uint32_t, const std::optional<std::string> &,
                    uint64_t>(),
           "glob"_a, "debug_ops"_a, "url"_a.none(), "max_bytes"_a)
      .def("take_records", &Watch::takeRecords)
      .def("check_sink", &Watch::checkSink);
}

} // namespace hloc::python
