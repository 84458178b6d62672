// Tables as people really save them: each is read in the one sensible way, or refused with the
// readings and the option that settles it.
#include "../../../tiny/model/inputs.h"
#include "tables.h"

using namespace tiny;
using namespace test;

namespace {

std::string schema_of(const std::string& text, const LoadOptions& options = {}) {
  std::string words;
  for (const std::string& line : detail::schema_in_words(learn_from(text, options).recipe)) {
    words += line.substr(0, line.find(' ') + 1) + line.substr(12) + "; ";
  }
  return words;
}

// The first input of the first row, where the column holds these cells again and again.
float first_of(const Strings& cells, const LoadOptions& options = {}) {
  const auto row = [&](int n) { return fmt::format("{};{}", cells[n % cells.size()], n % 2); };
  return learn_from(rows_of("x;label\n", 12, row), options).test.inputs()[0];
}

}  // namespace

TEST_CASE("where both ends can be the label, the table is refused with both") {
  check_refused([] { learn_from(table_of("{1},{3},{1}\n")); },
                {"column 1 and column 3", "label_columns"});
  check_refused([] { learn_from(table_of("{4},{3},{1}\n", "sex,size,rings\n")); },
                {"\"sex\"", "\"rings\""});
  check_refused([] { learn_from(table_of("{3},{3},{3}\n"), {.model = {Task::regress}}); },
                {"both"});
  check_refused([] { learn_from(table_of("{1},{4},{3},{3}\n", "survived,class,age,fare\n")); },
                {"\"survived\"", "\"class\""});
}

TEST_CASE("names and years are no labels, and a slip in one label does not move the label") {
  check_refused([] { learn_from(table_of("{3},{4},car {0}\n", "mpg,origin,name\n")); },
                {"neither", "task = regress"});
  for (const std::string slip : {"", "rde,1.5,2008\n"}) {
    CHECK(schema_of(table_of("{4},{3},200{1}\n", "species,size,year\n") + slip) ==
          "label: species; numbers: size, year; ");
  }
}

TEST_CASE("labels from 1 are as many classes as there are, named as written") {
  const Folder folder;
  const auto file = write(folder / "a.csv", rows_of("x,label\n", 30, [](int n) {
                            return fmt::format("{},{}", n * 7 % 30, n % 3 + 1);
                          }));
  for (const int outputs : {0, 3}) {
    const Data data = load_data(file, {.outputs = outputs});
    CHECK(data.classes == Strings{"1", "2", "3"});
    CHECK(count_classes(data) == 3);
  }
  CHECK(load_data(file, {.outputs = 10}).classes.empty());  // as for some of the ten digits
}

TEST_CASE(
    "thousands separators are read where the table shows them, and refused where it does not") {
  CHECK(first_of({"1.615,5", "551"}) == 1615.5F);
  CHECK(first_of({"1,615.5", "551"}) == 1615.5F);
  CHECK(first_of({"1 615", "1'000"}) == 1615);
  CHECK(first_of({"1.615", "2.000.000"}) == 1615);
  CHECK(first_of({"1.615", "0,5"}) == 1615);
  CHECK(first_of({"1.615", "0.5"}) == 1.615F);
  CHECK(first_of({"1.615", "2.000"}) == 1.615F);
  check_refused([] { first_of({"1.615", "551"}); }, {"row 2", "\"1.615\"", "thousands = ."});
  CHECK(first_of({"1.615", "551"}, {.thousands = "."}) == 1615);
  CHECK(first_of({"1.615", "551"}, {.thousands = "none"}) == 1.615F);

  const Data weights = learn_from("weight,label\n200,0\n5000,1\n");
  check_refused([&] { predicted(weights, "weight\n3.504\n"); }, {"3.504", "thousands"});
  CHECK(predicted(learn_from("weight,label\n0.2,0\n5,1\n"), "weight\n3.504\n")[0] == 3.504F);
}

TEST_CASE("a column with one unit is numbers, and other units are refused") {
  CHECK(first_of({"20.3 C", "-4 C"}) == 20.3F);
  CHECK(first_of({"47%", "5%"}) == 47);
  CHECK(first_of({"$1,200.50", "-$3"}) == 1200.5F);
  CHECK(first_of({"9.8 m/s2", "1 m/s2"}) == 9.8F);
  check_refused(
      [] {
        first_of({"20 C", "21 C", "68 F", "22 C", "23 C", "24 C", "25 C"});
      },
      {"row 4", "68 F"});
  const Data data = learn_from(table_of("{3} kg,{1}\n", "mass,label\n"));
  CHECK(predicted(data, "mass,label\n2 kg,0\n3,1\n") == Tensor({2}, {2, 3}));
  check_refused([&] { predicted(data, "mass,label\n2 lb,0\n"); }, {"kg", "2 lb"});
  CHECK(learn_from("deck,label\n1st,0\n2nd,1\n3rd,0\n3rd,1\n3rd,0\n3rd,1\n").columns.size() == 3);
}

