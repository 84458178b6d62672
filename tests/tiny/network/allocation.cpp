// Buffers are planned once for a shape, so a steady loop never asks for memory.
#include <tiny/tiny.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "../../../kernels/runtime/parallel.h"
#include "../../support.h"

namespace {
std::atomic<int64_t> allocations = 0;
}

#ifdef TINY_SANITIZER_OWNS_THE_HEAP

// The sanitizers bring their own operator new, and call this from it.
extern "C" void __sanitizer_malloc_hook(const volatile void*, size_t) { ++allocations; }

#else

void* operator new(size_t size, std::align_val_t alignment) {
  ++allocations;
  void* memory = nullptr;
  if (posix_memalign(&memory, static_cast<size_t>(alignment), size) != 0) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t size) {
  return operator new (size, std::align_val_t{alignof(std::max_align_t)});
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { std::free(memory); }

#endif

namespace {

using namespace tiny;

// The pool does not wait for a new thread, so on a busy machine that thread may start many steps
// later. A sanitizer allocates while a thread starts, and those allocations would be counted too.
void wait_until_all_workers_have_started() {
  const detail::Workers workers(threads());
  std::vector<int> has_worked(workers.count());
  while (std::count(has_worked.begin(), has_worked.end(), 0) > 0) {
    workers.run([&](int, int worker) {
      has_worked[worker] = 1;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));  // leaves tasks for the others
    });
  }
}

template <class Action>
int64_t allocations_in(const Action& action) {
  const int64_t before = allocations;
  action();
  return allocations - before;
}

// The presets, and a network of the layers that they lack.
std::vector<ModelDescription> networks() {
  const Shape input{1, 12, 12};
  std::vector<ModelDescription> all;
  for (const std::string_view name : preset_names()) all.push_back(preset(name, input));
  all.push_back({.input = input,
                 .layers = {Conv2d({.filters = 4, .kernel = 3, .connections = {{0}, {0}, {}, {0}}}),
                            Relu6(), Conv2d({.filters = 4, .kernel = 3, .groups = 4}), Elu(),
                            AvgPool2d({.size = 3, .padding = 1, .count_padding = false}),
                            Upsample(), Concat({"upsample1", "upsample1"}), BatchNorm(),
                            FullyConnected({.units = 3, .batch_dims = 3}), Flatten(), Softmax()}});
  return all;
}

}  // namespace

TEST_CASE("allocations are counted") {
  CHECK(allocations_in([] { Tensor({100}); }) == 1);
  CHECK(allocations_in([] { Workspace(); }) == 1);
}

TEST_CASE("a steady training step and frozen inference allocate nothing") {
  wait_until_all_workers_have_started();
  Random random;
  for (const ModelDescription& description : networks()) {
    for (const Precision& precision :
         {Precision{.arithmetic = Arithmetic::float32},
          Precision{.arithmetic = Arithmetic::simulated}, Precision{},
          Precision{.weights = WeightScheme::per_tensor, .ranges = RangeRule::tracked}}) {
      INFO(description.layers.size(), " layers in ", to_string(precision.arithmetic));
      Network net(description);
      net.set_precision(precision);
      const Tensor input = test::random_tensor(batch_of(4, net.input_shape()), random);
      const Tensor targets(batch_of(4, net.output_shape()));
      Tensor output;
      Loss loss;
      Adam adam;
      const auto step = [&] {
        net.forward(input, Mode::train, output);
        mean_squared_error(output, targets, loss);
        net.backward(loss.gradient);
        adam.step(net.parameters());
      };
      CHECK(allocations_in(step) > 0);
      CHECK(allocations_in(step) == 0);
      CHECK(allocations_in([&] { net.forward(input, Mode::evaluate, output); }) == 0);

      const FrozenModel frozen = freeze(net);
      Workspace workspace;
      frozen.run(input, output, workspace);
      CHECK(allocations_in([&] { frozen.run(input, output, workspace); }) == 0);
      const std::vector<uint8_t> one(net.input_shape().size());
      std::vector<uint8_t> codes(net.output_shape().size());
      CHECK(allocations_in([&] { frozen.run_codes(one, codes, workspace); }) == 0);
    }
  }
}
