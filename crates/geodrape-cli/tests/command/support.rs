//! A directory with a file of shapes in it, and the command run there.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const BOXES: &str = r##"{"type": "FeatureCollection", "features": [
  {"type": "Feature", "properties": {"name": "wide", "fill": "#ff0000", "fill-opacity": 1},
   "geometry": {"type": "Polygon", "coordinates": [[[-20, -10], [10, -10], [10, 10], [-20, 10], [-20, -10]]]}},
  {"type": "Feature", "properties": {"name": "small", "fill": "#00ff00", "fill-opacity": 1},
   "geometry": {"type": "Polygon", "coordinates": [[[-2, -2], [2, -2], [2, 2], [-2, 2], [-2, -2]]]}},
  {"type": "Feature", "properties": {"name": "road"}, "geometry": {"type": "LineString", "coordinates": [[-15, 5], [-5, 5]]}}
]}"##;
pub(crate) const BARE: &str = "--plain --terrain none --imagery #001838 --size 160x120";

pub(crate) struct TestDirectory(TempDir);

impl TestDirectory {
    pub(crate) fn new() -> Self {
        let directory = Self(TempDir::new().unwrap());
        directory.write("boxes.geojson", BOXES);
        directory
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Makes the file's directory too.
    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn save(&self, name: &str, picture: impl Into<image::DynamicImage>) {
        self.write(name, "");
        picture.into().save(self.path(name)).unwrap();
    }

    pub(crate) fn picture(&self, name: &str) -> image::RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_geodrape"));
        command
            .current_dir(&self.0)
            .env("GEODRAPE_CACHE", self.path("cache"))
            .args(arguments.split(' '));
        command
    }

    /// Runs a command that must end with `code`, and returns its results and its messages.
    #[track_caller]
    pub(crate) fn printed(&self, arguments: &str, code: i32) -> [String; 2] {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let [results, messages] = [stdout, stderr].map(|text| String::from_utf8(text).unwrap());
        assert_eq!(status.code(), Some(code), "{arguments}: {messages}");
        [results, messages]
    }

    /// Runs a command that must succeed, and returns its lines of JSON and its messages.
    #[track_caller]
    pub(crate) fn run_with_messages(&self, arguments: &str) -> (Vec<Value>, String) {
        let [results, messages] = self.printed(arguments, 0);
        (results.lines().map(|line| serde_json::from_str(line).unwrap()).collect(), messages)
    }

    /// Runs a command that must succeed in silence, and returns its lines of JSON.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &str) -> Vec<Value> {
        let (lines, messages) = self.run_with_messages(arguments);
        assert_eq!(messages, "", "{arguments}");
        lines
    }

    /// Runs a command that must fail with `code` and no results, and returns its message.
    #[track_caller]
    pub(crate) fn run_expecting_error(&self, arguments: &str, code: i32) -> String {
        let [results, message] = self.printed(arguments, code);
        assert_eq!(results, "", "{arguments}");
        assert!(code == 2 || message.lines().count() == 1, "{message}");
        message
    }
}
