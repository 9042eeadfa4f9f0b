//! The report as one page that needs nothing else.
//!
//! The page holds the report as JSON, and its script draws only what is looked at. Nothing from the
//! input is ever written as markup.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use similar::{Algorithm, DiffTag};

use super::deferred::Deferred;
use super::document::Document;
use crate::passes::Report;

/// The constants of a decision, and what it folds.
type Words = (String, Option<String>);

#[derive(Serialize)]
struct Data<'a> {
    title: &'a str,
    summary_line: String,
    report: &'a Document<'a>,
    /// For each function, each decision's constants and what it folds, in the words of the text report.
    words: Vec<Vec<Deferred<'a, Words>>>,
    listings: Option<&'a BTreeMap<String, Vec<String>>>,
    /// For each clone, how its lines and its original's line up.
    hunks: BTreeMap<&'a str, Vec<Hunk>>,
}

#[derive(Serialize)]
struct Hunk {
    original: Range<usize>,
    clone: Range<usize>,
    changed: bool,
}

impl Report {
    /// Writes the report as a page that loads nothing else. `title` heads it.
    ///
    /// The code of the clones needs [`Options::explain`](crate::Options::explain).
    ///
    /// ```
    /// let mut module = fnspec::Module::parse(include_str!("../../ir-samples/two_operators.ll"))?;
    /// let mut options = fnspec::Options::default();
    /// options.explain = true;
    /// let mut page = Vec::new();
    /// module.optimize(&options)?.write_html(&mut page, "two_operators.ll")?;
    /// assert!(page.starts_with(b"<!doctype html>"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_html(&self, out: impl Write, title: &str) -> io::Result<()> {
        let listings = self.details.as_ref().map(|details| &details.listings);
        let hunks = self.decisions.iter().filter_map(|decision| {
            let clone = decision.clone_name()?;
            Some((clone, line_up(listings?.get(decision.function.as_str())?, listings?.get(clone)?)))
        });
        let report = &Document::new(self);
        let words = report.functions.iter().map(|function| {
            let decisions = function.decisions.iter();
            decisions
                .map(|it| {
                    Deferred::new(|| {
                        (it.bindings.iter().join(", "), it.folded.as_ref().map(ToString::to_string))
                    })
                })
                .collect()
        });
        let (summary_line, words) = (self.to_string(), words.collect());
        let data = Data { title, summary_line, report, words, listings, hunks: hunks.collect() };
        let page = format!(
            include_str!("page/page.html"),
            style = include_str!("page/page.css"),
            script = include_str!("page/page.js"),
            data = '\0',
        );
        let (before, after) = page.split_once('\0').expect("the page has a place for its data");
        let mut out = BufWriter::new(out);
        out.write_all(before.as_bytes())?;
        data.serialize(&mut Serializer::with_formatter(&mut out, InScript))?;
        out.write_all(after.as_bytes())?;
        out.flush()
    }
}

/// Compact JSON without a `<`, which alone can end the element that holds it.
struct InScript;

impl Formatter for InScript {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        Itertools::intersperse(fragment.split('<'), "\\u003c")
            .try_for_each(|part| out.write_all(part.as_bytes()))
    }
}

fn line_up(original: &[String], clone: &[String]) -> Vec<Hunk> {
    let operations = similar::capture_diff_slices(Algorithm::Patience, original, clone);
    let hunk = |(tag, original, clone)| Hunk { original, clone, changed: tag != DiffTag::Equal };
    operations.iter().map(|operation| hunk(operation.as_tag_tuple())).collect()
}
