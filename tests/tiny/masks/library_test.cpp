#include <cmath>

#include "../../../tiny/data/pictures/codec.h"
#include "../../../tiny/tiny.h"
#include "../../../tiny/training/judge.h"
#include "../../../tiny/training/segmenting.h"
#include "../c_export/compile.h"
#include "scenes.h"

using namespace tiny;
using test::check_refused;

namespace {

std::vector<float> listed_values(const Tensor& tensor) { return {tensor.begin(), tensor.end()}; }

// The classes of scene 0, with other numbers for them.
std::vector<float> first_scene_as(const std::array<float, 3>& numbers) {
  std::vector<float> mask;
  for (const uint8_t number : test::scene(0).classes) mask.push_back(numbers[number]);
  return mask;
}

// Loads scene 0 as the training split, and scene 1 as the test split.
Data load_scenes(const std::vector<std::vector<uint8_t>>& shades, const LoadOptions& options = {}) {
  const test::Folder folder;
  test::write_scenes(folder / "train", 0, 1, shades);
  test::write_scenes(folder / "test", 1, 1, shades);
  return load_data(folder.path(), options);
}

}  // namespace

TEST_CASE("grey levels and colours become classes, and 255 beside class numbers is ignored") {
  using Names = std::vector<std::string>;
  const Data greys = load_scenes({{255}, {0}, {128}});
  CHECK(greys.classes == Names{"0", "128", "255"});
  CHECK(listed_values(greys.train.targets()) == first_scene_as({2, 0, 1}));
  CHECK(greys.test.size() == 1);

  const Data colours = load_scenes({{0, 0, 0}, {255, 0, 0}, {0, 128, 0}});
  CHECK(colours.classes == Names{"0", "#008000", "#ff0000"});
  CHECK(listed_values(colours.train.targets()) == first_scene_as({0, 2, 1}));

  CHECK(listed_values(load_scenes({{0}, {255}, {1}}).train.targets()) ==
        first_scene_as({0, -1, 1}));
  CHECK(load_scenes({{0}, {255}, {1}}, {.missing = Names{}}).classes.size() == 3);
  const Data chosen = load_scenes({{0}, {7}, {9}}, {.missing = Names{"7"}});
  CHECK(listed_values(chosen.train.targets()) == first_scene_as({0, -1, 1}));
  CHECK(chosen.recipe.missing == Names{"7"});
}

TEST_CASE("a written mask reads back, and its palette does not change its classes") {
  for (const std::vector<std::string>& classes : {std::vector<std::string>{"0", "1", "2"},
                                                  {"0", "100", "255"},
                                                  {"0", "#0000ff", "#ff8000"}}) {
    const test::Folder folder;
    test::write_scenes(folder / "train", 0, 1, {{0}, {0}, {0}});
    test::write_scenes(folder / "test", 0, 1, {{0}, {0}, {0}});
    const Tensor mask({1, 1, 9, 12}, first_scene_as({0, 1, 2}));
    for (const char* split : {"train", "test"}) {
      write_mask(mask, 0, {.classes = classes}, folder / split / "masks/0_mask.png");
    }
    const Data data = load_data(folder.path());
    CHECK(data.classes == classes);
    CHECK(data.train.targets() == mask);
    const bool has_colours = read_picture(folder / "test/masks/0_mask.png").shape.channels == 3;
    CHECK(has_colours == (classes[1] != "100"));
  }
}

TEST_CASE("if the files' palettes differ, their colours are the classes") {
  const test::Folder folder;
  test::write_scenes(folder.path(), 0, 2, {{0}, {0}, {1}});
  const std::array<std::string, 2> palettes = {std::string("\0\0\0\xff\xff\xff", 6),
                                               std::string("\xff\xff\xff\0\0\0", 6)};
  for (int i = 0; i < 2; ++i) {
    const auto path = folder / fmt::format("masks/{}_mask.png", i);
    test::put_file(path, detail::data::with_png_palette(test::contents_of(path), palettes[i]));
  }
  const Data data = load_data(folder.path(), {.test_only = true});
  CHECK(data.classes == std::vector<std::string>{"0", "255"});
  const auto white_in = [&](int n) {
    return std::count(data.test.targets().sample(n).begin(), data.test.targets().sample(n).end(),
                      1.0F);
  };
  CHECK(white_in(0) == 16);
  CHECK(white_in(1) == 9 * 12 - 16);
}

