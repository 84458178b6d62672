// What firmware calls besides NAME_run, and the CMakeLists.txt.
#include <sstream>

#include "../../../tiny/explain/answers.h"
#include "../../../tiny/training/check.h"
#include "compile.h"

using namespace tiny;

namespace {

FrozenModel classifier_ending_in(int units, const std::string& last_kind,
                                 std::vector<std::string> names = {}) {
  Network network(Shape{2, 3, 3});
  network.add(Conv2d({.filters = 3, .kernel = 2}));
  if (units > 0) network.add(FullyConnected({.units = units}));
  if (!last_kind.empty()) network.add(LayerDescription{last_kind});
  network = test::as_if_trained(std::move(network));
  network.info().classes = std::move(names);
  return freeze(network);
}

}  // namespace

TEST_CASE("the best class and the probabilities are the library's, in integers") {
  const test::Folder folder;
  const std::vector models = {classifier_ending_in(5, ""), classifier_ending_in(5, "softmax"),
                              classifier_ending_in(1, "sigmoid"), classifier_ending_in(0, "")};
  std::vector<std::string> files = {"main.c"};
  std::vector<double> expected;
  std::string includes = "#include <stdio.h>\n", calls;
  Random random;
  for (const FrozenModel& model : models) {
    const std::string name = fmt::format("m{}", files.size());
    export_c(model, folder / files.emplace_back(name + ".c"));
    includes += fmt::format("#include \"{}.h\"\n", name);
    for (int sample = 0; sample < 8; ++sample) {
      std::vector<uint8_t> codes(model.output_shape().size());
      for (uint8_t& code : codes) code = sample == 0 ? 128 : random.below(256);
      const auto answers = detail::answers_of(model.output_values(codes), detail::output_of(model));
      expected.push_back(1000 * answers.classes[0]);
      expected.push_back(0);  // for the classes -1 and CLASS_COUNT, which do not exist
      for (const float probability : answers.probabilities) expected.push_back(1e5 * probability);
      expected.push_back(0);
      calls += fmt::format(
          "{{ const uint8_t out[] = {{{1}}};\n  printf(\"%d \", 1000 * {0}_best_class(out));\n"
          "  for (int i = -1; i <= M{2}_CLASS_COUNT; ++i)\n"
          "    printf(\"%ld \", (long){0}_probability(out, i, 100000)); }}\n",
          name, detail::joined(codes, ", "), name.substr(1));
    }
  }
  test::put_file(folder / "main.c", includes + "int main(void) {\n" + calls + "}\n");
  std::istringstream printed(test::compile_and_run(folder, files).out);
  for (const double wanted : expected) {
    double number = -1;
    printed >> number;
    CHECK(std::abs(number - wanted) < 0.6);
  }
}

TEST_CASE("two models share the caller's arena, and each class table matches its outputs") {
  const test::Folder folder;
  const FrozenModel few = classifier_ending_in(4, "", {"cat", "dog"});
  const FrozenModel many = classifier_ending_in(2, "", {"a", "b", "c"});
  const int64_t arena = export_c(few, folder / "few.c").arena;
  REQUIRE(export_c(many, folder / "many.c").arena == arena);
  test::put_file(folder / "main.c", R"(#include <stdio.h>
#include <string.h>
#include "few.h"
#include "many.h"
/* These would be defined twice if TINY_NO_STATIC_ARENA left them in the models. */
void few_run(const uint8_t *input, uint8_t *output) { *output = *input; }
void many_run(const uint8_t *input, uint8_t *output) { *output = *input; }
int main(void) {
  static uint8_t in[FEW_INPUT_SIZE], out[6], arena[1 + FEW_ARENA_SIZE];
  memset(arena, 77, sizeof arena);
  few_run_in(in, out, arena + 1);
  many_run_in(in, out + 4, arena + 1);
  for (int i = 0; i < 6; ++i) printf("%d ", out[i]);
  for (int i = 0; i < FEW_CLASS_COUNT; ++i) printf("%s ", few_classes[i]);
  printf("%d", (int)(sizeof many_classes / sizeof *many_classes));
}
)");
  const std::vector<uint8_t> input(18);
  CHECK(
      test::compile_and_run(folder, {"-DTINY_NO_STATIC_ARENA", "main.c", "few.c", "many.c"}).out ==
      fmt::format("{} {} cat dog 2 3 2", detail::joined(few.run_codes(input), " "),
                  detail::joined(many.run_codes(input), " ")));
}

TEST_CASE("CMakeLists.txt builds every model of its folder, and replaces no other file") {
  const test::Folder folder;
  const FrozenModel model = classifier_ending_in(2, "");
  create_directory(folder / "models");
  test::put_file(folder / "models/own.c", "#error this file is not a model\n");
  export_c(model, folder / "models/first.c", "", {.cmake = true});
  export_c(model, folder / "models/my second.c", "", {.cmake = true});
  test::put_file(folder / "main.c", R"(#include "first.h"
#include "my second.h"
int main(void) {
  const uint8_t out[] = {1, 2};
  return first_best_class(out) + my_second_best_class(out);
}
)");
  test::put_file(folder / "CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.13)
project(firmware C)
add_subdirectory(models)
add_executable(firmware main.c)
target_link_libraries(firmware PRIVATE tiny_first tiny_my_second)
)");
  const auto run = [&](const std::vector<std::string>& words) {
    return test::Process(words, folder.path()).wait().status;
  };
  REQUIRE(run({TINY_CMAKE, "-G", TINY_CMAKE_GENERATOR, "-B", "build"}) == 0);
  REQUIRE(run({TINY_CMAKE, "--build", "build"}) == 0);
  CHECK(run({folder / "build/firmware"}) == 2);

  test::check_refused([&] { export_c(model, folder / "third.c", "", {.cmake = true}); },
                      {"CMakeLists.txt", "tiny did not write it"});
  CHECK(!exists(folder / "third.c"));
  test::check_refused([&] { export_c(model, folder / "models/a;b.c", "", {.cmake = true}); },
                      {"a;b.c", "CMake cannot"});
}
