// cuInit, each thread's stack of contexts, and the learner's line for a call that came from .NET.
#include "driver.h"

namespace driver {
namespace {
bool initialized = false;
CUctx_st &primary() {
  static auto *one = new CUctx_st{0, 0};
  return *one;
}
std::vector<CUcontext> &contexts() {
  thread_local auto *stack = new std::vector<CUcontext>;  // a program's destructors may still call us
  return *stack;
}

CUresult check_live(CUcontext context) {
  TRY(check_initialized());
  NEED(context);
  return context->users ? CUDA_SUCCESS : refuse(CUDA_ERROR_CONTEXT_IS_DESTROYED, "This context was already destroyed.");
}
// Its memory goes with it. A kernel's fault stays with the process.
void destroy(CUcontext context) {
  cudaDeviceSynchronize();
  auto allocations = runtime::state().allocations;  // a copy, since freeing changes them
  for (auto [memory, it] : allocations)
    if (it.context == context) it.kind == gpulab::Memory::pinned ? cudaFreeHost(memory) : cudaFree(memory);
  context->users = 0;
}

// A managed runtime has a handler of its own, for null references.
void explain_crashes_unless_handled() {
  struct sigaction action;
  if (!sigaction(SIGSEGV, nullptr, &action) && action.sa_handler == SIG_DFL) gpulab::explain_crashes();
}

// What calls.py knows the place by. It stands for the whole stack.
uint64_t number_of(const std::string &file, int line) {
  static auto *known = new std::map<std::pair<std::string, int>, uint64_t>;
  uint64_t &number = (*known)[{file, line}];
  if (!number) number = gpulab::detail::call("place", {uint64_t(line)}, file).words.at(0);
  return number;
}
}  // namespace

Call::Call() {
  // A thread that has called the runtime finds the driver ready, and the primary context current.
  if (std::exchange(runtime::was_called, false)) {
    initialized = true;
    if (contexts().empty()) ++primary().users, contexts().push_back(&primary());
  }
  if (!observer.locate || !initialized) return;
  char file[4096];
  int line;
  observer.locate(file, sizeof file, &line);
  place.emplace(runtime::Stack{line ? number_of(file, line) : 0});
}
Call::~Call() {
  runtime::last_error = last_error, runtime::was_called = false;
  if (observer.locate) std::fflush(stdout);  // what kernels printed, before the program's next line
}

CUcontext current() { return contexts().empty() ? nullptr : contexts().back(); }
CUresult check_initialized() {
  return initialized ? CUDA_SUCCESS
                     : refuse(CUDA_ERROR_NOT_INITIALIZED, "Call cuInit(0) before any other driver call.");
}
CUresult check_context() {
  TRY(check_initialized());
  if (!current())
    return refuse(CUDA_ERROR_INVALID_CONTEXT,
                  "This thread has no current context. Call cuCtxCreate, or cuCtxSetCurrent with a context that "
                  "another thread made or that cuDevicePrimaryCtxRetain gave.");
  return check_live(current());
}
}  // namespace driver

using namespace driver;

