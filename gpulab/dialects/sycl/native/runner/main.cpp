// The main() of a kernel: it makes a queue, moves the arrays, and calls the learner's function.
// runner.py is the other end of its channel.
#ifndef __SYCL_DEVICE_ONLY__
#include <dlfcn.h>

#include <chrono>
#include <iostream>
#include <sycl/sycl.hpp>

#include "client.h"

template <class Work>
uint64_t wall_nanoseconds(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

#ifdef GPULAB_WALL_CLOCK
#include "clock.hpp"
#else
#include "events.hpp"
#endif

namespace {
enum Status { done, failed = 70, launch_refused };

char *allocate(size_t size, sycl::queue &queue) {
  char *start = sycl::aligned_alloc_device<char>(256, std::max<size_t>(size, 1), queue);
  if (!start) throw std::runtime_error("The device has too little free memory for the arrays.");
  return start;
}

struct Array {
  char *host, *device, *original;  // it has an original if it is put back as it was before each run
  size_t size;
  bool returned;
};

void serve(sycl::queue &queue) {
  int file = -1;
  const gpulab::Reply given = gpulab::detail::call("arguments", {}, {}, &file);
  auto word = given.words.begin();
  const uint64_t runs = *word++, flush_bytes = *word++;
  auto shared = static_cast<char *>(mmap(nullptr, *word++, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  if (shared == MAP_FAILED) throw std::runtime_error("The arrays cannot be opened.");
  uint64_t copy_nanoseconds = 0;
  auto copy = [&](void *to, const void *from, size_t size) {
    copy_nanoseconds += wall_nanoseconds([&] { queue.memcpy(to, from, size).wait(); });
  };

  std::vector<Array> arrays(*word++);
  for (auto &[host, device, original, size, returned] : arrays) {
    host = shared, size = *word++, shared += size;
    copy(device = allocate(size, queue), host, size);
    if (bool restored = *word++) queue.memcpy(original = allocate(size, queue), device, size).wait();
    returned = *word++;
  }
  // Each argument is its bytes. If it names an array, counting from 1, they are an offset, which becomes a pointer.
  struct alignas(128) Value {
    char bytes[4096];
  };
  std::vector<Value> values(*word++);
  sycl::queue passed = queue;
  std::vector<void *> arguments{&passed};
  size_t taken = 0;
  for (Value &value : values) {
    const uint64_t array = *word++;
    taken += given.text.copy(value.bytes, *word++, taken);
    if (array) *reinterpret_cast<uint64_t *>(value.bytes) += gpulab::word(arrays[array - 1].device);
    arguments.push_back(value.bytes);
  }
  auto function = reinterpret_cast<void (*)(void **)>(dlsym(RTLD_DEFAULT, given.text.c_str() + taken));
  if (!function) throw std::runtime_error("This device's compiler did not see the function. Is it inside an #if?");

  char *flush = flush_bytes ? allocate(flush_bytes, queue) : nullptr;
  for (uint64_t run = 0; run < runs; ++run) {
    for (Array &array : arrays)
      if (run && array.original) queue.memcpy(array.device, array.original, array.size).wait();
    if (flush) queue.memset(flush, run, flush_bytes).wait();
    passed = queue;
    uint64_t nanoseconds = timer::nanoseconds([&] {
      function(arguments.data());
      queue.wait_and_throw();
    });
    gpulab::detail::call("ran", {nanoseconds});
  }
  for (Array &array : arrays)
    if (array.returned) copy(array.host, array.device, array.size);
  gpulab::detail::call("results", {copy_nanoseconds});
}

[[noreturn]] void end(Status status) {
  std::cout.flush();
  std::fflush(nullptr);
  _exit(status);  // the runtimes take long to shut down, and have nothing to save
}
}  // namespace

// The linker starts here, so a main() left in the learner's source does no harm.
extern "C" int __wrap_main() {
  try {
    auto rethrow = [](sycl::exception_list errors) {
      for (auto &error : errors) std::rethrow_exception(error);
    };
    sycl::queue queue(rethrow, {sycl::property::queue::in_order(), sycl::property::queue::enable_profiling()});
    timer::prepare(queue);
    serve(queue);
    end(done);
  } catch (const std::exception &error) {
    auto *from_sycl = dynamic_cast<const sycl::exception *>(&error);
    std::cerr << error.what() << '\n';
    end(timer::refused || (from_sycl && from_sycl->code() == sycl::errc::nd_range) ? launch_refused : failed);
  }
}
#endif
