// Modules, from PTX or from machine code whose source the server knows, and the linker that joins several.
#include <elf.h>

#include <fstream>
#include <sstream>

#include "modules.h"

using namespace driver;

namespace {
constexpr uint32_t fatbin_magic = 0xBA55ED50, fatbin_wrapper_magic = 0x466243B1;
constexpr char linked_magic[8] = "\x7fLINKED";  // then the size of the rest, which is each part after its own size

template <class T>
T read(const char *at) {
  T value;
  return std::memcpy(&value, at, sizeof value), value;
}
std::string sized(const std::string &bytes) {
  uint64_t size = bytes.size();
  return std::string(reinterpret_cast<char *>(&size), sizeof size) + bytes;
}
// A call gives no length, so it follows from the kind of image.
std::string whole(const char *image) {
  if (strnlen(image, 4) < 4) return image;
  if (read<uint32_t>(image) == fatbin_wrapper_magic) return whole(read<const char *>(image + 8));
  if (read<uint32_t>(image) == fatbin_magic || !std::strcmp(image, linked_magic))
    return {image, 16 + read<uint64_t>(image + 8)};
  if (std::memcmp(image, ELFMAG, SELFMAG)) return image;
  auto elf = read<Elf64_Ehdr>(image);
  return {image, std::max(elf.e_phoff + elf.e_phnum * elf.e_phentsize, elf.e_shoff + elf.e_shnum * elf.e_shentsize)};
}
CUresult read_file(const char *path, std::string &bytes) {
  NEED(path);
  std::ifstream file(path, std::ios::binary);
  if (!file) return refuse(CUDA_ERROR_FILE_NOT_FOUND, std::string("There is no file ") + path + " to load.");
  bytes = static_cast<std::ostringstream &&>(std::ostringstream() << file.rdbuf()).str();
  return CUDA_SUCCESS;
}

// Where the caller wants the compiler's logs. The other options only tune machine code.
struct JitOptions {
  unsigned count;
  CUjit_option *names;
  void **values;

