// Part 3 of the lab. Its sums are computed again here, from the codes that `tiny step` prints.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { harmVerdict, whyHarmless } from "../../tiny/lab/page/harm.js";
import { folder, seven, tiny } from "./browser.js";
import { writePhoto } from "./fake_devices.js";
import {
  button,
  cards,
  chosenCard,
  download,
  drop,
  goTo,
  inLab,
  open,
  rowsOf,
  run,
  says,
  showing,
} from "./lab_page.js";

const [cells, digits] = ["data/cells.csv", "data/sample/test-images-idx3-ubyte.gz"];
const numbersIn = (text) =>
  text
    .replace(/(\d),(\d{3})/g, "$1$2")
    .match(/-?\d+(\.\d+)?/g)
    .map(Number);
const offers = (page) => page.locator("#mistakes button:visible").allTextContents();
const wrapped = (sum) => Number(BigInt.asIntN(16, BigInt(sum)));

/** Chooses a mistake, and gives the summary once it has been measured. */
async function make(page, mistake) {
  await page.locator("#mistake").selectOption(mistake);
  await page.locator("#damage[aria-busy=false] #harm :is(b, .problem)").first().waitFor();
  return (await page.locator("#harm p").allTextContents()).join(" ");
}

/** Saves the chosen model, and freezes it as frozen.tiny. */
async function freezeChosen(page) {
  writeFileSync(join(folder, "own.tiny"), await download(page, button(chosenCard(page), "Save")));
  tiny("quantize", "own.tiny", "--out", "frozen.tiny");
}

/** Checks every term and step of the sum that is shown. `sampleWords` names the sample for `step`. */
async function assertSum(page, mistake, model, sampleWords) {
  const place = await page.locator("#wrong-place").textContent();
  const [, layer, where, sample] = place.match(/of (\S+) at (.*), for \D*(\d*)/);
  const at = numbersIn(where).join();
  const trace = tiny("step", model, ...sampleWords(sample - 1), "--layer", layer, "--at", at);

  let [right, wrong] = [0, 0];
  const rows = trace.terms.map(({ input, weight, padding }, i) => {
    const [zero, factor] = [trace.input.zero_point, weight - trace.weight.zero_point];
    const misread = padding && mistake === "padding";
    right += (input - zero) * factor;
    wrong += ((misread ? 0 : input) - zero) * factor;
    if (mistake === "accumulator") wrong = wrapped(wrong);
    const products = `${input - zero} × ${factor}${misread ? `\n${-zero} × ${factor}` : ""}`;
    return [`${i + 1}`, products, `${right}`, `${wrong}`];
  });
  if (mistake !== "truncation") {
    const few = (await rowsOf(page, "#wrong-terms tbody")).filter(([term]) => term !== "⋮");
    assert.deepEqual(
      few,
      few.map(([term]) => rows[term - 1]),
    );
    assert.ok(few.length <= 7 && few.at(-1)[0] === `${rows.length}`);
    await page.getByRole("button", { name: "Show all" }).click();
    assert.deepEqual(await rowsOf(page, "#wrong-terms tbody"), rows);
  }

  const { zero_point, min_code, max_code } = trace.output;
  const codeOf = (sum, half) => {
    const product = BigInt(sum + trace.bias) * BigInt(trace.multiplier);
    const steps = Number((product + (half << BigInt(trace.shift - 1))) >> BigInt(trace.shift));
    return Math.max(min_code, Math.min(zero_point + steps, max_code));
  };
  const codes = [codeOf(right, 1n), codeOf(wrong, mistake === "truncation" ? 0n : 1n)];
  const steps = (await rowsOf(page, "#wrong-steps tbody")).map((row) => row.slice(1).map(Number));
  assert.deepEqual([steps[0], steps[4]], [[right, wrong], codes]);
  assert.equal(codes[0], trace.tuned.code);
  assert.notEqual(codes[1], codes[0]);
}

const testDigit = (index) => [digits, "--index", `${index}`];

