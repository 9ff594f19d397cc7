use draw_list::{Batch, DrawList, Painter, Region, Tile};
use geo_math::{Color, Image, Rect, View};
use globe::{Frame, Globe, Hit, Pace};
use gpu_backend::{Backend, DrawStats, Gpu, GpuRenderable, PassFormat, wgpu};
use scene_graph::LookAt;

use crate::pick::compute_pixel_bounds;
use crate::{Error, PendingPick};

/// Renders globes with wgpu. Reuse one for many images: it owns the device and the uploaded
/// textures and meshes.
#[derive(Debug)]
pub struct Renderer {
    backend: Backend,
    is_software: bool,
}

/// A rectangle of an image, with its own view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    /// The image pixel at the viewport's top left corner.
    pub corner: [u32; 2],
    /// The viewport's camera and size.
    pub view: View,
}

/// The painter for draw lists that have no drape tiles.
struct EmptyPainter;

impl Painter for EmptyPainter {
    fn paint(&self, _: &Tile, _: Region) -> Vec<Batch> {
        Vec::new()
    }
}

impl Renderer {
    /// Creates a renderer on the preferred adapter, with no window.
    ///
    /// # Errors
    ///
    /// If there is no graphics adapter, or it cannot create a device.
    pub fn new() -> Result<Self, Error> {
        Ok(Self::on(Gpu::headless()?))
    }

    /// Creates a renderer on `gpu`, which may be the host's device: see [`Gpu::shared`].
    pub fn on(gpu: Gpu) -> Self {
        Self { is_software: gpu.is_software(), backend: Backend::new(gpu) }
    }

    /// Returns the renderer's device and queue.
    pub fn gpu(&self) -> &Gpu {
        self.backend.gpu()
    }

    /// Sets the custom renderables that every later frame draws with their own pipelines. Returns
    /// the previous ones.
    pub fn set_renderables(
        &mut self,
        renderables: Vec<Box<dyn GpuRenderable>>,
    ) -> Vec<Box<dyn GpuRenderable>> {
        self.backend.set_renderables(renderables)
    }

    /// Returns the counters of the last frame.
    pub fn stats(&self) -> DrawStats {
        self.backend.stats()
    }

    /// Renders a still image of `size` from `camera`. It waits until all visible data is loaded.
    ///
    /// # Errors
    ///
    /// If `size` is empty or too large, a visible tile cannot be loaded, or the device fails.
    pub fn render(
        &mut self,
        globe: &mut Globe,
        camera: &LookAt,
        size: [u32; 2],
    ) -> Result<Image, Error> {
        let view = globe.view(camera, Backend::check_size(size)?)?;
        self.render_view(globe, &view, Pace::Still)
    }

    /// Renders an image of `view`. `pace` sets its accuracy, and whether it waits for data.
    ///
    /// # Errors
    ///
    /// As for [`render`](Self::render).
    pub fn render_view(
        &mut self,
        globe: &mut Globe,
        view: &View,
        pace: Pace,
    ) -> Result<Image, Error> {
        let frame = self.build_frame(globe, view, pace)?;
        Ok(self.backend.draw_image(frame.list, &frame)?)
    }

    /// Renders a still image of `size` that contains `viewports`, later ones on top. Other pixels
    /// are transparent.
    ///
    /// # Errors
    ///
    /// As for [`render`](Self::render).
    pub fn render_viewports(
        &mut self,
        globe: &mut Globe,
        viewports: &[Viewport],
        size: [u32; 2],
    ) -> Result<Image, Error> {
        let ([width, height], mut parts) = (Backend::check_size(size)?, Vec::new());
        for Viewport { corner, view } in viewports.iter().rev() {
            parts.push((corner, self.render_view(globe, view, Pace::Still)?));
        }
        Ok(Image::from_fn(width, height, |x, y| {
            let mut colors = parts.iter().filter_map(|([left, top], part)| {
                let (x, y) = (x.checked_sub(*left)?, y.checked_sub(*top)?);
                (x < part.width() && y < part.height()).then(|| part.pixel(x, y))
            });
            colors.next().unwrap_or(Color::TRANSPARENT)
        }))
    }

