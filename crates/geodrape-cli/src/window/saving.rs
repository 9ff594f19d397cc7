//! Saves edits and images.

use std::path::{Path, PathBuf};

use anyhow::Result;
use geodrape::{ImageFormat, Pace, save_image};

use super::Window;
use super::prompts::Prompt;

impl Window {
    /// Saves each edited layer. Stops and prompts at the first that has no safe output path.
    pub(super) fn save(&mut self, then_quits: bool) -> bool {
        for index in self.list_unsaved() {
            let Some((path, false)) = self.document.get_save_path(index) else {
                self.prompt = Some(self.save_as(index, then_quits));
                return false;
            };
            if let Err(error) = self.save_entry(index, &path) {
                self.prompt =
                    Some(Prompt::path(Some(index), &path, &format!("{error:#}"), then_quits));
                return false;
            }
        }
        true
    }

    pub(super) fn save_as(&self, index: usize, then_quits: bool) -> Prompt {
        let fresh = || {
            (find_unused_name(&self.document.entries[index].name.to_lowercase(), "geojson"), false)
        };
        let (path, has_changed) = self.document.get_save_path(index).unwrap_or_else(fresh);
        let remark = if has_changed {
            "Another program has written this file since it was opened."
        } else {
            ""
        };
        Prompt::path(Some(index), &path, remark, then_quits)
    }

    pub(super) fn save_entry(&mut self, index: usize, path: &Path) -> Result<()> {
        let notices = self.document.save(index, self.widget.controls.editor.history(), path)?;
        self.messages.add_warning(format!("Saved {}", path.display()));
        self.messages.add_warnings(notices);
        Ok(())
    }

    pub(super) fn save_view_image(&mut self, path: &Path) -> Result<()> {
        ImageFormat::from_path(path)?;
        self.document.map.list_inputs().check_output(path)?;
        let (view, map, editor) =
            (self.view(), &mut self.document.map, &mut self.widget.controls.editor);
        // The image has no highlights or handles.
        let selection = editor.selection();
        editor.set_selection(map, None);
        let image = self.widget.renderer.render_view(map, &view, Pace::Still);
        editor.set_selection(map, selection);
        save_image(&image?, path)?;
        self.messages.add_warning(format!("Saved {}", path.display()));
        Ok(())
    }
}

/// Returns a file name that does not exist in the working directory.
pub(super) fn find_unused_name(stem: &str, extension: &str) -> PathBuf {
    let name = |count: u32| {
        PathBuf::from(if count == 1 {
            format!("{stem}.{extension}")
        } else {
            format!("{stem}-{count}.{extension}")
        })
    };
    (1..).map(name).find(|path| !path.exists()).unwrap_or_default()
}
