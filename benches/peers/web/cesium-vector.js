// Cesium's buffer collections, clamped to the terrain, whose shader looks their edges up.
/** @import { Feature, Ring, Scene } from '../types.d.ts' */
import * as C from 'cesium';
import { getLines, getPolygons, splitIntoBatches } from './common.js';

/** @param {Ring} points */
function packPositions(points) {
  const [components, point] = [new Float64Array(points.length * 3), new C.Cartesian3()];
  points.forEach(([lon, lat], i) => {
    const { x, y, z } = C.Cartesian3.fromDegrees(lon, lat, 0, undefined, point);
    components[3 * i] = x;
    components[3 * i + 1] = y;
    components[3 * i + 2] = z;
  });
  return components;
}

/** @param {Ring[]} rings */
const packRings = (rings) => packPositions(rings.flatMap((ring) => ring.slice(0, -1)));

/** @param {unknown[][]} lists */
const totalLength = (lists) => lists.reduce((sum, list) => sum + list.length, 0);

/**
 * @param {C.Scene} scene
 * @param {Scene} description
 */
export function createVectorShapes({ primitives }, description) {
  const [polygon, polyline] = [new C.BufferPolygon(), new C.BufferPolyline()];
  /** @type {{ collection: C.BufferPolygonCollection, index: number }[]} */
  const slots = [];
  const sharedOptions = {
    heightReference: C.HeightReference.CLAMP_TO_TERRAIN,
    allowPicking: true,
    // Cesium derives too small a rectangle from a large bounding sphere, and leaves whole tiles blank.
    // One that is centred on the origin is read as everywhere.
    boundingVolume: description.cameras[0].range > 1e6 ? new C.BoundingSphere(C.Cartesian3.ZERO, 6.4e6) : undefined,
  };
  return {
    /** @param {Feature[]} features */
    add(features) {
      for (const batch of splitIntoBatches(
        features.flatMap((feature) => getPolygons(feature).map((rings) => ({ feature, rings }))),
      )) {
        const allRings = batch.flatMap(({ rings }) => rings);
        // Draping reads rings, and no triangles.
        const capacity = {
          primitiveCountMax: batch.length,
          triangleCountMax: 1,
          vertexCountMax: totalLength(allRings),
          holeCountMax: allRings.length,
        };
        const collection = primitives.add(new C.BufferPolygonCollection({ ...sharedOptions, ...capacity }));
        batch.forEach(({ feature: { id, properties }, rings }, index) => {
          const holes = Uint32Array.from(rings.slice(1), (_, i) => totalLength(rings.slice(0, i + 1)) - (i + 1));
          const material = new C.BufferPolygonMaterial({ color: C.Color.fromCssColorString(properties.color) });
          collection.add({ positions: packRings(rings), holes, material, pickObject: { id } }, polygon);
          slots[id] = { collection, index };
        });
      }
      for (const batch of splitIntoBatches(features.flatMap((feature) => getLines(feature, description)))) {
        const capacity = {
          primitiveCountMax: batch.length,
          vertexCountMax: totalLength(batch.map(({ points }) => points)),
        };
        const collection = primitives.add(new C.BufferPolylineCollection({ ...sharedOptions, ...capacity }));
        for (const { id, points, width, color } of batch) {
          const material = new C.BufferPolylineMaterial({ color: C.Color.fromCssColorString(color), width });
          collection.add({ positions: packPositions(points), material, pickObject: { id } }, polyline);
        }
      }
    },
    /** @param {Feature[]} features */
    move(features) {
      for (const feature of features) {
        const { collection, index } = slots[feature.id];
        collection.get(index, polygon);
        polygon.setPositions(packRings(getPolygons(feature)[0]));
      }
    },
    isReady: () => true,
  };
}
