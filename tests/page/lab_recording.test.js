// The lab's sound and camera, with the browsers' fake devices.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { browser, folder, printed } from "./browser.js";
import { sound, writeFilm, writePhoto, writeWav } from "./fake_devices.js";
import {
  asksBeforeClosing,
  assertSameFile,
  button,
  cards,
  download,
  drop,
  inFirefox,
  inLab,
  lab,
  open,
  says,
  showing,
} from "./lab_page.js";

const allowed = { permissions: ["microphone", "camera"] };
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const classOf = (page, name) => page.getByRole("group", { name, exact: true });
const soundFiles = (name, count) =>
  times(count, (i) => writeWav(`${name}${i}.wav`, sound(name, 1.5)));
const playInMicrophone = (name) => writeWav("microphone.wav", sound(name, 7, 48000), 48000);

/** Chooses a kind of data, and keeps the streams that the page opens, to see when they end. */
async function chooseKind(page, kind) {
  await page.check(`[name=kind][value=${kind}]`);
  await page.evaluate(() => {
    const { mediaDevices } = navigator;
    if (window.tracks || !mediaDevices) return;
    window.tracks = [];
    const original = mediaDevices.getUserMedia.bind(mediaDevices);
    mediaDevices.getUserMedia = async (wishes) => {
      const stream = await original(wishes);
      window.tracks.push(...stream.getTracks());
      return stream;
    };
  });
  return page.locator(`#${kind}-source`);
}

const devicesInUse = (page) =>
  page.evaluate(() => window.tracks.filter((track) => track.readyState === "live").length);

/** Waits until the page has followed its link, which sets the kind of data. */
async function reload(page) {
  await page.reload();
  await showing(page, "#verdict", "It says");
}

async function rename(page, from, to) {
  await classOf(page, from).getByRole("textbox").fill(to);
  await page.keyboard.press("Enter");
}

async function addFiles(page, name, paths, total = paths.length) {
  await classOf(page, name).locator("[type=file]").setInputFiles(paths);
  await says(classOf(page, name), `${total} take`);
}

async function recordTake(page, device, name, total) {
  await button(page, `Turn on the ${device}`).click();
  await button(classOf(page, name), "Record").click();
  await says(classOf(page, name), `${total} take`);
  await button(page, `Turn off the ${device}`).click();
}

async function train(page, steps) {
  await page.locator("summary", { hasText: "More settings" }).click();
  await page.locator("[name=steps]:visible").fill(steps);
  await button(page, "Train").click();
  await says(cards(page).last(), "Finished");
  return cards(page).last();
}

async function assertAlert(page, text) {
  await showing(page, "#alert", text);
  await button(page, "Close").click();
}

/** Saves an archive, unpacks it where the command looks for it, and gives its bytes. */
async function unpack(page, within, name) {
  const bytes = await download(page, button(within, `Save ${name}.zip`));
  writeFileSync(join(folder, `${name}.zip`), bytes);
  rmSync(join(folder, name), { recursive: true, force: true });
  execFileSync("unzip", ["-q", `${name}.zip`], {
    cwd: folder,
    env: { ...process.env, LC_ALL: "C.UTF-8" },
  });
  return bytes;
}

/** `prepare` puts a class before the fake device, which reads its file when it is opened. */
async function assertLiveAnswers(page, start, device, names, prepare) {
  for (const name of names) {
    prepare(name);
    await button(page, "Next sample ▶").click();
    await showing(page, "#sample-name", "/test/");
    assert.equal(await devicesInUse(page), 0);
    await button(page, start).click();
    await showing(page, "#sample-name", `The ${device}`);
    await showing(page, "#verdict", `It says ${name}`);
  }
  assert.equal(await devicesInUse(page), 1);
}

/** Listening turns the recorder's microphone off, and leaving the tab ends the listening. */
async function assertOneDeviceAtMost(page) {
  for (const [start, place] of [
    ["Turn on the microphone", "#sound-source"],
    ["Listen", "#live"],
  ]) {
    await button(page, start).click();
    await page.locator(`${place} meter`).waitFor();
    assert.equal(await devicesInUse(page), 1);
  }
  await page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
    delete document.hidden;
  });
  assert.equal(await devicesInUse(page), 0);
}

