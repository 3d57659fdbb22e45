// Kernels and variables: the calls that nvcc writes for `<<<...>>>` and for a program's start and end.
#include <algorithm>

#include "runtime.h"

using namespace runtime;

namespace {
struct Configuration {
  dim3 grid, block;
  size_t shared;
  cudaStream_t stream;
  void *caller;
};
thread_local std::vector<Configuration> configurations;  // a stack, since an argument may itself launch a kernel
constexpr size_t default_shared = 48 * 1024;

Module *module_of(void **handle) { return reinterpret_cast<Module *>(handle); }
cudaError_t describe(Kernel **out, const void *kernel) {
  auto found = state().kernels.find(kernel);
  if (found == state().kernels.end()) return report(Status::not_found);
  Kernel &known = *(*out = &found->second);
  if (known.sizes.empty()) known.sizes = gpulab::describe(known.module->number(), known.entry).words;
  return report(known.sizes.empty() ? Status::not_found : Status::ok);
}
uint64_t resident_blocks(const Kernel &kernel, uint64_t threads, size_t shared) {
  if (threads > figure("max_threads_per_block")) return 0;
  shared += kernel.sizes[0] + figure("reserved_shared_per_block");
  return std::min({figure("max_blocks_per_multiprocessor"),
                   figure("max_threads_per_multiprocessor") / ((threads + 31) / 32 * 32),
                   figure("shared_per_multiprocessor") / std::max<size_t>(shared, 1)});
}
uint64_t volume(dim3 sizes) { return uint64_t(sizes.x) * sizes.y * sizes.z; }
cudaError_t launch(const void *kernel, dim3 grid, dim3 block, void **values, size_t shared, cudaStream_t stream,
                   bool cooperative) {
  ENTER;
  Work work;
  CHECK(launching(&work, kernel, grid, block, values, shared, cooperative));
  return submit(stream, std::move(work));
}
void explain_ending() {
  LOCK;
  State &s = state();
  if (!s.printed.empty())
    gpulab::explain(Finding::missing_wait,
                    "A kernel printed something, but the program ended without waiting for it, so the text may be "
                    "lost. Call cudaDeviceSynchronize() after the launch.");
  if (!s.unchecked_launch) return;
  gpulab::detail::From from(s.launch_stack);
  gpulab::explain(Finding::unchecked_error,
                  "The program never checked this launch. `<<<...>>>` returns nothing, and cudaDeviceSynchronize() "
                  "does not report a launch that never began. Call cudaGetLastError() straight after it.");
}
}  // namespace

// The server knows the PTX that goes with each fatbin. A fatbin's header has 16 bytes, and ends in the size of the rest.
uint64_t Module::number() {
  if (!~loaded) loaded = gpulab::load({fatbin, 16 + reinterpret_cast<const uint64_t *>(fatbin)[1]}).words.at(0);
  return loaded;
}

Variable *runtime::variable(const void *symbol) {
  for (auto &[key, v] : state().variables) {
    if (key != symbol && !(v.managed && *v.managed == symbol)) continue;
    if (!v.address)
      if (gpulab::Reply reply = gpulab::symbol(v.module->number(), v.name, v.managed); reply.ok())
        v.address = reinterpret_cast<char *>(reply.words[0]);
    return v.address ? &v : nullptr;
  }
  return nullptr;
}

cudaError_t runtime::launching(Work *out, const void *kernel, dim3 grid, dim3 block, void **values, size_t shared,
                               bool cooperative) {
  using std::to_string;
  Kernel *known;
  CHECK(describe(&known, kernel));
  const gpulab::Words &sizes = known->sizes;
  if (sizes[0] + shared > default_shared && shared > known->allowed_shared)
    return refuse(cudaErrorInvalidValue,
                  "The launch failed, so the kernel did not run: it asks for " + to_string(sizes[0] + shared) +
                      " bytes of shared memory. The limit is 49152, unless cudaFuncSetAttribute raises it.",
                  Finding::failed_launch);
  if (cooperative && volume(block))
    if (uint64_t most = resident_blocks(*known, volume(block), shared) * figure("multiprocessors");
        most && volume(grid) > most)
      return refuse(cudaErrorCooperativeLaunchTooLarge,
                    "The launch failed, so the kernel did not run. All blocks of a cooperative launch must be on the "
                    "device at once: it has " + to_string(volume(grid)) + ", and the simulator holds " +
                        to_string(most) + ". Launch the number of multiprocessors times what "
                        "cudaOccupancyMaxActiveBlocksPerMultiprocessor gives, and loop over the data.",
                    Finding::failed_launch);
  if (sizes.size() > 1 && !values)
    return refuse(cudaErrorInvalidValue, "The launch failed, so the kernel did not run: its array of arguments is null.",
                  Finding::failed_launch);
  std::vector<gpulab::Argument> arguments;
  for (size_t i = 1; i < sizes.size(); ++i)
    arguments.push_back({std::string(static_cast<char *>(values[i - 1]), sizes[i])});
  *out = [=, module = known->module->number(), entry = known->entry](const On &on) {
    if (state().fault) return gpulab::mark(on), cudaSuccess;  // it would queue behind the kernel that faulted
    gpulab::Reply reply = gpulab::launch(module, entry, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z},
                                         arguments, shared, on, cooperative);
    state().printed += reply.text;
    if (reply.status < Status::illegal_address) return report(reply.status);
    cudaError_t before = last_error;
    state().fault = report(reply.status);
    last_error = before;
    return cudaSuccess;
  };
  return cudaSuccess;
}

