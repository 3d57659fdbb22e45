#include <cstdio>

int main() {
  int given = 7, back = 0;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaArray_t array;
  cudaMemPool_t pool;
  cudaStreamAttrValue value = {};
  void *memory;
  cudaMallocArray(&array, &format, 1);
  cudaMemcpyToArray(array, 0, 0, &given, sizeof given, cudaMemcpyHostToDevice);
  cudaMemcpyFromArray(&back, array, 0, 0, sizeof back, cudaMemcpyDeviceToHost);
  cudaDeviceGetDefaultMemPool(&pool, 0);
  cudaMallocFromPoolAsync(&memory, 4, pool, 0);
  cudaStreamSetAttribute(0, cudaStreamAttributeAccessPolicyWindow, &value);
  std::printf("%d\n", cudaGetLastError() ? -1 : back);
}
