// Programs, kernels and launches.
#pragma once
#include <algorithm>

#include "bridge.hpp"

struct ur_program_handle_t_ : bridge::Counted {
  ur_context_handle_t context;
  uint64_t module;
  ~ur_program_handle_t_() { bridge::backend().unload(module); }
};
struct ur_kernel_handle_t_ : bridge::Counted {
  ur_program_handle_t program;
  bridge::Function function;
  std::vector<bridge::Argument> arguments;
  ~ur_kernel_handle_t_() { urProgramRelease(program); }
};
COUNTED(Program, ur_program_handle_t)
COUNTED(Kernel, ur_kernel_handle_t)

namespace bridge {
ur_result_t set(ur_kernel_handle_t kernel, uint32_t index, Argument argument) {
  if (kernel->arguments.size() <= index) kernel->arguments.resize(index + 1);
  return kernel->arguments[index] = std::move(argument), UR_RESULT_SUCCESS;
}

uint64_t largest_divisor(uint64_t number, uint64_t most, uint64_t step = 1) {
  for (uint64_t size = most / step * step; size; size -= step)
    if (number % size == 0) return size;
  return 0;
}

// A plain range has no work-groups of its own. They must divide it exactly: aim for 256, in whole sub-groups.
Dim3 choose_block(Dim3 range, uint64_t most) {
  uint64_t aim = std::min<uint64_t>(256, most);
  uint64_t x = largest_divisor(range[0], aim, 32) ?: largest_divisor(range[0], most);
  uint64_t y = largest_divisor(range[1], aim / x) ?: 1;
  return {x, y, largest_divisor(range[2], std::min<uint64_t>(64, aim / (x * y))) ?: 1};
}

// The runtime has already reversed SYCL's dimensions: axis 0 is the learner's last.
void check(const ur_kernel_handle_t_ &kernel, uint32_t dimensions, Dim3 range, Dim3 block) {
  using std::to_string;
  auto refuse = [](std::string why) { throw Failure{UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE, why}; };
  uint64_t threads = block[0] * block[1] * block[2], local_bytes = kernel.function.shared_bytes;
  if (!threads) refuse("A work-group's size cannot be zero.");
  if (threads > kernel.function.max_threads)
    refuse("A work-group of " + to_string(threads) + " work-items is too large: the limit for this kernel is " +
           to_string(kernel.function.max_threads) + ". Use smaller work-groups, and more of them.");
  for (uint32_t axis = 0; axis < dimensions; ++axis) {
    std::string where = " in dimension " + to_string(dimensions - 1 - axis);
    uint64_t groups = (range[axis] + block[axis] - 1) / block[axis];
    if (range[axis] % block[axis])
      refuse("The global range " + to_string(range[axis]) + " is no multiple of the work-group size " +
             to_string(block[axis]) + where + ". Round it up to " + to_string(groups * block[axis]) +
             ", and guard the kernel with if (i < n).");
    if (uint64_t most = backend().number("max_block", axis); block[axis] > most)
      refuse("A work-group is " + to_string(block[axis]) + " long" + where + ", and the limit there is " +
             to_string(most) + ".");
    if (uint64_t most = backend().number("max_grid", axis); groups > most)
      refuse("There are " + to_string(groups) + " work-groups" + where + ", and the limit there is " + to_string(most) +
             ". Make the long dimension the last.");
  }
  for (const Argument &argument : kernel.arguments) local_bytes += argument.shared_bytes;
  if (uint64_t most = backend().number("max_shared_per_block"); local_bytes > most)
    throw Failure{UR_RESULT_ERROR_OUT_OF_RESOURCES, "A work-group needs " + to_string(local_bytes) +
                                                        " bytes of local memory, and the limit is " + to_string(most) +
                                                        ". Use smaller tiles."};
}
}  // namespace bridge

ur_result_t urProgramCreateWithBinary(ur_context_handle_t context, uint32_t, ur_device_handle_t *, size_t *lengths,
                                      const uint8_t **images, const ur_program_properties_t *,
                                      ur_program_handle_t *out) {
  return bridge::serve([&] {
    uint64_t module = bridge::backend().load(std::string(reinterpret_cast<const char *>(*images), *lengths));
    *out = new ur_program_handle_t_{{}, context, module};
  });
}
// Loading has built it.
NOTHING_TO_DO(urProgramBuild, ur_context_handle_t, ur_program_handle_t, const char *)
NOTHING_TO_DO(urProgramBuildExp, ur_program_handle_t, uint32_t, ur_device_handle_t *, const char *)
ur_result_t urProgramGetInfo(ur_program_handle_t program, ur_program_info_t what, ANSWER) {
  bridge::Answer answer{room, out, size_out};
  switch (what) {
    case UR_PROGRAM_INFO_CONTEXT: return answer(program->context);
    case UR_PROGRAM_INFO_NUM_DEVICES: return answer(1u);
    case UR_PROGRAM_INFO_DEVICES: return answer(bridge::one<ur_device_handle_t>());
    default: return bridge::unknown_query;
  }
}