extern "C" {
void **__cudaRegisterFatBinary(void *wrapper) {
  [[maybe_unused]] static const int once = (gpulab::explain_crashes(), std::atexit(explain_ending));
  return reinterpret_cast<void **>(new Module{static_cast<const char **>(wrapper)[1]});
}
void __cudaRegisterFatBinaryEnd(void **) {}
void __cudaUnregisterFatBinary(void **) {}
void __cudaRegisterFunction(void **handle, const char *stub, char *, const char *entry, int, uint3 *, uint3 *, dim3 *,
                            dim3 *, int *) {
  state().kernels[stub] = {module_of(handle), entry};
}
void __cudaRegisterVar(void **handle, char *shadow, char *, const char *name, int, size_t size, int, int) {
  state().variables[shadow] = {module_of(handle), name, nullptr, nullptr, size};
}
void __cudaRegisterManagedVar(void **handle, void **pointer, char *, const char *name, int, size_t size, int, int) {
  state().variables[pointer] = {module_of(handle), name, pointer, nullptr, size};
  Variable *v = variable(pointer);
  *pointer = v ? v->address : std::calloc(size, 1);
}
char __cudaInitModule(void **) { return 1; }

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  configurations.push_back({grid, block, shared, stream, __builtin_return_address(0)});
  return 0;
}
thread_local void *launch_site;
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void *stream) {
  if (configurations.empty()) return report(cudaErrorMissingConfiguration);
  Configuration c = configurations.back();
  configurations.pop_back();
  *grid = c.grid, *block = c.block, *shared = c.shared, *static_cast<cudaStream_t *>(stream) = c.stream;
  launch_site = c.caller;
  return cudaSuccess;
}
cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *stub) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void *>(stub));
  return cudaSuccess;
}
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **values, size_t shared,
                               cudaStream_t stream) {
  LOCK;
  // The real stack leads through nvcc's stand-in, which has the line of the kernel and not of the launch.
  gpulab::detail::From site({gpulab::word(launch_site) - gpulab::detail::base()});
  cudaError_t error = cudaLaunchKernel(kernel, grid, block, values, shared, stream);
  if (error && !state().sticky) state().unchecked_launch = true, state().launch_stack = site.stack;
  return error;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **values, size_t shared,
                             cudaStream_t stream) {
  return launch(kernel, grid, block, values, shared, stream, false);
}
cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **values, size_t shared,
                                        cudaStream_t stream) {
  return launch(kernel, grid, block, values, shared, stream, true);
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *c, const void *kernel, void **values) {
  bool cooperative = false;
  for (const cudaLaunchAttribute *it = c->attrs; it < c->attrs + c->numAttrs; ++it) {
    if (it->id == cudaLaunchAttributeClusterDimension)
      return refuse(cudaErrorNotSupported, "The simulator has no clusters of blocks.");
    cooperative |= it->id == cudaLaunchAttributeCooperative && it->val.cooperative;
  }
  return launch(kernel, c->gridDim, c->blockDim, values, c->dynamicSmemBytes, c->stream, cooperative);
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
  ENTER;
  Kernel *known;
  CHECK(describe(&known, kernel));
  if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
    REQUIRE(value >= -1 && value <= 100);
    known->carveout = value;
  } else if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    if (uint64_t most = figure("max_shared_per_block_optin") - known->sizes[0]; uint64_t(value) > most)
      return refuse(cudaErrorInvalidValue, "This kernel can have at most " + std::to_string(most) +
                                               " bytes of dynamic shared memory on the simulator.");
    known->allowed_shared = value;
  }
  return cudaSuccess;
}
cudaError_t cudaFuncSetCacheConfig(const void *, cudaFuncCache) {
  ENTER;
  return cudaSuccess;
}
// PTX has no fixed number of registers, so `numRegs` is 0 and they never limit occupancy.
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel) {
  ENTER;
  Kernel *known;
  CHECK(describe(&known, kernel));
  REQUIRE(attributes);
  *attributes = {};
  attributes->sharedSizeBytes = known->sizes[0];
  attributes->maxDynamicSharedSizeBytes = known->allowed_shared ?: default_shared - known->sizes[0];
  attributes->preferredShmemCarveout = known->carveout;
  attributes->maxThreadsPerBlock = figure("max_threads_per_block");
  attributes->ptxVersion = attributes->binaryVersion = 80;
  return cudaSuccess;
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel, int threads,
                                                                   size_t shared, unsigned) {
  ENTER;
  Kernel *known;
  CHECK(describe(&known, kernel));
  REQUIRE(threads > 0);
  return give(blocks, resident_blocks(*known, threads, shared));
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads, shared, 0);
}
}
