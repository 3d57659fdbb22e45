// The one device and its properties, which are the simulator's, and the error calls.
#include "runtime.h"

using namespace runtime;

namespace {
size_t limits[] = {1024, 1 << 20, 8 << 20};  // of the stack, printf and malloc: remembered, but not enforced

// Hints that change nothing here. They are kept for the program to read back.
struct Hints {
  unsigned flags = cudaDeviceScheduleAuto;
  cudaFuncCache cache = cudaFuncCachePreferNone;
} hints;

// Fills in the properties, and returns them as attributes. Any other attribute is 0, which means an absent feature.
std::map<cudaDeviceAttr, int> fill_in(cudaDeviceProp &p) {
  std::map<cudaDeviceAttr, int> attributes{{cudaDevAttrGpuOverlap, 1}};  // the first three are attributes only
  attributes[cudaDevAttrClockRate] = figure("clock_hz") / 1000;
  attributes[cudaDevAttrMemoryClockRate] = figure("memory_clock_hz") / 1000;
  auto set = [&](cudaDeviceAttr which, auto &field, int value) { field = attributes[which] = value; };
  set(cudaDevAttrMaxThreadsPerBlock, p.maxThreadsPerBlock, figure("max_threads_per_block"));
  set(cudaDevAttrMaxBlockDimX, p.maxThreadsDim[0], figure("max_block", 0));
  set(cudaDevAttrMaxBlockDimY, p.maxThreadsDim[1], figure("max_block", 1));
  set(cudaDevAttrMaxBlockDimZ, p.maxThreadsDim[2], figure("max_block", 2));
  set(cudaDevAttrMaxGridDimX, p.maxGridSize[0], figure("max_grid", 0));
  set(cudaDevAttrMaxGridDimY, p.maxGridSize[1], figure("max_grid", 1));
  set(cudaDevAttrMaxGridDimZ, p.maxGridSize[2], figure("max_grid", 2));
  set(cudaDevAttrComputeCapabilityMajor, p.major, figure("compute_capability", 0));
  set(cudaDevAttrComputeCapabilityMinor, p.minor, figure("compute_capability", 1));
  set(cudaDevAttrMaxSharedMemoryPerBlock, p.sharedMemPerBlock, figure("max_shared_per_block"));
  set(cudaDevAttrMaxSharedMemoryPerBlockOptin, p.sharedMemPerBlockOptin, figure("max_shared_per_block_optin"));
  set(cudaDevAttrMaxSharedMemoryPerMultiprocessor, p.sharedMemPerMultiprocessor, figure("shared_per_multiprocessor"));
  set(cudaDevAttrReservedSharedMemoryPerBlock, p.reservedSharedMemPerBlock, figure("reserved_shared_per_block"));
  set(cudaDevAttrTotalConstantMemory, p.totalConstMem, figure("constant_memory_bytes"));
  set(cudaDevAttrWarpSize, p.warpSize, figure("warp_size"));
  set(cudaDevAttrMaxRegistersPerBlock, p.regsPerBlock, figure("max_registers_per_block"));
  set(cudaDevAttrMaxRegistersPerMultiprocessor, p.regsPerMultiprocessor, figure("registers_per_multiprocessor"));
  set(cudaDevAttrMultiProcessorCount, p.multiProcessorCount, figure("multiprocessors"));
  set(cudaDevAttrMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor, figure("max_threads_per_multiprocessor"));
  set(cudaDevAttrMaxBlocksPerMultiprocessor, p.maxBlocksPerMultiProcessor, figure("max_blocks_per_multiprocessor"));
  set(cudaDevAttrGlobalMemoryBusWidth, p.memoryBusWidth, figure("memory_bus_bits"));
  set(cudaDevAttrL2CacheSize, p.l2CacheSize, figure("l2_cache_bytes"));
  // What this library itself decides.
  set(cudaDevAttrManagedMemory, p.managedMemory, 1);
  set(cudaDevAttrConcurrentManagedAccess, p.concurrentManagedAccess, 1);
  set(cudaDevAttrUnifiedAddressing, p.unifiedAddressing, 1);
  set(cudaDevAttrCanMapHostMemory, p.canMapHostMemory, 1);
  set(cudaDevAttrHostRegisterSupported, p.hostRegisterSupported, 1);
  set(cudaDevAttrMemoryPoolsSupported, p.memoryPoolsSupported, 1);
  set(cudaDevAttrCooperativeLaunch, p.cooperativeLaunch, 1);
  set(cudaDevAttrConcurrentKernels, p.concurrentKernels, 1);
  set(cudaDevAttrAsyncEngineCount, p.asyncEngineCount, 1);
  set(cudaDevAttrMaxPitch, p.memPitch, INT32_MAX);
  set(cudaDevAttrTextureAlignment, p.textureAlignment, 512);
  set(cudaDevAttrTexturePitchAlignment, p.texturePitchAlignment, 32);
  set(cudaDevAttrMaxTexture1DWidth, p.maxTexture1D, 131072);
  set(cudaDevAttrMaxTexture2DWidth, p.maxTexture2D[0], 131072);
  set(cudaDevAttrMaxTexture2DHeight, p.maxTexture2D[1], 65536);
  set(cudaDevAttrMaxTexture3DWidth, p.maxTexture3D[0], 16384);
  set(cudaDevAttrMaxTexture3DHeight, p.maxTexture3D[1], 16384);
  set(cudaDevAttrMaxTexture3DDepth, p.maxTexture3D[2], 16384);
  return attributes;
}

#define RUNTIMES(error, text) {error, #error, text}
#define SHARED(error, drivers, text) {error, #error, text, "CUDA_ERROR_" #drivers}
constexpr ErrorWords error_words[] = {
    {cudaSuccess, "cudaSuccess", "no error", "CUDA_SUCCESS"},
    SHARED(cudaErrorInvalidValue, INVALID_VALUE, "invalid argument"),
    SHARED(cudaErrorMemoryAllocation, OUT_OF_MEMORY, "out of memory"),
    SHARED(cudaErrorInitializationError, NOT_INITIALIZED, "initialization error"),
    SHARED(cudaErrorCudartUnloading, DEINITIALIZED, "driver shutting down"),
    SHARED(cudaErrorDevicesUnavailable, DEVICE_UNAVAILABLE, "CUDA-capable device(s) is/are busy or unavailable"),
    SHARED(cudaErrorNoDevice, NO_DEVICE, "no CUDA-capable device is detected"),
    SHARED(cudaErrorInvalidDevice, INVALID_DEVICE, "invalid device ordinal"),
    SHARED(cudaErrorInvalidKernelImage, INVALID_IMAGE, "device kernel image is invalid"),
    SHARED(cudaErrorDeviceUninitialized, INVALID_CONTEXT, "invalid device context"),
    SHARED(cudaErrorNoKernelImageForDevice, NO_BINARY_FOR_GPU,
           "no kernel image is available for execution on the device"),
    SHARED(cudaErrorInvalidPtx, INVALID_PTX, "a PTX JIT compilation failed"),
    SHARED(cudaErrorUnsupportedPtxVersion, UNSUPPORTED_PTX_VERSION,
           "the provided PTX was compiled with an unsupported toolchain."),
    SHARED(cudaErrorFileNotFound, FILE_NOT_FOUND, "file not found"),
    SHARED(cudaErrorInvalidResourceHandle, INVALID_HANDLE, "invalid resource handle"),
    SHARED(cudaErrorIllegalState, ILLEGAL_STATE, "the operation cannot be performed in the present state"),
    SHARED(cudaErrorSymbolNotFound, NOT_FOUND, "named symbol not found"),
    SHARED(cudaErrorNotReady, NOT_READY, "device not ready"),
    SHARED(cudaErrorIllegalAddress, ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    SHARED(cudaErrorLaunchOutOfResources, LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"),
    SHARED(cudaErrorContextIsDestroyed, CONTEXT_IS_DESTROYED, "context is destroyed"),
    SHARED(cudaErrorAssert, ASSERT, "device-side assert triggered"),
    SHARED(cudaErrorHostMemoryAlreadyRegistered, HOST_MEMORY_ALREADY_REGISTERED,
           "part or all of the requested memory range is already mapped"),
    SHARED(cudaErrorHostMemoryNotRegistered, HOST_MEMORY_NOT_REGISTERED,
           "pointer does not correspond to a registered memory region"),
    SHARED(cudaErrorMisalignedAddress, MISALIGNED_ADDRESS, "misaligned address"),
    SHARED(cudaErrorLaunchFailure, LAUNCH_FAILED, "unspecified launch failure"),
    SHARED(cudaErrorCooperativeLaunchTooLarge, COOPERATIVE_LAUNCH_TOO_LARGE, "too many blocks in cooperative launch"),
    SHARED(cudaErrorNotSupported, NOT_SUPPORTED, "operation not supported"),
    SHARED(cudaErrorStreamCaptureUnsupported, STREAM_CAPTURE_UNSUPPORTED,
           "operation not permitted when stream is capturing"),
    SHARED(cudaErrorStreamCaptureInvalidated, STREAM_CAPTURE_INVALIDATED,
           "operation failed due to a previous error during capture"),
    SHARED(cudaErrorStreamCaptureUnmatched, STREAM_CAPTURE_UNMATCHED, "the capture was not initiated in this stream"),
    SHARED(cudaErrorStreamCaptureUnjoined, STREAM_CAPTURE_UNJOINED, "capturing stream has unjoined work"),
    SHARED(cudaErrorStreamCaptureIsolation, STREAM_CAPTURE_ISOLATION,
           "dependency created on uncaptured work in another stream"),
    SHARED(cudaErrorStreamCaptureImplicit, STREAM_CAPTURE_IMPLICIT,
           "operation would make the legacy stream depend on a capturing blocking stream"),
    SHARED(cudaErrorCapturedEvent, CAPTURED_EVENT,
           "operation not permitted on an event last recorded in a capturing stream"),
    SHARED(cudaErrorGraphExecUpdateFailure, GRAPH_EXEC_UPDATE_FAILURE,
           "the graph update was not performed because it included changes which violated constraints specific to "
           "instantiated graph update"),
    SHARED(cudaErrorUnknown, UNKNOWN, "unknown error"),
    RUNTIMES(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    RUNTIMES(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    RUNTIMES(cudaErrorInvalidSymbol, "invalid device symbol"),
    RUNTIMES(cudaErrorInvalidDevicePointer, "invalid device pointer"),
    RUNTIMES(cudaErrorInvalidChannelDescriptor, "invalid channel descriptor"),
    RUNTIMES(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    RUNTIMES(cudaErrorMissingConfiguration, "__global__ function call is not configured"),
    RUNTIMES(cudaErrorInvalidDeviceFunction, "invalid device function"),
};
}  // namespace

ErrorWords runtime::words_for(cudaError_t error) {
  for (const ErrorWords &known : error_words)
    if (known.error == error) return known;
  return {error, "unrecognized error code", "unrecognized error code"};
}

extern "C" {
const char *cudaGetErrorName(cudaError_t error) { return words_for(error).name; }
const char *cudaGetErrorString(cudaError_t error) { return words_for(error).text; }
cudaError_t cudaPeekAtLastError() {
  LOCK;
  state().unchecked_launch = false;
  return last_error;
}
cudaError_t cudaGetLastError() {
  cudaError_t error = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return error;
}

cudaError_t cudaGetDeviceCount(int *count) { return give(count, 1); }
cudaError_t cudaGetDevice(int *device) { return give(device, 0); }
cudaError_t cudaChooseDevice(int *device, const cudaDeviceProp *) { return cudaGetDevice(device); }
cudaError_t cudaSetDevice(int device) {
  LOCK;
  return check_device(device);
}
// Programs for several GPUs make these calls for each pair. With one device there is no peer.
cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
  CHECK(give(can, 0));
  return check_device(device ? device : peer);
}
cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) {
  return refuse(cudaErrorInvalidDevice, "The simulator is one device, so it has no peer.");
}
cudaError_t cudaDeviceDisablePeerAccess(int peer) { return cudaDeviceEnablePeerAccess(peer, 0); }
cudaError_t cudaSetDeviceFlags(unsigned flags) {
  LOCK;
  hints.flags = flags;
  return cudaSuccess;
}
cudaError_t cudaGetDeviceFlags(unsigned *flags) {
  LOCK;
  return give(flags, hints.flags | cudaDeviceMapHost);  // the runtime always has this one
}
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache cache) {
  LOCK;
  hints.cache = cache;
  return cudaSuccess;
}
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *cache) {
  LOCK;
  return give(cache, hints.cache);
}
// Banks have been four bytes wide, whatever a program asks for, since Maxwell.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return cudaSuccess; }
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig *config) {
  return give(config, cudaSharedMemBankSizeFourByte);
}
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t size) {
  if (limit <= cudaLimitMallocHeapSize) limits[limit] = size;
  return cudaSuccess;
}
cudaError_t cudaDeviceGetLimit(size_t *size, cudaLimit limit) {
  REQUIRE(limit <= cudaLimitMallocHeapSize);
  return give(size, limits[limit]);
}
cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }
cudaError_t cudaRuntimeGetVersion(int *version) { return give(version, CUDART_VERSION); }
cudaError_t cudaDriverGetVersion(int *version) { return cudaRuntimeGetVersion(version); }
cudaError_t cudaDeviceReset() {
  LOCK;
  State &s = state();
  gpulab::reset();
  synchronize();
  forget_streams_and_events();
  while (!s.registered.empty()) forget_registered(s.registered.begin()->first);
  for (auto [pointer, _] : s.allocations) gpulab::release(pointer);
  s.allocations.clear(), s.arrays.clear();
  hints = {};
  // A process that has faulted cannot have the GPU again.
  last_error = cudaSuccess, s.fault = s.sticky = s.sticky ? cudaErrorDevicesUnavailable : cudaSuccess;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr which, int device) {
  REQUIRE(value && which > 0 && which < cudaDevAttrMax);
  CHECK(check_device(device));
  cudaDeviceProp properties;
  *value = fill_in(properties)[which];
  return cudaSuccess;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *p, int device) {
  REQUIRE(p);
  CHECK(check_device(device));
  *p = {};
  gpulab::device_name().copy(p->name, sizeof p->name - 1);
  p->totalGlobalMem = figure("memory_bytes");
  fill_in(*p);
  return cudaSuccess;
}
}
