// The lab learns from a text, writes, and shows the attention of a token.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { folder, printed, tiny } from "./browser.js";
import {
  asksBeforeClosing,
  assertSameFile,
  button,
  cards,
  download,
  drop,
  goTo,
  inFirefox,
  inLab,
  open,
  rowsOf,
  says,
  showing,
} from "./lab_page.js";

const small = "examples/small_gpt.json";
const markup = '<img src=x onerror="alert(1)"> -h &amp; é 😀 кот 猫 قط\n';
const story = Array.from({ length: 40 }, (_, i) => `${i * 37} cats saw ${markup}`).join("");
writeFileSync(join(folder, "story.txt"), story);
tiny("train", small, "--data", "story.txt", "--steps", "60", "--lr", "0.005", "--out", "cats.tiny");
tiny("quantize", "cats.tiny", "--out", "frozen.tiny");

const openModel = (page, name) => open(page, "model", name, readFileSync(join(folder, name)));
const tokens = (page) => page.locator("#written span");
const generated = (model, ...flags) => tiny("generate", model, "--length", "160", ...flags).text;
const writes = (page, text) =>
  page.waitForFunction((it) => document.getElementById("written").textContent === it, text);
const isPicked = (page, place) => page.locator(`#token-${place}[aria-selected=true]`).waitFor();

async function pick(page, place) {
  await tokens(page).nth(place).click();
  await isPicked(page, place);
}

async function chooseText(page, steps) {
  await page.getByLabel("Text", { exact: true }).check();
  await page.getByText("More settings").click();
  await page.locator("#settings [name=steps]:visible").fill(`${steps}`);
}

/** Checks the shading and the table against `tiny step`, which reads the underlined text. */
async function assertAttention(page, model, layer, head, headChannels) {
  await page.locator("#attention-layer").selectOption(layer);
  await page.locator("#attention-head").selectOption(`${head}`);
  const seen = await page
    .locator("#written .seen")
    .evaluateAll((spans) => spans.map((span) => [span.textContent, span.title]));
  const prompt = seen.map(([text]) => text).join("");
  const at = `${head * headChannels},0,${seen.length - 1}`;
  const trace = tiny("step", model, `--prompt=${prompt}`, "--layer", layer, "--at", at);
  const weights = trace.head.weights.at(-1);
  assert.deepEqual(
    seen.map(([, title]) => title),
    weights.map((weight) => `weight ${weight}`),
  );
  const total = weights.reduce((sum, weight) => sum + weight);
  const rows = await rowsOf(page, "#attended");
  assert.equal(rows.length, weights.filter(Boolean).length);
  for (const [name, back, weight, share] of rows) {
    assert.equal(JSON.parse(name), trace.tokens.at(-1 - back));
    assert.equal(Number(weight), weights.at(-1 - back));
    assert.ok(Math.abs(parseFloat(share) - (100 * weight) / total) < 0.051, share);
  }
  return prompt;
}

