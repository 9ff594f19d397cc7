//! Modal dialogs.

use std::path::{Path, PathBuf};

use eframe::egui::{
    Align, Button, Context, Id, Key, Layout, Modal, Modifiers, RichText, TextEdit, Ui,
    ViewportCommand, vec2,
};

use super::job::{self, Dialog, Job};
use super::saving::find_unused_name;
use super::{Window, theme, typed};

pub(super) enum Prompt {
    /// Confirms closing the window with unsaved edits.
    Quit,
    /// Confirms closing the entry at this index with unsaved edits.
    Close(usize),
    Path(PathPrompt),
}

pub(super) struct PathPrompt {
    /// The index of the entry to save; `None` to save an image.
    entry: Option<usize>,
    path: String,
    /// The reason for the prompt, or the error from the previous attempt.
    remark: String,
    /// Whether the window closes once everything is saved.
    then_quits: bool,
    dialog: Option<Dialog<PathBuf>>,
}

impl Prompt {
    pub(super) fn for_image() -> Self {
        Self::path(None, &find_unused_name("view", "png"), "", false)
    }

    pub(super) fn path(entry: Option<usize>, path: &Path, remark: &str, then_quits: bool) -> Self {
        let path = std::path::absolute(path)
            .unwrap_or_else(|_| path.into())
            .to_string_lossy()
            .into_owned();
        Self::Path(PathPrompt { entry, path, remark: remark.into(), then_quits, dialog: None })
    }
}

impl Window {
    pub(super) fn show_prompt(&mut self, context: &Context) {
        let Some(mut prompt) = self.prompt.take() else { return };
        let shown = Modal::new(Id::unique("prompt")).frame(theme::create_card_frame(20)).show(
            context,
            |ui| {
                ui.set_width(440.0);
                ui.spacing_mut().item_spacing.y = 12.0;
                match &mut prompt {
                    Prompt::Quit => self.ask_to_quit(ui),
                    Prompt::Close(index) => self.ask_to_close(ui, *index),
                    Prompt::Path(prompt_state) => self.ask_for_path(ui, prompt_state),
                }
            },
        );
        if shown.inner || shown.should_close() {
            context.request_repaint();
        } else {
            self.prompt = Some(prompt);
        }
    }

    /// Shows the quit prompt. Returns `true` once it is answered, as the other prompts do.
    fn ask_to_quit(&mut self, ui: &mut Ui) -> bool {
        let entries = &self.document.entries;
        let names = Vec::from_iter(
            self.list_unsaved().into_iter().map(|index| entries[index].name.as_str()),
        );
        ui.heading("Save your edits before closing?");
        ui.label(theme::faint(format!("Not saved: {}", names.join(", "))));
        let Some(answer) = show_buttons(ui, &["Save", "Cancel", "Close without saving"], true)
        else {
            return false;
        };
        if answer == 2 || (answer == 0 && self.save(true)) {
            self.quit(ui);
        }
        true
    }

    fn ask_to_close(&mut self, ui: &mut Ui, index: usize) -> bool {
        ui.heading(format!("Close {}?", self.document.entries[index].name));
        ui.label(theme::faint("Its edits are not saved, and cannot be brought back."));
        let answer = show_buttons(ui, &["Keep it open", "Close without saving"], true);
        if answer == Some(1) {
            self.document.close(index, &mut self.widget.controls.editor);
        }
        answer.is_some()
    }

    fn ask_for_path(&mut self, ui: &mut Ui, prompt_state: &mut PathPrompt) -> bool {
        let (title, formats) = match prompt_state.entry {
            Some(index) => (
                format!("Save {}", self.document.entries[index].name),
                "End the name with .geojson or .arrow.",
            ),
            None => ("Save a picture".to_owned(), "End the name with .png or .jpg."),
        };
        ui.heading(title);
        if let Some(chosen) = prompt_state.dialog.as_ref().and_then(Job::poll) {
            prompt_state.dialog = None;
            match chosen {
                Some(Ok(Some(path))) => prompt_state.path = path.to_string_lossy().into_owned(),
                Some(Err(error)) => prompt_state.remark = error.to_string(),
                _ => {}
            }
        }
        let path = typed::parse_path(&prompt_state.path);
        ui.horizontal(|ui| {
            let editor = TextEdit::singleline(&mut prompt_state.path)
                .desired_width(336.0)
                .margin(vec2(8.0, 5.0))
                .return_key(None);
            let response = ui.add(editor);
            if ui.memory(|memory| memory.focused().is_none()) {
                response.request_focus();
            }
            if ui.button("Browse…").clicked() && prompt_state.dialog.is_none() {
                let dialog = rfd::FileDialog::new().set_directory(path.parent().unwrap_or(&path));
                let dialog =
                    dialog.set_file_name(path.file_name().unwrap_or_default().to_string_lossy());
                prompt_state.dialog = Some(job::start_dialog(ui.ctx(), || dialog.save_file()));
            }
        });
        ui.label(if prompt_state.remark.is_empty() {
            theme::faint(formats)
        } else {
            RichText::new(&prompt_state.remark).color(theme::ALARM)
        });
        // Replacing a file requires a click, so that Enter cannot do it by accident.
        let answer = show_buttons(
            ui,
            &[if path.is_file() { "Replace" } else { "Save" }, "Cancel"],
            !path.is_file(),
        );
        if answer != Some(0) {
            return answer.is_some();
        }
        let saved = match prompt_state.entry {
            Some(index) => self.save_entry(index, &path),
            None => self.save_view_image(&path),
        };
        if let Err(error) = saved {
            prompt_state.remark = format!("{error:#}");
            return false;
        }
        if prompt_state.then_quits && self.save(true) {
            self.quit(ui);
        }
        true
    }

    fn quit(&mut self, ui: &Ui) {
        self.may_close = true;
        ui.ctx().send_viewport_cmd(ViewportCommand::Close);
    }
}

/// Shows buttons from right to left, and returns the index of the pressed one. Enter presses the
/// first if `takes_enter`.
fn show_buttons(ui: &mut Ui, names: &[&str], takes_enter: bool) -> Option<usize> {
    let mut pressed = None;
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            for (index, &name) in names.iter().enumerate() {
                let button = if index == 0 {
                    Button::new(name).fill(theme::ACCENT)
                } else {
                    Button::new(name)
                };
                pressed = ui
                    .add(button.min_size([76.0, 28.0].into()))
                    .clicked()
                    .then_some(index)
                    .or(pressed);
            }
        })
    });
    pressed
        .or((takes_enter && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter)))
            .then_some(0))
}
