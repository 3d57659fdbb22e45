// Kernels, their arguments and their launches.
#include "objects.h"

namespace gpulab::opencl {

cl_kernel make_kernel(cl_program program, const Signature &signature) {
  cl_kernel kernel = make<_cl_kernel>();
  kernel->program = keep(kernel, program), kernel->signature = &signature;
  kernel->arguments.resize(signature.parameters.size());
  ++program->kernels;
  kernel->when_released.push_back([=] { --program->kernels, kernel->arguments = {}; });
  return kernel;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *) {
  for (const Signature &each : built(program)->signatures)
    if (each.name == given(name, "name")) return make_kernel(program, each);
  std::string others = program->signatures.empty() ? "none" : kernel_names(program, ", ");
  throw Failure{CL_INVALID_KERNEL_NAME, "CL_INVALID_KERNEL_NAME",
                std::string("The program has no kernel called `") + given(name, "name") + "`. It has: " + others + "."};
}

void clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *to, cl_uint *count) {
  size_t needed = built(program)->signatures.size();
  REQUIRE(!to || room >= needed, CL_INVALID_VALUE, "The program has " + number(needed) + " kernels.");
  for (size_t i = 0; to && i < needed; ++i) to[i] = make_kernel(program, program->signatures[i]);
  if (count) *count = needed;
}

cl_kernel clCloneKernel(cl_kernel original, cl_int *) {
  cl_kernel kernel = make_kernel(valid(original)->program, *original->signature);
  kernel->arguments = original->arguments;
  return kernel;
}

std::string bytes(uint64_t value) { return std::string(reinterpret_cast<char *>(&value), sizeof value); }

std::string argument_name(cl_kernel kernel, size_t index) {
  const Parameter &parameter = kernel->signature->parameters[index];
  return "Argument " + number(index) + " of `" + kernel->signature->name + "`, `" + parameter.type + " " +
         parameter.name + "`,";
}

void clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
  size_t count = valid(kernel)->arguments.size();
  REQUIRE(index < count, CL_INVALID_ARG_INDEX,
          "`" + kernel->signature->name + "` has no argument " + number(index) + ". It has " + number(count) +
              ", and they count from 0.");
  const Parameter &parameter = kernel->signature->parameters[index];
  auto it = [&] { return argument_name(kernel, index); };
  if (parameter.kind == Parameter::local) {
    REQUIRE(!value, CL_INVALID_ARG_VALUE, it() + " is local memory. Give its size in bytes, and NULL for its value.");
    REQUIRE(size, CL_INVALID_ARG_SIZE, it() + " is local memory, and needs a size in bytes.");
    return void(kernel->arguments[index] = {true, {"", size}, nullptr});
  }
  bool is_buffer = parameter.kind == Parameter::global || parameter.kind == Parameter::constant;
  REQUIRE(size == parameter.size, CL_INVALID_ARG_SIZE,
          it() + " takes " + (is_buffer ? "a cl_mem, of " : "") + number(parameter.size) + " bytes, and is given " +
              number(size) + ".");
  REQUIRE(value || is_buffer, CL_INVALID_ARG_VALUE, it() + " needs the address of its value.");
  cl_context context = kernel->program->context;
  if (parameter.kind == Parameter::value) {
    kernel->arguments[index] = {true, {std::string(static_cast<const char *>(value), size)}, nullptr};
  } else if (parameter.kind == Parameter::sampler) {
    cl_sampler sampler = valid_in(context, *static_cast<const cl_sampler *>(value));
    kernel->arguments[index] = {true, {bytes(flags_of(sampler))}, nullptr};
  } else if (cl_mem memory = value ? *static_cast<const cl_mem *>(value) : nullptr; memory || !is_buffer) {
    REQUIRE(all_of<_cl_mem>().count(memory), CL_INVALID_MEM_OBJECT, it() + " needs the address of a cl_mem: &buffer.");
    void *address = is_buffer ? buffer_in(context, memory)->address : image_in(context, memory)->layout;
    REQUIRE(is_buffer ||
                !(memory->flags & (parameter.kind == Parameter::read_image ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY)),
            CL_INVALID_ARG_VALUE, it() + " is given an image whose flags forbid that use.");
    kernel->arguments[index] = {true, {bytes(word(address))}, memory};
  } else {
    kernel->arguments[index] = {true, {bytes(0)}, nullptr};
  }
}

