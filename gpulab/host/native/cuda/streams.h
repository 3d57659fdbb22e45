// Streams, events and graphs, as streams.cpp and graphs.cpp share them.
#pragma once
#include <chrono>
#include <memory>

#include "runtime.h"

namespace runtime {
struct Node {
  cudaGraphNodeType type;
  Work work;
  Stack stack;  // of the call that made it, whose line its findings have
  std::set<cudaGraphNode_t> after;
};
using Graph = std::map<cudaGraphNode_t, Node>;  // handles rise, so these are in the order that they were added

struct Capture {
  Graph graph;
  cudaStream_t origin;
  cudaStreamCaptureMode mode;
  bool is_spoilt = false, is_over = false;
};
// A place in a graph that is being captured.
struct Captured {
  std::shared_ptr<Capture> capture;
  std::set<cudaGraphNode_t> ends;
  explicit operator bool() const { return capture && !capture->is_over; }
};

struct Stream {
  uint64_t queue;
  unsigned flags;
  Captured captured = {};
};
struct Event {
  bool is_timed, is_recorded = false;
  uint64_t number = 0;
  unsigned times_unready = 0;
  std::chrono::steady_clock::time_point time = {};
  Captured captured = {};
};

// A handle is a number that is never used again, so a stale or stray one is known for what it is.
constexpr uintptr_t first_handle = 0x6750'0000'0000;
inline uintptr_t next_handle = first_handle, first_since_reset = first_handle;
template <class Handle>
Handle new_handle() {
  return reinterpret_cast<Handle>(next_handle += 16);
}
template <class Handle, class Thing>
struct Table : std::map<Handle, Thing> {
  const std::string noun, maker;
  Table(const char *noun, const char *maker) : noun(noun), maker(maker) {}

  Handle add(Thing thing) { return this->emplace(new_handle<Handle>(), std::move(thing)).first->first; }
  cudaError_t get(Thing **out, Handle handle, cudaError_t if_null = cudaErrorInvalidResourceHandle) {
    if (auto found = this->find(handle); found != this->end()) return *out = &found->second, cudaSuccess;
    uintptr_t number = reinterpret_cast<uintptr_t>(handle);
    if (number <= first_handle || number > next_handle)
      return refuse(handle ? cudaErrorInvalidResourceHandle : if_null,
                    "This " + noun + " was never made. Call " + maker + " first.");
    if (number <= first_since_reset)
      return refuse(cudaErrorContextIsDestroyed, "cudaDeviceReset destroyed this " + noun + ". Make a new one.");
    return refuse(cudaErrorInvalidResourceHandle, "This " + noun + " was already destroyed, and on a GPU using it may "
                                                  "crash the program. Destroy it after its last use.");
  }
};
struct Handles {
  Table<cudaStream_t, Stream> streams{"stream", "cudaStreamCreate"};
  Table<cudaEvent_t, Event> events{"event", "cudaEventCreate"};
  Table<cudaGraph_t, Graph> graphs{"graph", "cudaStreamEndCapture or cudaGraphCreate"};
  Table<cudaGraphExec_t, Graph> executables{"executable graph", "cudaGraphInstantiate"};
  std::set<std::shared_ptr<Capture>> captures;  // that are open
};
inline Handles &handles() {
  static Handles *const one = new Handles;
  return *one;
}
inline thread_local bool has_own_default_stream = false;  // in this call
cudaError_t find_stream(Stream **out, cudaStream_t handle);
}  // namespace runtime