/** The model and its C are the command's, and the rest of the page works on the model. */
async function assertCardWorks(page, card, data, net) {
  await card.getByText("Its command").click();
  await unpack(page, card, data);
  await assertSameFile(page, card);
  await button(card, "Make C").click();
  const code = await download(page, card.getByRole("link", { name: `${net}.c` }));
  printed("quantize", `${net}.tiny`, "--out", `${net}-frozen.tiny`);
  printed("convert", `${net}-frozen.tiny`, `${net}.c`);
  assert.equal(`${code}`, readFileSync(join(folder, `${net}.c`), "utf8"));
  execFileSync("cc", ["-std=c99", "-Wall", "-Werror", "-c", `${net}.c`], { cwd: folder });

  await page.getByRole("img", { name: "What the network sees" }).waitFor();
  await button(card, "Keep learning in integers…").click();
  await card.locator("[name=epochs]").fill("1");
  await button(card, "Start").click();
  await showing(page, "#chosen-status", /then in integers.*Finished/);
  await assertSameFile(page, cards(page).last());
}

test("it learns sounds from files and from the microphone, and names them live", () =>
  inLab(async (page) => {
    const source = await chooseKind(page, "sound");
    await rename(page, "yes", "low");
    await rename(page, "no", "high");
    await addFiles(page, "background", soundFiles("background", 4));
    for (const name of ["low", "high"]) await addFiles(page, name, soundFiles(name, 3));
    await button(page, "Train").click();
    await assertAlert(page, 'Still missing: 1 for "low", 1 for "high"');
    // The fourth take is a test, so the score shows that the microphone's takes are right.
    for (const name of ["low", "high"]) {
      playInMicrophone(name);
      await recordTake(page, "microphone", name, 4);
    }
    const settings = await page.evaluate(() => window.tracks[0].getSettings());
    assert.ok(
      !settings.noiseSuppression && !settings.autoGainControl && !settings.echoCancellation,
    );
    await source.getByRole("button", { name: "Play take 4" }).last().click();

    const card = await train(page, "100");
    await says(card, "100.00% on 3 test samples");
    await says(card, "from 3 test takes, so it is only a rough guess");
    await assertLiveAnswers(page, "Listen", "microphone", ["high", "low"], playInMicrophone);
    await button(page, "Stop").click();
    assert.equal(await devicesInUse(page), 0);
    await assertOneDeviceAtMost(page);

    // The card keeps the takes that it has learned from.
    await button(classOf(page, "low"), "Delete take 1").click();
    await assertCardWorks(page, cards(page).nth(1), "sounds", "keywords");
    assert.equal(await asksBeforeClosing(page), true);
    await page.click("#follow");
    await says(page.frameLocator("#explored iframe"), "✓");
  }, allowed));

