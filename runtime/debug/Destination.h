// A folder or a connection that takes records. docs/debugging.md defines both
// formats.

#ifndef HLOC_RUNTIME_DEBUG_DESTINATION_H
#define HLOC_RUNTIME_DEBUG_DESTINATION_H

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace hloc::runtime {

constexpr uint64_t kDefaultDumpLimit = uint64_t(1) << 30;
constexpr const char *kDumpIndexName = "index.jsonl";
/// What a sender says first. The number is the version of the wire format.
constexpr std::string_view kGreeting = "hloc-debug 1\n";

/// After its first problem it takes nothing more.
class Destination {
public:
  explicit Destination(uint64_t limit) : limit(limit) {}
  Destination(const Destination &) = delete;
  virtual ~Destination() = default;

  /// `json` is one object on one line. Its .npy file comes in two parts, which
  /// are empty if it has none.
  bool add(std::string_view json, std::string_view header,
           std::string_view elements);
  /// Whether all that was added has arrived.
  virtual bool confirm() { return problem.empty(); }
  /// Empty while there is none.
  const std::string &getProblem() const { return problem; }

protected:
  virtual bool write(std::string_view json, std::string_view header,
                     std::string_view elements) = 0;
  /// Keeps "WHAT: " and the text of errno as the problem. Returns false.
  bool failWithErrno(const char *what);

  std::string problem;

private:
  uint64_t limit, used = 0;
};

/// Makes the folder if need be. Null if it holds a dump already.
std::unique_ptr<Destination> openDump(const char *folder, uint64_t limit);

struct Address {
  std::string host;
  int port;
};

/// "HOST:PORT", "[IPV6]:PORT", ":PORT" or "PORT".
std::optional<Address> parseAddress(std::string_view text);

/// Never waits longer than `timeoutMs` for the listener to make progress.
std::unique_ptr<Destination> connectTo(const Address &address, uint64_t limit,
                                       uint32_t timeoutMs);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEBUG_DESTINATION_H
