import type * as GeoJson from 'geojson';

/** Looks at a location and height from `range` metres. A tilt of 0 is straight down. */
export type Camera = Record<'lon' | 'lat' | 'height' | 'range' | 'tilt' | 'heading', number>;
export type Stroke = { width: number; color: string };
export type Ring = GeoJson.Position[];
export type Geometry = GeoJson.Polygon | GeoJson.MultiPolygon | GeoJson.LineString;
export type Feature = GeoJson.Feature<Geometry, { color: string }> & { id: number };

export interface Scene {
  view: { width: number; height: number; focalPx: number; base: string };
  cameras: Camera[];
  /** A Mercator map with no terrain, instead of the globe. */
  flat?: boolean;
  outline?: Stroke;
  lineWidth?: number;
  motion?: { radius: number; step: number; frames: number };
  edit?: { feature: Feature; stepLon: number };
}

/** An engine, started for one scene. */
export interface Peer {
  gl: WebGLRenderingContext | WebGL2RenderingContext;
  setCamera(camera: Camera): void;
  add(geojson: ArrayBuffer): void | Promise<void>;
  move(features: Feature[]): void | Promise<void>;
  /** Draws one frame before it returns. */
  draw(): void;
  /** Whether the last frame had all its data loaded. */
  isComplete(): boolean;
  /** Resolves when drawing another frame may make progress. */
  wait(): Promise<unknown>;
  /** Returns the id of the feature at a pixel. */
  pick(x: number, y: number): unknown;
  /** Turns rasterisation off or on. Terrain loads sooner without it. */
  setRasterizerDiscard?(isEnabled: boolean): void;
}

/** `meanRed` is the mean of the image's red channel, from 0 to 1. `isValid` is whether the result passed its check. */
export type Sample = { ms: number; isValid: boolean; meanRed?: number };

export interface Measured {
  renderer?: string;
  loadMs?: number;
  frames: Sample[];
  edits: Sample[];
  picks: Sample[];
}

declare global {
  interface Window {
    /** `report` and `save` send results from the page to `run.js`. */
    report(measured: Measured): Promise<void>;
    save(dataUrl: string): Promise<void>;
    measure(scene: string, peer: string, seconds: number): Promise<void>;
    CESIUM_BASE_URL: string;
    // biome-ignore lint/suspicious/noExplicitAny: WorldWind has no type declarations.
    WorldWind: Record<string, any>;
  }
}
