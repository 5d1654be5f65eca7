#include "tools/cli/debug/Listener.h"

#include "runtime/base/Scanner.h"
#include "runtime/debug/Destination.h"
#include "tools/cli/debug/Dump.h"

#include "absl/strings/strip.h"

#include <cerrno>
#include <list>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace hloc::cli {

namespace {

constexpr int64_t kMaxJsonBytes = 16 << 20;
/// Two numbers, a space and the end of the line.
constexpr size_t kMaxFrameHeadBytes = 42;

struct Socket {
  explicit Socket(int descriptor) : descriptor(descriptor) {}
  Socket(const Socket &) = delete;
  ~Socket() {
    if (descriptor >= 0)
      close(descriptor);
  }

  int descriptor;
};

struct Sender : Socket {
  using Socket::Socket;

  bool hasGreeted = false;
  /// What has arrived and is not yet a whole frame.
  std::string pending;
};

std::string spellAddress(int socket) {
  sockaddr_storage address = {};
  socklen_t size = sizeof(address);
  char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
  getsockname(socket, reinterpret_cast<sockaddr *>(&address), &size);
  getnameinfo(reinterpret_cast<sockaddr *>(&address), size, host, sizeof(host),
              port, sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
  return address.ss_family == AF_INET6 ? concat("[", host, "]:", port)
                                       : concat(host, ":", port);
}

absl::Status bindTo(const std::string &spelling, Socket &server) {
  std::optional<runtime::Address> address =
      runtime::parseAddress(std::string(absl::StripPrefix(spelling, "tcp://")));
  if (!address)
    return misuse("--listen takes PORT or HOST:PORT, not '", spelling, "'");
  addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo *found = nullptr;
  if (int error = getaddrinfo(address->host.empty() ? "127.0.0.1"
                                                    : address->host.c_str(),
                              concat(address->port).c_str(), &hints, &found))
    return fault("cannot find the host '", address->host,
                 "': ", gai_strerror(error));
  std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  server.descriptor =
      socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  int on = 1;
  if (server.descriptor < 0 ||
      setsockopt(server.descriptor, SOL_SOCKET, SO_REUSEADDR, &on,
                 sizeof(on)) != 0 ||
      bind(server.descriptor, found->ai_addr, found->ai_addrlen) != 0 ||
      listen(server.descriptor, SOMAXCONN) != 0)
    return fault("cannot listen on '", spelling, "': ", std::strerror(errno),
                 "; port 0 takes any that is free");
  return absl::OkStatus();
}

class Listener {
public:
  Listener(const Options &options, std::ostream &out, std::ostream &notes)
      : options(options), out(out), notes(notes),
        limit(options.debugLimit.bytes ? options.debugLimit.bytes
                                       : runtime::kDefaultDumpLimit) {}

  absl::Status open() {
    HLOC_RETURN_IF_ERROR(bindTo(options.listen, server));
    if (!options.subject.empty()) {
      dump = runtime::openDump(options.subject.c_str(), limit);
      if (!dump)
        return fault("'", options.subject,
                     "' holds a dump already; remove it, or name another "
                     "folder");
    }
    HLOC_RETURN_IF_ERROR(checkDump());
    notes << "listening on tcp://" << spellAddress(server.descriptor) << '\n'
          << std::flush;
    return absl::OkStatus();
  }

  absl::Status serve() {
    while (!options.once || !hasServed) {
      std::vector<pollfd> watched = {{server.descriptor, POLLIN, 0}};
      for (const Sender &sender : senders)
        watched.push_back({sender.descriptor, POLLIN, 0});
      if (poll(watched.data(), watched.size(), -1) < 0 && errno != EINTR)
        return fault("cannot wait for records: ", std::strerror(errno));
      size_t next = 1;
      senders.remove_if([&](Sender &sender) {
        return watched[next++].revents && !receive(sender);
      });
      HLOC_RETURN_IF_ERROR(checkDump());
      if (!out.flush())
        return fault("cannot write to standard output");
      if (int accepted = accept4(server.descriptor, nullptr, nullptr,
                                 SOCK_NONBLOCK | SOCK_CLOEXEC);
          accepted >= 0)
        senders.emplace_back(accepted);
    }
    return absl::OkStatus();
  }

private:
  absl::Status checkDump() const {
    return !dump || dump->getProblem().empty()
               ? absl::OkStatus()
               : fault("cannot add to '", options.subject,
                       "': ", dump->getProblem());
  }

  /// False once the sender is gone, or is not to be heard any more.
  bool receive(Sender &sender) {
    char block[1 << 16];
    ssize_t count = recv(sender.descriptor, block, sizeof(block), 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
      return true;
    absl::Status status;
    if (count > 0) {
      sender.pending.append(block, count);
      status = takeFrames(sender);
    } else if (!sender.pending.empty()) {
      status = fault("it ended in the middle of a record");
    }
    if (!status.ok())
      notes << "warning: dropped a connection: " << status.message() << '\n';
    bool stays = count > 0 && status.ok();
    hasServed |= !stays && sender.hasGreeted;
    return stays;
  }

  absl::Status takeFrames(Sender &sender) {
    std::string_view rest = sender.pending;
    if (!sender.hasGreeted) {
      if (!runtime::kGreeting.starts_with(
              rest.substr(0, runtime::kGreeting.size())))
        return fault("it is not from an hloc run of this version");
      if (rest.size() < runtime::kGreeting.size())
        return absl::OkStatus();
      rest.remove_prefix(runtime::kGreeting.size());
      sender.hasGreeted = true;
    }
    while (true) {
      size_t end = rest.substr(0, kMaxFrameHeadBytes).find('\n');
      if (end == rest.npos && rest.size() < kMaxFrameHeadBytes)
        break;
      runtime::Scanner head(rest.substr(0, end == rest.npos ? 0 : end));
      int64_t jsonSize = head.readInteger().value_or(-1);
      int64_t fileSize = head.readInteger().value_or(-1);
      if (jsonSize < 0 || jsonSize > kMaxJsonBytes || fileSize < 0 ||
          !head.atEnd())
        return fault("a frame is malformed");
      if (static_cast<uint64_t>(fileSize) > limit)
        return fault("a tensor of ", fileSize,
                     " bytes is beyond --debug-limit");
      std::string_view body = rest.substr(end + 1);
      if (std::ssize(body) - jsonSize < fileSize)
        break;
      if (jsonSize != 0)
        HLOC_RETURN_IF_ERROR(
            take(body.substr(0, jsonSize), body.substr(jsonSize, fileSize)));
      else if (checkDump().ok())
        send(sender.descriptor, "\n", 1, MSG_NOSIGNAL);
      rest = body.substr(jsonSize + fileSize);
    }
    sender.pending.erase(0, sender.pending.size() - rest.size());
    return absl::OkStatus();
  }

  absl::Status take(std::string_view json, std::string_view file) {
    absl::StatusOr<Record> record = Record::parse(json);
    HLOC_RETURN_IF_ERROR(record);
    bool hasValue = record->getDebugOp() == "identity";
    if (record->fields["file"].kind != runtime::Json::Kind::Null ||
        hasValue == file.empty())
      return fault("a record is malformed");
    absl::StatusOr<Array> value =
        hasValue ? parseValue(*record, {file}) : Array();
    if (!value.ok())
      return fault("a tensor is malformed: ", value.status().message());
    if (dump && !dump->add(json, file, {}))
      return absl::OkStatus();
    if (isChosen(*record, options) &&
        (!options.onlyNonFinite ||
         (hasValue ? countNonFinite(*value) : record->countNonFinite()) != 0))
      out << showRecord(*record, hasValue ? &*value : nullptr, options);
    return absl::OkStatus();
  }

  const Options &options;
  std::ostream &out, &notes;
  uint64_t limit;
  Socket server{-1};
  std::list<Sender> senders;
  std::unique_ptr<runtime::Destination> dump;
  bool hasServed = false;
};

} // namespace

absl::Status listenForRecords(const Options &options, std::ostream &out,
                              std::ostream &notes) {
  Listener listener(options, out, notes);
  HLOC_RETURN_IF_ERROR(listener.open());
  return listener.serve();
}

} // namespace hloc::cli
