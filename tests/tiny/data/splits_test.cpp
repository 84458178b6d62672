// Which samples are held out, so that a score says how a model will do on new data.
#include <numeric>
#include <set>

#include "../../../tiny/training/splits.h"
#include "../../../tiny/training/text_windows.h"
#include "tables.h"

using namespace tiny;
using namespace test;

namespace {

Data split_from(const std::string& text, const LoadOptions& options = {}) {
  const Folder folder;
  return load_data(write(folder / "a.csv", text), options);
}

// Each table's first input tells its row, its day or its user.
std::set<float> first_inputs(const Dataset& data) {
  std::set<float> values;
  for (int n = 0; n < data.size(); ++n) values.insert(data.inputs()(n));
  return values;
}

bool are_apart(const Dataset& one, const Dataset& other) {
  const std::set<float> values = first_inputs(one), others = first_inputs(other);
  return !values.empty() && !others.empty() &&
         std::none_of(values.begin(), values.end(), [&](float x) { return others.contains(x); });
}

void check_all_apart(Data data) {
  CHECK(are_apart(data.train, data.test));
  size_t held_out = 0;
  for (const auto& fold : detail::folds_of(data, 5, 1)) {
    CHECK(are_apart(data.train.subset(fold.kept), data.train.subset(fold.held_out)));
    held_out += fold.held_out.size();
  }
  CHECK(held_out == data.train.size());
  detail::hold_out_validation(data, 0.2, 1);
  CHECK(are_apart(data.train, data.validation));
}

std::string mixed_row(int n) { return fmt::format("{},{}", n * 37 % 1009, n % 2); }

}  // namespace

TEST_CASE("equal samples stay together in the test split, the validation split and the folds") {
  const Data data = split_from(rows_of("x,label\n", 300, [](int n) { return mixed_row(n % 100); }));
  CHECK(data.test.size() == 30);
  check_all_apart(data);
}

TEST_CASE("a text stays in one piece when its end becomes the validation split") {
  std::vector<int> tokens(81);
  std::iota(tokens.begin(), tokens.end(), 0);
  Data text;
  text.recipe.kind = InputKind::text;
  text.train = detail::text_windows(tokens, 4);
  detail::hold_out_validation(text, 0.1, 1);
  REQUIRE(text.train.size() == 18);
  const Dataset shifted = detail::shifted_windows(text.train, 3);
  for (int i = 0; i < 72; ++i) CHECK(shifted.inputs()[i] == (i + 3) % 72);
}

TEST_CASE("a text's validation split leaves out the passages that training has too") {
  std::vector<int> tokens(2001);
  std::iota(tokens.begin(), tokens.end(), 0);
  std::iota(tokens.begin() + 1851, tokens.begin() + 1951, 7);
  Data text;
  text.recipe.kind = InputKind::text;
  text.train = detail::text_windows(tokens, 10);
  detail::hold_out_validation(text, 0.1, 1);
  CHECK(text.train.size() == 180);
  CHECK(text.validation.size() == 10);
  for (const float target : text.validation.targets()) CHECK(target > 1800);
}

TEST_CASE("a model's rule holds out the same rows with any seed, in any order, among more rows") {
  const Data first = split_from(rows_of("x,label\n", 100, mixed_row), {.seed = 7});
  const Data later = split_from(rows_of("x,label\n", 150, [](int n) { return mixed_row(149 - n); }),
                                {.hold_out = 0.5, .model = model_of(first)});
  CHECK(are_apart(first.train, later.test));
  CHECK(are_apart(first.test, later.train));
  CHECK(later.recipe.split == first.recipe.split);
}

TEST_CASE("whole groups are held out, and the group is no input") {
  for (const std::string name : {"user", "Subject", "patient_id"}) {
    for (const bool has_one_class_each : {false, true}) {
      const Data data = split_from(rows_of(name + ",who,x,label\n", 400, [&](int n) {
        return fmt::format("p{0},{0},{1},{2}", n % 20, n * 37 % 1009,
                           (has_one_class_each ? n : n / 20) % 2);
      }));
      CHECK(data.columns == Strings{"who", "x"});
      CHECK(first_inputs(data.test).size() == 2);
      check_all_apart(data);
    }
  }
}

TEST_CASE("an array of users beside the samples gives their groups") {
  const Data data = load_data(fixture("users.npz"));
  CHECK(first_inputs(data.test).size() == 1);
  check_all_apart(data);
  const Data mixed = load_data(fixture("users.npz"), {.group_column = "none"});
  CHECK_FALSE(are_apart(mixed.train, mixed.test));
}

