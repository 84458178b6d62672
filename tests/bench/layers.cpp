// Frozen layers beside oneDNN's u8 x s8 ones, in one process.
//
//   bench_layers THREADS [ISA [PART OF A ROW'S NAME]]
//
// oneDNN has its weights packed and its data channels last. We are timed through the public call,
// which takes and gives N, C, H, W, so our time includes two transpositions that theirs does not.
#include <fmt/format.h>
#include <tiny/tiny.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <functional>
#include <oneapi/dnnl/dnnl.hpp>
#include <thread>

namespace {

using Memory = dnnl::memory;
using Tag = Memory::format_tag;
using Type = Memory::data_type;

struct Case {
  const char* kind;
  int batch, channels, filters, side, kernel = 1, padding = 0, stride = 1, groups = 1;
  bool all_bits = false;

  std::string name() const {
    const std::string window = side > 1 ? fmt::format(", {0}x{0}, {1}x{1}", side, kernel) : "";
    return fmt::format("{}, batch {}, {} to {}{}{}", groups > 1 ? "depthwise" : kind, batch,
                       channels, filters, window, all_bits ? ", 8-bit weights" : "");
  }
};

const std::vector<Case> cases{{"conv", 8, 256, 384, 13, 3, 1},
                              {"conv", 8, 64, 64, 56, 3, 1},
                              {"conv", 8, 256, 512, 14, 1, 0},
                              {"conv", 8, 256, 512, 14, 1, 0, 1, 1, true},
                              {"conv", 64, 1, 6, 28, 5, 2},
                              {"conv", 8, 40, 72, 28, 5, 2},
                              {"deconv", 8, 64, 32, 14, 4, 1, 2},
                              {"deconv", 8, 64, 32, 14, 4, 1, 2, 1, true},
                              {"conv", 8, 128, 128, 28, 3, 1, 1, 128},
                              {"fc", 1, 1024, 1024, 1},
                              {"fc", 64, 1024, 1024, 1},
                              {"fc", 64, 1024, 1024, 1, 1, 0, 1, 1, true}};

// Weights stay within +-63, where oneDNN's 16-bit pair sums cannot saturate, so that the answers
// can be compared. That also spares us a second pass (kernels/tiled/saturating_pairs.h). So with
// `all_bits` each filter is bell-shaped and reaches 127, as after training. oneDNN's answer may
// then be wrong, and ours is compared with the reference alone.
struct Problem {
  Case shape;
  std::vector<uint8_t> input;
  std::vector<int8_t> weights;
  float weight_scale;

  explicit Problem(const Case& c)
      : shape(c),
        input(static_cast<size_t>(c.batch) * c.channels * c.side * c.side),
        weights(static_cast<size_t>(c.filters) * depth()),
        weight_scale(0.02F / std::sqrt(static_cast<float>(depth()))) {
    tiny::Random random;
    for (uint8_t& code : input) code = random.below(256);
    for (int8_t& code : weights) code = static_cast<int8_t>(random.below(127) - 63);
    for (int o = 0; c.all_bits && o < c.filters; ++o) {
      tiny::Tensor filter({1, depth()});
      for (int term = 0; term < 12; ++term) {
        for (float& weight : filter) weight += random.uniform(-1, 1);
      }
      const auto [low, high] = std::minmax_element(filter.begin(), filter.end());
      const auto grid = tiny::Quantization::symmetric(std::max(-*low, *high));
      for (int i = 0; i < depth(); ++i) {
        weights[o * depth() + i] = static_cast<int8_t>(grid.code(filter[i]));
      }
    }
  }

  int depth() const { return shape.channels / shape.groups * shape.kernel * shape.kernel; }
  bool is(std::string_view kind) const { return shape.kind == kind; }

