// The SYCL library reaches a device through the Unified Runtime, a C interface. This library stands in for
// that runtime. It has one platform with one device, behind which is a Backend: NVIDIA's driver, or the simulator.
// All commands run in the order they were given. The simulator is also told what the program asked for, to check it.
#pragma once
#include <ur_api.h>

#include <array>
#include <atomic>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client.h"

namespace bridge {

struct Failure {
  ur_result_t code;
  std::string explanation = {};

  gpulab::Finding kind() const {
    if (code == UR_RESULT_ERROR_UNSUPPORTED_FEATURE) return gpulab::Finding::limitation;
    bool of_launch = code == UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE || code == UR_RESULT_ERROR_OUT_OF_RESOURCES;
    return of_launch ? gpulab::Finding::failed_launch : gpulab::Finding::invalid_call;
  }
};

using gpulab::Argument, gpulab::Dim3, gpulab::Memory, gpulab::On, gpulab::Place;
using Mark = uint64_t;  // a point in the device's sequence of commands

struct Function {
  uint64_t handle;
  std::string name;
  size_t max_threads, shared_bytes, private_bytes, registers;
};

// Any of these may throw a Failure.
struct Backend {
  // Facts go by the names of gpulab.Device's properties. A number that the device does not have is zero.
  virtual uint64_t number(const std::string &name, unsigned axis = 0) = 0;
  virtual std::string text(const std::string &name) = 0;

  virtual void *allocate(size_t size, Memory kind) = 0;
  virtual void release(void *pointer, bool by_program) = 0;
  virtual Place find(const void *pointer) = 0;
  virtual void copy(void *to, const void *from, size_t size) = 0;
  virtual void fill(void *to, const std::string &pattern, size_t size) = 0;
  virtual void prefetch(const void *pointer, size_t size) {}

  virtual uint64_t load(const std::string &ptx) = 0;
  virtual void unload(uint64_t module) {}
  virtual Function function(uint64_t module, const std::string &name) = 0;
  virtual void launch(const Function &function, Dim3 grid, Dim3 block, const std::vector<Argument> &arguments) = 0;

  // The commands between these two are one command of a queue, and `end` gives its event.
  virtual uint64_t make_queue(bool in_order) { return 0; }
  virtual void begin(const On &on) {}
  virtual uint64_t end(bool is_barrier) { return 0; }

  virtual Mark mark(uint64_t event = 0) = 0;
  virtual uint64_t event_of(Mark mark) { return 0; }
  virtual void forget(Mark mark) = 0;
  virtual bool reached(Mark mark) = 0;
  virtual void wait(Mark mark) = 0;
  virtual uint64_t nanoseconds(Mark from, Mark to) = 0;
  // A back end whose times are estimates gives a command's start and end here; with no mark, the present.
  virtual void start_clock() {}
  virtual gpulab::Words estimated(Mark) { return {}; }
  virtual void finish(uint64_t queue) = 0;
};
Backend *open_driver();     // null if there is no GPU
Backend *open_simulator();  // null if the simulator did not start this process
Backend &backend();

// Runs the body of one call: alone, and with a Failure turned into its code. The body may return a code of its own.
template <class Body>
ur_result_t serve(Body body) {
  gpulab::Hold hold;
  try {
    if constexpr (std::is_void_v<decltype(body())>)
      return body(), UR_RESULT_SUCCESS;
    else
      return body();
  } catch (const Failure &failure) {
    if (!failure.explanation.empty()) gpulab::explain(failure.kind(), failure.explanation);
    return failure.code;
  }
}

// The platform, the device and the adapter have no state, so one address is the handle of all three.
inline char the_one;
template <class Handle>
Handle one() {
  return reinterpret_cast<Handle>(&the_one);
}

struct Counted {
  std::atomic<uint32_t> references{1};
};
#define COUNTED(Kind, handle)                                                             \
  ur_result_t ur##Kind##Retain(handle it) { return ++it->references, UR_RESULT_SUCCESS; } \
  ur_result_t ur##Kind##Release(handle it) {                                              \
    return bridge::serve([&] {                                                            \
      if (!--it->references) delete it;                                                   \
    });                                                                                   \
  }

// Where the answer to a query goes. A caller may ask for the answer, for its size, or for both.
struct Answer {
  size_t room;
  void *out;
  size_t *size_out;
  ur_result_t bytes(const void *from, size_t size) const {
    if (size_out) *size_out = size;
    if (out) std::memset(out, 0, room);
    if (out && size) std::memcpy(out, from, size < room ? size : room);
    return UR_RESULT_SUCCESS;
  }
  template <class Value>
  ur_result_t operator()(Value value) const {
    return bytes(&value, sizeof value);
  }
  ur_result_t operator()(const std::string &text) const { return bytes(text.c_str(), text.size() + 1); }
  ur_result_t operator()(const char *text) const { return (*this)(std::string(text)); }
};
#define ANSWER size_t room, void *out, size_t *size_out
constexpr ur_result_t unknown_query = UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;

}  // namespace bridge

struct ur_context_handle_t_ : bridge::Counted {};

struct ur_queue_handle_t_ : bridge::Counted {
  ur_context_handle_t context;
  ur_queue_flags_t flags;
  uint64_t number;
};

struct ur_event_handle_t_ : bridge::Counted {
  ur_queue_handle_t queue;
  ur_context_handle_t context;
  bridge::Mark start = 0, end = 0;  // it has a start only if its queue profiles
  ~ur_event_handle_t_() {
    for (bridge::Mark mark : {start, end})
      if (mark) bridge::backend().forget(mark);
  }
};

struct ur_mem_handle_t_ : bridge::Counted {
  std::shared_ptr<char> whole;  // shared with its sub-buffers
  char *start;
  size_t size;
};

namespace bridge {
inline const bool is_in_function = std::getenv("GPULAB_SYCL_FUNCTION");
Mark origin();  // time zero for profiling
void note_command();
void note_copy_to(void *target);
gpulab::detail::Stack place_of_command();

struct Events {
  uint32_t count;
  const ur_event_handle_t *awaited;
  ur_event_handle_t *out;
};

// Gives the device one command, and makes its event if the caller wants one.
template <class Body>
ur_result_t enqueue(ur_queue_handle_t queue, Events events, bool blocking, Body body, bool is_barrier = false) {
  ur_event_handle_t *out = events.out;
  return serve([&] {
    auto event = std::make_unique<ur_event_handle_t_>();
    event->queue = queue, event->context = queue->context;
    if (out && queue->flags & UR_QUEUE_FLAG_PROFILING_ENABLE) origin(), event->start = backend().mark();
    if (event->start && !is_in_function) backend().start_clock();
    On on{queue->number};
    for (uint32_t i = 0; i < events.count; ++i) on.after.push_back(backend().event_of(events.awaited[i]->end));
    std::optional<gpulab::detail::From> from;
    if (is_in_function) from.emplace(place_of_command());
    note_command(), backend().begin(on);
    body();
    uint64_t number = backend().end(is_barrier);
    if (out || blocking) event->end = backend().mark(number);
    if (blocking) backend().wait(event->end);
    if (out) *out = event.release();
  });
}
}  // namespace bridge

#define NOTHING_TO_DO(name, ...) \
  ur_result_t name(__VA_ARGS__) { return UR_RESULT_SUCCESS; }
#define EVENTS uint32_t wait_count, const ur_event_handle_t *wait_list, ur_event_handle_t *event
#define ITS_EVENTS wait_count, wait_list, event
