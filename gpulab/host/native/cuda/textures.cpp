// CUDA arrays, and texture and surface objects. An array is device memory with packed rows.
#include "runtime.h"

using namespace runtime;

struct cudaArray {
  char *memory;
  cudaChannelFormatDesc format;
  size_t width, height, pitch, depth = 0;  // a size that it does not have is 0
  unsigned flags = 0;
};

namespace {
size_t channels(cudaChannelFormatDesc f) { return !!f.x + !!f.y + !!f.z + !!f.w; }
size_t texel_bytes(cudaChannelFormatDesc f) { return (f.x + f.y + f.z + f.w) / 8; }
bool is_valid(cudaChannelFormatDesc f) {
  return (f.x == 8 || f.x == 16 || f.x == 32) && channels(f) != 3 && texel_bytes(f) * 8 == channels(f) * f.x &&
         f.f <= cudaChannelFormatKindFloat;
}
cudaError_t refuse_format() {
  return refuse(cudaErrorInvalidChannelDescriptor, "A texel has 1, 2 or 4 equal channels of 8, 16 or 32 bits.");
}
cudaError_t check_array(cudaArray_const_t array) {
  LOCK;
  if (state().arrays.count(array)) return cudaSuccess;
  return refuse(cudaErrorInvalidValue,
                "This CUDA array was never made, or was already freed. Pass one that is live, and not a pointer.");
}
cudaError_t check_width(cudaArray_const_t array, size_t x, size_t width) {
  CHECK(check_array(array));
  if (x + width <= array->pitch) return cudaSuccess;
  return refuse(cudaErrorInvalidValue, "This copy is wider than the array's rows. Its width counts bytes.");
}
}  // namespace

cudaError_t runtime::as_rows(cudaArray_t array, cudaPitchedPtr *rows, cudaPos *corner, cudaExtent extent) {
  CHECK(check_array(array));
  size_t height = array->height ?: 1;
  if (corner->x + extent.width > array->width || corner->y + extent.height > height)
    return refuse(cudaErrorInvalidValue, "This copy goes past the edge of a CUDA array. Its extent counts texels.");
  *rows = {array->memory, array->pitch, array->pitch, height}, corner->x *= texel_bytes(array->format);
  return cudaSuccess;
}

cudaError_t runtime::without_arrays(cudaMemcpy3DParms *p) {
  if (p->srcArray) CHECK(as_rows(p->srcArray, &p->srcPtr, &p->srcPos, p->extent));
  if (p->dstArray) CHECK(as_rows(p->dstArray, &p->dstPtr, &p->dstPos, p->extent));
  if (cudaArray_t array = p->srcArray ?: p->dstArray) p->extent.width *= texel_bytes(array->format);
  return p->srcArray = p->dstArray = nullptr, cudaSuccess;
}

