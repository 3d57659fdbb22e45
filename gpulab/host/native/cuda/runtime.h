// What the parts of gpulab's CUDA runtime library share. The library stands in for NVIDIA's when there is no GPU.
// Work is done at once, in the order it is asked for. The server keeps track of what a GPU would have promised.
#pragma once
#include <cuda_runtime_api.h>

#include <functional>
#include <map>
#include <set>

#include "client.h"

// `gpulab exec` builds this with CUDA 12 for a GPU that needs that, where today's forms of these have other names.
#if CUDART_VERSION < 13000
#define cudaMemPrefetchAsync cudaMemPrefetchAsync_v2
#define cudaMemAdvise cudaMemAdvise_v2
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#endif

namespace runtime {
using gpulab::Direction;
using gpulab::figure;
using gpulab::Finding;
using gpulab::Memory;
using gpulab::On;
using gpulab::Status;
using gpulab::Wait;
using gpulab::detail::Stack;

// A translation unit's device code, or that of all the units that were linked for the device.
struct Module {
  const char *fatbin;
  uint64_t loaded = ~uint64_t(0);
  uint64_t number();  // the server's, which loads it on first use
};

struct Kernel {
  Module *module;
  std::string entry;
  gpulab::Words sizes = {};  // what `gpulab::describe` gives, once it has been asked
  size_t allowed_shared = 0;
  int carveout = -1;
};

struct Variable {
  Module *module;
  std::string name;
  void **managed = nullptr;
  char *address = nullptr;
  size_t size = 0;
};

// Host memory that cudaHostRegister has pinned. Kernels use a copy of it, if the program asks for a device pointer.
struct Registered {
  size_t size;
  char *mirror = nullptr;
};

struct Allocation {
  Memory kind;
  void *context = nullptr;  // the driver's that it goes with
};

struct State {
  std::map<const void *, Kernel> kernels;  // by the host's stand-in for each
  std::map<const void *, Variable> variables;
  std::map<void *, Allocation> allocations;
  std::set<cudaArray_const_t> arrays;  // that are live
  std::map<char *, Registered, std::greater<>> registered;
  cudaError_t fault = cudaSuccess;   // of a kernel that the host has not yet waited for
  cudaError_t sticky = cudaSuccess;  // once the host has waited, every call returns it
  std::string printed;               // by kernels, and held until the host waits
  bool unchecked_launch = false;
  Stack launch_stack;
};
inline State &state() {
  static State *const one = new State;  // never destroyed: a program's own destructors may still call us
  return *one;
}
inline thread_local cudaError_t last_error = cudaSuccess;
inline thread_local bool was_called = false;  // for the driver, which then makes the primary context current

struct ErrorWords {
  cudaError_t error;
  const char *name, *text;
  const char *drivers_name = nullptr;  // if the driver has this error too
};
ErrorWords words_for(cudaError_t error);

inline cudaError_t report(cudaError_t error) { return error ? last_error = error : error; }
inline cudaError_t report(Status status) {
  constexpr cudaError_t codes[] = {
      cudaSuccess,           cudaErrorInvalidValue,   cudaErrorMemoryAllocation,  cudaErrorInvalidDeviceFunction,
      cudaErrorInvalidValue, cudaErrorIllegalAddress, cudaErrorMisalignedAddress, cudaErrorAssert,
      cudaErrorLaunchFailure};
  return report(codes[int(status)]);
}
inline cudaError_t refuse(cudaError_t error, const std::string &why, Finding kind = Finding::invalid_call) {
  return gpulab::explain(error == cudaErrorNotSupported ? Finding::limitation : kind, why), report(error);
}
// Answers through a call's result pointer.
template <class Result, class Value>
cudaError_t give(Result *out, Value value) {
  return out ? (*out = value, cudaSuccess) : report(cudaErrorInvalidValue);
}
inline cudaError_t check_device(int device) {
  return device == 0 ? cudaSuccess : refuse(cudaErrorInvalidDevice, "The simulator is one device, number 0.");
}

// The host has waited for the device: kernels' output appears, and so does a fault.
inline cudaError_t synchronize() {
  State &s = state();
  std::fwrite(s.printed.data(), 1, s.printed.size(), stdout);
  s.printed.clear();
  if (s.fault) s.sticky = s.fault;
  return report(s.sticky);
}

Variable *variable(const void *symbol);

// Puts work in a stream, or in the graph that the stream is capturing. So it must own all that it uses.
using Work = std::function<cudaError_t(On)>;
cudaError_t submit(cudaStream_t stream, Work work);
// Refuses a call that no graph can hold, while any is being captured.
cudaError_t forbid_in_capture(const char *call);
void forget_streams_and_events();

// Does the work with each mirror of registered memory up to date, and then gives the host what it changed.
cudaError_t with_mirrors(const Work &work, const On &on);
bool is_registered(const void *pointer);
char *mirror_of(const void *pointer);  // null unless it is registered
void forget_registered(char *start);

// Work of each kind, for a stream or for a node of a graph.
Work copying(const cudaMemcpy3DParms &copy, Wait wait);
Work filling(void *to, size_t pitch, std::string pattern, size_t width, size_t height, Wait wait);
Work calling(std::function<void()> function);
cudaError_t launching(Work *out, const void *kernel, dim3 grid, dim3 block, void **values, size_t shared,
                      bool cooperative);
// The rows that a CUDA array is. `corner` and `extent` count texels, and `corner` is turned into bytes.
cudaError_t as_rows(cudaArray_t array, cudaPitchedPtr *rows, cudaPos *corner, cudaExtent extent);
// The same copy, with each CUDA array as the rows that it is.
cudaError_t without_arrays(cudaMemcpy3DParms *copy);
cudaMemcpy3DParms rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                       cudaMemcpyKind kind);
}  // namespace runtime

// Each call begins with one of these two.
#define LOCK         \
  gpulab::Hold hold; \
  runtime::was_called = true
#define ENTER \
  LOCK;       \
  if (runtime::state().sticky) return runtime::report(runtime::state().sticky)
#define CHECK(call) \
  if (cudaError_t error = (call)) return error
#define REQUIRE(condition) \
  if (!(condition)) return runtime::report(cudaErrorInvalidValue)
