// Arrays, textures, surfaces, and copies in two and three dimensions.
#include "driver.h"

using namespace driver;

namespace {
// The bits are 0 for a format that the runtime has no name for, which it then refuses.
cudaChannelFormatDesc channels_of(CUarray_format format, unsigned count) {
  constexpr struct {
    CUarray_format format;
    int bits;
    cudaChannelFormatKind kind;
  } formats[] = {{CU_AD_FORMAT_UNSIGNED_INT8, 8, cudaChannelFormatKindUnsigned},
                 {CU_AD_FORMAT_UNSIGNED_INT16, 16, cudaChannelFormatKindUnsigned},
                 {CU_AD_FORMAT_UNSIGNED_INT32, 32, cudaChannelFormatKindUnsigned},
                 {CU_AD_FORMAT_SIGNED_INT8, 8, cudaChannelFormatKindSigned},
                 {CU_AD_FORMAT_SIGNED_INT16, 16, cudaChannelFormatKindSigned},
                 {CU_AD_FORMAT_SIGNED_INT32, 32, cudaChannelFormatKindSigned},
                 {CU_AD_FORMAT_HALF, 16, cudaChannelFormatKindFloat},
                 {CU_AD_FORMAT_FLOAT, 32, cudaChannelFormatKindFloat}};
  for (auto [known, bits, kind] : formats)
    if (known == format && count - 1 < 4)
      return {bits, bits * (count > 1), bits * (count > 2), bits * (count > 3), kind};
  return {};
}

// One end of a copy, as rows. The runtime counts an array's columns in texels, and the driver in bytes.
CUresult place(CUmemorytype type, const void *host, CUdeviceptr device, CUarray array, size_t pitch, size_t height,
               cudaPos corner, cudaExtent extent, cudaPitchedPtr &rows) {
  NEED(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
  if (type != CU_MEMORYTYPE_ARRAY) {
    void *start = type == CU_MEMORYTYPE_HOST ? const_cast<void *>(host) : pointer(device);
    rows = {start, pitch ?: corner.x + extent.width, extent.width, height ?: corner.y + extent.height};
    return CUDA_SUCCESS;
  }
  cudaChannelFormatDesc format;
  TRY(code(cudaGetChannelDesc(&format, cudaArray_t(array))));
  size_t texel = (format.x + format.y + format.z + format.w) / 8;
  NEED(corner.x % texel == 0 && extent.width % texel == 0);
  corner.x /= texel, extent.width /= texel;
  return code(runtime::as_rows(cudaArray_t(array), &rows, &corner, extent));
}
CUresult copy(const CUDA_MEMCPY3D *c, CUstream stream, bool is_async) {
  BEGIN(ON_STREAM(stream));
  NEED(c);
  cudaMemcpy3DParms same{};
  same.srcPos = {c->srcXInBytes, c->srcY, c->srcZ}, same.dstPos = {c->dstXInBytes, c->dstY, c->dstZ};
  same.extent = {c->WidthInBytes, c->Height, c->Depth};
  TRY(place(c->srcMemoryType, c->srcHost, c->srcDevice, c->srcArray, c->srcPitch, c->srcHeight, same.srcPos,
            same.extent, same.srcPtr));
  TRY(place(c->dstMemoryType, c->dstHost, c->dstDevice, c->dstArray, c->dstPitch, c->dstHeight, same.dstPos,
            same.extent, same.dstPtr));
  bool is_unified = c->srcMemoryType == CU_MEMORYTYPE_UNIFIED || c->dstMemoryType == CU_MEMORYTYPE_UNIFIED;
  same.kind =
      is_unified
          ? cudaMemcpyDefault
          : cudaMemcpyKind(2 * (c->srcMemoryType != CU_MEMORYTYPE_HOST) + (c->dstMemoryType != CU_MEMORYTYPE_HOST));
  return code(is_async ? cudaMemcpy3DAsync(&same, stream) : cudaMemcpy3D(&same));
}
CUresult copy(const CUDA_MEMCPY2D *c, CUstream stream, bool is_async) {
  NEED(c);
  CUDA_MEMCPY3D same{};
#define SAME(end)                                                                                            \
  same.end##XInBytes = c->end##XInBytes, same.end##Y = c->end##Y, same.end##MemoryType = c->end##MemoryType, \
  same.end##Host = c->end##Host, same.end##Device = c->end##Device, same.end##Array = c->end##Array,         \
  same.end##Pitch = c->end##Pitch
  SAME(src), SAME(dst);
  same.WidthInBytes = c->WidthInBytes, same.Height = c->Height, same.Depth = 1;
  return copy(&same, stream, is_async);
}

cudaResourceDesc resource_of(const CUDA_RESOURCE_DESC &given) {
  cudaResourceDesc same{cudaResourceType(given.resType)};
  auto &linear = given.res.linear;
  auto &rows = given.res.pitch2D;
  if (given.resType == CU_RESOURCE_TYPE_LINEAR)
    same.res.linear = {pointer(linear.devPtr), channels_of(linear.format, linear.numChannels), linear.sizeInBytes};
  else if (given.resType == CU_RESOURCE_TYPE_PITCH2D)
    same.res.pitch2D = {pointer(rows.devPtr), channels_of(rows.format, rows.numChannels), rows.width, rows.height,
                        rows.pitchInBytes};
  else
    same.res.array.array = cudaArray_t(given.res.array.hArray);
  return same;
}
}  // namespace

extern "C" {
CUresult cuArray3DCreate(CUarray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape) {
  BEGIN(IN_CONTEXT);
  NEED(out && shape);
  cudaChannelFormatDesc format = channels_of(shape->Format, shape->NumChannels);
  cudaExtent extent{shape->Width, shape->Height, shape->Depth};
  return code(cudaMalloc3DArray((cudaArray_t *)out, &format, extent, shape->Flags));
}
CUresult cuArrayCreate(CUarray *out, const CUDA_ARRAY_DESCRIPTOR *shape) {
  NEED(shape);
  CUDA_ARRAY3D_DESCRIPTOR same{shape->Width, shape->Height, 0, shape->Format, shape->NumChannels};
  return cuArray3DCreate(out, &same);
}
FORWARD(cuArrayDestroy(CUarray array), IN_CONTEXT, cudaFreeArray(cudaArray_t(array)))

CUresult cuMemcpy2D(const CUDA_MEMCPY2D *c) { return copy(c, nullptr, false); }
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D *c) { return copy(c, nullptr, false); }
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *c, CUstream stream) { return copy(c, stream, true); }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D *c) { return copy(c, nullptr, false); }
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *c, CUstream stream) { return copy(c, stream, true); }

