// With `--default-stream per-thread`, a program calls these names, in which stream 0 is the calling thread's own.
#include "streams.h"

namespace {
template <auto function>
struct PerThread;
template <class... Parameters, cudaError_t (*function)(Parameters...)>
struct PerThread<function> {
  static cudaError_t call(Parameters... arguments) {
    bool before = std::exchange(runtime::has_own_default_stream, true);
    cudaError_t error = function(arguments...);
    return runtime::has_own_default_stream = before, error;
  }
};
}  // namespace

// The loader asks for the address of each, so its parameters need not be written out again.
#define PER_THREAD(name, suffix)                                                                 \
  static void *find_##name() { return reinterpret_cast<void *>(PerThread<::name>::call); }       \
  void name##_##suffix() __attribute__((ifunc("find_" #name)));
#define QUEUED(name) PER_THREAD(name, ptsz)
#define BOTH_WAYS(name) PER_THREAD(name, ptds) QUEUED(name##Async)

extern "C" {
BOTH_WAYS(cudaMemcpy) BOTH_WAYS(cudaMemcpy2D) BOTH_WAYS(cudaMemcpy3D)
BOTH_WAYS(cudaMemcpyToSymbol) BOTH_WAYS(cudaMemcpyFromSymbol)
BOTH_WAYS(cudaMemcpy2DToArray) BOTH_WAYS(cudaMemcpy2DFromArray)
PER_THREAD(cudaMemcpyToArray, ptds) PER_THREAD(cudaMemcpyFromArray, ptds)
BOTH_WAYS(cudaMemset) BOTH_WAYS(cudaMemset2D) BOTH_WAYS(cudaMemset3D)
QUEUED(__cudaLaunchKernel) QUEUED(cudaLaunchKernel) QUEUED(cudaLaunchKernelExC) QUEUED(cudaLaunchCooperativeKernel)
QUEUED(cudaLaunchHostFunc) QUEUED(cudaStreamAddCallback) QUEUED(cudaGraphLaunch) QUEUED(cudaGraphUpload)
QUEUED(cudaMallocAsync) QUEUED(cudaFreeAsync) QUEUED(cudaMemPrefetchAsync) QUEUED(cudaStreamAttachMemAsync)
QUEUED(cudaEventRecord) QUEUED(cudaEventRecordWithFlags) QUEUED(cudaStreamWaitEvent)
QUEUED(cudaStreamQuery) QUEUED(cudaStreamSynchronize) QUEUED(cudaStreamGetFlags) QUEUED(cudaStreamGetPriority)
QUEUED(cudaStreamBeginCapture) QUEUED(cudaStreamEndCapture) QUEUED(cudaStreamIsCapturing)
QUEUED(cudaStreamSetAttribute) QUEUED(cudaMallocFromPoolAsync)
}
