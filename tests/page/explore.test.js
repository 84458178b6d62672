// What the page of tiny explore says, in headless Chromium.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { clickDot, folder, printed, root, seven, tiny, visit } from "./browser.js";

/** Opens the first, the last and some other values of every sheet of both passes. */
function openEverywhere(page) {
  return page.evaluate(() => {
    const press = (key) =>
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    const seen = { agreed: 0, wrong: [] };
    const look = () => {
      const text = document.querySelector("main").textContent;
      if (/✗|NaN|undefined|null/.test(text)) seen.wrong.push(text);
      seen.agreed += !document.getElementById("check").hidden;
    };
    for (let pass = 0; pass < 2; ++pass, press("g")) {
      for (const row of document.querySelectorAll("#network tbody tr")) look(row.click());
      for (const picture of document.querySelectorAll("#network [role=img]")) {
        for (const [across, down] of [
          [0.001, 0.001],
          [0.999, 0.999],
          [0.3, 0.6],
          [0.8, 0.4],
        ]) {
          const { left, top, width, height } = picture.getBoundingClientRect();
          const [clientX, clientY] = [left + across * width, top + down * height];
          look(picture.dispatchEvent(new PointerEvent("click", { clientX, clientY })));
        }
      }
    }
    return seen;
  });
}

/** The rows of a table, each as the texts of its cells. */
const cellsOf = (table, cells = "th, td") =>
  table
    .locator("tr")
    .evaluateAll(
      (rows, kinds) =>
        rows.map((row) => [...row.querySelectorAll(kinds)].map((it) => it.textContent)),
      cells,
    );

/**
 * Checks that the page and tiny step have the same terms and the same sentences, for the first and
 * the most interesting result of every pass of every layer. Returns the names of the steps.
 * A --label is chosen in the page, which is made for the label 0.
 */
async function compareWithStep(model, sample, ...options) {
  const label = options[0] === "--label" ? `&label=${options[1]}` : "";
  tiny(
    "explore",
    model,
    sample,
    "--out",
    "compared.html",
    ...(label ? ["--label", "0", ...options.slice(2)] : options),
  );
  const names = new Set();
  await visit("compared.html", async (page) => {
    const { stages, aims } = JSON.parse(await page.textContent("#data"));
    const words = { forward: "forward", input: "input-grad", weight: "weight-grad" };
    for (const [i, { name, passes }] of stages.entries()) {
      for (const pass of Object.keys({ ...passes, ...aims[0].passes[i] }).map((it) => words[it])) {
        for (const place of [["--at", pass === "weight-grad" ? "0,0,0,0" : "0,0,0"], []]) {
          const choice = ["--layer", name, "--pass", pass, ...place, ...options];
          const parts = printed("step", model, sample, ...choice)
            .replace(/^The input is .*\n/, "")
            .trim()
            .split("\n\n");
          const view = `layer=${name}&pass=${pass}${label}&at=${parts[0].split(" ").at(-1)}`;
          const shown = await page.evaluate(readStory, view);
          const lines = parts.at(-1).split("\n");
          const isCheck = (line) => line.startsWith("check");
          assert.deepEqual(
            shown.lines,
            lines.filter((line) => !isCheck(line)),
            view,
          );
          const check = lines.find(isCheck)?.slice(12);
          assert.equal(shown.check, check && `✓ Check: ${check}.`, view);
          const [heading, ...rows] = parts.at(-2).split("\n");
          const tables = parts.slice(-1 - 2 * shown.tables.length, -1);
          const plain = (text) => text.replace(/ +/g, " ").replace(/^ /gm, "");
          assert.deepEqual(shown.tables.flat().map(plain), tables.map(plain), view);
          if (tables.length === 0) assert.equal(shown.totals.length, rows.length, view);
          if (heading.startsWith("read")) {
            const gradients = rows.filter((row) => row.startsWith("gradient"));
            assert.equal(shown.shares.length, gradients.length, view);
            gradients.forEach((row, k) => {
              const numbers = row.split(/ +/).slice(2).map(Number);
              assert.equal(shown.shares[k].length, numbers.length, view);
              const isNear = (it, j) => Math.abs(it - numbers[j]) <= 1e-3 * Math.abs(it);
              assert.ok(shown.shares[k].every(isNear), `${view}: ${row}`);
            });
          }
          if (heading.startsWith("term")) {
            const totals = rows.map((row) => `sum so far = ${row.split(" ").at(-1)}`);
            assert.deepEqual(shown.totals, totals, view);
          }
          for (const line of lines) names.add(line.slice(0, 12).trim());
        }
      }
    }
  });
  return names;
}

