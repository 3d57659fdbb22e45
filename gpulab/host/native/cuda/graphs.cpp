// Graphs, captured from streams or built node by node. A launch submits each node's work after that of those before it.
#include "streams.h"

using namespace runtime;

namespace {
#define GET(table, name, handle) \
  Graph *name;                   \
  CHECK(handles().table.get(&name, handle, cudaErrorInvalidValue))

// Each node after those that it follows. Those of a cycle are left out.
std::vector<cudaGraphNode_t> sorted(const Graph &graph) {
  std::vector<cudaGraphNode_t> order;
  std::map<cudaGraphNode_t, size_t> waiting;
  std::multimap<cudaGraphNode_t, cudaGraphNode_t> followers;
  for (auto &[handle, node] : graph) {
    if (!(waiting[handle] = node.after.size())) order.push_back(handle);
    for (cudaGraphNode_t earlier : node.after) followers.emplace(earlier, handle);
  }
  for (size_t i = 0; i < order.size(); ++i)
    for (auto [it, end] = followers.equal_range(order[i]); it != end; ++it)
      if (!--waiting[it->second]) order.push_back(it->second);
  return order;
}

// A graph that is one chain runs in its stream. Any other gets a queue in which only its edges give an order.
cudaError_t run(const Graph &graph, const On &on) {
  std::vector<cudaGraphNode_t> order = sorted(graph);
  bool is_chain = on.after.empty();
  for (size_t i = 1; i < order.size(); ++i) is_chain &= graph.at(order[i]).after.count(order[i - 1]);
  static uint64_t unordered = 0;
  if (!is_chain && !unordered) unordered = gpulab::make_queue(gpulab::Queue::out_of_order);
  gpulab::Words all{gpulab::mark(on)};
  std::map<cudaGraphNode_t, uint64_t> events;
  for (cudaGraphNode_t handle : order) {
    const Node &node = graph.at(handle);
    On place{is_chain ? on.queue : unordered, Wait::no, {all[0]}};
    for (cudaGraphNode_t earlier : node.after) place.after.push_back(events[earlier]);
    gpulab::detail::From from(node.stack);
    CHECK(with_mirrors(node.work, place));
    all.push_back(events[handle] = gpulab::last_operation());
  }
  if (!is_chain) gpulab::mark({on.queue, Wait::no, all});
  return cudaSuccess;
}

cudaError_t add(cudaGraphNode_t *out, cudaGraph_t handle, const cudaGraphNode_t *after, size_t count,
                cudaGraphNodeType type, Work work) {
  ENTER;
  GET(graphs, graph, handle);
  REQUIRE(out && (after || !count));
  for (size_t i = 0; i < count; ++i) REQUIRE(graph->count(after[i]));
  (*graph)[*out = new_handle<cudaGraphNode_t>()] = {type, std::move(work), gpulab::detail::stack(), {after, after + count}};
  return cudaSuccess;
}
cudaError_t kernel_work(Work *out, const cudaKernelNodeParams *p) {
  ENTER;
  REQUIRE(p);
  return launching(out, p->func, p->gridDim, p->blockDim, p->kernelParams, p->sharedMemBytes, false);
}
}  // namespace

extern "C" {
cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  ENTER;
  Stream *stream;
  CHECK(find_stream(&stream, handle));
  if (!stream->queue)
    return refuse(cudaErrorStreamCaptureUnsupported, "The default stream cannot be captured. Make one of your own.");
  if (stream->captured) return refuse(cudaErrorIllegalState, "This stream is being captured already.");
  stream->captured = {*handles().captures.insert(std::make_shared<Capture>(Capture{{}, handle, mode})).first, {}};
  return cudaSuccess;
}
cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t *out) {
  ENTER;
  Stream *stream;
  CHECK(find_stream(&stream, handle));
  if (out) *out = nullptr;
  if (!stream->captured) return refuse(cudaErrorIllegalState, "This stream is not being captured.");
  Capture &capture = *stream->captured.capture;
  if (capture.origin != handle)
    return refuse(cudaErrorStreamCaptureUnmatched, "A capture ends in the stream that it began in.");
  capture.is_over = true, handles().captures.erase(stream->captured.capture);
  if (capture.is_spoilt) return report(cudaErrorStreamCaptureInvalidated);
  std::set<cudaGraphNode_t> joined = stream->captured.ends;
  for (auto &[_, node] : capture.graph) joined.insert(node.after.begin(), node.after.end());
  if (joined.size() < capture.graph.size())
    return refuse(cudaErrorStreamCaptureUnjoined,
                  "Another stream joined this capture, and has work that this one never waits for. Record an event "
                  "there, and give it to cudaStreamWaitEvent in this stream.");
  if (out) *out = handles().graphs.add(std::move(capture.graph));
  return cudaSuccess;
}
cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus *status) {
  ENTER;
  REQUIRE(status);
  Stream *stream;
  CHECK(find_stream(&stream, handle));
  *status = !stream->captured                     ? cudaStreamCaptureStatusNone
            : stream->captured.capture->is_spoilt ? cudaStreamCaptureStatusInvalidated
                                                  : cudaStreamCaptureStatusActive;
  return cudaSuccess;
}