extern "C" {
void gpulabObserve(decltype(Observer::locate) locate, decltype(Observer::describe) describe) {
  observer = {locate, describe};
}

CUresult cuInit(unsigned flags) {
  Call call;
  NEED(!flags);
  if (std::exchange(initialized, true)) return CUDA_SUCCESS;
  gpulab::introduce(observer.locate ? "ilgpu" : "driver");
  explain_crashes_unless_handled();
  return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext *out, unsigned flags, CUdevice device) {
  BEGIN(ON_DEVICE(device));
  NEED(out && flags <= CU_CTX_FLAGS_MASK);
  TRY(code(runtime::state().sticky));
  contexts().push_back(*out = new CUctx_st{flags});
  return CUDA_SUCCESS;
}
CUresult cuCtxCreate_v3(CUcontext *out, CUexecAffinityParam *, int, unsigned flags, CUdevice device) {
  return cuCtxCreate_v2(out, flags, device);
}
CUresult cuCtxCreate_v4(CUcontext *out, CUctxCreateParams *, unsigned flags, CUdevice device) {
  return cuCtxCreate_v2(out, flags, device);
}
CUresult cuCtxDestroy(CUcontext context) {
  BEGIN(check_live(context));
  if (context == &primary())
    return refuse(CUDA_ERROR_INVALID_CONTEXT, "The primary context is given back with cuDevicePrimaryCtxRelease.");
  destroy(context);
  if (current() == context) contexts().pop_back();
  return CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext context) {
  BEGIN(INITIALIZED);
  NEED(context);
  contexts().push_back(context);
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext *out) {
  BEGIN(current() ? CUDA_SUCCESS : IN_CONTEXT);
  if (out) *out = current();
  contexts().pop_back();
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  BEGIN(INITIALIZED);
  if (current()) contexts().pop_back();
  if (context) contexts().push_back(context);
  return CUDA_SUCCESS;
}
ANSWER(cuCtxGetCurrent(CUcontext *out), INITIALIZED, out, current())
ANSWER(cuCtxGetDevice(CUdevice *out), IN_CONTEXT, out, 0)
ANSWER(cuCtxGetDevice_v2(CUdevice *out, CUcontext context), context ? check_live(context) : IN_CONTEXT, out, 0)
ANSWER(cuCtxGetFlags(unsigned *out), IN_CONTEXT, out, current()->flags)
ANSWER(cuCtxGetApiVersion(CUcontext context, unsigned *out), context ? check_live(context) : IN_CONTEXT, out, 3020)
FORWARD(cuCtxSynchronize(), IN_CONTEXT, cudaDeviceSynchronize())
FORWARD(cuCtxSynchronize_v2(CUcontext context), context ? check_live(context) : IN_CONTEXT, cudaDeviceSynchronize())
FORWARD(cuCtxSetLimit(CUlimit limit, size_t size), IN_CONTEXT, cudaDeviceSetLimit(cudaLimit(limit), size))
FORWARD(cuCtxGetLimit(size_t *out, CUlimit limit), IN_CONTEXT, cudaDeviceGetLimit(out, cudaLimit(limit)))
FORWARD(cuCtxSetCacheConfig(CUfunc_cache cache), IN_CONTEXT, cudaDeviceSetCacheConfig(cudaFuncCache(cache)))
FORWARD(cuCtxGetCacheConfig(CUfunc_cache *out), IN_CONTEXT, cudaDeviceGetCacheConfig((cudaFuncCache *)out))
FORWARD(cuCtxSetSharedMemConfig(CUsharedconfig), IN_CONTEXT, cudaSuccess)
ANSWER(cuCtxGetSharedMemConfig(CUsharedconfig *out), IN_CONTEXT, out, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE)
FORWARD(cuCtxGetStreamPriorityRange(int *least, int *most), IN_CONTEXT, cudaDeviceGetStreamPriorityRange(least, most))
FORWARD(cuCtxEnablePeerAccess(CUcontext, unsigned flags), IN_CONTEXT, cudaDeviceEnablePeerAccess(0, flags))
FORWARD(cuCtxDisablePeerAccess(CUcontext), IN_CONTEXT, cudaDeviceDisablePeerAccess(0))

ANSWER(cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device), ON_DEVICE(device), out,
       (++primary().users, &primary()))
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  BEGIN(ON_DEVICE(device));
  if (!primary().users)
    return refuse(CUDA_ERROR_INVALID_CONTEXT, "The primary context is released more often than retained.");
  if (!--primary().users) destroy(&primary());
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  BEGIN(ON_DEVICE(device));
  if (primary().users) destroy(&primary());
  return CUDA_SUCCESS;
}
FORWARD(cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags), ON_DEVICE(device),
        (primary().flags = flags, cudaSuccess))
CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
  BEGIN(ON_DEVICE(device));
  NEED(flags && active);
  *flags = primary().flags, *active = primary().users > 0;
  return CUDA_SUCCESS;
}
}
ALIAS(cuCtxDestroy, cuCtxDestroy_v2);
ALIAS(cuCtxPushCurrent, cuCtxPushCurrent_v2);
ALIAS(cuCtxPopCurrent, cuCtxPopCurrent_v2);
ALIAS(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2);
ALIAS(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2);
ALIAS(cuDevicePrimaryCtxSetFlags, cuDevicePrimaryCtxSetFlags_v2);
