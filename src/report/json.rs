//! The report as JSON.

use std::io::{self, BufWriter, Write};

use super::document::Document;
use crate::passes::Report;

impl Report {
    /// Writes the report as JSON, in the format of `docs/report.schema.json`.
    ///
    /// Locations and unknown arguments need [`Options::explain`](crate::Options::explain).
    ///
    /// ```
    /// let mut module = fnspec::Module::parse(include_str!("../../ir-samples/two_operators.ll"))?;
    /// let mut json = Vec::new();
    /// module.optimize(&Default::default())?.write_json(&mut json)?;
    /// assert!(String::from_utf8(json)?.contains(r#""clones": 2"#));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        serde_json::to_writer_pretty(&mut out, &Document::new(self))?;
        writeln!(out)?;
        out.flush()
    }
}

#[cfg(test)]
mod tests {
    use schemars::generate::SchemaSettings;

    use super::*;

    #[test]
    fn the_documented_schema_is_that_of_the_types() {
        let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
        let schema =
            serde_json::to_string_pretty(&generator.into_root_schema_for::<Document>()).unwrap() + "\n";
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/report.schema.json");
        if std::env::var_os("FNSPEC_UPDATE_SCHEMA").is_some() {
            std::fs::write(path, &schema).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == schema,
            "run this test with FNSPEC_UPDATE_SCHEMA=1"
        );
    }
}
