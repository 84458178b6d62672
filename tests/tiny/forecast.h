// A trained forecast of a series that keeps rising, for the library and the exporters.
#pragma once

#include <fmt/format.h>

#include "../../tiny/tiny.h"
#include "../process.h"

namespace test {

struct Forecast {
  // The sales rise by 7 in each step, and are 90 higher in the step after an offer.
  static std::string row(int step, int start) {
    const auto has_offer = [](int i) { return i * i % 7 == 2; };
    return fmt::format("{:d},{}", has_offer(step), start + 7 * step + 90 * has_offer(step - 1));
  }

  // A `start` becomes the offset of the sales.
  explicit Forecast(int start = 0) : data(load(0, 200, {})), network({2, 1, 4}) {
    network.info().task = tiny::Task::regress;
    network.add(tiny::FullyConnected({.units = 1}));
    train(network, data, {.epochs = 200, .optimizer = tiny::Adam({.learning_rate = 0.05})});
    later =
        load(1000, 20, {.test_only = true, .input = network.input_shape(), .model = network.info()})
            .test;
    for (tiny::Column& column : network.info().recipe.table) {
      if (column.name == "sales") column.offset = start;
    }
  }

  static tiny::Data load(int first, int count, tiny::LoadOptions options) {
    const Folder folder;
    std::string rows = "offer,sales\n";
    for (int i = first; i < first + count; ++i) rows += row(i, 0) + "\n";
    put_file(folder / "sales.csv", rows);
    options.label_columns = {"sales"};
    options.window = 4;
    options.horizon = 1;
    return load_data((folder / "sales.csv").string(), options);
  }

  tiny::Data data;
  tiny::Network network;
  tiny::Dataset later;  // from step 1000 on, where the sales are five times the highest in training
};

}  // namespace test
