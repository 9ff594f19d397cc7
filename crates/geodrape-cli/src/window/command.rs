//! Builds the `render` command that reproduces the window's view.

use clap::Args;
use clap::parser::ValueSource;
use eframe::egui::Context;
use geodrape::resource::{contains_secret, replace_secrets};
use geodrape::scene::{Altitude, Anchor};
use geodrape::vector::{ColorSource, StyleOptions};
use geodrape::{LookAt, View, Width};

use super::Window;
use super::document::Content;
use crate::options::SceneOptions;

/// The ids of the options whose values come from the window's state.
const DYNAMIC_OPTIONS: [&str; 6] =
    ["projection", "place", "time", "fill", "stroke", "stroke_width"];

/// Returns the scene's other options, as they were given on the command line.
pub(super) fn collect_fixed_options(matches: &clap::ArgMatches) -> Vec<String> {
    let mut words = Vec::new();
    for option in SceneOptions::augment_args(clap::Command::new("")).get_arguments() {
        let (id, Some(name)) = (option.get_id().as_str(), option.get_long()) else { continue };
        if matches.value_source(id) == Some(ValueSource::CommandLine)
            && !DYNAMIC_OPTIONS.contains(&id)
        {
            words.extend(matches.get_raw(id).into_iter().flatten().map(|value| {
                match option.get_action().takes_values() {
                    true => format!("--{name}={}", value.to_string_lossy()),
                    false => format!("--{name}"),
                }
            }));
        }
    }
    words
}

pub(super) fn get_projection_name(matches: &clap::ArgMatches) -> String {
    let typed = matches.get_raw("projection").and_then(|mut values| values.next());
    typed.map_or("globe".into(), |name| name.to_string_lossy().to_lowercase())
}

impl Window {
    /// Copies the command to the clipboard. Keys and passwords in URLs become placeholders, unless
    /// `includes_secrets`.
    pub(super) fn copy_command(&mut self, context: &Context, includes_secrets: bool) {
        let (mut words, is_whole) = self.render_command();
        if !includes_secrets && words.iter().any(|word| contains_secret(word)) {
            words.iter_mut().for_each(|word| *word = replace_secrets(word));
            self.messages.add_warning(
                "Keys and passwords were replaced with placeholders. Ctrl+Shift+R copies them too.",
            );
        }
        let Some(command) = self.messages.report(shlex::try_join(words.iter().map(String::as_str)))
        else {
            return;
        };
        context.copy_text(command);
        self.messages.add_warning(match is_whole {
            true => "Copied the render command for this view.",
            false => "Copied the render command. It cannot show unsaved shapes, opacity, or a style for each layer.",
        });
    }

    /// Returns the command's arguments, and `true` if they reproduce everything that is displayed.
    fn render_command(&self) -> (Vec<String>, bool) {
        let document = &self.document;
        let shown =
            Vec::from_iter(document.entries.iter().filter(|entry| document.is_visible(entry)));
        let mut words = vec!["geodrape".to_owned(), "render".to_owned()];
        let files = shown.iter().filter_map(|entry| entry.source.as_deref());
        words.extend(
            files.map(|file| if file.starts_with('-') { format!("./{file}") } else { file.into() }),
        );
        words.extend(self.options.iter().cloned());

        let files = shown.iter().filter_map(|entry| document.map.vector_file(entry.layer()?));
        let mut styles = Vec::from_iter(files.map(|file| style_options(&file.options.style)));
        styles.dedup();
        let mut options = styles.pop().unwrap_or_default();
        let model = shown.iter().rev().find_map(|entry| match &entry.content {
            Content::Model(placed) => Some(placed.anchor),
            _ => None,
        });
        if let Some(anchor) = model {
            options.extend([
                ("place", format_anchor(anchor)),
                ("time", format_number(document.map.scene().time(), 3)),
            ]);
        }
        if self.projection != "globe" {
            options.push(("projection", self.projection.clone()));
        }
        options.extend(view_options(&self.camera(), &self.view()));
        words.extend(options.into_iter().flat_map(|(name, value)| [format!("--{name}"), value]));
        words.extend(["-o".into(), "view.png".into()]);

        let is_faded = shown.iter().any(|entry| match &entry.content {
            Content::Shapes(shapes) => document.map.layers()[shapes.layer].opacity < 1.0,
            Content::Raster { opacity, .. } => *opacity < 1.0,
            Content::Model(_) => false,
        });
        (words, styles.is_empty() && self.list_unsaved().is_empty() && !is_faded)
    }
}

/// Pairs of an option's name and value.
type Options = Vec<(&'static str, String)>;

fn style_options(style: &StyleOptions) -> Options {
    let paint = |paint: &ColorSource| match paint {
        ColorSource::None => "none".into(),
        ColorSource::Color(color) => color.to_string(),
        ColorSource::Property(property) => format!("@{property}"),
    };
    let width = |width| match width {
        Width::Pixels(pixels) => pixels.to_string(),
        Width::Meters(meters) => format!("{meters}m"),
    };
    let options = [
        ("fill", style.fill.as_ref().map(paint)),
        ("stroke", style.stroke.as_ref().map(paint)),
        ("stroke-width", style.stroke_width.map(width)),
    ];
    options.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn format_anchor(anchor: Anchor) -> String {
    let [lon, lat] = anchor.location.degrees().to_array();
    match anchor.altitude {
        Altitude::AboveSea(height) => format!("{lon},{lat},{}", height.0),
        Altitude::AboveGround(_) => format!("{lon},{lat}"),
    }
}

fn view_options(camera: &LookAt, view: &View) -> Options {
    // Enough digits for a twentieth of a pixel.
    let digits = (9.5 - camera.range.0.log10()).ceil().clamp(2.0, 10.0) as usize;
    let [lon, lat] =
        camera.location.degrees().to_array().map(|degrees| format_number(degrees, digits));
    let height =
        camera.height.map_or(String::new(), |height| format!(",{}", format_number(height.0, 2)));
    let [columns, rows] = view.size();
    let mut options = vec![
        ("look-at", format!("{lon},{lat}{height}")),
        ("range", format_number(camera.range.0, digits.saturating_sub(5))),
        ("size", format!("{columns}x{rows}")),
    ];
    for (name, value, usual) in [
        ("heading", camera.heading.degrees(), 0.0),
        ("tilt", camera.tilt.degrees(), 0.0),
        ("fov", camera.fov.degrees(), 45.0),
        ("pixel-ratio", view.pixel_ratio(), 1.0),
    ] {
        if (value - usual).abs() >= 5e-4 {
            options.push((name, format_number(value, 3)));
        }
    }
    options
}

fn format_number(value: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    ((value * scale).round() / scale + 0.0).to_string()
}
