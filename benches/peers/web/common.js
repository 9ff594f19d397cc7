/** @import { Feature, Ring, Scene, Stroke } from '../types.d.ts' */

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {() => boolean} condition */
export async function waitUntil(condition) {
  do await sleep(1);
  while (!condition());
}

/** @type {(geojson: ArrayBuffer) => Feature[]} */
export const parseFeatures = (geojson) => JSON.parse(new TextDecoder().decode(geojson)).features;

/** @type {(feature: Feature) => Ring[][]} */
export const getPolygons = ({ geometry }) => {
  if (geometry.type === 'LineString') return [];
  return geometry.type === 'Polygon' ? [geometry.coordinates] : geometry.coordinates;
};

/**
 * Returns a feature's line, or its outlines.
 * @type {(feature: Feature, scene: Scene) => ({ id: number, points: Ring } & Stroke)[]}
 */
export const getLines = (feature, { outline, lineWidth = 1 }) => {
  const { id, geometry, properties } = feature;
  if (geometry.type === 'LineString')
    return [{ id, points: geometry.coordinates, width: lineWidth, color: properties.color }];
  return outline ? getPolygons(feature).flatMap((rings) => rings.map((points) => ({ id, points, ...outline }))) : [];
};

/** @param {number} degrees */
export const toRadians = (degrees) => (degrees * Math.PI) / 180;

/**
 * Splits a list into batches of 1,000, which can be culled and edited independently.
 * @type {<T>(list: T[]) => T[][]}
 */
export const splitIntoBatches = (list) =>
  Array.from({ length: Math.ceil(list.length / 1000) }, (_, i) => list.slice(i * 1000, (i + 1) * 1000));
