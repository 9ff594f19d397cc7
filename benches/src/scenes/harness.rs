//! Owns a map, a renderer and a render target, and times and validates each frame.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use geodrape::math::projection::Mercator;
use geodrape::raster::{self, RasterData};
use geodrape::terrain::ImagerySource;
use geodrape::{Image, LookAt, Map, Pace, Renderer, Stack, View, World, wgpu};

use crate::Options;
use crate::device::{FORMAT, create_gpu};
use crate::host_pass::HostPass;
use crate::report::{Frame, elapsed_ms};
use crate::scene::Scene;

pub(crate) struct Harness {
    pub(crate) map: Map,
    pub(crate) renderer: Renderer,
    pub(crate) camera: LookAt,
    pub(crate) size: [u32; 2],
    /// The pixels of the most recent frame.
    pub(crate) last_frame: Image,
    target: wgpu::TextureView,
}

impl Harness {
    /// Creates a harness with the terrain loaded for the last, middle and first cameras of `scene`.
    pub(crate) fn new(
        scene: &Scene,
        imagery: Option<Arc<ImagerySource>>,
        options: &Options,
    ) -> Result<Self> {
        let mut stack = Stack { shading: false, ..Stack::default() };
        let has_imagery = imagery.is_some();
        stack.imagery.extend(imagery.map(Into::into));
        if !scene.flat {
            let source = format!("terrarium:{}", options.scene_directory.join("terrain").display());
            let RasterData::Heights(mountains) = raster::open(&source, &Default::default())?.data
            else {
                bail!("the terrain has no heights")
            };
            stack.heights.push(mountains);
        }
        let mut map =
            Map::new(if scene.flat { World::flat(Mercator) } else { World::default() }, stack);
        map.appearance.atmosphere = false;
        let (gpu, cameras) = (create_gpu(options.timestamps)?, &scene.cameras);
        let max_side = gpu.device.limits().max_texture_dimension_2d;
        ensure!(
            options.size.iter().all(|side| (1..=max_side).contains(side)),
            "the image width and height must be from 1 to {max_side}"
        );
        let target = gpu.create_target(options.size, FORMAT);
        let mut harness = Self {
            map,
            renderer: Renderer::on(gpu),
            camera: cameras[0],
            size: options.size,
            last_frame: create_placeholder_image(),
            target,
        };
        // An imagery scene measures tile loading, so only its first camera is preloaded.
        let preloaded = [cameras.len() - 1, cameras.len() / 2, 0].map(|index| cameras[index]);
        harness.measure_path(&preloaded[if has_imagery { 2 } else { 0 }..])?;
        Ok(harness)
    }

    pub(crate) fn view(&mut self) -> Result<View> {
        Ok(self.map.view(&self.camera, self.size)?)
    }

    /// Times `change` and the frame that renders it, then reads that frame back.
    pub(crate) fn measure_frame(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Frame> {
        let start = Instant::now();
        change(self)?;
        let view = self.view()?;
        let is_complete =
            self.renderer.update(&mut self.map, &view, Pace::Moving, &self.target, FORMAT)?;
        let submit_ms = elapsed_ms(start);
        self.renderer.gpu().wait_until_idle()?;
        let ms = elapsed_ms(start);

        ensure!(is_complete, "a frame was incomplete");
        // The previous image is dropped first, so that validation does not raise the peak memory.
        let previous_hash =
            hash_image(&std::mem::replace(&mut self.last_frame, create_placeholder_image()));
        self.last_frame = self.renderer.gpu().read_texture(self.target.texture())?;
        let pixels = self.last_frame.rgba().as_chunks::<4>().0;
        let mean_red = pixels.iter().map(|pixel| u64::from(pixel[0])).sum::<u64>() as f64
            / 255.0
            / pixels.len() as f64;
        Ok(Frame {
            ms,
            submit_ms,
            mean_red,
            is_valid: mean_red > 0.0 && previous_hash != hash_image(&self.last_frame),
        })
    }

    pub(crate) fn measure_path(&mut self, cameras: &[LookAt]) -> Result<Vec<Frame>> {
        let measure_camera = |&camera: &LookAt| {
            self.measure_frame(|harness| {
                harness.camera = camera;
                Ok(())
            })
        };
        cameras.iter().map(measure_camera).collect()
    }

    /// Returns the submit time in milliseconds of each frame that redraws no tile, while the heading
    /// oscillates at 6 degrees a second. The render target is a single pixel.
    pub(crate) fn measure_heading_sweep(&mut self) -> Result<Vec<f64>> {
        let (pass, mut times) = (HostPass::single_pixel(self.renderer.gpu()), Vec::new());
        for step in (0..120).map(|frame: i32| (frame % 30 - 15).abs() - 15) {
            let start = Instant::now();
            let camera =
                self.camera.with_heading(self.camera.heading.degrees() + 0.1 * f64::from(step));
            let view = self.map.view(&camera, self.size)?;
            let ms = pass.draw((&mut self.renderer, &mut self.map), (&view, start), None)?;
            times.extend((self.renderer.stats().tiles_drawn == 0).then_some(ms));
        }
        Ok(times)
    }
}

fn create_placeholder_image() -> Image {
    Image::from_fn(1, 1, |_, _| geodrape::Color::BLACK)
}

fn hash_image(image: &Image) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(image.rgba())
}