test("a run on the bundled text keeps its drafts, and has the command's file and text", () =>
  inLab(async (page) => {
    await chooseText(page, 40);
    assert.equal(await page.locator("#settings [name=epochs]:visible").count(), 0);
    await button(page, "Step by step").click();
    const card = cards(page).last();
    await showing(page, "#writing-hint", "after 1 step.");
    writeFileSync(join(folder, "first.tiny"), await download(page, button(card, "Save")));
    await writes(page, generated("first.tiny"));

    // A chosen character keeps its text while the run goes on.
    await pick(page, 5);
    await button(card, "Continue").click();
    await says(card, "Finished");
    await page.locator("#older-text").waitFor();
    await writes(page, generated("first.tiny"));
    await button(page, "Show its newest text").click();
    await showing(page, "#writing-hint", "after 40 steps.");

    await card.getByText("Its command").click();
    const manual = await download(page, card.getByRole("link", { name: "tiny-manual.txt" }));
    assert.match(`${manual}`, /^[\w ,.'\n-]{50000,}$/);
    await showing(page, "#text-size", `${manual.length.toLocaleString("en")} characters`);
    writeFileSync(join(folder, "tiny-manual.txt"), manual);
    await assertSameFile(page, card);
    await writes(page, generated("small_gpt.tiny"));
    assert.match(page.url(), /run=kind:text,data:tiny-manual.txt,net:examples%2Fsmall_gpt.json/);
    assert.equal(await asksBeforeClosing(page), false);

    await page.getByLabel("Prompt").fill("The ");
    await button(page, "Write again").click();
    const flags = ["--prompt", "The ", "--seed", "2"];
    await writes(page, generated("small_gpt.tiny", ...flags));
    const [[step, draft]] = await rowsOf(page, "#draft-rows");
    const first = generated("first.tiny", ...flags).slice(4, 68);
    assert.deepEqual([step, draft], ["1", first.replaceAll("\n", "↵")]);

    // A link brings back the prompt and the seed.
    const link = new URL(page.url()).hash;
    assert.match(link, /&writing=prompt:The%20,seed:2$/);
    await page.getByLabel("Prompt").fill("A");
    await showing(page, "#writing-command", "--prompt=A ");
    await goTo(page, link);
    await writes(page, generated("small_gpt.tiny", ...flags));

    await button(card, "Make C").click();
    const code = await download(page, card.getByRole("link", { name: "small_gpt.c" }));
    printed("quantize", "small_gpt.tiny", "--out", "small_gpt-frozen.tiny");
    printed("convert", "small_gpt-frozen.tiny", "small_gpt.c");
    assert.ok(code.equals(readFileSync(join(folder, "small_gpt.c"))));
  }));

test("a character's attention is that of tiny step, in the window that wrote the next one", () =>
  inLab(async (page) => {
    for (const model of ["cats.tiny", "frozen.tiny"]) {
      await openModel(page, model);
      await showing(page, "#writing-command", model);
      await page.getByLabel("Prompt").fill("-h");
      await page.getByLabel("Temperature").fill("0");
      await writes(page, generated(model, "--prompt=-h", "--temperature", "0"));
      // The context of 32 is full at the place 31. Then the model goes on with 16 tokens.
      for (const [place, seen] of Object.entries({ 1: 2, 31: 32, 32: 16, 48: 32, 49: 16 })) {
        await pick(page, Number(place));
        const layer = `block${1 + (place % 2)}_attention`;
        const prompt = await assertAttention(page, model, layer, place % 4, 16);
        assert.equal([...prompt].length, seen);
        const [[likeliest]] = await rowsOf(page, "#predicted");
        const written = await page.locator(`#token-${Number(place) + 1}`).textContent();
        assert.equal(JSON.parse(likeliest), written);
      }
    }
    const sharesOf = async (head) => {
      await page.locator("#attention-head").selectOption(head);
      const rows = await rowsOf(page, "#attended");
      return new Map(rows.map(([, back, , share]) => [back, parseFloat(share)]));
    };
    const heads = [];
    for (const head of "0123") heads.push(await sharesOf(head));
    const means = await sharesOf("mean of all");
    assert.equal(means.size, new Set(heads.flatMap((shares) => [...shares.keys()])).size);
    for (const [back, mean] of means) {
      const sum = heads.reduce((total, shares) => total + (shares.get(back) ?? 0), 0);
      assert.ok(Math.abs(mean - sum / 4) < 0.11, back);
    }

    await page.locator("#written").press("Escape");
    await page.locator("#written").press("Home");
    await page.keyboard.press("ArrowRight");
    await isPicked(page, 1);
    await showing(page, "#reading", /just read "h".* the character before it/);
    await button(page, "Follow this answer").click();
    await showing(page, "#follow-messages", "tiny explore frozen.tiny --prompt=-h --out");
    await says(page.frameLocator("#explored iframe"), "block1_attention");

    // The model never reads the start of a long prompt, and a prompt stays text.
    await page.getByLabel("Prompt").fill(markup);
    await writes(page, generated("frozen.tiny", `--prompt=${markup}`, "--temperature", "0"));
    const unread = [...markup].length - 32;
    assert.equal(await page.locator("#written [aria-disabled]").count(), unread);
    await pick(page, unread + 31);
    const prompt = await assertAttention(page, "frozen.tiny", "block1_attention", 0, 16);
    assert.equal(prompt, [...markup].slice(unread).join(""));
    assert.equal(await page.locator("#writing img").count(), 0);

    // In a text that runs from right to left, the left arrow goes forward.
    await page.getByLabel("Prompt").fill("قط");
    await writes(page, generated("frozen.tiny", "--prompt=قط", "--temperature", "0"));
    await page.locator("#written").press("Home");
    await page.keyboard.press("ArrowLeft");
    await isPicked(page, 1);

    await page.getByLabel("Prompt").fill("Z");
    await showing(page, "#writing-messages", 'does not know the character "Z"');
    assert.equal(await page.locator("#written").isVisible(), false);
    assert.equal(await page.locator("#follow").isDisabled(), true);
  }));

test("a text whose end only repeats earlier passages gets no test score", () =>
  inLab(async (page) => {
    await chooseText(page, 5);
    await page.getByLabel("Your own text").fill(markup.repeat(40));
    await button(page, "Train").click();
    const card = cards(page).last();
    await says(card, "Finished");
    await says(card.getByRole("status"), "only repeats earlier passages");
    assert.equal(await card.locator(".score").textContent(), "");
  }));

test("a pasted text is checked, stays out of the link, and can be saved", () =>
  inLab(async (page) => {
    await chooseText(page, 2000);
    await page.getByLabel("Your own text").fill("é😀");
    await button(page, "Train").click();
    await showing(page, "#alert", "The pasted text has 2 characters, which is too little");

    await open(page, "text", "long.txt", "a".repeat(5_000_001));
    await showing(page, "#text-size", "too much for the lab");
    await button(page, "Train").click();
    await showing(page, "#alert", "long.txt has 5,000,001 characters, which is too much");

    // The model would soon know this text by heart, so the run stops early.
    const text = markup + readFileSync(join(folder, "docs/course.md"), "utf8").slice(0, 1200);
    await page.getByLabel("Your own text").fill(text);
    assert.equal(await asksBeforeClosing(page), true);
    assert.equal(`${await download(page, button(page, "Save the text"))}`, text);
    assert.equal(await asksBeforeClosing(page), false);
    await button(page, "Train").click();
    const card = cards(page).last();
    await says(card, /Finished after \d\d epochs/);
    await page.getByLabel("Prompt").fill("img");
    await showing(page, "#writing-command", "--prompt=img");
    assert.doesNotMatch(page.url(), /run=|img/);
    await page.getByLabel("Prompt").fill("");
    assert.doesNotMatch(await card.textContent(), /repeats/);

    await page.getByLabel("Your own text").fill(story);
    await card.getByText("Its command").click();
    const own = await download(page, card.getByRole("link", { name: "pasted.txt" }));
    writeFileSync(join(folder, "pasted.txt"), own);
    await assertSameFile(page, card);
    await writes(page, generated("small_gpt.tiny"));
    assert.equal(await asksBeforeClosing(page), true);

    writeFileSync(join(folder, "latin.txt"), Buffer.from(story, "latin1"));
    await drop(page, "#training", "latin.txt");
    await showing(page, "#alert", "latin.txt: it is not UTF-8 text");
    await drop(page, "#asking", "story.txt");
    await showing(page, "#command", "--data story.txt");
    await page.locator("#settings [name=arithmetic]").selectOption("integer");
    await button(page, "Train").click();
    await says(cards(page).last(), "learning in integers does not work with a text model");
  }));

const llama = join(process.env.TINY_TEST_DATA ?? "", "text");
test("a model of llama2.c writes word pieces", { skip: !process.env.TINY_TEST_DATA }, () =>
  inLab(async (page) => {
    const tokenizer = ["--tokenizer", join(llama, "tok512.bin")];
    printed("convert", join(llama, "stories260K.bin"), ...tokenizer, "stories.tiny");
    await openModel(page, "stories.tiny");
    await page.getByLabel("Prompt").fill("Once upon a time");
    const text = generated("stories.tiny", "--prompt", "Once upon a time");
    await writes(page, text);
    await pick(page, 4);
    const prompt = await assertAttention(page, "stories.tiny", "block3_attention", 5, 8);
    assert.equal(prompt, "Once upon a time");
    assert.equal(await page.locator("#in-float").isVisible(), true);

    const card = cards(page).last();
    await button(card, "Make C").click();
    await says(card, "Open a text in part 1");
    await open(page, "ranges", "stories.txt", text.repeat(4));
    await showing(page, "#ranges-text", "stories.txt");
    await button(card, "Make C").click();
    await card.getByRole("link", { name: "stories.c" }).waitFor();
  }),
);

test("Firefox trains on a text, writes the command's text, and shows attention", () =>
  inFirefox("form=kind:text,data:pasted.txt,steps:60,lr:0.005", async (page, shows) => {
    await (await page.$("#open-text-file")).uploadFile(join(folder, "story.txt"));
    await shows("--data story.txt");
    await page.click("#train");
    await shows("after 60 steps.");
    assert.equal(await page.$eval("#written", (it) => it.textContent), generated("cats.tiny"));
    await page.click("#token-9");
    await shows("the 9 characters before it");
  }));
