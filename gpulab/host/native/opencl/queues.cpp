// Command queues and events. A command runs as it is queued, unless it has to wait for a user's event.
#include <list>

#include "objects.h"

namespace gpulab::opencl {

struct Command {
  cl_event event;
  std::vector<cl_event> waits;
  Work work;
};
auto &held = *new std::list<Command>;
auto &postponed = *new std::vector<std::function<void()>>;
auto &progress = *new std::condition_variable_any;

bool has_ended(cl_event event) { return event->status <= CL_COMPLETE; }
bool has_failed(cl_event event) { return event->status < CL_COMPLETE; }

void after_held_commands(std::function<void()> step) { held.empty() ? step() : postponed.push_back(step); }

void end(cl_event event, cl_int status) {
  event->status = status;
  for (auto callbacks = std::move(event->callbacks); !callbacks.empty(); callbacks.pop_back()) callbacks.back()();
}

// Is it free to start? Only commands that were queued before `position` count.
bool is_ready(const Command &command, std::list<Command>::iterator position) {
  cl_event event = command.event;
  bool follows_all = !(event->queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) ||
                     (command.waits.empty() && (event->type == CL_COMMAND_MARKER || event->type == CL_COMMAND_BARRIER));
  auto is_ahead = [&](const Command &other) {
    return other.event->queue == event->queue && (follows_all || other.event->type == CL_COMMAND_BARRIER);
  };
  return std::all_of(command.waits.begin(), command.waits.end(), has_ended) &&
         std::none_of(held.begin(), position, is_ahead);
}

void run(const Command &command, bool blocking) {
  cl_event event = command.event;
  if (std::any_of(command.waits.begin(), command.waits.end(), has_failed) && !event->context->has_faulted)
    return end(event, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  On on{event->queue->number, blocking ? Wait::yes : Wait::no, {}};
  for (cl_event earlier : command.waits)
    if (earlier->operation) on.after.push_back(earlier->operation);
  if (!event->context->has_faulted) command.work(on), event->operation = last_operation();
  end(event, event->context->has_faulted ? CL_OUT_OF_RESOURCES : CL_COMPLETE);
}

void run_held_commands() {
  for (auto next = held.begin(); next != held.end();) {
    if (!is_ready(*next, next)) {
      ++next;
      continue;
    }
    Command command = std::move(*next);
    held.erase(next);
    try {
      run(command, false);
    } catch (const Failure &failure) {
      end(command.event, failure.code);
    }
    next = held.begin();
  }
  for (; held.empty() && !postponed.empty(); postponed.pop_back()) postponed.back()();
  progress.notify_all();
}

void wait_for(cl_event event) {
  progress.wait(calls, [event] { return has_ended(event); });
  if (event->operation) wait(event->operation);
}

cl_event make_event(cl_context context, cl_command_queue queue, cl_command_type type) {
  cl_event event = make<_cl_event>();
  event->context = keep(event, context), event->queue = queue, event->type = type;
  event->status = CL_SUBMITTED;
  return event;
}

void enqueue(cl_command_queue queue, cl_command_type type, bool blocking, EVENTS, Work work) {
  auto is_event = [](cl_event each) { return all_of<_cl_event>().count(each) && each->references; };
  REQUIRE(!count == !events, CL_INVALID_EVENT_WAIT_LIST, "Give both the events and their number, or neither.");
  REQUIRE(std::all_of(events, events + count, is_event), CL_INVALID_EVENT_WAIT_LIST,
          "An event to wait for was never made, or was already released.");
  for (cl_uint i = 0; i < count; ++i) valid_in(queue->context, events[i]);
  cl_event own = make_event(queue->context, queue, type);
  Command command{own, {events, events + count}, work};
  if (is_ready(command, held.end())) {
    run(command, blocking);
  } else {
    held.push_back(command);
    if (blocking) wait_for(own);
  }
  if (event)
    *event = own;
  else
    release(own);
  if (blocking && has_failed(own)) throw Failure{own->status, "", ""};
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                      cl_int *) {
  valid(context), valid(device);
  REQUIRE(properties < 2 * CL_QUEUE_ON_DEVICE_DEFAULT, CL_INVALID_VALUE, "These are not a queue's properties.");
  REQUIRE(properties < CL_QUEUE_ON_DEVICE, CL_INVALID_QUEUE_PROPERTIES, "The simulator has no queues on the device.");
  if (properties & CL_QUEUE_PROFILING_ENABLE) start_clock();
  cl_command_queue queue = make<_cl_command_queue>();
  queue->context = keep(queue, context), queue->properties = properties;
  queue->number =
      make_queue(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE ? Queue::out_of_order : Queue::in_order);
  return queue;
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties, cl_int *) {
  auto list = listed(properties);
  cl_command_queue_properties flags = 0;
  for (size_t i = 0; i + 1 < list.size(); i += 2) {
    REQUIRE(list[i] == CL_QUEUE_PROPERTIES || list[i] == CL_QUEUE_SIZE, CL_INVALID_VALUE,
            "The properties are a list, such as {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}.");
    if (list[i] == CL_QUEUE_PROPERTIES) flags = list[i + 1];
  }
  cl_command_queue queue = opencl::clCreateCommandQueue(context, device, flags, nullptr);
  queue->listed = list;
  return queue;
}

void clGetCommandQueueInfo(Answer answer, cl_command_queue queue, cl_command_queue_info name) {
  switch (valid(queue), name) {
    case CL_QUEUE_CONTEXT: return answer(queue->context);
    case CL_QUEUE_DEVICE: return answer(the_device());
    case CL_QUEUE_REFERENCE_COUNT: return answer(queue->references);
    case CL_QUEUE_PROPERTIES: return answer(queue->properties);
    case CL_QUEUE_PROPERTIES_ARRAY: return answer(queue->listed);
    case CL_QUEUE_DEVICE_DEFAULT: return answer(cl_command_queue(nullptr));
    default: answer.unknown();
  }
}

void clFlush(cl_command_queue queue) { valid(queue); }

void clFinish(cl_command_queue queue) {
  auto is_its = [queue = valid(queue)](const Command &command) { return command.event->queue == queue; };
  progress.wait(calls, [&] { return std::none_of(held.begin(), held.end(), is_its); });
  finish(queue->number);
  REQUIRE(!queue->context->has_faulted, CL_OUT_OF_RESOURCES, "");
}

void clEnqueueMarkerWithWaitList(cl_command_queue queue, EVENTS) {
  enqueue(valid(queue), CL_COMMAND_MARKER, false, count, events, event, mark);
}
void clEnqueueBarrierWithWaitList(cl_command_queue queue, EVENTS) {
  enqueue(valid(queue), CL_COMMAND_BARRIER, false, count, events, event, barrier);
}
void clEnqueueMarker(cl_command_queue queue, cl_event *event) {
  opencl::clEnqueueMarkerWithWaitList(queue, 0, nullptr, event);
}
void clEnqueueBarrier(cl_command_queue queue) { opencl::clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr); }
void clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events) {
  opencl::clEnqueueBarrierWithWaitList(queue, count, events, nullptr);
}