  void **find(CUjit_option name) const {
    auto found = std::find(names, names + count, name);
    return found == names + count ? nullptr : values + (found - names);
  }
  void write(CUjit_option buffer, CUjit_option size, const std::string &log) const {
    void **text = find(buffer), **room = find(size);
    if (!text || !*text || !room || !uint32_t(gpulab::word(*room))) return;
    size_t length = log.copy(static_cast<char *>(*text), uint32_t(gpulab::word(*room)) - 1);
    static_cast<char *>(*text)[length] = 0, *room = reinterpret_cast<void *>(length);
  }
  void report(const std::string &errors) const {
    write(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    write(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, errors);
    if (void **time = find(CU_JIT_WALL_TIME)) *time = nullptr;
  }
};

CUresult load(CUmodule *out, const std::string &image, const std::string &name, JitOptions options, CUcontext owner) {
  NEED(out);
  TRY(code(runtime::state().sticky));
  std::string description;
  if (char *text = observer.describe ? observer.describe(image.c_str()) : nullptr) description = text, std::free(text);
  std::string about = name + '\0' + gpulab::working_folder() + '\0' + description;
  gpulab::Reply reply = gpulab::detail::call("module", {image.size()}, image + about);
  options.report(reply.text);
  TRY(CUresult(reply.words.at(0)));
  *out = new CUmod_st{{nullptr, reply.words[1]}, owner};
  return CUDA_SUCCESS;
}
CUresult load_data(CUmodule *out, const void *image, JitOptions options, CUcontext owner) {
  NEED(image);
  return load(out, whole(static_cast<const char *>(image)), "", options, owner);
}
CUresult load_file(CUmodule *out, const char *path, JitOptions options, CUcontext owner) {
  std::string image;
  TRY(read_file(path, image));
  return load(out, image, path, options, owner);
}
}  // namespace

CUresult driver::check_module(CUmodule module) {
  TRY(check_initialized());
  if (module && module->is_loaded && (!module->owner || module->owner->users)) return CUDA_SUCCESS;
  return refuse(CUDA_ERROR_INVALID_HANDLE,
                module ? "This module was unloaded, or its context destroyed." : "This module was never loaded.");
}

struct CUlinkState_st {
  JitOptions options;
  std::string parts, image;
};

extern "C" {
CUresult cuModuleLoadDataEx(CUmodule *out, const void *image, unsigned count, CUjit_option *names, void **values) {
  BEGIN(IN_CONTEXT);
  return load_data(out, image, {count, names, values}, current());
}
CUresult cuModuleLoadData(CUmodule *out, const void *image) {
  return cuModuleLoadDataEx(out, image, 0, nullptr, nullptr);
}
CUresult cuModuleLoadFatBinary(CUmodule *out, const void *image) { return cuModuleLoadData(out, image); }
CUresult cuModuleLoad(CUmodule *out, const char *path) {
  BEGIN(IN_CONTEXT);
  return load_file(out, path, {}, current());
}
CUresult cuModuleUnload(CUmodule module) {
  BEGIN(check_module(module));
  module->is_loaded = false;
  return code(runtime::state().sticky);
}
CUresult cuModuleGetFunction(CUfunction *out, CUmodule module, const char *name) {
  BEGIN(check_module(module));
  NEED(out && name);
  TRY(code(runtime::state().sticky));
  if (!module->functions.count(name)) {
    gpulab::Reply reply = gpulab::detail::call("parameters", {module->code.loaded}, name);
    if (!reply.ok()) return CUDA_ERROR_NOT_FOUND;
    CUfunction function =
        &(module->functions[name] = {module, int(reply.words[0]), {reply.words.begin() + 1, reply.words.end()}});
    runtime::state().kernels[function] = {&module->code, name};
  }
  *out = &module->functions[name];
  return CUDA_SUCCESS;
}
CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name) {
  BEGIN(check_module(module));
  NEED(name && (address || size));
  gpulab::Reply reply = gpulab::symbol(module->code.loaded, name);
  if (!reply.ok()) return CUDA_ERROR_NOT_FOUND;
  if (address) *address = reply.words[0];
  if (size) *size = reply.words[1];
  return CUDA_SUCCESS;
}
ANSWER(cuModuleGetLoadingMode(CUmoduleLoadingMode *out), INITIALIZED, out, CU_MODULE_EAGER_LOADING)

// A library is a module that belongs to no context, and its kernels are functions.
CUresult cuLibraryLoadData(CUlibrary *out, const void *image, CUjit_option *names, void **values, unsigned count,
                           CUlibraryOption *, void **, unsigned) {
  BEGIN(INITIALIZED);
  return load_data((CUmodule *)out, image, {count, names, values}, nullptr);
}
CUresult cuLibraryLoadFromFile(CUlibrary *out, const char *path, CUjit_option *names, void **values, unsigned count,
                               CUlibraryOption *, void **, unsigned) {
  BEGIN(INITIALIZED);
  return load_file((CUmodule *)out, path, {count, names, values}, nullptr);
}
CUresult cuLibraryUnload(CUlibrary library) { return cuModuleUnload(CUmodule(library)); }
CUresult cuLibraryGetKernel(CUkernel *out, CUlibrary library, const char *name) {
  return cuModuleGetFunction((CUfunction *)out, CUmodule(library), name);
}
CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name) {
  return cuModuleGetGlobal(address, size, CUmodule(library), name);
}
ANSWER(cuLibraryGetModule(CUmodule *out, CUlibrary library), check_module(CUmodule(library)), out, CUmodule(library))
ANSWER(cuKernelGetFunction(CUfunction *out, CUkernel kernel), IN_CONTEXT, out, CUfunction(kernel))

ANSWER(cuLinkCreate(unsigned count, CUjit_option *names, void **values, CUlinkState *out), IN_CONTEXT, out,
       new CUlinkState_st{{count, names, values}})
CUresult cuLinkAddData(CUlinkState link, CUjitInputType, void *data, size_t size, const char *, unsigned,
                       CUjit_option *, void **) {
  BEGIN(link ? INITIALIZED : CUDA_ERROR_INVALID_HANDLE);
  NEED(data && size);
  link->parts += sized({static_cast<char *>(data), size});
  return CUDA_SUCCESS;
}
CUresult cuLinkAddFile(CUlinkState link, CUjitInputType type, const char *path, unsigned, CUjit_option *, void **) {
  std::string bytes;
  BEGIN(read_file(path, bytes));
  return cuLinkAddData(link, type, bytes.data(), bytes.size(), path, 0, nullptr, nullptr);
}
// What it gives is no cubin, but the parts. They are loaded once here, so that their errors come from this call.
CUresult cuLinkComplete(CUlinkState link, void **image, size_t *size) {
  BEGIN(link ? INITIALIZED : CUDA_ERROR_INVALID_HANDLE);
  NEED(image);
  link->image = std::string(linked_magic, sizeof linked_magic) + sized(link->parts);
  CUmodule trial;
  TRY(load(&trial, link->image, "", link->options, nullptr));
  *image = link->image.data();
  if (size) *size = link->image.size();
  return CUDA_SUCCESS;
}
CUresult cuLinkDestroy(CUlinkState link) {
  BEGIN(link ? INITIALIZED : CUDA_ERROR_INVALID_HANDLE);
  delete link;
  return CUDA_SUCCESS;
}
}