size_t local_bytes(cl_kernel kernel) {
  size_t sum = kernel->signature->local_bytes;
  for (auto &argument : kernel->arguments) sum += argument.value.shared_bytes;
  return sum;
}

std::vector<Argument> checked_arguments(cl_kernel kernel) {
  std::vector<Argument> values;
  for (auto &[is_set, value, memory] : kernel->arguments) {
    auto it = [&] { return argument_name(kernel, values.size()); };
    REQUIRE(is_set, CL_INVALID_KERNEL_ARGS, it() + " was never set. Does each clSetKernelArg succeed?");
    if (memory) {
      REQUIRE(memory->references, CL_INVALID_MEM_OBJECT, it() + " is a memory object that was already released.");
      REQUIRE(kernel->signature->parameters[values.size()].kind != Parameter::constant ||
                  memory->size <= figure("constant_memory_bytes"),
              CL_OUT_OF_RESOURCES, it() + " is too large for constant memory. Declare it `global const`.");
      if (std::any_of(memory->mappings.begin(), memory->mappings.end(), [](auto &each) { return each.writes; }))
        explain(Finding::invalid_call, it() +
                                           " is still mapped for writing, so the kernel may not see what the host "
                                           "wrote. Call clEnqueueUnmapMemObject before the launch.");
    }
    values.push_back(value);
  }
  REQUIRE(local_bytes(kernel) <= figure("max_shared_per_block"), CL_OUT_OF_RESOURCES,
          "A work-group would have " + number(local_bytes(kernel)) + " bytes of local memory, and the most is " +
              number(figure("max_shared_per_block")) + ".");
  return values;
}

std::string shown(const Dim3 &size, cl_uint axes) {
  return axes == 1 ? number(size[0]) : shown(size, axes - 1) + " x " + number(size[axes - 1]);
}

Dim3 group_size(cl_kernel kernel, cl_uint axes, const Dim3 &global, const size_t *local) {
  const auto &required = kernel->signature->required_size;
  constexpr size_t USUAL[3][3] = {{256}, {16, 16}, {8, 8, 4}};
  Dim3 group{1, 1, 1};
  for (cl_uint axis = 0; axis < axes; ++axis) {
    group[axis] = local ? local[axis] : required[0] ? required[axis] : USUAL[axes - 1][axis];
    while (!local && !required[0] && global[axis] % group[axis]) --group[axis];
  }
  size_t items = group[0] * group[1] * group[2], most = figure("max_threads_per_block");
  REQUIRE(
      items && items <= most, CL_INVALID_WORK_GROUP_SIZE,
      "A work-group has from 1 to " + number(most) + " work-items, and the local size is " + shown(group, axes) + ".");
  for (cl_uint axis = 0; axis < 3; ++axis) {
    REQUIRE(group[axis] <= figure("max_block", axis), CL_INVALID_WORK_ITEM_SIZE,
            "Dimension " + number(axis) + " of a work-group is at most " + number(figure("max_block", axis)) + ".");
    REQUIRE(!required[0] || group[axis] == required[axis], CL_INVALID_WORK_GROUP_SIZE,
            "The local size differs from the kernel's reqd_work_group_size.");
    REQUIRE(global[axis] % group[axis] == 0, CL_INVALID_WORK_GROUP_SIZE,
            "The global size, " + shown(global, axes) + ", is not a multiple of the local size, " + shown(group, axes) +
                ". Round it up, and keep the extra work-items out with an `if`.");
  }
  return group;
}

void clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offsets,
                            const size_t *sizes, const size_t *local, EVENTS) {
  valid_in(valid(queue)->context, valid(kernel)->program);
  REQUIRE(axes >= 1 && axes <= 3, CL_INVALID_WORK_DIMENSION, "A launch has 1, 2 or 3 dimensions.");
  REQUIRE(sizes, CL_INVALID_GLOBAL_WORK_SIZE, "The global size is null.");
  Dim3 global{1, 1, 1}, offset{}, grid;
  std::copy_n(sizes, axes, global.begin());
  if (offsets) std::copy_n(offsets, axes, offset.begin());
  std::vector<Argument> arguments = checked_arguments(kernel);
  Dim3 group = group_size(kernel, axes, global, local);
  for (int axis = 0; axis < 3; ++axis) grid[axis] = global[axis] / group[axis];
  uint64_t program = kernel->program->module;
  std::string name = kernel->signature->name;
  enqueue(queue, CL_COMMAND_NDRANGE_KERNEL, false, count, events, event, [=](const On &on) {
    if (!grid[0] || !grid[1] || !grid[2]) return void(mark(on));
    // The ordinary build has no offset, and counts its dimensions by their sizes.
    bool is_ordinary = offset == Dim3{} && (axes == 1 || global[axes - 1] > 1);
    uint64_t module = program;
    if (!is_ordinary) module = detail::call("offset", {program, offset[0], offset[1], offset[2], axes}).words[0];
    Reply reply = launch(module, name, grid, group, arguments, 0, on);
    std::fwrite(reply.text.data(), 1, reply.text.size(), stdout), std::fflush(stdout);
    REQUIRE(reply.status != Status::bad_launch, CL_OUT_OF_RESOURCES, "");
    if (!reply.ok()) queue->context->has_faulted = true;
  });
}

void clEnqueueTask(cl_command_queue queue, cl_kernel kernel, EVENTS) {
  const size_t one = 1;
  opencl::clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, count, events, event);
}

void clGetKernelInfo(Answer answer, cl_kernel kernel, cl_kernel_info name) {
  switch (valid(kernel), name) {
    case CL_KERNEL_FUNCTION_NAME: return answer(kernel->signature->name);
    case CL_KERNEL_NUM_ARGS: return answer(cl_uint(kernel->arguments.size()));
    case CL_KERNEL_REFERENCE_COUNT: return answer(kernel->references);
    case CL_KERNEL_CONTEXT: return answer(kernel->program->context);
    case CL_KERNEL_PROGRAM: return answer(kernel->program);
    case CL_KERNEL_ATTRIBUTES: return answer("");
    default: answer.unknown();
  }
}

void clGetKernelArgInfo(Answer answer, cl_kernel kernel, cl_uint index, cl_kernel_arg_info name) {
  REQUIRE(index < valid(kernel)->arguments.size(), CL_INVALID_ARG_INDEX, "The kernel has no such argument.");
  const Parameter &parameter = kernel->signature->parameters[index];
  auto is = [&](Parameter::Kind kind) { return parameter.kind == kind; };
  switch (name) {
    case CL_KERNEL_ARG_NAME: return answer(parameter.name);
    case CL_KERNEL_ARG_TYPE_NAME: return answer(parameter.type);
    case CL_KERNEL_ARG_TYPE_QUALIFIER: return answer(cl_bitfield(parameter.is_const ? CL_KERNEL_ARG_TYPE_CONST : 0));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return answer(cl_uint(is(Parameter::read_image)    ? CL_KERNEL_ARG_ACCESS_READ_ONLY
                            : is(Parameter::write_image) ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                                                         : CL_KERNEL_ARG_ACCESS_NONE));
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return answer(cl_uint(is(Parameter::value) || is(Parameter::sampler) ? CL_KERNEL_ARG_ADDRESS_PRIVATE
                            : is(Parameter::constant)                      ? CL_KERNEL_ARG_ADDRESS_CONSTANT
                            : is(Parameter::local)                         ? CL_KERNEL_ARG_ADDRESS_LOCAL
                                                                           : CL_KERNEL_ARG_ADDRESS_GLOBAL));
    default: answer.unknown();
  }
}

void clGetKernelWorkGroupInfo(Answer answer, cl_kernel kernel, cl_device_id, cl_kernel_work_group_info name) {
  const auto &required = valid(kernel)->signature->required_size;
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
      return answer(size_t(required[0] ? required[0] * required[1] * required[2] : figure("max_threads_per_block")));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return answer(required);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return answer(size_t(figure("warp_size")));
    case CL_KERNEL_LOCAL_MEM_SIZE: return answer(cl_ulong(local_bytes(kernel)));
    case CL_KERNEL_PRIVATE_MEM_SIZE: return answer(cl_ulong(0));
    default: answer.unknown();
  }
}
}  // namespace gpulab::opencl
