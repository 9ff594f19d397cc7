//! GDAL's colour interpretation of bands.

/// The colour interpretation of a band.
#[derive(Clone, Copy, Debug, PartialEq)]
enum BandRole {
    /// Red, green or blue: 0, 1 or 2.
    Color(usize),
    Alpha,
    /// Another part of the spectrum, such as near-infrared.
    Spectral,
    Unspecified,
}

/// The stated roles of a file's bands.
#[derive(Clone, Debug, Default)]
pub(super) struct BandRoles(Vec<(usize, BandRole)>);

impl BandRoles {
    /// Sets the role of the zero-based `band` from the `name` of a GDAL colour interpretation.
    pub(super) fn set(&mut self, band: usize, name: &str) {
        let role = match name.trim().to_ascii_lowercase().as_str() {
            "red" => BandRole::Color(0),
            "green" => BandRole::Color(1),
            "blue" => BandRole::Color(2),
            "alpha" => BandRole::Alpha,
            "pan" | "coastal" | "rededge" | "nir" | "swir" | "mwir" | "lwir" | "tir"
            | "otherir" => BandRole::Spectral,
            _ => BandRole::Unspecified,
        };
        self.0.retain(|&(other, _)| other != band);
        self.0.push((band, role));
    }

    /// Returns the red, green and blue bands among `band_count`. A colour that no band states is at
    /// its usual index, unless that band has another role.
    pub(super) fn find_color_bands(&self, band_count: usize) -> Option<[usize; 3]> {
        let [red, green, blue] = [0, 1, 2].map(|color| {
            let usual = self.get_role(color).is_none().then_some(color);
            self.find_band(BandRole::Color(color), band_count).or(usual)
        });
        Some([red?, green?, blue?])
    }

    /// Returns the alpha band among `band_count`: the one with that role, or else `tagged_band` if
    /// it has no role.
    pub(super) fn find_alpha_band(
        &self,
        tagged_band: Option<usize>,
        band_count: usize,
    ) -> Option<usize> {
        let stated = self.find_band(BandRole::Alpha, band_count).filter(|_| band_count > 1);
        stated.or(tagged_band.filter(|&band| self.get_role(band).is_none()))
    }

    /// Returns whether `band` is stated to hold light of some wavelength.
    pub(super) fn is_spectral(&self, band: usize) -> bool {
        matches!(self.get_role(band), Some(BandRole::Color(_) | BandRole::Spectral))
    }

    fn get_role(&self, band: usize) -> Option<BandRole> {
        self.0.iter().find(|&&(other, _)| other == band).map(|&(_, role)| role)
    }

    fn find_band(&self, role: BandRole, band_count: usize) -> Option<usize> {
        self.0
            .iter()
            .find(|&&(band, other_role)| other_role == role && band < band_count)
            .map(|&(band, _)| band)
    }
}
