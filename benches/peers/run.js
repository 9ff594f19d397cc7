// node run.js DIRECTORY SCENE PEER SECONDS: measures one peer on one scene in a fresh browser, and prints JSON.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { serve } from './server.js';

const FLAGS = [
  // With `--use-angle=gl` Chromium would silently use SwiftShader instead of Mesa.
  '--use-gl=angle',
  '--use-angle=gl-egl',
  '--ignore-gpu-blocklist',
  '--disable-gpu-watchdog',
  '--disable-accelerated-2d-canvas',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];
/** The timeout of a whole run, as a multiple of the time limit of its camera path. */
const TIMEOUT_FACTOR = 4.5;

/**
 * Returns the resident megabytes, summed over all descendants of a process.
 * @param {number | string} pid
 * @returns {number}
 */
function sumResidentMb(pid) {
  try {
    const read = (/** @type {string} */ file) => fs.readFileSync(`/proc/${file}`, 'utf8');
    const childLists = fs.readdirSync(`/proc/${pid}/task`).map((thread) => read(`${pid}/task/${thread}/children`));
    const readResidentMb = (/** @type {string} */ child) =>
      Number(/VmRSS:\s+(\d+)/.exec(read(`${child}/status`))?.[1] ?? 0) / 1024;
    return (childLists.join(' ').match(/\d+/g) ?? [])
      .map((child) => readResidentMb(child) + sumResidentMb(child))
      .reduce((a, b) => a + b, 0);
  } catch {
    return Number.NaN; // A descendant exited during the scan, so this sample is dropped.
  }
}

function findChromium() {
  const directories = (process.env.PATH ?? '').split(path.delimiter);
  const files = ['chromium', 'chromium-browser'].flatMap((name) =>
    directories.map((directory) => path.join(directory, name)),
  );
  const found = files.find((file) => fs.existsSync(file));
  if (!found) throw new Error('chromium is not on the PATH');
  return found;
}

const [directory, scene, peer, seconds] = process.argv.slice(2);
if (!seconds) throw new Error('usage: node run.js DIRECTORY SCENE PEER SECONDS');
const origin = await serve(directory);
// Chromium refuses to run as root with its sandbox on.
const browser = await chromium.launch({
  executablePath: findChromium(),
  args: FLAGS,
  chromiumSandbox: process.getuid?.() !== 0,
});
const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });

/** @type {Partial<import('./types.d.ts').Measured> & { error?: string, peakMb: number }} */
const result = { peakMb: 0 };
/** @param {string} message */
const recordError = (message) => {
  result.error ??= message.split('\n')[0].slice(0, 200);
};
page.on('console', (message) => message.type() === 'error' && recordError(message.text()));
page.on('pageerror', (error) => recordError(error.message));
await page.exposeFunction('report', (/** @type {object} */ measured) => void Object.assign(result, measured));
await page.exposeFunction('save', (/** @type {string} */ url) =>
  fs.writeFileSync(path.join(directory, `${scene}.${peer}.png`), url.split(',')[1], 'base64'),
);
await page.goto(`${origin}/web/index.html`);

let baselineMb = Number.NaN;
while (Number.isNaN(baselineMb)) baselineMb = await sleep(500).then(() => sumResidentMb(process.pid));
setInterval(() => {
  result.peakMb = Math.max(result.peakMb, sumResidentMb(process.pid) - baselineMb || 0);
}, 250);

const timeoutSeconds = Number(seconds) * TIMEOUT_FACTOR;
await Promise.race([
  page.evaluate(([scene, peer, seconds]) => window.measure(scene, peer, Number(seconds)), [scene, peer, seconds]),
  sleep(timeoutSeconds * 1000).then(() => recordError(`timed out after ${timeoutSeconds} s`)),
]).catch((error) => recordError(error.message));
await new Promise((resolve) => process.stdout.write(`${JSON.stringify(result)}\n`, resolve));
// On exit Playwright kills a browser that is too busy to close.
await Promise.race([browser.close(), sleep(2000)]);
process.exit();
