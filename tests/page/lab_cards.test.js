// Each card of the lab acts on its own model and data, and a link shows what its sender saw.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { folder, root, seven, tiny } from "./browser.js";
import {
  assertSameFile,
  button,
  cards,
  chosenCard,
  download,
  drop,
  field,
  goTo,
  inLab,
  open,
  run,
  says,
  showing,
} from "./lab_page.js";

const cells = join(root, "data/cells.csv");
const flowers = (rows) =>
  "size,colour,kind\n" +
  Array.from(
    { length: rows },
    (_, i) =>
      `${(i % 2) * 5 + ((i * 7) % 11) / 10},${i % 3 ? "red" : "blue"},${i % 2 ? "rose" : "iris"}\n`,
  ).join("");
writeFileSync(join(folder, "flowers.csv"), flowers(60));

test("a link keeps the chosen card and its sample, and takes defaults that are spelled out", async () => {
  let link, seen;
  const view = async (page) => {
    await says(cards(page).nth(2), "Finished");
    await showing(page, "#sample-name", "Test digit: 3 of");
    await showing(page, "#verdict", "with the mistake");
    return [
      await chosenCard(page).locator("label").first().innerText(),
      await page.locator("#output").innerText(),
    ];
  };
  await inLab(async (page) => {
    const first = await run(
      page,
      "net:mlp,epochs:1,weight-bits:8,arithmetic:int8,rounding:stochastic",
    );
    await run(page, "net:mlp,epochs:1,bits:3");
    await first.getByRole("radio").check();
    await page.locator("#mistake").selectOption("accumulator");
    await button(page, "Next sample ▶").click();
    [seen, link] = [await view(page), new URL(page.url()).hash];
    assert.equal(seen[0].trim(), "mlp --epochs 1");
  });
  await inLab(async (page) => {
    await goTo(page, link);
    await says(cards(page).nth(1), "Finished");
    await page.waitForFunction(
      (text) => document.getElementById("output").innerText === text,
      seen[1],
    );
    assert.deepEqual(await view(page), seen);

    await open(
      page,
      "model",
      "own.tiny",
      await download(page, button(cards(page).first(), "Save")),
    );
    await says(cards(page).last(), "Opened");
    await page.reload();
    await showing(page, "#alert", "a link cannot hold");
    assert.equal(await page.locator("#mistake").inputValue(), "");
    await button(page, "Close").click();
  });
});

test("a dropped table changes neither the form's other settings nor what a card does", () =>
  inLab(async (page) => {
    await page.getByLabel("Weight bits").selectOption("4");
    await page.getByText("More settings").click();
    await field(page, "Epochs").fill("3");
    await field(page, "Seed").fill("9");
    await drop(page, "body", "flowers.csv");
    await showing(
      page,
      "#command",
      "tiny train mlp --data flowers.csv --weight-bits 4 --epochs 3 --seed 9",
    );

    const lenet = cards(page).first();
    await button(lenet, "Keep learning in integers…").click();
    await lenet.getByLabel("Epochs").fill("1");
    await lenet.getByLabel("Layers held fixed").fill("all-but-last");
    await button(lenet, "Start").click();
    await says(cards(page).nth(1), "Finished after 1 epoch");
    await says(cards(page).nth(1), "on 1,000 test samples");

    await lenet.getByRole("radio").check();
    await button(page, "Train without master weights").click();
    await says(cards(page).last(), /^lenet --no-master-weights$/);
  }));

test("a run keeps its table when a file of the same name is opened, and equal names are numbered", () =>
  inLab(async (page) => {
    await goTo(page, "form=data:mine.csv,epochs:5");
    for (const [i, rows] of [60, 100].entries()) {
      await page.getByLabel("Digits").check();
      await open(page, "table", "mine.csv", flowers(rows));
      await showing(page, "#command", "mine.csv");
      await button(page, "Train").dblclick();
      await says(cards(page).nth(i + 1), "Finished");
      await showing(page, "#sample-name", `1 of ${rows}, row 2 of the file`);
    }
    assert.equal(await cards(page).count(), 3);
    await says(cards(page).last(), "--epochs 5 (2)");
    await button(page, "Train").click();
    await showing(page, "#chosen-status", "This run is here already");
    await cards(page).nth(1).getByRole("radio").check();
    await showing(page, "#sample-name", "1 of 60");
  }));

