// Streams and events. A stream is one of the server's queues, and a recorded event is a marker in it.
#include "streams.h"

using namespace runtime;

namespace {
Stream new_stream(unsigned flags) {
  return {gpulab::make_queue(flags & cudaStreamNonBlocking ? gpulab::Queue::in_order : gpulab::Queue::blocking), flags};
}

cudaError_t spoil(Capture &capture, cudaError_t error, const std::string &why) {
  return capture.is_spoilt = true, refuse(error, why + " The capture has failed.");
}
// The stream of a call that does its work now.
cudaError_t find_working(Stream **out, cudaStream_t handle) {
  CHECK(find_stream(out, handle));
  if ((*out)->captured)
    return spoil(*(*out)->captured.capture, cudaErrorStreamCaptureUnsupported,
                 "This stream is being captured, so nothing in it runs yet, and it cannot be waited for or asked.");
  if (!(*out)->queue && !handles().captures.empty())
    for (auto &[_, other] : handles().streams)
      if (other.captured && !(other.flags & cudaStreamNonBlocking))
        return spoil(*other.captured.capture, cudaErrorStreamCaptureImplicit,
                     "This call uses the default stream while another is being captured. Give it that stream.");
  return cudaSuccess;
}
cudaError_t find_recorded(Event **out, cudaEvent_t handle) {
  CHECK(handles().events.get(out, handle));
  if (!(*out)->captured) return cudaSuccess;
  return spoil(*(*out)->captured.capture, cudaErrorCapturedEvent,
               "This event was recorded in a capture, where it only orders the graph's work.");
}
// "Not ready" is an answer, and no error for cudaGetLastError to find.
cudaError_t answer(bool is_ready) { return is_ready ? synchronize() : cudaErrorNotReady; }
}  // namespace

cudaError_t runtime::find_stream(Stream **out, cudaStream_t handle) {
  static Stream *const legacy = new Stream{0, 0};
  if (!handle && has_own_default_stream) handle = cudaStreamPerThread;
  if (!handle || handle == cudaStreamLegacy) return *out = legacy, cudaSuccess;
  if (handle != cudaStreamPerThread) return handles().streams.get(out, handle);
  thread_local cudaStream_t own = nullptr;
  if (!handles().streams.count(own)) own = handles().streams.add(new_stream(0));
  return handles().streams.get(out, own);
}

cudaError_t runtime::submit(cudaStream_t handle, Work work) {
  Stream *stream;
  CHECK(find_stream(&stream, handle));
  if (Captured &place = stream->captured) {
    if (place.capture->is_spoilt) return report(cudaErrorStreamCaptureInvalidated);
    auto node = new_handle<cudaGraphNode_t>();
    place.capture->graph[node] = {cudaGraphNodeTypeKernel, std::move(work), gpulab::detail::stack(), place.ends};
    return place.ends = {node}, cudaSuccess;
  }
  CHECK(find_working(&stream, handle));
  return with_mirrors(work, {stream->queue});
}

cudaError_t runtime::forbid_in_capture(const char *call) {
  for (auto &capture : handles().captures)
    if (capture->mode != cudaStreamCaptureModeRelaxed)
      return spoil(*capture, cudaErrorStreamCaptureUnsupported,
                   std::string(call) + " is not allowed while a stream is being captured. Do it before or after.");
  return cudaSuccess;
}

void runtime::forget_streams_and_events() {
  handles().streams.clear(), handles().events.clear(), handles().captures.clear();
  first_since_reset = next_handle;
}

// It runs in the caller's thread, which may hand its results on by any means. So the host counts as having waited.
Work runtime::calling(std::function<void()> function) {
  return [=](On on) { return on.wait = Wait::yes, gpulab::mark(on), synchronize(), function(), cudaSuccess; };
}

