// What the tests of the pages share. They need build/bin/tiny, and chromium on the PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const folder = mkdtempSync(join(tmpdir(), "tiny-page-"));
export const seven = join(root, "data/pictures/7.png");
export const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-sync",
    // It reads these files anew whenever a page opens the microphone or the camera.
    "--use-fake-device-for-media-stream",
    `--use-file-for-fake-audio-capture=${join(folder, "microphone.wav")}`,
    `--use-file-for-fake-video-capture=${join(folder, "camera.y4m")}`,
  ],
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** What the command prints. @param {string[]} words */
export function printed(...words) {
  const options = { cwd: folder, encoding: "utf8", stdio: "pipe" };
  return execFileSync(join(root, "build/bin/tiny"), [...words, "--threads", "1"], options);
}

/** @param {string[]} words */
export const tiny = (...words) => JSON.parse(printed(...words, "--json"));

/**
 * Opens a page, uses it, and checks that it made no error and no request.
 * @param {string} name of its file, perhaps with a #fragment
 * @param {(page: import("playwright-core").Page) => Promise<void>} use
 * @param {import("playwright-core").BrowserContextOptions} [device] such as viewport, colorScheme
 */
export async function visit(name, use, device = {}) {
  const page = await browser.newPage({ reducedMotion: "reduce", ...device });
  const [file, fragment] = name.split("#");
  const url = pathToFileURL(join(folder, file)).href;
  const problems = [];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  const isOwn = (address) => address === url || /^(blob|data):/.test(address);
  page.on("request", (request) => isOwn(request.url()) || problems.push(request.url()));
  await page.goto(fragment ? `${url}#${fragment}` : url);
  assert.deepEqual(problems, []);
  await use(page);
  assert.deepEqual(problems, []);
  await page.close();
}

/** Clicks the middle of one dot of a picture of tiny explore. */
export async function clickDot(picture, x, y) {
  const dot = await picture.evaluate(
    (it) => it.getBoundingClientRect().width / it.style.getPropertyValue("--columns"),
  );
  await picture.click({ position: { x: (x + 0.5) * dot, y: (y + 0.5) * dot } });
}
