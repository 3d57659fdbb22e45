// OpenCL's objects, and how a call fails. Each file here defines some of OpenCL's functions; table.cpp lists them.
#pragma once
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <condition_variable>
#include <functional>
#include <unordered_set>

#include "client.h"

namespace gpulab::opencl {

extern cl_icd_dispatch table;
inline std::recursive_mutex calls;  // held during each

// A call's error code. With a reason, it is also a finding: a program that only probes the device is given none.
struct Failure {
  cl_int code;
  const char *name;
  std::string why;
};
#define REQUIRE(holds, code, why) ((holds) ? void() : throw gpulab::opencl::Failure{code, #code, why})
inline std::string number(size_t value) { return std::to_string(value); }

// An object is never deleted, so that a handle that was released gets an error and no crash.
struct Object {
  cl_icd_dispatch *dispatch = &table;  // the loader looks for it here
  cl_uint references = 1;
  std::vector<std::function<void()>> when_released;  // the last is called first
};
inline void release(Object *object) {
  if (--object->references) return;
  for (auto steps = std::move(object->when_released); !steps.empty(); steps.pop_back()) steps.back()();
}
// `owner` keeps `object` alive.
template <class T> T *keep(Object *owner, T *object) {
  ++object->references;
  owner->when_released.push_back([object] { release(object); });
  return object;
}

template <class T> std::unordered_set<T *> &all_of() {
  static auto *made = new std::unordered_set<T *>;  // outlives the program's own static objects
  return *made;
}
template <class T> T *make() { return *all_of<T>().insert(new T()).first; }
template <class T> T *valid(T *object) {
  const char *fault = !object                      ? " is null. Did the call that made it fail?"
                      : !all_of<T>().count(object) ? " is not one. Pass the handle that its clCreate call returned."
                      : !object->references        ? " was already released."
                                                   : nullptr;
  if (fault) throw Failure{T::invalid, T::invalid_name, std::string("The ") + T::noun + fault};
  return object;
}
#define KIND(word, code)                                           \
  static constexpr const char *noun = word, *invalid_name = #code; \
  static constexpr cl_int invalid = code

// Where a query's answer goes. table.cpp makes it of the call's last three arguments.
struct Answer {
  size_t room;
  void *to;
  size_t *size;

  void bytes(const void *from, size_t count) const {
    REQUIRE(!to || room >= count, CL_INVALID_VALUE,
            "The answer takes " + number(count) + " bytes, and there is room for " + number(room) + ".");
    if (to && count) std::memcpy(to, from, count);
    if (size) *size = count;
  }
  template <class T> void operator()(const T &value) const { bytes(&value, sizeof value); }
  template <class T> void operator()(const std::vector<T> &list) const { bytes(list.data(), list.size() * sizeof(T)); }
  void operator()(const std::string &text) const { bytes(text.c_str(), text.size() + 1); }
  void operator()(const char *text) const { bytes(text, std::strlen(text) + 1); }
  [[noreturn]] void unknown() const { throw Failure{CL_INVALID_VALUE, "", ""}; }
};

// The events that a command waits for, and the place for its own.
#define EVENTS cl_uint count, const cl_event *events, cl_event *event
using Work = std::function<void(const On &)>;  // makes one operation of the device model
void enqueue(cl_command_queue queue, cl_command_type type, bool blocking, EVENTS, Work work);
void after_held_commands(std::function<void()> step);

struct Parameter {
  enum Kind : uint64_t { value, global, constant, local, read_image, write_image, sampler } kind;
  size_t size;
  bool is_const;
  std::string name, type;
};
struct Signature {
  std::string name;
  size_t local_bytes;
  std::array<size_t, 3> required_size;  // zeros, unless the source fixes it
  std::vector<Parameter> parameters;
};
struct Mapping {
  void *pointer;
  bool writes;
  Work unmap;
};
}  // namespace gpulab::opencl

struct _cl_platform_id : gpulab::opencl::Object {
  KIND("platform", CL_INVALID_PLATFORM);
};
struct _cl_device_id : gpulab::opencl::Object {
  KIND("device", CL_INVALID_DEVICE);
};
struct _cl_context : gpulab::opencl::Object {
  KIND("context", CL_INVALID_CONTEXT);
  std::vector<cl_context_properties> properties;
  bool has_faulted;  // a kernel did, so no more commands run
};
struct _cl_command_queue : gpulab::opencl::Object {
  KIND("command queue", CL_INVALID_COMMAND_QUEUE);
  cl_context context;
  cl_command_queue_properties properties;
  std::vector<cl_queue_properties> listed;
  uint64_t number;  // in the device model
};
struct _cl_event : gpulab::opencl::Object {
  KIND("event", CL_INVALID_EVENT);
  cl_context context;
  cl_command_queue queue;
  cl_command_type type;
  cl_int status;
  uint64_t operation;  // in the device model; 0 for a user's event
  std::vector<std::function<void()>> callbacks;
};
struct _cl_mem : gpulab::opencl::Object {
  KIND("memory object", CL_INVALID_MEM_OBJECT);
  cl_context context;
  cl_mem_flags flags;
  cl_mem parent;  // of a sub-buffer
  size_t offset, size;
  char *address;  // on the device
  char *host;     // where it is mapped to
  std::vector<gpulab::opencl::Mapping> mappings;
  // An image's rows lie one after another. A kernel is given the address of its `layout`.
  void *layout;
  cl_image_format format;
  size_t width, height, pixel_bytes, host_pitch;
};
struct _cl_sampler : gpulab::opencl::Object {
  KIND("sampler", CL_INVALID_SAMPLER);
  cl_context context;
  cl_bool normalized;
  cl_addressing_mode addressing;
  cl_filter_mode filter;
};
struct _cl_program : gpulab::opencl::Object {
  KIND("program", CL_INVALID_PROGRAM);
  cl_context context;
  std::string source, options, log;
  bool is_binary;
  cl_build_status status = CL_BUILD_NONE;
  uint64_t module;
  std::vector<gpulab::opencl::Signature> signatures;
  size_t kernels;  // that are alive
};
struct _cl_kernel : gpulab::opencl::Object {
  KIND("kernel", CL_INVALID_KERNEL);
  struct Argument {
    bool is_set;
    gpulab::Argument value;
    cl_mem memory;
  };
  cl_program program;
  const gpulab::opencl::Signature *signature;
  std::vector<Argument> arguments;
};

namespace gpulab::opencl {
constexpr size_t MAX_IMAGE_SIDE = 16384, BUFFER_ALIGNMENT = 512;  // in pixels; in bytes

cl_device_id the_device();
bool is_python();
cl_program built(cl_program program);
std::string kernel_names(cl_program program, const char *between);

template <class T> T *valid_in(cl_context context, T *object) {
  REQUIRE(valid(object)->context == context, CL_INVALID_CONTEXT,
          std::string("The ") + T::noun + " belongs to another context.");
  return object;
}
}  // namespace gpulab::opencl
