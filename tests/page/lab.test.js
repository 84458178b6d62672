// The lab's runs and answers, held against the command.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { browser, clickDot, folder, root, seven, tiny } from "./browser.js";
import {
  asksBeforeClosing,
  assertSameFile,
  button,
  cards,
  download,
  draw,
  drop,
  field,
  goTo,
  inFirefox,
  inLab,
  lab,
  open,
  run,
  says,
  showing,
} from "./lab_page.js";

test("it is one file of at most 7 MB", () => assert.ok(statSync(lab).size <= 7_000_000));

test("the trained LeNet reads drawings and photos", () =>
  inLab(async (page) => {
    await draw(page, [0.5, 0.2], [0.5, 0.8]);
    await showing(page, "#verdict", "It says 1");
    await button(page, "Clear").click();
    await showing(page, "#verdict", "Draw a digit");
    await draw(page, [0.25, 0.25], [0.75, 0.25], [0.45, 0.85]);
    await showing(page, "#verdict", "It says 7");

    await button(page, "Clear").click();
    await page.locator("#pad").focus();
    for (let i = 0; i < 9; ++i) await page.keyboard.press("Shift+ArrowUp");
    await showing(page, "#verdict", "It says 1");

    const photo = join(root, "data/pictures/4-photo.jpg");
    await drop(page, "body", photo);
    await showing(page, "#verdict", "It says 4");
    writeFileSync(join(folder, "first.tiny"), await download(page, button(cards(page), "Save")));
    const [{ probabilities }] = tiny("predict", "first.tiny", photo);
    const shown = await page.locator("#output .share").nth(4).textContent();
    assert.equal(parseFloat(shown), Number((100 * probabilities[4]).toFixed(1)));
  }));

test("a stroke does not displace the sample that is chosen right after it", () =>
  inLab(async (page) => {
    await page.locator("#pad").evaluate(async (pad) => {
      const next = document.getElementById("next");
      pad.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown", shiftKey: true }));
      next.click();
      await new Promise((resolve) => pad.toBlob(resolve)); // as long as a picture takes to make
      for (let i = 0; i < 9; ++i) next.click();
    });
    await showing(page, "#sample-name", "Test digit: 10 of");
  }));

test("each run writes the file that its command writes", () =>
  inLab(async (page) => {
    for (const settings of [
      "net:lenet",
      "epochs:1,weight-bits:3,activation-bits:4,gradient-bits:5,rounding:nearest,shift:1,seed:7",
      "epochs:1,no-master-weights:on,optimizer:sgd,lr:0.05,batch:50,scaling:standard",
      "epochs:1,arithmetic:float",
      "epochs:1,arithmetic:simulated",
      "epochs:1,net:resnet",
      "epochs:1,net:autoencoder",
      "data:data%2Fcells.csv",
    ]) {
      await assertSameFile(page, await run(page, settings));
    }
    const legend = page.locator("#learning figure", { hasText: "Test accuracy" });
    assert.equal(await legend.locator(".run-key").count(), 7);
  }));

test("a run pauses, takes single steps, and still ends in the same file", () =>
  inLab(async (page) => {
    await page.getByText("More settings").click();
    await field(page, "Epochs").fill("2");
    await button(page, "Step by step").click();
    const card = cards(page).nth(1);
    await says(card, "Paused in epoch 1 of 2, at batch 1");
    const first = await download(page, button(card, "Save"));
    for (let i = 0; i < 2; ++i) await button(card, "One step").click();
    await button(page, "One step for all").click();
    await says(card, "Paused in epoch 1 of 2, at batch 4");
    assert.ok(!first.equals(await download(page, button(card, "Save"))));
    await button(card, "Continue").click();
    await says(card, "Finished after 2 epochs");
    await assertSameFile(page, card);

    const long = await run(page, "epochs:1000", "Running");
    await draw(page, [0.5, 0.2], [0.5, 0.8]);
    await showing(page, "#verdict", "It says 1");
    await button(long, "Pause").click();
    await says(long, "Paused");
    await button(page, "Continue all").click();
    await says(long, "Running");
    await button(long, "Remove").click();
    assert.equal(await cards(page).count(), 2);
    assert.ok(!page.url().includes("1000"));
  }));