TEST_CASE("numbers with more digits than a float has keep their differences") {
  const Data data =
      learn_from(table_of("4339200{0:02}.5,{1}\n", "hz,label\n"), {.time_column = "none"});
  const Tensor& inputs = data.test.inputs();
  CHECK(inputs[1] - inputs[0] == 1);
  CHECK(predicted(data, "hz\n433920001.5\n")[0] == inputs[1]);
  CHECK(learn_from(table_of("{3},{1}\n", "x,label\n")).recipe.table[0].offset == 0);
}

TEST_CASE("options give any column another role or type") {
  const std::string table = table_of("{0},u{1},9000{1},{3},{2}\n", "n,user,zip,x,label\n");
  CHECK(schema_of(table) == "label: label; numbers: zip, x; time: n; group: user; ");
  CHECK(schema_of(table,
                  {.category_columns = {"zip"}, .time_column = "none", .group_column = "none"}) ==
        "label: label; numbers: n, x; categories: user (2), zip (2); ");
  CHECK(schema_of(table, {.ignored_columns = {"user"},
                          .number_columns = {"n"},
                          .time_column = "x",
                          .group_column = "zip"}) ==
        "label: label; numbers: n; time: x; group: zip; ignored: user; ");
}

TEST_CASE("NA among the names of classes is refused until the option missing says what it is") {
  const std::string table = table_of("{3},{4}\n", "x,label\n") + "1,NA\n2,NA\n";
  check_refused([&] { learn_from(table); }, {"\"NA\"", "missing = NA", "missing = none"});
  CHECK(learn_from(table, {.missing = Strings{}}).classes.size() == 4);
  CHECK(learn_from(table, {.missing = Strings{"NA"}}).test.size() == 24);
}

TEST_CASE("the values that mean missing are stored in the recipe, and 0 can still be a class") {
  const Data data = learn_from("x,label\n2,0\n0,1\n4,1\n", {.missing = Strings{"0"}});
  CHECK(data.test.inputs() == Tensor({3}, {2, 3, 4}));
  CHECK(predicted(data, "x\n0\n")[0] == 3);
}

TEST_CASE("a target that stands for missing is refused with its rows, and totals are no sample") {
  const Folder folder;
  const auto file = write(folder / "a.csv", rows_of("x,target\n", 50, [](int n) {
                            return fmt::format("{},{}", n * 7 % 50, n % 5 == 2 ? -200 : 30 * n);
                          }));
  LoadOptions options{.model = {Task::regress}};
  check_refused([&] { load_data(file, options); }, {"-200 in 10 rows", "row 4", "missing = -200"});
  options.missing = Strings{"-9999"};
  check_refused([&] { load_data(file, options); }, {"missing = {-9999, -200}"});
  options.missing = Strings{"-200"};
  CHECK(load_data(file, options).train.size() == 36);

  const std::string table = "a,b,target\n1,2,3\n4,1,5\n2,2,4\n3,1,4\n";
  for (const char* totals : {"10,6,16\n", "Total,,16\n", "10,6,16\n2.5,1.5,4\n"}) {
    const Data data = learn_from(table + totals, {.model = {Task::regress}});
    CHECK(data.test.targets() == Tensor({4}, {3, 5, 4, 4}));
    CHECK(has_note(data, "row 6 holds the totals"));
  }
}

TEST_CASE("columns keep the file's order, and all of many named columns are inputs") {
  CHECK(learn_from("pm25,label,pm10\n25,0,10\n").test.inputs() == Tensor({1, 2}, {25, 10}));
  for (const bool has_category : {false, true}) {
    std::string top, row;
    for (int i = 64; i > 0; --i) {
      top += fmt::format("lag{},", i);
      row += fmt::format("{},", i);
    }
    const Data data = learn_from(rows_of(top + "site,label\n", 4, [&](int n) {
      return fmt::format("{}{},{}", row, has_category && n < 2 ? "north" : "south", n % 2);
    }));
    CHECK(data.test.shape() == Shape{has_category ? 66 : 64});
    CHECK(data.test.inputs()[0] == 64);
  }
}

TEST_CASE("true and false are one input, in either spelling") {
  const Data data = learn_from("on,label\nTrue,0\nFalse,1\n");
  CHECK(predicted(data, "on\n1\n0\nTRUE\n") == Tensor({3}, {1, 0, 1}));
  const Data words = learn_from(table_of("{2},{4},{1}\n", "on,colour,label\n"));
  CHECK(predicted(words, "on,colour\n1,red\n") == predicted(words, "on,colour\nyes,red\n"));
  check_refused([&] { predicted(words, "on,colour\nyes,2\n"); }, {"\"colour\"", "categories"});
}