extern "C" {
cudaError_t cudaDeviceSynchronize() {
  ENTER;
  CHECK(forbid_in_capture("Waiting for the device"));
  return gpulab::finish_all(), synchronize();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *out, unsigned flags) {
  ENTER;
  REQUIRE(out && flags <= cudaStreamNonBlocking);
  return *out = handles().streams.add(new_stream(flags)), cudaSuccess;
}
cudaError_t cudaStreamCreate(cudaStream_t *out) { return cudaStreamCreateWithFlags(out, 0); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *out, unsigned flags, int) {
  return cudaStreamCreateWithFlags(out, flags);
}
cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  for (int *priority : {least, greatest})
    if (priority) *priority = 0;
  return cudaSuccess;
}
cudaError_t cudaStreamGetPriority(cudaStream_t, int *priority) {
  return give(priority, 0);  // a priority is clamped to the device's range
}
cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned *flags) {
  ENTER;
  REQUIRE(flags);
  Stream *stream;
  CHECK(find_stream(&stream, handle));
  return *flags = stream->flags, cudaSuccess;
}
// Its attributes, such as which data to keep in the cache, change no result.
cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID, const cudaStreamAttrValue *value) {
  ENTER;
  REQUIRE(value);
  Stream *stream;
  return find_stream(&stream, handle);
}
cudaError_t cudaCtxResetPersistingL2Cache() { return cudaSuccess; }
cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  ENTER;
  if (!handle || handle == cudaStreamLegacy || handle == cudaStreamPerThread)
    return report(cudaErrorInvalidResourceHandle);
  Stream *stream;
  CHECK(find_stream(&stream, handle));
  return handles().streams.erase(handle), cudaSuccess;
}
cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  ENTER;
  Stream *stream;
  CHECK(find_working(&stream, handle));
  return gpulab::finish(stream->queue), synchronize();
}
cudaError_t cudaStreamQuery(cudaStream_t handle) {
  ENTER;
  Stream *stream;
  CHECK(find_working(&stream, handle));
  return answer(gpulab::query_queue(stream->queue));
}
cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t awaited, unsigned) {
  ENTER;
  Stream *stream;
  Event *event;
  CHECK(find_stream(&stream, handle));
  CHECK(handles().events.get(&event, awaited));
  if (event->captured && stream->queue) {  // the stream joins the capture
    if (!stream->captured) stream->captured = {event->captured.capture, {}};
    return stream->captured.ends.insert(event->captured.ends.begin(), event->captured.ends.end()), cudaSuccess;
  }
  if (!event->is_recorded) return cudaSuccess;
  if (stream->captured)
    return spoil(*stream->captured.capture, cudaErrorStreamCaptureIsolation,
                 "A stream that is being captured can wait only for an event that was recorded in that capture.");
  CHECK(find_working(&stream, handle));
  return gpulab::mark({stream->queue, Wait::no, {event->number}}), cudaSuccess;
}
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
  ENTER;
  REQUIRE(function);
  return submit(stream, calling([=] { function(data); }));
}
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned) {
  ENTER;
  REQUIRE(callback);
  return submit(stream, calling([=] { callback(stream, state().sticky, data); }));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *out, unsigned flags) {
  ENTER;
  REQUIRE(out && flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
  return *out = handles().events.add({!(flags & cudaEventDisableTiming)}), cudaSuccess;
}
cudaError_t cudaEventCreate(cudaEvent_t *out) { return cudaEventCreateWithFlags(out, 0); }
cudaError_t cudaEventDestroy(cudaEvent_t handle) {
  ENTER;
  Event *event;
  CHECK(handles().events.get(&event, handle));
  return handles().events.erase(handle), cudaSuccess;
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t handle, cudaStream_t in, unsigned flags) {
  ENTER;
  Stream *stream;
  Event *event;
  CHECK(handles().events.get(&event, handle));
  CHECK(find_stream(&stream, in));
  if (stream->captured && !(flags & cudaEventRecordExternal))
    return event->captured = stream->captured, event->is_recorded = false, event->number = 0, cudaSuccess;
  return submit(in, [=](const On &on) {
    Event *event;
    CHECK(handles().events.get(&event, handle));
    if (event->is_timed) gpulab::start_clock();
    return *event = {event->is_timed, true, gpulab::mark(on), 0, std::chrono::steady_clock::now()}, cudaSuccess;
  });
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return cudaEventRecordWithFlags(event, stream, 0); }
cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  ENTER;
  Event *event;
  CHECK(find_recorded(&event, handle));
  return gpulab::wait(event->number), synchronize();
}
cudaError_t cudaEventQuery(cudaEvent_t handle) {
  ENTER;
  Event *event;
  CHECK(find_recorded(&event, handle));
  return answer(gpulab::query(event->number));
}
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t first, cudaEvent_t last) {
  ENTER;
  REQUIRE(milliseconds);
  Event *start, *end;
  CHECK(find_recorded(&start, first));
  CHECK(find_recorded(&end, last));
  for (Event *event : {start, end})
    if (!event->is_recorded || !event->is_timed)
      return refuse(cudaErrorInvalidResourceHandle,
                    "Both events must be recorded, and made without cudaEventDisableTiming.");
  // An event with no work before it is done almost at once, so only the last need have been waited for.
  if (end->times_unready++ == 100) gpulab::wait(end->number);  // a loop that asks until it gets the time
  if (!gpulab::is_done(end->number)) {
    gpulab::explain(Finding::missing_wait,
                    "cudaEventElapsedTime is called before anything has waited for its second event. On a GPU that "
                    "gives cudaErrorNotReady and no time. Call cudaEventSynchronize on that event first.",
                    true);
    return cudaErrorNotReady;
  }
  *milliseconds = 1e3 * gpulab::elapsed(start->number, end->number, end->time - start->time);
  return cudaSuccess;
}
}
