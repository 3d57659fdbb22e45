// The one device, and the names of errors.
#include "driver.h"

using namespace driver;

namespace {
CUresult describe_error(CUresult error, const char **out, bool by_name) {
  NEED(out);
  runtime::ErrorWords words = runtime::words_for(cudaError_t(error));
  *out = words.drivers_name && !by_name ? words.text : words.drivers_name;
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
