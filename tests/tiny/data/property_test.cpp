// Quick, seeded relatives of the fuzzers in tests/fuzz/.
#include "files.h"

using namespace tiny;
using namespace test;

TEST_CASE("a changed file is read or refused by name, and nothing worse") {
  const Folder folder;
  const std::pair<std::string, std::string> files[] = {
      {"a-images-idx3-ubyte", idx({1, 8, 8}, pixels(1))},
      {"a.npy", npy("<f4", "2, 2, 2", pixels(1).substr(0, 32))},
      {"a.npz", read(fixture("fortran.npz"))},
      {"a.csv", "Title\nid;label;\"a\";b\r\n1;cat;0,5;2e1\r\n2;dog;-1;7\r\n"}};
  Random random(1);
  for (const auto& [name, original] : files) {
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
      std::string bytes = original;
      for (int edit = random.below(3); edit >= 0; --edit) {
        bytes.replace(random.below(bytes.size()), random.below(2), random.below(3),
                      static_cast<char>(random.below(256)));
      }
      try {
        const Data data = load_data(write(folder / name, bytes),
                                    {.test_only = true, .model = {Task::reconstruct}});
        CHECK(data.test.batches(100).at(0).images.dims().n == data.test.size());
      } catch (const Error& error) {
        const std::string message = error.what();
        CHECK_MESSAGE((message.find(name) != message.npos && message.find('\n') == message.npos),
                      message);
        ++refused;
      }
    }
    CHECK((refused > 0 && refused < 300));
  }
}

TEST_CASE("a changed PGM or PPM is read whole or refused") {
  const Folder folder;
  Random random(4);
  int refused = 0;
  for (int round = 0; round < 600; ++round) {
    std::string bytes = round % 2 ? "P3 #\n2 1 9 1 2 3 4 5 6\n" : "P5 2 2 65535\nabcdefgh";
    bytes.replace(random.below(bytes.size()), random.below(2), random.below(12),
                  "0129 #-\n"[random.below(8)]);
    try {
      const Picture picture = read_picture(write(folder / "a.pgm", bytes));
      CHECK(std::ssize(picture.pixels) == picture.shape.size());
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK((refused > 0 && refused < 600));
}

TEST_CASE("any table of real values comes back exactly") {
  const Folder folder;
  Random random(2);
  for (int round = 0; round < 50; ++round) {
    const Tensor values =
        random_tensor({1 + random.below(5), 1 + random.below(9)}, random, -1e4, 1e4);
    const char separator = ",;\t| "[random.below(5)];
    std::string text = "label";
    for (int c = 0; c < values.dims().c; ++c) text += fmt::format("{}v{}", separator, c);
    for (int n = 0; n < values.dims().n; ++n) {
      text += fmt::format("\n{}", n);
      for (const float value : values.sample(n)) text += fmt::format("{}{}", separator, value);
    }
    CHECK(load_whole(write(folder / "a.csv", text)).test.inputs() == values);
  }
}

TEST_CASE("a picture of any shape is prepared or called blank") {
  Random random(3);
  for (int round = 0; round < 60; ++round) {
    const auto side = [&] { return 1 + random.below(1 << random.below(10)); };
    Picture picture{{random.below(2) ? 1 : 3, side(), side()}, {}};
    const int run = side();
    for (int i = 0; i < picture.shape.size(); ++i)
      picture.pixels.push_back(Random(round + i / run).below(256));
    const Shape input{1, side(), side()};
    CHECK(std::ssize(prepare(picture, input, Preparation::resize).pixels) == input.size());
    try {
      CHECK(std::ssize(prepare(picture, input, Preparation::digits).pixels) == input.size());
    } catch (const Error& error) {
      CHECK(std::string(error.what()).starts_with("the page is blank"));
    }
  }
}
