// Threads stand in for processes here. tests/tiny/mpi has real ones.
#include <condition_variable>
#include <mutex>
#include <numeric>
#include <thread>

#include "../../kernels/base/exact_sums.h"
#include "../../tiny/graph/graph.h"
#include "specimens.h"

namespace {

using tiny::detail::Team;

// Where the members' values meet. The last to come wakes the others.
struct Meeting {
  std::mutex mutex;
  std::condition_variable over;
  std::vector<int64_t> so_far, result;
  int present = 0, round = 0;
};

class ThreadTeam final : public Team {
 public:
  ThreadTeam(Meeting& meeting, int number, int count) : Team(number, count), meeting_(meeting) {}

  void add(std::span<int32_t> values) override { combine(values, std::plus()); }
  void add(std::span<int64_t> values) override { combine(values, std::plus()); }
  void keep_largest(std::span<int64_t> values) override {
    combine(values, [](int64_t a, int64_t b) { return std::max(a, b); });
  }

 private:
  template <class Integer, class How>
  void combine(std::span<Integer> values, How how) {
    Meeting& at = meeting_;
    std::unique_lock lock(at.mutex);
    if (at.present == 0) {
      at.so_far.assign(values.begin(), values.end());
    } else {
      for (size_t i = 0; i < values.size(); ++i) at.so_far.at(i) = how(at.so_far.at(i), values[i]);
    }
    if (++at.present == members) {
      at.result = at.so_far;
      at.present = 0;
      ++at.round;
      at.over.notify_all();
    } else {
      at.over.wait(lock, [&, round = at.round] { return at.round != round; });
    }
    std::copy(at.result.begin(), at.result.end(), values.begin());
  }

