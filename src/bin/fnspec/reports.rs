//! `--report`, for each command that runs the passes.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use fnspec::Report;

use crate::Failure;
use crate::driver::files;
use crate::driver::specialize::{ReportFormat, Specialized};

#[derive(Debug, clap::Args)]
pub struct ReportArgs {
    /// Write the decisions to a .json, .html or .yaml file; may be repeated
    #[arg(long = "report", value_name = "FILE", value_parser = PathBufValueParser::new().try_map(ReportFile::new))]
    files: Vec<ReportFile>,
}

#[derive(Debug, Clone)]
struct ReportFile {
    path: PathBuf,
    format: ReportFormat,
}

impl ReportFile {
    fn new(path: PathBuf) -> Result<Self, &'static str> {
        let format = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "json" => ReportFormat::Json,
            Some(extension) if extension == "html" || extension == "htm" => ReportFormat::Html,
            Some(extension) if extension == "yaml" || extension == "yml" => ReportFormat::Remarks,
            _ => return Err("the name must end in .yaml, .json or .html, which picks the format"),
        };
        Ok(Self { path, format })
    }
}

impl ReportArgs {
    pub fn formats(&self) -> BTreeSet<ReportFormat> {
        self.files.iter().map(|file| file.format).collect()
    }

    pub fn files(&self) -> impl Iterator<Item = (&Path, ReportFormat)> {
        self.files.iter().map(|file| (&*file.path, file.format))
    }

    /// `role` says what the file at `path` is for.
    pub fn check_apart_from(&self, path: Option<&Path>, role: &'static str) -> Result<(), Failure> {
        match self.files.iter().find(|report| path.is_some_and(|path| files::is_same(&report.path, path))) {
            Some(report) => Err(Failure::ReportClash { file: report.path.display().to_string(), role }),
            None => Ok(()),
        }
    }

    /// `name` is that of the input.
    pub fn write(&self, report: &Report, name: &str) -> Result<(), Failure> {
        self.write_each(|format, out| format.write(report, name, out))
    }

    /// Needs a result that was asked for with [`Self::formats`].
    pub fn save(&self, specialized: &Specialized) -> Result<(), Failure> {
        self.write_each(|format, out| out.write_all(&specialized.reports[&format]))
    }

    fn write_each(
        &self,
        print: impl Fn(ReportFormat, &mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        self.files.iter().try_for_each(|ReportFile { path, format }| {
            files::write(Some(path), files::Role::Early, |out| print(*format, out))
                .map_err(|error| Failure::Write { file: path.display().to_string(), error })
        })
    }
}
