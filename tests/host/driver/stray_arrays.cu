// Each call that takes a CUDA array, given one that is not live. It prints their error codes.
#include <cuda.h>

#include <cstdio>
#include <string>

int main(int, char **arguments) {
  std::string mode = arguments[1];
  int host[4] = {};
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaArray_t array, next;
  cudaMallocArray(&array, &format, 4, 1);
  if (mode == "garbage") array = cudaArray_t(64);
  if (mode == "pointer") cudaMalloc((void **)&array, 16);
  if (mode == "freed") cudaFreeArray(array);
  if (mode == "reset") cudaDeviceReset();
  cudaMallocArray(&next, &format, 4, 1);

  cudaMemcpy3DParms volume{};
  volume.srcArray = array, volume.dstPtr = {host, 16, 16, 1}, volume.extent = {4, 1, 1}, volume.kind = cudaMemcpyDefault;
  cudaResourceDesc resource{cudaResourceTypeArray};
  resource.res.array.array = array;
  cudaTextureDesc reading{};
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = host, copy.WidthInBytes = 16, copy.Height = 1;
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = CUarray(array);
  CUDA_RESOURCE_DESC drivers_resource{CU_RESOURCE_TYPE_ARRAY};
  drivers_resource.res.array.hArray = CUarray(array);
  CUDA_TEXTURE_DESC drivers_reading{};
  unsigned long long object;

  auto show = [](int error) { std::printf("%d ", error); };
  show(cudaMemcpy2DToArray(array, 0, 0, host, 16, 16, 1, cudaMemcpyDefault));
  show(cudaMemcpy2DFromArrayAsync(host, 16, array, 0, 0, 16, 1, cudaMemcpyDefault));
  show(cudaMemcpyToArray(array, 0, 0, host, 16, cudaMemcpyDefault));
  show(cudaMemcpyFromArray(host, array, 0, 0, 16, cudaMemcpyDefault));
  show(cudaMemcpy3D(&volume));
  show(cudaGetChannelDesc(&format, array));
  show(cudaCreateTextureObject(&object, &resource, &reading, nullptr));
  show(cudaCreateSurfaceObject(&object, &resource));
  show(cuMemcpy2D(&copy));
  show(cuTexObjectCreate(&object, &drivers_resource, &drivers_reading, nullptr));
  show(cuSurfObjectCreate(&object, &drivers_resource));
  show(cuArrayDestroy(CUarray(array)));
  if (mode != "live") show(cudaFreeArray(array));
}
