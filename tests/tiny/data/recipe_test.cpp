// Tables as they are published, and the recipe that is learned from them.
#include "tables.h"

using namespace tiny;
using namespace test;

namespace {

int label_place(const Data& data) {
  for (const Column& column : data.recipe.table) {
    if (column.role == ColumnRole::label) return column.place;
  }
  return -1;
}

}  // namespace

TEST_CASE("where only one end can be the label, it is that one") {
  for (const char* pattern : {"{3},{3},{1}\n", "{3},{3},{2}\n", "{0},{3},{1}\n", "7,{3},{1}\n"}) {
    INFO(std::string(pattern));
    const Data data = learn_from(table_of(pattern));
    CHECK(label_place(data) == 2);
    for (const Message& note : data.notes) CHECK(note.kind == Message::Kind::note);
  }
  CHECK(label_place(learn_from(table_of("{2},{3},{3}\n"))) == 0);
  CHECK(label_place(learn_from(table_of("{4},{3},{3}\n"), {.model = {Task::regress}})) == 2);
  check_refused([] { learn_from(table_of("{3},{2},{3}\n")); },
                {"label_columns (column 2 could)", "task = regress"});
}

TEST_CASE("columns are named by their name in any case, their number or their end") {
  const std::string table = table_of("{3},{1},{0},{3}\n", "a,Kind,n,b\n");
  for (const char* name : {"kind", "KIND", "2"}) {
    const Data data = learn_from(
        table, {.label_columns = {name}, .ignored_columns = {"last"}, .time_column = "none"});
    CHECK(data.columns == Strings{"a", "n"});
    CHECK(data.test.labels()[1] == 1);
  }
  const Data two = learn_from(table, {.model = {Task::regress}, .label_columns = {"n", "first"}});
  CHECK(two.test.targets().sample(3)[0] == 3);
  CHECK(two.test.targets().sample(3)[1] == 1.75F);
  check_refused([&] { learn_from(table, {.label_columns = {"kin"}}); }, {"\"kin\"", "\"Kind\""});
  check_refused([&] { learn_from(table, {.label_columns = {"5"}}); }, {"1 to 4"});
  check_refused([&] { learn_from(table, {.label_columns = {"a", "b"}}); }, {"one label"});
  check_refused([&] { learn_from(table, {.label_columns = {"2"}, .ignored_columns = {"kind"}}); },
                {"two roles"});
}

TEST_CASE("categories become one input each, and gaps are filled in and counted") {
  const Data data = learn_from(table_of("{3},{4},{2}\n", "size,colour,ripe\n"));
  CHECK(data.columns == Strings{"size", "colour=blue", "colour=green", "colour=red"});
  CHECK(predicted(data, "COLOUR,size\nGreen,2\n") == Tensor({1, 4}, {2, 0, 1, 0}));
  const float third = 1.0F / 3;
  for (const std::string gap : {"NA", "NaN", "?", "null", "", "n/a"}) {
    CHECK(predicted(data, fmt::format("size,colour,ripe\n{0},{0},no\n", gap)) ==
          Tensor({1, 4}, {6, third, third, third}));
  }
  const Data other = learn_from("size,colour,ripe\n,red,no\n1,pink,no\n2,red,\n3,red,?\n",
                                {.input = Shape{4}, .model = model_of(data)});
  CHECK(other.test.inputs() == Tensor({2, 4}, {6, 0, 0, 1, 1, third, third, third}));
  CHECK(has_note(other, "1 missing value is filled in"));
  CHECK(has_note(other, "has categories that training never saw, such as \"pink\""));
  CHECK(has_note(other, "2 rows have no label, and are left out; the first is row 4"));
}

TEST_CASE("categories are inputs beside a column called label, and a network must take them") {
  const std::string table = table_of("{3},{4},{1}\n", "size,colour,label\n");
  CHECK(learn_from(table).test.shape() == Shape{4});
  const Folder folder;
  check_refused([&] { load_data(write(folder / "a.csv", table), {.input = Shape{1}}); },
                {"takes 1 values", "colour=red", "ignored_columns"});
}