/** Runs in the page: opens a view, and steps through it. */
function readStory(view) {
  const byId = (id) => document.getElementById(id);
  location.hash = view;
  byId("start").click();
  const [totals, shares] = [[], []];
  for (; /\d/.test(byId("progress").textContent); byId("next").click()) {
    totals.push(byId("total")?.textContent);
    const [place, ...cells] = document.querySelector(".shares .now")?.cells ?? [];
    if (place && !place.matches(".listed")) shares.push(cells.map((it) => +it.textContent));
  }
  byId("end").click();
  const lines = [...byId("ending").rows].flatMap(({ cells: [name, text] }) =>
    text.textContent.split("\n").map((line, i) => (i ? "" : name.textContent).padEnd(12) + line),
  );
  const tables = [...byId("tables").children].map(({ children: [title, text, box] }) => [
    `${title.textContent.replace(/^\d\. /, "")}\n${text.textContent}`,
    [...box.querySelectorAll("tr")]
      .map((row) => [...row.cells].map((it) => it.textContent).join(" "))
      .join("\n"),
  ]);
  return {
    totals,
    shares,
    lines,
    tables,
    check: byId("check").hidden ? undefined : byId("check").textContent,
  };
}

/** Trains a network of these layers a little on the digits, and writes NAME.html. */
function exploreDigits(name, layers, ...options) {
  writeFileSync(join(folder, `${name}.json`), JSON.stringify({ input: [1, 28, 28], layers }));
  tiny("train", `${name}.json`, "--limit", "64", "--epochs", "1", "--out", `${name}.tiny`);
  tiny("explore", `${name}.tiny`, seven, "--out", `${name}.html`, ...options);
}

tiny("train", "lenet", "--limit", "512", "--epochs", "2", "--out", "lenet.tiny");
tiny("explore", "lenet.tiny", seven, "--out", "lenet.html");

test("a click and some steps show the numbers of tiny step", () =>
  visit("lenet.html", async (page) => {
    await clickDot(page.getByRole("img", { name: "conv2 + relu2: output" }), 11 + 4, 3);
    assert.match(await page.textContent("#title"), /channel 1, row 3, column 4/);
    const step = tiny("step", "lenet.tiny", seven, "--layer", "conv2", "--at", "1,3,4");
    const ending = await page.textContent("#ending");
    assert.ok(ending.includes(`(${step.accumulator} × ${step.multiplier} + 2^${step.shift - 1})`));
    assert.ok(ending.includes(`code ${step.output.code},`));
    assert.match(await page.innerText("#check"), /✓/);
    assert.match(await page.textContent("#arithmetics"), /float.*simulated.*int8/);
    assert.match(await page.textContent("#spread"), /range 0 to .* clipped/);

    await page.click("#start");
    await page.click("#next");
    for (const key of "nnnnnnnnnnnnb") await page.keyboard.press(key);
    const { input, weight, product, sum } = step.terms[12];
    assert.equal(await page.textContent("#progress"), "term 13 of 150");
    assert.equal(
      await page.textContent("#product"),
      `(${input} - 0) × (${weight} - 0) = ${product}`,
    );
    assert.equal(await page.textContent("#total"), `sum so far = ${sum}`);

    await page.keyboard.press("ArrowRight");
    assert.match(await page.textContent("#title"), /row 3, column 5/);
    await page.keyboard.press("p");
    assert.match(await page.textContent("#title"), /^maxpool1.*channel 0, row 5, column 7/);
  }));

test("a weight's gradient is followed to its update", () =>
  visit("lenet.html", async (page) => {
    await page.click("#backward");
    const step = tiny("step", "lenet.tiny", seven, "--pass", "weight-grad");
    const [o, c, y, x] = step.at;
    const place = `Weight gradient at filter ${o}, channel ${c}, row ${y}, column ${x}`;
    assert.ok((await page.textContent("#title")).endsWith(place));
    assert.equal(await page.textContent("#total"), `sum of all terms = ${step.accumulator}`);
    assert.match(
      await page.textContent("#ending"),
      new RegExp(`(stays|from) ${step.update.code_before}`),
    );
  }));

function makeAwkwardModels() {
  const row = (n) => Array.from({ length: 60 }, (_, i) => Math.sin(7 * i + n).toFixed(3));
  const rows = Array.from({ length: 30 }, (_, n) => `${n % 3},${row(n)}\n`);
  writeFileSync(join(folder, "rows.csv"), rows.join(""));
  writeFileSync(join(folder, "row.csv"), `${row(0.5)}\n`);
  const network = join(root, "tests/tiny/explain/awkward.json");
  tiny("train", network, "--data", "rows.csv", "--weights", "per-tensor", "--out", "awkward.tiny");
  tiny("quantize", "awkward.tiny", "--out", "frozen.tiny");
}
makeAwkwardModels();

