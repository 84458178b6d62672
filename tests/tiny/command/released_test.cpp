// What the command of version 0.1 wrote. See files/version1/README.md.
#include "shell.h"

namespace {

struct Released : test::Shell {
  Released() {
    copy(std::filesystem::path(TINY_SOURCE_DIR) / "tests/tiny/files/version1/command", *this / ".");
  }
};

}  // namespace

TEST_CASE("version 1: the same command resumes a run to the same bytes") {
  const Released shell;
  shell.run("train mlp --data shift.csv --batch 8 --schedule constant --resume --out shift-2.tiny");
  CHECK(shell.same("shift-2.tiny", "shift-5.tiny"));
}

TEST_CASE("version 1: a file goes to JSON and back unchanged") {
  const Released shell;
  for (const char* name : {"shift-2.tiny", "sums-frozen.tiny"}) {
    shell.run(std::string("convert ") + name + " a.json");
    shell.run("convert a.json a.tiny");
    CHECK(shell.same("a.tiny", name));
  }
}

TEST_CASE("version 1: the stored range tells that a row of whole numbers is no picture") {
  const Released shell;
  shell.write("row.csv", "4,6,7,8\n");
  CHECK(shell.json("predict sums-frozen.tiny row.csv")[0]["outputs"][0] ==
        doctest::Approx(25).epsilon(0.01));
}

TEST_CASE("version 1: a float model of unlike columns is frozen with a grid for each") {
  const Released shell;
  CHECK(test::has(shell.run("quantize small-float.tiny --data small.csv --out a.tiny").err,
                  "now scaled"));
  CHECK(shell.json("eval a.tiny --data small.csv")["accuracy"] == 1);
}