test("it learns pictures from the camera, tests on whole takes, and names them live", () =>
  inLab(async (page) => {
    await chooseKind(page, "camera");
    await rename(page, "hand", "upright");
    await rename(page, "cup", "level");
    await button(classOf(page, "nothing"), "Remove").click();
    const film = (name) => writeFilm("camera.y4m", name);
    for (const name of ["upright", "level"]) {
      await addFiles(
        page,
        name,
        times(3, (i) => writePhoto(`${name}${i}.bmp`, name)),
      );
      film(name);
      await recordTake(page, "camera", name, 4);
    }
    const card = await train(page, "80");
    await says(card, "100.00% on 20 test samples");
    await says(card, "from 2 test takes");
    await assertLiveAnswers(page, "Use the camera", "camera", ["upright", "level"], film);
    await chooseKind(page, "digits");
    assert.equal(await devicesInUse(page), 0);
    await assertCardWorks(page, cards(page).nth(1), "pictures", "resnet");
    const filesIn = (split) => readdirSync(join(folder, "pictures", split, "level")).length;
    assert.deepEqual([filesIn("train"), filesIn("test")], [3, 10]);

    // A model that is opened again sees the camera too, until another model is chosen.
    await open(page, "model", "opened.tiny", readFileSync(join(folder, "resnet.tiny")));
    await showing(page, "#verdict", "Give it a picture");
    await button(page, "Use the camera").click();
    await showing(page, "#verdict", "It says level");
    await cards(page).first().getByRole("radio").check();
    assert.equal(await devicesInUse(page), 0);

    // The frames of a take stay together when the archive is opened.
    await reload(page);
    await chooseKind(page, "camera");
    await drop(page, "#training", "pictures.zip");
    await says(page.locator("#camera-source"), "The score comes from 2 test takes");
    assert.equal(await page.locator("#camera-source .takes li").count(), 8);
    // They also stay together as single files, and no frame can come in twice.
    const frames = times(
      10,
      (i) => `pictures/test/level/take0004-${`${i + 1}`.padStart(2, 0)}.png`,
    );
    const [first, last] = ["first", "last"].map((it) => `#camera-source .classes > :${it}-child`);
    await drop(page, first, frames[4]);
    await assertAlert(page, 'the class "level" has a copy of it already');
    await button(classOf(page, "level"), "Delete take 4").click();
    await drop(page, last, ...frames);
    await page.locator("#camera-source .takes li").nth(7).waitFor();
    assert.equal(await page.locator("#camera-source .takes li").count(), 8);
  }, allowed));

test("names become safe folders, bad files are named, and an archive brings the takes back", () =>
  inLab(async (page) => {
    const source = await chooseKind(page, "sound");
    assert.equal(await asksBeforeClosing(page), false);
    await rename(page, "yes", "../<b>да</b>");
    await rename(page, "no", "BACKGROUND");
    await rename(page, "background", "test");
    const names = ["test", "_.__b_да__b_", "BACKGROUND 2"];
    await says(source, '"../<b>да</b>" was changed, because each class becomes a folder');
    const kinds = ["background", "low", "high"];
    for (const [i, name] of names.entries()) await addFiles(page, name, soundFiles(kinds[i], 4));
    assert.equal(await cards(page).count(), 1); // Enter has started no run

    writeFileSync(join(folder, "text.wav"), "This is no sound.");
    writeFileSync(join(folder, "text.mp3"), "This is no sound.");
    writeFileSync(join(folder, "text.zip"), "This is no archive.");
    writeWav("silent.wav", new Int16Array(8000));
    const refusals = {
      "text.wav": /text.wav: .*WAV/,
      "text.mp3": "text.mp3: the browser cannot read it as a sound",
      "text.zip": "text.zip: it is not a zip archive",
      "silent.wav": "silent.wav: it holds only silence",
      "background3.wav": 'the class "test" has a copy of it already',
    };
    const firstClass = "#sound-source .classes > li:first-child";
    for (const [file, why] of Object.entries(refusals)) {
      await drop(page, firstClass, file);
      await assertAlert(page, why);
    }
    writeWav("decoded.audio", sound("background", 1.5, 44100), 44100); // the browser reads this one
    await drop(page, "#training", "decoded.audio");
    await assertAlert(page, "drop it on the class");
    await drop(page, firstClass, "decoded.audio");
    await says(classOf(page, "test"), "5 takes");

    assert.equal(await asksBeforeClosing(page), true);
    await unpack(page, source, "sounds");
    assert.equal(await asksBeforeClosing(page), false);
    assert.deepEqual(readdirSync(join(folder, "sounds/train")).sort(), [...names].sort());
    await reload(page);
    await drop(page, "#training", "sounds.zip");
    await says(source, "Ready to train");
    assert.equal(await asksBeforeClosing(page), false);
    await assertSameFile(page, await train(page, "3"));
    await says(page.locator("#output"), names[1]);
  }));

