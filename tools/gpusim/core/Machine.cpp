#include "tools/gpusim/core/Machine.h"

#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <mutex>
#include <pthread.h>
#include <span>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>
#include <unordered_map>
#include <utility>

namespace hloc::gpusim {
namespace {

struct Machine {
  std::recursive_mutex mutex;
  unsigned callDepth = 0;
  std::string_view activity;
  CUresult fault = CUDA_SUCCESS;
  std::string faultMessage;
  bool isFaultPassing = false, hadPassingFault = false;
  uint64_t draws = 0;
  std::unordered_map<const void *, std::unique_ptr<Object>> objects;
};

/// Never destroyed: the command's static destructors may still call in.
Machine &getMachine() {
  static Machine &machine = *new Machine;
  return machine;
}

ControlBlock *mapControlBlock() {
  const char *path = std::getenv(kControlVariable);
  int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0)
    return nullptr;
  void *memory = MAP_FAILED;
  if (lseek(file, 0, SEEK_END) == sizeof(ControlBlock))
    memory = mmap(nullptr, sizeof(ControlBlock), PROT_READ | PROT_WRITE,
                  MAP_SHARED, file, 0);
  close(file);
  auto *block = static_cast<ControlBlock *>(memory);
  return memory != MAP_FAILED && block->version == kControlVersion ? block
                                                                   : nullptr;
}

/// Null if the table is full.
Counter *findCounter(std::span<Counter> table, std::string_view name,
                     CounterKey key) {
  name.copy(key.name.data(), key.name.size() - 1);
  for (Counter &counter : table) {
    Counter::State expected = Counter::Free;
    if (counter.state == Counter::Free &&
        counter.state.compare_exchange_strong(expected, Counter::Claimed)) {
      counter.key = key;
      counter.state = Counter::Named;
    }
    if (counter.state == Counter::Named && counter.key == key)
      return &counter;
  }
  return nullptr;
}

} // namespace

ControlBlock *getControlBlock() {
  static ControlBlock *block = mapControlBlock();
  return block;
}

const Settings &getSettings() { return getControlBlock()->settings; }

void countLibraryCall(std::string_view name) {
  if (Counter *counter = findCounter(getControlBlock()->libraryCalls, name, {}))
    ++counter->count;
}

void countLaunch(std::string_view name, CounterKey key,
                 const KernelCounts<uint64_t> &counts) {
  ++getControlBlock()->launches;
  Counter *counter = findCounter(getControlBlock()->kernels, name, key);
  if (!counter)
    return;
  ++counter->count;
  counter->counts.add(counts);
}

uint64_t nextRandom() {
  return mixBits(mixBits(getSettings().seed + 1) + ++getMachine().draws);
}

Activity::Activity(std::string_view name) : outer(getMachine().activity) {
  getMachine().activity = name;
}
Activity::~Activity() { getMachine().activity = outer; }
std::string_view Activity::getCurrent() { return getMachine().activity; }

ApiCall::ApiCall(std::string_view name) {
  Machine &machine = getMachine();
  machine.mutex.lock();
  machine.activity = name;
  require(++machine.callDepth == 1, CUDA_ERROR_NOT_PERMITTED,
          "a host function on a stream must not call CUDA");
  require(getControlBlock() != nullptr, CUDA_ERROR_STUB_LIBRARY,
          "this library works only in a command that hloc-gpusim started");
}

ApiCall::~ApiCall() {
  Machine &machine = getMachine();
  if (--machine.callDepth == 0 && std::exchange(machine.isFaultPassing, false))
    machine.fault = CUDA_SUCCESS;
  machine.mutex.unlock();
}

void letOthersRun(unsigned round) {
  Machine &machine = getMachine();
  std::string_view activity = machine.activity;
  --machine.callDepth;
  machine.mutex.unlock();
  std::this_thread::sleep_for(
      std::chrono::microseconds(20 << std::min(round / 2, 6U)));
  machine.mutex.lock();
  ++machine.callDepth;
  machine.activity = activity;
}

void reportFault(CUresult code, const std::string &message) {
  if (hasFaulted())
    return;
  getMachine().fault = code;
  if (ControlBlock *block = getControlBlock())
    ++block->faults;
  getMachine().faultMessage = concat(Activity::getCurrent(), ": ", message);
  std::fputs(concat("hloc-gpusim: fault: ", getFaultMessage(), "\n").c_str(),
             stderr);
}

void reportPassingFault(CUresult code, const std::string &message) {
  if (hasFaulted())
    return;
  Machine &machine = getMachine();
  if (!std::exchange(machine.hadPassingFault, true))
    reportFault(code, message);
  machine.fault = code;
  machine.isFaultPassing = true;
}

CUresult getFault() { return getMachine().fault; }

const std::string &getFaultMessage() { return getMachine().faultMessage; }

void adoptObject(std::unique_ptr<Object> object) {
  const Object *handle = object.get();
  getMachine().objects.emplace(handle, std::move(object));
}

Object *findObject(const void *handle, std::string_view kind) {
  constexpr CUresult kCode = CUDA_ERROR_INVALID_HANDLE;
  auto &objects = getMachine().objects;
  auto found = objects.find(handle);
  if (!require(found != objects.end() && found->second->kind == kind, kCode,
               Hex{reinterpret_cast<uintptr_t>(handle)}, " is no ", kind))
    return nullptr;
  Object *object = found->second.get();
  bool usable = require(object->alive, kCode, "the ", kind, " was destroyed") &&
                require(!object->context || object->context->alive, kCode,
                        "the context of the ", kind, " was destroyed");
  return usable ? object : nullptr;
}

bool requireOwner(const Object &object, const Context &context) {
  return require(object.context == &context, CUDA_ERROR_INVALID_CONTEXT, "the ",
                 object.kind, " belongs to a context on GPU ",
                 object.context->ordinal, ", but another context, on GPU ",
                 context.ordinal, ", is current");
}

std::vector<Context *> &getContextStack() {
  using Stack = std::vector<Context *>;
  // Not thread_local, which exit() would destroy before static destructors run.
  static pthread_key_t key = [] {
    pthread_key_t made = {};
    pthread_key_create(&made,
                       [](void *stack) { delete static_cast<Stack *>(stack); });
    return made;
  }();
  if (!pthread_getspecific(key))
    pthread_setspecific(key, new Stack);
  return *static_cast<Stack *>(pthread_getspecific(key));
}

Context *requireCurrentContext() {
  std::vector<Context *> &stack = getContextStack();
  bool usable =
      require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT,
              "no context is current on this thread; push one first") &&
      require(stack.back()->alive, CUDA_ERROR_CONTEXT_IS_DESTROYED,
              "the current context was destroyed");
  return usable ? stack.back() : nullptr;
}

} // namespace hloc::gpusim