extern "C" {
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t *out, const cudaChannelFormatDesc *format, cudaExtent extent, unsigned flags) {
  auto [width, height, depth] = extent;
  REQUIRE(out && format && width && width < 1u << 28 && height < 1u << 17 && depth < 1u << 15);
  REQUIRE(flags & cudaArrayLayered ? depth : height || !depth);
  REQUIRE(!(flags & cudaArrayCubemap) || (width == height && depth && depth % 6 == 0));
  if (!is_valid(*format)) return refuse_format();
  cudaArray array{nullptr, *format, width, height, width * texel_bytes(*format), depth, flags};
  CHECK(cudaMalloc(reinterpret_cast<void **>(&array.memory), array.pitch * (height ?: 1) * (depth ?: 1)));
  LOCK;
  state().arrays.insert(*out = new cudaArray(array));
  return cudaSuccess;
}
cudaError_t cudaMallocArray(cudaArray_t *out, const cudaChannelFormatDesc *format, size_t width, size_t height,
                            unsigned flags) {
  return cudaMalloc3DArray(out, format, {width, height, 0}, flags);
}
cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc *format, cudaExtent *extent, unsigned *flags, cudaArray_t array) {
  CHECK(check_array(array));
  if (format) *format = array->format;
  if (extent) *extent = {array->width, array->height, array->depth};
  if (flags) *flags = array->flags;
  return cudaSuccess;
}
cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *format, cudaArray_const_t array) {
  REQUIRE(format);
  return cudaArrayGetInfo(format, nullptr, nullptr, const_cast<cudaArray_t>(array));
}
// The small struct is kept, so that no later array has its address.
cudaError_t cudaFreeArray(cudaArray_t array) {
  ENTER;
  if (!array) return cudaSuccess;
  CHECK(check_array(array));
  CHECK(cudaFree(array->memory));
  return state().arrays.erase(array), cudaSuccess;
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  CHECK(check_width(to, x, width));
  return cudaMemcpy2D(to->memory + y * to->pitch + x, to->pitch, from, pitch, width, height, kind);
}
cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  CHECK(check_width(to, x, width));
  return cudaMemcpy2DAsync(to->memory + y * to->pitch + x, to->pitch, from, pitch, width, height, kind, stream);
}
cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  CHECK(check_width(from, x, width));
  return cudaMemcpy2D(to, pitch, from->memory + y * from->pitch + x, from->pitch, width, height, kind);
}
cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  CHECK(check_width(from, x, width));
  return cudaMemcpy2DAsync(to, pitch, from->memory + y * from->pitch + x, from->pitch, width, height, kind, stream);
}
cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t size, cudaMemcpyKind kind) {
  CHECK(check_array(to));
  return cudaMemcpy(to->memory + y * to->pitch + x, from, size, kind);
}
cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                cudaMemcpyKind kind) {
  CHECK(check_array(from));
  return cudaMemcpy(to, from->memory + y * from->pitch + x, size, kind);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *out, const cudaResourceDesc *resource,
                                    const cudaTextureDesc *reading, const cudaResourceViewDesc *view) {
  ENTER;
  REQUIRE(out && resource && reading);
  if (view || resource->resType == cudaResourceTypeMipmappedArray)
    return refuse(cudaErrorNotSupported, "The simulator has no mipmaps or resource views. Run this on a GPU.");
  auto &linear = resource->res.linear;
  auto &rows = resource->res.pitch2D;
  bool is_linear = resource->resType == cudaResourceTypeLinear;
  REQUIRE(linear.devPtr);  // every kind of resource begins with its pointer
  if (resource->resType == cudaResourceTypeArray) CHECK(check_array(resource->res.array.array));
  cudaArray array =
      is_linear ? cudaArray{static_cast<char *>(linear.devPtr), linear.desc, 0, 0, 0}
      : resource->resType == cudaResourceTypeArray
          ? *resource->res.array.array
          : cudaArray{static_cast<char *>(rows.devPtr), rows.desc, rows.width, rows.height, rows.pitchInBytes};
  if (!is_valid(array.format)) return refuse_format();
  if (is_linear) array.width = linear.sizeInBytes / texel_bytes(array.format);
  if (resource->resType == cudaResourceTypePitch2D && array.pitch % 32)
    return refuse(cudaErrorInvalidValue,
                  "A texture's pitch must be a multiple of 32 bytes. cudaMallocPitch gives one that is.");
  // Linear memory is fetched by index: unfiltered, and zero outside.
  auto mode = [&](int axis) { return uint64_t(is_linear ? cudaAddressModeBorder : reading->addressMode[axis]); };
  gpulab::Reply reply = gpulab::texture(
      {gpulab::word(array.memory), array.width, array.height ?: 1, array.depth ?: 1, array.pitch, channels(array.format),
       uint64_t(array.format.x), uint64_t(array.format.f), !is_linear && reading->filterMode == cudaFilterModeLinear,
       !is_linear && reading->normalizedCoords, reading->readMode == cudaReadModeNormalizedFloat,
       resource->resType == cudaResourceTypeArray, mode(0), mode(1), mode(2)});
  if (reply.ok()) *out = reply.words[0];
  return report(reply.status);
}
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  ENTER;
  return gpulab::forget_texture(texture), cudaSuccess;
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *out, const cudaResourceDesc *resource) {
  ENTER;
  REQUIRE(out && resource);
  if (resource->resType != cudaResourceTypeArray || !resource->res.array.array)
    return refuse(cudaErrorInvalidValue, "A surface is made over a CUDA array, from cudaMallocArray.");
  CHECK(check_array(resource->res.array.array));
  const cudaArray &array = *resource->res.array.array;
  gpulab::Reply reply = gpulab::surface(array.memory, array.pitch, array.height ?: 1, array.depth ?: 1);
  if (reply.ok()) *out = reply.words[0];
  return report(reply.status);
}
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) { return cudaDestroyTextureObject(surface); }
}
