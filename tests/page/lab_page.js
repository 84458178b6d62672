// What the tests of the lab share. They need build/lab.html too, and firefox-esr on the PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { folder, root, visit } from "./browser.js";

export const lab = join(folder, "lab.html");
copyFileSync(join(root, "build/lab.html"), lab);
for (const name of ["data", "docs", "examples"]) symlinkSync(join(root, name), join(folder, name));

export const cards = (page) => page.locator("#models li");
export const chosenCard = (page) =>
  cards(page).filter({ has: page.locator("[name=model]:checked") });
export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const field = (within, name) => within.getByRole("spinbutton", { name, exact: true });
export const says = (within, text) => within.getByText(text).first().waitFor();
export const showing = (page, id, text) => page.locator(id).filter({ hasText: text }).waitFor();

/** The texts of the cells, in each row below an element. */
export const rowsOf = (page, selector) =>
  page
    .locator(`${selector} tr`)
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

export function inLab(use, device) {
  const whenLoaded = async (page) => {
    page.setDefaultTimeout(120_000);
    await showing(page, "#verdict", "It says");
    await use(page);
    assert.deepEqual(await page.locator("#alert:visible").allTextContents(), []);
  };
  return visit("lab.html", whenLoaded, device);
}

export const goTo = (page, fragment) => page.evaluate((text) => (location.hash = text), fragment);

/** Starts a run through a link, and gives its card once it shows `status`. */
export async function run(page, settings, status = "Finished") {
  const card = cards(page).nth(await cards(page).count());
  await goTo(page, `run=${settings}`);
  await says(card, status);
  return card;
}

export async function download(page, control) {
  const [file] = await Promise.all([page.waitForEvent("download"), control.click()]);
  return readFileSync(await file.path());
}

/** Gives a card's command to a shell, and returns the file that it writes. */
async function writtenByCommand(card) {
  const line = await card.locator(".command").textContent();
  const env = { PATH: join(root, "build/bin") };
  execFileSync("/bin/sh", ["-c", line], { cwd: folder, env, stdio: "pipe" });
  return readFileSync(join(folder, line.split(" ").pop()));
}

export async function assertSameFile(page, card) {
  const saved = await download(page, button(card, "Save"));
  assert.ok(
    saved.equals(await writtenByCommand(card)),
    await card.locator(".command").textContent(),
  );
}

/** Opens a file with the button for a "model", a "table" or a "sample". */
export function open(page, what, name, content) {
  writeFileSync(join(folder, name), content);
  return page.setInputFiles(`#open-${what}-file`, join(folder, name));
}

export async function draw(page, ...points) {
  await page.locator("#pad").scrollIntoViewIfNeeded();
  const { x, y, width } = await page.locator("#pad").boundingBox();
  for (const [i, [across, down]] of points.entries()) {
    await page.mouse.move(x + across * width, y + down * width, { steps: 4 });
    if (i === 0) await page.mouse.down();
  }
  await page.mouse.up();
}

/** Drops files on an element. A relative path is in the tests' folder. */
export function drop(page, selector, ...paths) {
  const files = paths.map((path) => [
    basename(path),
    readFileSync(resolve(folder, path), "base64"),
  ]);
  return page.locator(selector).evaluate((element, given) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of given) {
      dataTransfer.items.add(
        new File([Uint8Array.from(atob(text), (it) => it.charCodeAt(0))], name),
      );
    }
    element.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, files);
}

/** Whether the page would ask before it closes. */
export const asksBeforeClosing = (page) =>
  page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));

/**
 * Opens the lab in Firefox, and gives `use` Puppeteer's page and a function that waits for a text.
 * Playwright drives only a Firefox of its own making.
 */
export async function inFirefox(fragment, use, extraPrefsFirefox = {}) {
  const executablePath = execFileSync("which", ["firefox-esr"], { encoding: "utf8" }).trim();
  const firefox = await puppeteer.launch({
    browser: "firefox",
    executablePath,
    extraPrefsFirefox,
    timeout: 120_000,
  });
  try {
    const page = await firefox.newPage();
    page.setDefaultTimeout(120_000);
    const shows = (text) =>
      page.waitForFunction((it) => document.body.innerText.includes(it), {}, text);
    await page.goto(`${pathToFileURL(lab)}#${fragment}`);
    await shows("A trained LeNet");
    await use(page, shows);
  } finally {
    await firefox.close();
  }
}
