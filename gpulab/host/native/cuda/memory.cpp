// Allocating, freeing, copying and filling. The server checks the pointers and explains what it refuses.
#include "runtime.h"

using namespace runtime;

namespace {
cudaError_t obtain(void **out, size_t size, Memory kind, size_t pitch = 0, size_t width = 0, bool in_stream = false) {
  ENTER;
  if (!out) return refuse(cudaErrorInvalidValue, "This allocation needs the address of your pointer: write &pointer.");
  if (!in_stream) CHECK(forbid_in_capture("Allocating memory"));
  if (!size) return *out = nullptr, cudaSuccess;
  Status status = gpulab::allocate(out, size, kind, pitch, width);
  if (status == Status::ok) state().allocations[*out] = {kind};
  return report(status);
}
cudaError_t drop(void *pointer, gpulab::Freed when, Memory kind, const On &on = {}) {
  Status status = gpulab::release(pointer, when, kind, on);
  if (status == Status::ok) state().allocations.erase(pointer);
  return report(status);
}
cudaError_t give_back(void *pointer, Memory kind) {
  ENTER;
  if (!pointer) return cudaSuccess;
  CHECK(forbid_in_capture("Freeing memory"));
  CHECK(synchronize());
  return drop(pointer, gpulab::Freed::after_all, kind);
}
cudaError_t locate(char **address, const void *symbol, size_t offset, size_t size) {
  Variable *v = variable(symbol);
  if (!v)
    return refuse(cudaErrorInvalidSymbol,
                  "This is not a __device__ or __constant__ variable. Pass the variable itself, with no & or quotes.");
  if (offset > v->size || size > v->size - offset)
    return refuse(cudaErrorInvalidValue, "This copy of " + std::to_string(size) + " bytes at offset " +
                                             std::to_string(offset) + " goes past the end of a variable of " +
                                             std::to_string(v->size) + " bytes, so nothing was copied.");
  *address = v->address + offset;
  return cudaSuccess;
}
char *slice(cudaPitchedPtr volume, cudaPos corner, size_t z) {
  return static_cast<char *>(volume.ptr) + ((corner.z + z) * volume.ysize + corner.y) * volume.pitch + corner.x;
}
cudaError_t hint(const void *pointer, size_t size, cudaMemLocation place) {
  ENTER;
  if (place.type == cudaMemLocationTypeDevice && place.id != 0) return report(cudaErrorInvalidDevice);
  gpulab::Place found = gpulab::find(pointer);
  if (found.kind == Memory::managed && size <= size_t(found.start + found.size - static_cast<const char *>(pointer)))
    return cudaSuccess;
  return refuse(cudaErrorInvalidValue,
                "Prefetching and advice are for a range inside one allocation of cudaMallocManaged.");
}
// `wait` tells a call that is named Async from one that is not.
cudaError_t copy(cudaMemcpy3DParms p, cudaStream_t stream, Wait wait) {
  ENTER;
  if (wait == Wait::cuda_sync) CHECK(synchronize());
  if (unsigned(p.kind) > cudaMemcpyDefault)
    return refuse(cudaErrorInvalidMemcpyDirection, "This copy's direction is not a cudaMemcpyKind.");
  CHECK(without_arrays(&p));
  if (p.extent.width > p.dstPtr.pitch || p.extent.width > p.srcPtr.pitch)
    return refuse(cudaErrorInvalidPitchValue, "This copy's width is more than a pitch. All three count bytes.");
  return submit(stream, copying(p, wait));
}
cudaError_t fill(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream, Wait wait) {
  ENTER;
  if (extent.height == to.ysize) extent.height *= extent.depth, extent.depth = 1;
  for (size_t z = extent.depth; z--;)
    CHECK(submit(stream, filling(slice(to, {}, z), to.pitch, {char(value)}, extent.width, extent.height, wait)));
  return cudaSuccess;
}
cudaError_t copy_to_symbol(const void *symbol, const void *from, size_t size, size_t offset, cudaMemcpyKind kind,
                           cudaStream_t stream, Wait wait) {
  ENTER;
  char *to;
  CHECK(locate(&to, symbol, offset, size));
  if (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyHostToHost)
    return refuse(cudaErrorInvalidMemcpyDirection,
                  "A copy to a symbol goes to the device, but this one says to the host.");
  return copy(rows(to, size, from, size, size, 1, kind), stream, wait);
}
cudaError_t copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                             cudaStream_t stream, Wait wait) {
  ENTER;
  char *from;
  CHECK(locate(&from, symbol, offset, size));
  if (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyHostToHost)
    return refuse(cudaErrorInvalidMemcpyDirection,
                  "A copy from a symbol comes from the device, but this one says from the host.");
  return copy(rows(to, size, from, size, size, 1, kind), stream, wait);
}
}  // namespace

