// CesiumJS, with either of its draping methods.
/** @import { Peer, Scene } from '../types.d.ts' */
import * as C from 'cesium';
import { createGroundShapes } from './cesium-ground.js';
import { createVectorShapes } from './cesium-vector.js';
import { parseFeatures, sleep, toRadians } from './common.js';

function createTerrainProvider() {
  const tilingScheme = new C.GeographicTilingScheme();
  return new C.CustomHeightmapTerrainProvider({
    width: 65,
    height: 65,
    tilingScheme,
    async callback(x, y, level) {
      const { west, south, east, north } = tilingScheme.tileXYToRectangle(x, y, level);
      const response = await fetch(`/heights?size=65&box=${[west, south, east, north].map(C.Math.toDegrees)}`);
      return new Int16Array(await response.arrayBuffer());
    },
  });
}

/** @type {(container: HTMLElement, scene: Scene, draping: 'vector' | 'ground') => Promise<Peer>} */
export async function start(container, description, draping) {
  const { view, flat } = description;
  window.CESIUM_BASE_URL = '/node_modules/cesium/Build/Cesium/';
  const widget = new C.CesiumWidget(container, {
    ...(flat
      ? { sceneMode: C.SceneMode.SCENE2D, mapProjection: new C.WebMercatorProjection() }
      : { terrainProvider: createTerrainProvider(), scene3DOnly: true }),
    baseLayer: false,
    skyBox: false,
    skyAtmosphere: false,
    useDefaultRenderLoop: false,
    orderIndependentTranslucency: false,
    msaaSamples: 1,
    showRenderLoopErrors: false,
    creditContainer: document.createElement('div'),
    contextOptions: { webgl: { antialias: false } },
  });
  const { scene, camera } = widget;
  const gl = /** @type {WebGL2RenderingContext} */ (widget.canvas.getContext('webgl2'));
  scene.rethrowRenderErrors = true;
  scene.fog.enabled = false;
  scene.screenSpaceCameraController.enableCollisionDetection = false;
  Object.assign(scene.globe, {
    baseColor: C.Color.fromCssColorString(view.base),
    showGroundAtmosphere: false,
    tileCacheSize: 1000,
  });
  if (camera.frustum instanceof C.PerspectiveFrustum) camera.frustum.fov = 2 * Math.atan(view.width / 2 / view.focalPx);
  widget.resize();
  const shapes =
    draping === 'ground' ? await createGroundShapes(scene, description) : createVectorShapes(scene, description);
  return {
    gl,
    setRasterizerDiscard: (isEnabled) => gl[isEnabled ? 'enable' : 'disable'](gl.RASTERIZER_DISCARD),
    setCamera({ lon, lat, height, range, tilt, heading }) {
      // On a flat map, a camera's height is the width that it shows.
      const width = (range * view.width) / view.focalPx / Math.cos(toRadians(lat));
      if (flat) return camera.setView({ destination: C.Cartesian3.fromDegrees(lon, lat, width) });
      camera.lookAt(
        C.Cartesian3.fromDegrees(lon, lat, height),
        new C.HeadingPitchRange(toRadians(heading), toRadians(tilt - 90), range),
      );
    },
    add: (geojson) => shapes.add(parseFeatures(geojson)),
    move: shapes.move,
    draw: () => widget.render(),
    isComplete: () => scene.globe.tilesLoaded && shapes.isReady(),
    wait: () => sleep(shapes.isReady() ? 5 : 100),
    pick: (x, y) => scene.pick(new C.Cartesian2(x, y), 1, 1)?.id,
  };
}
