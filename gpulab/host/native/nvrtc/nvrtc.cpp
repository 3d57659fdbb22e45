// Stands in front of NVIDIA's NVRTC, which does all the work. Machine code cannot be simulated and plain PTX has no
// names, so it tells the server which source each result came from. dialects/cuda/driver/nvrtc.py takes it from there.
#include <dlfcn.h>
#include <nvrtc.h>

#include <map>

#include "client.h"

namespace {
void *real_nvrtc(const char *name) {
  static void *const library = dlopen(std::getenv("GPULAB_NVRTC"), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  void *function = library ? dlsym(library, name) : nullptr;
  if (!function) std::fprintf(stderr, "gpulab: NVIDIA's NVRTC does not load: %s\n", dlerror()), _exit(70);
  return function;
}
#define REAL(name) reinterpret_cast<decltype(&name)>(real_nvrtc(#name))

// Each part is texts that end in a zero byte.
struct Given {
  std::string source_and_name, headers, expressions;
};
std::map<nvrtcProgram, Given> &given() {
  static auto *programs = new std::map<nvrtcProgram, Given>;
  return *programs;
}
std::string ended(const char *text) { return std::string(text) + '\0'; }

template <class Size, class Get>
std::string result(nvrtcProgram program, Size measure, Get get) {
  size_t size = 0;
  measure(program, &size);
  std::string bytes(size, 0);
  if (size) get(program, bytes.data());
  return bytes;
}
}  // namespace

#define PASS_ON_RESULT(what)                                            \
  nvrtcResult nvrtcGet##what##Size(nvrtcProgram program, size_t *out) { \
    return REAL(nvrtcGet##what##Size)(program, out);                    \
  }                                                                     \
  nvrtcResult nvrtcGet##what(nvrtcProgram program, char *out) { return REAL(nvrtcGet##what)(program, out); }

extern "C" {
const char *nvrtcGetErrorString(nvrtcResult error) { return REAL(nvrtcGetErrorString)(error); }
nvrtcResult nvrtcVersion(int *major, int *minor) { return REAL(nvrtcVersion)(major, minor); }
nvrtcResult nvrtcGetNumSupportedArchs(int *out) { return REAL(nvrtcGetNumSupportedArchs)(out); }
nvrtcResult nvrtcGetSupportedArchs(int *out) { return REAL(nvrtcGetSupportedArchs)(out); }
nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) { return REAL(nvrtcDestroyProgram)(program); }
nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char *expression, const char **out) {
  return REAL(nvrtcGetLoweredName)(program, expression, out);
}
PASS_ON_RESULT(PTX)
PASS_ON_RESULT(CUBIN)
PASS_ON_RESULT(LTOIR)
PASS_ON_RESULT(ProgramLog)

nvrtcResult nvrtcCreateProgram(nvrtcProgram *out, const char *source, const char *name, int count,
                               const char *const *headers, const char *const *names) {
  if (nvrtcResult error = REAL(nvrtcCreateProgram)(out, source, name, count, headers, names)) return error;
  gpulab::Hold hold;
  Given &program = given()[*out] = {ended(source) + ended(name && *name ? name : "default_program")};
  for (int i = 0; i < count; ++i) program.headers += ended(names[i]) + ended(headers[i]);
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char *expression) {
  if (nvrtcResult error = REAL(nvrtcAddNameExpression)(program, expression)) return error;
  gpulab::Hold hold;
  given()[program].expressions += ended(expression);
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
  if (nvrtcResult error = REAL(nvrtcCompileProgram)(program, count, options)) return error;
  gpulab::Hold hold;
  std::string all_options, text;
  for (int i = 0; i < count; ++i) all_options += ended(options[i]);
  const Given &known = given()[program];
  gpulab::Words sizes;
  for (const std::string &part :
       {result(program, nvrtcGetPTXSize, nvrtcGetPTX), result(program, nvrtcGetCUBINSize, nvrtcGetCUBIN),
        known.source_and_name + ended(gpulab::working_folder().c_str()), known.headers, known.expressions, all_options})
    sizes.push_back(part.size()), text += part;
  gpulab::detail::call("compiled", sizes, text);
  return NVRTC_SUCCESS;
}
}
