// The back end for NVIDIA's driver. Its functions are looked up by name, so building it needs no CUDA toolkit.
// Every command goes to the default stream, and returns without waiting.
#pragma once
#include <dlfcn.h>

#include <cstdlib>
#include <map>
#include <string_view>

#include "bridge.hpp"

namespace bridge {
class Driver : public Backend {
  // From cuda.h.
  enum { success = 0, out_of_memory = 2, deinitialized = 4, not_ready = 600 };
  enum { function_max_threads = 0, function_shared_bytes = 1, function_local_bytes = 3, function_registers = 4 };
  enum { jit_error_log = 5, jit_error_log_size = 6, attach_global = 1 };
  static constexpr void *stream = nullptr;

  void *library;
  int device = 0;
  void *context = nullptr;
  bool faulted = false;
  std::map<std::string_view, void *> functions;
  std::map<char *, Place, std::greater<>> allocations;
  std::map<std::string, std::vector<int>> attributes{{"max_threads_per_block", {1}},
                                                     {"max_block", {2, 3, 4}},
                                                     {"max_grid", {5, 6, 7}},
                                                     {"max_shared_per_block", {8}},
                                                     {"constant_memory_bytes", {9}},
                                                     {"max_registers_per_block", {12}},
                                                     {"clock_hz", {13}},
                                                     {"multiprocessors", {16}},
                                                     {"ecc", {32}},
                                                     {"memory_clock_hz", {36}},
                                                     {"memory_bus_bits", {37}},
                                                     {"l2_cache_bytes", {38}},
                                                     {"compute_capability", {75, 76}}};

  // Each argument must have exactly the type that the function declares.
  template <class... Arguments>
  int attempt(const char *name, Arguments... arguments) {
    void *&function = functions[name];
    if (!function && !(function = dlsym(library, name)))
      throw Failure{UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
                    std::string("NVIDIA's driver is too old: it lacks ") + name + "."};
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }
  void check(int status, const char *name, const std::string &detail = {}) {
    if (status == success || status == deinitialized) return;  // the driver shuts down before SYCL does
    if (status == out_of_memory)
      throw Failure{UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, "The GPU has too little free memory. Use smaller arrays."};
    const char *text = "an unknown error";
    attempt("cuGetErrorString", status, &text);
    bool is_fault = status >= 700 && status <= 719 && status != 701;  // after one, every call fails in the same way
    std::string said = is_fault ? std::string("A kernel faulted on the GPU: ") + text + ". A trace shows where."
                                : std::string(name) + " failed: " + text + ". " + detail;
    throw Failure{UR_RESULT_ERROR_UNKNOWN, is_fault && std::exchange(faulted, true) ? "" : said};
  }
  // The context is made at the first need, and each of the program's threads must select it.
  void enter() {
    thread_local bool entered = false;
    if (entered) return;
    if (!context) check(attempt("cuDevicePrimaryCtxRetain", &context, device), "cuDevicePrimaryCtxRetain");
    check(attempt("cuCtxSetCurrent", context), "cuCtxSetCurrent");
    entered = true;
  }
  template <class... Arguments>
  void call(const char *name, Arguments... arguments) {
    enter();
    check(attempt(name, arguments...), name);
  }

 public:
  explicit Driver(void *library) : library(library) {}
  bool open() {
    return !attempt("cuInit", 0u) && !attempt("cuDeviceGet", &device, std::atoi(std::getenv("GPULAB_SYCL_GPU")));
  }

  uint64_t number(const std::string &name, unsigned axis) override {
    int value = 0;
    size_t free = 0, total = 0;
    if (name == "vendor_id") return 0x10de;
    if (name == "driver_cuda_version")
      return attempt("cuDriverGetVersion", &value), axis ? value % 1000 / 10 : value / 1000;
    if (name == "memory_bytes") return attempt("cuDeviceTotalMem_v2", &total, device), total;
    if (name == "free_memory_bytes") return call("cuMemGetInfo_v2", &free, &total), free;
    attempt("cuDeviceGetAttribute", &value, attributes.at(name).at(axis), device);
    return uint64_t(value) * (name == "clock_hz" || name == "memory_clock_hz" ? 1000 : 1);
  }
  std::string text(const std::string &name) override {
    char found[256] = "NVIDIA Corporation";
    if (name == "name") attempt("cuDeviceGetName", +found, int(sizeof found), device);
    return found;
  }

