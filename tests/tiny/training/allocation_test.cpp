#include <tiny/tiny.h>

#include <atomic>
#include <new>

#include "../../support.h"

namespace {
std::atomic<int64_t> allocations;
}

// These replace the plain forms for the whole test program.
void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

TEST_CASE("a steady training step allocates nothing") {
  tiny::Random random;
  const tiny::Tensor images = test::random_tensor({20, 1, 12, 12}, random);
  const tiny::Data data = {tiny::Dataset(images, std::vector<int>(20, 1)), {}};
  for (const std::string_view name : tiny::preset_names()) {
    INFO(std::string(name));
    tiny::Network net(tiny::preset(name, {1, 12, 12}));
    int64_t at_start = 0, at_end = -1;
    tiny::TrainOptions options = {.epochs = 2, .batch_size = 6, .augmentation = {.shift = 1}};
    options.after_batch = [&](const tiny::BatchResult& result, const tiny::Network&) {
      (result.epoch == 2 && result.batch == 1 ? at_start : at_end) = allocations;
    };
    tiny::train(net, data, options);
    CHECK(at_start > 0);
    CHECK(at_end == at_start);
  }
}
