// MapLibre GL JS: a GeoJSON source with fill and line layers, over `raster-dem` terrain.
/** @import { Peer, Scene } from '../types.d.ts' */
/** @import { GeoJSONSource } from 'maplibre-gl' */
import { Map as MapLibre } from 'maplibre-gl';
import { toRadians, waitUntil } from './common.js';

const CIRCUMFERENCE = 2 * Math.PI * 6371008.8;

/** @type {(container: HTMLElement, scene: Scene) => Promise<Peer>} */
export async function start(container, { view, flat, outline, lineWidth }) {
  const tiles = [`${location.origin}/scenes/terrain/{z}/{x}/{y}.png`];
  const map = new MapLibre({
    container,
    interactive: false,
    attributionControl: false,
    fadeDuration: 0,
    maxPitch: 85,
    centerClampedToGround: false,
    style: {
      version: 8,
      ...(flat ? {} : { projection: { type: 'globe' }, terrain: { source: 'dem' } }),
      transition: { duration: 0 },
      sources: { dem: { type: 'raster-dem', encoding: 'terrarium', tileSize: 256, maxzoom: 11, tiles } },
      layers: [{ id: 'base', type: 'background', paint: { 'background-color': view.base } }],
    },
  });
  map.on('error', (event) => console.error(event.error.message));
  await map.once('load');
  map.setVerticalFieldOfView((2 * Math.atan(view.height / 2 / view.focalPx)) / toRadians(1));
  map.triggerRepaint = () => {}; // The harness draws every frame itself.
  const source = () => /** @type {GeoJSONSource | undefined} */ (map.getSource('shapes'));
  const hasData = () => map.areTilesLoaded() && source()?.loaded() !== false;
  return {
    gl: /** @type {WebGL2RenderingContext} */ (map.getCanvas().getContext('webgl2')),
    setCamera({ lon, lat, height, range, tilt, heading }) {
      const zoom = Math.log2((CIRCUMFERENCE * Math.cos(toRadians(lat)) * view.focalPx) / range / 512);
      map.jumpTo({ center: [lon, lat], elevation: height, pitch: tilt, bearing: heading, zoom });
    },
    async add(geojson) {
      // By its URL, so that it is parsed in the worker.
      map.addSource('shapes', { type: 'geojson', data: URL.createObjectURL(new Blob([geojson])) });
      if (!lineWidth)
        map.addLayer({ id: 'fill', type: 'fill', source: 'shapes', paint: { 'fill-color': ['get', 'color'] } });
      if (outline || lineWidth) {
        map.addLayer({
          id: 'line',
          type: 'line',
          source: 'shapes',
          paint: { 'line-color': outline?.color ?? ['get', 'color'], 'line-width': outline?.width ?? lineWidth },
        });
      }
      await waitUntil(hasData);
    },
    async move(features) {
      if (features.length > 1) await source()?.setData({ type: 'FeatureCollection', features });
      else await source()?.updateData({ update: [{ id: features[0].id, newGeometry: features[0].geometry }] });
      await waitUntil(hasData);
    },
    draw: () => map.redraw(),
    isComplete: () => map.loaded() && hasData() && !map.painter.renderToTexture?.needsFollowUpFrame,
    wait: () => waitUntil(hasData),
    pick: (x, y) => map.queryRenderedFeatures([x, y], { layers: ['fill'] })[0]?.id,
  };
}
