// The messages between a host process and gpulab. server.py is the other end.
#pragma once
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "watch.h"

namespace gpulab {

// These numbers are those of protocol.py.
enum class Status : uint32_t {
  ok,
  invalid,
  no_memory,
  not_found,
  bad_launch,
  illegal_address,
  misaligned,
  assertion,
  trap
};
enum class Memory : uint64_t { host, device, managed, pinned };
enum class Direction : uint64_t { host_to_host, host_to_device, device_to_host, device_to_device, inferred };
enum class Finding : uint64_t { invalid_call, failed_launch, unchecked_error, missing_wait, limitation };
// A blocking queue is in order, and also takes turns with queue 0, as CUDA's streams do with the default one.
enum class Queue : uint64_t { in_order, blocking, out_of_order };
// Does the host wait for an operation? The last two decide by the kinds of memory, as CUDA's copies and fills do.
enum class Wait : uint64_t { no, yes, cuda_sync, cuda_async };

using Words = std::vector<uint64_t>;
// Where an operation goes, and the events that it must follow. An event is an operation's number, and 0 is none.
struct On {
  uint64_t queue = 0;
  Wait wait = Wait::no;
  Words after = {};
};
struct Reply {
  Status status;
  Words words;
  std::string text;
  bool ok() const { return status == Status::ok; }
};

// The socket to the server, or -1 when this process has none.
inline int channel() {
  static const int number = std::getenv("GPULAB_SOCKET") ? std::atoi(std::getenv("GPULAB_SOCKET")) : -1;
  return number;
}
inline uint64_t word(const void *pointer) { return reinterpret_cast<uint64_t>(pointer); }
inline bool is_simulated(const void *pointer) { return watch::is_simulated(word(pointer)); }

namespace detail {
inline std::recursive_mutex &mutex = watch::state.mutex;
inline thread_local bool copying = false;
inline thread_local uint64_t last_event = 0;
struct Header {
  char name[16];
  uint64_t words, bytes;
};
struct ReplyHeader {
  uint32_t status, words;
  uint64_t bytes, event;
  uint32_t watches, afresh;
};

[[noreturn]] inline void lost() {
  std::fputs("This program was built for gpulab's simulator, and has no connection to it.\n", stderr);
  _exit(70);
}
inline void send_all(const void *from, size_t size) {
  for (auto at = static_cast<const char *>(from); size;) {
    ssize_t sent = send(channel(), at, size, MSG_NOSIGNAL);
    if (sent > 0)
      at += sent, size -= sent;
    else if (errno != EINTR)
      lost();
  }
}
inline void receive_all(void *to, size_t size, int *file = nullptr) {
  for (auto at = static_cast<char *>(to); size;) {
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    iovec part{at, size};
    msghdr message{nullptr, 0, &part, 1, control, sizeof control, 0};
    ssize_t got = recvmsg(channel(), &message, 0);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) lost();
    if (file && CMSG_FIRSTHDR(&message)) std::memcpy(file, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof *file);
    at += got, size -= got;
  }
}
inline uint64_t base() {
  static const uint64_t address = watch::program().dlpi_addr;
  return address;
}
// The calls that led here, as addresses in the executable's file. The server finds the learner's line in them.
using Stack = std::array<uint64_t, 32>;
inline thread_local const Stack *stand_in_stack = nullptr;
inline bool (*interpreters_line)(Stack &) = nullptr;  // in a script, it gives the line in the place of a stack
inline Stack stack() {
  if (stand_in_stack) return *stand_in_stack;
  if (Stack line; interpreters_line && interpreters_line(line)) return line;
  void *frames[32];
  Stack places{};
  for (int i = 0, count = backtrace(frames, 32); i < count; ++i) places[i] = word(frames[i]) - base();
  return places;
}
// While one lives, calls count as made from this stack.
struct From {
  const Stack stack, *const outer = stand_in_stack;
  explicit From(const Stack &stack) : stack(stack) { stand_in_stack = &this->stack; }
  ~From() { stand_in_stack = outer; }
};
inline std::vector<watch::Range> &watched();
// `name` is that of one of the server's handlers.
inline Reply call(const char *name, const Words &words, const std::string &text = {}, int *file = nullptr) {
  Hold hold;
  Header header{{}, words.size(), text.size()};
  std::strncpy(header.name, name, sizeof header.name - 1);
  Stack places = stack();
  std::string request(reinterpret_cast<char *>(&header), sizeof header);
  request.append(reinterpret_cast<char *>(places.data()), sizeof places);
  request.append(reinterpret_cast<const char *>(words.data()), words.size() * 8).append(text);
  send_all(request.data(), request.size());
  ReplyHeader answer;
  receive_all(&answer, sizeof answer, file);
  Reply reply{Status(answer.status), Words(answer.words), std::string(answer.bytes, 0)};
  std::vector<watch::Range> added(answer.watches);
  receive_all(reply.words.data(), answer.words * 8);
  receive_all(reply.text.data(), answer.bytes);
  receive_all(added.data(), added.size() * sizeof added[0]);
  if (answer.event) last_event = answer.event;
  if (answer.afresh) watched().clear();
  for (watch::Range range : added) watch::merge(watched(), range);
  return reply;
}
// The words of a request for work.
inline Words with(Words words, const On &on) {
  words.insert(words.end(), {on.queue, uint64_t(on.wait)});
  words.insert(words.end(), on.after.begin(), on.after.end());
  return words;
}
// Moves rows of ordinary host memory through a buffer, so that a bad pointer crashes as it would with a GPU.
inline void transfer(char *host, size_t pitch, size_t width, size_t height, bool sending) {
  static char buffer[1 << 18];
  copying = true;
  for (size_t row = 0; row < height; ++row)
    for (size_t done = 0, size; done < width; done += size) {
      size = std::min(sizeof buffer, width - done);
      if (sending)
        send_all(std::memcpy(buffer, host + row * pitch + done, size), size);
      else
        receive_all(buffer, size), std::memcpy(host + row * pitch + done, buffer, size);
    }
  copying = false;
}
}  // namespace detail
}  // namespace gpulab
