// The one device, and the names of errors.
#include "driver.h"

using namespace driver;

namespace {
struct ErrorWords {
  CUresult error;
  const char *name, *text;
};
#define WORDS(name, text) {CUDA_ERROR_##name, "CUDA_ERROR_" #name, text}
// Those that only the driver returns, or that it words otherwise. The rest have the runtime's text.
constexpr ErrorWords error_words[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", nullptr},
    WORDS(INVALID_VALUE, nullptr),
    WORDS(OUT_OF_MEMORY, nullptr),
    WORDS(NOT_INITIALIZED, nullptr),
    WORDS(DEINITIALIZED, "driver shutting down"),
    WORDS(NO_DEVICE, nullptr),
    WORDS(INVALID_DEVICE, nullptr),
    WORDS(INVALID_IMAGE, "device kernel image is invalid"),
    WORDS(INVALID_CONTEXT, "invalid device context"),
    WORDS(NO_BINARY_FOR_GPU, "no kernel image is available for execution on the device"),
    WORDS(INVALID_PTX, "a PTX JIT compilation failed"),
    WORDS(UNSUPPORTED_PTX_VERSION, "the provided PTX was compiled with an unsupported toolchain."),
    WORDS(FILE_NOT_FOUND, "file not found"),
    WORDS(INVALID_HANDLE, nullptr),
    WORDS(ILLEGAL_STATE, "the operation cannot be performed in the present state"),
    WORDS(NOT_FOUND, "named symbol not found"),
    WORDS(NOT_READY, nullptr),
    WORDS(ILLEGAL_ADDRESS, nullptr),
    WORDS(LAUNCH_OUT_OF_RESOURCES, nullptr),
    WORDS(CONTEXT_IS_DESTROYED, "context is destroyed"),
    WORDS(ASSERT, nullptr),
    WORDS(HOST_MEMORY_ALREADY_REGISTERED, "part or all of the requested memory range is already mapped"),
    WORDS(HOST_MEMORY_NOT_REGISTERED, "pointer does not correspond to a registered memory region"),
    WORDS(MISALIGNED_ADDRESS, nullptr),
    WORDS(LAUNCH_FAILED, nullptr),
    WORDS(COOPERATIVE_LAUNCH_TOO_LARGE, "too many blocks in cooperative launch"),
    WORDS(NOT_SUPPORTED, nullptr),
    WORDS(STREAM_CAPTURE_UNSUPPORTED, "operation not permitted when stream is capturing"),
    WORDS(STREAM_CAPTURE_INVALIDATED, "operation failed due to a previous error during capture"),
    WORDS(STREAM_CAPTURE_UNJOINED, "capturing stream has unjoined work"),
    WORDS(STREAM_CAPTURE_IMPLICIT, "operation would make the legacy stream depend on a capturing blocking stream"),
    WORDS(UNKNOWN, nullptr),
};
CUresult describe_error(CUresult error, const char **out, bool by_name) {
  NEED(out);
  *out = nullptr;
  for (const ErrorWords &words : error_words)
    if (words.error == error)
      *out = by_name ? words.name : words.text ? words.text : cudaGetErrorString(cudaError_t(error));
  return *out ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
CUresult copy_text(char *out, int room, const std::string &text) {
  NEED(out && room > 0);
  std::snprintf(out, room, "%s", text.c_str());
  return CUDA_SUCCESS;
}
}  // namespace

extern "C" {
CUresult cuGetErrorName(CUresult error, const char **out) { return describe_error(error, out, true); }
CUresult cuGetErrorString(CUresult error, const char **out) { return describe_error(error, out, false); }
ANSWER(cuDriverGetVersion(int *out), CUDA_SUCCESS, out, CUDA_VERSION)
// NVIDIA's own libraries ask for its private tables, and take this answer to mean that there is no GPU.
CUresult cuGetExportTable(const void **, const CUuuid *) { return CUDA_ERROR_NO_DEVICE; }
FORWARD(cuProfilerStart(), IN_CONTEXT, cudaSuccess)
FORWARD(cuProfilerStop(), IN_CONTEXT, cudaSuccess)

ANSWER(cuDeviceGetCount(int *out), INITIALIZED, out, 1)
ANSWER(cuDeviceGet(CUdevice *out, int ordinal), ON_DEVICE(ordinal), out, 0)
ANSWER(cuDeviceTotalMem(size_t *out, CUdevice device), ON_DEVICE(device), out, gpulab::figure("memory_bytes"))
ANSWER(cuDeviceGetUuid_v2(CUuuid *out, CUdevice device), ON_DEVICE(device), out, CUuuid{})
CUresult cuDeviceGetAttribute(int *out, CUdevice_attribute attribute, CUdevice device) {
  BEGIN(ON_DEVICE(device));
  TRY(code(cudaDeviceGetAttribute(out, cudaDeviceAttr(attribute), device)));
  *out |= attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED;  // which only the driver has
  return CUDA_SUCCESS;
}
FORWARD(cuDeviceCanAccessPeer(int *out, CUdevice device, CUdevice peer), ON_DEVICE(device),
        cudaDeviceCanAccessPeer(out, device, peer))
FORWARD(cuDeviceGetP2PAttribute(int *, CUdevice_P2PAttribute, CUdevice device, CUdevice), ON_DEVICE(device),
        cudaDeviceEnablePeerAccess(0, 0))
CUresult cuDeviceGetName(char *out, int room, CUdevice device) {
  BEGIN(ON_DEVICE(device));
  return copy_text(out, room, gpulab::device_name());
}
CUresult cuDeviceGetPCIBusId(char *out, int room, CUdevice device) {
  BEGIN(ON_DEVICE(device));
  return copy_text(out, room, "0000:00:00.0");
}
CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device) {
  TRY(cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}
}
ALIAS(cuDeviceGetUuid, cuDeviceGetUuid_v2);
