// Digits of the bundled sample are redrawn in many ways, and must come back as they were.
#include <array>
#include <cmath>
#include <functional>

#include "files.h"

using namespace tiny;
using namespace test;

namespace {

constexpr Shape mnist{1, 28, 28};
using Colour = std::array<float, 3>;
constexpr Colour black{0, 0, 0}, white{255, 255, 255};

const Dataset& digits() {
  static const Dataset data = load_whole(bundled_sample()).test;
  return data;
}

Picture first_of(int digit) {
  const auto labels = digits().labels();
  const auto pixels = digits().pixels().subspan(
      (std::find(labels.begin(), labels.end(), digit) - labels.begin()) * 784, 784);
  return {mnist, {pixels.begin(), pixels.end()}};
}

struct Scene {
  std::string name;
  int height = 120, width = 160;
  int size = 90, top = 20, left = 50;  // of the digit's 28x28 square
  Colour ink = black, paper = white;
  // Takes a tone at a place, before the ink goes on or after.
  std::function<float(float tone, int y, int x)> under = {}, over = {};
};

Picture draw(const Scene& scene, const Picture& digit) {
  const Picture large = prepare(digit, {1, scene.size, scene.size}, Preparation::resize);
  Picture picture{{scene.ink == black && scene.paper == white ? 1 : 3, scene.height, scene.width},
                  {}};
  for (int c = 0; c < picture.shape.channels; ++c) {
    for (int y = 0; y < scene.height; ++y) {
      for (int x = 0; x < scene.width; ++x) {
        const int row = y - scene.top, column = x - scene.left;
        float tone = scene.under ? scene.under(scene.paper[c], y, x) : scene.paper[c];
        if (std::min(row, column) >= 0 && std::max(row, column) < scene.size) {
          tone += (scene.ink[c] - tone) *
                  std::clamp(large.pixels[row * scene.size + column] / 128.0F - 0.5F, 0.0F, 1.0F);
        }
        picture.pixels.push_back(
            std::clamp(scene.over ? scene.over(tone, y, x) : tone, 0.0F, 255.0F));
      }
    }
  }
  return picture;
}

// The cosine between two digits, at the best of the shifts by one pixel.
double likeness(const Picture& a, const Picture& b) {
  double best = 0;
  for (const int shift : {-29, -28, -27, -1, 0, 1, 27, 28, 29}) {
    double ab = 0, aa = 0, bb = 0;
    for (int i = 29; i < 784 - 29; ++i) {
      ab += a.pixels[i] * b.pixels[i + shift];
      aa += a.pixels[i] * a.pixels[i];
      bb += b.pixels[i] * b.pixels[i];
    }
    best = std::max(best, ab / std::sqrt(aa * bb));
  }
  return best;
}

float shade(float tone, int y, int x) { return tone * (0.9F - 0.002F * x - 0.001F * y); }
float shadow(float tone, int y, int x) { return x + y / 3 > 115 ? tone * 0.5F : tone; }
// An arm from the lower left, and three fingers that reach to where the digit is.
float hand(float tone, int y, int x) {
  const int along = x + 115 - y, across = std::abs(x + y - 125);
  const bool is_finger = along < 135 && across < 20 && (across + 3) % 16 < 7;
  return is_finger || (along < 95 && across < 20) ? tone * 0.6F : tone;
}
float noise(float tone, int y, int x) { return 0.7F * tone + Random(y * 1000 + x).uniform(0, 60); }
float ruled(float tone, int y, int x) { return (y + x / 30) % 25 == 9 ? 60 : tone; }
float squared(float tone, int y, int x) { return y % 20 == 9 || x % 20 == 9 ? 130 : tone; }
float specks(float tone, int y, int x) {
  return Random(y / 2 * 1000 + x / 2).below(300) ? tone : 0;
}
float table(float tone, int y, int x) {
  return std::abs(y - 62 + (x - 80) / 14) < 48 && std::abs(x - 90 - (y - 60) / 14) < 56 ? tone : 50;
}
float frame(float tone, int y, int x) {
  return std::abs(y - 60) < 56 && std::abs(x - 80) < 76 ? tone : 0;
}
float box(float tone, int y, int x) {
  return std::max(std::abs(y - 65), std::abs(x - 95)) / 2 == 24 ? 0 : tone;
}
float ring(float tone, int y, int x) {
  return std::abs(std::hypot(y - 65, x - 95) - 52) < 1 ? 0 : tone;
}

const Scene scenes[] = {
    {.name = "dark on light, off centre"},
    {.name = "light on dark", .ink = white, .paper = black},
    {.name = "red on a green as light", .ink = {220, 50, 50}, .paper = {40, 140, 60}},
    {.name = "faint pencil", .ink = {190, 190, 190}, .paper = {225, 225, 220}},
    {.name = "small on a large page", .height = 900, .width = 1200, .size = 70, .top = 700},
    {.name = "tiny", .height = 22, .width = 22, .size = 22, .top = 0, .left = 0},
    {.name = "MNIST's size, but inverted",
     .height = 28,
     .width = 28,
     .size = 28,
     .top = 0,
     .left = 0},
    {.name = "shaded paper", .over = shade},
    {.name = "a hard shadow", .over = shadow},
    {.name = "the shadow of a hand", .over = hand},
    {.name = "noise", .over = noise},
    {.name = "ruled paper", .under = ruled},
    {.name = "squared paper", .under = squared, .over = shade},
    {.name = "specks", .under = specks},
    {.name = "a sheet on a table", .under = table, .over = shade},
    {.name = "a frame", .under = frame},
    {.name = "a box", .under = box},
    {.name = "a ring", .under = ring}};

Picture as_digit(const Picture& picture) { return prepare(picture, mnist, Preparation::digits); }

}  // namespace