test("a device that is refused, silent or dark says so", async () => {
  writeFilm("camera.y4m", "dark"); // without its file, there is no fake camera to refuse
  await inLab(async (page) => {
    for (const [kind, device] of Object.entries({ sound: "microphone", camera: "camera" })) {
      const source = await chooseKind(page, kind);
      await button(page, `Turn on the ${device}`).click();
      await says(source, new RegExp(`not allowed to use the ${device}.*use files in place`));
    }
    await page.context().grantPermissions(allowed.permissions);
    await button(page, "Turn on the camera").click();
    await says(page, "only a black picture");
    await page.evaluate(() => window.tracks[0].stop());
    await says(page, "unplugged");

    writeWav("microphone.wav", new Int16Array(16000));
    await chooseKind(page, "sound");
    await button(page, "Turn on the microphone").click();
    await button(classOf(page, "yes"), "Record").click();
    await assertAlert(page, "The take was not kept: it holds only silence");
    await says(page, "the microphone gives only silence");
  });
});

test("a page from plain http says why it has no microphone", async () => {
  const page = await browser.newPage();
  await page.route("**", (route) => route.fulfill({ path: lab })); // nothing goes to the network
  await page.goto("http://lab.test/");
  await chooseKind(page, "sound");
  await button(page, "Turn on the microphone").click();
  await says(page, "from localhost or over https");
  await page.close();
});

const keywords = `${process.env.TINY_TEST_DATA}/tflite/keywords-int8.tflite`;
test("an imported keyword spotter listens", { skip: !process.env.TINY_TEST_DATA }, () =>
  inLab(async (page) => {
    playInMicrophone("background");
    await drop(page, "#asking", keywords);
    await says(cards(page).last(), "Opened");
    await page.locator("#import").evaluate((panel) => (panel.open = true));
    await page.selectOption("[name=features]", "examples/mlperf_keywords.json");
    await button(page, "Listen").click();
    await showing(page, "#verdict", "It says 10"); // its class for silence
  }, allowed),
);

test("Firefox records, trains and answers live", () => {
  const fakes = {
    "media.navigator.streams.fake": true,
    "media.navigator.permission.disabled": true,
    "media.cubeb.force_mock_context": true, // without a loudspeaker, Firefox processes no sound
  };
  const use = async (page, shows) => {
    const click = (text) => page.locator(`button:not([hidden])::-p-text(${text})`).click();
    const addTo = async (kind, place, paths) => {
      const row = `#${kind}-source .classes > li:nth-child(${place})`;
      await (await page.$(`${row} [type=file]`)).uploadFile(...paths);
      await page.waitForSelector(`${row} .takes li:nth-child(${paths.length})`);
    };
    const recordLast = (kind) => page.locator(`#${kind}-source li:last-child .record`).click();

    await addTo("sound", 1, soundFiles("background", 4));
    await addTo("sound", 2, soundFiles("low", 4));
    await addTo("sound", 3, soundFiles("high", 3));
    await click("Turn on the microphone");
    await recordLast("sound");
    await shows("Ready to train");
    await page.click("#train");
    await shows("Finished");
    await click("Listen");
    await shows("The microphone");
    await shows("It says no"); // the third class, since the fake microphone gives a high tone

    await page.click("[name=kind][value=camera]");
    await addTo(
      "camera",
      1,
      times(4, (i) => writePhoto(`upright${i}.bmp`, "upright")),
    );
    await addTo(
      "camera",
      2,
      times(4, (i) => writePhoto(`level${i}.bmp`, "level")),
    );
    await addTo(
      "camera",
      3,
      times(3, (i) => writePhoto(`wall${i}.bmp`, "wall")),
    );
    await click("Turn on the camera");
    await recordLast("camera");
    await page.waitForSelector("#camera-source .classes > :last-child .test-take");
    await page.$eval("[data-for=camera] [name=steps]", (field) => (field.value = "10"));
    await page.click("#train");
    await shows("on 12 test samples");
    await click("Use the camera");
    await shows("The camera");
  };
  const tone = { "media.navigator.audio.fake_frequency": 2000 };
  return inFirefox("form=kind:sound,data:sounds,steps:100,batch:16", use, { ...fakes, ...tone });
});
