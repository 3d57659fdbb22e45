// What the parts of gpulab's libcuda share. It is a layer over the runtime library in ../cuda, so the two have one set
// of allocations, streams and events, and every check of the one serves the other. It adds contexts and modules.
// dialects/cuda/driver/calls.py answers its own requests.
#pragma once
#include <cuda.h>

#include <optional>
#include <utility>

#include "../cuda/runtime.h"

struct CUctx_st {
  unsigned flags = 0;
  int users = 1;  // none once it is destroyed. Contexts, modules and functions are kept, so a late use is an error.
};

namespace driver {
// A runtime such as .NET's knows its own lines and types, which the stack does not show.
struct Observer {
  void (*locate)(char *file, int room, int *line) = nullptr;
  char *(*describe)(const char *ptx) = nullptr;
};
inline Observer observer;

// Lives as long as one call. It holds the lock, and keeps the call from showing in the runtime's own state.
class Call {
 public:
  Call();
  ~Call();

 private:
  gpulab::Hold hold;
  cudaError_t last_error = runtime::last_error;
  std::optional<gpulab::detail::From> place;
};

CUresult check_initialized();
CUresult check_context();
CUcontext current();
inline CUresult check_device(CUdevice device) {
  CUresult error = check_initialized();
  return error ? error : CUresult(runtime::check_device(device));
}
// A stream of the program's own brings its context with it.
inline CUresult check_stream(CUstream stream) {
  return gpulab::word(stream) > gpulab::word(CU_STREAM_PER_THREAD) ? check_initialized() : check_context();
}

// The two APIs number their errors alike, but for those that only the runtime has.
inline CUresult code(cudaError_t error) {
  if (error == cudaErrorInvalidDeviceFunction) return CUDA_ERROR_INVALID_HANDLE;
  return error > cudaErrorCudartUnloading && error < cudaErrorNoDevice ? CUDA_ERROR_INVALID_VALUE : CUresult(error);
}
inline CUresult refuse(CUresult error, const std::string &why) {
  return CUresult(runtime::refuse(cudaError_t(error), why));
}
inline void *pointer(CUdeviceptr address) { return reinterpret_cast<void *>(address); }
inline void **pointer(CUdeviceptr *address) { return reinterpret_cast<void **>(address); }
}  // namespace driver

#define TRY(result) \
  if (CUresult error = (result)) return error
#define NEED(condition) \
  if (!(condition)) return CUDA_ERROR_INVALID_VALUE
// Each call begins with this, and says what it needs: INITIALIZED, IN_CONTEXT, ON_DEVICE(device) or ON_STREAM(stream).
#define BEGIN(check) \
  driver::Call call; \
  TRY(check)
#define INITIALIZED driver::check_initialized()
#define IN_CONTEXT driver::check_context()
#define ON_DEVICE(device) driver::check_device(device)
#define ON_STREAM(stream) driver::check_stream(stream)
// A call that is one of the runtime's under another name.
#define FORWARD(signature, check, ...) \
  CUresult signature {                 \
    BEGIN(check);                      \
    return driver::code(__VA_ARGS__);  \
  }
// Stores a value through a call's result pointer.
#define ANSWER(signature, check, out, ...) \
  CUresult signature {                     \
    BEGIN(check);                          \
    NEED(out);                             \
    *out = __VA_ARGS__;                    \
    return CUDA_SUCCESS;                   \
  }
// An older or a newer symbol for the same function. cuda.h has macros of these names, hence the strings.
#define ALIAS(name, target) asm(".globl " #name "\n.type " #name ", %function\n.set " #name ", " #target)
