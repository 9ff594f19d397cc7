//! Reads well-known text (WKT), with an optional PostGIS `SRID=` prefix.

use crate::{
    GeometryKind, decimal,
    error::{Result, VectorError},
    limits,
    message::quote_text,
    table::FeatureTable,
};

/// Adds the WKT geometry in `text` to the current feature of `table`.
pub(crate) fn read(text: &str, table: &mut FeatureTable) -> Result<()> {
    let mut reader = Reader { rest: text.trim(), table, is_xym: false };
    if let Some((prefix, rest)) = reader.rest.split_once(';')
        && let Some((_, code)) = prefix.split_once('=')
    {
        // In PostGIS, SRID 0 means an unknown reference system.
        if code != "0" {
            reader.table.record_feature_crs(format_args!("EPSG:{code}"));
        }
        reader.rest = rest;
    }
    reader.read_geometry(1)?;
    if reader.rest.is_empty() {
        Ok(())
    } else {
        Err(reader.syntax_error("the end of the geometry"))
    }
}

struct Reader<'a> {
    rest: &'a str,
    table: &'a mut FeatureTable,
    is_xym: bool,
}

impl Reader<'_> {
    fn syntax_error(&self, expected: &str) -> VectorError {
        VectorError::malformed(format_args!(
            "in well-known text, expected {expected} at {}",
            quote_text(self.rest)
        ))
    }

    fn consume_token(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_ascii_start();
        let found = self
            .rest
            .split_at_checked(token.len())
            .filter(|(start, _)| start.eq_ignore_ascii_case(token));
        found.map(|(_, rest)| self.rest = rest).is_some()
    }

    fn read_list(&mut self, mut read_item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.consume_token("EMPTY") {
            return Ok(());
        }
        if !self.consume_token("(") {
            return Err(self.syntax_error("'('"));
        }
        loop {
            read_item(self)?;
            if !self.consume_token(",") {
                return if self.consume_token(")") {
                    Ok(())
                } else {
                    Err(self.syntax_error("',' or ')'"))
                };
            }
        }
    }

    fn read_geometry(&mut self, depth: usize) -> Result<()> {
        limits::check_nesting(depth)?;
        let kind = GeometryKind::ALL.into_iter().find(|kind| self.consume_token(kind.name()));
        let kind = kind.ok_or_else(|| {
            self.syntax_error("POINT, LINESTRING, POLYGON or a collection of them")
        })?;
        self.is_xym = !self.consume_token("Z") & self.consume_token("M");
        if kind == GeometryKind::Collection {
            let first = self.table.geometries.kinds.len();
            self.read_list(|reader| reader.read_geometry(depth + 1))?;
            self.table.geometries.end_collection(first);
            return Ok(());
        }
        if kind == kind.to_single() {
            self.read_part(kind)?
        } else {
            self.read_list(|reader| reader.read_part(kind.to_single()))?
        }
        self.table.geometries.end_geometry(kind);
        Ok(())
    }

    fn read_part(&mut self, kind: GeometryKind) -> Result<()> {
        if self.consume_token("EMPTY") {
            return Ok(());
        }
        let read_ring = |reader: &mut Self| {
            reader.read_list(Self::read_position).map(|()| reader.table.geometries.end_ring())
        };
        match kind {
            GeometryKind::Polygon => self.read_list(read_ring)?,
            GeometryKind::LineString => read_ring(self)?,
            _ => {
                // A multipoint's members are written with or without brackets.
                let is_bracketed = self.consume_token("(");
                self.read_position()?;
                if is_bracketed && !self.consume_token(")") {
                    return Err(self.syntax_error("')'"));
                }
                self.table.geometries.end_ring();
            }
        }
        self.table.geometries.end_part();
        Ok(())
    }

    fn read_position(&mut self) -> Result<()> {
        let mut read_number = || {
            self.rest = self.rest.trim_ascii_start();
            if self.rest.starts_with([',', ')']) {
                return None;
            }
            let (number, length) = decimal::parse_prefix(self.rest.as_bytes())?;
            self.rest = &self.rest[length..];
            Some(number)
        };
        let (Some(x), Some(y)) = (read_number(), read_number()) else {
            return Err(self.syntax_error("two numbers"));
        };
        let third = read_number();
        let fourth = third.and_then(|_| read_number());
        self.table.measure_count += usize::from(fourth.is_some() || third.is_some() && self.is_xym);
        self.table.geometries.push([x, y], third.filter(|_| !self.is_xym));
        Ok(())
    }
}
