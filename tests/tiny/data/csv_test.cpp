#include "../../../tiny/data/table/table.h"
#include "files.h"

using namespace tiny;
using namespace test;

namespace {

std::string pixel_row(int sample, const char* separator = ",", const char* pattern = "{}") {
  std::string text;
  for (const uint8_t pixel : pixels(sample + 1).substr(sample * 64)) {
    text += (text.empty() ? "" : separator) + fmt::format(fmt::runtime(pattern), int{pixel});
  }
  return text;
}

// `pattern` has {0} for the label, {1} for the pixels and {2} for the row's number.
std::string rows(const char* pattern, const char* separator = ",", const char* cell = "{}") {
  std::string text;
  for (int i = 0; i < 6; ++i)
    text += fmt::format(fmt::runtime(pattern), i % 3, pixel_row(i, separator, cell), i);
  return text;
}

// `pattern` has {0} for a pixel's number, {1} for its row and {2} for its column.
std::string names(const char* pattern, const char* separator = ",", int width = 8) {
  std::string text;
  for (int i = 0; i < 64; ++i) {
    text +=
        (i ? separator : "") + fmt::format(fmt::runtime(pattern), i, i / width + 1, i % width + 1);
  }
  return text;
}

Data load_csv(const std::string& text, const ModelInfo& model = {}) {
  const Folder folder;
  return load_data(write(folder / "table.csv", text), {.test_only = true, .model = model});
}

const std::string plain = rows("{0},{1}\n"), header = "label," + names("pixel{0}") + "\n";

}  // namespace

TEST_CASE("a table is the same data however it was saved") {
  const std::pair<std::string, std::string> forms[] = {
      {"no header", plain},
      {"pixel0", header + plain},
      {"1x1", "label," + names("{1}x{2}") + "\n" + plain},
      {"label last", names("pixel{0}") + ",Class\n" + rows("{1},{0}\n")},
      {"label under another name", "ziffer," + names("p{0}") + "\n" + plain},
      {"pandas' index", "," + header + rows("{2},{0},{1}\n")},
      {"pandas' column numbers", names("{0}") + ",64\n" + plain},
      {"numpy.savetxt",
       "# label " + names("p{0}", " ") + "\n" + rows("{0}.0e+00 {1}\n", " ", "{}.0e+00")},
      {"Excel", "\xEF\xBB\xBF" + header + rows("{0},{1}\r\n")},
      {"semicolons",
       "sep=;\r\nlabel;" + names("p{0}", ";") + "\r\n" + rows("{0};{1}\r\n", ";", "{},00")},
      {"tabs", rows("{0}\t{1}\n", "\t")},
      {"quotes and spaces", rows("\"{0}\", {1}\r", ", ", "\" {}\"")},
      {"titles and empty cells",
       "Digits,,,\nSaved on,Monday\n\n" + header + rows("{0},{1},,\n,,,\n")},
      {"remarks", "file," + header + rows("{2}.png,{0},{1}\n")},
      {"no last newline", plain.substr(0, plain.size() - 1)},
      {"packed", gzip(header + plain)}};
  for (const auto& form : forms) {
    INFO(form.first);
    check_samples(load_csv(form.second).test, 6);
  }
}

TEST_CASE("a header can give a shape that is not square") {
  const Data data = load_csv("label," + names("{1}x{2}", ",", 16) + "\n" + plain);
  CHECK(to_string(data.test.shape()) == "1x4x16");
}

TEST_CASE("a model of pictures takes numbered pixels by their numbers") {
  std::string top = "p63", values = "63";
  for (int i = 62; i >= 0; --i) {
    top += fmt::format(",p{}", i);
    values += fmt::format(",{}", i);
  }
  const Folder folder;
  CHECK(load_samples(write(folder / "a.csv", top + "\n" + values), {1, 8, 8}).pixels()[5] == 5);
}

TEST_CASE("the test split is read by the names of the training split's columns") {
  const Folder folder;
  write(folder / "train.csv", "label,speed,mass\n0,1,2\n");
  write(folder / "test.csv", "Mass,label,speed\n2,0,1\n");
  const Data data = load_data(folder.path());
  CHECK(data.columns == std::vector<std::string>{"speed", "mass"});
  CHECK(data.test.inputs() == data.train.inputs());
  write(folder / "test.csv", "label,mass,height\n0,2,1\n");
  check_refused([&] { load_data(folder.path()); }, {"test.csv", "\"speed\"", "found none"});
}

