// How the page of tiny explore is used: by mouse, keys and touch, through its URL, and at any size.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { clickDot, folder, seven, tiny, visit } from "./browser.js";

const phone = { viewport: { width: 360, height: 740 }, hasTouch: true };
const laptop = { viewport: { width: 1024, height: 680 } };
const projector = { viewport: { width: 1920, height: 1080 } };
const conv2 = "lenet.html#layer=conv2&at=1,3,4";

const shows = (page, id, hasText) => page.locator(id, { hasText }).waitFor();

tiny("train", "lenet", "--limit", "256", "--epochs", "1", "--out", "lenet.tiny");
tiny("explore", "lenet.tiny", seven, "--out", "lenet.html");

test("play builds the sum up, and slide moves the kernel", () =>
  visit("lenet.html", async (page) => {
    await page.keyboard.press(" ");
    await shows(page, "#progress", /term [2-9]/);
    const before = await page.textContent("#title");
    await page.click("#slide");
    await page.locator("#title", { hasNotText: before }).waitFor();
  }));

test("a slow click during an animation is not lost", async () => {
  for (const [animation, target, title] of [
    ["#play", "#source", /^maxpool1.*row 7, column 7/],
    ["#slide", "#result", /^conv2.*row 5, column 5/],
  ]) {
    await visit(conv2, async (page) => {
      const { x, y, width, height } = await page.locator(`${target} .picture`).boundingBox();
      await page.click(animation);
      await page.mouse.click(x + 0.53 * width, y + 0.53 * height, { delay: 500 });
      assert.match(await page.textContent("#title"), title);
    });
  }
});

test("a click on a cell of a table goes to its term", () =>
  visit(`${conv2}&step=1`, async (page) => {
    await page.locator(".codes").last().locator("td").nth(7).click();
    assert.equal(await page.textContent("#progress"), "term 8 of 150");
    await page.click("#follow-weight");
    assert.match(
      await page.textContent("#title"),
      /gradient at filter 1, channel 0, row 1, column 2/,
    );

    await page.click("#follow");
    assert.match(await page.textContent("#title"), /^maxpool1/);
    await page.locator(".codes td").nth(2).click();
    assert.equal(await page.textContent("#progress"), "value 3 of 4");
  }));

