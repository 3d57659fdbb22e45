// Launching a function, and asking about it.
#include "modules.h"

using namespace driver;

namespace {
CUresult check_function(CUfunction function) {
  TRY(check_initialized());
  if (runtime::state().kernels.count(function)) return check_module(function->module);
  return refuse(CUDA_ERROR_INVALID_HANDLE, "This is not a function. Check that cuModuleGetFunction succeeded.");
}

// A launch may give its arguments as one buffer, laid out as a struct of them would be.
CUresult unpack(CUfunction function, void **extra, std::string &buffer, std::vector<void *> &values) {
  const char *given = nullptr;
  size_t size = 0;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    NEED(extra[1] && (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER || *extra == CU_LAUNCH_PARAM_BUFFER_SIZE));
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) given = static_cast<char *>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<size_t *>(extra[1]);
  }
  const gpulab::Words &layout = function->parameters;
  size_t last = layout.empty() ? 0 : layout[layout.size() - 2], needed = layout.empty() ? 0 : last + layout.back();
  std::string sizes = "This launch's buffer of arguments has " + std::to_string(size) +
                      " bytes, and the kernel takes " + std::to_string(needed);
  if (needed && !(given && size)) return refuse(CUDA_ERROR_INVALID_VALUE, sizes + ", so it did not run.");
  if (needed && size > needed)
    return refuse(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
                  sizes + ", so it did not run. Leave out a struct's last padding.");
  if (needed && size <= last) gpulab::explain(gpulab::Finding::invalid_call, sizes + ". The rest are undefined.", true);
  buffer.assign(given, std::min(size, needed)).resize(needed);
  for (size_t i = 0; i < layout.size(); i += 2) values.push_back(&buffer[layout[i]]);
  return CUDA_SUCCESS;
}
}  // namespace

extern "C" {
CUresult cuLaunchKernelEx(const CUlaunchConfig *c, CUfunction function, void **values, void **extra) {
  NEED(c);
  BEGIN(ON_STREAM(c->hStream));
  TRY(check_function(function));
  if ((values && extra) || (!values && !extra && !function->parameters.empty()))
    return refuse(CUDA_ERROR_INVALID_VALUE, "The launch failed: give its arguments in either kernelParams or extra.");
  std::string buffer;
  std::vector<void *> unpacked;
  if (extra) TRY(unpack(function, extra, buffer, unpacked));
  for (size_t i = 0; values && i < function->parameters.size() / 2; ++i)
    if (!values[i] || (gpulab::is_simulated(values[i]) && gpulab::find(values[i]).kind == gpulab::Memory::device))
      return refuse(CUDA_ERROR_INVALID_VALUE, "The launch failed: kernelParams[" + std::to_string(i) +
                                                  "] must be the address of the argument, as in &pointer.");
  dim3 grid{c->gridDimX, c->gridDimY, c->gridDimZ}, block{c->blockDimX, c->blockDimY, c->blockDimZ};
  cudaLaunchConfig_t same{grid, block, c->sharedMemBytes, c->hStream, (cudaLaunchAttribute *)c->attrs, c->numAttrs};
  return code(cudaLaunchKernelExC(&same, function, extra ? unpacked.data() : values));
}
CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,
                        unsigned depth, unsigned shared, CUstream stream, void **values, void **extra) {
  CUlaunchConfig config{x, y, z, width, height, depth, shared, stream};
  return cuLaunchKernelEx(&config, function, values, extra);
}
CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned width,
                                   unsigned height, unsigned depth, unsigned shared, CUstream stream, void **values) {
  CUlaunchAttribute attribute{CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  attribute.value.cooperative = 1;
  CUlaunchConfig config{x, y, z, width, height, depth, shared, stream, &attribute, 1};
  return cuLaunchKernelEx(&config, function, values, nullptr);
}

CUresult cuFuncGetAttribute(int *out, CUfunction_attribute attribute, CUfunction function) {
  BEGIN(check_function(function));
  NEED(out && attribute < CU_FUNC_ATTRIBUTE_MAX);
  cudaFuncAttributes a;
  TRY(code(cudaFuncGetAttributes(&a, function)));
  // In the order of CUfunction_attribute. The rest are about clusters.
  int values[CU_FUNC_ATTRIBUTE_MAX] = {function->most_threads,
                                       int(a.sharedSizeBytes),
                                       int(a.constSizeBytes),
                                       int(a.localSizeBytes),
                                       a.numRegs,
                                       a.ptxVersion,
                                       a.binaryVersion,
                                       a.cacheModeCA,
                                       a.maxDynamicSharedSizeBytes,
                                       a.preferredShmemCarveout};
  *out = values[attribute];
  return CUDA_SUCCESS;
}
FORWARD(cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value), check_function(function),
        cudaFuncSetAttribute(function, cudaFuncAttribute(attribute), value))
FORWARD(cuFuncSetCacheConfig(CUfunction function, CUfunc_cache cache), check_function(function),
        cudaFuncSetCacheConfig(function, cudaFuncCache(cache)))
FORWARD(cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig), check_function(function), cudaSuccess)
ANSWER(cuFuncGetModule(CUmodule *out, CUfunction function), check_function(function), out, function->module)
ANSWER(cuFuncGetName(const char **out, CUfunction function), check_function(function), out,
       runtime::state().kernels[function].entry.c_str())
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
  BEGIN(check_function(function));
  NEED(offset && index < function->parameters.size() / 2);
  *offset = function->parameters[2 * index];
  if (size) *size = function->parameters[2 * index + 1];
  return CUDA_SUCCESS;
}

FORWARD(cuOccupancyMaxActiveBlocksPerMultiprocessor(int *out, CUfunction function, int threads, size_t shared),
        check_function(function), cudaOccupancyMaxActiveBlocksPerMultiprocessor(out, function, threads, shared))
// The largest block of whole warps that keeps the most threads on a multiprocessor.
CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function, CUoccupancyB2DSize shared_for,
                                          size_t shared, int limit) {
  BEGIN(check_function(function));
  NEED(grid && block && limit >= 0);
  int most, best = 0;
  TRY(cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
  int full = gpulab::figure("max_threads_per_multiprocessor"),
      multiprocessors = gpulab::figure("multiprocessors");
  *grid = *block = 0;
  for (int threads = limit ? std::min(limit, most) : most; threads > 0 && best < full;
       threads = (threads - 1) / 32 * 32) {
    int blocks;
    TRY(code(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads,
                                                           shared_for ? shared_for(threads) : shared)));
    if (blocks * threads > best) best = blocks * threads, *block = threads, *grid = blocks * multiprocessors;
  }
  return CUDA_SUCCESS;
}
}
ALIAS(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, cuOccupancyMaxActiveBlocksPerMultiprocessor);
ALIAS(cuOccupancyMaxPotentialBlockSizeWithFlags, cuOccupancyMaxPotentialBlockSize);