TEST_CASE("a model that knows its columns finds them in any order") {
  const ModelInfo model{.columns = {"speed", "mass", "mass"}};
  const Tensor expected({1, 3}, {1, 2, 3});
  for (const char* text : {"mass,label,mass,speed\n2,7,3,1\n", "mass,speed,mass,kind\n2,1,3,7\n",
                           "age,mass,mass,speed,label\n9,2,3,1,7\n"}) {
    INFO(std::string(text));
    const Data data = load_csv(text, model);
    CHECK(data.test.inputs() == expected);
    CHECK(data.test.labels()[0] == 7);
  }
  CHECK(has_note(load_csv("label,speed,mass,mass,age\n0,1,2,3,4\n", model), "(\"age\") was not"));
  check_refused([&] { load_csv("label,speed,mass\n0,1,2\n", model); }, {"\"mass\""});
  check_refused([&] { load_csv("label,speed,mass,mass\n0,fast,2,3\n", model); }, {"\"fast\""});

  const Folder folder;
  for (const char* text : {"mass,mass,speed\n2,3,1\n", "1,2,3\n"}) {
    CHECK(load_samples(write(folder / "new.csv", text), {3}, model).inputs() == expected);
  }
}

TEST_CASE("names that only number a picture's pixels are not kept") {
  const Folder folder;
  for (const std::string& top :
       {header, "label," + names("{1}x{2}") + "\n", names("{0}") + ",64\n"}) {
    CHECK(load_data(write(folder / "a.csv", top + plain)).columns.empty());
  }
}

TEST_CASE("a column of text is ignored") {
  const Data data = load_csv("label,a,remarks\n0,1\n1,2,checked\n");
  CHECK(data.test.inputs() == Tensor({2}, {1, 2}));
  CHECK(data.recipe.table.back() == Column{"remarks", 2, ColumnRole::ignored});
}

TEST_CASE("a row that numbers the columns gets a note, and spellings of one class are one") {
  CHECK(has_note(load_csv("0,1,2,3\n1,5,6,7\n0,5,6,7\n"), "first sample is taken to be row 2"));
  CHECK(load_csv("label,a\ncat,1\nCat.,2\ndog,3\n").classes.size() == 2);
  CHECK(load_csv("label,a\nb,1\nB,2\n").classes.size() == 2);
}

TEST_CASE("Kaggle's test.csv has no labels: it can be predicted, and training leaves it out") {
  const Folder folder;
  write(folder / "train.csv", header + plain);
  write(folder / "sample_submission.csv", "ImageId,Label\n1,0\n");
  for (const std::string& top : {names("pixel{0}") + "\n", std::string()}) {
    const auto file = write(folder / "test.csv", top + rows("{1}\n"));
    CHECK((as_text(load_samples(file, {1, 8, 8}).pixels()) == pixels(6)));
    check_refused([&] { load_whole(file); }, {"test.csv", "found none", "predicted"});
    const Data data = load_data(folder.path());
    CHECK(has_note(data, "test.csv has no labels"));
    CHECK(data.train.size() == 6);
  }
  CHECK((as_text(load_samples(folder / "train.csv", {64}).pixels()) == pixels(6)));
}

TEST_CASE("measurements enter as they are, and named classes stay text") {
  const std::string table = "x;y;z;label\n0,5;-2;300;\"grün; hell\"\n1;2;3;007\n4;5;6;blau\n";
  const Data data = load_csv(table);
  CHECK(data.test.inputs() == Tensor({3, 3}, {0.5, -2, 300, 1, 2, 3, 4, 5, 6}));
  CHECK(data.classes == std::vector<std::string>{"007", "blau", "grün; hell"});
  CHECK(as_text(data.test.labels()) == std::string{2, 0, 1});

  const Data known = load_csv(table, {.classes = {"blau", "rot", "007", "grün; hell"}});
  CHECK(as_text(known.test.labels()) == std::string{3, 2, 0});
  check_refused([&] { load_csv(table, {.classes = {"blau", "007"}}); }, {"table.csv", "grün"});

  const Data line = load_csv("x,y\n1,2.5\n2,-5\n", {.task = Task::regress});
  CHECK(line.test.targets() == Tensor({2}, {2.5, -5}));
}