TEST_CASE("the recipe is learned from the training split alone") {
  const Folder folder;
  const Data data =
      load_data(write(folder / "a.csv", table_of("{0},{1}\n", "n,label\n")), {.hold_out = 0.5});
  float sum = 0;
  for (const float value : data.train.inputs()) sum += value;
  CHECK(data.recipe.fill == std::vector{sum / 12});
  CHECK(sum / 12 != 11.5F);
}

TEST_CASE("a table without a header is predicted with or without its other columns") {
  const Data data = learn_from(table_of("{2},name{0},{4},{3}\n"), {.label_columns = {"1"}});
  const Tensor expected({1, 4}, {0, 0, 1, 5});
  for (const char* row :
       {"no,anyone,red,5\n", ",anyone,red,5\n", "anyone,red,5\n", "red,5", "red,5,,,\n"}) {
    INFO(std::string(row));
    CHECK(predicted(data, row) == expected);
  }
  CHECK(predicted(data, "no,anyone,red,\n")[3] == 6);  // the last cell is missing
  check_refused([&] { predicted(data, "1,2,3,4,5\n"); }, {"expected the 4 columns", "found 5"});
}

TEST_CASE("a first row of words is a header only if it is unlike the others") {
  const LoadOptions last{.label_columns = {"last"}};
  CHECK(learn_from(table_of("{4},{4},{2}\n"), last).test.size() == 24);
  CHECK(learn_from(table_of("{4},{3},{2}\n"), last).test.size() == 24);
  const Data named = learn_from(table_of("{4},{4},{2}\n", "top,side,ripe\n"), last);
  CHECK(named.test.size() == 24);
  CHECK(learn_from("Target,fruit\nsize,label\n1,0\n").columns == Strings{"size"});
  CHECK(named.columns[0] == "top=blue");
  CHECK(learn_from(table_of("{4},{4},y\n") + "red,red,n\nred,blue,n\n", last).test.size() == 26);
}

TEST_CASE("times, names and row numbers are no inputs") {
  for (const char* pattern :
       {"17000000{0:02}020,{3},{1}\n", "17000{0:02}000,{3},{1}\n", "2025-04-07 8:3{1} AM,{3},{1}\n",
        "1{1}.04.2025,{3},{1}\n", "person {0},{3},{1}\n"}) {
    INFO(std::string(pattern));
    const Data data = learn_from(table_of(pattern, "which,size,label\n"));
    CHECK(data.columns == Strings{"size"});
    CHECK(data.recipe.table.back().role ==
          (pattern[0] == 'p' ? ColumnRole::ignored : ColumnRole::time));
  }
  CHECK(learn_from(table_of("9{0:02},{1},{3}\n", "PassengerId,Survived,Fare\n")).columns ==
        Strings{"Fare"});
  CHECK(learn_from(table_of("{0},{3},{3},{1}\n")).test.shape() == Shape{2});
}

TEST_CASE("labels that cannot be places are names, as they are written") {
  const Data signs = learn_from("x,label\n0.5,+1\n1.5,-1\n2.5,+1\n");
  CHECK(signs.classes == Strings{"-1", "+1"});
  CHECK(as_text(signs.test.labels()) == std::string{1, 0, 1});
  CHECK(learn_from("x,label\n0.5,1.0\n", {.model = model_of(signs)}).test.labels()[0] == 1);
  CHECK(learn_from(table_of("{3},{1}00\n", "x,label\n")).classes.size() == 2);
}

TEST_CASE("a quote that is never closed is refused with its row") {
  for (const char* rest : {"0,2,b\n", "0,2,\"b\"\n1,3,\"c\"\n"}) {
    check_refused([&] { learn_from(std::string("label,x,note\n0,0,a\n1,1,\"oops\n") + rest); },
                  {"row 3", "never closed"});
  }
  CHECK(learn_from("label,x,note\n0,0,5\" disk\n1,1,\"a \"b\" c\"\n0,2,\"two\nlines\"\n")
            .test.size() == 3);
}

