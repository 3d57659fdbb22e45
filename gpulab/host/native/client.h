// The one way from a host process to gpulab. device.py is the model that these calls reach.
// C++17, header only, safe to call from several threads. Work is done at once, but counts as queued: see `On`.
#pragma once
#include <map>

#include "channel.h"
#include "faults.h"

namespace gpulab {

// Findings give their cures in this API's words: a table of messages.toml. They are CUDA's until then.
inline void introduce(const std::string &api) { detail::call("introduce", {}, api); }

// Queue 0 is there from the start.
inline uint64_t make_queue(Queue kind) { return detail::call("queue", {uint64_t(kind)}).words.at(0); }
// The event of this thread's latest operation.
inline uint64_t last_operation() { return detail::last_event; }
// An event that follows `on.after`, or with none of those, all the work of its queue.
inline uint64_t mark(const On &on) { return detail::call("mark", detail::with({false}, on)), last_operation(); }
// The same, and the queue's later work follows it, even if that is out of order.
inline uint64_t barrier(const On &on) { return detail::call("mark", detail::with({true}, on)), last_operation(); }
// The host waits.
inline void wait(uint64_t event) { detail::call("wait", {event}); }
inline void finish(uint64_t queue) { detail::call("finish", {queue}); }
inline void finish_all() { detail::call("finish_all", {}); }
// Work that nothing waited for is still running when first asked about. The next answer is true, and is a wait.
inline bool query(uint64_t event) { return detail::call("query", {event}).words.at(0); }
inline bool query_queue(uint64_t queue) { return detail::call("query_queue", {queue}).words.at(0); }
// Has the host waited for it?
inline bool is_done(uint64_t event) { return detail::call("is_done", {event}).words.at(0); }
// Waits for everything, and gives the variables at file scope their first values.
inline void reset() { detail::call("reset", {}); }

// While one lives, all copies, fills and launches are parts of one operation of a library's, such as "cublasSgemm".
struct Library {
  Library(const std::string &name, const On &on, uint64_t flops = 0) : name(name), on(on), flops(flops) {
    detail::call("library", {});
  }
  ~Library() { detail::call("library", detail::with({flops}, on), name); }
  Hold hold;
  const std::string name;
  const On on;
  const uint64_t flops;  // for the estimate of its time
};

// From now on the server estimates when each operation would start and end on a GPU.
inline void start_clock() {
  static const bool is_started = (detail::call("time", {}), true);
  (void)is_started;
}
// Its start and end, in nanoseconds. Event 0 gives the host's time on that clock.
inline Words times(uint64_t event) { return detail::call("time", {event}).words; }
// The seconds between two events. If no work lies between them, it is the time that the host itself took.
inline double elapsed(uint64_t first, uint64_t last, std::chrono::duration<double> by_the_host) {
  Words found = detail::call("time", {first, last}).words;
  return found.empty() ? by_the_host.count() : int64_t(found[0]) * 1e-9;
}

namespace detail {
inline bool map(int file, uint64_t address, size_t size) {
  void *mapped = mmap(reinterpret_cast<void *>(address), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
  return close(file), word(mapped) == address;
}
}  // namespace detail

// Managed and pinned memory is mapped here at the address that kernels use.
// Pitched memory has a row every `pitch` bytes, of which the first `width` hold data.
inline Status allocate(void **out, size_t size, Memory kind, size_t pitch = 0, size_t width = 0) {
  Hold hold;
  int file = -1;
  Reply reply = detail::call("allocate", {uint64_t(kind), size, pitch, width}, {}, &file);
  *out = reply.ok() ? reinterpret_cast<void *>(reply.words[0]) : nullptr;
  return file < 0 || detail::map(file, reply.words[1], reply.words[2]) ? reply.status : Status::no_memory;
}

enum class Freed : uint64_t {
  now,        // by the host, which races with any work on it that it has not waited for
  after_all,  // the host first waits for the whole device, as in cudaFree
  later,      // once all work on it is done
  in_queue
};
// With `kind`, the memory must have been allocated that way; `device` also takes managed memory.
inline Status release(void *pointer, Freed when = Freed::now, Memory kind = Memory::host, const On &on = {}) {
  Hold hold;
  Reply reply = detail::call("release", detail::with({word(pointer), uint64_t(kind), uint64_t(when)}, on));
  if (reply.ok() && reply.words[0]) munmap(pointer, reply.words[0]);
  return reply.status;
}

struct Place {
  Memory kind;
  char *start;
  size_t size;
};
inline Place find(const void *pointer) {
  Words found = detail::call("find", {word(pointer)}).words;
  return {Memory(found[0]), reinterpret_cast<char *>(found[1]), found[2]};
}

// `height` rows of `width` bytes, between memory of any kinds. A `direction` is checked against the pointers.
inline Status copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                        Direction direction = Direction::inferred, const On &on = {}) {
  Hold hold;
  Words words{word(to), to_pitch, word(from), from_pitch, width, height, uint64_t(direction)};
  Reply reply = detail::call("copy", detail::with(words, on));
  if (!reply.ok()) return reply.status;
  if (to_pitch == width && from_pitch == width) width *= std::exchange(height, 1);  // rows with no gaps travel as one
  auto target = static_cast<char *>(to), source = static_cast<char *>(const_cast<void *>(from));
  if (is_simulated(to) && !is_simulated(from)) detail::transfer(source, from_pitch, width, height, true);
  if (!is_simulated(to) && is_simulated(from)) detail::transfer(target, to_pitch, width, height, false);
  if (!is_simulated(to) && !is_simulated(from))
    for (size_t row = 0; row < height; ++row) std::memmove(target + row * to_pitch, source + row * from_pitch, width);
  return Status::ok;
}

// Repeats `pattern` along each row. Ordinary host memory is refused.
inline Status fill_rows(void *to, size_t pitch, const std::string &pattern, size_t width, size_t height,
                        const On &on = {}) {
  return detail::call("fill", detail::with({word(to), pitch, width, height}, on), pattern).status;
}
inline Status fill(void *to, const std::string &pattern, size_t size, const On &on = {}) {
  return fill_rows(to, size, pattern, size, 1, on);
}

// `image` goes to the server's `load` function, which makes the builds from it. words: the module's number.
inline Reply load(const std::string &image) { return detail::call("load", {}, image); }
// words: the kernel's static shared bytes, then the size of each parameter.
inline Reply describe(uint64_t module, const std::string &entry) { return detail::call("describe", {module}, entry); }
// words: the variable's address and size. The host can reach one that is `managed`.
inline Reply symbol(uint64_t module, const std::string &name, bool managed = false) {
  int file = -1;
  Reply reply = detail::call("symbol", {module, managed}, name, &file);
  if (file >= 0) detail::map(file, reply.words[0], reply.words[1]);
  return reply;
}
inline std::string device_name() { return detail::call("property", {}, "name").text; }
// A number among the properties of the simulator's Device, or its x, y or z. One that it does not have is 0.
inline uint64_t figure(const std::string &name, size_t axis = 0) {
  std::lock_guard lock(detail::mutex);
  static auto &known = *new std::map<std::string, Words>;
  if (!known.count(name) || name == "free_memory_bytes") known[name] = detail::call("property", {}, name).words;
  return axis < known[name].size() ? known[name][axis] : 0;
}
// Adds a finding to the program's result. With no server, as on a GPU, it is printed.
// Its kind decides whether it is a warning, unless it `is_error`.
inline void explain(Finding kind, const std::string &text, bool is_error = false) {
  if (channel() < 0) return void(std::fprintf(stderr, "gpulab: %s\n", text.c_str()));
  detail::call("explain", {uint64_t(kind), is_error}, text);
}

// Where the paths in an image or among a compiler's options start.
inline std::string working_folder() {
  char path[4096];
  return getcwd(path, sizeof path) ? path : "/";
}

struct Argument {
  std::string bytes;        // of a value
  size_t shared_bytes = 0;  // if not zero, the launch allocates this much shared memory, and passes its offset
};
using Dim3 = std::array<uint64_t, 3>;

// text: what the kernel printed, for the caller to write when a GPU would.
// Only a `cooperative` launch has a barrier for its whole grid.
inline Reply launch(uint64_t module, const std::string &entry, Dim3 grid, Dim3 block,
                    const std::vector<Argument> &arguments, size_t shared_bytes = 0, const On &on = {},
                    bool cooperative = true) {
  Words words{module, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared_bytes, cooperative, arguments.size()};
  std::string text;
  for (const Argument &argument : arguments) {
    words.insert(words.end(), {argument.bytes.size(), argument.shared_bytes});
    text += argument.bytes;
  }
  return detail::call("launch", detail::with(words, on), text + entry);
}

// `description` is a Description of textures.py. words: the handle that a kernel takes.
inline Reply texture(const Words &description) { return detail::call("texture", description); }
// The same for a surface over packed rows of `width` bytes. `forget_texture` takes both.
inline Reply surface(void *start, uint64_t width, uint64_t height, uint64_t depth) {
  return detail::call("surface", {word(start), width, height, depth});
}
inline void forget_texture(uint64_t handle) { detail::call("forget", {handle}); }

}  // namespace gpulab
