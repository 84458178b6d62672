// Random frozen models of pictures and of signals, which have enough rows to run in bands.
#pragma once

#include "../../../tiny/exchange/c/exported.h"
#include "../every_layer.h"

namespace test {

// The least RAM that the exporter can reach, as its error tells it.
inline int64_t least_ram(const tiny::FrozenModel& model, tiny::COptions options = {}) try {
  options.ram = 1;
  return tiny::detail::c::exported(model, "model", "model.h", options).needs.ram();
} catch (const tiny::Error& error) {
  std::string digits = error.what();
  digits.erase(0, digits.find("The least is ") + 13);
  std::erase(digits, ',');
  return std::stoll(digits);
}

class TallNetwork {
 public:
  explicit TallNetwork(int seed)
      : random_(seed),
        is_signal_(seed % 4 == 3),
        net_(is_signal_ ? tiny::Shape{one_of({1, 3}), 1, one_of({96, 131})}
                        : tiny::Shape{one_of({1, 3}), one_of({13, 16, 22}), one_of({7, 10})},
             {.weight_bits = one_of({8, 8, 4})}) {
    net_.add(tiny::Conv2d({channels(), size({3}), 1, tiny::Padding::same()}));
    for (const int layers = 4 + random_.below(8); std::ssize(net_.layers()) < layers;) {
      const tiny::ModelDescription before = net_.describe();
      try {
        add_block();
        const int values = net_.output_shape().size();
        if (values > 3000 || values < 150) net_ = tiny::Network(before);
      } catch (const tiny::Error&) {  // it does not fit the layer before
        net_ = tiny::Network(before);
      }
    }
    if (one_of({0, 1, 1})) {
      net_.add(tiny::Conv2d({4, size({3}), size({2}), tiny::Padding::same()}));
      net_.add(tiny::GlobalAvgPool());
      net_.add(tiny::FullyConnected({.units = 3}));
    }
  }

  tiny::FrozenModel frozen() && { return freeze(as_if_trained(std::move(net_))); }

 private:
  int one_of(std::initializer_list<int> numbers) {
    return numbers.begin()[random_.below(numbers.size())];
  }
  int channels() { return one_of({3, 8, 8, 11, 12, 16}); }
  tiny::Size size(std::initializer_list<int> sides, int for_signal = 1) {
    return {is_signal_ ? for_signal : one_of(sides), one_of(sides)};
  }
  tiny::Padding padding() {
    const tiny::Size before = size({0, 1, 1, 3}, 0), after = size({0, 1, 1, 3}, 0);
    return {before.height, before.width, after.height, after.width};
  }
  std::string last() const { return net_.layers().back().name; }

  void add_convolution(int filters, tiny::Size stride, tiny::Padding around) {
    const int inputs = net_.output_shape().channels;
    const int groups = one_of({1, 1, 1, 2, filters == inputs ? inputs : 1});
    net_.add(
        tiny::Conv2d({filters, size({1, 2, 3, 3, 5}), stride, around, size({1, 1, 2}), groups}));
  }

  // A branch of one or two layers, which joins its own input again. It may also go down and up, or
  // have a stride and a shortcut.
  void add_branch(const std::string& merging) {
    using namespace tiny;
    std::string start = last();
    const int filters = net_.output_shape().channels, form = random_.below(4);
    const Size stride = form < 2 ? size({2}) : 1;
    add_convolution(one_of({filters, channels()}), stride, Padding::same());
    if (form == 0 && one_of({0, 1})) {
      net_.add(Upsample(stride));
    } else if (form == 0) {
      net_.add(Deconv2d({channels(), stride, stride}));
    }
    add_convolution(filters, 1, Padding::same());
    const std::string end = last();
    if (form == 1) {
      LayerDescription shortcut = Conv2d({filters, 1, stride});
      shortcut.inputs = {start};
      net_.add(shortcut);
      start = last();
    }
    net_.add({merging, {}, "", one_of({0, 1}) ? std::vector{start, end} : std::vector{end, start}});
  }

  void add_block() {
    using namespace tiny;
    const Shape shape = net_.output_shape();
    const std::string start = last();
    switch (random_.below(14)) {
      case 0:
        net_.add(MaxPool2d({size({2, 3}), size({1, 2}), is_signal_ ? 0 : one_of({0, 1})}));
        break;
      case 1:
        net_.add(AvgPool2d(
            {size({3}), size({1, 2}), Padding(is_signal_ ? 0 : 1, 1), one_of({0, 1}) == 1}));
        break;
      case 2:
        net_.add(Upsample(size({1, 2, 3})));
        break;
      case 3:
        net_.add(Slice({1, is_signal_ ? 0 : 2, 1},
                       {shape.channels - 1, is_signal_ ? 1 : shape.height - 3, shape.width - 2}));
        break;
      case 4:
        net_.add(LayerDescription{std::array{"tanh", "softmax", "hardswish"}[random_.below(3)]});
        break;
      case 5:
        net_.add(Deconv2d(
            {channels(), size({1, 2, 3, 4}), size({1, 2, 3}), padding(), 0, size({1, 1, 2})}));
        break;
      case 6:  // a gate for each channel
        net_.add(GlobalAvgPool());
        net_.add({"mul", {}, "", {start, last()}});
        break;
      case 7:
      case 8:
      case 9:
      case 10:
        add_branch(std::array{"add", "add", "concat", "mul"}[random_.below(4)]);
        break;
      default:
        add_convolution(one_of({shape.channels, channels()}), size({1, 1, 2, 3}), padding());
    }
  }

  tiny::Random random_;
  bool is_signal_;
  tiny::Network net_;
};

}  // namespace test