test("the page's sums are the kernels', for every kind of layer", async () => {
  for (const [model, least] of [
    ["awkward", 90],
    ["frozen", 45],
  ]) {
    tiny("explore", `${model}.tiny`, "row.csv", "--out", `${model}.html`);
    await visit(`${model}.html`, async (page) => {
      const { agreed, wrong } = await openEverywhere(page);
      assert.deepEqual(wrong, []);
      assert.ok(agreed >= least, `${agreed} sums were checked`);
      assert.equal(await page.isDisabled("#backward"), model === "frozen");
    });
  }
});

test("the page and tiny step say the same, word for word", async () => {
  const options = ["--label", "1", "--lr", "5"];
  const trained = await compareWithStep("awkward.tiny", "row.csv", ...options);
  for (const name of [
    "bias",
    "rule",
    "here",
    "to real",
    "in codes",
    "wins",
    "factor",
    "slope",
    "check",
  ]) {
    assert.ok(trained.has(name), name);
  }
  assert.ok((await compareWithStep("frozen.tiny", "row.csv")).has("clamp"));
});

test("a transformer's page has the tables of tiny step, and its tokens stay text", async () => {
  const linear = (name, filters) => ({ kind: "conv", name, filters, kernel: 1, inputs: ["norm"] });
  const layers = [
    { kind: "embedding", tokens: 9, channels: 8, positions: true },
    { kind: "layernorm", name: "norm" },
    linear("q", 16),
    linear("kv", 8),
    {
      kind: "attention",
      name: "heads",
      heads: 4,
      causal: true,
      rotary: true,
      inputs: ["q", "kv", "kv"],
    },
    { kind: "rmsnorm" },
    { kind: "conv", filters: 9, kernel: 1 },
  ];
  writeFileSync(
    join(folder, "text.json"),
    JSON.stringify({ input: [1, 1, 8], task: "generate", layers }),
  );
  writeFileSync(join(folder, "text.txt"), "<b>{}</b>\n".repeat(20));
  tiny(
    "train",
    "text.json",
    "--data",
    "text.txt",
    "--steps",
    "30",
    "--lr",
    "0.03",
    "--out",
    "text.tiny",
  );
  const names = await compareWithStep("text.tiny", "text.txt");
  for (const name of ["position", "root", "inverse", "meaning"]) assert.ok(names.has(name), name);

  await visit("compared.html#layer=heads&at=9,0,7", async (page) => {
    const tokens = await page.locator("#network .tokens button").allTextContents();
    assert.deepEqual(
      tokens,
      [..."<b>{}</b"].map((it) => `"${it}"`),
    );
    await clickDot(page.locator(".map .picture"), 2, 5);
    assert.match(await page.textContent("#title"), /channel 9, step 5, token "<"/);
    assert.match(await page.textContent("#tables"), /query of step 5 times the key of step 2/);
    await page.locator("#tables section").nth(3).locator("tr").nth(4).click();
    assert.match(await page.textContent("#tables"), /query of step 5 times the key of step 3/);
    await page.keyboard.press("p");
    assert.match(await page.textContent("#title"), /^kv.*channel 4, step 3/);
    await clickDot(page.getByRole("img", { name: "heads: the heads' maps" }), 9 + 1, 6);
    assert.match(await page.textContent("#tables"), /step 6 times the key of step 1, in head 1/);
    assert.ok(await page.isDisabled("#backward"));
  });
});

/** Clicks in a plot, at a fraction of its width and of its height. */
async function clickPlot(shape, across, down) {
  await shape.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await shape.boundingBox();
  await shape.page().mouse.click(x + across * width, y + down * height);
}

test("a signal's channels are plots in the user's units", async () => {
  const layers = [
    { kind: "conv", filters: 2, kernel: [1, 3] },
    { kind: "fc", units: 2 },
  ];
  writeFileSync(join(folder, "signal.json"), JSON.stringify({ input: [2, 1, 11], layers }));
  const row = (n) =>
    Array.from({ length: 22 }, (_, i) =>
      (i < 11 ? Math.sin(i + n) : 500 + (i === 18) * 40 + Math.sin(i * n)).toFixed(2),
    );
  writeFileSync(
    join(folder, "signals.csv"),
    Array.from({ length: 20 }, (_, n) => `${"ab"[n % 2]},${row(n)}\n`).join(""),
  );
  tiny("train", "signal.json", "--data", "signals.csv", "--epochs", "1", "--out", "signal.tiny");
  tiny("explore", "signal.tiny", "signals.csv", "--out", "signal.html");
  await visit("signal.html", async (page) => {
    const plot = page.locator("#network .over-time").nth(1);
    assert.match(await plot.textContent(), /500.*540/);
    const curve = plot.locator(".curve:not(.behind)");
    const heights = (await curve.getAttribute("points")).split(" ").map((it) => +it.split(",")[1]);
    assert.equal(heights.indexOf(Math.min(...heights)), 7);
    await clickPlot(curve, 0.7, 0.5);
    assert.match(await page.textContent("#title"), /^input.*channel 1, row 0, column 7/);
    assert.equal(await plot.locator(".chosen").count(), 1);
  });
});

