// The measurements, which are the same for every peer.
/** @import { Feature, Measured, Peer, Sample, Scene } from '../types.d.ts' */
import { getPolygons, parseFeatures, sleep } from './common.js';

/** @type {Record<string, (container: HTMLElement, scene: Scene) => Promise<Peer>>} */
const PEERS = {
  cesium: async (...args) => (await import('./cesium.js')).start(...args, 'vector'),
  'cesium-ground': async (...args) => (await import('./cesium.js')).start(...args, 'ground'),
  maplibre: async (...args) => (await import('./maplibre.js')).start(...args),
  worldwind: async (...args) => (await import('./worldwind.js')).start(...args),
};

// Anisotropic filtering is slow on a CPU, so it is disabled for the peers.
for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext]) {
  /** @type {(name: string) => unknown} */
  const getExtension = prototype.getExtension;
  /** @type {(this: WebGLRenderingContext, name: string) => unknown} */
  const value = function (name) {
    return name.includes('anisotropic') ? null : getExtension.call(this, name);
  };
  Object.defineProperty(prototype, 'getExtension', { value });
}

/** Times and validates the frames of a peer, and stores the last two. */
class Harness {
  /**
   * @param {Peer} peer
   * @param {Scene['view']} view
   */
  constructor(peer, view) {
    this.peer = peer;
    this.view = view;
    /** The last frame: bottom row first, with red in the lowest byte. */
    this.lastFrame = new Uint32Array(view.width * view.height);
    this.previousFrame = this.lastFrame.slice();
  }

  /** @type {(width: number, height: number, into: Uint8Array) => void} */
  readPixels(width, height, pixels) {
    const { gl } = this.peer;
    const framebuffer = gl.getParameter(gl.FRAMEBUFFER_BINDING);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
  }

  /**
   * Times a change up to the first frame that the peer calls complete, and then reads that frame back.
   * @param {() => unknown} change
   */
  async measureFrame(change) {
    const start = performance.now();
    await change();
    for (;;) {
      this.peer.draw();
      this.readPixels(1, 1, new Uint8Array(4)); // Waits for the GPU.
      if (this.peer.isComplete()) break;
      await this.peer.wait();
    }
    const ms = performance.now() - start;
    [this.previousFrame, this.lastFrame] = [this.lastFrame, this.previousFrame];
    this.readPixels(this.view.width, this.view.height, new Uint8Array(this.lastFrame.buffer));
    let [red, changedCount] = [0, 0];
    for (let i = 0; i < this.lastFrame.length; i++) {
      red += this.lastFrame[i] & 255;
      changedCount += Number(this.lastFrame[i] !== this.previousFrame[i]);
    }
    const meanRed = red / 255 / this.lastFrame.length;
    return { ms, meanRed, isValid: meanRed > 0 && changedCount >= 20 };
  }

  /**
   * Times a change until the image stops changing, since a peer may report completion before new data is visible.
   * @param {() => unknown} change
   */
  async measureUntilStable(change) {
    let sample = await this.measureFrame(change);
    for (let attempt = 0; attempt < 5; attempt++) {
      await sleep(0);
      const next = await this.measureFrame(() => {});
      if (!next.isValid) break;
      sample = { ...next, ms: sample.ms + next.ms };
    }
    return sample;
  }

  /** Returns the centroid of the magenta pixels. */
  findMarker() {
    let [x, y, count] = [0, 0, 0];
    this.lastFrame.forEach((pixel, i) => {
      if ((pixel & 255) <= 220 || ((pixel >> 8) & 255) >= 40 || ((pixel >> 16) & 255) <= 220) return;
      x += i % this.view.width;
      y += this.view.height - 1 - Math.floor(i / this.view.width);
      count++;
    });
    return { x: x / count, y: y / count };
  }

  /** Draws a frame and saves it, before the browser clears the canvas. */
  async saveScreenshot() {
    this.peer.draw();
    await window.save(/** @type {HTMLCanvasElement} */ (this.peer.gl.canvas).toDataURL());
  }
}

/** @type {(feature: Feature, east: number, north: number) => Feature} */
function translateFeature(feature, east, north) {
  const coordinates = getPolygons(feature)[0].map((ring) => ring.map(([x, y]) => [x + east, y + north]));
  return { ...feature, geometry: { type: 'Polygon', coordinates } };
}

window.measure = async (name, peerName, seconds) => {
  /** @type {Scene} */
  const scene = await (await fetch(`/scenes/${name}.json`)).json();
  const { cameras, motion, edit } = scene;
  const peer = await PEERS[peerName](/** @type {HTMLElement} */ (document.getElementById('view')), scene);
  const harness = new Harness(peer, scene.view);
  const renderer = peer.gl.getParameter(
    peer.gl.getExtension('WEBGL_debug_renderer_info')?.UNMASKED_RENDERER_WEBGL ?? peer.gl.RENDERER,
  );
  /** @type {Measured} */
  const measured = { renderer, frames: [], edits: [], picks: [] };
  /**
   * Takes `count` samples, or as many as fit into `budget` seconds, and at least three.
   * @type {(list: Sample[], count: number, budget: number, take: (i: number) => Sample | Promise<Sample>) => Promise<void>}
   */
  const collectSamples = async (list, count, budget, measureSample) => {
    for (let i = 0, elapsedMs = 0; i < count && (i < 3 || elapsedMs < budget * 1000); i++) {
      list.push(await measureSample(i));
      elapsedMs += list[i].ms;
      await window.report(measured);
    }
  };

  peer.setRasterizerDiscard?.(true);
  for (const index of [cameras.length - 1, cameras.length >> 1, 0])
    await harness.measureFrame(() => peer.setCamera(cameras[index]));
  peer.setRasterizerDiscard?.(false);
  await harness.measureFrame(() => {});

  const geojson = async () => (await fetch(`/scenes/${name}.geojson`)).arrayBuffer();
  await geojson().then(async (bytes) => {
    measured.loadMs = (await harness.measureUntilStable(() => peer.add(bytes))).ms;
  });
  await window.report(measured);

  if (motion) {
    const features = parseFeatures(await geojson());
    await collectSamples(measured.frames, motion.frames, seconds, (i) => {
      const [east, north] = [Math.cos, Math.sin].map((wave) => motion.radius * wave(motion.step * i));
      const moved = features.map((feature) => translateFeature(feature, east, north));
      return harness.measureUntilStable(() => peer.move(moved));
    });
  } else {
    await collectSamples(measured.frames, cameras.length - 1, seconds, (i) =>
      harness.measureFrame(() => peer.setCamera(cameras[i + 1])),
    );
  }
  await harness.saveScreenshot();
  if (!edit) return;

  await harness.measureUntilStable(() => peer.setCamera(cameras[0]));
  await collectSamples(measured.edits, 5, seconds / 4, async (i) => {
    const direction = i % 2 ? -1 : 1;
    const [before, moved] = [harness.findMarker(), translateFeature(edit.feature, edit.stepLon * direction, 0)];
    const { ms } = await harness.measureUntilStable(() => peer.move([moved]));
    return { ms, isValid: (harness.findMarker().x - before.x) * direction > 20 };
  });
  // Each pick uses a different pixel, since a peer may cache its last result.
  const { x, y } = harness.findMarker();
  await collectSamples(measured.picks, 21, seconds / 10, (i) => {
    const start = performance.now();
    const id = peer.pick(x + (i % 7) - 3, y + Math.floor(i / 7) - 1);
    return { ms: performance.now() - start, isValid: id === edit.feature.id };
  });
};
