// A buffer owns the host memory that it was made from: once a command has used it, the host needs a host accessor.
// The Unified Runtime never hears of that memory. So for a trace this library is preloaded, and stands in front of two
// functions that SYCL's headers call in libsycl: a buffer's constructor, and the notice that an accessor was made.
#pragma once
#include <dlfcn.h>

#include <map>

#include "bridge.hpp"

namespace bridge {
class Buffers : public gpulab::watch::Extra {
 public:
  enum { unused, read, written };

 private:
  struct Owner {
    std::weak_ptr<void> alive;
    uint64_t start, stop;
    gpulab::detail::Stack made_at;
    int use = unused, next_use = unused;  // by commands since the last host accessor, and by the one being submitted
  };
  std::map<void *, Owner> owners;

  static bool is_sycls_doing() {
    Dl_info file;
    for (uint64_t place : gpulab::detail::stack())
      if (dladdr(reinterpret_cast<void *>(place + gpulab::detail::base()), &file) && strstr(file.dli_fname, "libsycl"))
        return true;
    return false;
  }
  void drop_dead() {
    for (auto it = owners.begin(); it != owners.end();) it = it->second.alive.expired() ? owners.erase(it) : ++it;
  }

 public:
  void on_buffer(const std::shared_ptr<void> &buffer, void *data, size_t size) {
    drop_dead();
    owners[buffer.get()] = {buffer, gpulab::word(data), gpulab::word(data) + size, gpulab::detail::stack()};
  }
  void on_accessor(void *buffer, int use) {
    if (auto found = owners.find(buffer); found != owners.end()) {
      Owner &it = found->second;
      use == unused ? it.use = it.next_use = unused : it.next_use = std::max(it.next_use, use);
    }
  }
  void on_command() {
    for (auto &[_, it] : owners) it.use = std::max(it.use, std::exchange(it.next_use, unused));
  }
  // SYCL brings the host's array up to date, as for `update_host`.
  void on_copy_to(uint64_t address) {
    for (auto &[_, it] : owners)
      if (it.start <= address && address < it.stop) it.use = unused;
  }

  void add_ranges(std::vector<gpulab::watch::Range> &ranges) override {
    drop_dead();
    for (auto &[_, it] : owners)
      if (it.use && !gpulab::watch::is_simulated(it.start)) ranges.push_back({it.start, it.stop, it.use == written});
  }
  bool touched(uint64_t address, bool writes) override {
    for (auto at = owners.begin(); at != owners.end(); ++at)
      if (Owner &it = at->second; it.start <= address && address < it.stop && it.use > (writes ? unused : read)) {
        if (!it.alive.expired() && !is_sycls_doing()) gpulab::touch_owned(it.made_at, writes);
        return owners.erase(at), true;
      }
    return false;
  }
};

// Null unless this is a trace.
Buffers *buffers() {
  static Buffers *const all = [] {
    gpulab::Hold hold;
    bool is_simulated = gpulab::channel() >= 0 && !std::getenv("GPULAB_SYCL_GPU");  // a function has a channel there too
    if (!is_simulated || !gpulab::figure("tracing")) return (Buffers *)nullptr;
    gpulab::detail::watched();
    return static_cast<Buffers *>(gpulab::watch::state.extra = new Buffers);
  }();
  return all;
}
void note_copy_to(void *target) {
  if (buffers()) buffers()->on_copy_to(gpulab::word(target));
}
void note_command() {
  if (buffers()) buffers()->on_command();
}
}  // namespace bridge

#define IN_FRONT_OF(symbol, name, ...)                                                   \
  void name(__VA_ARGS__) __asm__(symbol);                                                \
  decltype(&name) real_##name() {                                                        \
    static const auto real = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, symbol)); \
    return real;                                                                         \
  }                                                                                      \
  void name(__VA_ARGS__)

// A sycl::buffer begins with the shared pointer to its implementation.
IN_FRONT_OF("_ZN4sycl3_V16detail12buffer_plainC2EPvmmRKNS0_13property_listE"
            "St10unique_ptrINS1_19SYCLMemObjAllocatorESt14default_deleteIS8_EE",
            make_buffer, std::shared_ptr<void> *buffer, void *data, size_t size, size_t alignment, void *properties,
            void *allocator) {
  gpulab::Hold hold;
  real_make_buffer()(buffer, data, size, alignment, properties, allocator);
  if (data && size && bridge::buffers()) bridge::buffers()->on_buffer(*buffer, data, size);
}

IN_FRONT_OF("_ZN4sycl3_V16detail23constructorNotificationEPvS2_NS0_6access6targetENS3_4modeERKNS1_13code_locationE",
            announce_accessor, void *buffer, void *accessor, int target, int mode, void *location) {
  constexpr int host_buffer = 2018, host_task = 2021, read = 1024;  // from sycl/access/access.hpp
  gpulab::Hold hold;
  real_announce_accessor()(buffer, accessor, target, mode, location);
  using bridge::Buffers;
  int use = target == host_buffer || target == host_task ? Buffers::unused : mode == read ? Buffers::read : Buffers::written;
  if (bridge::buffers()) bridge::buffers()->on_accessor(buffer, use);
}
