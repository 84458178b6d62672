// ONNX's published test vectors against our kernels. Integer results must be equal.
#include <tiny/tiny.h>

#include <cstring>

#include "../../../tiny/exchange/onnx/messages.h"
#include "../../../tiny/files/disk.h"
#include "../../closeness.h"

namespace {

using namespace tiny;

namespace onnx = detail::exchange::proto;

std::string bytes_of(const std::filesystem::path& path) { return detail::read_file(path, 1 << 20); }

// One tensor's file.
struct Values {
  std::vector<int64_t> sizes;
  detail::exchange::Type type;
  std::string bytes;

  template <class T>
  std::vector<T> as() const {
    std::vector<T> values(bytes.size() / sizeof(T));
    REQUIRE_FALSE(values.empty());
    std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
    return values;
  }

  Dims dims() const {
    const auto at = [&](int i) { return i < std::ssize(sizes) ? int(sizes[i]) : 1; };
    return {at(0), at(1), at(2), at(3)};
  }
  Tensor reals() const { return {dims(), as<float>()}; }
  QuantizedTensor codes(std::vector<Quantization> grids, int axis = 0) const {
    REQUIRE(type == detail::exchange::Type::uint8);
    return {dims(), CodeType::uint8, as<uint8_t>(), std::move(grids), axis};
  }
};

// One folder: a model of one node, its inputs and its outputs.
struct Vector {
  std::filesystem::path folder;
  onnx::NodeProto node;

  Values file(const std::string& stem, int index) const {
    const std::string bytes =
        bytes_of(folder / "test_data_set_0" / (stem + std::to_string(index) + ".pb"));
    onnx::TensorProto tensor;
    onnx::Decoder().read(bytes, tensor);
    return {tensor.dims, static_cast<detail::exchange::Type>(tensor.data_type),
            std::string(tensor.raw_data.value())};
  }
  Values input(int index) const { return file("input_", index); }
  Values output(int index = 0) const { return file("output_", index); }

  // From a scale at input `index`, and the zero point after it.
  std::vector<Quantization> grids(int index) const {
    const auto zero_points = input(index + 1).as<uint8_t>();
    std::vector<Quantization> all;
    for (const float scale : input(index).as<float>()) {
      all.push_back({scale, zero_points.at(all.size())});
    }
    return all;
  }
  // From a zero point alone, which may be left out.
  std::vector<Quantization> unit_grid(int index) const {
    return {{1, index < std::ssize(node.input) ? input(index).as<uint8_t>()[0] : 0}};
  }

  std::optional<std::vector<int>> attribute(const std::string& name) const {
    for (const auto& one : node.attribute) {
      if (one.name == name) return std::vector<int>(one.ints.begin(), one.ints.end());
    }
    return {};
  }
  OperationOptions options() const {
    const auto size = [&](const char* name, int otherwise) {
      const auto values = attribute(name).value_or(std::vector(2, otherwise));
      return Size(values[0], values[1]);
    };
    const auto pads = attribute("pads").value_or(std::vector(4, 0));
    return {.stride = size("strides", 1),
            .padding = attribute("auto_pad") ? Padding::same()
                                             : Padding(pads[0], pads[1], pads[2], pads[3]),
            .output_padding = size("output_padding", 0),
            .dilation = size("dilations", 1)};
  }
};

void for_vectors(std::initializer_list<std::string> names,
                 const std::function<void(const Vector&)>& test) {
  for (const std::string& name : names) {
    const auto folder = std::filesystem::path(TINY_ONNX_VECTORS) / ("test_" + name);
    const std::string bytes = bytes_of(folder / "model.onnx");
    onnx::ModelProto model;
    onnx::Decoder().read(bytes, model);
    const Vector vector{folder, model.graph.value().node.at(0)};
    for (const std::string_view one : available_isas()) {
      INFO(name, " on ", std::string(one));
      set_isa(one);
      test(vector);
    }
  }
}

// Matrix `index` of a stack of them.
QuantizedTensor matrix(const Values& stack, int index, const std::vector<Quantization>& grids) {
  const auto& dims = stack.sizes;
  const Dims size{int(dims[dims.size() - 2]), int(dims[dims.size() - 1])};
  const auto bytes = stack.as<uint8_t>();
  const auto first = bytes.begin() + index * size.size();
  return {size, CodeType::uint8, {first, first + size.size()}, grids};
}

// ONNX's right-hand matrix is inputs x units, and our weights are units x inputs.
Operation times(const QuantizedTensor& right) {
  QuantizedTensor weights = right;
  const int inputs = right.dims.n, units = right.dims.c;
  weights.dims = {units, inputs};
  for (int i = 0; i < units * inputs; ++i) {
    weights.bytes[i] = right.bytes[i % inputs * units + i / inputs];
  }
  return Operation::fully_connected(weights);
}

bool equal(const Accumulators& sums, const Values& wanted) {
  const auto values = wanted.as<int32_t>();
  return sums.dims == wanted.dims() &&
         std::equal(values.begin(), values.end(), sums.values.begin());
}

}  // namespace

