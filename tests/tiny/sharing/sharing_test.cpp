// A suite of its own, so that CI can build it alone under ThreadSanitizer.
#include <tiny/tiny.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "../../support.h"

TEST_CASE("threads share one frozen model") {
  for (const std::string_view name : tiny::preset_names()) {
    for (const int kernel_threads : {1, 2}) {
      INFO(std::string(name), " with ", kernel_threads, " threads in the kernels");
      tiny::set_threads(kernel_threads);
      tiny::Random random;
      std::vector<tiny::Tensor> inputs, expected;
      for (int n = 1; n <= 4; ++n)
        inputs.push_back(test::random_tensor({2 * n, 1, 16, 16}, random));
      tiny::Network net(tiny::preset(name, {1, 16, 16}));
      tiny::calibrate(net, tiny::Dataset(inputs.back()));
      for (const tiny::Tensor& input : inputs) expected.push_back(tiny::freeze(net).run(input));

      const tiny::FrozenModel model = tiny::freeze(net);  // not yet run by anyone
      std::atomic<int> right;
      std::vector<std::thread> threads;
      threads.reserve(inputs.size());
      for (size_t i = 0; i < inputs.size(); ++i) {
        threads.emplace_back([&, i] {
          tiny::Workspace workspace;
          tiny::Tensor output;
          for (int round = 0; round < 3; ++round) {
            model.run(inputs[i], output, workspace);
            right += output == expected[i] && model.run(inputs[i]) == expected[i];
          }
        });
      }
      for (std::thread& thread : threads) thread.join();
      CHECK(right == 4 * 3);
    }
  }
}

// Each run has a fresh workspace, so one worker more than it was made for would write past its end.
TEST_CASE("set_threads may be called while a model runs") {
  tiny::Random random;
  const tiny::Tensor input = test::random_tensor({16, 2, 24, 24}, random);
  tiny::Network net({2, 24, 24});
  net.add(tiny::Conv2d({.filters = 8, .kernel = 3}));
  net.add(tiny::Conv2d({.filters = 8, .kernel = 3}));  // by Winograd's method
  net.forward(input, tiny::Mode::train);
  const tiny::FrozenModel model = tiny::freeze(net);
  const tiny::Tensor expected = model.run(input);

  std::atomic<bool> done = false;
  std::thread changer([&] {
    for (int turn = 0; !done; ++turn) tiny::set_threads(turn % 2 == 0 ? 1 : 4);
  });
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  int wrong = 0;
  while (std::chrono::steady_clock::now() < end) wrong += model.run(input) != expected;
  done = true;
  changer.join();
  tiny::set_threads(0);
  CHECK(wrong == 0);
}

TEST_CASE("threads share one operation") {
  tiny::Random random;
  const tiny::Tensor weights = test::random_tensor({8, 8, 3, 3}, random);
  const auto shared = tiny::Operation::conv2d(weights);
  std::atomic<int> right;
  std::vector<std::thread> threads;
  for (const int side : {6, 6, 7, 9}) {
    threads.emplace_back([&, input = test::random_tensor({2, 8, side, side}, random)] {
      const tiny::Tensor expected = tiny::Operation::conv2d(weights).reals(input);
      for (int round = 0; round < 5; ++round) right += shared.reals(input) == expected;
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(right == 4 * 5);
}
