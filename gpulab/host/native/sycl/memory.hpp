// Unified shared memory and buffers.
#pragma once
#include "bridge.hpp"

namespace bridge {
ur_result_t allocate(const ur_usm_desc_t *wishes, size_t size, Memory kind, void **out) {
  return serve([&] {
    *out = nullptr;
    void *pointer = backend().allocate(size, kind);
    if (wishes && wishes->align && reinterpret_cast<uintptr_t>(pointer) % wishes->align) {
      backend().release(pointer, false);
      throw Failure{UR_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, "An allocation can be aligned to at most 256 bytes."};
    }
    *out = pointer;
  });
}

// One end of a copy in two or three dimensions. A pitch of zero means that there are no gaps.
struct Box {
  char *start;
  size_t row, slice;
  Box(const void *base, ur_rect_offset_t at, size_t row_pitch, size_t slice_pitch, ur_rect_region_t extent)
      : row(row_pitch ?: extent.width), slice(slice_pitch ?: row * extent.height) {
    start = static_cast<char *>(const_cast<void *>(base)) + at.x + at.y * row + at.z * slice;
  }
};
void copy(Box to, Box from, ur_rect_region_t extent) {
  if (to.row == extent.width && from.row == extent.width) extent.width *= extent.height, extent.height = 1;
  for (size_t z = 0; z < extent.depth; ++z)
    for (size_t y = 0; y < extent.height; ++y)
      backend().copy(to.start + z * to.slice + y * to.row, from.start + z * from.slice + y * from.row, extent.width);
}
}  // namespace bridge

ur_result_t urUSMHostAlloc(ur_context_handle_t, const ur_usm_desc_t *wishes, ur_usm_pool_handle_t, size_t size,
                           void **out) {
  return bridge::allocate(wishes, size, gpulab::Memory::pinned, out);
}
ur_result_t urUSMDeviceAlloc(ur_context_handle_t, ur_device_handle_t, const ur_usm_desc_t *wishes, ur_usm_pool_handle_t,
                             size_t size, void **out) {
  return bridge::allocate(wishes, size, gpulab::Memory::device, out);
}
ur_result_t urUSMSharedAlloc(ur_context_handle_t, ur_device_handle_t, const ur_usm_desc_t *wishes, ur_usm_pool_handle_t,
                             size_t size, void **out) {
  return bridge::allocate(wishes, size, gpulab::Memory::managed, out);
}
ur_result_t urUSMFree(ur_context_handle_t, void *pointer) {
  return bridge::serve([&] { bridge::backend().release(pointer, true); });
}
ur_result_t urUSMGetMemAllocInfo(ur_context_handle_t, const void *pointer, ur_usm_alloc_info_t what, ANSWER) {
  // In the order of gpulab::Memory.
  constexpr ur_usm_type_t kinds[] = {UR_USM_TYPE_UNKNOWN, UR_USM_TYPE_DEVICE, UR_USM_TYPE_SHARED, UR_USM_TYPE_HOST};
  bridge::Answer answer{room, out, size_out};
  return bridge::serve([&] {
    switch (bridge::Place found = bridge::backend().find(pointer); what) {
      case UR_USM_ALLOC_INFO_TYPE: return answer(kinds[int(found.kind)]);
      case UR_USM_ALLOC_INFO_BASE_PTR: return answer(static_cast<void *>(found.start));
      case UR_USM_ALLOC_INFO_SIZE: return answer(found.size);
      case UR_USM_ALLOC_INFO_DEVICE: return answer(bridge::one<ur_device_handle_t>());
      default: return bridge::unknown_query;
    }
  });
}

ur_result_t urEnqueueUSMMemcpy(ur_queue_handle_t queue, bool blocking, void *to, const void *from, size_t size,
                               EVENTS) {
  return bridge::enqueue(queue, {ITS_EVENTS}, blocking, [&] { bridge::note_copy_to(to), bridge::backend().copy(to, from, size); });
}
ur_result_t urEnqueueUSMMemcpy2D(ur_queue_handle_t queue, bool blocking, void *to, size_t to_pitch, const void *from,
                                 size_t from_pitch, size_t width, size_t height, EVENTS) {
  ur_rect_region_t extent{width, height, 1};
  return bridge::enqueue(queue, {ITS_EVENTS}, blocking, [&] {
    bridge::copy({to, {}, to_pitch, 0, extent}, {from, {}, from_pitch, 0, extent}, extent);
  });
}
ur_result_t urEnqueueUSMFill(ur_queue_handle_t queue, void *to, size_t pattern_size, const void *pattern, size_t size,
                             EVENTS) {
  std::string bytes(static_cast<const char *>(pattern), pattern_size);
  return bridge::enqueue(queue, {ITS_EVENTS}, false, [&] { bridge::backend().fill(to, bytes, size); });
}
ur_result_t urEnqueueUSMPrefetch(ur_queue_handle_t queue, const void *pointer, size_t size, ur_usm_migration_flags_t,
                                 EVENTS) {
  return bridge::enqueue(queue, {ITS_EVENTS}, false, [&] { bridge::backend().prefetch(pointer, size); });
}
// Advice is a hint, which a device is free to ignore.
ur_result_t urEnqueueUSMAdvise(ur_queue_handle_t queue, const void *, size_t, ur_usm_advice_flags_t,
                               ur_event_handle_t *event) {
  return bridge::enqueue(queue, {0, nullptr, event}, false, [] {});
}

