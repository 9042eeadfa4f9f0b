//! Downloads other people's sources by the name of their package, through the registries that the user has set up.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use serde_json::Value;
use walkdir::WalkDir;
use wildmatch::WildMatch;

use crate::reuse;
use crate::section::Bench;
use crate::tool::{self, Result};

pub const APT: &str = "apt-get";

/// Has cargo download and unpack a dependency of the package in `dependent`, and returns its folder.
pub fn from_cargo(name: &str, dependent: &Path) -> Result<PathBuf> {
    let mut cargo = tool::cargo();
    cargo.current_dir(dependent).args(["metadata", "--locked", "--format-version=1"]);
    let metadata: Value = serde_json::from_str(&tool::output(&cargo)?)?;
    let found = metadata["packages"].as_array().into_iter().flatten().find(|it| it["name"] == name);
    let folder = found.and_then(|it| Path::new(it["manifest_path"].as_str()?).parent());
    Ok(folder.ok_or_else(|| format!("cargo knows no package `{name}`"))?.to_owned())
}

/// Has apt download a source package, and unpacks it as `destination`. One thread at a time may call this.
pub fn from_debian(bench: &Bench, name: &str, destination: &Path) -> Result<()> {
    let download = tempfile::tempdir_in(bench.folder("apt")?)?;
    tool::output(apt_for_sources(bench)?.current_dir(&download).args(["source", name]))?;
    let entries: Vec<_> = fs::read_dir(&download)?.map_ok(|entry| entry.path()).try_collect()?;
    let unpacked = entries.iter().find(|path| path.is_dir());
    Ok(fs::rename(unpacked.ok_or_else(|| format!("apt unpacked nothing for `{name}`"))?, destination)?)
}

/// The same, but as its makers released it, without Debian's patches. `destination` must exist.
pub fn upstream_from_debian(bench: &Bench, name: &str, destination: &Path) -> Result<()> {
    let download = tempfile::tempdir_in(bench.folder("apt")?)?;
    tool::output(apt_for_sources(bench)?.current_dir(&download).args(["source", "--tar-only", name]))?;
    let archives = files(download.path(), &["*.orig.tar.??", "*.orig.tar.bz2"])?;
    let archive = archives.first().ok_or_else(|| format!("apt fetched no archive for `{name}`"))?;
    let mut tar = Command::new("tar");
    tar.current_dir(destination).args(["--strip-components=1", "-xf"]).arg(download.path().join(archive));
    tool::output(&tar).map(drop)
}

/// Asks the system's mirrors, but keeps lists of its own: few systems list sources, and only root may add them.
fn apt_for_sources(bench: &Bench) -> Result<Command> {
    let format = "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)";
    let query = ["indextargets", "--format", format, "Origin: Debian", "Identifier: Packages"];
    let mirrors = tool::output(Command::new(APT).args(query))?.lines().unique().join("\n");
    if mirrors.is_empty() {
        return Err("apt knows no mirror of Debian; run `apt-get update`".into());
    }
    let list = bench.folder("apt")?.join("sources.list");
    let paths = [
        ("Etc::SourceList", list.clone()),
        ("Etc::SourceParts", bench.folder("apt/parts")?),
        ("State::Lists", bench.folder("apt/lists")?),
        ("Cache", bench.folder("apt/cache")?),
    ];
    let apt = || {
        let mut apt = Command::new(APT);
        apt.args(paths.iter().map(|(key, path)| format!("-oDir::{key}={}", path.display())));
        apt
    };
    fs::write(&list, mirrors)?;
    reuse::make(&list, &[&list], &[apt().args(["update", "--error-on=any"])])?;
    Ok(apt())
}

/// The files under `root` that match any of the patterns, relative to it and in order.
pub fn files(root: &Path, patterns: &[impl AsRef<str>]) -> Result<Vec<PathBuf>> {
    let patterns = patterns.iter().map(|pattern| WildMatch::new(pattern.as_ref())).collect_vec();
    let mut files = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let file = entry?.path().strip_prefix(root)?.to_owned();
        if patterns.iter().any(|pattern| pattern.matches(&file.to_string_lossy())) {
            files.push(file);
        }
    }
    Ok(files)
}