cudaMemcpy3DParms runtime::rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  cudaMemcpy3DParms p = {};
  p.dstPtr = {to, to_pitch, width, height}, p.srcPtr = {const_cast<void *>(from), from_pitch, width, height};
  p.extent = {width, height, 1}, p.kind = kind;
  return p;
}

// The last slice goes first, so that a copy past an allocation's end is refused before any of it is done.
Work runtime::copying(const cudaMemcpy3DParms &asked, Wait wait) {
  cudaMemcpy3DParms p = asked;
  if (p.extent.height == p.dstPtr.ysize && p.extent.height == p.srcPtr.ysize)  // the slices are all one run of rows
    p.extent.height *= p.extent.depth, p.extent.depth = 1;
  bool is_pinned = (is_registered(p.dstPtr.ptr) && gpulab::is_simulated(p.srcPtr.ptr)) ||
                   (is_registered(p.srcPtr.ptr) && gpulab::is_simulated(p.dstPtr.ptr));
  return [=](On on) {
    on.wait = is_pinned && wait == Wait::cuda_async ? Wait::no : wait;
    for (size_t z = p.extent.depth; z--; on.after = {gpulab::last_operation()})
      CHECK(report(gpulab::copy_rows(slice(p.dstPtr, p.dstPos, z), p.dstPtr.pitch, slice(p.srcPtr, p.srcPos, z),
                                     p.srcPtr.pitch, p.extent.width, p.extent.height, Direction(p.kind), on)));
    return cudaSuccess;
  };
}

Work runtime::filling(void *to, size_t pitch, std::string pattern, size_t width, size_t height, Wait wait) {
  if (is_registered(to)) to = mirror_of(to);
  return [=](On on) { return on.wait = wait, report(gpulab::fill_rows(to, pitch, pattern, width, height, on)); };
}

extern "C" {
cudaError_t cudaMalloc(void **out, size_t size) { return obtain(out, size, Memory::device); }
// A graph's allocation is made as it is captured, and kept for each launch.
cudaError_t cudaMallocAsync(void **out, size_t size, cudaStream_t) { return obtain(out, size, Memory::device, 0, 0, true); }
cudaError_t cudaMallocFromPoolAsync(void **out, size_t size, cudaMemPool_t, cudaStream_t stream) {
  return cudaMallocAsync(out, size, stream);
}
cudaError_t cudaMallocManaged(void **out, size_t size, unsigned) { return obtain(out, size, Memory::managed); }
cudaError_t cudaMallocHost(void **out, size_t size) { return obtain(out, size, Memory::pinned); }
cudaError_t cudaHostAlloc(void **out, size_t size, unsigned) { return cudaMallocHost(out, size); }
cudaError_t cudaMallocPitch(void **out, size_t *pitch, size_t width, size_t height) {
  CHECK(give(pitch, (width + 511) / 512 * 512));
  size_t size;
  if (*pitch < width || __builtin_mul_overflow(*pitch, height, &size)) return report(cudaErrorMemoryAllocation);
  return obtain(out, size, Memory::device, *pitch, width);
}
cudaError_t cudaMalloc3D(cudaPitchedPtr *out, cudaExtent extent) {
  REQUIRE(out);
  size_t rows;
  if (__builtin_mul_overflow(extent.height, extent.depth, &rows)) return report(cudaErrorMemoryAllocation);
  out->xsize = extent.width, out->ysize = extent.height;
  return cudaMallocPitch(&out->ptr, &out->pitch, extent.width, rows);
}
cudaError_t cudaFree(void *pointer) { return give_back(pointer, Memory::device); }
cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) {
  ENTER;
  cudaStreamCaptureStatus capture;
  CHECK(cudaStreamIsCapturing(stream, &capture));
  if (!pointer || capture) return cudaSuccess;
  return submit(stream, [=](const On &on) { return drop(pointer, gpulab::Freed::in_queue, Memory::device, on); });
}
cudaError_t cudaFreeHost(void *pointer) { return give_back(pointer, Memory::pinned); }
// A pool only keeps freed memory at hand, so its settings change no result.
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *out, int device) {
  static char pool;
  CHECK(give(out, reinterpret_cast<cudaMemPool_t>(&pool)));
  return check_device(device);
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *out, int device) { return cudaDeviceGetDefaultMemPool(out, device); }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr, void *value) {
  REQUIRE(pool && value);
  return cudaSuccess;
}
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t) {
  REQUIRE(pool);
  return cudaSuccess;
}
cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
  ENTER;
  if (free) *free = figure("free_memory_bytes");
  if (total) *total = figure("memory_bytes");
  return cudaSuccess;
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
  ENTER;
  REQUIRE(attributes);
  constexpr cudaMemoryType types[] = {cudaMemoryTypeUnregistered, cudaMemoryTypeDevice, cudaMemoryTypeManaged,
                                      cudaMemoryTypeHost};
  Memory kind = is_registered(pointer) ? Memory::pinned : gpulab::find(pointer).kind;
  *attributes = {};
  attributes->type = types[int(kind)];
  attributes->device = kind == Memory::host ? cudaInvalidDeviceId : 0;
  if (kind != Memory::host) attributes->devicePointer = mirror_of(pointer) ?: const_cast<void *>(pointer);
  if (kind != Memory::device) attributes->hostPointer = const_cast<void *>(pointer);
  return cudaSuccess;
}

