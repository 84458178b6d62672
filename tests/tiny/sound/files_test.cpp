#include <fmt/format.h>

#include <set>

#include "clips.h"

using namespace tiny;
using namespace test;

#if TINY_SOUND

TEST_CASE("WAV files of every width and several channels give the same samples") {
  const Folder folder;
  Sound sound = hiss(44100, 300, 127);
  for (int16_t& sample : sound.samples) sample *= 256;
  for (const WavFormat format : {WavFormat{8}, {16, 2}, {24}, {32, 6}, {32, 2, true}}) {
    put_file(folder / "a.wav", wav_of(sound, format));
    const Sound read = read_sound(folder / "a.wav");
    CHECK(read.sample_rate == 44100);
    CHECK((read.samples == sound.samples));
  }
  // A recorder that writes to a pipe cannot state the length.
  put_file(folder / "a.wav", wav_of(sound).replace(40, 4, little_endian(0x7FFFF000, 4)));
  CHECK((read_sound(folder / "a.wav").samples == sound.samples));
}

TEST_CASE("a damaged or huge WAV file is refused") {
  const Folder folder;
  const std::string path = folder / "a.wav", whole = wav_of(hiss(8000, 100, 99));
  const auto refuses = [&](const std::string& bytes, std::string_view cause, int64_t size = 0) {
    put_file(path, bytes);
    if (size > 0) std::filesystem::resize_file(path, size);
    check_refused([&] { read_sound(path); }, {"a.wav", cause});
  };
  const auto with = [&](int at, int64_t value, int bytes) {
    return std::string(whole).replace(at, bytes, little_endian(value, bytes));
  };
  refuses("<html>", "expected a WAV file");
  refuses(whole.substr(0, 30), "damaged");
  refuses(whole.substr(0, whole.size() - 2), "cut off");
  refuses(wav_of({8000}), "no samples");
  refuses(with(22, 0, 2), "damaged");
  refuses(with(24, 5, 4), "sample rate");
  refuses(wav_of({8000, {1, 2}}, {32, 1, true}).replace(44, 4, "\xff\xff\xff\xff"), "NaN");
  refuses(with(40, 60'000'000, 4), "3750 s", 60'000'044);
  refuses(whole, "limit", int64_t{3} << 30);
}

TEST_CASE("patterns find the class, the group and the test files, and the model keeps them") {
  const Folder folder;
  for (int i = 0; i < 24; ++i) {
    const std::string name = fmt::format("{}-{}-{}.wav", "abc"[i % 3], i % 2 ? "yes" : "no", i / 6);
    put_file(folder / name, wav_of(hiss(i == 0 ? 8000 : 4000, 200, 99, i)));
  }
  LoadOptions options = {.label_pattern = "-(\\w+)-",
                         .group_pattern = "^(.)",
                         .features = SoundFeatures{.samples = 400}};
  const Data groups = load_data(folder.path(), options);
  CHECK(groups.classes == std::vector<std::string>{"no", "yes"});
  CHECK(groups.recipe.sound.value_or(SoundFeatures{}).sample_rate == 4000);
  const std::vector<double>& keys = groups.test.keys().values;
  CHECK(keys.size() == 8);
  CHECK(std::set(keys.begin(), keys.end()).size() == 1);

  options.test_pattern = "-0\\.";
  const Data data = load_data(folder.path(), options);
  CHECK(data.train.size() == 18);
  Network network(preset("mlp", data));
  train(network, data, {.epochs = 1});
  const Folder models;
  save(network, models / "model.json");
  const Data again = load_data(
      folder.path(), {.test_only = true, .model = load_network(models / "model.json").info()});
  CHECK(again.test.size() == 6);
  CHECK(std::equal(again.test.inputs().begin(), again.test.inputs().end(),
                   data.test.inputs().begin()));

  const auto refuses = [&](const LoadOptions& wrong, std::string_view cause) {
    check_refused([&] { load_data(folder.path(), wrong); }, {cause});
  };
  refuses({.label_pattern = "(yes)"}, "finds no name in \"a-no-0.wav\"");
  refuses({.label_pattern = "yes|no"}, "has no brackets");
  refuses({.label_pattern = "(yes"}, "not a regular expression");
  refuses({.test_pattern = "wav"}, "matches 24 of the 24");
  refuses({.input = Shape{1, 28, 28}}, "how sound becomes its input");
}

TEST_CASE("one long file may hold a whole class, but one short file may not") {
  const Folder folder;
  put_file(folder / "fan.wav", wav_of(hiss(4000, 6000, 99)));
  put_file(folder / "siren.wav", wav_of(sweep(4000, 6000, 200, 900)));
  const Data data = load_data(folder.path(), {.window = 400, .stride = 400});
  CHECK(data.classes == std::vector<std::string>{"fan", "siren"});
  CHECK(data.train.size() + data.test.size() == 30);
  CHECK(preset("conv1d", data).input == Shape{32, 1, 4});  // its steps are the frames
  check_refused([&] { load_data(folder.path()); }, {"label_pattern"});
}

TEST_CASE("the windows of a long file have their times") {
  const Folder folder;
  put_file(folder / "long.wav", wav_of(hiss(8000, 4000, 99)));
  const ModelInfo model = {.recipe = {.sound = usual_features(4000, {.samples = 800})}};
  const Data data = load_windows(folder / "long.wav", {1, 9, 32}, model, 500);
  REQUIRE(data.test_windows.size() == 3);
  CHECK(data.test_windows[2].time == "0.25");
  CHECK(data.test_windows[2].end_time == "0.45");
}

#else

TEST_CASE("a build without libsndfile says what it lacks") {
  check_refused([] { read_sound("a.wav"); }, {"a.wav", "libsndfile1-dev"});
}

#endif

TEST_CASE("patterns work for pictures and recordings too") {
  for (const bool are_pictures : {true, false}) {
    const Folder folder;
    for (int i = 0; i < 12; ++i) {
      const auto person = folder / fmt::format("person{}", i % 3);
      create_directory(person);
      put_file(
          person / fmt::format("{}_{}.{}", i, i % 2 ? "cat" : "dog", are_pictures ? "pgm" : "csv"),
          are_pictures ? fmt::format("P2 2 2 255 {} 9 9 9\n", i)
                       : fmt::format("x\n{}\n9\n2\n7\n", i));
    }
    const Data data =
        load_data(folder.path(), {.label_pattern = "_([a-z]+)", .group_pattern = "person(\\d)"});
    CHECK(data.classes == std::vector<std::string>{"cat", "dog"});
    CHECK(data.recipe.split.value_or(SplitRule{}).by == SplitBy::group);
    CHECK(data.test.size() == 4);
  }
}