  // With zero point 0, the output's clamp is a ReLU.
  tiny::FrozenModel model() const {
    const Case& c = shape;
    tiny::LayerDescription layer{c.kind, {{"scale", 1.0}}};
    if (is("fc")) {
      layer.options["units"] = c.filters;
    } else {
      layer.options.insert({{"filters", c.filters},
                            {"kernel", c.kernel},
                            {"padding", c.padding},
                            {"stride", c.stride},
                            {"groups", c.groups}});
    }
    layer.arrays = {{"weight", {{c.filters, depth()}, weights}},
                    {"weight_scale", {{c.filters}, std::vector<float>(c.filters, weight_scale)}},
                    {"bias", {{c.filters}, std::vector<int32_t>(c.filters)}}};
    return tiny::FrozenModel(tiny::ModelDescription{.frozen = true,
                                                    .input = {c.channels, c.side, c.side},
                                                    .options = {{"scale", 1.0}},
                                                    .layers = {layer}});
  }
};

class Peer {
 public:
  Peer(Problem& problem, tiny::Shape output) {
    const Case& c = problem.shape;
    const Memory::dims in{c.batch, c.channels, c.side, c.side};
    output_dims_ = {c.batch, c.filters, output.height, output.width};
    Memory::dims weight_dims{c.filters / c.groups, c.channels / c.groups, c.kernel, c.kernel};
    if (c.groups > 1) weight_dims.insert(weight_dims.begin(), c.groups);
    const Memory::desc source(in, Type::u8, Tag::nhwc), weights(weight_dims, Type::s8, Tag::any);
    const Memory::desc target(output_dims_, Type::u8, Tag::nhwc);
    const Memory::dims stride(2, c.stride), padding(2, c.padding);
    dnnl::primitive_attr scaled;
    scaled.set_scales_mask(DNNL_ARG_WEIGHTS, c.groups > 1 ? 3 : 1);

    constexpr auto inference = dnnl::prop_kind::forward_inference;
    dnnl::primitive_desc plan;
    if (problem.is("fc")) {
      plan = dnnl::inner_product_forward::primitive_desc(
          engine_, inference, source, weights, {{c.batch, c.filters}, Type::u8, Tag::nc}, scaled);
    } else if (problem.is("deconv")) {
      plan = dnnl::deconvolution_forward::primitive_desc(
          engine_, inference, dnnl::algorithm::deconvolution_direct, source, weights, target,
          stride, padding, padding, scaled);
    } else {
      plan = dnnl::convolution_forward::primitive_desc(
          engine_, inference, dnnl::algorithm::convolution_direct, source, weights, target, stride,
          padding, padding, scaled);
    }
    primitive_ = dnnl::primitive(plan);
    scales_.assign(c.filters, problem.weight_scale);
    const Memory::desc plain_weights(weight_dims, Type::s8, c.groups > 1 ? Tag::goihw : Tag::oihw);
    output_ = Memory(target, engine_);
    arguments_ = {{DNNL_ARG_SRC, copy({{in, Type::u8, Tag::nchw}, engine_, problem.input.data()},
                                      {source, engine_})},
                  {DNNL_ARG_WEIGHTS, copy({plain_weights, engine_, problem.weights.data()},
                                          {plan.weights_desc(0), engine_})},
                  {DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS,
                   {{{c.filters}, Type::f32, Tag::x}, engine_, scales_.data()}},
                  {DNNL_ARG_DST, {plan.dst_desc(0), engine_, output_.get_data_handle()}}};
  }

  void run() {
    primitive_.execute(stream_, arguments_);
    stream_.wait();
  }

  std::vector<uint8_t> output() {
    std::vector<uint8_t> codes(output_.get_desc().get_size());
    copy(output_, {{output_dims_, Type::u8, Tag::nchw}, engine_, codes.data()});
    return codes;
  }

 private:
  Memory copy(Memory from, Memory to) {
    dnnl::reorder(from, to).execute(stream_, from, to);
    stream_.wait();
    return to;
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  dnnl::primitive primitive_;
  std::unordered_map<int, Memory> arguments_;
  std::vector<float> scales_;
  Memory::dims output_dims_;
  Memory output_;
};

// Takes turns, so that both meet the same neighbours. The pause lets the other's threads fall
// asleep.
std::array<double, 2> median_seconds(const std::array<std::function<void()>, 2>& runs) {
  using Clock = std::chrono::steady_clock;
  std::array<std::vector<double>, 2> times;
  for (int turn = 0; turn < 20; ++turn) {
    std::this_thread::sleep_for(std::chrono::milliseconds(tiny::threads() > 1 ? 20 : 0));
    runs[turn % 2]();
    for (const auto end = Clock::now() + std::chrono::milliseconds(30); Clock::now() < end;) {
      const auto start = Clock::now();
      runs[turn % 2]();
      times[turn % 2].push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
  }
  for (auto& all : times) std::sort(all.begin(), all.end());
  return {times[0][times[0].size() / 2], times[1][times[1].size() / 2]};
}

bool compare(const Case& c) {
  Problem problem(c);
  const tiny::FrozenModel model = problem.model();
  std::vector<uint8_t> ours = model.run_codes(problem.input);
  Peer peer(problem, model.output_shape());
  peer.run();

  const std::string isa(tiny::isa());
  tiny::set_isa("reference");
  const auto exact =
      problem.model().run_codes(std::span(problem.input).first(model.input_shape().size()));
  tiny::set_isa(isa);
  const auto within_one = [](int a, int b) { return std::abs(a - b) <= 1; };
  if (!std::equal(exact.begin(), exact.end(), ours.begin()) ||
      !(c.all_bits || std::equal(ours.begin(), ours.end(), peer.output().begin(), within_one))) {
    fmt::print(stderr, "{}: the answers differ\n", c.name());
    return false;
  }

  tiny::Workspace workspace;
  const auto [mine, theirs] = median_seconds(
      {[&] { model.run_codes(problem.input, ours, workspace); }, [&] { peer.run(); }});
  fmt::print("| {} | {} | {:.3f} ms | {:.3f} ms | {:.2f} |\n", c.name(), tiny::threads(),
             mine * 1e3, theirs * 1e3, theirs / mine);
  return true;
}

}  // namespace

int main(int count, char** words) {
  tiny::set_threads(count > 1 ? std::stoi(words[1]) : 1);
  if (count > 2) tiny::set_isa(words[2]);  // ONEDNN_MAX_CPU_ISA does the same for the peer
  const auto passes = [part = count > 3 ? words[3] : ""](const Case& c) {
    return c.name().find(part) == std::string::npos || compare(c);
  };
  return std::all_of(cases.begin(), cases.end(), passes) ? 0 : 1;
}
