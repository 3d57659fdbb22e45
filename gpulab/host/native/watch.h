// Sees the host read or write memory that queued work may still be using, by taking away its access to those pages.
//
// A page holds other data too. An access to that is let through alone, by running one instruction with the trap flag.
// Where a library makes it, we wait instead for the return to the program's code, by making that unexecutable.
// A system call would fail on a closed page, so Linux is asked to hand each to us first, and we make it with the pages
// open. That works for one thread. With more, or before Linux 5.11, only whole pages of the device's own are closed.
// All this needs x86-64; elsewhere nothing is watched.
#pragma once
#include <link.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <vector>

extern "C" char __libc_single_threaded __attribute__((weak));

namespace gpulab::watch {
struct Range {
  uint64_t start, stop, reads_too;
};
// An API may know of more memory than the server does.
struct Extra {
  virtual void add_ranges(std::vector<Range> &ranges) = 0;
  virtual bool touched(uint64_t address, bool writes) = 0;  // true if that range is now dealt with
};

constexpr uint64_t page = 4096;
constexpr size_t max_ranges = 64;
// A step takes some microseconds, so they are rationed. With none left, a page is open until the program's next call.
constexpr int most_steps = 4096, most_between_calls = 2048, least_between_calls = 32;
constexpr std::chrono::microseconds to_earn_a_step{500};

// On pages of its own, so that a signal handler can always reach it.
struct alignas(page) State {
  std::recursive_mutex mutex;
  int depth = 0;  // of calls into gpulab; the pages are open meanwhile
  Range ranges[max_ranges] = {};
  size_t count = 0;
  std::vector<Range> *wanted = nullptr;  // by the server
  Extra *extra = nullptr;
  pid_t dispatching = 0;  // the process that is handed its system calls, which a child of it is not
  Range code = {};  // the program's, unless this library is a part of it
  std::chrono::steady_clock::time_point last_earned = {};
  bool is_deferred = false, may_defer = false;
  bool is_closed = false, is_alone = false, wants_closing = false;
  bool runs_a_script = false;  // then the program's own work is done by libraries
  volatile char catches_system_calls = 0;
  uint64_t stepping[8] = {}, generation = 0;
  int stepping_count = 0, steps_left = 0, steps_saved = most_steps;
};
inline State state;

inline bool is_simulated(uint64_t address) {
  uint64_t slot = address >> 36;
  return (slot >= 352 && slot < 1280) || (slot >= 2050 && slot < 2700);
}

// The executable, which is the first of the loaded files.
inline dl_phdr_info program() {
  dl_phdr_info first;
  auto keep = [](dl_phdr_info *file, size_t, void *out) { return *static_cast<dl_phdr_info *>(out) = *file, 1; };
  dl_iterate_phdr(keep, &first);
  return first;
}
// Is the address in a part of the file that has none of those flags?
inline bool holds(const dl_phdr_info &file, uint64_t address, unsigned without = 0) {
  uint64_t offset = address - file.dlpi_addr;
  for (auto *part = file.dlpi_phdr; part < file.dlpi_phdr + file.dlpi_phnum; ++part)
    if (part->p_type == PT_LOAD && !(part->p_flags & without) && offset - part->p_vaddr < part->p_memsz) return true;
  return false;
}

inline void merge(std::vector<Range> &ranges, Range added) {
  for (Range &range : ranges)
    if (range.reads_too == added.reads_too && range.start <= added.stop && added.start <= range.stop) {
      range.start = std::min(range.start, added.start), range.stop = std::max(range.stop, added.stop);
      return;
    }
  if (ranges.size() < max_ranges) ranges.push_back(added);
}

#ifdef __x86_64__
// The C library is reached through a table that may lie on a closed page.
inline long system_call(long number, long a, long b, long c, long d = 0, long e = 0, long f = 0) {
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
  return number;
}
inline bool protect(uint64_t start, uint64_t stop, int access) {
  return !system_call(SYS_mprotect, start & -page, ((stop + page - 1) & -page) - (start & -page), access);
}
inline void open() {
  state.catches_system_calls = 0;
  if (state.is_deferred) protect(state.code.start, state.code.stop, PROT_READ | PROT_EXEC), state.is_deferred = false;
  if (!state.is_closed) return;
  for (size_t i = 0; i < state.count; ++i) protect(state.ranges[i].start, state.ranges[i].stop, PROT_READ | PROT_WRITE);
  state.is_closed = false, state.stepping_count = 0;
}
// Closes what is watched between two addresses.
inline void close(uint64_t start = 0, uint64_t stop = -page) {
  state.catches_system_calls = 0;
  for (uint64_t reads_too = 0; reads_too < 2; ++reads_too)
    for (size_t i = 0; i < state.count; ++i)
      if (Range &it = state.ranges[i]; it.reads_too == reads_too && it.start < stop && start < it.stop)
        protect(std::max(it.start, start), std::min(it.stop, stop), reads_too ? PROT_NONE : PROT_READ);
  state.is_closed = true, state.catches_system_calls = state.is_alone;
}

// Leaves everything open until the program's own code runs again.
inline void defer() {
  open();
  state.is_deferred = state.catches_system_calls = protect(state.code.start, state.code.stop, PROT_READ);
}
inline bool spend(int steps) { return state.steps_saved -= steps, (state.steps_left -= steps) >= 0; }
inline bool is_own_code(uint64_t address) { return state.code.start <= address && address < state.code.stop; }

inline bool is_constant(uint64_t address) {
  auto has = [](dl_phdr_info *file, size_t, void *address) -> int { return holds(*file, uint64_t(address), PF_W); };
  return dl_iterate_phdr(has, reinterpret_cast<void *>(address));
}

// The program is about to go on with its own code.
inline void resume() {
  ++state.generation, state.count = 0;
  if (!state.wanted) return;
  std::vector<Range> ranges = *state.wanted;
  if (state.extra) state.extra->add_ranges(ranges);
  state.is_alone = !ranges.empty() && &__libc_single_threaded && __libc_single_threaded && state.dispatching == getpid();
  for (Range it : ranges) {
    if (!state.is_alone) it.start = (it.start + page - 1) & -page, it.stop &= -page;
    if (it.start < it.stop && state.count < max_ranges &&
        (is_simulated(it.start) || (state.is_alone && !is_constant(it.start))))
      state.ranges[state.count++] = it;
  }
  auto is_ordinary = [](const Range &it) { return !is_simulated(it.start); };
  state.may_defer = state.code.stop && std::any_of(state.ranges, state.ranges + state.count, is_ordinary);
  auto earned = (std::chrono::steady_clock::now() - state.last_earned) / to_earn_a_step;
  state.last_earned += earned * to_earn_a_step;
  state.steps_saved = std::clamp<long>(state.steps_saved + earned, 0, most_steps);
  state.steps_left = std::clamp(state.steps_saved, least_between_calls, most_between_calls);
}
// A handler has a stack of its own, so it can close the page that this function's is on.
inline void close_all() {
  if (!state.count) return;
  if (!state.is_alone) return close();
  if (state.may_defer) return defer();
  state.wants_closing = true;
  __asm__ volatile("int3" ::: "memory");
}

// A handler's lock. A thread that is alone needs none, and could not safely call for one.
struct Exclusive {
  const bool locks = !state.is_alone;
  Exclusive() { locks ? state.mutex.lock() : void(); }
  ~Exclusive() { locks ? state.mutex.unlock() : void(); }
};
inline greg_t *registers(void *context) { return static_cast<ucontext_t *>(context)->uc_mcontext.gregs; }
inline uint64_t instruction(void *context) { return registers(context)[REG_RIP]; }
constexpr greg_t trap_flag = 0x100;

inline void on_trap(int number, siginfo_t *, void *context) {
  Exclusive hold;
  greg_t &flags = registers(context)[REG_EFL];
  if (flags & trap_flag) {
    for (flags &= ~trap_flag; state.stepping_count;) {
      uint64_t start = state.stepping[--state.stepping_count];
      close(start, start + page);
    }
  } else if (state.wants_closing) {
    state.wants_closing = false, close();
  } else {
    open(), signal(number, SIG_DFL), raise(number);
  }
}

inline void on_system_call(int, siginfo_t *info, void *context) {
  greg_t *r = registers(context);
  open();
  switch (info->si_syscall) {
    case SYS_read: case SYS_write: case SYS_readv: case SYS_writev: case SYS_pread64: case SYS_pwrite64:
    case SYS_openat: case SYS_close: case SYS_fstat: case SYS_newfstatat: case SYS_lseek: case SYS_ioctl:
    case SYS_brk: case SYS_mmap: case SYS_munmap: case SYS_futex: case SYS_getpid: case SYS_getrandom:
    case SYS_clock_gettime: case SYS_clock_nanosleep: case SYS_sched_yield:
      r[REG_RAX] = system_call(info->si_syscall, r[REG_RDI], r[REG_RSI], r[REG_RDX], r[REG_R10], r[REG_R8], r[REG_R9]);
      return state.may_defer ? defer() : close();
    default:  // it may start a thread or block a signal, so it is made again with everything left open
      r[REG_RAX] = info->si_syscall, r[REG_RIP] -= 2;
  }
}

// Deals with a fault if it is on a watched page. `report` tells the server, and says whether that was a race.
inline bool on_fault(uint64_t address, void *context, bool (*report)(uint64_t, bool, void *)) {
  Exclusive hold;
  bool writes = registers(context)[REG_ERR] & 2, is_ours = false, is_watched = false;
  if (state.is_deferred && is_own_code(address) && !writes) {
    if (open(); !state.depth && spend(1)) close();
    return true;
  }
  for (size_t i = 0; i < state.count && state.is_closed; ++i) {
    Range &it = state.ranges[i];
    is_ours |= (it.start & -page) <= address && (address & -page) < it.stop;
    is_watched |= it.start <= address && address < it.stop && (writes || it.reads_too);
  }
  if (!is_ours) return false;
  if (state.depth) return open(), true;
  if (int left = state.steps_left; is_watched && left > 0) {
    if (report(address, writes, context)) return true;
    state.steps_left = left, spend(15);  // it fell in a gap that only the server knows of
    if (state.is_deferred) open(), close();
  }
  if (state.may_defer && !is_own_code(instruction(context)) && !state.stepping_count) return defer(), true;
  char caught = state.catches_system_calls;
  state.catches_system_calls = 0;
  bool is_open = protect(address, address + 1, PROT_READ | PROT_WRITE);
  state.catches_system_calls = caught;
  if (is_open && state.stepping_count < 8 && spend(1)) {
    state.stepping[state.stepping_count++] = address & -page;
    registers(context)[REG_EFL] |= trap_flag;
  }
  return is_open;
}

inline void start() {
  const dl_phdr_info file = program();
  for (auto *part = file.dlpi_phdr; part < file.dlpi_phdr + file.dlpi_phnum; ++part)
    if (part->p_type == PT_LOAD && part->p_flags & PF_X)
      state.code = {file.dlpi_addr + part->p_vaddr, file.dlpi_addr + part->p_vaddr + part->p_memsz};
  if (state.runs_a_script || is_own_code(reinterpret_cast<uint64_t>(on_trap))) state.code = {};
  state.last_earned = std::chrono::steady_clock::now();
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  action.sa_sigaction = on_trap;
  sigaction(SIGTRAP, &action, nullptr);
  action.sa_sigaction = on_system_call;
  sigaction(SIGSYS, &action, nullptr);
  sigaction(SIGSYS, nullptr, &action);  // for the few instructions by which a handler returns: those calls go through
  constexpr int set_syscall_user_dispatch = 59;
  if (!prctl(set_syscall_user_dispatch, 1L, action.sa_restorer, 16L, &state.catches_system_calls))
    state.dispatching = getpid();
}
#else
inline void open() {}
inline void resume() {}
inline void close_all() {}
inline void start() {}
inline uint64_t instruction(void *) { return 0; }
inline bool on_fault(uint64_t, void *, bool (*)(uint64_t, bool, void *)) { return false; }
#endif
}  // namespace gpulab::watch

namespace gpulab {
// While one lives, this thread alone is inside gpulab, and no memory is watched.
struct Hold {
  Hold() {
    watch::state.mutex.lock();
    if (!watch::state.depth++) watch::open();
  }
  ~Hold() {
    if (watch::state.depth == 1) watch::resume();
    if (!--watch::state.depth) watch::close_all();
    watch::state.mutex.unlock();
  }
  Hold(const Hold &) = delete;
};
}  // namespace gpulab
