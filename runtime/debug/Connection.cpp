// Sends records to `hloc debug --listen`. No call blocks but poll, which has a
// timeout.

#include "runtime/base/Error.h"
#include "runtime/base/Forks.h"
#include "runtime/base/Text.h"
#include "runtime/debug/Destination.h"

#include <algorithm>
#include <cerrno>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace hloc::runtime {
namespace {

class Connection final : public Destination {
public:
  Connection(uint64_t limit, uint32_t timeoutMs)
      : Destination(limit),
        timeoutMs(std::min<uint32_t>(timeoutMs, INT32_MAX)) {}
  ~Connection() override { hangUp(); }

  void open(const Address &address) {
    addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo *found = nullptr;
    if (int error =
            getaddrinfo(address.host.c_str(),
                        format("%d", address.port).c_str(), &hints, &found)) {
      problem = format("cannot find the host: %s", gai_strerror(error));
      return;
    }
    addrinfo *next = found;
    while (next && !tryAddress(*next))
      next = next->ai_next;
    if (!next) {
      failWithErrno("cannot connect");
      problem += "; start `hloc debug --listen` there first";
    } else if (!sendAll(kGreeting)) {
      failWithErrno(kLost);
    }
    freeaddrinfo(found);
  }

  /// An empty frame, which the listener answers with a byte.
  bool confirm() override {
    char answer = 0;
    if (!problem.empty() || !write({}, {}, {}))
      return false;
    errno = ECONNRESET;
    return (waitFor(POLLIN) && recv(socket, &answer, 1, 0) == 1) ||
           failWithErrno(kLost);
  }

private:
  static constexpr const char *kLost = "the listener stopped taking them";

  void hangUp() {
    if (socket >= 0)
      close(socket);
  }

  bool tryAddress(const addrinfo &address) {
    hangUp();
    socket = ::socket(address.ai_family,
                      SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (socket < 0 ||
        (connect(socket, address.ai_addr, address.ai_addrlen) != 0 &&
         errno != EINPROGRESS) ||
        !waitFor(POLLOUT))
      return false;
    int error = 0;
    socklen_t size = sizeof(error);
    getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
    errno = error;
    return error == 0;
  }

  /// In slices, so that frequent signals cannot restart the timeout.
  bool waitFor(short event) {
    constexpr int kSliceMs = 10;
    pollfd watched = {socket, event, 0};
    for (int left = timeoutMs; left > 0; left -= kSliceMs)
      if (poll(&watched, 1, kSliceMs) > 0)
        return true;
    errno = ETIMEDOUT;
    return false;
  }

  bool sendAll(std::string_view bytes) {
    while (!bytes.empty()) {
      ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (count >= 0)
        bytes.remove_prefix(count);
      else if (errno != EINTR && (errno != EAGAIN || !waitFor(POLLOUT)))
        return false;
    }
    return true;
  }

  bool write(std::string_view json, std::string_view header,
             std::string_view elements) override {
    if (numForks != countForks()) {
      problem = "the connection belongs to the process that this one was "
                "forked from; make a sink after the fork";
      return false;
    }
    std::string frame =
        format("%zu %zu\n", json.size(), header.size() + elements.size());
    return (sendAll(frame.append(json).append(header)) && sendAll(elements)) ||
           failWithErrno(kLost);
  }

  int timeoutMs;
  int socket = -1;
  uint32_t numForks = countForks();
};

} // namespace

std::optional<Address> parseAddress(std::string_view text) {
  size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon == text.npos ? 0 : colon);
  std::optional<int> port = parseNumbered(text.substr(colon + 1), "");
  if (!port || *port > UINT16_MAX)
    return std::nullopt;
  if (host.starts_with('[') && host.ends_with(']'))
    host = host.substr(1, host.size() - 2);
  return Address{std::string(host), *port};
}

std::unique_ptr<Destination> connectTo(const Address &address, uint64_t limit,
                                       uint32_t timeoutMs) {
  auto connection = std::make_unique<Connection>(limit, timeoutMs);
  connection->open(address);
  return connection;
}

} // namespace hloc::runtime
