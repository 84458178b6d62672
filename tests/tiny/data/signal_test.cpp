// Signals as arrays and as recordings, and the other layouts that need a second look.
#include <numeric>

#include "files.h"

using namespace tiny;
using namespace test;

namespace {

// Step t of channel c is 100 * c + t, from `first` on.
std::string recording(int steps, const char* top = "time,x,y\n", int first = 0) {
  std::string text = top;
  for (int t = first; t < first + steps; ++t) text += fmt::format("{},{},{}\n", 20 * t, t, 100 + t);
  return text;
}

void write_classes(const fs::path& folder, int steps) {
  for (const char* name : {"run/1.csv", "run/2.csv", "walk/1.csv", "walk/2.csv"}) {
    write(folder / name, recording(steps));
  }
}

std::string picture_bytes() { return "P5 2 2 255\nabcd"; }

}  // namespace

TEST_CASE("an array of N x C x L or N x L x C fits a signal along either side") {
  const Folder folder;
  std::string by_channel(150, 0), by_step(150, 0);
  std::iota(by_channel.begin(), by_channel.end(), 0);
  for (int i = 0; i < 150; ++i) by_step[i % 50 * 3 + i / 50] = by_channel[i];
  for (const auto& [dims, bytes] : {std::pair{"1, 3, 50", by_channel},
                                    {"1, 50, 3", by_step},
                                    {"1, 3, 50, 1", by_channel},
                                    {"1, 3, 1, 50", by_channel}}) {
    const auto file = write(folder / "x.npy", npy("|u1", dims, bytes));
    for (const Shape input : {Shape{3, 50, 1}, Shape{3, 1, 50}}) {
      const Tensor values = load_samples(file, input).inputs();
      REQUIRE(values.dims() == batch_of(1, input));
      CHECK(values[1] == 1);
      CHECK(values[149] == 149);
    }
  }
}

TEST_CASE("an array with one long side is a flat row") {
  const Folder folder;
  const auto file = write(folder / "x.npy", npy("|u1", "2, 784, 1", std::string(1568, 0)));
  CHECK(load_samples(file, {1, 28, 28}).pixels().size() == 1568);
}

TEST_CASE("a folder of recordings has a channel for each column but the time") {
  const Folder folder;
  write_classes(folder / "train", 10);
  write(folder / "test/run/long.csv", recording(12));
  write(folder / "test/walk/short.csv", "Y;X\n100;0\n101;\n102;2\n");
  const Data data = load_data(folder.path());
  CHECK(data.classes == std::vector<std::string>{"run", "walk"});
  CHECK(data.train.shape() == Shape{2, 1, 10});
  CHECK(data.train.inputs()(0, 1, 0, 9) == 109);
  CHECK(data.test.inputs()(0, 0, 0, 9) == 9);
  CHECK(data.test.inputs()(1, 0, 0, 1) == 0);    // a missing reading repeats the one before
  CHECK(data.test.inputs()(1, 1, 0, 9) == 102);  // and so does the last
  CHECK(data.recipe.table[2] == Column{"time", 0, ColumnRole::time});
  CHECK(has_note(data, "2 recording(s) of 3 to 12 steps are brought to 10"));

  const ModelInfo model{.recipe = data.recipe};
  for (const char* top : {"time,x,y\n", ""}) {
    const auto file = write(folder / "new.csv", recording(10, top, 5));
    for (const ModelInfo& info : {model, ModelInfo{}}) {  // as from recordings, and from an array
      CHECK(load_samples(file, {2, 1, 10}, info).inputs()(0, 1, 0, 0) == 105);
    }
  }
  check_refused(
      [&] {
        load_samples(write(folder / "new.csv", "x,z\n1,2\n"), {2, 1, 10}, model);
      },
      {"new.csv", "\"y\""});
}

TEST_CASE("val beside test is the validation split, and without it the test split") {
  const Folder folder;
  write(folder / "train.csv", "label,x\n0,1\n1,2\n0,3\n1,4\n");
  write(folder / "val.csv", "label,x\n0,5\n");
  CHECK(load_data(folder.path()).test.inputs()[0] == 5);
  CHECK(load_data(folder.path(), {.validation = 0.5}).validation.size() == 2);
  write(folder / "test.csv", "label,x\n0,6\n");
  const Data data = load_data(folder.path(), {.validation = 0.5});
  CHECK(data.train.size() == 4);
  CHECK(data.validation.inputs() == Tensor({1}, {5}));
  CHECK(data.test.inputs() == Tensor({1}, {6}));
}

TEST_CASE("EMNIST's pictures are turned upright, and its classes named") {
  const Folder folder;
  std::string picture(28 * 28, 0);
  picture[5] = 9;  // stored as the first column's sixth pixel
  const auto file =
      write(folder / "emnist-letters-test-images-idx3-ubyte", idx({1, 28, 28}, picture));
  write(folder / "emnist-letters-test-labels-idx1-ubyte", idx({1}, "\2"));
  CHECK(load_whole(file).test.pixels()[5 * 28] == 9);
  write(folder / "emnist-letters-mapping.txt", "1 65 97\r\n2 66 98\r\n");
  const Data data = load_whole(file);
  CHECK(data.test.pixels()[5 * 28] == 9);
  CHECK(data.classes.at(data.test.labels()[0]) == "B");
  // Such a model has learned them lying down.
  CHECK(load_samples(file, {1, 28, 28}, {.recipe = {.turns_emnist_upright = false}}).pixels()[5] ==
        9);
}

TEST_CASE("numbered class folders are matched by name, and refused where two orders are possible") {
  const Folder folder;
  for (int label = 0; label < 12; ++label) {
    write(folder / std::to_string(label) / "a.pgm", picture_bytes());
  }
  LoadOptions options{.test_only = true, .input = Shape{1, 2, 2}};
  check_refused(
      [&] { load_data(folder.path(), options); },
      {"classes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}", "classes = {0, 1, 10, 11, 2, 3"});
  options.model.classes = {"0", "1", "10", "11", "2", "3", "4", "5", "6", "7", "8", "9"};
  const Data named = load_data(folder.path(), options);
  CHECK(named.test.labels()[10] == 2);
  CHECK_FALSE(has_note(named, "order"));
}
