// The page of tiny train --report, and the plots that it shares with the lab, in headless Chromium.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { folder, root, visit } from "./browser.js";

const command = join(root, "build/bin/tiny");
const argumentsOf = (line) => `train ${line} --threads 1`.split(" ");

/** Returns what the terminal shows. */
function train(line, status = 0) {
  const run = spawnSync(command, argumentsOf(line), { cwd: folder, encoding: "utf8" });
  assert.equal(run.status, status, run.stderr);
  return run.stdout + run.stderr;
}

const copy = (from, to) => copyFileSync(join(folder, from), join(folder, to));
const recordIn = (name) =>
  JSON.parse(readFileSync(join(folder, name), "utf8").match(/application\/json">([^<]*)/)[1]);

/** Sends a signal to a run, once its report has an epoch. */
async function interrupt(line, report, signal) {
  const run = spawn(command, argumentsOf(`${line} --report ${report}`), { cwd: folder });
  const exit = once(run, "exit");
  while (!existsSync(join(folder, report)) || recordIn(report).epochs_done === 0) {
    assert.equal(run.exitCode, null);
    await setTimeout(10);
  }
  run.kill(signal);
  await exit;
}

/** The points of the lines in an element, from 0 to 100, across and down their plots. */
const linesIn = (element, selector = "polyline") =>
  element
    .locator(selector)
    .evaluateAll((lines) => lines.map((line) => [...line.points].map(({ x, y }) => [x, y])));

const figureOf = (page, title) => page.locator("figure", { hasText: title });

async function checkPlotsAreFull(page) {
  for (const line of await linesIn(page, ".run-faint, :is(#ranges, #lost) polyline")) {
    assert.ok(line.length >= 8 && line[0][0] < 15, `${line.length} points from ${line[0]}`);
    assert.equal(line.at(-1)[0], 100);
  }
}

const rows = Array.from({ length: 200 }, (_, n) => {
  const [a, b] = [Math.sin(n), Math.cos(3 * n)];
  return `${100 + 30 * a * b + 5 * Math.sin(n * n)},${a},${b}\n`;
});
writeFileSync(join(folder, "prices.csv"), `price,a,b\n${rows.join("")}`);
const prices = "mlp --data prices.csv --label-column price --task regress --batch 16";
const endless = "lenet --limit 512 --epochs 1000000";

const terminal = {
  finished: train("lenet --limit 512 --epochs 2 --report finished.html"),
  patient: train(`${prices} --epochs 1000000 --patience 5 --report patient.html`),
  diverged: train(
    `${prices} --epochs 50 --optimizer sgd --lr 2 --warmup 20 --report diverged.html`,
    1,
  ),
};
await interrupt(endless, "running.html", "SIGKILL");
await interrupt(`${endless} --out stopped.tiny`, "stopped.html", "SIGINT");

test("a finished run shows the terminal's numbers", () =>
  visit("finished.html", async (page) => {
    const printed = [...terminal.finished.matchAll(/epoch (\d)\/2 +loss (\S+) .* (\S+%)/g)];
    const [, , loss, accuracy] = printed[1];
    assert.match(await page.title(), /^Finished after 2 epochs/);
    assert.ok((await page.innerText("#outcome")).includes(`${accuracy} on 1,000 test samples`));
    assert.deepEqual(await page.locator("#learning figcaption").allInnerTexts(), [
      `Training loss ${loss} in epoch 2`,
      `Test accuracy ${accuracy} in epoch 2`,
    ]);
    assert.equal(await page.locator("#ranges figure").count(), 6);
    assert.equal(await page.locator("#lost figure").count(), 5);
    assert.ok(await page.isHidden("#unrounded"));

    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    assert.deepEqual(
      await page.locator("#epochs tbody tr:visible").allInnerTexts(),
      printed.map((line) => line.slice(1).join("\t")),
    );
  }));

test("the plots of a run end at its last step, even if that is inside an epoch", () => {
  train("lenet --limit 512 --steps 10 --report short.html");
  assert.equal(recordIn("short.html").step, 10);
  return visit("short.html", async (page) => {
    await checkPlotsAreFull(page);
    const [losses] = await linesIn(figureOf(page, "Training loss"), "polyline:not(.run-faint)");
    assert.deepEqual(
      losses.map(([x]) => Math.round(x)),
      [80, 100],
    );
  });
});

test("a run with warnings has all of them, and does not look like a success", async () => {
  const lines = Array.from({ length: 200 }, (_, n) => `${Math.sin(n)},${n % 50 ? "a" : "<b>"}\n`);
  writeFileSync(join(folder, "rare.csv"), `x,label\n${lines.join("")}`);
  for (const line of ["lenet --limit 512 --optimizer sgd --lr 1000", "mlp --data rare.csv"]) {
    const warnings = train(`${line} --epochs 2 --report warned.html`).match(/^Warning: .*/gm);
    await visit("warned.html", async (page) => {
      assert.deepEqual(await page.locator("#outcome .warning").allInnerTexts(), warnings);
      const status = `Finished after 2 epochs, but with ${warnings.length} warning`;
      assert.ok((await page.innerText("#outcome h2")).startsWith(`⚠ ${status}`));
      assert.ok((await page.title()).startsWith(status));
      const colour = await page
        .locator("#outcome")
        .evaluate((it) => getComputedStyle(it).borderLeftColor);
      const [red, green] = colour.match(/\d+/g).map(Number);
      assert.ok(red > green, colour);
    });
  }
});

test("a run that goes on says so, and can be reloaded by touch", async () => {
  copy("running.html", "live.html");
  const use = async (page) => {
    assert.match(await page.innerText("#outcome"), /Running .* of 1,000,000.*As of /s);
    await checkPlotsAreFull(page);
    copy("finished.html", "live.html");
    await page.getByRole("button", { name: "Reload" }).tap();
    await page.getByRole("heading", { name: "Finished after 2 epochs" }).waitFor();
  };
  await visit("live.html", use, { hasTouch: true });
});

test("a long run that is stopped early has full plots", () =>
  visit("stopped.html", async (page) => {
    const outcome = await page.innerText("#outcome");
    assert.match(outcome, /Stopped in epoch \d+ of 1,000,000, at batch \d.*saved stopped.tiny/s);
    assert.match(await figureOf(page, "Training loss").innerText(), /so far in epoch.*■/s);
    assert.equal(await page.locator("#lost figure").count(), 5);
    await checkPlotsAreFull(page);
  }));

test("a run that runs out of patience has full plots, and the kept epoch's RMSE", () =>
  visit("patient.html", async (page) => {
    const [, kept, last, score] = terminal.patient.match(/Kept epoch (\d+) of (\d+).*: (.*)/);
    const outcome = await page.innerText("#outcome");
    assert.ok(outcome.includes(`Finished after ${last} epochs`), outcome);
    assert.ok(outcome.includes(`Epoch ${kept} scored ${score}`), `${outcome} ${score}`);
    assert.match(await page.innerText("#learning"), /Test RMSE.*★.*Validation loss/s);
    await checkPlotsAreFull(page);
  }));

test("a resumed run keeps its history, or says what is missing", async () => {
  const { epochs_done, batches_done } = recordIn("stopped.html");
  const resume = (more, flags) =>
    train(`lenet --limit 512 --epochs ${epochs_done + more} --out stopped.tiny --resume${flags}`);
  copy("stopped.html", "resumed.html");
  resume(2, " --report resumed.html");
  await visit("resumed.html", async (page) => {
    const batch = batches_done < 8 ? `batch ${batches_done} of ` : "";
    const outcome = await page.innerText("#outcome");
    assert.ok(outcome.endsWith(`Resumed after ${batch}epoch ${epochs_done + 1}.`), outcome);
    assert.equal(await page.locator("#epochs tbody tr").count(), epochs_done + 2);
    assert.match(await figureOf(page, "Training loss").innerText(), /↻/);
    await checkPlotsAreFull(page);
  });

  resume(3, "");
  resume(4, " --report resumed.html");
  await visit("resumed.html", async (page) => {
    assert.match(await page.innerText("#outcome"), /What came between is missing/);
    assert.equal((await linesIn(page, ".run-faint")).length, 2);
  });

  copy("finished.html", "foreign.html");
  resume(5, " --report foreign.html");
  await visit("foreign.html", async (page) => {
    assert.match(await page.innerText("#outcome"), /What came before is missing/);
    assert.equal(await page.locator("#epochs tbody tr").count(), 1);
    await checkPlotsAreFull(page);
  });
});

test("a diverged run has the terminal's message, and a loss that can still be read", () =>
  visit("diverged.html", async (page) => {
    const [message, epoch] = terminal.diverged.match(/training diverged in epoch (\d+).*/);
    const outcome = await page.innerText("#outcome");
    assert.ok(outcome.includes(`Diverged in epoch ${epoch} of 50`), outcome);
    assert.ok(outcome.includes(message), outcome);
    const loss = figureOf(page, "Training loss");
    assert.match(await loss.innerText(), /✕/);
    const [batches] = await linesIn(loss, ".run-faint");
    assert.ok(batches[0][1] < 97, "the first loss is above the axis");
    assert.ok(
      batches.some(([, y]) => y < 0),
      "the worst has left the plot",
    );
    for (const [x, y] of (await linesIn(page, "#ranges polyline")).flat()) {
      assert.ok(x > 50 || (y >= 0 && y <= 100), "the first half of each range is inside its plot");
    }
    assert.doesNotMatch(await page.innerText("#ranges"), /\d{7}/);
    assert.doesNotMatch(await page.innerText("main"), /NaN|Infinity|null|undefined/);
  }));

test("a loss that all but vanishes gets a logarithmic axis", async () => {
  const lines = Array.from({ length: 64 }, (_, n) => `${n % 2},${n % 2 ? "on" : "off"}\n`);
  writeFileSync(join(folder, "easy.csv"), `x,label\n${lines.join("")}`);
  train("mlp --data easy.csv --epochs 300 --lr 0.02 --report easy.html");
  await visit("easy.html", async (page) => {
    assert.match(await figureOf(page, "Training loss").innerText(), /log scale/);
    assert.doesNotMatch(await page.innerText("main"), /NaN|Infinity/);
    await page.click("summary");
    assert.ok(await page.isVisible("#thinned"));
  });
});

test("a run with nothing to plot says so", async () => {
  train(
    "mlp --data prices.csv --label-column price --task regress --optimizer sgd --lr 1e30 --report trial.html",
    1,
  );
  await visit("trial.html", async (page) => {
    assert.match(
      await page.innerText("body"),
      /Diverged at the start.*trial run.*nothing to plot/s,
    );
    assert.ok(await page.isHidden("main"));
  });
  train("mlp --limit 64 --epochs 1 --arithmetic float --report float.html");
  await visit("float.html", async (page) => assert.ok(await page.isVisible("#unrounded")));
});

test("axes have titles, and ticks that can be read at every size", async () => {
  const faultsOf = (plots, least) =>
    plots.flatMap((plot) => {
      const frame = plot.getBoundingClientRect();
      const texts = [...plot.querySelectorAll(".x-tick, .y-tick, .x-title, .y-title")];
      const boxes = texts.map((text) => text.getBoundingClientRect());
      const meet = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      const faulty = texts.filter((text, i) => {
        const { left, right, width, height } = boxes[i];
        const isSmall = (text.matches(".y-title") ? width : height) < least;
        const isOutside = left < frame.left - 1 || right > Math.min(frame.right + 1, innerWidth);
        return isSmall || isOutside || boxes.slice(0, i).some((box) => meet(box, boxes[i]));
      });
      const few = [".x-tick", ".y-tick"].filter((axis) => plot.querySelectorAll(axis).length < 2);
      return [...few, ...faulty.map((text) => text.textContent)];
    });
  const finished = readFileSync(join(folder, "finished.html"), "utf8");
  const long = finished.replace('"epoch_batches":8', `"epoch_batches":${16 / 999999}`);
  writeFileSync(join(folder, "long.html"), long);
  for (const name of ["finished.html", "patient.html", "diverged.html", "long.html"]) {
    await visit(name, async (page) => {
      for (const [width, height, least] of [
        [360, 740, 14],
        [1024, 680, 14],
        [1920, 1080, 22],
      ]) {
        await page.setViewportSize({ width, height });
        assert.deepEqual(
          await page.locator(".plot").evaluateAll(faultsOf, least),
          [],
          `${name} ${width}`,
        );
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
      }
      assert.match(await figureOf(page, "Training loss").innerText(), /(entropy|mse).*epochs/s);
    });
  }
});

test("runs share the plots of the same measure, and differ in more than colour", async () => {
  const names = ["finished", "stopped", "running", "finished", "patient", "diverged"];
  const runs = names.map((name, style) => ({ name, style, record: recordIn(`${name}.html`) }));
  runs.push({ ...runs[0], style: 6, record: { ...runs[0].record, points: [], epochs: [] } });
  const script = `byId("learning").replaceChildren(...learningPlots(${JSON.stringify(runs)}));`;
  const report = readFileSync(join(folder, "finished.html"), "utf8");
  writeFileSync(join(folder, "runs.html"), report.replace(/(?=<\/script>\s*<\/body>)/, script));
  await visit("runs.html", async (page) => {
    const keys = await page
      .locator("#learning figure")
      .evaluateAll((all) =>
        all.map(
          (it) => `${it.querySelector("b").textContent} ${it.querySelectorAll(".run-key").length}`,
        ),
      );
    assert.deepEqual(keys, [
      "Training loss 4",
      "Test accuracy 4",
      "Training loss 2",
      "Test RMSE 2",
      "Validation loss 1",
    ]);
    for (const plot of await page.locator("#learning .plot").all()) {
      assert.ok((await linesIn(plot)).some((line) => line.at(-1)[0] > 50));
    }
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      const looks = await figureOf(page, "Training loss")
        .locator(".run-swatch")
        .evaluateAll((swatches) =>
          swatches.map((swatch) => {
            const { stroke, strokeDasharray } = getComputedStyle(swatch.querySelector("line"));
            return [stroke, strokeDasharray, swatch.querySelector("path").getAttribute("d")];
          }),
        );
      for (const part of [0, 1, 2]) assert.equal(new Set(looks.map((look) => look[part])).size, 6);
    }
  });
});

test("names stay text", async () => {
  const name = `</script><b id="markup">&amp; "DATA"`;
  const layers = [{ kind: "fc", name, units: 10 }];
  writeFileSync(join(folder, "<i>.json"), JSON.stringify({ input: [1, 28, 28], layers }));
  for (const epochs of [1, 2]) {
    train(`<i>.json --limit 64 --epochs ${epochs} --out m.tiny --resume --report named.html`);
  }
  await visit("named.html", async (page) => {
    assert.ok((await page.innerText("body")).includes(name));
    assert.equal(await page.innerText("h1"), "Training <i>.json in int8");
    assert.equal(await page.locator("#markup").count(), 0);
    assert.equal(await page.locator("#epochs tbody tr").count(), 2);
  });
});
