//! Background work that must not block the window.

use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use eframe::egui::Context;

/// A task on another thread, which requests a repaint when it finishes.
pub(super) struct Job<T>(Receiver<T>);

impl<T: Send + 'static> Job<T> {
    pub(super) fn start(context: &Context, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (context, (sender, receiver)) = (context.clone(), channel());
        std::thread::spawn(move || {
            // Sending fails only if the job was dropped.
            let _ = sender.send(work());
            context.request_repaint();
        });
        Self(receiver)
    }

    /// Returns `None` while the task runs, then its result, which is `Some(None)` if it panicked.
    pub(super) fn poll(&self) -> Option<Option<T>> {
        match self.0.try_recv() {
            Err(TryRecvError::Empty) => None,
            done => Some(done.ok()),
        }
    }
}

/// The system's file dialog. Its result is `None` if it was cancelled.
pub(super) type Dialog<T> = Job<Result<Option<T>>>;

pub(super) fn start_dialog<T: Send + 'static>(
    context: &Context,
    show: impl FnOnce() -> Option<T> + Send + 'static,
) -> Dialog<T> {
    Job::start(context, || {
        let (start, answer) = (Instant::now(), show());
        // A dialog that fails to open differs from a cancelled one only in returning at once.
        let has_shown = answer.is_some() || start.elapsed() > Duration::from_millis(300);
        ensure!(has_shown, "This desktop has no file dialog. Type the path instead.");
        Ok(answer)
    })
}
