// Web WorldWind: surface polygons and polylines, which it paints into tiles with Canvas 2D.
/** @import { Feature, Peer, Ring, Scene } from '../types.d.ts' */
import { getPolygons, parseFeatures, toRadians, waitUntil } from './common.js';

const SCRIPT = '/node_modules/@nasaworldwind/worldwind/build/dist/worldwind.min.js';

/** @type {(width: number, height: number) => HTMLCanvasElement} */
const createCanvas = (width, height) => Object.assign(document.createElement('canvas'), { width, height });

/** @type {(container: HTMLElement, scene: Scene) => Promise<Peer>} */
export async function start(container, { view, flat, outline, lineWidth }) {
  await new Promise((onload, onerror) =>
    document.head.append(Object.assign(document.createElement('script'), { src: SCRIPT, onload, onerror })),
  );
  const W = window.WorldWind;
  const coverage = new W.TiledElevationCoverage({
    coverageSector: W.Sector.FULL_SPHERE,
    resolution: 0.0005,
    retrievalImageFormat: 'application/bil16',
    minElevation: 0,
    maxElevation: 3100,
  });
  coverage.urlBuilder = {
    /** @param {{ sector: Record<string, number>, tileWidth: number }} tile */
    urlForTile: ({ sector: s, tileWidth }) =>
      `/heights?size=${tileWidth}&box=${[s.minLongitude, s.minLatitude, s.maxLongitude, s.maxLatitude]}`,
  };
  const elevations = new W.ElevationModel(); // The default one calls NASA's servers.
  if (!flat) elevations.addCoverage(coverage);
  const engine = new W.WorldWindow(container.appendChild(createCanvas(view.width, view.height)), elevations);
  if (flat) engine.globe = new W.Globe(elevations, new W.ProjectionMercator());
  cancelAnimationFrame(engine.redrawRequestId); // The harness draws every frame itself.

  const swatch = createCanvas(4, 4);
  Object.assign(/** @type {CanvasRenderingContext2D} */ (swatch.getContext('2d')), { fillStyle: view.base }).fillRect(
    0,
    0,
    4,
    4,
  );
  const [base, layer] = [new W.RenderableLayer(), new W.RenderableLayer()];
  base.addRenderable(new W.SurfaceImage(W.Sector.FULL_SPHERE, new W.ImageSource(swatch)));
  base.pickEnabled = false;
  engine.addLayer(base);
  engine.addLayer(layer);

  /** @param {string} css */
  const parseColor = (css) =>
    W.Color.colorFromBytes(...[1, 3, 5].map((i) => Number.parseInt(css.slice(i, i + 2), 16)), 255);
  /** @param {Ring} points */
  const locations = (points) => points.map(([lon, lat]) => new W.Location(lat, lon));
  /** @param {Ring[]} rings */
  const boundaries = (rings) => rings.map((ring) => locations(ring.slice(0, -1)));
  /** @type {(feature: Feature) => { boundaries: unknown }[]} */
  const createShapes = (feature) => {
    const { color } = feature.properties;
    const stroke = lineWidth ? { color, width: lineWidth } : outline;
    const attributes = Object.assign(
      new W.ShapeAttributes(null),
      { interiorColor: parseColor(color), drawOutline: Boolean(stroke) },
      stroke && { outlineColor: parseColor(stroke.color), outlineWidth: stroke.width },
    );
    if (feature.geometry.type === 'LineString')
      return [new W.SurfacePolyline(locations(feature.geometry.coordinates), attributes)];
    return getPolygons(feature).map((rings) => new W.SurfacePolygon(boundaries(rings), attributes));
  };
  /** @type {{ boundaries: unknown }[]} */
  const shapesById = [];
  const hasTerrain = () => coverage.currentRetrievals.length === 0;
  return {
    gl: engine.drawContext.currentGlContext,
    setCamera({ lon, lat, height, range, tilt, heading }) {
      // It looks only at sea level, which is equivalent from directly above.
      const distance = flat ? range / Math.cos(toRadians(lat)) : range + height;
      Object.assign(engine.navigator, { lookAtLocation: new W.Location(lat, lon), range: distance, tilt, heading });
    },
    add(geojson) {
      for (const feature of parseFeatures(geojson)) {
        for (const shape of createShapes(feature)) {
          shapesById[feature.id] = Object.assign(shape, { featureId: feature.id });
          layer.addRenderable(shape);
        }
      }
    },
    move(features) {
      for (const feature of features) shapesById[feature.id].boundaries = boundaries(getPolygons(feature)[0]);
    },
    draw() {
      engine.redraw();
      engine.redrawIfNeeded();
    },
    isComplete: hasTerrain,
    wait: () => waitUntil(hasTerrain),
    pick(x, y) {
      /** @type {{ isTerrain: boolean, userObject: { featureId: number } }[]} */
      const found = engine.pick(new W.Vec2(x, y)).objects;
      return found.find((object) => !object.isTerrain)?.userObject.featureId;
    },
  };
}
