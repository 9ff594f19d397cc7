#!/usr/bin/env bash
# Has GDAL write small rasters whose values need interpreting, and tiles of one raster. Run it in this directory.
set -euo pipefail
work="$(mktemp -d)"
trap 'rm -r "$work"' EXIT
deflate=(-co COMPRESS=DEFLATE)

# Writes $work/NAME.asc: SIZE by SIZE cells of 10 units at 500000,5200000, from an awk expression in x and y.
write_grid() { # NAME SIZE EXPRESSION
    awk "BEGIN { print \"ncols $2\nnrows $2\nxllcorner 500000\nyllcorner 5200000\ncellsize 10\"
        for (y = 0; y < $2; y++) for (x = 0; x < $2; x++) printf \"%d\n\", ($3) }" >"$work/$1.asc"
}
convert() { # SOURCE OUTPUT OPTION...
    gdal_translate -q "${deflate[@]}" -a_srs EPSG:32632 "${@:3}" "$work/$1" "$2"
}
write_grid hill 24 '1500 + 4 * x - 3 * y'
write_grid noise 24 '500 + (x * x * 7919 + y * y * 104729 + x * y * 31) % 3500'
write_grid collar 24 'x < 10 ? -9999 : 100'
write_grid collar-32767 24 'x < 10 ? 32767 : 100'
write_grid trench 24 '-9999 + 2 * (x - 12)'
write_grid half 32 'y < 16 ? 0 : 100'
for value in 40 100 200; do write_grid "$value" 24 "$value"; done
write_grid infrared 24 '60 + (x * 37 + y * 11) % 120'
write_grid fading 24 'x * 8'
write_grid mask 24 'x < 6 ? 0 : x < 14 ? 128 : 255'

convert hill.asc hill-uint16.tif -ot UInt16
convert noise.asc reflectance-uint16.tif -ot UInt16
convert noise.asc reflectance-int16.tif -ot Int16
convert noise.asc reflectance-float.tif -ot Float32 -scale 0 10000 0 1
convert trench.asc trench.tif -ot Int16
convert collar-32767.asc collar-32767.tif -ot Int16
convert collar.asc collar.tif -ot Float32
gdaladdo -q -r average collar.tif 4
convert 100.asc feet.tif -a_srs EPSG:2263
convert 100.asc feet-grid-meters.tif -a_srs EPSG:2263+5703
convert half.asc sparse-strips.tif -scale 0 100 -9999 100 -a_nodata -9999 -ot Float32 -co SPARSE_OK=YES -co BLOCKYSIZE=1 -srcwin 0 8 24 24
convert half.asc sparse-zero.tif -ot Int16 -co SPARSE_OK=YES -co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=16

for band in infrared fading mask; do
    gdalbuildvrt -q -separate "$work/$band.vrt" "$work"/{200,100,40,"$band"}.asc
    convert "$band.vrt" "alpha-$band.tif" -ot Byte -colorinterp red,green,blue,alpha
done
convert mask.vrt bgr.tif -ot Byte -b 3 -b 2 -b 1 -colorinterp blue,green,red
convert mask.vrt nir-first.tif -ot Byte -b 4 -b 1 -b 2 -b 3 -colorinterp undefined,red,green,blue
convert mask.vrt sparse-band.tif -ot Byte -b 1 -b 2 -b 3 -scale_3 40 41 0 1 -scale_1 0 1 0 1 -scale_2 0 1 0 1 -co SPARSE_OK=YES -co INTERLEAVE=BAND

# Editing a file that is open for reading only writes an .aux.xml file.
convert 100.asc corrected.tif
gdal_edit.py -ro -a_srs EPSG:32633 -a_ullr 600000 5000240 600240 5000000 corrected.tif