/** A WAV file of 0.2 s at 8 kHz: silence, and then a tone. */
function toneFile(hertz) {
  const samples = Int16Array.from({ length: 1600 }, (_, i) =>
    i < 800 ? 0 : 9000 * Math.sin((Math.PI * hertz * i) / 4000),
  );
  const words = (...numbers) => Buffer.from(Uint32Array.from(numbers).buffer);
  const format = words(16, 0x10001, 8000, 16000, 0x100002); // one channel of 16 bits
  const parts = ["RIFF", words(3236), "WAVEfmt ", format, "data", words(3200), samples.buffer];
  return Buffer.concat(parts.map((part) => Buffer.from(part)));
}

test("a sound's features are a plot of time and frequency", async () => {
  for (const hertz of [400, 2000]) {
    mkdirSync(join(folder, `tones/${hertz}`), { recursive: true });
    for (let i = 0; i < 6; ++i)
      writeFileSync(join(folder, `tones/${hertz}/${i}.wav`), toneFile(hertz + i));
  }
  writeFileSync(
    join(folder, "features.json"),
    JSON.stringify({ sample_rate: 8000, samples: 1600 }),
  );
  tiny(
    "train",
    "keywords",
    "--data",
    "tones",
    "--features",
    "features.json",
    "--epochs",
    "1",
    "--out",
    "tones.tiny",
  );
  tiny("explore", "tones.tiny", "tones/2000/0.wav", "--out", "tones.html");
  await visit("tones.html", async (page) => {
    const image = page.locator("#network .over-time image");
    const [across, down] = await image.evaluate(async (it) => {
      const picture = Object.assign(new Image(), { src: it.getAttribute("href") });
      await picture.decode();
      const { width, height } = picture;
      const pen = new OffscreenCanvas(width, height).getContext("2d");
      pen.drawImage(picture, 0, 0);
      const reds = pen.getImageData(0, 0, width, height).data.filter((_, i) => i % 4 === 0);
      const darkest = reds.indexOf(Math.min(...reds));
      return [((darkest % width) + 0.5) / width, (Math.floor(darkest / width) + 0.5) / height];
    });
    await clickPlot(image, across, down);
    const title = await page.textContent("#title");
    const [, seconds, hertz] = title.match(/^input.*frame \d+ \((\S+) s\), band \d+ \((\d+) Hz\)/);
    assert.ok(seconds > 0.1 && Math.abs(hertz - 2000) < 90, title);
  });
});

test("an average at the border has its own divisor, and a shared gradient no one maker", async () => {
  const layers = [
    { kind: "conv", name: "stem", filters: 1, kernel: 3, padding: 1 },
    { kind: "avgpool", name: "mean", size: 3, stride: 1, padding: 1, count_padding: false },
    { kind: "add", inputs: ["stem", "mean"] },
    { kind: "fc", units: 10 },
  ];
  exploreDigits("border", layers);
  await visit("border.html", async (page) => {
    await page.getByRole("img", { name: "mean: output" }).click({ position: { x: 1, y: 1 } });
    assert.match(await page.textContent("#ending"), /the division by 4, for the average/);
    await page.keyboard.press("ArrowRight");
    assert.match(await page.textContent("#ending"), /the division by 6, for the average/);

    await page.click("#backward");
    await page.getByRole("img", { name: "stem: gradient of the input" }).click();
    await page.keyboard.press("p");
    assert.match(await page.textContent("#title"), /^stem/);
  });
});

