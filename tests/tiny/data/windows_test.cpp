// Long recordings that are cut into windows, and the structure that recordings keep.
#include <set>

#include "../../../tiny/training/splits.h"
#include "tables.h"

using namespace tiny;
using namespace test;

namespace {

// A reading that tells its step, but does not rise like a time: the step is its absolute value.
int reading_of(int step) { return step % 2 == 0 ? step : -step; }

// Rows of "milliseconds,reading", followed by `rest`.
std::string steps_from(int first, int count, const std::string& rest = "", int period = 10) {
  return rows_of("", count, [&](int i) {
    return fmt::format("{},{}{}", (first + i) * period, reading_of(first + i), rest);
  });
}

std::vector<int> first_steps(const Dataset& windows) {
  std::vector<int> steps;
  steps.reserve(windows.size());
  for (int n = 0; n < windows.size(); ++n)
    steps.push_back(std::abs(static_cast<int>(windows.inputs().sample(n)[0])));
  return steps;
}

// The steps that the windows read, and those of their targets.
std::set<int> steps_in(const Dataset& windows) {
  std::set<int> steps;
  for (const Tensor* values : {&windows.inputs(), &windows.targets()}) {
    for (const float value : *values) steps.insert(std::abs(static_cast<int>(value)));
  }
  return steps;
}

bool share_steps(const Dataset& a, const Dataset& b) {
  const std::set<int> own = steps_in(a), others = steps_in(b);
  return std::any_of(own.begin(), own.end(), [&](int step) { return others.contains(step); });
}

// Three gestures of 30 steps at 100 Hz for each of two classes, with blank lines between them.
Data two_gestures(const Folder& folder) {
  for (const char* name : {"set/flex.csv", "set/punch.csv"}) {
    write(folder / name,
          "ms,a\n" + steps_from(0, 30) + "\n" + steps_from(100, 30) + "\n" + steps_from(200, 30));
  }
  return load_data(folder / "set");
}

}  // namespace

TEST_CASE("a window crosses no change of label or group, no gap in time and no blank line") {
  const Data data = learn_from("ms,a,activity,user\n" + steps_from(0, 25, ",sit,ann") +
                                   steps_from(25, 25, ",run,ann") + steps_from(50, 25, ",run,bob") +
                                   steps_from(100, 25, ",run,bob") + "\n" +
                                   steps_from(125, 25, ",run,bob") + steps_from(150, 9, ",sit,bob"),
                               {.window = 10, .stride = 10});
  CHECK(data.test.shape() == Shape{1, 1, 10});
  CHECK(first_steps(data.test) == std::vector{0, 10, 25, 35, 50, 60, 100, 110, 125, 135});
  CHECK(data.classes == Strings{"run", "sit"});
  CHECK(data.test.labels()[1] == 1);
  CHECK(data.test.labels()[2] == 0);
  CHECK(data.test_windows.at(6).step == 75);
  CHECK(data.test_windows.at(6).time == "1000");
  CHECK(data.test_windows.at(6).end_time == "1090");
  CHECK(data.recipe.windows.sampling_rate == doctest::Approx(100));
  CHECK(has_note(data, "1 recording(s) of fewer than 10 steps are left out"));
  check_refused([] { learn_from("ms,a,label\n" + steps_from(0, 25, ",sit"), {.window = 30}); },
                {"needs 30 steps", "has 25"});
}

TEST_CASE("training windows share no step with the windows of the test, the validation or a fold") {
  const Folder folder;
  const auto file = write(folder / "log.csv", "ms,a\n" + steps_from(0, 400));
  const Data data = load_data(file, {.validation = 0.2, .window = 8, .horizon = 3});
  CHECK(data.test.size() == 39);
  CHECK(*steps_in(data.test).rbegin() == 399);
  CHECK(*steps_in(data.validation).rbegin() + 1 == *steps_in(data.test).begin());
  CHECK(*steps_in(data.train).rbegin() + 1 == *steps_in(data.validation).begin());
  const auto folds = detail::folds_of(data, 3, 1);
  REQUIRE(folds.size() == 3);
  for (const auto& [kept, held_out] : folds)
    CHECK_FALSE(share_steps(data.train.subset(kept), data.train.subset(held_out)));
}