test("settings live in the URL, also on a server", async () => {
  const server = createServer((_, response) => response.end(readFileSync(lab)));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  try {
    await page.goto(`http://127.0.0.1:${server.address().port}/#form=epochs:1`);
    await showing(page, "#verdict", "It says");
    await page.getByLabel("Weight bits").selectOption("3");
    await button(page, "Train").click();
    await page.locator("#mistake").selectOption("truncation");
    await says(cards(page).nth(1), "Finished");
    const before = await cards(page).nth(1).innerText();

    await page.reload();
    await says(cards(page).nth(1), "Finished");
    assert.equal(await cards(page).nth(1).innerText(), before);
    assert.equal(await page.locator("#mistake").inputValue(), "truncation");
    const command = "tiny train lenet --weight-bits 3 --epochs 1 --out lenet.tiny";
    assert.equal(await page.locator("#command").textContent(), command);
  } finally {
    await page.close();
    server.close();
  }
});

test("a link waits for its table, whose names stay text", () =>
  inLab(async (page) => {
    const [name, kind] = ["-it's <b>mine.csv", "<img src=x>"];
    const rows = Array.from(
      { length: 60 },
      (_, i) => `${i % 2 ? kind : "b"};${i % 2},${i};${i % 7}`,
    );
    const settings = `data:${encodeURIComponent(`./${name}`)},label-column:kind,epochs:30`;
    const card = await run(page, settings, "Waiting for you to open");
    await open(page, "table", name, `\ufeffkind;<i>size;other\r\n${rows.join("\r\n")}`);
    await says(card, "Finished");
    await assertSameFile(page, card);
    await button(page, "Next sample ▶").click();
    await showing(page, "#verdict", `It says ${kind}`);
    await showing(page, "#seen", "<i>size");
    assert.equal(await page.locator("img").count(), 0);
  }));

test("a table of amounts is predicted, and followed backward to a target", () =>
  inLab(async (page) => {
    const settings = "data:data%2Fcells.csv,task:regress,label-column:area,epochs:20";
    const card = await run(page, settings);
    await says(card, "RMSE");
    await assertSameFile(page, card);
    const [{ outputs }] = tiny("predict", "mlp.tiny", "data/cells.csv");
    await showing(page, "#verdict", `It says ${Number(outputs[0].toPrecision(4))}`);
    await page.locator("#right-values").fill("1001");
    await button(page, "Follow this answer").click();
    await showing(page, "#follow-messages", "--target=1001");
    await page.frameLocator("iframe").locator("canvas").first().waitFor();
  }));

test("a .tiny file opens, and gives the command's C", () =>
  inLab(async (page) => {
    tiny("train", "mlp", "--epochs", "1", "--out", "own.tiny");
    tiny("quantize", "own.tiny", "--out", "own-frozen.tiny");
    for (const [file, stem] of [
      ["own.tiny", "own"],
      ["own-frozen.tiny", "own_frozen"],
    ]) {
      await page.setInputFiles("#open-model-file", join(folder, file));
      const card = cards(page).filter({ has: page.getByLabel(file, { exact: true }) });
      await button(card, "Make C").click();
      tiny("convert", "own-frozen.tiny", `${stem}.c`);
      for (const name of [`${stem}.c`, `${stem}.h`]) {
        const saved = await download(page, card.getByRole("link", { name }));
        assert.ok(saved.equals(readFileSync(join(folder, name))), name);
      }
    }

    const released = join(root, "tests/tiny/files/version2");
    await page.setInputFiles("#open-model-file", join(released, "frozen.json"));
    await showing(page, "#verdict", "Give it a");
    await page.setInputFiles("#open-sample-file", join(released, "samples.csv"));
    await showing(page, "#verdict", "It says");
  }));

test("a model learns in integers, and goes on from its card, to the command's files", () =>
  inLab(async (page) => {
    const first = await run(page, "arithmetic:integer,epochs:1");
    await assertSameFile(page, first);
    await button(first, "Keep learning in integers…").click();
    await field(first, "Epochs").fill("1");
    await first.getByLabel("Layers held fixed").fill("conv1,conv2");
    assert.ok(!(await asksBeforeClosing(page)));
    await button(first, "Start").dblclick();
    const second = cards(page).nth(2);
    await says(second, "Finished");
    assert.match(await second.locator(".command").textContent(), /--fixed conv1,conv2/);
    assert.equal(await cards(page).count(), 3);
    assert.ok(await asksBeforeClosing(page), "a link cannot hold this run");
    await assertSameFile(page, second);
    assert.ok(!(await asksBeforeClosing(page)), "it is saved now");
    await button(second, "Make C").click();
    await second.getByRole("link", { name: "lenet_learned.c" }).waitFor();
  }));

