// Small networks that between them hold every layer and every option. A property that all layers
// must have is tested once, over this list.
#pragma once

#include <tiny/tiny.h>

#include <functional>

#include "../closeness.h"

namespace test {

struct Specimen {
  std::string name;
  tiny::Shape input;
  std::vector<tiny::LayerDescription> layers;

  // With random biases and batch-norm arrays too, since zeros and ones hide mistakes.
  tiny::Network make(const tiny::Precision& precision) const;
  tiny::Tensor batch(int samples = 4) const;
  bool has(std::string_view kind) const;
};

void for_each_specimen(const std::function<void(const Specimen&)>& test);

// A fixed gradient for the output: that of the loss sum(output * probe).
tiny::Tensor probe_for(const tiny::Network& net, int samples);

// One training pass. The gradients by parameter name, and the input's as "input".
std::map<std::string, tiny::Tensor> gradients_of(tiny::Network& net, const tiny::Tensor& input);

inline constexpr tiny::Precision in_float{.arithmetic = tiny::Arithmetic::float32};

}  // namespace test
