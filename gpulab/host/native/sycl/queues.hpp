// Contexts, queues and events.
#pragma once
#include <dlfcn.h>

#include <chrono>

#include "bridge.hpp"

COUNTED(Context, ur_context_handle_t)
COUNTED(Queue, ur_queue_handle_t)
COUNTED(Event, ur_event_handle_t)

bridge::Mark bridge::origin() {
  static Mark first = backend().mark();
  return first;
}

// A kernel's host function has no table of lines, but SYCL notes where each command is submitted. In place of a
// stack, this gives that line and then its file's name, for dialects/sycl/simulating.py.
gpulab::detail::Stack bridge::place_of_command() {
  struct Location {
    const char *file, *function;
    uint32_t line;
  };
  static const auto query = reinterpret_cast<const Location *(*)(void *)>(
      dlsym(RTLD_DEFAULT, "_ZN4sycl3_V16detail14tls_code_loc_t5queryEv"));
  gpulab::detail::Stack place{};
  if (const Location *found = query ? query(&place) : nullptr; found && found->file) {
    place[0] = found->line;
    std::strncpy(reinterpret_cast<char *>(&place[1]), basename(found->file), sizeof place - sizeof place[0] - 1);
  }
  return place;
}

ur_result_t urContextCreate(uint32_t, const ur_device_handle_t *, const ur_context_properties_t *,
                            ur_context_handle_t *out) {
  return *out = new ur_context_handle_t_, UR_RESULT_SUCCESS;
}
ur_result_t urContextGetInfo(ur_context_handle_t context, ur_context_info_t what, ANSWER) {
  bridge::Answer answer{room, out, size_out};
  switch (what) {
    case UR_CONTEXT_INFO_NUM_DEVICES: return answer(1u);
    case UR_CONTEXT_INFO_DEVICES: return answer(bridge::one<ur_device_handle_t>());
    case UR_CONTEXT_INFO_REFERENCE_COUNT: return answer(context->references.load());
    case UR_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT: return answer(true);
    case UR_CONTEXT_INFO_USM_FILL2D_SUPPORT: return answer(false);
    default: return bridge::unknown_query;
  }
}

ur_result_t urQueueCreate(ur_context_handle_t context, ur_device_handle_t, const ur_queue_properties_t *properties,
                          ur_queue_handle_t *out) {
  ur_queue_flags_t flags = properties ? properties->flags : 0;
  return bridge::serve([&] {
    uint64_t number = bridge::backend().make_queue(!(flags & UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    *out = new ur_queue_handle_t_{{}, context, flags, number};
  });
}
ur_result_t urQueueFlush(ur_queue_handle_t) { return UR_RESULT_SUCCESS; }
ur_result_t urQueueFinish(ur_queue_handle_t queue) {
  return bridge::serve([&] { bridge::backend().finish(queue->number); });
}
ur_result_t urQueueGetInfo(ur_queue_handle_t queue, ur_queue_info_t what, ANSWER) {
  bridge::Answer answer{room, out, size_out};
  switch (what) {
    case UR_QUEUE_INFO_CONTEXT: return answer(queue->context);
    case UR_QUEUE_INFO_DEVICE: return answer(bridge::one<ur_device_handle_t>());
    case UR_QUEUE_INFO_FLAGS: return answer(queue->flags);
    case UR_QUEUE_INFO_REFERENCE_COUNT: return answer(queue->references.load());
    default: return bridge::unknown_query;
  }
}

ur_result_t urEnqueueEventsWait(ur_queue_handle_t queue, EVENTS) {
  return bridge::enqueue(queue, {ITS_EVENTS}, false, [] {});
}
ur_result_t urEnqueueEventsWaitWithBarrier(ur_queue_handle_t queue, EVENTS) {
  return bridge::enqueue(queue, {ITS_EVENTS}, false, [] {}, true);
}
ur_result_t urEnqueueEventsWaitWithBarrierExt(ur_queue_handle_t queue, const ur_exp_enqueue_ext_properties_t *,
                                              EVENTS) {
  return urEnqueueEventsWaitWithBarrier(queue, ITS_EVENTS);
}

ur_result_t urEventWait(uint32_t count, const ur_event_handle_t *events) {
  return bridge::serve([&] {
    for (uint32_t index = 0; index < count; ++index) bridge::backend().wait(events[index]->end);
  });
}
ur_result_t urEventGetInfo(ur_event_handle_t event, ur_event_info_t what, ANSWER) {
  bridge::Answer answer{room, out, size_out};
  return bridge::serve([&] {
    switch (what) {
      case UR_EVENT_INFO_COMMAND_QUEUE: return answer(event->queue);
      case UR_EVENT_INFO_CONTEXT: return answer(event->context);
      case UR_EVENT_INFO_REFERENCE_COUNT: return answer(event->references.load());
      case UR_EVENT_INFO_COMMAND_EXECUTION_STATUS:
        return answer(bridge::backend().reached(event->end) ? UR_EVENT_STATUS_COMPLETE : UR_EVENT_STATUS_SUBMITTED);
      default: return bridge::unknown_query;
    }
  });
}
ur_result_t urEventGetProfilingInfo(ur_event_handle_t event, ur_profiling_info_t what, ANSWER) {
  bridge::Answer answer{room, out, size_out};
  return bridge::serve([&] {
    if (!event->start) return UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE;
    bridge::Backend &device = bridge::backend();
    device.wait(event->end);
    bool ended = what == UR_PROFILING_INFO_COMMAND_END || what == UR_PROFILING_INFO_COMMAND_COMPLETE;
    if (gpulab::Words times = device.estimated(event->end); !times.empty()) return answer(times[ended]);
    // The end is measured from the start, since the driver's timer loses precision over a long span.
    uint64_t start = device.nanoseconds(bridge::origin(), event->start);
    return answer(ended ? start + device.nanoseconds(event->start, event->end) : start);
  });
}
// SYCL stamps a command's submission with the device's clock, which it reads here.
ur_result_t urDeviceGetGlobalTimestamps(ur_device_handle_t, uint64_t *device_time, uint64_t *host_time) {
  return bridge::serve([&] {
    auto now = [] {
      return uint64_t(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
    };
    static const uint64_t zero = (bridge::backend().wait(bridge::origin()), now());
    gpulab::Words estimated = bridge::backend().estimated(0);
    if (device_time) *device_time = estimated.empty() ? now() - zero : estimated[0];
    if (host_time) *host_time = now();
  });
}