TEST_CASE("a bad or ambiguous table is refused with the place") {
  const auto refused = [](const std::string& text, std::initializer_list<std::string_view> parts) {
    check_refused([&] { load_csv(text); }, parts);
  };
  refused("", {"table.csv", "empty"});
  refused(header, {"table.csv", "no records"});
  refused("label,a,b\r\n\r\n1,2,3\r\n1,2\r\n", {"row 4", "expected 3", "found 2"});
  refused("label,a,b\n1,x,y\n1,2,3\n", {"row 2", "\"x\""});
  refused("label,a\n1,nan\n", {"numbers or categories", "found none"});
  refused("label,a\n1,2\n0,inf\n", {"row 3", "column 2 (\"a\")", "\"inf\""});
  refused("label,a\n1,\"2\n3\"\n", {"row 2", "2\\n3"});
  refused("label,a\n,2\n", {"expected labels, found none"});
  refused("label,a\n0,1\n1,1\nOther,2\n", {"Other", "remove its row"});
  refused("label,a\n1.5,2\n", {"1.5", "regress"});
  refused("label,a\n-1,2\n", {"-1", "renumber"});
  refused("label;a;b\n0;1;2.81.2,0\n1;1;2\n", {"row 2", "2.81.2,0", "-1234.5"});
  refused("label;a\n0;1,234\n", {"row 2", "1,234", "thousands"});
  refused("label;a\n0;1,5\n1;1.234\n1;1.5\n", {"row 3", "thousands"});
  refused("label,a\ngr\xFCn,1\nrot,2\n", {"UTF-8"});
  refused(std::string("\xFF\xFE"
                      "1\0,\0",
                      6),
          {"UTF-16", "UTF-8"});
  refused(plain + "1,256" + pixel_row(0).substr(1) + "\n", {"256", "sample 7"});
  refused("0,\"" + std::string(200'000, '1'), {"over the limit", "quote"});
  refused(std::string(1'200'000, ','), {"over the limit", "columns"});
}

TEST_CASE("a number is read as the nearest double, however many digits it has") {
  using detail::data::to_number;
  Random random(5);
  int wrong = 0;
  for (int i = 0; i < 5000; ++i) {
    const double value = (random.uniform() - 0.5) * std::pow(10.0, i % 61 - 30);
    const std::string text =
        fmt::format(fmt::runtime(i % 2 ? "{:.{}e}" : "{:.{}f}"), value, i % 19);
    const auto number = to_number(text);
    wrong += !number || number->value != std::strtod(text.c_str(), nullptr);
  }
  CHECK(wrong == 0);
  const auto marks = [](const char* text) {
    const auto number = to_number(text).value();
    return std::pair(number.decimal_mark, number.doubtful_mark);
  };
  CHECK((marks("-123.456") == std::pair('\0', '.')));
  CHECK((marks("12e3") == std::pair('\0', '\0')));
  for (const char* text : {"0.456", "1234.567", "1.234e1", "1.23", "5."}) {
    CHECK_MESSAGE((marks(text) == std::pair('.', '\0')), text);
  }
  for (const char* text : {"1e", "1e+", "1e39", "1e999", "1.2.3", "--1", "-", "1x"}) {
    CHECK_MESSAGE(!to_number(text), text);
  }
}

TEST_CASE("a long table is read in blocks, and no row is lost or moved") {
  constexpr int rows = 9000;
  const std::string first_row = "whole,real,word\r\n";
  std::string text = first_row;
  for (int i = 0; i < rows; ++i) {
    if (i == 7000) text += first_row + ",,\r\n";
    text += fmt::format("{},{}.5,\"kind, {}\"\r\n", i / 20, i, i % 7);
  }
  const Folder folder;
  const auto table_in = [&](const std::string& contents) {
    return detail::data::read_table(detail::data::Source(write(folder / "a.csv", contents)), {});
  };
  const detail::data::Table table = table_in(text);
  REQUIRE(table.rows() == rows);
  int wrong = 0;
  for (int i = 0; i < rows; ++i) {
    const int whole = i / 20;
    wrong += table.columns[0].number(i) != whole || table.columns[1].number(i) != i + 0.5 ||
             table.columns[2].text(i) != fmt::format("kind, {}", i % 7) ||
             int64_t{table.row_numbers[i]} != i + (i < 7000 ? 2 : 4);
  }
  CHECK(wrong == 0);
  check_refused([&] { table_in(text + "1,2,3,4\n"); }, {"row 9004", "expected 3 cells, found 4"});
}
