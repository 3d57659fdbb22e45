// What the driver and the runtime share.
#include <cuda.h>

#include <cstdio>

void show(CUresult error) {
  const char *name = nullptr;
  cuGetErrorName(error, &name);
  std::printf("%s ", name ? name : "?");
}

int main() {
  for (int code : {903, 905, 907}) show(CUresult(code));

  int given = 7, back = 0;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaArray_t array;
  cudaMallocArray(&array, &format, 1, 1);
  cudaMemcpy2DToArray(array, 0, 0, &given, 4, 4, 1, cudaMemcpyHostToDevice);
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_ARRAY, copy.srcArray = CUarray(array);
  copy.dstMemoryType = CU_MEMORYTYPE_HOST, copy.dstHost = &back;
  copy.WidthInBytes = 4, copy.Height = 1;
  cuMemcpy2D(&copy);
  std::printf("%d ", back);

  unsigned char bytes[8] = {};
  format = cudaCreateChannelDesc<unsigned char>();
  cudaArray_t narrow;
  cudaMallocArray(&narrow, &format, 8, 1);
  cudaMemcpy2DToArray(narrow, 0, 0, "abcdefg", 8, 8, 1, cudaMemcpyHostToDevice);
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = CUarray(narrow), copy.dstXInBytes = 2;
  show(cuMemcpy2D(&copy));
  cudaMemcpy2DFromArray(bytes, 8, narrow, 0, 0, 8, 1, cudaMemcpyDeviceToHost);
  std::printf("%c%d%d%c ", bytes[1], bytes[2], bytes[5], bytes[6]);

  CUmodule module;
  CUfunction idle;
  cuModuleLoadData(&module, ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry idle() { ret; }");
  cuModuleGetFunction(&idle, module, "idle");
  for (unsigned blocks : {1, 60000}) show(cuLaunchCooperativeKernel(idle, blocks, 1, 1, 32, 1, 1, 0, nullptr, nullptr));
}