TEST_CASE("a folder of logs without headers holds out whole people, whose number is no channel") {
  const Folder folder;
  for (int user = 0; user < 5; ++user) {
    write(folder / fmt::format("data_{}_watch.txt", 1600 + user), rows_of("", 80, [&](int i) {
            return fmt::format("{},{},{}.25;", 1600 + user, i < 40 ? "A" : "B",
                               reading_of(100 * user + i));
          }));
  }
  const Data data = load_data(folder.path(), {.window = 10});
  CHECK(data.train.shape() == Shape{1, 1, 10});
  CHECK(data.classes == Strings{"A", "B"});
  CHECK(data.test.size() == 14);
  CHECK(*steps_in(data.test).rbegin() - *steps_in(data.test).begin() == 79);
  CHECK(data.recipe.table[1].role == ColumnRole::group);
  check_refused([&] { load_data(folder.path()); }, {"could be the data", "window"});
}

TEST_CASE("a forecast reads its label's past, also where the newest row comes first") {
  for (const bool is_reversed : {false, true}) {
    // The days run over the end of February, and one value is missing.
    const Data data =
        learn_from(rows_of("date,sales\n", 12,
                           [&](int i) {
                             const int day = is_reversed ? 11 - i : i;
                             return fmt::format("2025-{:02}-{:02},{}", day < 6 ? 2 : 3,
                                                day < 6 ? 23 + day : day - 5,
                                                day == 9 ? "" : std::to_string(day));
                           }),
                   {.window = 4, .horizon = 2});
    CHECK(first_steps(data.test) == std::vector{0, 1, 2, 3, 5, 6});
    CHECK(data.test.targets() == Tensor({6}, {5, 6, 7, 8, 10, 11}));
    CHECK(data.test.inputs().sample(5)[3] == 8);  // the day before, and not the day after
  }
}

TEST_CASE("a blank line, a row of totals and rows without readings do not change a forecast") {
  const std::string rows = "ms,a\n" + steps_from(0, 6) + "\n" + steps_from(6, 6);
  for (const char* end : {"", "Total,-6\n", "120,\n130,\n"}) {
    const Data data = learn_from(rows + end, {.needs_answers = false, .window = 8, .horizon = 1});
    CHECK(first_steps(data.test) == std::vector{0, 1, 2, 3, 4});
  }
}

TEST_CASE("blank lines part gestures, and a long recording is answered window by window") {
  const Folder folder;
  const Data data = two_gestures(folder);
  CHECK(data.classes == Strings{"flex", "punch"});
  CHECK(data.train.size() + data.test.size() == 6);
  // Scoring one of the training files reads it again, to find its held-out samples.
  CHECK(load_data(folder / "set/flex.csv", {.input = Shape{1, 1, 30}, .model = model_of(data)})
            .train.shape() == Shape{1, 1, 30});
  const auto windows_of = [&](const std::string& rows, int stride = 0) {
    return load_windows(write(folder / "new.csv", "ms,a\n" + rows), {1, 1, 30}, model_of(data),
                        stride);
  };
  CHECK(first_steps(windows_of(steps_from(0, 30) + "\n" + steps_from(30, 28)).test) ==
        std::vector{0, 30});
  CHECK(first_steps(windows_of(steps_from(0, 12) + "\n" + steps_from(12, 20)).test) ==
        std::vector{0});
  CHECK(first_steps(windows_of(steps_from(0, 70)).test) == std::vector{0, 15, 30});
  CHECK(windows_of(steps_from(0, 70), 40).test_windows.at(1).time == "400");
}

TEST_CASE("another sampling rate is resampled, or refused if it is much lower") {
  const Folder folder;
  const ModelInfo model = model_of(two_gestures(folder));
  const auto at_rate = [&](double hertz, const char* top, double unit) {
    const std::string rows = rows_of(top, static_cast<int>(0.3 * hertz), [&](int i) {
      return fmt::format("{:.6f},{:.4f}", i / hertz * unit, i / hertz * 100);
    });
    return load_samples(write(folder / "new.csv", rows), {1, 1, 30}, model).inputs();
  };
  CHECK(at_rate(421, "ms,a\n", 1000)[25] == doctest::Approx(25).epsilon(1e-4));
  CHECK(at_rate(421, "seconds,a\n", 1)[25] == doctest::Approx(25).epsilon(1e-4));
  CHECK(at_rate(60, "time,a\n", 1)[25] == doctest::Approx(25).epsilon(1e-4));
  check_refused([&] { at_rate(30, "ms,a\n", 1000); }, {"30 Hz", "100 Hz"});
}