  void *allocate(size_t size, Memory kind) override {
    char *start = nullptr;
    if (kind == Memory::device) call("cuMemAlloc_v2", &start, size);
    if (kind == Memory::pinned) call("cuMemAllocHost_v2", &start, size);
    if (kind == Memory::managed) call("cuMemAllocManaged", &start, size, unsigned(attach_global));
    allocations[start] = {kind, start, size};
    return start;
  }
  void release(void *pointer, bool) override {
    auto found = allocations.extract(static_cast<char *>(pointer));
    if (!found)
      throw Failure{UR_RESULT_ERROR_INVALID_VALUE,
                    "sycl::free got a pointer that is already freed, or is not from SYCL."};
    finish(0);
    call(found.mapped().kind == Memory::pinned ? "cuMemFreeHost" : "cuMemFree_v2", pointer);
  }
  Place find(const void *pointer) override {
    auto below = allocations.lower_bound(static_cast<const char *>(pointer));
    return below != allocations.end() && pointer < below->first + below->second.size ? below->second : Place{};
  }
  void copy(void *to, const void *from, size_t size) override {
    if (size) call("cuMemcpyAsync", to, from, size, stream);
  }
  void fill(void *to, const std::string &pattern, size_t size) override {
    uint32_t word = 0;
    if (!size) return;
    if (pattern.find_first_not_of(pattern[0]) == std::string::npos)
      return call("cuMemsetD8Async", to, static_cast<unsigned char>(pattern[0]), size, stream);
    if (pattern.size() == sizeof word && reinterpret_cast<uintptr_t>(to) % sizeof word == 0)
      return std::memcpy(&word, pattern.data(), sizeof word),
             call("cuMemsetD32Async", to, word, size / sizeof word, stream);
    copy(to, pattern.data(), pattern.size());  // then double what is there
    for (size_t done = pattern.size(); done < size; done *= 2)
      copy(static_cast<char *>(to) + done, to, std::min(done, size - done));
    finish(0);
  }
  void prefetch(const void *pointer, size_t size) override {
    enter();  // a hint, so its failure on a GPU that cannot migrate pages is no error
    if (find(pointer).kind == Memory::managed) attempt("cuMemPrefetchAsync", pointer, size, device, stream);
  }

  uint64_t load(const std::string &ptx) override {
    uint64_t module = 0;
    char log[2048] = "";
    int options[] = {jit_error_log, jit_error_log_size};
    void *values[] = {log, reinterpret_cast<void *>(sizeof log)};
    enter();
    int status = attempt("cuModuleLoadDataEx", &module, ptx.c_str(), 2u, +options, +values);
    check(status, "Loading the kernels", log);
    return module;
  }
  void unload(uint64_t module) override { attempt("cuModuleUnload", module); }
  Function function(uint64_t module, const std::string &name) override {
    uint64_t handle = 0;
    call("cuModuleGetFunction", &handle, module, name.c_str());
    auto fact = [&](int which) {
      int value = 0;
      return call("cuFuncGetAttribute", &value, which, handle), size_t(value);
    };
    return {handle,
            name,
            fact(function_max_threads),
            fact(function_shared_bytes),
            fact(function_local_bytes),
            fact(function_registers)};
  }
  void launch(const Function &function, Dim3 grid, Dim3 block, const std::vector<Argument> &arguments) override {
    std::vector<uint32_t> offsets(arguments.size());
    std::vector<const void *> values;
    unsigned shared = 0;
    for (const Argument &argument : arguments) {
      uint32_t &offset = offsets[values.size()];
      if (argument.shared_bytes) offset = (shared + 15) / 16 * 16, shared = offset + argument.shared_bytes;
      values.push_back(argument.shared_bytes ? static_cast<const void *>(&offset) : argument.bytes.data());
    }
    call("cuLaunchKernel", function.handle, unsigned(grid[0]), unsigned(grid[1]), unsigned(grid[2]), unsigned(block[0]),
         unsigned(block[1]), unsigned(block[2]), shared, stream, values.data(), static_cast<void **>(nullptr));
  }

  Mark mark(uint64_t) override {
    Mark event = 0;
    call("cuEventCreate", &event, 0u);
    call("cuEventRecord", event, stream);
    return event;
  }
  void forget(Mark mark) override { attempt("cuEventDestroy_v2", mark); }
  bool reached(Mark mark) override { return enter(), attempt("cuEventQuery", mark) != not_ready; }
  void wait(Mark mark) override { call("cuEventSynchronize", mark); }
  uint64_t nanoseconds(Mark from, Mark to) override {
    float milliseconds = 0;
    call("cuEventElapsedTime", &milliseconds, from, to);
    return uint64_t(double(milliseconds) * 1e6);
  }
  void finish(uint64_t) override { call("cuStreamSynchronize", stream); }
};

Backend *open_driver() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  Driver *driver = library ? new Driver(library) : nullptr;
  return driver && driver->open() ? driver : nullptr;
}
}  // namespace bridge