test("the URL holds the view, and both Back buttons return to the one before", () =>
  visit(`${conv2}&step=13`, async (page) => {
    assert.ok(await page.isDisabled("#return"));
    await page.keyboard.press("p");
    await page.keyboard.press("g");
    await page.keyboard.press("s");
    await page.waitForURL(/#layer=maxpool1&pass=input-grad&at=\d+,\d+,\d+&step=1$/);
    const title = await page.textContent("#title");
    await page.reload();
    assert.equal(await page.textContent("#title"), title);

    await page.goBack();
    await shows(page, "#title", "maxpool1 Output at channel 0, row 5, column 6");
    await page.click("#return");
    await shows(page, "#progress", "term 13 of 150");
    assert.match(await page.textContent("#title"), /^conv2.*channel 1, row 3, column 4/);
    assert.ok(await page.isDisabled("#return"));
  }));

test("a link to a value that is not there gets a message", async () => {
  for (const fragment of ["layer=no", "layer=conv2&at=1,3,10", "layer=input&pass=weight-grad"]) {
    await visit(`lenet.html#${fragment}`, async (page) => {
      assert.match(await page.innerText("#notice"), /does not have/);
      assert.match(await page.textContent("#title"), /^conv1/);
    });
  }
});

test("in a frame, Back works without the history of the page around it", async () => {
  writeFileSync(join(folder, "around.html"), "<!doctype html><link rel=icon href=data:,>");
  await visit("around.html", async (page) => {
    page.removeAllListeners("request"); // the frame's own blob: is one
    const before = await page.evaluate(
      (text) => {
        const src = URL.createObjectURL(new Blob([text], { type: "text/html" }));
        const frame = {
          src: `${src}#layer=fc1&at=5`,
          width: 1000,
          height: 680,
          style: "border: 0",
        };
        document.body.append(Object.assign(document.createElement("iframe"), frame));
        return history.length;
      },
      readFileSync(join(folder, "lenet.html"), "utf8"),
    );
    const frame = page.frameLocator("iframe");
    await clickDot(frame.getByRole("img", { name: "input: the sample" }), 3, 4);
    await shows(frame, "#title", /^input.*row 4, column 3/);
    await frame.locator("#return").click();
    await shows(frame, "#title", /^fc1.*channel 5/);
    assert.equal(await page.evaluate(() => history.length), before);
  });
});

test("any value can be reached by touch, with controls large enough for it", () =>
  visit(
    "lenet.html",
    async (page) => {
      await page.getByRole("img", { name: "input: the sample" }).tap();
      assert.ok((await page.locator("#title").boundingBox()).y <= 740 / 2, "the story is in view");
      assert.ok((await page.locator("#next").boundingBox()).height >= 38);
      await page.selectOption("#sheet", "conv2");
      for (const [side, index] of Object.entries({ channel: "15", row: "9", column: "0" })) {
        await page.getByRole("spinbutton", { name: side }).fill(index);
        await page.keyboard.press("Enter");
      }
      assert.match(await page.textContent("#title"), /^conv2.*channel 15, row 9, column 0/);
      await page.fill("#axis2", "10");
      await page.keyboard.press("Enter");
      assert.match(await page.innerText("#notice"), /0 to 9/);
      assert.equal(await page.inputValue("#axis2"), "9");
    },
    phone,
  ));

test("following a value brings the new layer's title into view", async () => {
  for (const device of [phone, { viewport: { width: 1024, height: 400 } }]) {
    const follow = async (page) => {
      await page.locator("#follow").evaluate((it) => it.scrollIntoView({ block: "center" }));
      await page.click("#follow");
      await shows(page, "#title", "maxpool1");
      const [title, buttons] = await Promise.all(
        ["#title", "#buttons"].map((id) => page.locator(id).boundingBox()),
      );
      assert.ok(title.y >= buttons.y + buttons.height && title.y < 300, `${title.y}`);
    };
    await visit(conv2, follow, device);
  }
});

test("the name of a column does not break within a word", async () => {
  const names = ["flipper_length_mm", "temperature", "concentration_of_dissolved_oxygen"];
  const rows = Array.from(
    { length: 30 },
    (_, n) => `${names.map((_name, i) => 1e3 * Math.sin(n * n + i))},${"ab"[n % 2]}\n`,
  );
  writeFileSync(join(folder, "named.csv"), `${names},label\n${rows.join("")}`);
  tiny("train", "mlp", "--data", "named.csv", "--epochs", "1", "--out", "named.tiny");
  tiny("explore", "named.tiny", "named.csv", "--out", "named.html");
  const brokenWords = (all) =>
    all.flatMap((name) =>
      [...name.childNodes].flatMap((text) =>
        [...(text.data ?? "").matchAll(/[a-z]+/g)].flatMap(({ 0: word, index }) => {
          const range = new Range();
          range.setStart(text, index);
          range.setEnd(text, index + word.length);
          return range.getClientRects().length > 1 ? [word] : [];
        }),
      ),
    );
  for (const device of [phone, laptop]) {
    const look = async (page) => {
      assert.deepEqual(await page.locator("bdi").evaluateAll(brokenWords), []);
      const isWide = (box) => box.scrollWidth > box.clientWidth;
      for (const id of ["html", "#layers", "main"])
        assert.ok(!(await page.locator(id).evaluate(isWide)), id);
    };
    await visit("named.html#layer=input&at=0", look, device); // the chosen name is bold, and so wider
    await visit("named.html#layer=fc1", look, device);
  }
});

test("nothing is cut off on a phone, a laptop or a projector", async () => {
  for (const device of [phone, laptop, projector]) {
    await visit(
      conv2,
      async (page) => {
        if (device !== phone) {
          const { y, height } = await page.locator("#check").boundingBox();
          assert.ok(y + height <= device.viewport.height, "a whole sum is in view");
        }
        const cutOff = await page.evaluate(() => {
          const press = (key) =>
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
          const found = [];
          for (let pass = 0; pass < 2; ++pass, press("g")) {
            for (let i = 0; i < 12; ++i) press("PageUp");
            for (let i = 0; i < 12; ++i, press("PageDown")) {
              for (const box of document.querySelectorAll("html, main, #layers, #codes, td")) {
                if (box.scrollWidth <= box.clientWidth + 1) continue;
                found.push(`${box.tagName} in ${document.getElementById("title").textContent}`);
              }
            }
          }
          return found;
        });
        assert.deepEqual(cutOff, []);
      },
      device,
    );
  }
});

test("pictures follow the colour scheme, and negative values have a sign besides their colour", () =>
  visit("lenet.html", async (page) => {
    const sample = page.getByRole("img", { name: "input: the sample" }).locator("canvas");
    const corner = () =>
      sample.evaluate((it) => it.getContext("2d").getImageData(0, 0, 1, 1).data[0]);
    assert.ok((await corner()) > 200);
    const old = await sample.elementHandle();
    await page.emulateMedia({ colorScheme: "dark" });
    await old.waitForElementState("hidden");
    assert.ok((await corner()) < 60);

    const { terms } = tiny("step", "lenet.tiny", seven, "--at", "0,9,9");
    const weights = page.getByRole("img", { name: "conv1 + relu1: weights" }).locator("canvas");
    const signs = await weights.evaluate((canvas) => {
      const dot = canvas.height / 5;
      const { data, width } = canvas.getContext("2d").getImageData(0, 0, 5 * dot, 5 * dot);
      const red = (x, y) => data[4 * (Math.floor(y * dot) * width + Math.floor(x * dot))];
      return Array.from({ length: 25 }, (_, i) => {
        const [x, y] = [i % 5, Math.floor(i / 5)];
        return red(x + 0.5, y + 0.5) !== red(x + 0.5, y + 0.1);
      });
    });
    terms.forEach(({ weight }, i) => {
      if (Math.abs(weight) > 10) assert.equal(signs[i], weight < 0, `weight ${i}`);
    });
  }));