// Each of these comes as `name`, in the default stream, and as `nameAsync`.
#define BOTH(name, parameters, function, ...)                                                    \
  cudaError_t name parameters { return function(__VA_ARGS__, nullptr, Wait::cuda_sync); }        \
  cudaError_t name##Async WITH_STREAM parameters { return function(__VA_ARGS__, stream, Wait::cuda_async); }
#define WITH_STREAM(...) (__VA_ARGS__, cudaStream_t stream)
BOTH(cudaMemcpy, (void *to, const void *from, size_t size, cudaMemcpyKind kind), copy,
     rows(to, size, from, size, size, 1, kind))
BOTH(cudaMemcpy2D,
     (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind),
     copy, rows(to, to_pitch, from, from_pitch, width, height, kind))
BOTH(cudaMemcpy3D, (const cudaMemcpy3DParms *p), !p ? report(cudaErrorInvalidValue) : copy, *p)
BOTH(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t size),
     check_device(to_device ?: from_device) ?: copy, rows(to, size, from, size, size, 1, cudaMemcpyDeviceToDevice))
BOTH(cudaMemcpyToSymbol, (const void *symbol, const void *from, size_t size, size_t offset, cudaMemcpyKind kind),
     copy_to_symbol, symbol, from, size, offset, kind)
BOTH(cudaMemcpyFromSymbol, (void *to, const void *symbol, size_t size, size_t offset, cudaMemcpyKind kind),
     copy_from_symbol, to, symbol, size, offset, kind)
BOTH(cudaMemset, (void *to, int value, size_t size), fill, {to, size, size, 1}, value, {size, 1, 1})
BOTH(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height), fill, {to, pitch, width, height},
     value, {width, height, 1})
BOTH(cudaMemset3D, (cudaPitchedPtr to, int value, cudaExtent extent), fill, to, value, extent)

cudaError_t cudaGetSymbolAddress(void **out, const void *symbol) {
  ENTER;
  return locate(reinterpret_cast<char **>(out), symbol, 0, 0);
}
cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
  ENTER;
  char *address;
  CHECK(locate(&address, symbol, 0, 0));
  return give(size, variable(symbol)->size);
}

cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, cudaMemLocation place, unsigned, cudaStream_t) {
  return hint(pointer, size, place);
}
cudaError_t cudaMemAdvise(const void *pointer, size_t size, cudaMemoryAdvise, cudaMemLocation place) {
  return hint(pointer, size, place);
}
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void *pointer, size_t size, unsigned) {
  return hint(pointer, size, {});
}
}
