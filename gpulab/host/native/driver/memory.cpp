// Allocating, freeing, copying and filling. A context owns what was allocated in it.
#include "driver.h"

using namespace driver;

namespace {
template <class Allocate>
CUresult allocate(void **out, size_t size, Allocate from_runtime) {
  BEGIN(IN_CONTEXT);
  if (!size) return refuse(CUDA_ERROR_INVALID_VALUE, "The driver does not allocate 0 bytes.");
  TRY(code(from_runtime()));
  if (*out) runtime::state().allocations[*out].context = current();
  return CUDA_SUCCESS;
}

CUresult fill(CUdeviceptr to, size_t pitch, uint32_t value, size_t size, size_t width, size_t height, CUstream stream,
              bool is_async) {
  BEGIN(ON_STREAM(stream));
  if (to % size || (height > 1 && pitch % size))
    return refuse(CUDA_ERROR_INVALID_VALUE, "This fill's address and pitch must be multiples of its element's size.");
  std::string pattern(reinterpret_cast<char *>(&value), size);
  TRY(code(runtime::state().sticky));
  runtime::Wait wait = is_async ? runtime::Wait::cuda_async : runtime::Wait::cuda_sync;
  width *= size;
  return code(
      runtime::submit(stream, runtime::filling(pointer(to), height > 1 ? pitch : width, pattern, width, height, wait)));
}
}  // namespace

// A copy in one line, and its twin that takes a stream.
#define COPY(name, To, From, kind)                                                                     \
  FORWARD(cuMemcpy##name##_v2(To to, From from, size_t size), IN_CONTEXT,                              \
          cudaMemcpy((void *)to, (void *)from, size, cudaMemcpy##kind))                                \
  FORWARD(cuMemcpy##name##Async_v2(To to, From from, size_t size, CUstream stream), ON_STREAM(stream), \
          cudaMemcpyAsync((void *)to, (void *)from, size, cudaMemcpy##kind, stream))
#define FILLS(bits, T)                                                                                  \
  CUresult cuMemsetD##bits##_v2(CUdeviceptr to, T value, size_t count) {                                \
    return fill(to, 0, value, sizeof value, count, 1, nullptr, false);                                  \
  }                                                                                                     \
  CUresult cuMemsetD##bits##Async(CUdeviceptr to, T value, size_t count, CUstream stream) {             \
    return fill(to, 0, value, sizeof value, count, 1, stream, true);                                    \
  }                                                                                                     \
  CUresult cuMemsetD2D##bits##_v2(CUdeviceptr to, size_t pitch, T value, size_t width, size_t height) { \
    return fill(to, pitch, value, sizeof value, width, height, nullptr, false);                         \
  }                                                                                                     \
  CUresult cuMemsetD2D##bits##Async(CUdeviceptr to, size_t pitch, T value, size_t width, size_t height, \
                                    CUstream stream) {                                                  \
    return fill(to, pitch, value, sizeof value, width, height, stream, true);                           \
  }