TEST_CASE("black and white digits are not taken for nearly black ones") {
  const Folder folder;
  for (const char* brightest : {"1.0", "1"}) {
    std::string row = brightest;
    for (int i = 1; i < 64; ++i) row += ",0";
    const Dataset digit =
        load_samples(write(folder / "a.csv", row), {1, 8, 8}, {.recipe = {InputKind::pixels}});
    CHECK(digit.batches(1).at(0).images[0] == 1);
  }
}

TEST_CASE("an index that training did not have is no input") {
  for (const char* pattern : {"{3},{3},{2}\n", "{3},{3},{1}\n"}) {
    const Data data = learn_from(table_of(pattern));
    const std::string indexed = table_of("{0},{3},{3}\n");
    check_refused([&] { predicted(data, indexed); }, {"ignored_columns"});
  }
}

TEST_CASE("R's row names, semicolons at the ends, a spreadsheet's errors and units are read") {
  const Tensor expected({3, 2}, {1.5, 2, 3, 4, 5, 3});
  for (const char* text :
       {"\"a\",\"b\",\"label\"\n\"1\",1.5,2,0\n\"2\",3,4,1\n\"3\",5,3,1\n",
        "a,b,label;\n1.5,2,0;\n3,4,1;\n5,3,1;\n", "a,b,label\n1.5,2,0\n3,4,1\n5,#DIV/0!,1\n",
        "a,b,label\nkg,m/s,-\n1.5,2,0\n3,4,1\n5,3,1\n", "a,b,label\n-,-,-\n1.5,2,0\n3,4,1\n5,3,1\n",
        "a,b,label\n[%],,\n1.5,2,0\n3,4,1\n5,3,1\n"}) {
    INFO(std::string(text));
    const Data data = learn_from(text);
    CHECK(data.test.inputs() == expected);
    CHECK(predicted(data, text) == expected);
  }
}

TEST_CASE("one accent in two Unicode spellings is refused") {
  check_refused([] { learn_from("label,a\ncaf\u00E9,1\ncafe\u0301,2\n"); }, {"look alike"});
  check_refused([] { learn_from("label,a\n\u304C,1\n\u304B\u3099,2\n"); }, {"look alike"});
  const std::string table = "shop,label\ncaf\u00E9,0\ncaf\u00E9,1\ncaf\u00E8,0\ncaf\u00E8,1\n";
  CHECK(learn_from(table).columns.size() == 2);
  check_refused([&] { learn_from(table + "cafe\u0301,0\ncafe\u0301,1\n"); }, {"look alike"});
  check_refused([&] { predicted(learn_from(table), "shop\ncafe\u0301\n"); }, {"look alike"});
}

TEST_CASE("the folders training and testing are splits, and never classes") {
  const Folder folder;
  for (const char* name : {"training/idle.1", "training/idle.2", "training/wave.1",
                           "testing/wave.7", "testing/idle.8"}) {
    write(folder / "logs" / (std::string(name) + ".csv"), "x,y\n1,2\n3,4\n");
    write(folder / "photos" / (std::string(name) + ".pgm"), "P5 2 2 255\nabcd");
  }
  for (const char* kind : {"logs", "photos"}) {
    const Data data = load_data(folder / kind);
    CHECK(data.classes == Strings{"idle", "wave"});
    CHECK(data.train.size() == 3);
    CHECK(data.test.size() == 2);
  }
  for (const char* name : {"training/part1", "training/part2", "testing/part3"}) {
    write(folder / "tables" / (std::string(name) + ".csv"), "x,label\n1,a\n3,b");
    write(folder / "bare" / (std::string(name) + ".pgm"), "P5 2 2 255\nabcd");
  }
  CHECK(load_data(folder / "tables").train.size() == 4);
  check_refused([&] { load_data(folder / "bare"); }, {"training", "no classes"});
}

TEST_CASE("a few values that recur are categories, whatever they look like") {
  for (const Strings& cells : {Strings{"08:00", "12:00", "18:00"},
                               {"1", "2", "3+"},
                               {"3G", "4G", "WiFi"},
                               {"5a", "5b", "6a"}}) {
    const auto line = [&](int n) { return fmt::format("{},{}", cells[n % 3], n % 2); };
    CHECK(schema_of(rows_of("c,label\n", 24, line)) == "label: label; categories: c (3); ");
  }
}

TEST_CASE("category_columns makes any label a name, and two groups are refused") {
  const std::string table = table_of("{3},{1}\n", "x,label\n") + "1,3+\n2,-2\n";
  check_refused([&] { learn_from(table); }, {"3+", "category_columns"});
  CHECK(learn_from(table, {.category_columns = {"label"}}).classes.size() == 4);
  check_refused([] { learn_from(table_of("{1},{4},{3},{2}\n", "session,subject,x,label\n")); },
                {"\"session\"", "\"subject\"", "group_column"});
}
