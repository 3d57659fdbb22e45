// Handles and their settings, and the copies, which are the runtime's.
#include "blas.h"

namespace blas {
template <class T> cublasStatus_t set(Call call, T cublasContext::*setting, T value) {
  if (!call.status) call.handle->*setting = value;
  return call.status;
}
template <class T> cublasStatus_t get(Call call, T cublasContext::*setting, T *value) {
  call.require(value, "The place for its answer is a null pointer.");
  if (!call.status) *value = call.handle->*setting;
  return call.status;
}

// With no `stream`, the host waits.
static cublasStatus_t transfer(const char *name, int rows, int columns, int size, const void *from, int from_lead,
                               void *to, int to_lead, const cudaStream_t *stream = nullptr) {
  cublasContext none;
  Call call(name, &none);
  call.require(rows >= 0 && columns >= 0 && size > 0 && from_lead > 0 && to_lead > 0,
               "Its counts cannot be negative, and the element's size and both steps must be positive.");
  if (call.status || !rows || !columns) return call.status;
  size_t width = size_t(rows) * size, height = columns, from_pitch = size_t(from_lead) * size,
         to_pitch = size_t(to_lead) * size;
  cudaError_t error = stream
                          ? cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, cudaMemcpyDefault, *stream)
                          : cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, cudaMemcpyDefault);
  return error ? CUBLAS_STATUS_MAPPING_ERROR : CUBLAS_STATUS_SUCCESS;
}

static std::pair<const char *, const char *> words(cublasStatus_t status) {
#define WORDS(name, text)                                          \
  case CUBLAS_STATUS_##name: return { "CUBLAS_STATUS_" #name, text \
    }
  switch (status) {
    WORDS(SUCCESS, "success");
    WORDS(NOT_INITIALIZED, "the library was not initialized");
    WORDS(ALLOC_FAILED, "the resource allocation failed");
    WORDS(INVALID_VALUE, "an unsupported value or parameter was passed to the function");
    WORDS(ARCH_MISMATCH, "the function requires an architectural feature absent from the device");
    WORDS(MAPPING_ERROR, "an access to GPU memory space failed");
    WORDS(EXECUTION_FAILED, "the function failed to launch on the GPU");
    WORDS(INTERNAL_ERROR, "an internal operation failed");
    WORDS(NOT_SUPPORTED, "the requested functionality is not supported");
    WORDS(LICENSE_ERROR, "the license check failed");
  }
  return {"<unknown>", "<unknown>"};
}
}  // namespace blas

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  return handle ? *handle = new cublasContext, CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}
// As NVIDIA's does, it waits for the device.
cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  cublasStatus_t status = blas::Call("cublasDestroy", handle).status;
  if (!status) cudaDeviceSynchronize(), delete handle;
  return status;
}
cublasStatus_t cublasGetVersion(cublasHandle_t, int *version) {
  return version ? *version = CUBLAS_VERSION, CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *, size_t) {
  return blas::Call("cublasSetWorkspace", handle).status;
}
const char *cublasGetStatusName(cublasStatus_t status) { return blas::words(status).first; }
const char *cublasGetStatusString(cublasStatus_t status) { return blas::words(status).second; }

#define SETTING(Name, T, member)                                                  \
  cublasStatus_t cublasSet##Name(cublasHandle_t handle, T value) {                \
    return blas::set({"cublasSet" #Name, handle}, &cublasContext::member, value); \
  }                                                                               \
  cublasStatus_t cublasGet##Name(cublasHandle_t handle, T *value) {               \
    return blas::get({"cublasGet" #Name, handle}, &cublasContext::member, value); \
  }
SETTING(Stream, cudaStream_t, stream)
SETTING(PointerMode, cublasPointerMode_t, pointer_mode)
SETTING(MathMode, cublasMath_t, math_mode)

#define TRANSFERS(Verb)                                                                                               \
  cublasStatus_t cublas##Verb##Vector(int n, int size, const void *x, int incx, void *y, int incy) {                  \
    return blas::transfer(__func__, 1, n, size, x, incx, y, incy);                                                    \
  }                                                                                                                   \
  cublasStatus_t cublas##Verb##Matrix(int rows, int columns, int size, const void *A, int lda, void *B, int ldb) {    \
    return blas::transfer(__func__, rows, columns, size, A, lda, B, ldb);                                             \
  }                                                                                                                   \
  cublasStatus_t cublas##Verb##VectorAsync(int n, int size, const void *x, int incx, void *y, int incy,               \
                                           cudaStream_t stream) {                                                     \
    return blas::transfer(__func__, 1, n, size, x, incx, y, incy, &stream);                                           \
  }                                                                                                                   \
  cublasStatus_t cublas##Verb##MatrixAsync(int rows, int columns, int size, const void *A, int lda, void *B, int ldb, \
                                           cudaStream_t stream) {                                                     \
    return blas::transfer(__func__, rows, columns, size, A, lda, B, ldb, &stream);                                    \
  }
TRANSFERS(Set)
TRANSFERS(Get)
