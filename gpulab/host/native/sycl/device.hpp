// The platform and its device.
#pragma once
#include "bridge.hpp"

namespace bridge {
Backend *opened() {
  static Backend *found = std::getenv("GPULAB_SYCL_GPU") ? open_driver() : open_simulator();
  return found;
}
Backend &backend() { return *opened(); }

template <class Handle>
ur_result_t list(bool present, Handle *out, uint32_t *count) {
  if (count) *count = present;
  if (out && present) *out = one<Handle>();
  return UR_RESULT_SUCCESS;
}

std::string version(const char *name) {
  return std::to_string(backend().number(name, 0)) + "." + std::to_string(backend().number(name, 1));
}

ur_result_t describe_device(ur_device_info_t what, const Answer &answer) {
  auto wide = [](const char *name) { return backend().number(name); };
  auto narrow = [](const char *name, uint64_t unit = 1) { return uint32_t(backend().number(name) / unit); };
  auto axes = [](const char *name) {
    return Dim3{backend().number(name, 0), backend().number(name, 1), backend().number(name, 2)};
  };
  const uint32_t ieee = UR_DEVICE_FP_CAPABILITY_FLAG_DENORM | UR_DEVICE_FP_CAPABILITY_FLAG_INF_NAN |
                        UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_NEAREST | UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_ZERO |
                        UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_INF | UR_DEVICE_FP_CAPABILITY_FLAG_FMA;
  const uint32_t reachable = UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ACCESS;
  const uint32_t atomic = reachable | UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_ACCESS;
  const uint32_t relaxed = UR_MEMORY_ORDER_CAPABILITY_FLAG_RELAXED;
  const uint32_t ordered = relaxed | UR_MEMORY_ORDER_CAPABILITY_FLAG_ACQUIRE | UR_MEMORY_ORDER_CAPABILITY_FLAG_RELEASE |
                           UR_MEMORY_ORDER_CAPABILITY_FLAG_ACQ_REL | UR_MEMORY_ORDER_CAPABILITY_FLAG_SEQ_CST;
  const uint32_t scopes = UR_MEMORY_SCOPE_CAPABILITY_FLAG_WORK_ITEM | UR_MEMORY_SCOPE_CAPABILITY_FLAG_SUB_GROUP |
                          UR_MEMORY_SCOPE_CAPABILITY_FLAG_WORK_GROUP | UR_MEMORY_SCOPE_CAPABILITY_FLAG_DEVICE |
                          UR_MEMORY_SCOPE_CAPABILITY_FLAG_SYSTEM;
  // clang-format off
#define IS(name) case UR_DEVICE_INFO_##name:
  switch (what) {
    IS(TYPE) return answer(UR_DEVICE_TYPE_GPU);
    IS(NAME) return answer(backend().text("name"));
    IS(VENDOR) return answer(backend().text("vendor"));
    IS(VENDOR_ID) return answer(narrow("vendor_id"));
    IS(VERSION) IS(BACKEND_RUNTIME_VERSION) return answer(version("compute_capability"));
    IS(DRIVER_VERSION) return answer(wide("driver_cuda_version") ? "CUDA " + version("driver_cuda_version") : "none");
    IS(PROFILE) return answer("FULL_PROFILE");
    IS(EXTENSIONS) return answer("cl_khr_fp16 cl_khr_fp64 cl_khr_subgroups cl_intel_devicelib_assert");
    IS(BUILT_IN_KERNELS) IS(IL_VERSION) return answer("");
    IS(PLATFORM) return answer(one<ur_platform_handle_t>());
    IS(PARENT_DEVICE) return answer(ur_device_handle_t{});
    IS(SUPPORTED_PARTITIONS) IS(PARTITION_TYPE) return answer.bytes(nullptr, 0);

    IS(MAX_COMPUTE_UNITS) IS(NUM_COMPUTE_UNITS) return answer(std::max(narrow("multiprocessors"), 1u));
    IS(MAX_CLOCK_FREQUENCY) return answer(narrow("clock_hz", 1000000));
    IS(MAX_WORK_ITEM_DIMENSIONS) return answer(3u);
    IS(MAX_WORK_ITEM_SIZES) return answer(axes("max_block"));
    IS(MAX_WORK_GROUPS_3D) return answer(axes("max_grid"));
    IS(MAX_WORK_GROUP_SIZE) return answer(wide("max_threads_per_block"));
    IS(MAX_NUM_SUB_GROUPS) return answer(narrow("max_threads_per_block", 32));
    IS(SUB_GROUP_SIZES_INTEL) return answer(32u);
    IS(SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS) return answer(wide("compute_capability") >= 7);
    IS(MAX_REGISTERS_PER_WORK_GROUP) return answer(narrow("max_registers_per_block"));
    IS(MAX_PARAMETER_SIZE) return answer(size_t{4096});
    IS(PRINTF_BUFFER_SIZE) return answer(size_t{1} << 20);
    IS(PROFILING_TIMER_RESOLUTION) return answer(size_t{500});
    IS(QUEUE_PROPERTIES) IS(QUEUE_ON_HOST_PROPERTIES)
      return answer(uint32_t{UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE | UR_QUEUE_FLAG_PROFILING_ENABLE});
    IS(EXECUTION_CAPABILITIES) return answer(uint32_t{UR_DEVICE_EXEC_CAPABILITY_FLAG_KERNEL});
    IS(HALF_FP_CONFIG) IS(DOUBLE_FP_CONFIG) return answer(ieee);
    IS(SINGLE_FP_CONFIG) return answer(ieee | UR_DEVICE_FP_CAPABILITY_FLAG_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_CHAR ... UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_HALF: return answer(1u);

    IS(GLOBAL_MEM_SIZE) IS(MAX_MEM_ALLOC_SIZE) return answer(wide("memory_bytes"));
    IS(GLOBAL_MEM_FREE) return answer(wide("free_memory_bytes"));
    IS(GLOBAL_MEM_CACHE_TYPE) return answer(UR_DEVICE_MEM_CACHE_TYPE_READ_WRITE_CACHE);
    IS(GLOBAL_MEM_CACHE_SIZE) return answer(wide("l2_cache_bytes"));
    IS(GLOBAL_MEM_CACHELINE_SIZE) return answer(128u);
    IS(MEMORY_CLOCK_RATE) return answer(narrow("memory_clock_hz", 1000000));
    IS(MEMORY_BUS_WIDTH) return answer(narrow("memory_bus_bits"));
    IS(LOCAL_MEM_TYPE) return answer(UR_DEVICE_LOCAL_MEM_TYPE_LOCAL);
    IS(LOCAL_MEM_SIZE) return answer(wide("max_shared_per_block"));
    IS(MAX_CONSTANT_BUFFER_SIZE) return answer(wide("constant_memory_bytes"));
    IS(MAX_CONSTANT_ARGS) return answer(9u);
    IS(ERROR_CORRECTION_SUPPORT) return answer(wide("ecc") != 0);
    IS(ADDRESS_BITS) return answer(64u);
    IS(MEM_BASE_ADDR_ALIGN) return answer(256u * 8);
    IS(USM_HOST_SUPPORT) return answer(reachable);
    IS(USM_DEVICE_SUPPORT) IS(USM_SINGLE_SHARED_SUPPORT) return answer(atomic);
    IS(ATOMIC_MEMORY_ORDER_CAPABILITIES) return answer(wide("compute_capability") >= 7 ? ordered : relaxed);
    IS(ATOMIC_FENCE_ORDER_CAPABILITIES) return answer(ordered);
    IS(ATOMIC_MEMORY_SCOPE_CAPABILITIES) IS(ATOMIC_FENCE_SCOPE_CAPABILITIES) return answer(scopes);

    IS(AVAILABLE) IS(COMPILER_AVAILABLE) IS(ENDIAN_LITTLE) IS(ATOMIC_64) IS(USE_NATIVE_ASSERT)
      return answer(true);
    // What the bridge does not offer: images, partitions, linking, and memory that is the host's own.
    IS(IMAGE_SUPPORT) IS(IMAGE_SRGB) IS(HOST_UNIFIED_MEMORY) IS(LINKER_AVAILABLE) IS(BUILD_ON_SUBDEVICE)
    IS(PREFERRED_INTEROP_USER_SYNC) IS(KERNEL_SET_SPECIALIZATION_CONSTANTS) IS(PROGRAM_SET_SPECIALIZATION_CONSTANTS)
    IS(MEM_CHANNEL_SUPPORT) IS(VIRTUAL_MEMORY_SUPPORT) IS(ESIMD_SUPPORT) IS(TIMESTAMP_RECORDING_SUPPORT_EXP)
      return answer(false);
    IS(USM_CROSS_SHARED_SUPPORT) IS(USM_SYSTEM_SHARED_SUPPORT) IS(PARTITION_MAX_SUB_DEVICES) IS(PARTITION_AFFINITY_DOMAIN)
    IS(MAX_READ_IMAGE_ARGS) IS(MAX_WRITE_IMAGE_ARGS) IS(MAX_SAMPLERS) IS(KERNEL_LAUNCH_CAPABILITIES)
      return answer(0u);
    case UR_DEVICE_INFO_IMAGE2D_MAX_WIDTH ... UR_DEVICE_INFO_IMAGE_MAX_ARRAY_SIZE: return answer(size_t{0});
    default: return unknown_query;
  }
#undef IS
  // clang-format on
}
}  // namespace bridge

NOTHING_TO_DO(urLoaderInit, ur_device_init_flags_t, ur_loader_config_handle_t)
NOTHING_TO_DO(urLoaderTearDown)
NOTHING_TO_DO(urLoaderConfigRelease, ur_loader_config_handle_t)
NOTHING_TO_DO(urLoaderConfigEnableLayer, ur_loader_config_handle_t, const char *)
NOTHING_TO_DO(urLoaderConfigSetCodeLocationCallback, ur_loader_config_handle_t, ur_code_location_callback_t, void *)
NOTHING_TO_DO(urAdapterSetLoggerCallback, ur_adapter_handle_t, ur_logger_callback_t, void *, ur_logger_level_t)
NOTHING_TO_DO(urAdapterRelease, ur_adapter_handle_t)
NOTHING_TO_DO(urDeviceRetain, ur_device_handle_t)
NOTHING_TO_DO(urDeviceRelease, ur_device_handle_t)

ur_result_t urLoaderConfigCreate(ur_loader_config_handle_t *out) { return bridge::list(true, out, nullptr); }
ur_result_t urAdapterGet(uint32_t, ur_adapter_handle_t *out, uint32_t *count) { return bridge::list(true, out, count); }
ur_result_t urAdapterGetLastError(ur_adapter_handle_t, const char **message, int32_t *error) {
  return *message = "", *error = 0, UR_RESULT_SUCCESS;
}
ur_result_t urAdapterGetInfo(ur_adapter_handle_t, ur_adapter_info_t what, ANSWER) {
  bridge::Answer answer{room, out, size_out};
  return what == UR_ADAPTER_INFO_BACKEND ? answer(UR_BACKEND_CUDA) : bridge::unknown_query;
}

ur_result_t urPlatformGet(ur_adapter_handle_t, uint32_t, ur_platform_handle_t *out, uint32_t *count) {
  return bridge::list(bridge::opened(), out, count);
}
ur_result_t urPlatformGetBackendOption(ur_platform_handle_t, const char *, const char **option) {
  return *option = "", UR_RESULT_SUCCESS;
}
ur_result_t urPlatformGetInfo(ur_platform_handle_t, ur_platform_info_t what, ANSWER) {
  bridge::Answer answer{room, out, size_out};
  switch (what) {
    case UR_PLATFORM_INFO_NAME: return answer("gpulab's SYCL bridge");
    case UR_PLATFORM_INFO_VENDOR_NAME: return answer("gpulab");
    case UR_PLATFORM_INFO_VERSION: return answer("Unified Runtime 0.12");
    case UR_PLATFORM_INFO_EXTENSIONS: return answer("");
    case UR_PLATFORM_INFO_PROFILE: return answer("FULL_PROFILE");
    case UR_PLATFORM_INFO_BACKEND: return answer(UR_BACKEND_CUDA);
    case UR_PLATFORM_INFO_ADAPTER: return answer(bridge::one<ur_adapter_handle_t>());
    default: return bridge::unknown_query;
  }
}

ur_result_t urDeviceGet(ur_platform_handle_t, ur_device_type_t type, uint32_t, ur_device_handle_t *out,
                        uint32_t *count) {
  return bridge::list(type == UR_DEVICE_TYPE_ALL || type == UR_DEVICE_TYPE_DEFAULT || type == UR_DEVICE_TYPE_GPU, out,
                      count);
}
ur_result_t urDeviceGetInfo(ur_device_handle_t, ur_device_info_t what, ANSWER) {
  bridge::Answer answer{room, out, size_out};
  return bridge::serve([&] { return bridge::describe_device(what, answer); });
}
ur_result_t urDeviceSelectBinary(ur_device_handle_t, const ur_device_binary_t *images, uint32_t count,
                                 uint32_t *chosen) {
  for (uint32_t index = 0; index < count; ++index)
    if (!std::strcmp(images[index].pDeviceTargetSpec, UR_DEVICE_BINARY_TARGET_NVPTX64))
      return *chosen = index, UR_RESULT_SUCCESS;
  return UR_RESULT_ERROR_INVALID_BINARY;
}