void clWaitForEvents(cl_uint count, const cl_event *events) {
  REQUIRE(count && events, CL_INVALID_VALUE, "The list of events is empty.");
  for (cl_uint i = 0; i < count; ++i) valid_in(valid(*events)->context, events[i]);
  std::for_each(events, events + count, wait_for);
  REQUIRE(std::none_of(events, events + count, has_failed), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "");
}

cl_event clCreateUserEvent(cl_context context, cl_int *) {
  return make_event(valid(context), nullptr, CL_COMMAND_USER);
}

void clSetUserEventStatus(cl_event event, cl_int status) {
  REQUIRE(valid(event)->type == CL_COMMAND_USER, CL_INVALID_EVENT, "This event is a command's, and not the user's.");
  REQUIRE(status <= CL_COMPLETE, CL_INVALID_VALUE, "The status must be CL_COMPLETE or an error code.");
  REQUIRE(!has_ended(event), CL_INVALID_OPERATION, "The event's status was already set.");
  end(event, status);
  run_held_commands();
}

// A callback may tell the rest of the program that the command is done, so it counts as a wait.
void clSetEventCallback(cl_event event, cl_int status, void(CL_CALLBACK *notify)(cl_event, cl_int, void *),
                        void *data) {
  valid(event);
  REQUIRE(notify && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE,
          "It needs a function, and a status such as CL_COMPLETE.");
  ++event->references;
  auto call = [=] {
    if (status == CL_COMPLETE) wait_for(event);
    notify(event, has_failed(event) ? event->status : status, data);
    release(event);
  };
  has_ended(event) ? call() : event->callbacks.push_back(call);
}

void clGetEventInfo(Answer answer, cl_event event, cl_event_info name) {
  switch (valid(event), name) {
    case CL_EVENT_COMMAND_QUEUE: return answer(event->queue);
    case CL_EVENT_CONTEXT: return answer(event->context);
    case CL_EVENT_COMMAND_TYPE: return answer(event->type);
    case CL_EVENT_REFERENCE_COUNT: return answer(event->references);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return answer(cl_int(event->operation && !query(event->operation) ? CL_RUNNING : event->status));
    default: answer.unknown();
  }
}

// The times are estimates of a GPU's.
void clGetEventProfilingInfo(Answer answer, cl_event event, cl_profiling_info name) {
  REQUIRE(valid(event)->queue, CL_PROFILING_INFO_NOT_AVAILABLE, "A user's event has no times.");
  REQUIRE(event->queue->properties & CL_QUEUE_PROFILING_ENABLE, CL_PROFILING_INFO_NOT_AVAILABLE,
          "Create the queue with CL_QUEUE_PROFILING_ENABLE.");
  REQUIRE(event->status == CL_COMPLETE && is_done(event->operation), CL_PROFILING_INFO_NOT_AVAILABLE,
          "The command may not have ended yet. Wait for its event first, with clWaitForEvents or clFinish.");
  switch (name) {
    case CL_PROFILING_COMMAND_QUEUED:
    case CL_PROFILING_COMMAND_SUBMIT:
    case CL_PROFILING_COMMAND_START: return answer(times(event->operation)[0]);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE: return answer(times(event->operation)[1]);
    default: answer.unknown();
  }
}
}  // namespace gpulab::opencl