TEST_CASE("separators within quotes do not count, and tabs may stand among spaces") {
  const Tensor expected({2, 2}, {1.5, 2, 3, 4});
  CHECK(learn_from("\"size; cm\",\"weight; kg; net\",label\n1.5,2,0\n3,4,1\n").test.inputs() ==
        expected);
  CHECK(learn_from("0   1.5  2\t\n1   3    4\t\n", {.label_columns = {"1"}}).test.inputs() ==
        expected);
}

TEST_CASE("whether values are pixels is the model's to say, and no other row's") {
  const Folder folder;
  const auto first_value = [&](const std::string& text, Shape input, InputKind kind) {
    const Dataset data = load_samples(write(folder / "a.csv", text), input, {.recipe = {kind}});
    return data.batches(1).at(0).images[0];
  };
  for (const std::string others : {"", "1.5,2,3,4\n"}) {
    CHECK(first_value("4,6,7,8\n" + others, {1, 2, 2}, InputKind::measurements) == 4);
    CHECK(first_value("51,0,0,0\n" + others, {1, 2, 2}, InputKind::pixels) == 0.2F);
    CHECK(first_value("1,0,0,0\n" + others, {1, 2, 2}, InputKind::pixels) == 1.0F / 255);
  }
}

TEST_CASE("for a model that lists no columns, the label is the one end that can be it") {
  const Folder folder;
  const Tensor expected({2, 2}, {5, 1.5, 6.5, 2});
  for (const char* text : {"0,5,1.5\n0,6.5,2\n", "5,1.5,0\n6.5,2,1\n"}) {
    CHECK(load_samples(write(folder / "a.csv", text), {2}).inputs() == expected);
  }
  check_refused([&] { load_samples(write(folder / "b.csv", "0,5,1\n0,6,2\n"), {2}); },
                {"column 1 and column 3", "label_columns"});
  check_refused([&] { load_samples(write(folder / "c.csv", "?,1\n"), {2}); },
                {"row 1", "no value to put in its place"});
}

TEST_CASE("the first row to predict is a sample, whatever it holds") {
  const Data words = learn_from(table_of("{4},{4},{2}\n"), {.label_columns = {"last"}});
  CHECK(predicted(words, "pink,oval\nred,red\n").dims().n == 2);
  CHECK(predicted(words, ",,maybe\nred,red,no\n").dims().n == 2);
  const Data numbers = learn_from(table_of("{3},{3},{2}\n"));
  CHECK(predicted(numbers, ",NA\n1,2\n").dims().n == 2);
  check_refused([&] { predicted(numbers, "1.2kg,3 m,0\n1,2,0\n"); }, {"row 1", "1.2kg"});
  const Data headed = learn_from("a,b,c\n1,2,no\n", {.model = model_of(numbers)});
  CHECK(has_note(headed, "first sample is taken to be row 2"));
}

TEST_CASE("a table that could lack its label or its ignored column is refused") {
  const Data data = learn_from(table_of("9{0},{3},{2}\n"), {.ignored_columns = {"1"}});
  check_refused([&] { learn_from("0.5,no\n", {.model = model_of(data)}); },
                {"lacks either", "ignored_columns"});
}

TEST_CASE("names, sizes and headers that only look like something else") {
  CHECK(learn_from(table_of("{3},{3},{3},{2}\n", "2019,2020,2021,result\n")).columns ==
        Strings{"2019", "2020", "2021"});
  CHECK(learn_from(table_of("1{1}{0:02},{3},{1}\n", "humid,size,label\n")).columns.size() == 2);
  CHECK(learn_from(table_of("1{1}9{0:07},{3},{1}\n", "hz,size,label\n") + "1400000000,1,0\n")
            .columns.size() == 2);
  const Data twins = learn_from(table_of("{3},{3},{1}\n", "t,T,label\n"));
  CHECK(predicted(twins, "T,t\n1,2\n") == Tensor({1, 2}, {2, 1}));
  CHECK(learn_from("label,a\nnull,1\nx,2\n", {.model = {.classes = {"null", "x"}}}).test.size() ==
        2);
}
