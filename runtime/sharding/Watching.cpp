#include "runtime/sharding/Watching.h"

#include <algorithm>
#include <cinttypes>

namespace hloc::runtime {

DeviceWatches::DeviceWatches(std::span<const hloc_watch> given, int64_t device)
    : watches(given.begin(), given.end()), device(device) {
  for (hloc_watch &watch : watches) {
    for (hloc_sink *&sink :
         lists.emplace_back(watch.sinks, watch.sinks + watch.num_sinks)) {
      auto known = std::ranges::find(relays, sink,
                                     [](Relay &relay) { return &relay.sink; });
      sink = known != relays.end()
                 ? &*known
                 : &relays.emplace_back(*this, *sink, relays.size());
    }
    watch.sinks = lists.back().data();
  }
}

template <typename Item>
static void putList(Packet &packet, const Item *items, size_t count) {
  packet.putText({reinterpret_cast<const char *>(items), count * sizeof(Item)});
}

static void putTensor(Packet &packet, const hloc_probe_info &tensor,
                      const hloc_summary &summary) {
  packet.put(tensor);
  packet.put(summary);
  for (const char *text : {tensor.name, tensor.op, tensor.location})
    packet.putText(text);
  putList(packet, tensor.dims, tensor.rank);
}

void DeviceWatches::Relay::send(hloc_record record, std::string_view given) {
  std::string members =
      format("\"shard\": %" PRId64 ", ", owner.device).append(given);
  record.shard = owner.device;
  if (record.debug_op != HLOC_DEBUG_FIND_NAN)
    return sink.send(record, members);
  Packet &packet = owner.findings;
  packet.put(number);
  packet.put(record);
  packet.putText(members);
  packet.putText(record.device);
  putList(packet, record.iterations, record.num_iterations);
  putTensor(packet, *record.tensor, record.summary);
  for (size_t i = 0; i < record.num_operands; ++i)
    putTensor(packet, *record.operands[i], *record.operand_summaries[i]);
}

namespace {
/// A record that owns all that it points to.
struct Finding {
  explicit Finding(Packet &packet)
      : sink(packet.take<size_t>()), record(packet.take<hloc_record>()),
        members(packet.takeText()) {
    record.device = takeText(packet);
    record.iterations = takeNumbers(packet);
    for (size_t i = 0; i <= record.num_operands; ++i) {
      hloc_probe_info &tensor =
          tensors.emplace_back(packet.take<hloc_probe_info>());
      summaryAddresses.push_back(
          &summaries.emplace_back(packet.take<hloc_summary>()));
      tensorAddresses.push_back(&tensor);
      for (const char **text : {&tensor.name, &tensor.op, &tensor.location})
        *text = takeText(packet);
      tensor.dims = takeNumbers(packet);
    }
    record.tensor = tensorAddresses[0];
    record.operands = tensorAddresses.data() + 1;
    record.operand_summaries = summaryAddresses.data() + 1;
  }

  const char *takeText(Packet &packet) {
    return texts.emplace_back(packet.takeText()).c_str();
  }
  const int64_t *takeNumbers(Packet &packet) {
    std::string bytes = packet.takeText();
    std::vector<int64_t> &numbers =
        lists.emplace_back(bytes.size() / sizeof(int64_t));
    bytes.copy(reinterpret_cast<char *>(numbers.data()), bytes.size());
    return numbers.data();
  }

  bool isExchanged(const hloc_abi_debug_entry &entry) const {
    return std::ranges::any_of(
        std::span(entry.probes, entry.num_probes),
        [&](const hloc_abi_probe &probe) {
          return probe.is_exchanged &&
                 probe.tensor.position == record.tensor->occurrence &&
                 std::strcmp(probe.tensor.name, record.tensor->name) == 0;
        });
  }

  size_t sink;
  hloc_record record;
  std::string members;
  std::deque<std::string> texts;
  std::deque<std::vector<int64_t>> lists;
  std::deque<hloc_probe_info> tensors;
  std::deque<hloc_summary> summaries;
  std::vector<const hloc_probe_info *> tensorAddresses;
  std::vector<const hloc_summary *> summaryAddresses;
};
} // namespace

void DeviceWatches::deliver(std::vector<Packet> packets,
                            const hloc_abi_debug_entry &entry) const {
  std::vector<std::unique_ptr<Finding>> all;
  for (Packet &packet : packets)
    while (packet.hasMore())
      all.push_back(std::make_unique<Finding>(packet));
  std::ranges::stable_sort(all, {},
                           [](const auto &each) { return each->record.step; });
  for (auto &finding : all) {
    const hloc_record &record = finding->record;
    // Of the devices that find one thing at one step, the lowest speaks.
    auto precedes = [&](const auto &other) {
      return other->record.shard != record.shard &&
             other->sink == finding->sink &&
             (other->record.step == record.step
                  ? other->record.cause == record.cause
                  : finding->isExchanged(entry));
    };
    if (finding->sink < relays.size() &&
        std::none_of(all.data(), &finding, precedes))
      relays[finding->sink].sink.send(record, finding->members);
  }
}

} // namespace hloc::runtime
