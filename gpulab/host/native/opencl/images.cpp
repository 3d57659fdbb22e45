// Two-dimensional images, and samplers.
#include <cmath>

#include "objects.h"

namespace gpulab::opencl {

// In the order of the formats in dialects/opencl/builtins/images.cl, which also has the layout.
constexpr cl_channel_type TYPES[] = {CL_FLOAT, CL_SIGNED_INT32, CL_UNSIGNED_INT32, CL_UNORM_INT8, CL_UNSIGNED_INT8};
constexpr cl_channel_order ORDERS[] = {CL_R, CL_RG, CL_RGBA};
struct Layout {
  char *pixels;
  int32_t width, height, channels, format, order, type;
};

void clGetSupportedImageFormats(cl_context context, cl_mem_flags, cl_mem_object_type type, cl_uint room,
                                cl_image_format *to, cl_uint *count) {
  valid(context);
  std::vector<cl_image_format> formats;
  for (cl_channel_order order : ORDERS)
    for (cl_channel_type each : TYPES)
      if (type == CL_MEM_OBJECT_IMAGE2D) formats.push_back({order, each});
  if (to) std::copy_n(formats.begin(), std::min<size_t>(room, formats.size()), to);
  if (count) *count = formats.size();
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t pitch, void *host, cl_int *) {
  REQUIRE(valid(context) && format, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "The format is null.");
  int type = std::find(TYPES, std::end(TYPES), format->image_channel_data_type) - TYPES;
  int order = std::find(ORDERS, std::end(ORDERS), format->image_channel_order) - ORDERS;
  REQUIRE(
      type < int(std::size(TYPES)) && order < int(std::size(ORDERS)), CL_IMAGE_FORMAT_NOT_SUPPORTED,
      "The simulator has CL_R, CL_RG and CL_RGBA, of CL_FLOAT, 32-bit integers, CL_UNORM_INT8 or CL_UNSIGNED_INT8.");
  REQUIRE(width && height && std::max(width, height) <= MAX_IMAGE_SIDE, CL_INVALID_IMAGE_SIZE,
          "Each side has from 1 to " + number(MAX_IMAGE_SIDE) + " pixels.");
  size_t pixel = (TYPES[type] == CL_UNORM_INT8 || TYPES[type] == CL_UNSIGNED_INT8 ? 1 : 4) << order;
  REQUIRE(!pitch || (host && pitch >= width * pixel), CL_INVALID_IMAGE_DESCRIPTOR,
          "The pitch is 0, or the bytes from one row of the host's pixels to the next.");
  cl_mem image = make_memory(context, flags, width * pixel, height, host, pitch ? pitch : width * pixel);
  image->format = *format, image->width = width, image->height = height, image->pixel_bytes = pixel;
  Layout layout{image->address, int(width), int(height), 1 << order, type, int(ORDERS[order]), int(TYPES[type])};
  image->layout = allocate_for(image, sizeof layout);
  copy_now(line(image->layout, sizeof layout), line(&layout, sizeof layout), {sizeof layout, 1, 1});
  return image;
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *shape,
                     void *host, cl_int *) {
  REQUIRE(shape, CL_INVALID_IMAGE_DESCRIPTOR, "The description is null.");
  REQUIRE(shape->image_type == CL_MEM_OBJECT_IMAGE2D && !shape->buffer, CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "The simulator has only CL_MEM_OBJECT_IMAGE2D, with memory of its own.");
  return opencl::clCreateImage2D(context, flags, format, shape->image_width, shape->image_height,
                                 shape->image_row_pitch, host, nullptr);
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                   const cl_image_format *format, const cl_image_desc *shape, void *host, cl_int *) {
  REQUIRE(!properties || !*properties, CL_INVALID_PROPERTY, "The simulator knows no property of an image.");
  return opencl::clCreateImage(context, flags, format, shape, host, nullptr);
}

cl_mem image_in(cl_context context, cl_mem memory) {
  REQUIRE(valid_in(context, memory)->layout, CL_INVALID_MEM_OBJECT, "This is a buffer, and the call takes an image.");
  return memory;
}

void clGetImageInfo(Answer answer, cl_mem image, cl_image_info name) {
  switch (image_in(valid(image)->context, image), name) {
    case CL_IMAGE_FORMAT: return answer(image->format);
    case CL_IMAGE_ELEMENT_SIZE: return answer(image->pixel_bytes);
    case CL_IMAGE_ROW_PITCH: return answer(image->host_pitch);
    case CL_IMAGE_WIDTH: return answer(image->width);
    case CL_IMAGE_HEIGHT: return answer(image->height);
    case CL_IMAGE_SLICE_PITCH:
    case CL_IMAGE_DEPTH:
    case CL_IMAGE_ARRAY_SIZE: return answer(size_t(0));
    case CL_IMAGE_BUFFER: return answer(cl_mem(nullptr));
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return answer(cl_uint(0));
    default: answer.unknown();
  }
}

struct Pixels {
  Box box;
  Extent extent;
};
Pixels pixels_of(cl_command_queue queue, cl_mem image, const size_t *origin, const size_t *region) {
  image_in(valid(queue)->context, image);
  auto [width, height, depth] = extent_of(region);
  REQUIRE(given(origin, "origin")[0] <= image->width && width <= image->width - origin[0] &&
              origin[1] <= image->height && height <= image->height - origin[1] && !origin[2] && depth == 1,
          CL_INVALID_VALUE, "The region goes outside the image. It counts pixels: {width, height, 1}.");
  size_t pixel = image->pixel_bytes, row = image->width * pixel;
  return {line(image->address + origin[1] * row + origin[0] * pixel, row), {width * pixel, height, 1}};
}
constexpr size_t CORNER[3] = {};

void clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                        const size_t *region, size_t pitch, size_t, void *host, EVENTS) {
  auto [box, extent] = pixels_of(queue, image, origin, region);
  check_host_may(image, false);
  Work work = copying(rectangle(nullptr, host, CORNER, extent, pitch, 0), box, extent);
  enqueue(queue, CL_COMMAND_READ_IMAGE, blocking, count, events, event, work);
}

void clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                         const size_t *region, size_t pitch, size_t, const void *host, EVENTS) {
  auto [box, extent] = pixels_of(queue, image, origin, region);
  check_host_may(image, true);
  Work work = copying(box, rectangle(nullptr, host, CORNER, extent, pitch, 0), extent);
  enqueue(queue, CL_COMMAND_WRITE_IMAGE, blocking, count, events, event, work);
}

void clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem target, const size_t *source_origin,
                        const size_t *target_origin, const size_t *region, EVENTS) {
  Pixels from = pixels_of(queue, source, source_origin, region), to = pixels_of(queue, target, target_origin, region);
  REQUIRE(!std::memcmp(&source->format, &target->format, sizeof source->format), CL_IMAGE_FORMAT_MISMATCH,
          "The two images have different formats.");
  enqueue(queue, CL_COMMAND_COPY_IMAGE, false, count, events, event, copying(to.box, from.box, to.extent));
}

Box packed(cl_command_queue queue, cl_mem buffer, size_t offset, Extent extent) {
  return line(bytes_of(buffer_in(queue->context, buffer), offset, extent[0] * extent[1]), extent[0]);
}
void clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                                const size_t *region, size_t offset, EVENTS) {
  auto [box, extent] = pixels_of(queue, image, origin, region);
  Work work = copying(packed(queue, buffer, offset, extent), box, extent);
  enqueue(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, false, count, events, event, work);
}
void clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                const size_t *origin, const size_t *region, EVENTS) {
  auto [box, extent] = pixels_of(queue, image, origin, region);
  Work work = copying(box, packed(queue, buffer, offset, extent), extent);
  enqueue(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, false, count, events, event, work);
}

// A colour is four floats or four 32-bit integers.
std::string pixel_of(cl_mem image, const void *colour) {
  std::string pixel(static_cast<const char *>(given(colour, "colour")), image->pixel_bytes);
  for (size_t i = 0; i < pixel.size(); ++i) {
    if (image->format.image_channel_data_type == CL_UNORM_INT8)
      pixel[i] = std::lrint(255 * std::clamp(static_cast<const float *>(colour)[i], 0.0f, 1.0f));
    if (image->format.image_channel_data_type == CL_UNSIGNED_INT8)
      pixel[i] = std::min(static_cast<const cl_uint *>(colour)[i], 255u);
  }
  return pixel;
}
void clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour, const size_t *origin,
                        const size_t *region, EVENTS) {
  Pixels to = pixels_of(queue, image, origin, region);
  std::string pixel = pixel_of(image, colour);
  enqueue(queue, CL_COMMAND_FILL_IMAGE, false, count, events, event,
          [=](const On &on) { fill_rows(to.box.start, to.box.row_pitch, pixel, to.extent[0], to.extent[1], on); });
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch, size_t *slice_pitch, EVENTS,
                        cl_int *) {
  auto [box, extent] = pixels_of(queue, image, origin, region);
  *given(row_pitch, "place for the pitch") = image->host_pitch;
  if (slice_pitch) *slice_pitch = 0;
  Box host = line(host_side(image) + origin[1] * image->host_pitch + origin[0] * image->pixel_bytes, image->host_pitch);
  return map(queue, image, CL_COMMAND_MAP_IMAGE, blocking, flags, host, box, extent, count, events, event);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter,
                           cl_int *) {
  REQUIRE(valid(context) && addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT &&
              (filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR),
          CL_INVALID_VALUE, "It takes the host's CL_ADDRESS_ and CL_FILTER_ names, and not a kernel's CLK_ ones.");
  cl_sampler sampler = make<_cl_sampler>();
  sampler->context = keep(sampler, context);
  sampler->normalized = normalized != 0, sampler->addressing = addressing, sampler->filter = filter;
  return sampler;
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *properties, cl_int *) {
  cl_uint settings[] = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
  for (; properties && *properties; properties += 2) {
    REQUIRE(*properties - CL_SAMPLER_NORMALIZED_COORDS < std::size(settings), CL_INVALID_VALUE,
            "A property is unknown.");
    settings[*properties - CL_SAMPLER_NORMALIZED_COORDS] = properties[1];
  }
  return opencl::clCreateSampler(context, settings[0], settings[1], settings[2], nullptr);
}

// As a kernel sees it: the CLK_ flags.
uint64_t flags_of(cl_sampler sampler) {
  return sampler->normalized | 2 * (sampler->addressing - CL_ADDRESS_NONE) |
         0x10 << (sampler->filter - CL_FILTER_NEAREST);
}

void clGetSamplerInfo(Answer answer, cl_sampler sampler, cl_sampler_info name) {
  switch (valid(sampler), name) {
    case CL_SAMPLER_REFERENCE_COUNT: return answer(sampler->references);
    case CL_SAMPLER_CONTEXT: return answer(sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS: return answer(sampler->normalized);
    case CL_SAMPLER_ADDRESSING_MODE: return answer(sampler->addressing);
    case CL_SAMPLER_FILTER_MODE: return answer(sampler->filter);
    default: answer.unknown();
  }
}
}  // namespace gpulab::opencl