test("a number is followed in the explore page, and watched over a step", () =>
  inLab(async (page) => {
    await page.setInputFiles("#open-sample-file", seven);
    await button(page, "Step by step").click();
    await says(cards(page).nth(1), "at batch 1");
    await page.locator("#right-class").selectOption("7");
    await button(page, "Follow this answer").click();
    const frame = page.frameLocator("iframe");
    await clickDot(frame.getByRole("img", { name: "input: the sample" }), 13, 14);
    const inFrame = (read) => frame.locator("html").evaluate(read);
    const [place, data] = [() => location.hash, () => document.getElementById("data").textContent];
    await frame.locator("html").evaluate(async () => {
      while (!location.hash.includes("layer=input")) await new Promise(requestAnimationFrame);
    });
    const before = [await inFrame(place), await inFrame(data)];

    const old = await page.locator("iframe").elementHandle();
    await button(cards(page).nth(1), "One step").press("Enter");
    await old.waitForElementState("hidden");
    await frame.locator("#network canvas").first().waitFor();
    assert.equal(await inFrame(place), before[0]);
    assert.notEqual(await inFrame(data), before[1]);
  }));

test("bad files, bad links and a diverging run get a message, and lose no run", () =>
  inLab(async (page) => {
    const good = await run(page, "net:mlp,epochs:1");
    const model = await download(page, button(good, "Save"));
    await open(page, "model", "cut.tiny", model.subarray(0, 1000));
    await showing(page, "#alert", /cut\.tiny: .*(cut short|damaged)/);
    await open(page, "sample", "photo.png", "no picture");
    await showing(page, "#answer-messages", "photo.png: expected a");
    await goTo(page, "run=out:x");
    await showing(page, "#alert", "does not know: out:x");
    await goTo(page, "run=seed:%E0");
    await showing(page, "#alert", "link");
    await button(page, "Close").click();
    await run(page, "epochs:0", "--epochs: ");
    await run(page, "optimizer:sgd,lr:1e30", "training diverged in epoch 1");

    await open(page, "table", "open.csv", 'a,b\n1,x\n2,"y\n3,x\n');
    await showing(page, "#command", "open.csv");
    await button(page, "Train").click();
    await says(cards(page).last(), /open\.csv: .*quote/);
    await showing(page, "#chosen-status", "quote");
    execFileSync("python3", ["-m", "zipfile", "-c", "sheet.xlsx", "open.csv"], { cwd: folder });
    await drop(page, "body", "sheet.xlsx"); // a spreadsheet is a zip archive
    await showing(page, "#command", "sheet.xlsx");
    await button(page, "Train").click();
    await says(cards(page).last(), /sheet\.xlsx: .*CSV/);

    await good.getByRole("radio").check();
    await button(page, "Next sample ▶").click();
    await showing(page, "#verdict", "It says");
    await assertSameFile(page, good);
  }));

test("it fits a phone, and takes a finger", () =>
  inLab(
    async (page) => {
      await page.locator("#pad").tap();
      await showing(page, "#sample-name", "drawing.png");
      await run(page, "epochs:1,weight-bits:3,activation-bits:4,no-master-weights:on");
      await page.locator("#mistake").selectOption("accumulator");
      await page.locator("#layer-damage").waitFor();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    },
    { viewport: { width: 360, height: 740 }, hasTouch: true },
  ));

test("Firefox trains to the command's score, follows a number, and opens another tool's model", () =>
  inFirefox("run=epochs:1", async (page, shows) => {
    await shows("Finished");
    const [{ loss, test_accuracy }] = tiny(
      "train",
      "lenet",
      "--epochs",
      "1",
      "--out",
      "fox.tiny",
    ).epochs;
    await shows(`${(100 * test_accuracy).toFixed(2)}% on`);
    await shows(`${loss.toPrecision(4)} in epoch 1`);
    await page.click("#follow");
    await page.waitForFunction(() =>
      document.querySelector("iframe")?.contentDocument?.body?.innerText.includes("✓"),
    );

    tiny("convert", "fox.tiny", "fox.onnx");
    await (await page.$("#open-model-file")).uploadFile(join(folder, "fox.onnx"));
    await shows("Opened, for an input of 1x28x28");
    await (await page.$("#open-sample-file")).uploadFile(seven);
    await shows("7.png");
    await shows("It says 7");
  }));
