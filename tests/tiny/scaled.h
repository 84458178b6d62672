// Small trained models that scale their inputs and outputs.
#pragma once

#include <tiny/tiny.h>

#include <cmath>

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

// Readings of three kinds of column: a heavy tail, a sentinel, and one that a straight line serves.
// Each is a channel of `steps` steps. The first target has a heavy tail, and the second has none.
inline tiny::Dataset awkward_readings(int samples, int steps = 1) {
  tiny::Random random(samples);
  tiny::Tensor inputs({samples, 3, 1, steps}), targets({samples, 2});
  for (int n = 0; n < samples; ++n) {
    const float level = random.uniform(), plain = random.uniform();
    for (int step = 0; step < steps; ++step) {
      inputs(n, 0, 0, step) = std::round(std::exp(3 + 12 * level * level));
      inputs(n, 1, 0, step) = n % 10 == 0 ? -9999 : std::round(random.uniform(100, 300)) / 10;
      inputs(n, 2, 0, step) = std::round(1000 * plain);
    }
    targets(n, 0) = -std::exp(2 + 12 * plain * plain);
    targets(n, 1) = level;
  }
  return {inputs, targets};
}

inline tiny::Network with_bent_maps(int steps = 1) {
  tiny::Network net({3, 1, steps});
  net.add(tiny::FullyConnected({.units = 2}));
  net.info().task = tiny::Task::regress;
  train(net, {awkward_readings(256, steps)},
        {.epochs = 10,
         .batch_size = 32,
         .optimizer = tiny::Adam({.learning_rate = 0.05}),
         .scaling = tiny::ScalingRule::automatic});
  REQUIRE(net.info().recipe.input.bends.size() == 3);
  REQUIRE(net.info().recipe.output.bends.size() == 2);
  return net;
}

// A table for that network, with an offset in its last input and in its last target.
inline constexpr double input_offset = 433'920'000.25, target_offset = -5e9;
inline void add_offsets(tiny::Network& net) {
  std::vector<tiny::Column>& table = net.info().recipe.table;
  table.resize(5);
  for (int i = 0; i < 5; ++i) {
    table[i].name = std::string(1, static_cast<char>('a' + i));
    table[i].place = i;
    table[i].role = i < 3 ? tiny::ColumnRole::input : tiny::ColumnRole::label;
  }
  table[2].offset = input_offset;
  table[4].offset = target_offset;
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
