// The back end for gpulab's simulator. The server explains each refusal.
#pragma once
#include <chrono>

#include "bridge.hpp"

namespace bridge {
class Simulator : public Backend {
  On on;  // of the command that is being given
  bool has_work = false;

  struct Moment {
    uint64_t event;
    std::chrono::steady_clock::time_point time;
  };
  static Moment *moment(Mark mark) { return reinterpret_cast<Moment *>(mark); }
  // A command of several parts is a chain of them.
  const On &next_part() {
    if (std::exchange(has_work, true)) on.after = {gpulab::last_operation()};
    return on;
  }
  static void check(gpulab::Status status) {
    if (status == gpulab::Status::no_memory) throw Failure{UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
    if (status == gpulab::Status::invalid) throw Failure{UR_RESULT_ERROR_INVALID_VALUE};
    if (status != gpulab::Status::ok) throw Failure{UR_RESULT_ERROR_UNKNOWN};
  }
  static gpulab::Words checked(const gpulab::Reply &reply) { return check(reply.status), reply.words; }

 public:
  uint64_t number(const std::string &name, unsigned axis) override { return gpulab::figure(name, axis); }
  std::string text(const std::string &name) override { return name == "vendor" ? "gpulab" : gpulab::device_name(); }

  void *allocate(size_t size, Memory kind) override {
    void *start = nullptr;
    check(gpulab::allocate(&start, size, kind));
    return start;
  }
  void release(void *pointer, bool by_program) override {
    check(gpulab::release(pointer, by_program ? gpulab::Freed::now : gpulab::Freed::later));
  }
  Place find(const void *pointer) override { return gpulab::find(pointer); }
  void copy(void *to, const void *from, size_t size) override {
    check(gpulab::copy_rows(to, size, from, size, size, 1, gpulab::Direction::inferred, next_part()));
  }
  void fill(void *to, const std::string &pattern, size_t size) override {
    check(gpulab::fill(to, pattern, size, next_part()));
  }

  // The server holds both builds of the one module, so the image need not travel.
  uint64_t load(const std::string &) override {
    static const uint64_t module = checked(gpulab::load(""))[0];
    return module;
  }
  Function function(uint64_t module, const std::string &name) override {
    return {module, name, number("max_threads_per_block", 0), checked(gpulab::describe(module, name))[0], 0, 0};
  }
  void launch(const Function &function, Dim3 grid, Dim3 block, const std::vector<Argument> &arguments) override {
    gpulab::Reply reply = gpulab::launch(function.handle, function.name, grid, block, arguments, 0, next_part());
    std::fwrite(reply.text.data(), 1, reply.text.size(), stdout);
    check(reply.status);
  }

  uint64_t make_queue(bool in_order) override {
    return gpulab::make_queue(in_order ? gpulab::Queue::in_order : gpulab::Queue::out_of_order);
  }
  void begin(const On &place) override { on = place, has_work = false; }
  uint64_t end(bool is_barrier) override {
    return has_work ? gpulab::last_operation() : is_barrier ? gpulab::barrier(on) : gpulab::mark(on);
  }

  Mark mark(uint64_t event) override { return gpulab::word(new Moment{event, std::chrono::steady_clock::now()}); }
  uint64_t event_of(Mark mark) override { return moment(mark)->event; }
  void forget(Mark mark) override { delete moment(mark); }
  bool reached(Mark mark) override { return gpulab::query(event_of(mark)); }
  void wait(Mark mark) override { gpulab::wait(event_of(mark)); }
  uint64_t nanoseconds(Mark from, Mark to) override {
    return std::chrono::nanoseconds(moment(to)->time - moment(from)->time).count();
  }
  void start_clock() override { gpulab::start_clock(); }
  gpulab::Words estimated(Mark mark) override {
    return is_in_function ? gpulab::Words{} : gpulab::times(mark ? event_of(mark) : 0);
  }
  void finish(uint64_t queue) override { gpulab::finish(queue); }
};

Backend *open_simulator() {
  if (gpulab::channel() < 0) return nullptr;
  gpulab::explain_crashes(), gpulab::introduce("sycl");
  return new Simulator;
}
}  // namespace bridge