extern "C" {
CUresult cuMemAlloc(CUdeviceptr *out, size_t size) {
  return allocate(pointer(out), size, [=] { return cudaMalloc(pointer(out), size); });
}
CUresult cuMemAllocAsync(CUdeviceptr *out, size_t size, CUstream stream) {
  return allocate(pointer(out), size, [=] { return cudaMallocAsync(pointer(out), size, stream); });
}
CUresult cuMemAllocManaged(CUdeviceptr *out, size_t size, unsigned flags) {
  NEED(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
  return allocate(pointer(out), size, [=] { return cudaMallocManaged(pointer(out), size, flags); });
}
CUresult cuMemAllocPitch(CUdeviceptr *out, size_t *pitch, size_t width, size_t height, unsigned element) {
  NEED(element == 4 || element == 8 || element == 16);
  return allocate(pointer(out), width && height, [=] { return cudaMallocPitch(pointer(out), pitch, width, height); });
}
CUresult cuMemHostAlloc(void **out, size_t size, unsigned flags) {
  return allocate(out, 1, [=] { return cudaHostAlloc(out, size, flags); });
}
CUresult cuMemAllocHost(void **out, size_t size) { return cuMemHostAlloc(out, size, 0); }
FORWARD(cuMemFree(CUdeviceptr memory), INITIALIZED, cudaFree(pointer(memory)))
FORWARD(cuMemFreeAsync(CUdeviceptr memory, CUstream stream), ON_STREAM(stream), cudaFreeAsync(pointer(memory), stream))
FORWARD(cuMemFreeHost(void *memory), INITIALIZED, cudaFreeHost(memory))
FORWARD(cuMemGetInfo(size_t *free, size_t *total), IN_CONTEXT, cudaMemGetInfo(free, total))
FORWARD(cuMemHostRegister(void *memory, size_t size, unsigned flags), IN_CONTEXT, cudaHostRegister(memory, size, flags))
FORWARD(cuMemHostUnregister(void *memory), IN_CONTEXT, cudaHostUnregister(memory))
FORWARD(cuMemHostGetDevicePointer(CUdeviceptr *out, void *memory, unsigned flags), IN_CONTEXT,
        cudaHostGetDevicePointer(pointer(out), memory, flags))

CUresult cuMemGetAddressRange(CUdeviceptr *start, size_t *size, CUdeviceptr address) {
  BEGIN(IN_CONTEXT);
  gpulab::Place found = gpulab::find(pointer(address));
  if (found.kind == gpulab::Memory::host) return CUDA_ERROR_NOT_FOUND;
  if (start) *start = gpulab::word(found.start);
  if (size) *size = found.size;
  return CUDA_SUCCESS;
}
// Asking is how a program tells ordinary host memory from the rest, so that error is no finding.
CUresult cuPointerGetAttribute(void *out, CUpointer_attribute attribute, CUdeviceptr address) {
  BEGIN(INITIALIZED);
  cudaPointerAttributes known;
  TRY(code(cudaPointerGetAttributes(&known, pointer(address))));
  NEED(out && known.type != cudaMemoryTypeUnregistered);
  auto give = [out](auto value) { return std::memcpy(out, &value, sizeof value), CUDA_SUCCESS; };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return give(current());
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give(known.type == cudaMemoryTypeHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return give(known.devicePointer);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return known.hostPointer ? give(known.hostPointer) : CUDA_ERROR_INVALID_VALUE;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return give(unsigned(known.type == cudaMemoryTypeManaged));
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return give(0);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return give(gpulab::find(pointer(address)).start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return give(gpulab::find(pointer(address)).size);
    default: return refuse(CUDA_ERROR_NOT_SUPPORTED, "The simulator does not know this attribute of a pointer.");
  }
}
#if CUDA_VERSION >= 13000  // before which the runtime's calls take a device's number
FORWARD(cuMemPrefetchAsync_v2(CUdeviceptr memory, size_t size, CUmemLocation to, unsigned flags, CUstream stream),
        ON_STREAM(stream),
        cudaMemPrefetchAsync(pointer(memory), size, {cudaMemLocationType(to.type), to.id}, flags, stream))
FORWARD(cuMemAdvise_v2(CUdeviceptr memory, size_t size, CUmem_advise advice, CUmemLocation at), IN_CONTEXT,
        cudaMemAdvise(pointer(memory), size, cudaMemoryAdvise(advice), {cudaMemLocationType(at.type), at.id}))
#endif

COPY(HtoD, CUdeviceptr, const void *, HostToDevice)
COPY(DtoH, void *, CUdeviceptr, DeviceToHost)
COPY(DtoD, CUdeviceptr, CUdeviceptr, DeviceToDevice)
FORWARD(cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size), IN_CONTEXT,
        cudaMemcpy(pointer(to), pointer(from), size, cudaMemcpyDefault))
FORWARD(cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream), ON_STREAM(stream),
        cudaMemcpyAsync(pointer(to), pointer(from), size, cudaMemcpyDefault, stream))
FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned)
}