test("C and the followed page never outlive the model that they were made from", () =>
  inLab(async (page) => {
    await goTo(page, "form=net:mlp,epochs:1");
    await showing(page, "#command", "mlp --epochs 1");
    await button(page, "Step by step").click();
    const card = cards(page).nth(1);
    await says(card, "at batch 1");
    await button(card, "Make C").click();
    const link = card.getByRole("link", { name: "mlp.c" });
    const early = await download(page, link);
    await button(card, "Continue").click();
    await says(card, "Finished");
    assert.equal(await link.count(), 0);
    await button(card, "Make C").click();
    assert.ok(!early.equals(await download(page, link)));

    await button(page, "Follow this answer").click();
    await page.locator("iframe").waitFor();
    await run(page, "data:absent.csv", "Waiting");
    assert.equal(await page.locator("iframe").count(), 0);
  }));

test("a refused file leaves the sample as it was", () =>
  inLab(async (page) => {
    await open(page, "sample", "notes.pdf", "%PDF-1.7 and so on");
    await showing(page, "#answer-messages", "notes.pdf");
    await showing(page, "#sample-name", "Test digit: 2 of");
    await button(page, "Next sample ▶").click();
    await showing(page, "#sample-name", "Test digit: 3 of");
    assert.equal(await page.locator("#answer-messages").textContent(), "");
  }));

test("an opened table model takes rows, marks what was filled in, and learns from them", () =>
  inLab(async (page) => {
    tiny("train", "mlp", "--data", "flowers.csv", "--epochs", "60", "--out", "flowers.tiny");
    await drop(page, "body", "flowers.tiny");
    await showing(page, "#verdict", "Give it a row");
    assert.ok(await page.locator("#pad").isHidden());
    assert.equal(await page.locator("#answer-messages").textContent(), "");

    await page.getByLabel("Your own row").fill("5.5,");
    await button(page, "Ask").click();
    await showing(page, "#verdict", "It says rose");
    await showing(page, "#seen", /colour=red[\d.]+ \*/);
    await drop(page, "body", "flowers.csv");
    await showing(page, "#sample-name", "flowers.csv: 1 of 60");
    await button(chosenCard(page), "Keep learning in integers…").click();
    await button(chosenCard(page), "Start").click();
    await says(cards(page).nth(2), "Finished");
    await assertSameFile(page, cards(page).nth(2));
  }));

test("ONNX and TensorFlow Lite files answer as in the command, and their numbers can be followed", () =>
  inLab(async (page) => {
    tiny("train", "lenet", "--epochs", "1", "--out", "digits.tiny");
    tiny("quantize", "digits.tiny", "--out", "frozen.tiny");
    tiny(
      "train",
      "mlp",
      "--data",
      cells,
      "--arithmetic",
      "float",
      "--epochs",
      "9",
      "--out",
      "cells.tiny",
    );
    for (const [from, to, sample] of [
      ["frozen.tiny", "digits.tflite", seven],
      ["frozen.tiny", "digits.onnx", seven],
      ["cells.tiny", "cells.onnx", cells],
    ]) {
      tiny("convert", from, to);
      await drop(page, "#asking", sample, to);
      await showing(page, "#chosen-name", to);
      const [{ label, probabilities }] = tiny("predict", to, sample);
      await showing(page, "#sample-name", sample.split("/").pop());
      await showing(page, "#verdict", `It says ${label}`);
      await showing(page, "#output", `${(100 * Math.max(...probabilities)).toFixed(1)}%`);
      await button(page, "Follow this answer").press("Enter"); // a click could miss, as the page scrolls
      await showing(page, "#follow-messages", `explore ${to.split(".")[0]}.tiny`);
      await page.frameLocator("iframe").locator("#network canvas").first().waitFor();
    }
    await button(chosenCard(page), "Make C").press("Enter"); // a float model takes its ranges from the table
    await chosenCard(page).getByRole("link", { name: "cells.c" }).waitFor();

    await open(
      page,
      "model",
      "cut.onnx",
      readFileSync(join(folder, "cells.onnx")).subarray(0, 999),
    );
    await says(chosenCard(page), /cut\.onnx: /);
  }));

