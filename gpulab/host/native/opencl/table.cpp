// What makes this an installable client driver: the table through which OpenCL's loader calls it.
#include <tuple>

#include "objects.h"

namespace gpulab::opencl {

template <class Step> cl_int status_of(const char *call, Step step) {
  std::optional<detail::From> from;
  if (auto caller = python_caller()) from.emplace(*caller);
  std::lock_guard<std::recursive_mutex> hold(calls);
  try {
    return step(), CL_SUCCESS;
  } catch (const Failure &failure) {
    if (!failure.why.empty())
      explain(Finding::invalid_call, std::string(call) + " returned " + failure.name + ". " + failure.why);
    return failure.code;
  }
}

// A function either returns its status, or returns an object and has a place for the status as its last parameter.
template <class Result, class Body, class... Arguments>
Result serve(const char *call, Body body, Arguments... arguments) {
  if constexpr (std::is_same_v<Result, cl_int>) {
    return status_of(call, [&] { body(arguments...); });
  } else {
    Result made = nullptr;
    cl_int status = status_of(call, [&] { made = body(arguments...); });
    if (cl_int *place = std::get<sizeof...(arguments) - 1>(std::tie(arguments...))) *place = status;
    return made;
  }
}

template <class... Question> auto answering(void (*query)(Answer, Question...)) {
  return [=](Question... question, size_t room, void *to, size_t *size) { query({room, to, size}, question...); };
}

template <class Result, class... Arguments> Result refuse(const char *call, Arguments... arguments) {
  explain(Finding::limitation, std::string("The simulator does not serve ") + call +
                                   ", so that returned CL_INVALID_OPERATION. Run this program on a GPU.");
  auto report = [](auto place) {
    if constexpr (std::is_same_v<decltype(place), cl_int *>)
      if (place) *place = CL_INVALID_OPERATION;
  };
  (report(arguments), ...);
  if constexpr (std::is_same_v<Result, cl_int>)
    return CL_INVALID_OPERATION;
  else
    return Result();
}

template <class Result, class... Arguments> Result result_of(Result (*)(Arguments...));
#define RESULT(name) decltype(result_of(table.name))
#define DEFINE(name, body) \
  table.name = [](auto... each) -> RESULT(name) { return serve<RESULT(name)>(#name, body, each...); }
#define SERVE(name) DEFINE(name, opencl::name)
#define QUERY(name) DEFINE(name, answering(opencl::name))
#define COUNT(kind)                                                         \
  DEFINE(clRetain##kind, [](auto object) { ++valid(object)->references; }); \
  DEFINE(clRelease##kind, [](auto object) { release(valid(object)); })
#define IGNORE(name) table.name = [](auto...) -> cl_int { return CL_SUCCESS; }
#define REFUSE(name) table.name = [](auto... each) -> RESULT(name) { return refuse<RESULT(name)>(#name, each...); }

cl_icd_dispatch table;

__attribute__((constructor)) static void fill_table() {
  detail::interpreters_line = python_line;

  SERVE(clGetPlatformIDs), QUERY(clGetPlatformInfo), SERVE(clGetDeviceIDs), QUERY(clGetDeviceInfo);
  SERVE(clCreateContext), SERVE(clCreateContextFromType), QUERY(clGetContextInfo);

  SERVE(clCreateCommandQueue), SERVE(clCreateCommandQueueWithProperties), QUERY(clGetCommandQueueInfo);
  SERVE(clFlush), SERVE(clFinish), SERVE(clEnqueueMarker), SERVE(clEnqueueMarkerWithWaitList);
  SERVE(clEnqueueBarrier), SERVE(clEnqueueBarrierWithWaitList), SERVE(clEnqueueWaitForEvents);
  SERVE(clWaitForEvents), SERVE(clCreateUserEvent), SERVE(clSetUserEventStatus), SERVE(clSetEventCallback);
  QUERY(clGetEventInfo), QUERY(clGetEventProfilingInfo);

  SERVE(clCreateBuffer), SERVE(clCreateBufferWithProperties), SERVE(clCreateSubBuffer), QUERY(clGetMemObjectInfo);
  SERVE(clSetMemObjectDestructorCallback), SERVE(clEnqueueReadBuffer), SERVE(clEnqueueWriteBuffer);
  SERVE(clEnqueueCopyBuffer), SERVE(clEnqueueFillBuffer), SERVE(clEnqueueReadBufferRect);
  SERVE(clEnqueueWriteBufferRect), SERVE(clEnqueueCopyBufferRect), SERVE(clEnqueueMapBuffer);
  SERVE(clEnqueueUnmapMemObject), SERVE(clEnqueueMigrateMemObjects);

  SERVE(clGetSupportedImageFormats), SERVE(clCreateImage), SERVE(clCreateImage2D), SERVE(clCreateImageWithProperties);
  QUERY(clGetImageInfo), SERVE(clEnqueueReadImage), SERVE(clEnqueueWriteImage), SERVE(clEnqueueCopyImage);
  SERVE(clEnqueueCopyImageToBuffer), SERVE(clEnqueueCopyBufferToImage), SERVE(clEnqueueFillImage);
  SERVE(clEnqueueMapImage), SERVE(clCreateSampler), SERVE(clCreateSamplerWithProperties), QUERY(clGetSamplerInfo);

  SERVE(clCreateProgramWithSource), SERVE(clCreateProgramWithBinary), SERVE(clBuildProgram);
  QUERY(clGetProgramInfo), QUERY(clGetProgramBuildInfo);
  SERVE(clCreateKernel), SERVE(clCreateKernelsInProgram), SERVE(clCloneKernel), SERVE(clSetKernelArg);
  QUERY(clGetKernelInfo), QUERY(clGetKernelArgInfo), QUERY(clGetKernelWorkGroupInfo);
  SERVE(clEnqueueNDRangeKernel), SERVE(clEnqueueTask);

  COUNT(Context), COUNT(CommandQueue), COUNT(Event), COUNT(MemObject), COUNT(Sampler), COUNT(Program), COUNT(Kernel);
  IGNORE(clRetainDevice), IGNORE(clReleaseDevice), IGNORE(clRetainDeviceEXT), IGNORE(clReleaseDeviceEXT);
  IGNORE(clUnloadCompiler), IGNORE(clUnloadPlatformCompiler);
  table.clGetExtensionFunctionAddress = [](auto) -> void * { return nullptr; };
  table.clGetExtensionFunctionAddressForPlatform = [](auto...) -> void * { return nullptr; };

  REFUSE(clCompileProgram), REFUSE(clLinkProgram), REFUSE(clCreateProgramWithIL);
  REFUSE(clCreateProgramWithBuiltInKernels), REFUSE(clSetProgramReleaseCallback);
  REFUSE(clSetProgramSpecializationConstant), REFUSE(clEnqueueNativeKernel), REFUSE(clSetKernelExecInfo);
  REFUSE(clGetKernelSubGroupInfo), REFUSE(clGetKernelSubGroupInfoKHR), REFUSE(clCreateImage3D);
  REFUSE(clCreateSubDevices), REFUSE(clCreateSubDevicesEXT), REFUSE(clSetCommandQueueProperty);
  REFUSE(clSetDefaultDeviceCommandQueue), REFUSE(clGetDeviceAndHostTimer), REFUSE(clGetHostTimer);
  REFUSE(clSetContextDestructorCallback), REFUSE(clCreatePipe), REFUSE(clGetPipeInfo);
  REFUSE(clSVMAlloc), REFUSE(clSVMFree), REFUSE(clSetKernelArgSVMPointer), REFUSE(clEnqueueSVMFree);
  REFUSE(clEnqueueSVMMap), REFUSE(clEnqueueSVMUnmap), REFUSE(clEnqueueSVMMemcpy), REFUSE(clEnqueueSVMMemFill);
  REFUSE(clEnqueueSVMMigrateMem), REFUSE(clCreateFromGLBuffer), REFUSE(clCreateFromGLRenderbuffer);
  REFUSE(clCreateFromGLTexture), REFUSE(clCreateFromGLTexture2D), REFUSE(clCreateFromGLTexture3D);
  REFUSE(clGetGLObjectInfo), REFUSE(clGetGLTextureInfo), REFUSE(clGetGLContextInfoKHR);
  REFUSE(clEnqueueAcquireGLObjects), REFUSE(clEnqueueReleaseGLObjects), REFUSE(clCreateEventFromGLsyncKHR);
}
}  // namespace gpulab::opencl

// The one function that a loader looks up by name. It asks this for the other two.
extern "C" void *clGetExtensionFunctionAddress(const char *name) {
  using gpulab::opencl::table;
  if (!std::strcmp(name, "clIcdGetPlatformIDsKHR")) return reinterpret_cast<void *>(table.clGetPlatformIDs);
  return std::strcmp(name, "clGetPlatformInfo") ? nullptr : reinterpret_cast<void *>(table.clGetPlatformInfo);
}