  Meeting& meeting_;
};

void in_team(int members, const std::function<void(Team&)>& work) {
  Meeting meeting;
  std::vector<std::thread> threads;
  threads.reserve(members);
  for (int member = 0; member < members; ++member) {
    threads.emplace_back([&, member] {
      ThreadTeam team(meeting, member, members);
      work(team);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

// All that two training passes leave behind. The second has ranges to go by.
struct Traces {
  std::vector<tiny::Tensor> tensors;
  tiny::ModelDescription model;

  bool operator==(const Traces&) const = default;
};

Traces passes_in(Team& team, tiny::Network net, const tiny::Tensor& input,
                 const tiny::Tensor& probe) {
  Traces traces;
  for (int pass = 0; pass < 2; ++pass) {
    tiny::detail::graph_of(net).forward(input, tiny::Mode::train, traces.tensors.emplace_back(),
                                        false, team);
    net.backward(probe);
  }
  for (const tiny::Parameter* parameter : net.parameters())
    traces.tensors.push_back(parameter->gradient);
  traces.model = net.describe();
  return traces;
}

void check_any_team(const tiny::Network& net, const tiny::Tensor& input,
                    const tiny::Tensor& probe) {
  const Traces alone = passes_in(Team::alone(), net, input, probe);
  for (const int members : {2, input.dims().n + 1}) {  // uneven shares, and a member to spare
    std::vector<Traces> each(members);
    std::vector<tiny::Network> copies(members, net);
    in_team(members, [&](Team& team) {
      each[team.member] = passes_in(team, std::move(copies[team.member]), input, probe);
    });
    INFO(members, " members");
    for (const Traces& traces : each) CHECK((traces == alone));
  }
}

void check_any_team(const test::Specimen& specimen, const tiny::Precision& precision, int samples) {
  const tiny::Network net = specimen.make(precision);
  check_any_team(net, specimen.batch(samples), test::probe_for(net, samples));
}

}  // namespace

TEST_CASE("every layer gives a team of any size the bits that it gives one process") {
  using namespace tiny;
  test::for_each_specimen([](test::Specimen specimen) {
    if (specimen.has("bend")) return;  // it is in float
    // This layer's gradient shows what the others pass back.
    specimen.layers.insert(specimen.layers.begin(),
                           Conv2d({.filters = specimen.input.channels, .kernel = 1}));
    check_any_team(specimen, {}, 3);
    check_any_team(
        specimen,
        {.gradient_bits = 5, .weights = WeightScheme::per_tensor, .ranges = RangeRule::tracked}, 3);
  });
}

TEST_CASE("so do a pool that leaves its gradient to a convolution, and a lone value's batch norm") {
  using namespace tiny;
  check_any_team(
      {"",
       {2, 6, 8},
       {Conv2d({.filters = 5, .kernel = 3}), Relu(), MaxPool2d(), FullyConnected({.units = 3})}},
      {}, 5);
  for (const int samples : {1, 2}) {
    check_any_team({"", {4}, {FullyConnected({.units = 3}), BatchNorm()}}, {}, samples);
  }
}

TEST_CASE("an embedding gives a team of any size the bits that it gives one process") {
  using namespace tiny;
  Network net(Shape{1, 1, 2});
  net.add(Embedding({.tokens = 300, .channels = 7, .positions = true}));
  check_any_team(net, Tensor({3, 1, 1, 2}, {299, 0, 5, 299, 299, 5}), test::probe_for(net, 3));
}

TEST_CASE("a weight's sum may fit 32 bits in each share, and not in the batch") {
  using namespace tiny;
  Network net({1, 140, 140});
  net.add(Conv2d({.filters = 1, .kernel = 1}));
  const Tensor ones({2, 1, 140, 140}, std::vector<float>(2 * 140 * 140, 1));
  check_any_team(net, ones, ones);
}

TEST_CASE("a NaN in one share stops every member") {
  const test::Specimen specimen{"", {4}, {tiny::FullyConnected({.units = 3})}};
  std::vector<tiny::Network> nets(2, specimen.make({}));
  tiny::Tensor input = specimen.batch(4);
  input(3) = NAN;
  std::array<bool, 2> diverged{};
  in_team(2, [&](Team& team) {
    try {
      passes_in(team, nets[team.member], input, {});
    } catch (const tiny::Divergence&) {
      diverged.at(team.member) = true;
    }
  });
  CHECK(diverged == std::array{true, true});
}

TEST_CASE("a pass of resnet20 has the round trips and the bytes that the manual gives") {
  struct Counter final : Team {
    Counter() : Team(0, 64) {}
    void add(std::span<int32_t> values) override { sizes.push_back(values.size_bytes()); }
    void add(std::span<int64_t> values) override { sizes.push_back(values.size_bytes()); }
    void keep_largest(std::span<int64_t> values) override { sizes.push_back(values.size_bytes()); }
    std::vector<size_t> sizes;
  } counter;
  tiny::Network net(tiny::preset("resnet20", {3, 32, 32}));
  tiny::Tensor output;
  tiny::detail::graph_of(net).forward(tiny::Tensor({64, 3, 32, 32}), tiny::Mode::train, output,
                                      false, counter);
  net.backward(output);
  CHECK(counter.sizes.size() == 141);
  CHECK(std::accumulate(counter.sizes.begin(), counter.sizes.end(), size_t{0}) == 1'285'992);
}

TEST_CASE("exact sums lose nothing, in any order") {
  const auto sum_of = [](const std::vector<float>& terms) {
    tiny::detail::ExactSums sums;
    sums.start(2);
    for (const float term : terms) sums.add(1, term);
    CHECK(sums.total(0) == 0);
    return sums.total(1);
  };
  std::vector<float> terms{-3e38F, -1, -0.0F, 0x1p-149F, 0x1p-126F, 1, 3e38F};
  do {
    REQUIRE(sum_of(terms) == 0x1p-126F + 0x1p-149F);
  } while (std::next_permutation(terms.begin() + 2, terms.end()));
  for (int exponent = -149; exponent < 100; ++exponent) {
    const float term = std::ldexp(-0xFFFFFF, exponent);
    CHECK(sum_of({term, 1e38F, term, -1e38F}) == 2 * term);
  }
  CHECK(sum_of(std::vector<float>(1000, 0.1F)) == static_cast<float>(1000 * double{0.1F}));
  CHECK(std::isinf(sum_of({3e38F, 3e38F})));
  CHECK(std::isnan(sum_of({INFINITY, -INFINITY})));
  CHECK(std::isnan(sum_of({1, NAN})));
}