CUresult cuTexObjectCreate(CUtexObject *out, const CUDA_RESOURCE_DESC *given, const CUDA_TEXTURE_DESC *reading,
                           const CUDA_RESOURCE_VIEW_DESC *view) {
  BEGIN(IN_CONTEXT);
  NEED(given && reading);
  cudaResourceDesc resource = resource_of(*given);
  cudaChannelFormatDesc format =
      given->resType == CU_RESOURCE_TYPE_LINEAR ? resource.res.linear.desc : resource.res.pitch2D.desc;
  if (given->resType == CU_RESOURCE_TYPE_ARRAY) TRY(code(cudaGetChannelDesc(&format, resource.res.array.array)));
  cudaTextureDesc same{};
  for (int axis = 0; axis < 3; ++axis) same.addressMode[axis] = cudaTextureAddressMode(reading->addressMode[axis]);
  std::copy_n(reading->borderColor, 4, same.borderColor);
  same.filterMode = cudaTextureFilterMode(reading->filterMode);
  same.normalizedCoords = !!(reading->flags & CU_TRSF_NORMALIZED_COORDINATES);
  // Unlike the runtime, the driver reads narrow integers as floats unless it is told not to.
  bool is_scaled =
      !(reading->flags & CU_TRSF_READ_AS_INTEGER) && format.f != cudaChannelFormatKindFloat && format.x < 32;
  same.readMode = is_scaled ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  return code(cudaCreateTextureObject(out, &resource, &same, reinterpret_cast<const cudaResourceViewDesc *>(view)));
}
FORWARD(cuTexObjectDestroy(CUtexObject texture), IN_CONTEXT, cudaDestroyTextureObject(texture))
CUresult cuSurfObjectCreate(CUsurfObject *out, const CUDA_RESOURCE_DESC *given) {
  BEGIN(IN_CONTEXT);
  NEED(given);
  cudaResourceDesc resource = resource_of(*given);
  return code(cudaCreateSurfaceObject(out, &resource));
}
FORWARD(cuSurfObjectDestroy(CUsurfObject surface), IN_CONTEXT, cudaDestroySurfaceObject(surface))
}
