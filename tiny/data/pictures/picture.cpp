#include "picture.h"

#include <algorithm>
#include <cmath>

#include "../../../kernels/runtime/vectorized.h"
#include "../../files/disk.h"
#include "../../model/pixels.h"
#include "../formats/formats.h"
#include "../formats/limits.h"
#include "codec.h"
#include "digit/digit.h"
#include "plane.h"

namespace tiny {
namespace {

using namespace detail::data;
using detail::fail;

// Rounds halves upwards, as std::lround does. Unlike that call, this code can be vectorized.
uint8_t to_byte(float value) {
  const float clamped = value > 0 ? (value < 255 ? value : 255) : 0;
  const int whole = static_cast<int>(clamped);
  return static_cast<uint8_t>(whole + (clamped - static_cast<float>(whole) >= 0.5F));
}

void to_bytes(const float* __restrict values, int count, uint8_t* __restrict bytes) {
  for (int i = 0; i < count; ++i) bytes[i] = to_byte(values[i]);
}

// Grey becomes colour by repeating, and colour grey by the weights of ITU-R BT.601.
Picture from_planes(std::vector<Plane> planes, Shape shape) {
  for (int i = 0; std::ssize(planes) > shape.channels && i < shape.pixels(); ++i) {
    planes[0].values[i] =
        0.299F * planes[0].values[i] + 0.587F * planes[1].values[i] + 0.114F * planes[2].values[i];
  }
  Picture picture{shape, std::vector<uint8_t>(shape.size())};
  for (int c = 0; c < shape.channels; ++c) {
    detail::vectorized<to_bytes>(planes[c % planes.size()].values.data(), shape.pixels(),
                                 &picture.pixels[c * shape.pixels()]);
  }
  return picture;
}

bool can_be_picture(Shape shape) {
  return (shape.channels == 1 || shape.channels == 3) && shape.height > 0 && shape.width > 0 &&
         int64_t{shape.height} * shape.width <= max_picture_pixels;
}

}  // namespace

void detail::data::check_picture(const Picture& picture) {
  if (can_be_picture(picture.shape) && std::ssize(picture.pixels) == picture.shape.size()) return;
  fail("a picture needs 1 or 3 channels and a byte for each value, got {} and {} bytes",
       to_string(picture.shape), picture.pixels.size());
}

void detail::data::check_picture_size(int64_t height, int64_t width) {
  if (width < 1 || height < 1) fail_picture("without pixels");
  if (std::max(width, height) > max_picture_side || width * height > max_picture_pixels) {
    fail("{}x{} pixels are over the limit of {} in all or {} a side; scale the picture down", width,
         height, max_picture_pixels, max_picture_side);
  }
}

Picture prepare(const Picture& picture, Shape input, Preparation preparation) {
  check_picture(picture);
  // A model with a flat input of 784 takes a picture of 28x28.
  if (const auto side = detail::square_side(input.channels); side && input.pixels() == 1) {
    return {input, prepare(picture, {1, *side, *side}, preparation).pixels};
  }
  if (!can_be_picture(input)) {
    fail("the model takes samples of {}, which are not pictures; give it CSV or NumPy data",
         to_string(input));
  }
  const Shape grey{1, input.height, input.width};
  if (preparation == Preparation::digits &&
      !(picture.shape == grey && detail::is_prepared_digit(picture.pixels, grey))) {
    return from_planes({prepare_digit(picture, input.height, input.width)}, input);
  }
  if (picture.shape == input) return picture;
  return from_planes(view(picture, whole(picture), input.height, input.width), input);
}

Tensor to_tensor(const Picture& picture, float pixel_divisor) {
  Tensor tensor(batch_of(1, picture.shape), {picture.pixels.begin(), picture.pixels.end()});
  for (float& value : tensor) value /= pixel_divisor;
  return tensor;
}

Picture to_picture(const Tensor& batch, int sample, float pixel_divisor) {
  if (sample < 0 || sample >= batch.dims().n)
    fail("there is no sample {} among {}", sample, batch.dims().n);
  Picture picture{batch.dims().sample(), {}};
  for (const float value : batch.sample(sample))
    picture.pixels.push_back(to_byte(value * pixel_divisor));
  return picture;
}

Picture to_picture(const Tensor& batch, int sample, const ModelInfo& model) {
  Picture picture = to_picture(batch, sample);
  const std::vector<Range> ranges = detail::black_and_white(model, picture.shape.channels);
  for (int i = 0; i < picture.shape.size(); ++i) {
    const auto [black, white] = ranges[i / picture.shape.pixels()];
    picture.pixels[i] = to_byte(255 * (batch.sample(sample)[i] - black) / (white - black));
  }
  return picture;
}

Tensor load_picture(const std::string& path, Shape input, const ModelInfo& model) {
  const Picture picture = read_picture(path);
  return detail::about(path, [&] {
    Tensor tensor = to_tensor(prepare(picture, input, model.prepare), model.pixel_divisor);
    detail::stretch_pixels(model.pixels, tensor);
    return tensor;
  });
}

}  // namespace tiny
