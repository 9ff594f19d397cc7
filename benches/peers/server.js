// Serves this directory, the scenes under /scenes, and grids of heights, on loopback.
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';

/** @type {Record<string, string>} */
const CONTENT_TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.png': 'image/png',
};

/**
 * Interpolates the scenes' grid of heights. Outside it the ground is at sea level.
 * @param {string} sceneDirectory
 * @returns {(lon: number, lat: number) => number}
 */
function readHeights(sceneDirectory) {
  /** @type {Record<'west' | 'north' | 'step' | 'side', number>} */
  const { west, north, step, side } = JSON.parse(fs.readFileSync(path.join(sceneDirectory, 'heights.json'), 'utf8'));
  const grid = new Int16Array(new Uint8Array(fs.readFileSync(path.join(sceneDirectory, 'heights.bin'))).buffer);
  return (lon, lat) => {
    const x = (lon - west) / step;
    const y = (north - lat) / step;
    if (Math.min(x, y) < 0 || Math.max(x, y) >= side - 1) return 0;
    const index = Math.floor(y) * side + Math.floor(x);
    const upper = grid[index] + (grid[index + 1] - grid[index]) * (x % 1);
    const lower = grid[index + side] + (grid[index + side + 1] - grid[index + side]) * (x % 1);
    return Math.round(upper + (lower - upper) * (y % 1));
  };
}

/**
 * @param {string} sceneDirectory The scene directory.
 * @returns {Promise<string>} The server's origin.
 */
export async function serve(sceneDirectory) {
  const heightAt = readHeights(sceneDirectory);
  /** @param {URL} url */
  const readBody = ({ pathname, searchParams }) => {
    if (pathname === '/heights') {
      // North row first, with samples on the box's edges.
      const [west, south, east, north] = String(searchParams.get('box')).split(',').map(Number);
      const size = Number(searchParams.get('size'));
      const [lonStep, latStep] = [(east - west) / (size - 1), (north - south) / (size - 1)];
      const grid = new Int16Array(size * size).map((_, i) =>
        heightAt(west + lonStep * (i % size), north - latStep * Math.floor(i / size)),
      );
      return Buffer.from(grid.buffer);
    }
    const file = pathname.startsWith('/scenes/')
      ? path.join(sceneDirectory, pathname.slice('/scenes/'.length))
      : path.join(import.meta.dirname, pathname);
    if (fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return fs.readFileSync(file);
    return pathname.startsWith('/scenes/terrain/')
      ? fs.readFileSync(path.join(sceneDirectory, 'sea-level.png'))
      : undefined;
  };
  const server = http.createServer((request, response) => {
    const url = new URL(request.url ?? '/', 'http://127.0.0.1');
    const body = readBody(url);
    response.writeHead(body ? 200 : 404, {
      'content-type': CONTENT_TYPES[path.extname(url.pathname)] ?? 'application/octet-stream',
    });
    response.end(body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(undefined)));
  return `http://127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}`;
}
