#include "../command/shell.h"
#include "scenes.h"

TEST_CASE("unet learns masks from a folder, and every command works with it") {
  const test::Shell shell;
  const std::vector<std::vector<uint8_t>> shades = {{0}, {128}, {255}};
  test::write_scenes(shell / "scenes/train", 0, 16, shades);
  test::write_scenes(shell / "scenes/test", 16, 2, shades);
  const test::Json run = shell.json(
      "train unet --data scenes --epochs 12 --flip --class-weights balanced --out u.tiny");
  CHECK(run["epochs"].back()["test_mean_iou"] > 0.8);
  shell.run("quantize u.tiny --data scenes --out frozen.tiny");
  const test::Json score = shell.json("eval frozen.tiny --data scenes");
  CHECK(score["pixels"] == 2 * 9 * 12);
  CHECK(score["mean_iou"] > 0.8);
  CHECK(score["iou"].size() == 3);

  // The written masks have the training masks' shades, so they score 1 as the right answers.
  const test::Json answers = shell.json("predict frozen.tiny scenes/test --out own/masks");
  REQUIRE(answers.size() == 2);
  CHECK(answers[0]["mask"].size() == 9 * 12);
  copy(shell / "scenes/test/images", shell / "own/images");
  CHECK(shell.json("eval frozen.tiny --data own")["mean_iou"] == 1);
  shell.refuses("predict frozen.tiny own/images --out own/masks", 1, {"a mask of the data"});
  shell.refuses("predict frozen.tiny own/images --out own/images", 1, {"would replace"});
  shell.refuses("predict frozen.tiny own/images --out one.png", 2, {"a folder"});

  write_png(test::scene(1, 20, 30).picture, shell / "large.png");
  shell.run("predict u.tiny large.png --out mask.png");
  CHECK(tiny::read_picture(shell / "mask.png").shape == tiny::Shape{1, 20, 30});

  CHECK(test::has(shell.run("step u.tiny large.png --layer up1 --at 0,2,3").out, "up1"));
  shell.run("explore frozen.tiny own/images/16.png --out page.html");
  CHECK(test::has(shell.read("page.html"), R"("classes":)" + answers[0]["mask"].dump()));
  shell.refuses("train frozen.tiny --data scenes", 1, {"cannot learn masks"});
}
