#!/usr/bin/env bash
# Writes one small slope and one small image in many encodings with GDAL. Run it in this directory.
# Heights are 1000 + 4000 (lon - 8) + 9000 (lat - 46.5). Red rises eastward and green northward.
set -euo pipefail
work="$(mktemp -d)"
trap 'rm -r "$work"' EXIT

grid() { # NAME, and its value at x and y degrees from the south-west corner
    awk "BEGIN { print \"ncols 40\nnrows 36\nxllcorner 8\nyllcorner 46.5\ncellsize 0.0025\"
        for (i = 0; i < 1440; i++) { x = (i % 40 + 0.5) / 400; y = (35.5 - int(i / 40)) / 400; printf \"%.3f\n\", $2 } }" >"$work/$1.asc"
    gdal_translate -q -a_srs EPSG:4326 "$work/$1.asc" "$work/$1.tif"
}
grid heights '1000 + 4000 * x + 9000 * y'
grid red '2000 * x'
grid green '2000 * y'
grid blue '90'
gdalbuildvrt -q -separate "$work/floats.vrt" "$work"/{red,green,blue}.tif
gdal_translate -q -ot Byte -colorinterp red,green,blue "$work/floats.vrt" "$work/colors.tif"

heights() { gdal_translate -q "${@:2}" "$work/heights.tif" "heights-$1.tif"; }
colors() { gdal_translate -q "${@:2}" "$work/colors.tif" "colors-$1"; }
warped() { gdalwarp -q -overwrite "${exact_warp[@]}" -ot Int16 -dstnodata -32768 "${deflate[@]}" -t_srs "$2" "${@:3}" "$work/heights.tif" "heights-$1.tif"; }
# By default GDAL widens its resampling kernel, which distorts a plane.
exact_warp=(-r bilinear -et 0 -wo XSCALE=1 -wo YSCALE=1)
tiled=(-co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=16)
deflate=(-co COMPRESS=DEFLATE -co PREDICTOR=2)

heights big-endian -ot Int16 -co ENDIANNESS=BIG -co BLOCKYSIZE=5
heights big-endian-predictor -ot Int32 -co ENDIANNESS=BIG -co COMPRESS=LZW -co PREDICTOR=2 -co BLOCKYSIZE=3
heights bigtiff-zstd "${tiled[@]}" -co BIGTIFF=YES -co COMPRESS=ZSTD -co PREDICTOR=3
heights doubles -ot Float64 -co COMPRESS=DEFLATE -co PREDICTOR=3
heights packbits -ot UInt16 -co COMPRESS=PACKBITS
heights twelve-bits -ot UInt16 -co NBITS=12
heights point "${deflate[@]}" -mo AREA_OR_POINT=Point
heights scaled "${deflate[@]}" -ot UInt16 -scale 900 3000 0 21000 -a_scale 0.1 -a_offset 900
heights feet "${deflate[@]}" -ot Int16 -scale 0 1200 0 3937 -a_srs EPSG:4326+6360
heights depths "${deflate[@]}" -ot Int16 -scale 0 3000 0 -3000 -a_srs EPSG:4326+5715
heights scaled-vertically "${deflate[@]}" -ot UInt16 -scale 900 3000 0 21000 -a_scale 0.1 -a_offset 900 -a_srs EPSG:4326+5773
gdal_translate -q heights-scaled.tif heights-notes.png
gdal_translate -q -srcwin 0 0 2 2 -a_srs EPSG:7912 "$work/heights.tif" ellipsoidal.tif
gdal_translate -q -srcwin 0 0 2 2 -gcp 0 0 8 47 -gcp 2 0 9 47 -gcp 0 2 8 46 "$work/heights.tif" control-points.tif
warped grads 'GEOGCS["own",DATUM["own",SPHEROID["own",6378137,298.257223563]],PRIMEM["Greenwich",0],UNIT["grad",0.015707963267949]]'
warped own-yards '+proj=eqdc +lat_1=40 +lat_2=50 +lon_0=5 +x_0=9000 +datum=WGS84 +units=yd'
warped own-polyconic '+proj=poly +lat_0=40 +lon_0=5 +datum=WGS84'
warped utm EPSG:32632
warped swiss EPSG:2056
warped own-cone '+proj=lcc +lat_1=44 +lat_2=49 +lat_0=46 +lon_0=3 +x_0=700000 +y_0=100 +datum=WGS84 +units=us-ft'
warped own-polar '+proj=stere +lat_0=90 +lat_ts=60 +lon_0=-40 +datum=WGS84'
warped own-datum '+proj=tmerc +lon_0=9.5 +k=0.9 +x_0=5000 +ellps=bessel +towgs84=598,73,418'
warped own-equal-area '+proj=laea +lat_0=50 +lon_0=12 +datum=WGS84'
warped esri-text '+proj=moll +datum=WGS84'
gdal_translate -q -co COMPRESS=LERC "$work/heights.tif" unsupported-lerc.tif

colors planes.tif "${tiled[@]}" "${deflate[@]}" -co INTERLEAVE=BAND
colors jpeg-rgb.tif -co COMPRESS=JPEG -co JPEG_QUALITY=95 -co BLOCKYSIZE=16
colors jpeg-ycbcr.tif "${tiled[@]}" -co COMPRESS=JPEG -co JPEG_QUALITY=95 -co PHOTOMETRIC=YCBCR
colors webp.tif -co COMPRESS=WEBP -co WEBP_LOSSLESS=YES
colors infrared.tif "${deflate[@]}" -b 1 -b 2 -b 3 -b 1 -colorinterp_4 undefined -co PHOTOMETRIC=RGB
colors world.png -co WORLDFILE=YES --config GDAL_PAM_ENABLED NO
rgb2pct.py "$work/colors.tif" palette.tif >/dev/null
gdalwarp -q "${exact_warp[@]}" -t_srs EPSG:3035 -dstalpha "$work/colors.tif" "$work/alpha.tif"
gdal_translate -q "${deflate[@]}" "$work/alpha.tif" colors-alpha.tif
gdal_translate -q -of COG -co COMPRESS=JPEG -co QUALITY=95 -co BLOCKSIZE=128 "$work/alpha.tif" colors-masked.tif
gdal_translate -q "$work/alpha.tif" colors-notes.png
gdal_translate -q "${deflate[@]}" -b 1 -b 2 -b 3 -mask 4 --config GDAL_TIFF_INTERNAL_MASK NO "$work/alpha.tif" colors-sidecars.tif
gdaladdo -q -ro -r average --config COMPRESS_OVERVIEW DEFLATE colors-sidecars.tif 2
