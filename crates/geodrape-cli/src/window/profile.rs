//! The terrain profile plot.

use eframe::egui::{Color32, Context, FontId, TextStyle, Ui, vec2};
use egui_plot::{GridInput, GridMark, Line, Plot};
use geodrape::{Profile, Shape, Stack};

use super::job::Job;
use super::theme;

const SAMPLE_COUNT: usize = 300;

#[derive(Default)]
pub(super) struct ProfilePlot {
    latest: Option<Result<Profile, String>>,
    /// The line of `latest`, or of the running `job`.
    line: Option<Shape>,
    job: Option<Job<Result<Profile, String>>>,
}

impl ProfilePlot {
    /// Starts to sample `line` if it has changed and no job is running.
    pub(super) fn update(&mut self, context: &Context, line: Option<&Shape>, stack: &Stack) {
        if let Some(profile) = self.job.as_ref().and_then(Job::poll) {
            (self.latest, self.job) = (profile, None);
        }
        match line {
            None => *self = Self::default(),
            Some(line) if self.job.is_none() && self.line.as_ref() != Some(line) => {
                let (line, stack) = (self.line.insert(line.clone()).clone(), stack.clone());
                let work = move || {
                    Profile::sample_line(&line, &stack, SAMPLE_COUNT)
                        .map_err(|error| error.to_string())
                };
                self.job = Some(Job::start(context, work));
            }
            Some(_) => {}
        }
    }

    pub(super) fn show(&self, ui: &mut Ui) {
        let profile = match &self.latest {
            Some(Ok(profile)) => profile,
            Some(Err(error)) => return drop(ui.colored_label(theme::ALARM, error)),
            None => return,
        };
        let Some([low, high]) = profile.range() else { return };
        let (unit, meters) = if profile.length().0 < 2e3 { ("m", 1.0) } else { ("km", 1e3) };
        let points = profile
            .samples
            .iter()
            .filter_map(|(along, height)| Some([along.0 / meters, (*height)?.0]));
        let floor = low.0 - 0.1 * (high - low).0.max(10.0);
        let line = Line::new("", Vec::from_iter(points))
            .color(Color32::from_rgb(255, 214, 92))
            .width(1.5)
            .fill(floor as f32)
            .fill_alpha(0.12);
        let [up, down] = profile.ascent_and_descent();
        theme::show_table(
            ui,
            "profile",
            [
                ("Heights", format!("{:.0} to {:.0} m", low.0, high.0)),
                ("Up, down", format!("{:.0} m, {:.0} m", up.0, down.0)),
            ],
        );
        ui.scope(|ui| {
            ui.style_mut().text_styles.insert(TextStyle::Body, FontId::proportional(10.5));
            Plot::new("profile plot")
                .height(132.0)
                .allow_drag(false)
                .allow_zoom(false)
                .allow_scroll(false)
                .allow_boxed_zoom(false)
                .include_y(floor)
                .include_y(floor + 11.0)
                .set_margin_fraction(vec2(0.0, 0.06))
                .x_grid_spacer(compute_grid_marks)
                .y_grid_spacer(compute_grid_marks)
                .grid_color(Color32::from_gray(70))
                .x_axis_formatter(move |mark, _| format!("{} {unit}", mark.value as f32))
                .show(ui, |plot| plot.line(line));
        });
    }
}

/// Returns three or four grid marks at round values.
fn compute_grid_marks(input: GridInput) -> Vec<GridMark> {
    let (low, high) = input.bounds;
    let rough = (high - low) / 4.0;
    let steps = [1.0, 2.0, 5.0, 10.0].map(|step| step * 10f64.powf(rough.log10().floor()));
    let step = steps.into_iter().find(|&step| step >= rough).unwrap_or(rough);
    let values = (0..5).map(|index| ((low / step).ceil() + f64::from(index)) * step);
    // The plot omits the labels of marks whose step size is small.
    values
        .filter(|&value| value <= high)
        .map(|value| GridMark { value, step_size: high - low })
        .collect()
}
