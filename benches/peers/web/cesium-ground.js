// Cesium's ground primitives, which are stencil shadow volumes.
/** @import { Feature, Ring, Scene } from '../types.d.ts' */
import * as C from 'cesium';
import { getLines, getPolygons, splitIntoBatches } from './common.js';

const classificationType = C.ClassificationType.TERRAIN;

/** @param {Ring} points */
const toPositions = (points) => C.Cartesian3.fromDegreesArray(points.flat());

/** @param {string} css */
const parseColor = (css) => C.ColorGeometryInstanceAttribute.fromColor(C.Color.fromCssColorString(css));

/** @param {Feature} feature */
const createFills = (feature) =>
  getPolygons(feature).map((rings) => {
    const [outer, ...holes] = rings.map((ring) => toPositions(ring.slice(0, -1)));
    const polygonHierarchy = new C.PolygonHierarchy(
      outer,
      holes.map((hole) => new C.PolygonHierarchy(hole)),
    );
    const attributes = { color: parseColor(feature.properties.color), show: new C.ShowGeometryInstanceAttribute(true) };
    return new C.GeometryInstance({
      id: feature.id,
      geometry: new C.PolygonGeometry({ polygonHierarchy }),
      attributes,
    });
  });

/**
 * Groups instances so that no bounding rectangles in a group overlap, which would make colours bleed.
 * @param {C.GeometryInstance[]} instances
 */
function groupDisjoint(instances) {
  const getRectangle = (/** @type {C.GeometryInstance} */ instance) =>
    /** @type {C.Rectangle} */ (Reflect.get(instance.geometry, 'rectangle'));
  /** @type {C.GeometryInstance[][]} */
  const groups = [];
  for (const instance of instances) {
    const group = groups.find((members) =>
      members.every(
        (other) => other.id === instance.id || !C.Rectangle.intersection(getRectangle(other), getRectangle(instance)),
      ),
    );
    if (group) group.push(instance);
    else groups.push([instance]);
  }
  return groups;
}

/**
 * @param {C.Scene} scene
 * @param {Scene} description
 */
export async function createGroundShapes({ groundPrimitives, postRender }, description) {
  await C.GroundPrimitive.initializeTerrainHeights();
  /** @type {Map<number, { primitive: C.GroundPrimitive, instanceCount: number }>} */
  const owners = new Map();
  /** @type {(geometryInstances: C.GeometryInstance[], asynchronous: boolean) => void} */
  const addFills = (geometryInstances, asynchronous) => {
    const appearance = new C.PerInstanceColorAppearance({ flat: true, translucent: false });
    const primitive = groundPrimitives.add(
      new C.GroundPrimitive({ geometryInstances, asynchronous, classificationType, appearance }),
    );
    const owner = { primitive, instanceCount: geometryInstances.length };
    for (const { id } of geometryInstances) owners.set(id, owner);
  };
  return {
    /** @param {Feature[]} features */
    add(features) {
      const fills = features.flatMap(createFills);
      for (const group of description.cameras[0].range > 1e6 ? groupDisjoint(fills) : splitIntoBatches(fills))
        addFills(group, true);
      const geometryInstances = features
        .flatMap((feature) => getLines(feature, description))
        .map(({ id, points, width, color }) => {
          const geometry = new C.GroundPolylineGeometry({ positions: toPositions(points), width });
          return new C.GeometryInstance({ id, geometry, attributes: { color: parseColor(color) } });
        });
      const appearance = new C.PolylineColorAppearance({ translucent: false });
      if (geometryInstances.length)
        groundPrimitives.add(new C.GroundPolylinePrimitive({ geometryInstances, classificationType, appearance }));
    },
    /**
     * Geometry cannot change, so the old instances are hidden and new ones built.
     * @param {Feature[]} features
     */
    move(features) {
      for (const { id } of features) {
        const owner = owners.get(id);
        if (!owner) continue;
        owner.primitive.getGeometryInstanceAttributes(id).show = [0];
        if (--owner.instanceCount > 0) continue;
        owner.primitive.show = false;
        // The primitive is removed after the next frame, so that its shaders stay cached.
        const removeListener = postRender.addEventListener(() => {
          groundPrimitives.remove(owner.primitive);
          removeListener();
        });
      }
      addFills(features.flatMap(createFills), false);
    },
    isReady: () =>
      Array.from({ length: groundPrimitives.length }, (_, i) => groundPrimitives.get(i)).every(
        (primitive) => primitive.ready,
      ),
  };
}