test("each classic mistake shows its damage, its reason and one wrong sum", () =>
  inLab(async (page) => {
    await freezeChosen(page);
    const narrow = await make(page, "accumulator");
    const [, right, mistaken] = numbersIn(narrow);
    assert.equal(right, Number((100 * tiny("eval", "frozen.tiny").accuracy).toFixed(2)));
    assert.ok(mistaken < 50);
    assert.match(narrow, /^The harm is real/);
    await showing(page, "#mistakes p:visible", "A larger sum overflows");
    await showing(page, "#verdict", "with the mistake");
    await assertSum(page, "accumulator", "frozen.tiny", testDigit);

    const truncated = await make(page, "truncation");
    assert.match(
      truncated,
      /^(This is only noise|This loss may be only noise|The score does not show)/,
    );
    const [samples, before, after, lost, won, chance] = numbersIn(truncated);
    assert.equal(Math.round((samples * (after - before)) / 100), won - lost);
    // McNemar's exact test, from a row of Pascal's triangle.
    let row = [1];
    for (let i = 0; i < lost + won; ++i)
      row = [...row, 0].map((x, k) => (x + (row[k - 1] ?? 0)) / 2);
    const asFar = row.filter((_, k) => Math.abs(2 * k - lost - won) >= Math.abs(won - lost));
    if (lost !== won) assert.ok(Math.abs(chance - 100 * asFar.reduce((a, b) => a + b)) < 0.06);
    await assertSum(page, "truncation", "frozen.tiny", testDigit);
    // Truncation rounds half of the sums wrongly, and makes a code one too low or leaves it alone.
    const [[, hit, changed, error]] = await rowsOf(page, "#layer-damage tbody");
    assert.ok(Math.abs(parseFloat(hit) - 50) < 25);
    assert.ok(parseFloat(changed) > 10 && Math.abs(+error + parseFloat(changed) / 100) < 0.01);

    await run(page, "epochs:1");
    assert.match(await make(page, "padding"), /^No harm done.*has the zero point 0/);
    await button(page, "Train on standardized pixels").click();
    await says(chosenCard(page), "--epochs 1 --scaling standard");
    await says(chosenCard(page), "Finished");
    await make(page, "padding");
    await freezeChosen(page);
    await assertSum(page, "padding", "frozen.tiny", testDigit);
    assert.deepEqual(await offers(page), ["Train without master weights"]);
  }));

test("a mistake is never called a gain, and no harm has a true reason", () => {
  const headline = (error, rise, chance) => harmVerdict({ error, rise, chance })[0];
  assert.equal(headline(1000, -2, 0.5), "This is only noise, and no gain.");
  assert.equal(headline(1000, -20, 0.01), "This is luck, and no gain.");
  assert.equal(headline(1000, 2, 0.5), "This loss may be only noise.");
  assert.equal(headline(1000, 20, 0.01), "The harm is real.");
  assert.equal(headline(1000, 10, 0.01), "The harm is real, but small.");
  assert.equal(headline(3, 3, 0.25), "The loss is large, but it comes from few samples.");
  assert.match(whyHarmless([{ hit: 1 }], "accumulator"), /does happen/);
  assert.match(whyHarmless([{ hit: 0, pads: true, zero_point: 3 }], "padding"), /add nothing/);
});

test("the result belongs to the chosen card as it is now, and is measured once", () =>
  inLab(async (page) => {
    await page.evaluate(() => {
      const { postMessage } = Worker.prototype;
      window.measured = 0;
      Worker.prototype.postMessage = function (message) {
        window.measured += message.values[0]?.[0]?.[0] === "damage";
        postMessage.call(this, message);
      };
    });
    const measured = () => page.evaluate(() => window.measured);
    const table = "data:data%2Fcells.csv";
    const wide = await run(page, `${table},epochs:3`);
    const first = await make(page, "accumulator");
    const [, onCard] = (await wide.locator(".score").textContent()).match(/on (.*)/);
    assert.ok(first.includes(`On ${onCard}`), first);
    assert.match(await make(page, "padding"), /No convolution of this model has padding/);
    assert.deepEqual(await offers(page), ["Train without master weights"]);
    assert.equal(await make(page, "accumulator"), first);
    await button(page, "Next sample ▶").click();
    await showing(page, "#sample-name", "2 of");
    assert.equal(await measured(), 2);

    const endless = await run(
      page,
      `${table},epochs:1000000,weight-bits:2,activation-bits:4`,
      "Running",
    );
    await page.locator("#mistake").selectOption("accumulator");
    await showing(page, "#harm", "still changing");
    assert.equal(await page.locator("#damage table").count(), 0);
    assert.equal(await measured(), 2);
    await button(page, "Pause the run").click();
    await showing(page, "#harm", /No harm done.*Every finished sum fits/);
    await button(endless, "Remove").click();
    assert.equal(await make(page, "accumulator"), first);

    await page.getByLabel("Weight bits").selectOption("3"); // the form is not the card
    await button(page, "Train without master weights").click();
    await says(chosenCard(page), `mlp --data ${cells} --epochs 3 --no-master-weights`);
    await says(chosenCard(page), "Finished");
    await page.locator("#has-no-masters").waitFor();
    assert.ok(await page.locator("#drop-master-weights").isHidden());

    await run(page, `${table},arithmetic:integer,epochs:1`);
    assert.match(await make(page, "truncation"), /has accuracy/);
    assert.deepEqual(await offers(page), []);
    await goTo(page, "run=data:later.csv&mistake=truncation");
    await showing(page, "#harm", "Waiting for you to open later.csv");
    assert.deepEqual(await offers(page), []);
  }));

