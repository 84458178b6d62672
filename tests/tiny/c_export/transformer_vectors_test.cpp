// The outputs of a norm and of attention follow from their test vectors, by the manual's formulas.
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "../../../tiny/exchange/vectors.h"
#include "compile.h"

using namespace tiny;

namespace {

// The test vectors of one layer, on an input of 2 channels and 5 steps.
class VectorsOfLayer {
 public:
  explicit VectorsOfLayer(const LayerDescription& layer) {
    Network net(Shape{2, 1, 5});
    net.add(layer, "mine");
    export_vectors(freeze(test::as_if_trained(net)), folder_ / "v", test::noise_for({2, 1, 5}, 1));
    json = nlohmann::json::parse(test::contents_of(folder_ / "v/vectors.json"))["layers"][0];
  }

  std::vector<int64_t> numbers(const std::string& role) const {
    std::istringstream lines(test::contents_of(folder_ / ("v/mine." + role + ".hex")));
    std::vector<int64_t> values;
    for (uint32_t value = 0; lines >> std::hex >> value;)
      values.push_back(static_cast<int32_t>(value));
    return values;
  }

  int64_t code_for(int64_t scaled) const {
    const int shift = json["shifts"][0], zero_point = json["output"]["grid"]["zero_point"];
    return std::clamp<int64_t>(zero_point + ((scaled + (int64_t{1} << (shift - 1))) >> shift), 0,
                               255);
  }

  std::vector<int64_t> centred_input() const {
    std::vector<int64_t> codes = numbers("input");
    for (int64_t& code : codes) code -= json["inputs"][0]["grid"]["zero_point"].get<int>();
    return codes;
  }

  nlohmann::json json;

 private:
  test::Folder folder_;
};

}  // namespace

TEST_CASE("a norm can be worked out from its test vectors") {
  const VectorsOfLayer layer{LayerNorm({.epsilon = 0.05})};
  const auto x = layer.centred_input(), multipliers = layer.numbers("multiplier");
  const auto biases = layer.numbers("bias"), output = layer.numbers("output");
  const double epsilon = layer.json["epsilon"].get<double>() / (2 * 2 * 0x1p16);
  for (int i = 0; i < 10; ++i) {
    const double from_mean = static_cast<double>(x.at(i) - x.at((i + 5) % 10)) / 2;
    const int64_t z = std::llround(0x1p12 * from_mean / std::sqrt(from_mean * from_mean + epsilon));
    CHECK(output.at(i) == layer.code_for(z * multipliers.at(i / 5) + biases.at(i / 5)));
  }
}

TEST_CASE("attention can be worked out from its test vectors") {
  const VectorsOfLayer layer{Attention({"input", "input", "input"}, {.heads = 2})};
  const auto x = layer.centred_input(), table = layer.numbers("table"),
             output = layer.numbers("output");
  const int64_t multiplier = layer.json["score_multiplier"];
  for (int i = 0; i < 10; ++i) {
    const std::span<const int64_t> head = std::span(x).subspan(i / 5 * 5, 5);
    int64_t largest = INT32_MIN, total = 0, sum = 0;
    for (const int64_t key : head) largest = std::max(largest, x[i] * key);
    for (const int64_t code : head) {
      const int64_t entry = ((largest - x[i] * code) * multiplier + (1 << 22)) >> 23;
      const int64_t weight = table.at(std::min<int64_t>(entry, 255));
      total += weight;
      sum += weight * code;
    }
    const int64_t mean = (sum * ((int64_t{1} << 38) / total) + (1 << 25)) >> 26;
    CHECK(output.at(i) == layer.code_for(mean * layer.numbers("multiplier").at(0)));
  }

  // The first pair of channels turns by one radian at each step.
  const VectorsOfLayer rotary{Attention({"input", "input", "input"}, {.rotary = true})};
  CHECK(rotary.numbers("turns").at(2) == std::lround(0x1p14 * std::cos(1)));
  CHECK(rotary.numbers("turns").at(3) == std::lround(0x1p14 * std::sin(1)));
  CHECK(rotary.json["turned"][1]["shift"] == 14);
}
