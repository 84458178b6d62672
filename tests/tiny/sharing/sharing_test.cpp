// A suite of its own, so that CI can build it alone under ThreadSanitizer.
#include <tiny/tiny.h>

#include <atomic>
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