const shared = process.env.TINY_TEST_DATA;
test("a colour model waits for its pixel range, and then answers", { skip: !shared }, () =>
  inLab(async (page) => {
    const [model, photo] = [
      join(shared, "tflite/resnet8-float.tflite"),
      join(root, "data/pictures/4-photo.jpg"),
    ];
    await drop(page, "body", model, photo);
    await page.locator("#needs-pixels").waitFor();
    await showing(page, "#answer-messages", "which pixel values");
    await page.locator("#import [name=pixels]").selectOption("0..255");
    const [{ label }] = tiny("predict", model, photo, "--pixels", "0..255");
    await showing(page, "#verdict", `It says ${label}`);
  }),
);

test("a network is edited in the page, checked, trained and kept in the link", () =>
  inLab(async (page) => {
    await goTo(page, "form=data:data%2Fcells.csv,epochs:5");
    await page.getByText("Edit the network").click();
    await showing(page, "#network-layers", "fc2");
    const text = await page.locator("#network-text").inputValue();
    await page.locator("#network-text").fill(text.replace('"relu"', '"rellu"'));
    await showing(page, "#network-layers", /rellu.*relu/);
    await page.locator("#network-text").fill(text.replace("128", "7"));
    await showing(page, "#network-layers", / 77 /); // the parameters of 7 units on 10 inputs
    await button(page, "Train").click();
    await says(cards(page).nth(1), "Finished");

    await page.reload();
    const card = cards(page).nth(1);
    await says(card, "Finished");
    await card.getByText("Its command").click();
    writeFileSync(
      join(folder, "network.json"),
      await download(page, card.getByRole("link", { name: "network.json" })),
    );
    await assertSameFile(page, card);
    assert.equal(tiny("summary", "network.tiny").layers[0].parameters, 77);
  }));

test("a wrong field is shown even if it is folded away", () =>
  inLab(async (page) => {
    const epochs = field(page, "Epochs");
    await page.getByText("More settings").click();
    await epochs.fill("0");
    await page.getByText("More settings").click();
    await button(page, "Train").click();
    assert.ok(await epochs.evaluate((input) => input === document.activeElement));
    assert.equal(await cards(page).count(), 1);
  }));

test("on a phone, a second finger draws nothing, and equal probabilities get equal bars", () =>
  inLab(
    async (page) => {
      const touches = await page.context().newCDPSession(page);
      const { x, y, width } = await page.locator("#pad").boundingBox();
      const at = (id, across, down) => ({ id, x: x + across * width, y: y + down * width });
      const send = (type, ...touchPoints) =>
        touches.send("Input.dispatchTouchEvent", { type, touchPoints });
      await send("touchStart", at(1, 0.3, 0.2));
      await send("touchStart", at(1, 0.3, 0.2), at(2, 0.9, 0.5));
      await send("touchMove", at(1, 0.3, 0.8), at(2, 0.9, 0.9));
      await send("touchEnd");
      await showing(page, "#sample-name", "drawing.png");
      await showing(page, "#verdict", "It says 1");
      const rightHalf = (pad) =>
        pad
          .getContext("2d")
          .getImageData(140, 0, 140, 280)
          .data.every((it) => it === 255);
      assert.ok(await page.locator("#pad").evaluate(rightHalf));

      await page.locator("#mistake").selectOption("padding"); // which does no harm to LeNet
      await showing(page, "#verdict", "with the mistake");
      const bars = page.locator("#output tbody tr").nth(1).locator(".share i");
      const [right, mistaken] = await bars.evaluateAll((all) => all.map((bar) => bar.offsetWidth));
      assert.ok(right > 20 && Math.abs(right - mistaken) <= 1, `${right} and ${mistaken}`);
    },
    { viewport: { width: 360, height: 740 }, hasTouch: true },
  ));