TEST_CASE("the latest days are held out, however their dates are written and sorted") {
  for (const char* date : {"2020-{0:02}-{1:02}", "{1}.{0}.2020", "{0}/{1}/2020 7:30 PM",
                           "{1}-{2}-20", "20-{0:02}-{1:02}", "\"{2} {1}, 2020\""}) {
    for (const bool is_newest_first : {false, true}) {
      INFO(std::string(date));
      const Data data =
          split_from(rows_of("when,day,target\n", 60,
                             [&](int row) {
                               const int n = is_newest_first ? 59 - row : row;
                               return fmt::format(fmt::runtime(date), n / 20 + 1, n % 20 + 1,
                                                  std::array{"Jan", "Feb", "Mar"}[n / 20]) +
                                      fmt::format(",{},{}", n, n % 7);
                             }),
                     {.model = {Task::regress}, .number_columns = {"day"}});
      CHECK(first_inputs(data.test) == std::set<float>{54, 55, 56, 57, 58, 59});
    }
  }
  const std::string unclear = rows_of("when,x,label\n", 24, [](int n) {
    return fmt::format("{}/{}/2020,{}", std::array{1, 3, 2, 2}[n % 4],
                       std::array{1, 3, 2, 1}[n % 4], mixed_row(n));
  });
  check_refused([&] { split_from(unclear); }, {"day first", "time_column = none"});
}

TEST_CASE("a column that rises evenly is a time under any name, and each class gives its latest") {
  for (const bool starts_again : {false, true}) {
    const Data data = split_from(rows_of("clock,x,label\n", 90, [&](int n) {
      const double jitter = n % 3 * 0.002;
      return fmt::format("{:.3f},{},{}", (starts_again ? n % 30 : n) * 0.016 + jitter,
                         n % 2 ? n : -n, n / 30);
    }));
    CHECK(data.columns == Strings{"x"});
    CHECK(first_inputs(data.test) == std::set<float>{27, -28, 29, 57, -58, 59, 87, -88, 89});
  }
  const auto columns_of = [](auto value) {
    return split_from(rows_of("v,x,label\n", 96,
                              [&](int n) { return fmt::format("{},{}", value(n), mixed_row(n)); }))
        .columns;
  };
  CHECK(columns_of([](int n) { return n % 24; }) == Strings{"v", "x"});      // the hour of the day
  CHECK(columns_of([](int n) { return 70 + n / 8; }) == Strings{"v", "x"});  // a year
  CHECK(columns_of([](int n) { return n * n * n; }) == Strings{"v", "x"});   // a sorted measurement
}

TEST_CASE("a recording's time is no channel under any name, and its user is its group") {
  const Folder folder;
  for (int n = 0; n < 40; ++n) {
    write(folder / (n % 2 ? "run" : "walk") / fmt::format("{}.csv", n),
          rows_of("who,clock,user,x\n", 10, [&](int t) {
            return fmt::format("{0},{1},{0},{2}", n / 4, 100 * n + t, t * n % 7);
          }));
  }
  const Data data = load_data(folder.path());
  CHECK(data.train.shape() == Shape{2, 1, 10});
  CHECK(are_apart(data.train, data.test));
}

TEST_CASE("a truth table keeps all of its rows") {
  for (const int rows : {4, 400}) {
    const Data data = split_from(rows_of("a,b,label\n", rows, [](int n) {
      return fmt::format("{},{},{}", n % 2, n / 2 % 2, (n + n / 2) % 2);
    }));
    CHECK(data.train.size() == rows);
    CHECK(has_note(data, "too few different samples"));
  }
}

TEST_CASE("samples in a program are divided as their file is") {
  const std::string text =
      rows_of("", 100, [](int n) { return fmt::format("0.5,{}", mixed_row(n)); });
  const Data from_file = split_from(text), from_arrays = load_data(learn_from(text).test);
  CHECK(from_arrays.train.inputs() == from_file.train.inputs());
  CHECK(from_arrays.test.inputs() == from_file.test.inputs());
}

TEST_CASE("a time may have a unit, a coarse clock, a row out of order, or its rows shuffled") {
  const auto time_of = [](const char* name, auto cell) {
    const auto line = [&](int n) {
      return fmt::format("{},{},{}", cell(n), n * 37 % 101, n / 100);
    };
    return split_from(rows_of(name + std::string(",x,label\n"), 300, line)).columns == Strings{"x"};
  };
  CHECK(time_of("v", [](int n) { return fmt::format("{} ms", 20 * n); }));
  CHECK(time_of("v", [](int n) { return n / 10; }));
  CHECK(time_of("v", [](int n) { return n == 40 ? 41 : n == 41 ? 40 : n; }));
  CHECK(time_of("seconds", [](int n) { return n * 77 % 300; }));
  CHECK(time_of("date", [](int n) { return fmt::format("{}Q{}", 1900 + n / 4, n % 4 + 1); }));
  CHECK_FALSE(time_of("day", [](int n) { return n % 130; }));
  check_refused([&] { time_of("v", [](int n) { return n * n * n; }); },
                {"time_column = 1", "number_columns = 1"});
}

TEST_CASE("a year beside its months is the time, and a row's number keeps equal samples together") {
  const Data months = split_from(
      rows_of(
          "year,n,month,target\n", 60,
          [](int n) { return fmt::format("{},{},{},{}", 2000 + n / 12, n, n % 12 + 1, n % 7); }),
      {.model = {Task::regress}, .number_columns = {"n"}});
  CHECK(first_inputs(months.test) == std::set<float>{54, 55, 56, 57, 58, 59});
  check_all_apart(split_from(rows_of(
      "No,x,label\n", 300, [](int n) { return fmt::format("{},{}", n + 1, mixed_row(n % 100)); })));
}