cudaError_t cudaGraphCreate(cudaGraph_t *out, unsigned flags) {
  ENTER;
  REQUIRE(out && !flags);
  return *out = handles().graphs.add({}), cudaSuccess;
}
cudaError_t cudaGraphClone(cudaGraph_t *out, cudaGraph_t original) {
  ENTER;
  GET(graphs, graph, original);
  REQUIRE(out);
  return *out = handles().graphs.add(*graph), cudaSuccess;
}
cudaError_t cudaGraphDestroy(cudaGraph_t handle) {
  ENTER;
  GET(graphs, graph, handle);
  return handles().graphs.erase(handle), cudaSuccess;
}
cudaError_t cudaGraphGetNodes(cudaGraph_t handle, cudaGraphNode_t *nodes, size_t *count) {
  ENTER;
  GET(graphs, graph, handle);
  REQUIRE(count);
  auto next = graph->begin();
  for (size_t i = 0; nodes && i < *count; ++i) nodes[i] = next == graph->end() ? nullptr : next++->first;
  *count = nodes ? std::min(*count, graph->size()) : graph->size();
  return cudaSuccess;
}
cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                     const cudaGraphEdgeData *, size_t count) {
  ENTER;
  GET(graphs, graph, handle);
  for (size_t i = 0; i < count; ++i)
    REQUIRE(graph->count(from[i]) && graph->count(to[i]) && graph->at(to[i]).after.insert(from[i]).second);
  return cudaSuccess;
}

#define NODE cudaGraphNode_t *out, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count
cudaError_t cudaGraphAddEmptyNode(NODE) {
  return add(out, graph, after, count, cudaGraphNodeTypeEmpty, [](const On &on) { return gpulab::mark(on), cudaSuccess; });
}
cudaError_t cudaGraphAddKernelNode(NODE, const cudaKernelNodeParams *p) {
  Work work;
  CHECK(kernel_work(&work, p));
  return add(out, graph, after, count, cudaGraphNodeTypeKernel, work);
}
cudaError_t cudaGraphAddMemcpyNode(NODE, const cudaMemcpy3DParms *p) {
  ENTER;
  REQUIRE(p);
  cudaMemcpy3DParms plain = *p;
  CHECK(without_arrays(&plain));
  return add(out, graph, after, count, cudaGraphNodeTypeMemcpy, copying(plain, Wait::cuda_async));
}
cudaError_t cudaGraphAddMemcpyNode1D(NODE, void *to, const void *from, size_t size, cudaMemcpyKind kind) {
  cudaMemcpy3DParms p = rows(to, size, from, size, size, 1, kind);
  return cudaGraphAddMemcpyNode(out, graph, after, count, &p);
}
cudaError_t cudaGraphAddMemsetNode(NODE, const cudaMemsetParams *p) {
  ENTER;
  REQUIRE(p && (p->elementSize == 1 || p->elementSize == 2 || p->elementSize == 4));
  std::string pattern(reinterpret_cast<const char *>(&p->value), p->elementSize);
  size_t width = p->width * p->elementSize;
  return add(out, graph, after, count, cudaGraphNodeTypeMemset,
             filling(p->dst, p->height > 1 ? p->pitch : width, pattern, width, p->height, Wait::no));
}
cudaError_t cudaGraphAddHostNode(NODE, const cudaHostNodeParams *p) {
  REQUIRE(p && p->fn);
  return add(out, graph, after, count, cudaGraphNodeTypeHost, calling([p = *p] { p.fn(p.userData); }));
}
cudaError_t cudaGraphAddChildGraphNode(NODE, cudaGraph_t handle) {
  ENTER;
  GET(graphs, child, handle);
  return add(out, graph, after, count, cudaGraphNodeTypeGraph, [child = *child](const On &on) { return run(child, on); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *out, cudaGraph_t handle, unsigned long long) {
  ENTER;
  GET(graphs, graph, handle);
  REQUIRE(out);
  if (sorted(*graph).size() < graph->size()) return refuse(cudaErrorInvalidValue, "This graph has a cycle.");
  return *out = handles().executables.add(*graph), cudaSuccess;
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *out, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(out, graph, flags);
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t handle) {
  ENTER;
  GET(executables, graph, handle);
  return handles().executables.erase(handle), cudaSuccess;
}
cudaError_t cudaGraphUpload(cudaGraphExec_t handle, cudaStream_t) {
  ENTER;
  GET(executables, graph, handle);
  return cudaSuccess;
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream) {
  ENTER;
  GET(executables, graph, handle);
  return submit(stream, [graph = *graph](const On &on) { return run(graph, on); });
}
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t handle, cudaGraphNode_t node, const cudaKernelNodeParams *p) {
  ENTER;
  GET(executables, graph, handle);
  REQUIRE(graph->count(node) && graph->at(node).type == cudaGraphNodeTypeKernel);
  return kernel_work(&graph->at(node).work, p);
}
// Nodes are paired in the order that they were added, and must be joined alike.
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t source, cudaGraphExecUpdateResultInfo *result) {
  ENTER;
  GET(executables, old, handle);
  GET(graphs, graph, source);
  auto edges = [](const Graph &graph) {
    std::map<cudaGraphNode_t, size_t> places;
    for (auto &[handle, _] : graph) places.emplace(handle, places.size());
    std::set<std::pair<size_t, size_t>> found;
    for (auto &[handle, node] : graph)
      for (cudaGraphNode_t earlier : node.after) found.emplace(places[earlier], places[handle]);
    return found;
  };
  bool is_alike = old->size() == graph->size() && edges(*old) == edges(*graph);
  if (result) *result = {is_alike ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged};
  if (!is_alike) return report(cudaErrorGraphExecUpdateFailure);
  auto from = graph->begin();
  for (auto &[_, node] : *old) node.work = from->second.work, node.stack = from++->second.stack;
  return cudaSuccess;
}
}
#undef GET
#undef NODE
