// Small trained models that scale their inputs and outputs.
#pragma once

#include <tiny/tiny.h>

#include "../support.h"

namespace test {

// Two inputs from 0 to 1 in these units, and two targets: their sum and their difference, likewise.
struct Units {
  float factor[2], offset[2];
};
inline constexpr Units like_units{{10, 8}, {0, 1}}, unlike_units{{0.01F, 900}, {0, 100'000}};

inline tiny::Dataset sums_in(const Units& units, int samples, tiny::Shape shape = {2}) {
  tiny::Random random(samples);
  tiny::Tensor inputs(batch_of(samples, shape)), targets({samples, 2});
  for (int n = 0; n < samples; ++n) {
    const float x[2] = {random.uniform(), random.uniform()};
    for (int i = 0; i < 2; ++i) {
      inputs[2 * n + i] = x[i] * units.factor[i] + units.offset[i];
      targets(n, i) = (x[0] + (i == 0 ? x[1] : -x[1])) * units.factor[i] + units.offset[i];
    }
  }
  return {inputs, targets};
}

inline tiny::Network trained_on_sums(const Units& units, tiny::Shape shape = {2}) {
  tiny::Network net(shape);
  net.add(tiny::FullyConnected({.units = 2}));
  net.info().task = tiny::Task::regress;
  if (shape.pixels() > 1) net.info().columns = {"a", "b"};
  train(net, {sums_in(units, 256, shape)},
        {.epochs = 15,
         .batch_size = 32,
         .optimizer = tiny::Adam({.learning_rate = 0.1}),
         .scaling = tiny::ScalingRule::automatic});
  return net;
}

// The largest difference, as a share of its target's factor.
inline float largest_error(const tiny::Tensor& found, const tiny::Tensor& right,
                           const Units& units) {
  REQUIRE(found.size() == right.size());
  float largest = 0;
  for (int64_t i = 0; i < found.size(); ++i) {
    largest = std::max(largest, std::abs(found[i] - right[i]) / units.factor[i % 2]);
  }
  return largest;
}

}  // namespace test