test("amounts, reconstructions and texts get the paired test too", () =>
  inLab(async (page) => {
    await run(page, "data:data%2Fcells.csv,task:regress,label-column:area,epochs:20");
    await freezeChosen(page);
    const { rmse } = tiny("eval", "frozen.tiny", "--data", cells).held_out;
    const amounts = await make(page, "accumulator");
    assert.match(amounts, /^The harm is real/);
    assert.equal(numbersIn(amounts)[1], Number(rmse.toPrecision(4)));
    await run(page, "data:data%2Fcells.csv,net:autoencoder,epochs:10");
    // A few rows overflow here, and their errors are huge. That must not be called noise.
    const rebuilt = await make(page, "accumulator");
    assert.match(rebuilt, /^(The harm is real|The loss is large).*has mse/);
    const [, right, mistaken, worse, better, chance] = numbersIn(rebuilt);
    assert.ok(mistaken > 2 * right && worse > better);
    // Two of all choices of signs are at least as extreme as the real one: itself and its opposite.
    assert.ok(chance > 0.8 * 100 * 2 ** (1 - worse - better) && chance < 50);

    const story = Array.from({ length: 200 }, (_, i) => `${i * 37} cats saw a dog.\n`).join("");
    writeFileSync(join(folder, "story.txt"), story);
    const gpt = ["examples/small_gpt.json", "--data", "story.txt", "--steps", "20"];
    tiny("train", ...gpt, "--batch", "8", "--lr", "0.005", "--out", "cats.tiny");
    tiny("quantize", "cats.tiny", "--out", "frozen.tiny");
    await page.setInputFiles("#open-model-file", join(folder, "frozen.tiny"));
    await showing(page, "#harm", "needs a text");
    await page.setInputFiles("#open-scored-text-file", join(folder, "story.txt"));
    const { loss } = tiny("eval", "frozen.tiny", "--data", "story.txt");
    const text = await make(page, "accumulator");
    assert.match(text, /^The harm is real.*test passages/);
    assert.equal(numbersIn(text)[1], Number(loss.toFixed(4)));
    const steps = await rowsOf(page, "#wrong-steps tbody");
    assert.deepEqual((await rowsOf(page, "#wrong-terms tbody")).at(-1).slice(2), steps[0].slice(1));
  }));

test("the pictures of a take count as one in the test", () =>
  inLab(async (page) => {
    await page.check("[name=kind][value=camera]");
    for (const [name, scene] of Object.entries({
      nothing: "wall",
      hand: "upright",
      cup: "level",
    })) {
      const files = ["1-01", "1-02", "2-01", "2-02", "3-01", "3-02", "4-01", "4-02"];
      const photos = files.map((file) => writePhoto(`take000${file}.bmp`, scene));
      const group = page.getByRole("group", { name, exact: true });
      await group.locator("[type=file]").setInputFiles(photos);
      await says(group, "4 takes");
    }
    await page.locator("#net").selectOption("lenet");
    await page.getByText("More settings").click();
    await page.locator("[name=steps]:visible").fill("60");
    await button(page, "Train").click();
    await says(cards(page).last(), "Finished");
    const summary = await make(page, "accumulator");
    assert.match(summary, /^The loss is large, but it comes from few samples.*test takes? worse/);
    const [samples, right, mistaken, worse, better] = numbersIn(summary);
    assert.equal(samples, 6);
    assert.ok(worse + better < Math.round((samples * (right - mistaken)) / 100), summary);
  }));

test("an opened model shows its sums on one sample, or says what it needs", () =>
  inLab(
    async (page) => {
      const layers = [{ kind: "fc", units: 12 }, { kind: "relu" }, { kind: "fc", units: 10 }];
      const name = "<i>first_layer_with_a_very_long_name_in_one_word";
      layers[0].name = name;
      writeFileSync(join(folder, "net.json"), JSON.stringify({ input: [1, 28, 28], layers }));
      tiny("train", "net.json", "--epochs", "1", "--prepare", "resize", "--out", "small.tiny");
      tiny("quantize", "small.tiny", "--out", "plain.tiny");
      await drop(page, "body", "plain.tiny");
      await page.locator("#mistake").selectOption("accumulator");
      await showing(page, "#harm", "no samples yet");
      await drop(page, "#asking", seven);
      assert.match(await make(page, "accumulator"), /7\.png alone, so there is no score/);
      await assertSum(page, "accumulator", "plain.tiny", () => [seven]);
      const sums = Array.from({ length: 12 }, (_, unit) => {
        const trace = tiny("step", "plain.tiny", seven, "--layer", name, "--at", `${unit}`);
        return trace.terms.at(-1).sum;
      });
      const [[, hit, , largest]] = await rowsOf(page, "#layer-damage tbody");
      const overflows = sums.filter((sum) => sum !== wrapped(sum)).length;
      assert.deepEqual(numbersIn(hit), [
        Number(((100 * overflows) / 12).toPrecision(3)),
        overflows,
      ]);
      assert.equal(Number(largest), Math.max(...sums.map(Math.abs)));
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
      assert.deepEqual(await offers(page), []);

      tiny("train", "mlp", "--data", cells, "--epochs", "3", "--out", "cells.tiny");
      tiny("convert", "cells.tiny", "cells.onnx");
      await drop(page, "body", "cells.onnx");
      await showing(page, "#harm", "no ranges yet");
      await open(page, "sample", "rows.csv", readFileSync(join(folder, cells)));
      assert.match(await make(page, "accumulator"), /has accuracy/);
      await page.locator("#new-ranges").waitFor();
    },
    { viewport: { width: 360, height: 740 } },
  ));
