// What happens when the host touches memory that it should not: a race is reported, or a crash explained.
#pragma once
#include "channel.h"

namespace gpulab {
// The host reads or writes this byte. Was any work on it still pending?
inline bool touch(uint64_t address, bool writes) { return detail::call("touch", {address, writes}).words.at(0); }
// The host uses memory that it has lent to a buffer, which was made at that place.
inline void touch_owned(const detail::Stack &made_at, bool writes) {
  detail::call("owned", {writes}, std::string(reinterpret_cast<const char *>(made_at.data()), sizeof made_at));
}

namespace detail {
inline struct sigaction earlier_handler;
inline uint64_t stack_top;

// A stack's addresses are just past their calls, so the instruction that faulted is given as if it were one.
inline Stack stack_of_fault(void *context) {
  const uint64_t at = watch::instruction(context) - base();
  Stack places = stack();
  std::replace(places.begin(), places.end(), at, at + 1);
  return places;
}
inline void on_segfault(int number, siginfo_t *info, void *context) {
  const uint64_t address = word(info->si_addr);
  auto report = [](uint64_t address, bool writes, void *context) {
    Hold hold;
    From from(stack_of_fault(context));
    return (watch::state.extra && watch::state.extra->touched(address, writes)) || touch(address, writes);
  };
  if (watch::on_fault(address, context, report)) return;
  // Another thread may have opened the page since. If not, the instruction comes here again.
  static thread_local uint64_t tried = 0;
  const uint64_t attempt = address + watch::state.generation;
  if (watch::is_simulated(address) && std::exchange(tried, attempt) != attempt) return;
  if (earlier_handler.sa_flags & SA_SIGINFO && !watch::is_simulated(address))  // such as a garbage collector's
    return earlier_handler.sa_sigaction(number, info, context);
  Hold hold;
  From from(stack_of_fault(context));
  bool below_stack = stack_top - address < (uint64_t(1) << 30);
  bool in_library = !watch::holds(watch::program(), watch::instruction(context));
  if (!copying) call("crash", {address, below_stack, in_library});
  signal(number, SIG_DFL), raise(number);
}
}  // namespace detail

// From now on a crash is explained before the process dies, such as a host read of device memory.
inline void explain_crashes() {
  Hold hold;
  if (detail::stack_top) return;
  detail::stack_top = word(__builtin_frame_address(0));
  detail::stack();  // loads the unwinder now, since a signal handler should not
  constexpr size_t room = 1 << 18;  // for the handlers, when the stack is watched, or is what ran out
  stack_t other{mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0, room};
  sigaltstack(&other, nullptr);
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  action.sa_sigaction = detail::on_segfault;
  sigaction(SIGSEGV, &action, &detail::earlier_handler);
}

// Nothing is set up for watching until there is something to watch, which is only in a trace.
inline std::vector<watch::Range> &detail::watched() {
  if (!watch::state.wanted) explain_crashes(), watch::start(), watch::state.wanted = new std::vector<watch::Range>;
  return *watch::state.wanted;
}

}  // namespace gpulab