TEST_CASE("a model keeps its targets in the order in which they were named") {
  const Folder folder;
  const auto log = write(folder / "log.csv", rows_of("a,b\n", 40, [](int i) {
                           return fmt::format("{},{}", i * i % 7, 100 + i * i % 11);
                         }));
  const Data data = load_data(log, {.label_columns = {"b", "a"}, .window = 2, .horizon = 1});
  CHECK(data.train.targets()[0] >= 100);
  ModelInfo model = model_of(data);
  model.task = Task::regress;
  const Data again = load_data(log, {.input = data.train.shape(), .model = model});
  CHECK(again.train.targets() == data.train.targets());
}

TEST_CASE("a spreadsheet's serial dates have the rate of the same dates in words") {
  const Folder folder;
  const auto log = [&](bool is_serial, int days_apart) {
    return write(folder / "log.csv", rows_of("date,a\n", 10, [&](int i) {
                   const int day = i * days_apart;
                   return is_serial ? fmt::format("{},{}", 45292 + day, reading_of(i))
                                    : fmt::format("2024-01-{:02},{}", 1 + day, reading_of(i));
                 }));
  };
  for (const bool is_serial : {false, true}) {
    ModelInfo model = model_of(load_data(log(!is_serial, 1), {.window = 2, .horizon = 1}));
    model.task = Task::regress;
    CHECK(load_samples(log(is_serial, 1), {1, 1, 2}, model).size() == 9);
    check_refused(
        [&] {
          load_samples(log(is_serial, 3), {1, 1, 2}, model);
        },
        {is_serial ? "has a step of 3 in the time column" : "has a step of 3 day(s)"});
  }
}

TEST_CASE("the serial monitor's times cost no channel") {
  const Folder folder;
  for (const char* between : {",", "\t", " "}) {
    std::string text =
        fmt::format("12:00:00.990 -> Starting\r\n12:00:01.000 -> aX{}aY\r\n", between);
    for (int i = 0; i < 20; ++i) {
      text += fmt::format("12:00:01.{:03} -> {}{}7\r\n{}", 20 * i, reading_of(i), between,
                          i == 9 ? "12:00:01.190 -> \r\n" : "");
    }
    const Data data = load_windows(write(folder / "log.txt", text), {2, 1, 10}, {});
    CHECK(first_steps(data.test) == std::vector{0, 10});
    CHECK(data.test.inputs()(1, 1, 0, 9) == 7);
  }
}

TEST_CASE("a folder with a file for each sensor is one recording") {
  const Folder folder;
  for (const char* top : {"nested/walk/a", "nested/walk/b", "nested/run/a", "nested/run/b",
                          "flat/walk-1", "flat/walk-2", "flat/run-1", "flat/run-2"}) {
    write(folder / top / "Accelerometer.csv", "ms,x\n" + steps_from(0, 20));
    write(folder / top / "Gyroscope.csv", "ms,x\n" + steps_from(0, 10, "", 20));
    write(folder / top / "Metadata.csv", "version,device\n2,phone\n");
  }
  for (const char* set : {"nested", "flat"}) {
    const Data data = load_data(folder / set);
    CHECK(data.classes == Strings{"run", "walk"});
    REQUIRE(data.train.shape() == Shape{2, 1, 20});
    CHECK(data.recipe.table[1].name == "Gyroscope.x");
    CHECK(data.train.inputs()(0, 1, 0, 9) == 4);  // its latest reading at 90 ms
    CHECK(load_samples(folder / "flat/run-1", {2, 1, 20}, model_of(data)).size() == 1);
  }
}

TEST_CASE("labelled anomalies are no input, and are only tested on") {
  const Folder folder;
  const auto file =
      write(folder / "pump.csv", "ms,a,anomaly\n" + steps_from(0, 100, ",0") +
                                     steps_from(100, 40, ",1") + steps_from(140, 100, ",0"));
  for (const int window : {0, 8}) {
    const Data data = load_data(file, {.model = {.task = Task::reconstruct}, .window = window});
    CHECK(data.train.shape().channels == 1);
    const std::set<int> steps = steps_in(data.train);
    CHECK(*steps.lower_bound(100) == 140);
    const auto labels = data.test.labels();
    // Of the 9 windows, one overlaps the latest one, which is held out first.
    CHECK(std::count(labels.begin(), labels.end(), 1) == (window == 0 ? 40 : 8));
    CHECK(std::count(labels.begin(), labels.end(), 0) > 0);
  }
}
