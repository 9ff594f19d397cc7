//! Errors and warnings, displayed at the bottom of the map.

use std::fmt::Display;
use std::time::{Duration, Instant};

use eframe::egui::{Align, Align2, Area, Context, Id, Label, Layout, Rect, RichText, vec2};

use super::{icons, theme};
use crate::output;

const MAX_MESSAGE_COUNT: usize = 4;
/// The minimum display time of a warning. Longer text stays longer.
const MIN_DISPLAY_TIME: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Messages {
    /// The messages with their expiry times. An error has none: it stays until it is closed.
    shown: Vec<(String, Option<Instant>)>,
    /// The last recurring error, and when it was displayed.
    last_recurring_error: Option<(String, Instant)>,
}

impl Messages {
    pub(super) fn add_warning(&mut self, text: impl Display) {
        let text = text.to_string();
        let expiry =
            Instant::now() + MIN_DISPLAY_TIME + Duration::from_millis(40 * text.len() as u64);
        self.add(text, Some(expiry));
    }

    pub(super) fn add_warnings(&mut self, notices: Vec<String>) {
        for notice in notices {
            output::print_message(&notice);
            self.add_warning(notice);
        }
    }

    fn add_error(&mut self, error: impl Display) {
        let text = format!("{error:#}");
        output::print_message(&text);
        self.add(text, None);
    }

    /// Adds an error that recurs in every frame, possibly for other tiles, without repeating it.
    pub(super) fn add_recurring_error(&mut self, error: impl Display) {
        let text = error.to_string();
        let is_news = |(last, when): &(String, Instant)| {
            *last != text && when.elapsed() > 10 * MIN_DISPLAY_TIME
        };
        if self.last_recurring_error.as_ref().is_none_or(is_news) {
            self.add_error(&text);
            self.last_recurring_error = Some((text, Instant::now()));
        }
    }

    pub(super) fn report<T>(&mut self, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.add_error(error)).ok()
    }

    fn add(&mut self, text: String, expiry: Option<Instant>) {
        let text = output::redact(&text);
        self.shown.retain(|(shown, _)| *shown != text);
        self.shown.push((text, expiry));
    }

    pub(super) fn show(&mut self, context: &Context, map: Rect) {
        let now = Instant::now();
        self.shown.retain(|(_, expiry)| expiry.is_none_or(|expiry| expiry > now));
        if let Some(soonest) = self.shown.iter().filter_map(|(_, expiry)| *expiry).min() {
            context.request_repaint_after(soonest - now);
        }
        if self.shown.is_empty() {
            return;
        }
        let area = Area::new(Id::unique("messages"))
            .pivot(Align2::CENTER_BOTTOM)
            .fixed_pos(map.center_bottom() - vec2(0.0, 44.0));
        let mut closed = None;
        area.show(context, |ui| {
            for (index, (text, expiry)) in self.shown.iter().enumerate().take(MAX_MESSAGE_COUNT) {
                theme::create_card_frame(8).show(ui, |ui| {
                    ui.set_width((map.width() - 160.0).clamp(200.0, 520.0));
                    ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                        if icons::show_button(ui, icons::CLOSE, "Dismiss", 20.0, false).clicked() {
                            closed = Some(index);
                        }
                        let color = if expiry.is_some() { theme::TEXT } else { theme::ALARM };
                        ui.vertical(|ui| {
                            ui.add(
                                Label::new(RichText::new(text).color(color))
                                    .wrap()
                                    .selectable(true),
                            )
                        });
                    });
                });
            }
        });
        closed.into_iter().for_each(|index| drop(self.shown.remove(index)));
    }
}
