// How a library's stand-in does its work: in the program's own process, on copies of the device's memory.
#pragma once
#include "cuda/runtime.h"

// Weak, since under `gpulab exec` a program is linked against NVIDIA's runtime, and only then loads ours.
namespace runtime {
__attribute__((weak)) cudaError_t submit(cudaStream_t stream, Work work);
__attribute__((weak)) cudaError_t forbid_in_capture(const char *call);
}  // namespace runtime

namespace library {
struct BadOperand {
  std::string why;
};

// `height` rows of `width` bytes on the device. Only the work that is given to `call` can read or write them.
struct Rows {
  const char *name;
  const void *address;
  size_t pitch, width, height;

  size_t size() const { return width * height; }
  std::vector<char> read() const {
    check("reads");
    std::vector<char> bytes(size());
    if (size()) done(gpulab::copy_rows(bytes.data(), width, address, pitch, width, height));
    return bytes;
  }
  void write(const void *bytes) const {
    check("writes");
    if (size()) done(gpulab::copy_rows(const_cast<void *>(address), pitch, bytes, width, width, height));
  }
  void check(const std::string &verb) const {
    if (!size()) return;
    gpulab::Place place = gpulab::find(address);
    if (place.kind == gpulab::Memory::host)
      throw BadOperand{verb + " " + name +
                       ", which is not in device memory. Allocate it with cudaMalloc, and copy the data there."};
    size_t room = place.start + place.size - static_cast<const char *>(address), needed = (height - 1) * pitch + width;
    if (needed > room)
      throw BadOperand{verb + " " + std::to_string(needed) + " bytes of " + name + ", but its allocation has " +
                       std::to_string(room) + " from there. Check the sizes and the steps that the call is given."};
  }

 private:
  void done(gpulab::Status status) const {
    if (status != gpulab::Status::ok) throw BadOperand{};  // the server has said why
  }
};

// Puts the work in the stream as one operation, or in the graph that it is capturing, so the work must own all that it
// uses. False if it failed, which has then been explained.
inline bool call(const char *name, cudaStream_t stream, std::function<void()> work, bool host_waits = false,
                 uint64_t flops = 0) {
  LOCK;
  if (runtime::state().sticky || (host_waits && runtime::forbid_in_capture(name))) return false;
  return cudaSuccess == runtime::submit(stream, [=](gpulab::On on) {
           on.wait = host_waits ? gpulab::Wait::yes : gpulab::Wait::no;
           try {
             gpulab::Library operation(name, on, flops);
             work();
           } catch (const BadOperand &bad) {
             if (!bad.why.empty()) gpulab::explain(gpulab::Finding::invalid_call, name + (" " + bad.why), true);
             return cudaErrorInvalidValue;
           }
           return host_waits ? runtime::synchronize() : cudaSuccess;
         });
}
}  // namespace library