TEST_CASE("wrong masks are refused, with the file and the cause") {
  const test::Folder folder;
  test::write_scenes(folder / "train", 0, 2, {{0}, {1}, {2}});
  test::write_scenes(folder / "test", 2, 1, {{0}, {1}, {5}});
  const auto load = [&] { load_data(folder.path()); };
  check_refused(load, {"2.png", "the value 5"});
  Picture ramp{{1, 9, 12}, {}};
  for (int i = 0; i < 108; ++i) ramp.pixels.push_back(static_cast<uint8_t>(255 - 2 * i));
  write_png(ramp, folder / "train/masks/1_mask.png");
  check_refused(load, {"smoothed"});
  write_png({{1, 1, 2}, {0, 1}}, folder / "train/masks/1_mask.png");
  check_refused(load, {"1_mask.png", "2 pixels wide"});
  remove(folder / "train/masks/1_mask.png");
  check_refused(load, {"1.png", "no mask"});
  check_refused([] { preset("lenet", load_scenes({{0}, {1}, {2}})); }, {"unet"});
}

TEST_CASE("the loss of each pixel, for every kind of output") {
  const Tensor masks({1, 1, 1, 3}, {1, -1, 0});
  const Loss two = pixel_cross_entropy({{1, 2, 1, 3}, {0, 0, 0, std::log(3.0F), 9, 0}}, masks);
  CHECK(two.value == doctest::Approx((std::log(4.0 / 3) + std::log(2.0)) / 2));
  const auto check_gradient = [](const Loss& loss, const std::vector<double>& expected) {
    REQUIRE(loss.gradient.size() == std::ssize(expected));
    for (int i = 0; i < loss.gradient.size(); ++i) {
      CHECK(loss.gradient[i] == doctest::Approx(expected[i]));
    }
  };
  check_gradient(two, {0.125, 0, -0.25, -0.125, 0, 0.25});

  Loss one = pixel_cross_entropy({{1, 1, 1, 3}, {std::log(3.0F), 9, 0}}, masks);
  CHECK(one.value == doctest::Approx(two.value));
  check_gradient(one, {-0.125, 0, 0.25});
  const std::vector<float> weights = {2, 1};
  detail::compare_with_masks({{1, 1, 1, 3}, {0.75F, 1, 0.5F}}, detail::Gives::probability, masks,
                             weights, one);
  CHECK(one.value == doctest::Approx((std::log(4.0 / 3) + 2 * std::log(2.0)) / 2));
  check_gradient(one, {-1 / 0.75 / 2, 0, 2});
}

TEST_CASE("IoU leaves out ignored pixels, and classes that no pixel has") {
  Network net(Shape{3, 1, 5});  // its scores are its inputs
  net.add(Reshape({3, 1, 5}));
  net.set_arithmetic(Arithmetic::float32);
  net.info().task = Task::segment;
  const Tensor scores({1, 3, 1, 5}, {1, 1, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 1});
  CHECK(listed_values(predict_masks(net, scores)) == std::vector<float>{0, 0, 1, 1, 2});
  const Evaluation score = evaluate(net, Dataset(scores, Tensor({1, 1, 1, 5}, {0, 1, 1, 1, -1})));
  CHECK(score.pixels == 4);
  CHECK(score.accuracy == 0.75);
  CHECK(score.iou == std::vector<std::optional<double>>{0.5, 2.0 / 3, std::nullopt});
  CHECK(score.mean_iou == doctest::Approx(7.0 / 12));
  check_refused(
      [&] {
        evaluate(net, Dataset(scores, Tensor({1, 1, 1, 5}, {0, 1, 1, 1, 255})));
      },
      {"0 to 2", "255"});
}

TEST_CASE("augmentation moves each mask with its picture") {
  Batch batch{Tensor({8, 1, 4, 5}), {}, Tensor({8, 1, 4, 5})};
  for (int i = 0; i < batch.images.size(); ++i) {
    batch.targets[i] = static_cast<float>(i % 20);
    batch.images[i] = batch.targets[i] + 1;  // so the 0 that fills a gap stands for -1
  }
  Random random;
  detail::augment_with_masks(batch, {.shift = 2, .flip = true}, random);
  CHECK(std::count(batch.targets.begin(), batch.targets.end(), ignored_pixel) > 20);
  for (float& value : batch.images) --value;
  CHECK(batch.images == batch.targets);

  // A crop blends the picture. Where it rises by 1 a column, rounding gives the nearest pixel.
  for (int i = 0; i < batch.images.size(); ++i) batch.images[i] = static_cast<float>(i % 5);
  const Tensor before = batch.targets = batch.images;
  detail::augment_with_masks(batch, {.crop = 0.5}, random);
  CHECK(batch.targets != before);
  for (int i = 0; i < batch.images.size(); ++i) {
    CHECK(std::abs(batch.targets[i] - batch.images[i]) < 0.501F);
  }
}

