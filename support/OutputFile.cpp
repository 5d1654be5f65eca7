#include "support/OutputFile.h"

#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utility>

namespace hloc {

bool writeAll(int file, std::string_view bytes) {
  sigset_t raised, previous;
  sigemptyset(&raised);
  sigaddset(&raised, SIGPIPE);
  sigaddset(&raised, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &raised, &previous);
  int error = 0;
  while (!bytes.empty() && (error == 0 || error == EINTR)) {
    ssize_t count = write(file, bytes.data(), bytes.size());
    error = count < 0 ? errno : 0;
    bytes.remove_prefix(count < 0 ? 0 : count);
  }
  timespec noWait = {};
  if (error == EPIPE || error == EFBIG)
    sigtimedwait(&raised, nullptr, &noWait);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  errno = error;
  return error == 0;
}

/// With its last slash.
static std::string getFolder(const std::string &path) {
  return path.substr(0, path.rfind('/') + 1);
}

static bool standsForOpenFile(const std::string &path) {
  struct stat link, proc;
  return lstat(path.c_str(), &link) == 0 && S_ISLNK(link.st_mode) &&
         stat("/proc/self", &proc) == 0 && link.st_dev == proc.st_dev;
}

std::string followLinks(std::string path) {
  constexpr int kMaxLinks = 40; // As in Linux.
  char target[PATH_MAX];
  for (int i = 0; i < kMaxLinks && !standsForOpenFile(path); ++i) {
    ssize_t size = readlink(path.c_str(), target, sizeof(target));
    if (size <= 0)
      break;
    path = (target[0] == '/' ? "" : getFolder(path)).append(target, size);
  }
  return path;
}

static std::string drawName() {
  uint64_t bits = 0;
  while (getrandom(&bits, sizeof(bits), 0) < 0 && errno == EINTR) {
  }
  return ".hloc-" + std::to_string(bits);
}

/// The process's own descriptor keeps its offset, and may be a socket.
static int openAsItIs(const std::string &path, const struct stat &wanted) {
  int number = int(std::strtol(&path[path.rfind('/') + 1], nullptr, 10));
  struct stat own;
  if (standsForOpenFile(path) && fstat(number, &own) == 0 &&
      own.st_dev == wanted.st_dev && own.st_ino == wanted.st_ino)
    return fcntl(number, F_DUPFD_CLOEXEC, 0);
  return open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
}

OutputFile::OutputFile(const std::string &path) : OutputFile() {
  struct stat old;
  bool exists = stat(path.c_str(), &old) == 0;
  if (!check(exists || errno == ENOENT))
    return;
  std::string target = followLinks(path);
  if (exists && (!S_ISREG(old.st_mode) || standsForOpenFile(target))) {
    file = openAsItIs(target, old);
    check(file >= 0);
    return;
  }
  if (exists && !check(eaccess(target.c_str(), W_OK) == 0))
    return;
  name = target.substr(target.rfind('/') + 1);
  folder =
      open((getFolder(target) + ".").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (check(folder >= 0))
    create(drawName(), exists ? 0600 : 0666);
  if (exists && isGood())
    copyPermissions(target);
}

OutputFile::OutputFile(int folder, std::string name) : OutputFile() {
  this->folder = fcntl(folder, F_DUPFD_CLOEXEC, 0);
  this->name = std::move(name);
  replaces = false;
  create(this->name, 0666);
}

OutputFile::~OutputFile() {
  int cause = errno;
  if (!earlyName.empty())
    unlinkat(folder, earlyName.c_str(), 0);
  for (int descriptor : {file, folder})
    if (descriptor >= 0)
      close(descriptor);
  errno = cause;
}

bool OutputFile::check(bool hasSucceeded) {
  if (!hasSucceeded && error == 0)
    error = errno;
  return isGood();
}

bool OutputFile::isGood() const {
  errno = error;
  return error == 0;
}

void OutputFile::create(const std::string &visibleName, mode_t mode) {
  file = openat(folder, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
  if (file >= 0)
    return;
  // NFS and FAT, among others, have no files without names.
  std::string kept = visibleName;
  blocked.emplace();
  file = openat(folder, kept.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                mode);
  if (check(file >= 0))
    earlyName = std::move(kept);
}

/// As far as the user may, and the file system can. Nobody gains access.
void OutputFile::copyPermissions(const std::string &path) {
  constexpr char kAccessList[] = "system.posix_acl_access";
  struct stat old;
  if (!check(stat(path.c_str(), &old) == 0))
    return;
  bool hasGroup = fchown(file, old.st_uid, old.st_gid) == 0 ||
                  fchown(file, -1, old.st_gid) == 0;
  char list[4096];
  ssize_t size = getxattr(path.c_str(), kAccessList, list, sizeof(list));
  if (size > 0)
    fsetxattr(file, kAccessList, list, size, 0);
  else
    fremovexattr(file, kAccessList);
  fchmod(file, old.st_mode & (hasGroup ? 0777 : 0707));
}

void OutputFile::write(std::string_view bytes) {
  if (isGood())
    check(writeAll(file, bytes));
}

bool OutputFile::link(const std::string &as) {
  std::string unnamed = "/proc/self/fd/" + std::to_string(file);
  return check(linkat(AT_FDCWD, unnamed.c_str(), folder, as.c_str(),
                      AT_SYMLINK_FOLLOW) == 0);
}

bool OutputFile::commit() {
  if (!isGood() || folder < 0)
    return isGood();
  if (!replaces)
    return !std::exchange(earlyName, {}).empty() || link(name);
  if (!check(fsync(file) == 0))
    return false;
  // Only a rename replaces a file in one step, and that needs a name.
  BlockedSignals blockedMeanwhile;
  std::string early = std::exchange(earlyName, {});
  if (early.empty()) {
    early = drawName();
    if (!link(early))
      return false;
  }
  if (!check(renameat(folder, early.c_str(), folder, name.c_str()) == 0)) {
    unlinkat(folder, early.c_str(), 0);
    return isGood();
  }
  // Makes the new name last, unless the folder may not be read.
  if (int listing = openat(folder, ".", O_RDONLY | O_CLOEXEC); listing >= 0) {
    fsync(listing);
    close(listing);
  }
  return true;
}

} // namespace hloc
