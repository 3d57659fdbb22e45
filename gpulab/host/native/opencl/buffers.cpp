// Buffers, and the commands that move their bytes. As on a graphics card, the device has its own copy of each.
#include "objects.h"

namespace gpulab::opencl {

constexpr cl_mem_flags DEVICE_ACCESS = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags HOST_ACCESS = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags HOST_MEMORY = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

// Slices of rows of bytes, on the host or on the device.
struct Box {
  char *start;
  size_t row_pitch, slice_pitch;
};
using Extent = std::array<size_t, 3>;  // bytes, rows and slices

Box line(const void *start, size_t size) { return {static_cast<char *>(const_cast<void *>(start)), size, size}; }

void copy_box(Box to, Box from, Extent extent, On on) {
  for (size_t slice = 0; slice < extent[2]; ++slice) {
    Status status = copy_rows(to.start + slice * to.slice_pitch, to.row_pitch, from.start + slice * from.slice_pitch,
                              from.row_pitch, extent[0], extent[1], Direction::inferred, on);
    REQUIRE(status == Status::ok, CL_INVALID_VALUE, "");
    on.after = {last_operation()};
  }
}
Work copying(Box to, Box from, Extent extent) {
  return [=](const On &on) { copy_box(to, from, extent, on); };
}

void check_flags(cl_mem_flags flags) {
  REQUIRE(!(flags & ~(DEVICE_ACCESS | HOST_ACCESS | HOST_MEMORY)) && __builtin_popcountl(flags & DEVICE_ACCESS) <= 1 &&
              __builtin_popcountl(flags & HOST_ACCESS) <= 1 &&
              (!(flags & CL_MEM_USE_HOST_PTR) || (flags & HOST_MEMORY) == CL_MEM_USE_HOST_PTR),
          CL_INVALID_VALUE, "These flags are unknown, or contradict one another.");
}

char *allocate_for(cl_mem memory, size_t size) {
  void *address;
  REQUIRE(allocate(&address, size, Memory::device) == Status::ok, CL_MEM_OBJECT_ALLOCATION_FAILURE, "");
  memory->when_released.push_back([=] { after_held_commands([=] { gpulab::release(address, Freed::later); }); });
  return static_cast<char *>(address);
}

// A copy that is done when the call returns, as when a buffer is made.
void copy_now(Box to, Box from, Extent extent) {
  static const uint64_t queue = make_queue(Queue::in_order);
  copy_box(to, from, extent, {queue, Wait::yes, {}});
}

cl_mem make_memory(cl_context context, cl_mem_flags flags, size_t row, size_t rows, void *host, size_t host_pitch) {
  check_flags(flags);
  bool is_wanted = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
  REQUIRE(is_wanted == (host != nullptr), CL_INVALID_HOST_PTR,
          host ? "It is given a host pointer. Add CL_MEM_COPY_HOST_PTR to the flags, or pass NULL."
               : "The flags ask for a host pointer, and it is null.");
  cl_mem memory = make<_cl_mem>();
  memory->flags = flags & DEVICE_ACCESS ? flags : flags | CL_MEM_READ_WRITE;
  memory->size = row * rows, memory->host_pitch = flags & CL_MEM_USE_HOST_PTR ? host_pitch : row;
  memory->address = allocate_for(memory, memory->size);
  memory->context = keep(memory, context);
  if (flags & CL_MEM_USE_HOST_PTR) memory->host = static_cast<char *>(host);
  if (host) copy_now(line(memory->address, row), line(host, host_pitch), {row, rows, 1});
  return memory;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *) {
  valid(context);
  size_t most = figure("memory_bytes") / 4;
  REQUIRE(size && size <= most, CL_INVALID_BUFFER_SIZE,
          "A buffer has from 1 to " + number(most) + " bytes, and this one would have " + number(size) + ".");
  return make_memory(context, flags, size, 1, host, size);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                    size_t size, void *host, cl_int *) {
  REQUIRE(!properties || !*properties, CL_INVALID_PROPERTY, "The simulator knows no property of a buffer.");
  return opencl::clCreateBuffer(context, flags, size, host, nullptr);
}

cl_mem buffer_in(cl_context context, cl_mem memory) {
  REQUIRE(!valid_in(context, memory)->layout, CL_INVALID_MEM_OBJECT, "This is an image, and the call takes a buffer.");
  return memory;
}

char *bytes_of(cl_mem buffer, size_t offset, size_t size) {
  REQUIRE(offset <= buffer->size && size <= buffer->size - offset, CL_INVALID_VALUE,
          number(size) + " bytes at offset " + number(offset) + " go past the end of a buffer of " +
              number(buffer->size) + ", so nothing was done. Sizes and offsets count bytes.");
  return buffer->address + offset;
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void *given, cl_int *) {
  REQUIRE(!valid(parent)->parent && !parent->layout, CL_INVALID_MEM_OBJECT, "Only a whole buffer has sub-buffers.");
  check_flags(flags);
  REQUIRE(!(flags & HOST_MEMORY) && (parent->flags & CL_MEM_READ_WRITE || !(flags & DEVICE_ACCESS & ~parent->flags)),
          CL_INVALID_VALUE, "A sub-buffer has its buffer's memory, and no more rights to it.");
  REQUIRE(type == CL_BUFFER_CREATE_TYPE_REGION && given, CL_INVALID_VALUE, "It needs a cl_buffer_region.");
  auto [origin, size] = *static_cast<const cl_buffer_region *>(given);
  REQUIRE(size, CL_INVALID_BUFFER_SIZE, "The region is empty.");
  char *address = bytes_of(parent, origin, size);
  REQUIRE(origin % BUFFER_ALIGNMENT == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
          "The origin must be a multiple of " + number(BUFFER_ALIGNMENT) + " bytes.");
  cl_mem memory = make<_cl_mem>();
  for (cl_mem_flags group : {DEVICE_ACCESS, HOST_ACCESS, HOST_MEMORY})
    memory->flags |= group & (flags & group ? flags : parent->flags);
  memory->context = parent->context, memory->parent = keep(memory, parent);
  memory->address = address, memory->offset = origin, memory->size = size;
  return memory;
}

void clSetMemObjectDestructorCallback(cl_mem memory, void(CL_CALLBACK *notify)(cl_mem, void *), void *data) {
  REQUIRE(valid(memory) && notify, CL_INVALID_VALUE, "The function is null.");
  memory->when_released.push_back([=] { after_held_commands([=] { notify(memory, data); }); });
}

// Where a memory object is mapped to. It lasts for as long as the object.
char *host_side(cl_mem memory) {
  if (memory->parent) return host_side(memory->parent) + memory->offset;
  if (!memory->host) {
    void *pages = mmap(nullptr, memory->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED, CL_MAP_FAILURE, "The host is out of memory.");
    memory->host = static_cast<char *>(pages);
    memory->when_released.push_back([=] { after_held_commands([=] { munmap(pages, memory->size); }); });
  }
  return memory->host;
}

void clGetMemObjectInfo(Answer answer, cl_mem memory, cl_mem_info name) {
  switch (valid(memory), name) {
    case CL_MEM_TYPE: return answer(cl_mem_object_type(memory->layout ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_BUFFER));
    case CL_MEM_FLAGS: return answer(memory->flags);
    case CL_MEM_SIZE: return answer(memory->size);
    case CL_MEM_HOST_PTR:
      return answer(static_cast<void *>(memory->flags & CL_MEM_USE_HOST_PTR ? host_side(memory) : 0));
    case CL_MEM_MAP_COUNT: return answer(cl_uint(memory->mappings.size()));
    case CL_MEM_REFERENCE_COUNT: return answer(memory->references);
    case CL_MEM_CONTEXT: return answer(memory->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT: return answer(memory->parent);
    case CL_MEM_OFFSET: return answer(memory->offset);
    case CL_MEM_USES_SVM_POINTER: return answer(cl_bool(CL_FALSE));
    case CL_MEM_PROPERTIES: return answer.bytes(nullptr, 0);
    default: answer.unknown();
  }
}

void check_host_may(cl_mem memory, bool write) {
  REQUIRE(!(memory->flags & (CL_MEM_HOST_NO_ACCESS | (write ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY))),
          CL_INVALID_OPERATION,
          std::string("Its CL_MEM_HOST_ flag forbids the host to ") + (write ? "write." : "read."));
}
template <class T> T *given(T *pointer, const char *what) {
  REQUIRE(pointer, CL_INVALID_VALUE, std::string("The ") + what + " is null.");
  return pointer;
}

void clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                         void *host, EVENTS) {
  check_host_may(buffer_in(valid(queue)->context, buffer), false);
  Work work =
      copying(line(given(host, "host pointer"), size), line(bytes_of(buffer, offset, size), size), {size, 1, 1});
  enqueue(queue, CL_COMMAND_READ_BUFFER, blocking, count, events, event, work);
}

void clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                          const void *host, EVENTS) {
  check_host_may(buffer_in(valid(queue)->context, buffer), true);
  Work work =
      copying(line(bytes_of(buffer, offset, size), size), line(given(host, "host pointer"), size), {size, 1, 1});
  enqueue(queue, CL_COMMAND_WRITE_BUFFER, blocking, count, events, event, work);
}

void clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t source_offset,
                         size_t target_offset, size_t size, EVENTS) {
  char *from = bytes_of(buffer_in(valid(queue)->context, source), source_offset, size);
  char *to = bytes_of(buffer_in(queue->context, target), target_offset, size);
  REQUIRE(to + size <= from || from + size <= to, CL_MEM_COPY_OVERLAP, "The source and the target overlap.");
  enqueue(queue, CL_COMMAND_COPY_BUFFER, false, count, events, event,
          copying(line(to, size), line(from, size), {size, 1, 1}));
}

void clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t width, size_t offset,
                         size_t size, EVENTS) {
  char *to = bytes_of(buffer_in(valid(queue)->context, buffer), offset, size);
  REQUIRE(pattern && __builtin_popcountl(width) == 1 && width <= 128 && offset % width == 0 && size % width == 0,
          CL_INVALID_VALUE, "The pattern has 1, 2, 4 and so on to 128 bytes, and divides the offset and the size.");
  std::string bytes(static_cast<const char *>(pattern), width);
  enqueue(queue, CL_COMMAND_FILL_BUFFER, false, count, events, event,
          [=](const On &on) { fill(to, bytes, size, on); });
}

// A rectangle of a buffer, or of host memory. A pitch of 0 means no gaps.
Box rectangle(cl_mem buffer, const void *host, const size_t *origin, Extent extent, size_t row_pitch,
              size_t slice_pitch) {
  row_pitch = row_pitch ? row_pitch : extent[0];
  slice_pitch = slice_pitch ? slice_pitch : row_pitch * extent[1];
  REQUIRE(row_pitch >= extent[0] && slice_pitch >= row_pitch * extent[1], CL_INVALID_VALUE,
          "A pitch is less than the region's row or slice. Pitches count bytes.");
  size_t offset = given(origin, "origin")[0] + origin[1] * row_pitch + origin[2] * slice_pitch;
  size_t span = extent[0] + (extent[1] - 1) * row_pitch + (extent[2] - 1) * slice_pitch;
  char *start = buffer ? bytes_of(buffer, offset, span) : line(given(host, "host pointer"), 0).start + offset;
  return {start, row_pitch, slice_pitch};
}
Extent extent_of(const size_t *region) {
  REQUIRE(region && region[0] && region[1] && region[2], CL_INVALID_VALUE,
          "Each of the region's three sizes must be at least 1.");
  return {region[0], region[1], region[2]};
}

void clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
                             const size_t *host_origin, const size_t *region, size_t row, size_t slice, size_t host_row,
                             size_t host_slice, void *host, EVENTS) {
  check_host_may(buffer_in(valid(queue)->context, buffer), false);
  Extent extent = extent_of(region);
  Box from = rectangle(buffer, nullptr, origin, extent, row, slice);
  Box to = rectangle(nullptr, host, host_origin, extent, host_row, host_slice);
  enqueue(queue, CL_COMMAND_READ_BUFFER_RECT, blocking, count, events, event, copying(to, from, extent));
}

void clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
                              const size_t *host_origin, const size_t *region, size_t row, size_t slice,
                              size_t host_row, size_t host_slice, const void *host, EVENTS) {
  check_host_may(buffer_in(valid(queue)->context, buffer), true);
  Extent extent = extent_of(region);
  Box to = rectangle(buffer, nullptr, origin, extent, row, slice);
  Box from = rectangle(nullptr, host, host_origin, extent, host_row, host_slice);
  enqueue(queue, CL_COMMAND_WRITE_BUFFER_RECT, blocking, count, events, event, copying(to, from, extent));
}

void clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target, const size_t *source_origin,
                             const size_t *target_origin, const size_t *region, size_t source_row, size_t source_slice,
                             size_t target_row, size_t target_slice, EVENTS) {
  buffer_in(valid(queue)->context, source), buffer_in(queue->context, target);
  Extent extent = extent_of(region);
  Box from = rectangle(source, nullptr, source_origin, extent, source_row, source_slice);
  Box to = rectangle(target, nullptr, target_origin, extent, target_row, target_slice);
  enqueue(queue, CL_COMMAND_COPY_BUFFER_RECT, false, count, events, event, copying(to, from, extent));
}