    /// Renders `list`, which has models and no globe, as from
    /// [`Scene::draw_list`](scene_graph::Scene::draw_list).
    ///
    /// # Errors
    ///
    /// If the view's size is empty or too large, or the device fails.
    pub fn render_models(&mut self, list: &DrawList) -> Result<Image, Error> {
        self.backend.set_antialiasing(true);
        Ok(self.backend.draw_image(list, &EmptyPainter)?)
    }

    /// Draws a frame and waits for the GPU, with no readback, for timing. Returns `true` if the
    /// frame is settled.
    ///
    /// # Errors
    ///
    /// As for [`render`](Self::render).
    pub fn draw_and_wait(
        &mut self,
        globe: &mut Globe,
        view: &View,
        pace: Pace,
    ) -> Result<bool, Error> {
        let frame = self.build_frame(globe, view, pace)?;
        self.backend.draw_and_wait(frame.list, &frame)?;
        Ok(frame.is_complete)
    }

    /// Draws into `target`, which has the size of `view`, and submits without waiting. Returns
    /// `true` if the frame is settled; otherwise draw another.
    ///
    /// # Errors
    ///
    /// As for [`render`](Self::render).
    pub fn draw(
        &mut self,
        globe: &mut Globe,
        view: &View,
        pace: Pace,
        target: &wgpu::TextureView,
        format: wgpu::TextureFormat,
    ) -> Result<bool, Error> {
        let frame = self.build_frame(globe, view, pace)?;
        self.backend.draw(frame.list, &frame, target, format)?;
        Ok(frame.is_complete)
    }

    /// Draws as [`draw`](Self::draw) does, into a `target` that retains the previous frame, unlike
    /// a swap chain's. While `view` is unchanged, a software adapter redraws only the changed
    /// rectangle.
    ///
    /// # Errors
    ///
    /// As for [`render`](Self::render).
    pub fn update(
        &mut self,
        globe: &mut Globe,
        view: &View,
        pace: Pace,
        target: &wgpu::TextureView,
        format: wgpu::TextureFormat,
    ) -> Result<bool, Error> {
        let frame = self.build_frame(globe, view, pace)?;
        self.backend.draw_incremental(frame.list, &frame, target, format)?;
        Ok(frame.is_complete)
    }

    /// Uploads a frame, so that [`record`](Self::record) can add it to the host's render pass.
    /// Returns `true` if the frame is settled.
    ///
    /// # Errors
    ///
    /// As for [`render`](Self::render).
    pub fn prepare(
        &mut self,
        globe: &mut Globe,
        view: &View,
        pace: Pace,
        format: PassFormat,
    ) -> Result<bool, Error> {
        let frame = self.build_frame(globe, view, pace)?;
        self.backend.prepare(frame.list, &frame, format)?;
        Ok(frame.is_complete)
    }

    /// Records the last prepared frame into `pass`, which must be submitted before the next frame
    /// is prepared.
    pub fn record(&self, pass: &mut wgpu::RenderPass) {
        self.backend.record(pass);
    }

    /// Starts a GPU pick of the topmost object at each pixel that `rect` touches, without waiting.
    /// Unlike [`Globe::pick_rect`], it also finds custom renderables.
    ///
    /// # Errors
    ///
    /// If `rect` exceeds the device's texture size, or the device fails.
    pub fn start_pick(
        &mut self,
        globe: &mut Globe,
        view: &View,
        rect: Rect,
    ) -> Result<PendingPick, Error> {
        let (corner, size) = compute_pixel_bounds(rect, view.size());
        if size.contains(&0) {
            return Ok(PendingPick { ids: None, table: Default::default(), corner, width: 0 });
        }
        let (list, mut table) = globe.build_pick_list(view, corner, size);
        for index in 0..self.backend.renderable_count() {
            table.add(Hit::Custom(index));
        }
        Ok(PendingPick { ids: Some(self.backend.draw_ids(&list)?), table, corner, width: size[0] })
    }

    fn build_frame<'a>(
        &mut self,
        globe: &'a mut Globe,
        view: &View,
        pace: Pace,
    ) -> Result<Frame<'a>, Error> {
        Backend::check_size(view.size())?;
        // On a software adapter, antialiasing would double the cost of a frame.
        self.backend.set_antialiasing(pace == Pace::Still || !self.is_software);
        let frame = globe.frame(view, pace)?;
        self.backend.set_budget(frame.gpu_budget);
        Ok(frame)
    }
}