ur_result_t urKernelCreate(ur_program_handle_t program, const char *name, ur_kernel_handle_t *out) {
  return bridge::serve([&] {
    bridge::Function function = bridge::backend().function(program->module, name);
    urProgramRetain(program);
    *out = new ur_kernel_handle_t_{{}, program, function, {}};
  });
}
ur_result_t urKernelGetInfo(ur_kernel_handle_t kernel, ur_kernel_info_t what, ANSWER) {
  bridge::Answer answer{room, out, size_out};
  switch (what) {
    case UR_KERNEL_INFO_FUNCTION_NAME: return answer(kernel->function.name);
    case UR_KERNEL_INFO_CONTEXT: return answer(kernel->program->context);
    case UR_KERNEL_INFO_PROGRAM: return answer(kernel->program);
    case UR_KERNEL_INFO_ATTRIBUTES: return answer("");
    case UR_KERNEL_INFO_NUM_REGS: return answer(uint32_t(kernel->function.registers));
    default: return bridge::unknown_query;
  }
}
ur_result_t urKernelGetGroupInfo(ur_kernel_handle_t kernel, ur_device_handle_t, ur_kernel_group_info_t what, ANSWER) {
  bridge::Answer answer{room, out, size_out};
  switch (what) {
    case UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE: return answer(kernel->function.max_threads);
    case UR_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE: return answer(kernel->function.shared_bytes);
    case UR_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE: return answer(kernel->function.private_bytes);
    case UR_KERNEL_GROUP_INFO_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return answer(size_t{32});
    case UR_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE: return answer(bridge::Dim3{});
    default: return bridge::unknown_query;
  }
}
ur_result_t urKernelGetSubGroupInfo(ur_kernel_handle_t kernel, ur_device_handle_t, ur_kernel_sub_group_info_t what,
                                    ANSWER) {
  bridge::Answer answer{room, out, size_out};
  switch (what) {
    case UR_KERNEL_SUB_GROUP_INFO_MAX_SUB_GROUP_SIZE: return answer(32u);
    case UR_KERNEL_SUB_GROUP_INFO_MAX_NUM_SUB_GROUPS: return answer(uint32_t(kernel->function.max_threads / 32));
    default: return answer(0u);  // what the source asked for, which is not recorded
  }
}

// It tells a kernel that it may use any USM pointer, which is always so here.
NOTHING_TO_DO(urKernelSetExecInfo, ur_kernel_handle_t, ur_kernel_exec_info_t, size_t,
              const ur_kernel_exec_info_properties_t *, const void *)
ur_result_t urKernelSetArgValue(ur_kernel_handle_t kernel, uint32_t index, size_t size,
                                const ur_kernel_arg_value_properties_t *, const void *value) {
  return bridge::set(kernel, index,
                     {value ? std::string(static_cast<const char *>(value), size) : std::string(size, 0)});
}
ur_result_t urKernelSetArgPointer(ur_kernel_handle_t kernel, uint32_t index, const ur_kernel_arg_pointer_properties_t *,
                                  const void *pointer) {
  return urKernelSetArgValue(kernel, index, sizeof pointer, nullptr, &pointer);
}
ur_result_t urKernelSetArgMemObj(ur_kernel_handle_t kernel, uint32_t index, const ur_kernel_arg_mem_obj_properties_t *,
                                 ur_mem_handle_t buffer) {
  return urKernelSetArgPointer(kernel, index, nullptr, buffer ? buffer->start : nullptr);
}
ur_result_t urKernelSetArgLocal(ur_kernel_handle_t kernel, uint32_t index, size_t size,
                                const ur_kernel_arg_local_properties_t *) {
  return bridge::set(kernel, index, {{}, size ?: 1});
}

ur_result_t urEnqueueKernelLaunch(ur_queue_handle_t queue, ur_kernel_handle_t kernel, uint32_t dimensions,
                                  const size_t *offset, const size_t *global, const size_t *local, uint32_t,
                                  const ur_kernel_launch_property_t *, EVENTS) {
  bridge::Dim3 range{1, 1, 1}, block{1, 1, 1};
  std::copy_n(global, dimensions, range.begin());
  if (!range[0] || !range[1] || !range[2]) return urEnqueueEventsWait(queue, ITS_EVENTS);
  if (local)
    std::copy_n(local, dimensions, block.begin());
  else
    block = bridge::choose_block(range, kernel->function.max_threads);
  ur_result_t checked = bridge::serve([&] {  // before the event starts, so that it times the kernel alone
    if (offset && std::any_of(offset, offset + dimensions, [](size_t start) { return start; }))
      throw bridge::Failure{
          UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE,
          "SYCL 2020 deprecates a range with an offset, and gpulab does not serve it. Add the offset in the kernel."};
    bridge::check(*kernel, dimensions, range, block);
  });
  if (checked != UR_RESULT_SUCCESS) return checked;
  bridge::Dim3 grid{range[0] / block[0], range[1] / block[1], range[2] / block[2]};
  return bridge::enqueue(queue, {ITS_EVENTS}, false,
                         [&] { bridge::backend().launch(kernel->function, grid, block, kernel->arguments); });
}