// A buffer is device memory. The device says that it shares none with the host, so SYCL copies, and never maps.
COUNTED(Mem, ur_mem_handle_t)

ur_result_t urMemBufferCreate(ur_context_handle_t, ur_mem_flags_t flags, size_t size,
                              const ur_buffer_properties_t *host, ur_mem_handle_t *out) {
  return bridge::serve([&] {
    auto release = [](char *pointer) { bridge::serve([&] { bridge::backend().release(pointer, false); }); };
    std::shared_ptr<char> memory(static_cast<char *>(bridge::backend().allocate(size ?: 1, gpulab::Memory::device)),
                                 release);
    if (flags & (UR_MEM_FLAG_USE_HOST_POINTER | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER)) {
      bridge::backend().begin({});
      bridge::backend().copy(memory.get(), host->pHost, size);
      bridge::backend().finish(0);
    }
    *out = new ur_mem_handle_t_{{}, memory, memory.get(), size};
  });
}
ur_result_t urMemBufferPartition(ur_mem_handle_t buffer, ur_mem_flags_t, ur_buffer_create_type_t,
                                 const ur_buffer_region_t *part, ur_mem_handle_t *out) {
  return *out = new ur_mem_handle_t_{{}, buffer->whole, buffer->start + part->origin, part->size}, UR_RESULT_SUCCESS;
}
ur_result_t urMemGetInfo(ur_mem_handle_t buffer, ur_mem_info_t what, ANSWER) {
  bridge::Answer answer{room, out, size_out};
  return what == UR_MEM_INFO_SIZE ? answer(buffer->size) : bridge::unknown_query;
}

ur_result_t urEnqueueMemBufferRead(ur_queue_handle_t queue, ur_mem_handle_t from, bool blocking, size_t offset,
                                   size_t size, void *to, EVENTS) {
  return urEnqueueUSMMemcpy(queue, blocking, to, from->start + offset, size, ITS_EVENTS);
}
ur_result_t urEnqueueMemBufferWrite(ur_queue_handle_t queue, ur_mem_handle_t to, bool blocking, size_t offset,
                                    size_t size, const void *from, EVENTS) {
  return urEnqueueUSMMemcpy(queue, blocking, to->start + offset, from, size, ITS_EVENTS);
}
ur_result_t urEnqueueMemBufferCopy(ur_queue_handle_t queue, ur_mem_handle_t from, ur_mem_handle_t to,
                                   size_t from_offset, size_t to_offset, size_t size, EVENTS) {
  return urEnqueueUSMMemcpy(queue, false, to->start + to_offset, from->start + from_offset, size, ITS_EVENTS);
}
ur_result_t urEnqueueMemBufferFill(ur_queue_handle_t queue, ur_mem_handle_t to, const void *pattern,
                                   size_t pattern_size, size_t offset, size_t size, EVENTS) {
  return urEnqueueUSMFill(queue, to->start + offset, pattern_size, pattern, size, ITS_EVENTS);
}

#define BOXES                                                                                                          \
  ur_rect_offset_t at, ur_rect_offset_t other_at, ur_rect_region_t extent, size_t row, size_t slice, size_t other_row, \
      size_t other_slice
ur_result_t urEnqueueMemBufferReadRect(ur_queue_handle_t queue, ur_mem_handle_t from, bool blocking, BOXES, void *to,
                                       EVENTS) {
  return bridge::enqueue(queue, {ITS_EVENTS}, blocking, [&] {
    bridge::copy({to, other_at, other_row, other_slice, extent}, {from->start, at, row, slice, extent}, extent);
  });
}
ur_result_t urEnqueueMemBufferWriteRect(ur_queue_handle_t queue, ur_mem_handle_t to, bool blocking, BOXES, void *from,
                                        EVENTS) {
  return bridge::enqueue(queue, {ITS_EVENTS}, blocking, [&] {
    bridge::copy({to->start, at, row, slice, extent}, {from, other_at, other_row, other_slice, extent}, extent);
  });
}
ur_result_t urEnqueueMemBufferCopyRect(ur_queue_handle_t queue, ur_mem_handle_t from, ur_mem_handle_t to, BOXES,
                                       EVENTS) {
  return bridge::enqueue(queue, {ITS_EVENTS}, false, [&] {
    bridge::copy({to->start, other_at, other_row, other_slice, extent}, {from->start, at, row, slice, extent}, extent);
  });
}
