// The platform, its one device, and contexts.
#include "objects.h"

namespace gpulab::opencl {

constexpr const char *VERSION = "OpenCL 3.0 gpulab";
constexpr const char *EXTENSIONS[] = {"cl_khr_byte_addressable_store",
                                      "cl_khr_fp64",
                                      "cl_khr_global_int32_base_atomics",
                                      "cl_khr_global_int32_extended_atomics",
                                      "cl_khr_local_int32_base_atomics",
                                      "cl_khr_local_int32_extended_atomics",
                                      "cl_khr_int64_base_atomics",
                                      "cl_khr_int64_extended_atomics",
                                      "cl_khr_icd"};

cl_platform_id the_platform() {
  static const cl_platform_id platform = make<_cl_platform_id>();
  return platform;
}
cl_device_id the_device() {
  static const cl_device_id device = make<_cl_device_id>();
  return device;
}

cl_name_version named(const char *name, cl_version version) {
  cl_name_version pair{version, {}};
  std::strcpy(pair.name, name);
  return pair;
}
void answer_extensions(const Answer &answer, bool with_versions) {
  std::string text;
  std::vector<cl_name_version> list;
  for (const char *name : EXTENSIONS) {
    text.append(text.empty() ? "" : " ").append(name);
    list.push_back(named(name, CL_MAKE_VERSION(1, 0, 0)));
  }
  with_versions ? answer(list) : answer(text);
}
template <class T> void list_one(T only, cl_uint room, T *to, cl_uint *count) {
  REQUIRE(to ? room > 0 : count != nullptr, CL_INVALID_VALUE, "Give it a list with room, or a place for the count.");
  if (to) *to = only;
  if (count) *count = 1;
}

void clGetPlatformIDs(cl_uint room, cl_platform_id *to, cl_uint *count) { list_one(the_platform(), room, to, count); }

void clGetPlatformInfo(Answer answer, cl_platform_id, cl_platform_info name) {
  switch (name) {
    case CL_PLATFORM_PROFILE: return answer("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return answer(VERSION);
    case CL_PLATFORM_NUMERIC_VERSION: return answer(cl_version(CL_MAKE_VERSION(3, 0, 0)));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
    case CL_PLATFORM_ICD_SUFFIX_KHR: return answer("gpulab");
    case CL_PLATFORM_EXTENSIONS: return answer_extensions(answer, false);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return answer_extensions(answer, true);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return answer(cl_ulong(0));
    default: answer.unknown();
  }
}

void require_gpu(cl_device_type type) {
  REQUIRE(type == CL_DEVICE_TYPE_ALL || (type && type < 2 * CL_DEVICE_TYPE_CUSTOM), CL_INVALID_DEVICE_TYPE,
          "The type must be one such as CL_DEVICE_TYPE_GPU.");
  REQUIRE(type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT), CL_DEVICE_NOT_FOUND, "");
}

void clGetDeviceIDs(cl_platform_id, cl_device_type type, cl_uint room, cl_device_id *to, cl_uint *count) {
  if (count) *count = 0;
  require_gpu(type);
  list_one(the_device(), room, to, count);
}

void clGetDeviceInfo(Answer answer, cl_device_id device, cl_device_info name) {
  valid(device);
  const cl_device_fp_config ieee =
      CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
  switch (name) {
    case CL_DEVICE_NAME: return answer(device_name());
    case CL_DEVICE_VENDOR: return answer("gpulab");
    case CL_DEVICE_TYPE: return answer(cl_device_type(CL_DEVICE_TYPE_GPU));
    case CL_DEVICE_PLATFORM: return answer(the_platform());
    case CL_DEVICE_PROFILE: return answer("FULL_PROFILE");
    case CL_DRIVER_VERSION: return answer("1.0");
    case CL_DEVICE_VERSION: return answer(VERSION);
    case CL_DEVICE_NUMERIC_VERSION: return answer(cl_version(CL_MAKE_VERSION(3, 0, 0)));
    case CL_DEVICE_OPENCL_C_VERSION: return answer("OpenCL C 1.2 ");
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return answer(named("OpenCL C", CL_MAKE_VERSION(1, 2, 0)));
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return answer("v0000-01-01-00");
    case CL_DEVICE_EXTENSIONS: return answer_extensions(answer, false);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return answer_extensions(answer, true);

    case CL_DEVICE_MAX_COMPUTE_UNITS: return answer(cl_uint(figure("multiprocessors")));
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return answer(cl_uint(1000));
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return answer(cl_uint(3));
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return answer(std::array<size_t, 3>{figure("max_block", 0), figure("max_block", 1), figure("max_block", 2)});
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return answer(size_t(figure("max_threads_per_block")));
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return answer(size_t(figure("warp_size")));
    case CL_DEVICE_MAX_PARAMETER_SIZE: return answer(size_t(4096));
    case CL_DEVICE_PRINTF_BUFFER_SIZE:  // PyOpenCL leaves too little room for it, through no fault of a script's
      return answer.to && answer.room < sizeof(size_t) ? answer.unknown() : answer(size_t(1) << 20);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return answer(size_t(1000));

    case CL_DEVICE_ADDRESS_BITS: return answer(cl_uint(64));
    case CL_DEVICE_GLOBAL_MEM_SIZE: return answer(cl_ulong(figure("memory_bytes")));
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return answer(cl_ulong(figure("memory_bytes") / 4));
    case CL_DEVICE_LOCAL_MEM_SIZE: return answer(cl_ulong(figure("max_shared_per_block")));
    case CL_DEVICE_LOCAL_MEM_TYPE: return answer(cl_device_local_mem_type(CL_LOCAL));
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return answer(cl_ulong(figure("constant_memory_bytes")));
    case CL_DEVICE_MAX_CONSTANT_ARGS:
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS: return answer(cl_uint(8));
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return answer(cl_uint(8 * BUFFER_ALIGNMENT));
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE:
    case CL_DEVICE_MAX_READ_IMAGE_ARGS: return answer(cl_uint(128));
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return answer(cl_device_mem_cache_type(CL_NONE));
    case CL_DEVICE_MAX_SAMPLERS: return answer(cl_uint(16));
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return answer(MAX_IMAGE_SIDE);

    case CL_DEVICE_SINGLE_FP_CONFIG:
    case CL_DEVICE_DOUBLE_FP_CONFIG: return answer(ieee);
    case CL_DEVICE_EXECUTION_CAPABILITIES: return answer(cl_bitfield(CL_EXEC_KERNEL));
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
      return answer(cl_bitfield(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE));
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
      return answer(cl_bitfield(CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP));
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return answer(cl_bitfield(CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                                CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP));
    case CL_DEVICE_PARENT_DEVICE: return answer(cl_device_id(nullptr));
    case CL_DEVICE_PARTITION_PROPERTIES: return answer(cl_device_partition_property(0));

    // One, or true.
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR ... CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR ... CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_REFERENCE_COUNT:
    case CL_DEVICE_IMAGE_SUPPORT:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE: return answer(cl_uint(1));

    // What it lacks: 32-bit numbers and flags, 64-bit ones, texts and lists.
    case CL_DEVICE_VENDOR_ID:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE ... CL_DEVICE_MAX_ON_DEVICE_EVENTS:
    case CL_DEVICE_MAX_PIPE_ARGS ... CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
    case CL_DEVICE_PIPE_SUPPORT: return answer(cl_uint(0));
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
    case CL_DEVICE_HALF_FP_CONFIG:
    case CL_DEVICE_IMAGE3D_MAX_WIDTH ... CL_DEVICE_IMAGE3D_MAX_DEPTH:
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_SVM_CAPABILITIES:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES: return answer(cl_ulong(0));
    case CL_DEVICE_BUILT_IN_KERNELS:
    case CL_DEVICE_IL_VERSION: return answer("");
    case CL_DEVICE_PARTITION_TYPE:
    case CL_DEVICE_ILS_WITH_VERSION:
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
    case CL_DEVICE_OPENCL_C_FEATURES: return answer.bytes(nullptr, 0);
    default: answer.unknown();
  }
}

// A list of names and values, with the zero that ends it.
template <class T> std::vector<T> listed(const T *properties) {
  const T *end = properties;
  while (end && *end) end += 2;
  return std::vector<T>(properties, end ? end + 1 : end);
}

using Notify = void(CL_CALLBACK *)(const char *, const void *, size_t, void *);

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type, Notify, void *,
                                   cl_int *) {
  require_gpu(type);
  auto list = listed(properties);
  for (size_t i = 0; i + 1 < list.size(); i += 2) {
    REQUIRE(list[i] == CL_CONTEXT_PLATFORM || list[i] == CL_CONTEXT_INTEROP_USER_SYNC, CL_INVALID_PROPERTY,
            "The simulator knows only CL_CONTEXT_PLATFORM, and shares nothing with OpenGL. The list ends in 0.");
  }
  static std::once_flag first;
  std::call_once(first, [] { watch::state.runs_a_script = is_python(), introduce("opencl"), explain_crashes(); });
  cl_context context = make<_cl_context>();
  context->properties = list;
  return context;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices, Notify,
                           void *, cl_int *) {
  REQUIRE(count && devices, CL_INVALID_VALUE, "The list of devices is empty.");
  std::for_each(devices, devices + count, valid<_cl_device_id>);
  return opencl::clCreateContextFromType(properties, CL_DEVICE_TYPE_GPU, nullptr, nullptr, nullptr);
}

void clGetContextInfo(Answer answer, cl_context context, cl_context_info name) {
  switch (valid(context), name) {
    case CL_CONTEXT_REFERENCE_COUNT: return answer(context->references);
    case CL_CONTEXT_NUM_DEVICES: return answer(cl_uint(1));
    case CL_CONTEXT_DEVICES: return answer(the_device());
    case CL_CONTEXT_PROPERTIES: return answer(context->properties);
    default: answer.unknown();
  }
}
}  // namespace gpulab::opencl