TEST_CASE("a digit comes back from any scene") {
  int digit = 0;
  for (const Scene& scene : scenes) {
    for (int i = 0; i < 3; ++i, digit = (digit + 1) % 10) {
      INFO(scene.name, ", digit ", digit);
      const Picture original = first_of(digit), prepared = as_digit(draw(scene, original));
      CHECK(likeness(prepared, original) > 0.85);
      CHECK(detect_preparation(Dataset(mnist, prepared.pixels)) == Preparation::digits);
    }
  }
  CHECK(likeness(first_of(3), first_of(8)) < 0.85);
}

TEST_CASE("a scene without a digit is called blank") {
  for (const Scene& scene : scenes) {
    if (scene.name == "a ring") continue;  // which is a 0
    INFO(scene.name);
    check_refused([&] { as_digit(draw(scene, {mnist, std::vector<uint8_t>(784)})); }, {"blank"});
  }
  const Folder folder;
  write_png({{1, 1, 1}, {0}}, folder / "dot.png");
  check_refused([&] { load_picture(folder / "dot.png", mnist, {.prepare = Preparation::digits}); },
                {"dot.png", "blank"});
}

TEST_CASE("a hairline is thickened, and a 1 as tall as the picture is not a rule") {
  for (const int margin : {100, 0}) {
    Picture page{{1, 600, 600}, std::vector<uint8_t>(360'000, 255)};
    for (int y = margin; y < 600 - margin; ++y) page.pixels[y * 600 + 250] = 0;
    const Picture one = as_digit(page);
    const auto middle = one.pixels.begin() + 14 * 28;
    const auto width = std::count_if(middle, middle + 28, [](int pixel) { return pixel > 200; });
    CHECK((width == 2 || width == 3));
    CHECK(middle[14] == 255);
  }
}

TEST_CASE("a digit in MNIST's form goes in unchanged") {
  for (int digit = 0; digit < 10; ++digit) CHECK(as_digit(first_of(digit)) == first_of(digit));
}

TEST_CASE("the bundled pictures come back as the digits that they were made from") {
  for (const std::string name : {"7.png", "2-chalk.png", "3-transparent.png", "4-photo.jpg"}) {
    INFO(name);
    const Tensor input = load_picture(fs::path(bundled_sample()) / "../pictures" / name, mnist,
                                      {.prepare = Preparation::digits});
    CHECK(likeness(to_picture(input), first_of(name[0] - '0')) > 0.85);
  }
}

TEST_CASE("other pictures are not taken for digits") {
  std::vector<uint8_t> inverted(digits().pixels().begin(), digits().pixels().end());
  std::vector<uint8_t> off_centre = inverted;
  std::rotate(off_centre.begin(), off_centre.begin() + 3, off_centre.end());
  CHECK(detect_preparation(Dataset(mnist, off_centre)) == Preparation::resize);
  for (uint8_t& pixel : inverted) pixel = 255 - pixel;
  CHECK(detect_preparation(Dataset(mnist, inverted)) == Preparation::resize);
}

const fs::path fashion = "/usr/share/datasets/fashion-mnist";  // Debian's dataset-fashion-mnist

TEST_CASE("Fashion-MNIST is not taken for digits" * doctest::skip(!exists(fashion))) {
  CHECK(detect_preparation(load_whole(fashion).test) == Preparation::resize);
}