TEST_CASE("QuantizeLinear") {
  for_vectors({"quantizelinear", "quantizelinear_axis"}, [](const Vector& v) {
    CHECK((quantize_on(v.input(0).reals(), v.grids(1), 1) == v.output().codes(v.grids(1), 1)));
  });
}

TEST_CASE("DequantizeLinear") {
  for_vectors({"dequantizelinear", "dequantizelinear_axis"}, [](const Vector& v) {
    CHECK((dequantize(v.input(0).codes(v.grids(1), 1)) == v.output().reals()));
  });
}

TEST_CASE("DynamicQuantizeLinear") {
  const std::string stem = "dynamicquantizelinear";
  for_vectors({stem, stem + "_max_adjusted", stem + "_min_adjusted"}, [](const Vector& v) {
    const Quantization grid{v.output(1).as<float>()[0], v.output(2).as<uint8_t>()[0]};
    CHECK((quantize(v.input(0).reals()) == v.output().codes({grid})));
  });
}

TEST_CASE("ConvInteger") {
  for_vectors({"basic_convinteger", "convinteger_with_padding", "convinteger_without_padding"},
              [](const Vector& v) {
                const auto conv = Operation::conv2d(v.input(1).codes(v.unit_grid(3)), v.options());
                CHECK(equal(conv.sums(v.input(0).codes(v.unit_grid(2))), v.output()));
              });
}

TEST_CASE("MatMulInteger") {
  for_vectors({"matmulinteger"}, [](const Vector& v) {
    const Operation product = times(v.input(1).codes(v.unit_grid(3)));
    CHECK(equal(product.sums(v.input(0).codes(v.unit_grid(2))), v.output()));
  });
}

TEST_CASE("QLinearConv") {
  for_vectors({"qlinearconv"}, [](const Vector& v) {
    const Operation conv = Operation::conv2d(v.input(3).codes(v.grids(4)), v.options());
    const QuantizedTensor wanted = v.output().codes(v.grids(6));
    CHECK((conv.codes(v.input(0).codes(v.grids(1)), wanted.grid()) == wanted));
  });
}

TEST_CASE("QLinearMatMul") {
  for_vectors({"qlinearmatmul_2D", "qlinearmatmul_3D"}, [](const Vector& v) {
    const int matrices = v.output().sizes.size() == 3 ? v.output().dims().n : 1;
    for (int i = 0; i < matrices; ++i) {
      const Operation product = times(matrix(v.input(3), i, v.grids(4)));
      const QuantizedTensor wanted = matrix(v.output(), i, v.grids(6));
      CHECK((product.codes(matrix(v.input(0), i, v.grids(1)), wanted.grid()) == wanted));
    }
  });
}

// These vectors are floats, but all whole numbers, so codes with a scale of 1 must match exactly.
TEST_CASE("ConvTranspose") {
  const std::string stem = "convtranspose";
  const auto names = {stem,           stem + "_autopad_same", stem + "_dilations",
                      stem + "_pad",  stem + "_kernel_shape", stem + "_output_shape",
                      stem + "_pads", stem + "_with_kernel"};
  for_vectors(names, [](const Vector& v) {
    const Tensor input = v.input(0).reals(), wanted = v.output().reals();
    const Dims dims = v.input(1).dims();
    REQUIRE(dims.n == 1);  // so swapping the first two dimensions moves no value
    const Tensor weights({dims.c, 1, dims.h, dims.w}, v.input(1).as<float>());
    OperationOptions options = v.options();
    if (const auto shape = v.attribute("output_shape")) {
      options.output_padding = {(*shape)[0] - (input.dims().h - 1) * options.stride.height - dims.h,
                                (*shape)[1] - (input.dims().w - 1) * options.stride.width - dims.w};
    }
    const Operation exact = Operation::deconv2d(quantize_on(weights, {{}}), options);
    CHECK((exact.reals(quantize_on(input, {{}})) == wanted));
    CHECK(test::relative_error(Operation::deconv2d(weights, options).reals(input), wanted) < 0.01);
  });
}
