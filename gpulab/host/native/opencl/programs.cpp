// Programs. The server compiles them, in projects/opencl_builds.py.
#include "objects.h"

namespace gpulab::opencl {

constexpr char BINARY[] = "gpulab OpenCL program";  // a binary is this, the options and the source, with zeros between

std::string binary_of(cl_program program) {
  if (program->status != CL_BUILD_SUCCESS) return "";
  return std::string(BINARY, sizeof BINARY) + program->options + '\0' + program->source;
}

cl_program make_program(cl_context context, std::string source) {
  cl_program program = make<_cl_program>();
  program->context = keep(program, context);
  program->source = std::move(source);
  return program;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts, const size_t *lengths,
                                     cl_int *) {
  valid(context);
  REQUIRE(count && texts && std::find(texts, texts + count, nullptr) == texts + count, CL_INVALID_VALUE,
          "The source is missing. Was its file read?");
  std::string source;
  for (cl_uint i = 0; i < count; ++i)  // a length often counts the zero at the end
    source.append(texts[i], lengths && lengths[i] ? strnlen(texts[i], lengths[i]) : std::strlen(texts[i]));
  return make_program(context, source);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries, cl_int *statuses, cl_int *) {
  valid(context);
  REQUIRE(count && devices && sizes && binaries && *sizes && *binaries, CL_INVALID_VALUE, "The binary is missing.");
  valid(*devices);
  std::string binary(reinterpret_cast<const char *>(*binaries), *sizes);
  size_t end = binary.find('\0', sizeof BINARY);
  bool is_ours = !binary.compare(0, sizeof BINARY, BINARY, sizeof BINARY) && end != binary.npos;
  if (statuses) *statuses = is_ours ? CL_SUCCESS : CL_INVALID_BINARY;
  REQUIRE(is_ours, CL_INVALID_BINARY, "");  // a program that keeps binaries then falls back on its source
  cl_program program = make_program(context, binary.substr(end + 1));
  program->options = binary.substr(sizeof BINARY, end - sizeof BINARY);
  program->is_binary = true;
  return program;
}

// The rest of a build's reply. Its names are in the text, each ended by a zero.
std::vector<Signature> signatures_in(const Reply &reply) {
  auto word = reply.words.begin() + 1;
  const char *text = reply.text.c_str();
  auto next_name = [&] {
    std::string name = text;
    return text += name.size() + 1, name;
  };
  std::vector<Signature> signatures;
  while (word != reply.words.end()) {
    Signature signature{next_name(), *word++, {*word++, *word++, *word++}, {}};
    for (size_t left = *word++; left; --left)
      signature.parameters.push_back({Parameter::Kind(*word++), *word++, *word++ != 0, next_name(), next_name()});
    signatures.push_back(signature);
  }
  return signatures;
}

void clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void(CL_CALLBACK *notify)(cl_program, void *), void *data) {
  valid(program);
  REQUIRE(!count == !devices, CL_INVALID_VALUE, "Give both the devices and their number, or neither.");
  std::for_each(devices, devices + count, valid<_cl_device_id>);
  REQUIRE(!program->kernels, CL_INVALID_OPERATION, "Release the program's kernels before building it again.");
  if (!program->is_binary) program->options = options ? options : "";
  Reply reply = detail::call("build", {}, program->options + '\0' + program->source);
  program->status = reply.ok() ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
  program->log = reply.ok() ? "" : reply.text;
  if (reply.ok()) program->module = reply.words[0], program->signatures = signatures_in(reply);
  if (notify) notify(program, data);
  REQUIRE(reply.status != Status::invalid, CL_INVALID_BUILD_OPTIONS, "");  // the server has said why
  REQUIRE(reply.ok(), CL_BUILD_PROGRAM_FAILURE, "");
}

cl_program built(cl_program program) {
  REQUIRE(valid(program)->status == CL_BUILD_SUCCESS, CL_INVALID_PROGRAM_EXECUTABLE,
          program->status == CL_BUILD_NONE ? "Call clBuildProgram first." : "The program's build failed.");
  return program;
}

std::string kernel_names(cl_program program, const char *between) {
  std::string names;
  for (const Signature &each : program->signatures) names += (names.empty() ? "" : between) + each.name;
  return names;
}

void clGetProgramInfo(Answer answer, cl_program program, cl_program_info name) {
  switch (valid(program), name) {
    case CL_PROGRAM_REFERENCE_COUNT: return answer(program->references);
    case CL_PROGRAM_CONTEXT: return answer(program->context);
    case CL_PROGRAM_NUM_DEVICES: return answer(cl_uint(1));
    case CL_PROGRAM_DEVICES: return answer(the_device());
    case CL_PROGRAM_SOURCE: return answer(program->source);
    case CL_PROGRAM_IL: return answer.bytes(nullptr, 0);
    case CL_PROGRAM_NUM_KERNELS: return answer(built(program)->signatures.size());
    case CL_PROGRAM_KERNEL_NAMES: return answer(kernel_names(built(program), ";"));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return answer(cl_bool(CL_FALSE));
    case CL_PROGRAM_BINARY_SIZES: return answer(binary_of(program).size());
    case CL_PROGRAM_BINARIES: {  // the answer is the caller's own list of places
      char *place = answer.to && answer.room >= sizeof place ? *static_cast<char **>(answer.to) : nullptr;
      if (place) binary_of(program).copy(place, std::string::npos);
      return answer(place);
    }
    default: answer.unknown();
  }
}

void clGetProgramBuildInfo(Answer answer, cl_program program, cl_device_id device, cl_program_build_info name) {
  switch (valid(program), valid(device), name) {
    case CL_PROGRAM_BUILD_STATUS: return answer(program->status);
    case CL_PROGRAM_BUILD_OPTIONS: return answer(program->options);
    case CL_PROGRAM_BUILD_LOG: return answer(program->log);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: return answer(size_t(0));
    case CL_PROGRAM_BINARY_TYPE:
      return answer(
          cl_program_binary_type(program->status == CL_BUILD_SUCCESS ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE : 0));
    default: answer.unknown();
  }
}
}  // namespace gpulab::opencl