test("a sum that is not the kernel's is called out", async () => {
  const page = readFileSync(join(folder, "lenet.html"), "utf8");
  const spoilt = page.replace(
    /(?<="base64":")[^"=]*(?==*","type":"Int32")/g, // the kernel's sums are among these
    (numbers) => "A".repeat(numbers.length),
  );
  writeFileSync(join(folder, "spoilt.html"), spoilt);
  await visit("spoilt.html", async (it) => assert.match(await it.innerText("#check"), /✗/));
});

test("names stay text", async () => {
  const name = `</script><b id="markup">&amp; "DATA"`;
  const layers = [{ kind: "fc", name, units: 10 }];
  writeFileSync(join(folder, "named.json"), JSON.stringify({ input: [1, 28, 28], layers }));
  tiny("train", "named.json", "--limit", "64", "--epochs", "1", "--out", "<i>.tiny");
  tiny("explore", "<i>.tiny", seven, "--out", "named.html");
  await visit("named.html", async (page) => {
    assert.ok((await page.innerText("body")).includes(name));
    assert.equal(await page.locator("#markup, h1 i").count(), 0);
  });
});

test("a model that scales its values shows them in the user's units", async () => {
  const files = join(root, "tests/tiny/files/version2");
  const words = [join(files, "checkpoint.tiny"), join(files, "samples.csv")];
  const [price] = tiny("predict", ...words)[0].outputs;
  tiny("explore", ...words, "--out", "table.html");
  await visit("table.html", async (page) => {
    const heading = await page.locator("#heading").textContent();
    assert.ok(heading.includes(`as price ${Number(price.toPrecision(4))}`), heading);
    for (const [layer, step] of [
      [page.locator("#network button").first(), "scaling"],
      [page.locator("#network button").last(), "your units"],
    ]) {
      await layer.click();
      await page.locator("#end").click();
      assert.ok((await page.locator("body").innerText()).includes(step), step);
    }
  });
});

test("a value on a bent map is scaled by its own piece", async () => {
  const incomes = Array.from({ length: 200 }, (_, n) => Math.round(Math.exp(4 + (n / 60) ** 2)));
  const rows = incomes.map((_, n) => `${incomes[(n * 77 + 150) % 200]},${n % 7},${n % 2}\n`);
  writeFileSync(join(folder, "incomes.csv"), `income,day,label\n${rows.join("")}`);
  tiny("train", "mlp", "--data", "incomes.csv", "--epochs", "2", "--out", "incomes.tiny");
  const words = ["incomes.tiny", "incomes.csv"];
  const { user } = tiny("step", ...words, "--layer", "input", "--at", "0,0,0");
  tiny("explore", ...words, "--out", "incomes.html");
  await visit("incomes.html", async (page) => {
    await page.locator("#network button").first().click();
    await page.locator("#end").click();
    const text = await page.locator("body").innerText();
    assert.match(text, /bent map\s+each piece/);
    assert.ok(text.includes(`deviation ${Number(user.deviation.toPrecision(6))}`), text);
  });
});

test("a newcomer is told what to do, and what the words and colours mean", () =>
  visit(
    "lenet.html",
    async (page) => {
      const guide = await page.innerText("#guide");
      assert.match(guide, /Click any dot.*above 0.*below 0.*code.*scale.*zero point/s);
      const [, code, scale, again, zero, real] = guide
        .match(/code (\d+) stands for (\S+) × \((\d+) - (\d+)\) = (\S+)\./)
        .map(Number);
      assert.equal(code, again);
      assert.ok(Math.abs(scale * (code - zero) - real) < 0.01);
      assert.ok((await page.locator("#guide").boundingBox()).y > 0);
    },
    { viewport: { width: 1024, height: 680 } },
  ));

test("scores have their classes and probabilities, and PgDn ends at the winner", async () => {
  // Every score is negative, so the one that is largest in size is the worst.
  const arrays = { weight: { type: "float32", dims: [3, 1, 1, 1], values: [-9, -1, -5] } };
  const layers = [{ kind: "fc", units: 3, bias: false, arrays }];
  const model = { input: [1, 1, 1], classes: ["ant", "bee", "cat"], layers };
  writeFileSync(join(folder, "gloomy.json"), JSON.stringify(model));
  writeFileSync(join(folder, "one.csv"), "0.5\n");
  tiny("explore", "gloomy.json", "one.csv", "--out", "gloomy.html");
  await visit("gloomy.html#layer=input", async (page) => {
    assert.deepEqual(await cellsOf(page.locator(".values tbody").last()), [
      ["ant", "", "-4.5", "1.59%"],
      ["bee", "", "-0.5", "86.7%"],
      ["cat", "", "-2.5", "11.7%"],
    ]);
    await page.keyboard.press("PageDown");
    assert.match(await page.textContent("#title"), /The score of class “bee”/);
    await page.getByRole("button", { name: "cat" }).click();
    assert.match(await page.textContent("#title"), /The score of class “cat”/);
  });
});

test("a table's columns have their names in both passes, and frozen", async () => {
  const grams = (n) => ((n * 7) % 30) + 0.5; // in even steps, it would be a time
  const rows = Array.from({ length: 30 }, (_, n) => `${grams(n)},${"ns"[n % 2]},${"abc"[n % 3]}\n`);
  writeFileSync(join(folder, "birds.csv"), `mass,coast,kind\n${rows.join("")}`);
  tiny("train", "mlp", "--data", "birds.csv", "--epochs", "1", "--out", "birds.tiny");
  tiny("quantize", "birds.tiny", "--out", "birds-frozen.tiny");
  for (const model of ["birds", "birds-frozen"]) {
    tiny("explore", `${model}.tiny`, "birds.csv", "--out", `${model}.html`);
    await visit(`${model}.html#layer=fc1`, async (page) => {
      const [mass, north] = await cellsOf(page.locator(".values tbody").first());
      assert.deepEqual([mass[0], mass[2], north[0], north[2]], ["mass", "0.5", "coast=n", "1"]);
      assert.match(await page.innerText("#codes"), /“mass”.*“coast=n”.*“coast=s”/s);
      if (model !== "birds") return;
      await page.click("#backward");
      assert.match(await page.locator(".values").last().innerText(), /gradient.*mass/s);
    });
  }
});

test("a table's page and tiny step name the row, and the values that were filled in", async () => {
  writeFileSync(join(folder, "gaps.csv"), "mass,coast\n3.5,n\n\nNA,s\n4.5,east\n");
  for (const [model, index, row, filled, why] of [
    ["birds", "0", 2, [], ""],
    ["birds", "1", 4, ["mass"], "the cell is missing"],
    ["birds-frozen", "2", 5, ["coast=n", "coast=s"], "the category is unknown"],
  ]) {
    const words = [`${model}.tiny`, "gaps.csv", "--index", index];
    const lines = printed("step", ...words).split("\n");
    assert.equal(lines[0], `The input is row ${row} of its file.`);
    assert.equal(lines.filter((line) => line.endsWith("filled in")).length, filled.length);
    tiny("explore", ...words, "--out", "gaps.html");
    await visit("gaps.html#layer=fc1", async (page) => {
      const heading = await page.innerText("#heading");
      assert.ok(heading.includes(`reads gaps.csv, row ${row} as`), heading);
      assert.equal(heading.includes("filled-in"), filled.length > 0);
      const marked = page.locator(".values").first().locator(".filled bdi");
      assert.deepEqual(await marked.allInnerTexts(), filled);
      assert.equal(await page.locator("#codes .filled").count(), filled.length);
      if (!why) return;
      await marked.first().click();
      assert.ok((await page.innerText("#ending")).includes(why));
    });
  }
});

test("a window names its first row, and a reading that repeats another", () => {
  const row = (n) => `${Math.sin(n)},${n === 21 ? "" : Math.cos(n)},${n < 60 ? "walk" : "run"}\n`;
  const rows = Array.from({ length: 120 }, (_, n) => row(n));
  writeFileSync(join(folder, "log.csv"), `x,y,label\n${rows.join("")}`);
  tiny("train", "mlp", "--data", "log.csv", "--window", "8", "--epochs", "1", "--out", "log.tiny");
  const choice = ["log.tiny", "log.csv", "--index", "4", "--layer", "input", "--at"];
  const [gap, beside] = ["1,0,5", "0,0,5"].map((at) => tiny("step", ...choice, at));
  assert.equal(gap.sample, "the window from row 18");
  assert.deepEqual([gap.reads[0].filled, beside.reads[0].filled], [true, undefined]);
});

test("the right class is shown, and another one gives the gradients of tiny step --label", () =>
  visit("lenet.html", async (page) => {
    assert.ok(await page.isHidden("#label"));
    await page.click("#backward");
    const [{ label: answer }] = tiny("predict", "lenet.tiny", seven);
    assert.equal(await page.locator("#label option:checked").textContent(), `${answer}`);
    assert.equal(await page.locator("#label option").count(), 10);

    const choice = ["lenet.tiny", seven, "--layer", "fc1", "--pass", "weight-grad", "--label", "2"];
    const step = tiny("step", ...choice);
    await page.evaluate((at) => (location.hash = `layer=fc1&pass=weight-grad&at=${at}`), step.at);
    const before = await page.innerText("#ending");
    await page.getByLabel("right class").selectOption({ label: "2" });
    const result = printed("step", ...choice).match(/^result +(.*)/m)[1];
    assert.ok(!before.includes(result) && (await page.innerText("#ending")).includes(result));
    assert.match(await page.innerText("#check"), /✓/);
    assert.match(await page.innerText("#loss"), /right class, “2”/);
    await page.waitForURL(/&label=2&/);
    await page.click("#return");
    await page.locator("#loss", { hasText: `right class, “${answer}”` }).waitFor();
    assert.equal(await page.innerText("#ending"), before);
  }));

test("a page that has no room for other labels, or no gradients, says what to do", async () => {
  exploreDigits("wide", [
    { kind: "conv", filters: 24, kernel: 1 },
    { kind: "tanh" },
    { kind: "globalavgpool" },
    { kind: "fc", units: 10 },
  ]);
  await visit("wide.html", async (page) => {
    await page.click("#backward");
    assert.match(await page.innerText("#loss"), /only \d of the 10 classes.*--label/);
    const label = await page.inputValue("#label");
    await page.selectOption("#label", { label: "another…" });
    assert.match(await page.innerText("#notice"), /make the page again/);
    assert.equal(await page.inputValue("#label"), label);
  });
  await visit("table.html", async (page) => {
    await page.click("#backward", { force: true });
    assert.match(await page.innerText("#notice"), /without a target.*--target/);
  });
});

test("a colour picture is shown in colour, and a right-to-left class keeps its place", async () => {
  const planes = [200, 100, 30].flatMap((level) => Array(64).fill(level));
  const rows = Array.from({ length: 20 }, (_, n) => `${["לימון", "תפוז"][n % 2]},${planes}\n`);
  const layers = [{ kind: "fc", units: 2 }];
  writeFileSync(join(folder, "fruit.json"), JSON.stringify({ input: [3, 8, 8], layers }));
  writeFileSync(join(folder, "fruit.csv"), rows.join(""));
  writeFileSync(join(folder, "one-fruit.csv"), `${planes}\n`);
  tiny("train", "fruit.json", "--data", "fruit.csv", "--epochs", "1", "--out", "fruit.tiny");
  tiny("explore", "fruit.tiny", "one-fruit.csv", "--out", "fruit.html");
  await visit("fruit.html", async (page) => {
    const picture = page.getByRole("img", { name: "input: in colour" });
    const pixel = await picture
      .locator("canvas")
      .evaluate((canvas) => [...canvas.getContext("2d").getImageData(3, 3, 1, 1).data]);
    assert.deepEqual(pixel, [200, 100, 30, 255]);
    await clickDot(picture, 2, 5);
    assert.match(await page.textContent("#title"), /channel 0 \(red\), row 5, column 2/);

    // Left to itself, the browser draws the probability to the left of the name.
    const [name, probability] = await page.locator("#heading").evaluate((heading) =>
      [/[א-ת]/, /\d%/].map((pattern) => {
        const texts = document.createTreeWalker(heading, NodeFilter.SHOW_TEXT);
        while (!pattern.test(texts.nextNode().data));
        const range = new Range();
        const start = texts.currentNode.data.search(pattern);
        range.setStart(texts.currentNode, start);
        range.setEnd(texts.currentNode, start + 1);
        return range.getBoundingClientRect().left;
      }),
    );
    assert.ok(name < probability);
  });
});

test("an update can be checked from its scale, and is called clipped if it is", async () => {
  const options = ["--label", "2", "--lr", "50"];
  tiny("explore", "lenet.tiny", seven, "--out", "leap.html", ...options);
  const step = tiny("step", "lenet.tiny", seven, "--pass", "weight-grad", ...options);
  await visit(`leap.html#layer=conv1&pass=weight-grad&at=${step.at}`, async (page) => {
    const ending = await page.innerText("#ending");
    const [, after, position, scale] = ending.match(
      /= (\S+)\s+in codes\s+from \S+ to (\S+), at the weight scale (\S+)/,
    );
    assert.ok(Math.abs(scale / step.weight.scale - 1) < 1e-5);
    assert.ok(Math.abs(after / step.update.after - 1) < 1e-5);
    assert.ok(Math.abs(after / scale / position - 1) < 1e-5);
    assert.ok(ending.includes(`becomes ${step.update.code_after}: it is clipped`), ending);
  });
  await visit(`lenet.html#layer=conv1&pass=weight-grad&at=0,0,2,2&step=1`, async (page) => {
    assert.match(await page.textContent("#part"), /25 of 784 terms/);
  });
});

test("code tables say which channel of how many they show", () =>
  visit("lenet.html#layer=conv2&at=1,3,4&step=30", async (page) => {
    assert.equal(await page.textContent("#part"), "25 of 150 terms: channel 1 (6 in all)");
    await page.click("#next-part");
    assert.equal(await page.textContent("#part"), "25 of 150 terms: channel 2 (6 in all)");
    assert.ok(await page.isHidden("#turned"));
  }));

test("in a deconvolution a click shows that very weight, in a table that says it is turned", async () => {
  exploreDigits("deconv", [
    { kind: "conv", filters: 1, kernel: 4, stride: 4 },
    { kind: "deconv", name: "up", filters: 1, kernel: 4, stride: 2, padding: 1 },
    { kind: "fc", units: 10 },
  ]);
  await visit("deconv.html", async (page) => {
    for (let tap = 0; tap < 16; ++tap) {
      const [y, x] = [Math.floor(tap / 4), tap % 4];
      await clickDot(page.getByRole("img", { name: "up: weights" }), x, y);
      assert.match(await page.textContent("#factors"), RegExp(`weight .* row ${y}, column ${x}$`));
    }
  });
  await visit("deconv.html#layer=up&at=0,5,6", async (page) => {
    assert.match(await page.innerText("#codes"), /weight codes, turned by 180°/);
    const [inputs, weights] = await page.locator(".codes").all();
    assert.equal(`${await cellsOf(inputs, "th")}`, ",2,3,2,3");
    assert.equal(`${await cellsOf(weights, "th")}`, ",3,1,2,0");
  });
});

exploreDigits("residual", [
  { kind: "conv", name: "stem", filters: 4, kernel: 4, stride: 4 },
  { kind: "batchnorm", name: "norm" },
  { kind: "relu", name: "relu" },
  { kind: "add", name: "add", inputs: ["stem", "relu"] },
  { kind: "relu" },
  { kind: "globalavgpool", name: "means" },
  { kind: "fc", units: 10 },
  { kind: "softmax" },
]);

test("batch norm is worked out as far as its code", () => {
  const step = tiny("step", "residual.tiny", seven, "--layer", "norm");
  return visit(`residual.html#layer=norm&at=${step.at}`, async (page) => {
    const ending = await page.innerText("#ending");
    const [, weight, mean, variance, epsilon, bias] = ending
      .match(/(\S+) × \(input - (\S+)\) \/ sqrt\((\S+) \+ (\S+)\) \+ (\S+)/)
      .map(Number);
    const real = (weight * (step.reads[0].value - mean)) / Math.sqrt(variance + epsilon) + bias;
    assert.ok(Math.abs(ending.match(/value (\S+) \/ scale/)[1] - real) < 1e-3, ending);
    assert.ok(ending.includes(`rounds to ${Math.round(real / step.output.scale)}`), ending);
    assert.match(await page.innerText("#check"), /✓/);
  });
});

test("global pooling shows all of its inputs, and their sum", () =>
  visit("residual.html#layer=means&at=2", async (page) => {
    const { reads } = tiny("step", "residual.tiny", seven, "--layer", "means", "--at", "2");
    const codes = reads.map((it) => it.code);
    assert.equal(codes.length, 49);
    assert.deepEqual((await page.locator(".codes td").allTextContents()).map(Number), codes);
    const sum = codes.reduce((a, b) => a + b);
    assert.equal(await page.textContent("#total"), `sum of all terms = ${sum}`);
    assert.ok((await page.innerText("#ending")).includes(`(${sum} × `));
  }));

test("histograms count what a ReLU cut after a batch norm or an add", async () => {
  tiny("quantize", "residual.tiny", "--out", "residual-frozen.tiny");
  tiny("explore", "residual-frozen.tiny", seven, "--out", "residual-frozen.html");
  for (const [file, layer] of [
    ["residual", "norm"],
    ["residual", "add"],
    ["residual-frozen", "add"],
  ]) {
    await visit(`${file}.html#layer=${layer}`, async (page) => {
      // Each value's own story says whether it was negative before the ReLU.
      const negatives = await page.evaluate((name) => {
        let count = 0;
        for (let i = 0; i < 4 * 49; ++i) {
          const at = [Math.floor(i / 49), Math.floor(i / 7) % 7, i % 7];
          location.hash = `layer=${name}&at=${at}`;
          count += /(roundvalue |rescale)-/.test(document.getElementById("ending").textContent);
        }
        return count;
      }, layer);
      const [, share] = (await page.locator(".key:has(.cut)").textContent()).match(/^(.*)% cut by/);
      assert.ok(negatives > 10, `${negatives}`);
      assert.equal(Math.round((share / 100) * 4 * 49), negatives);
    });
  }
});

test("the page and tiny step agree on TensorFlow Lite's rounding, and on a table's units", async () => {
  const layers = [
    { kind: "conv", filters: 2, kernel: 3, stride: 5 },
    { kind: "relu" },
    { kind: "fc", units: 10 },
  ];
  exploreDigits("small", layers);
  tiny("quantize", "small.tiny", "--out", "small-frozen.tiny");
  tiny("convert", "small-frozen.tiny", "small.tflite");
  assert.ok((await compareWithStep("small.tflite", seven)).has("round again"));
  const files = ["checkpoint.tiny", "samples.csv"].map((name) =>
    join(root, "tests/tiny/files/version2", name),
  );
  const names = await compareWithStep(...files);
  assert.ok(names.has("scaling") && names.has("your units"));
});

test("a ReLU that another tool's file holds as a range is not shown as clipping", async () => {
  const legends = [];
  for (const model of ["residual-frozen.tiny", "residual.tflite", "residual.onnx"]) {
    if (!model.endsWith(".tiny")) tiny("convert", "residual-frozen.tiny", model);
    tiny("explore", model, seven, "--out", "foreign.html");
    await visit("foreign.html", async (page) => {
      const add = page.locator("#sheet option", { hasText: "add" });
      await page.selectOption("#sheet", await add.getAttribute("value"));
      const keys = await page.locator("#spread .key:has(.cut, .clipped)").allInnerTexts();
      legends.push(keys.map((text) => Math.round(parseFloat(text))));
    });
  }
  const [cut, clipped] = legends[0];
  assert.ok(cut > 5 && clipped < 3, `${legends[0]}`);
  assert.deepEqual(legends, Array(3).fill(legends[0]));
});

test("softmax is worked out as far as its code, and its input has the classes too", () =>
  visit("residual.html#layer=softmax1&at=3", async (page) => {
    assert.match(await page.innerText("#ending"), /share = \d+.*in integers/s);
    assert.match(await page.innerText("#check"), /✓/);
    await page.keyboard.press("PageUp");
    assert.match(await page.textContent("#title"), /^fc1 The score of class/);
  }));