TEST_CASE("the C of a unet gives the same masks, also from a single score") {
  for (const int outputs : {3, 1, 0}) {
    ModelDescription description = preset("unet", {1, 5, 6}, std::max(outputs, 1));
    if (outputs == 0) description.layers.push_back(Sigmoid());
    const FrozenModel model = freeze(test::as_if_trained(Network(description)));
    const Tensor sample = test::noise_for({1, 5, 6}, 1);
    const test::Folder folder;
    export_c(model, folder / "net.c");
    test::put_file(folder / "main.c", fmt::format(R"(#include <stdio.h>
#include "net.h"
int main(void) {{
  const uint8_t input[] = {{{}}};
  uint8_t output[NET_OUTPUT_SIZE];
  net_run(input, output);
  net_mask(output, output);
  for (int i = 0; i < NET_MASK_SIZE; ++i) printf("%d", output[i]);
  return 0;
}}
)",
                                                  detail::joined(model.input_codes(sample), ",")));
    const std::string mask = detail::joined(predict_masks(model, sample), "");
    CHECK(mask.find_first_not_of(mask[0]) != mask.npos);
    CHECK(test::compile_and_run(folder, {"main.c", "net.c"}).out == mask);
  }
}

TEST_CASE("bilinear upsampling has the known values, and a trace finds the same codes") {
  const auto check_row = [](const char* align, const std::vector<double>& expected) {
    Network net(Shape{1, 1, 2});
    net.add(Bilinear({1, 2}, align));
    net.set_arithmetic(Arithmetic::float32);
    const Tensor row = net.forward(Tensor({1, 1, 1, 2}, {0, 12}));
    for (int i = 0; i < 4; ++i) CHECK(row[i] == doctest::Approx(expected[i]));
  };
  check_row("edges", {0, 3, 9, 12});
  check_row("corners", {0, 4, 8, 12});
  check_row("origin", {0, 6, 12, 12});

  std::map<std::string, FrozenModel> models;
  for (const char* align : {"edges", "corners", "origin"}) {
    Network net(Shape{2, 3, 4});
    net.add(Bilinear({3, 2}, align), "up");
    const FrozenModel& model =
        models.emplace(align, freeze(test::as_if_trained(net))).first->second;
    const Recording recording(model, test::noise_for({2, 3, 4}, 1));
    for (int i = 0; i < 9 * 8; ++i) {
      const Trace trace = recording.trace("up", {1, i / 8, i % 8});
      CHECK(trace.result == trace.tuned);
    }
  }
  test::check_same_codes(models, {});
}

TEST_CASE(
    "a group pattern holds out whole groups of pictures with masks, also for the model later") {
  const test::Folder folder;
  test::write_scenes(folder.path(), 10, 40, {{0}, {128}, {255}});
  const Data data = load_data(folder.path(), {.group_pattern = R"(^(\d)\d\.png)"});
  REQUIRE(data.test.size() == 10);
  const std::vector<double>& groups = data.test.keys().values;
  CHECK(std::count(groups.begin(), groups.end(), groups.at(0)) == 10);
  const Data again =
      load_data(folder.path(), {.model = {.task = Task::segment, .recipe = data.recipe}});
  CHECK(again.test.targets() == data.test.targets());
  check_refused([&] { load_data(folder.path(), {.group_pattern = "^(1)"}); }, {"20.png"});
}

TEST_CASE("masks are judged by their mean IoU, so a model that misses a rare class is worse") {
  Network net(Shape{1, 1, 10});
  net.info().task = Task::segment;
  net.add(Relu());
  net.set_range("input", {-1, 1});
  const FrozenModel model = freeze(net);
  // The model marks the first pixels, and only the very first one should be marked.
  const auto error_if_it_marks = [&](int count) {
    Tensor picture({1, 1, 1, 10}), mask = picture;
    std::fill_n(picture.begin(), count, 1.0F);
    mask[0] = 1;
    return detail::error_of_score(model, Dataset(picture, mask));
  };
  CHECK(error_if_it_marks(0) == doctest::Approx(1 - 0.9 / 2));
  CHECK(error_if_it_marks(3) < error_if_it_marks(0));  // although it has more wrong pixels
}