void *map(cl_command_queue queue, cl_mem memory, cl_command_type type, cl_bool blocking, cl_map_flags flags, Box host,
          Box device, Extent extent, EVENTS) {
  REQUIRE(flags <= CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE, "These are not a map's flags.");
  bool writes = flags != CL_MAP_READ;
  if (flags & CL_MAP_READ) check_host_may(memory, false);
  if (writes) check_host_may(memory, true);
  enqueue(queue, type, blocking, count, events, event,
          flags == CL_MAP_WRITE_INVALIDATE_REGION ? mark : copying(host, device, extent));
  // The host is done with the memory when it unmaps it, so it need not wait before it frees or maps that again.
  Work back = [=](const On &on) { copy_box(device, host, extent, {on.queue, Wait::cuda_async, on.after}); };
  memory->mappings.push_back({host.start, writes, writes ? back : mark});
  return host.start;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, EVENTS, cl_int *) {
  char *device = bytes_of(buffer_in(valid(queue)->context, buffer), offset, size);
  REQUIRE(size, CL_INVALID_VALUE, "The size is 0.");
  return map(queue, buffer, CL_COMMAND_MAP_BUFFER, blocking, flags, line(host_side(buffer) + offset, size),
             line(device, size), {size, 1, 1}, count, events, event);
}

void clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer, EVENTS) {
  auto &mappings = valid_in(valid(queue)->context, memory)->mappings;
  auto found = std::find_if(mappings.begin(), mappings.end(), [=](auto &each) { return each.pointer == pointer; });
  REQUIRE(found != mappings.end(), CL_INVALID_VALUE, "No map of this memory object returned that pointer.");
  enqueue(queue, CL_COMMAND_UNMAP_MEM_OBJECT, false, count, events, event, found->unmap);
  mappings.erase(found);
}

void clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint many, const cl_mem *objects, cl_mem_migration_flags,
                                EVENTS) {
  REQUIRE(valid(queue) && many && objects, CL_INVALID_VALUE, "The list of memory objects is empty.");
  for (cl_uint i = 0; i < many; ++i) valid_in(queue->context, objects[i]);
  enqueue(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, false, count, events, event, mark);
}
}  // namespace gpulab::opencl
