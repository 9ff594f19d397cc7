//! Shows the map as an egui widget, below a label with the name of the last clicked country.

use eframe::egui::{CentralPanel, Panel, Ui};
use geodrape::{Map, MapWidget};

struct Atlas {
    map: Map,
    widget: MapWidget,
    caption: String,
}

impl eframe::App for Atlas {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        Panel::top("caption").show(ui, |ui| ui.heading(&self.caption));
        let shown =
            CentralPanel::no_frame().show(ui, |ui| self.widget.show(ui, &mut self.map)).inner;
        let clicked = shown.clicked.and_then(|pick| pick.top());
        let name = clicked
            .and_then(|hit| Some(self.map.properties_of(hit).get("name")?.as_str()?.to_owned()));
        if let Some(caption) = name.or(shown.error.map(|error| error.to_string())) {
            self.caption = caption;
            ui.ctx().request_repaint();
        }
    }
}

fn main() -> eframe::Result {
    let start = |context: &eframe::CreationContext<'_>| -> Result<Box<dyn eframe::App>, _> {
        let state = context.wgpu_render_state.as_ref().ok_or("eframe must draw with wgpu")?;
        let mut map = Map::earth();
        let widget = MapWidget::new(state, map.add_showcase([800, 600])?);
        Ok(Box::new(Atlas { map, widget, caption: "Click a country".into() }))
    };
    eframe::run_native("Atlas", Default::default(), Box::new(start))
}
