//! Static libraries and rlibs, regular or thin.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::ArchiveFile;

use super::obstacle::Obstacle;
use crate::driver::interrupt::{self, Scratch};

#[derive(Debug, Clone)]
pub struct Member {
    /// As the linker shows it. Two members of an archive may share one.
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn is_archive(path: &str) -> bool {
    matches!(magic_of(path), Some(MAGIC | THIN_MAGIC))
}

fn magic_of(path: &str) -> Option<[u8; MAGIC.len()]> {
    let mut magic = [0; MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).ok().map(|()| magic)
}

/// The file and the name of each member, if the archive is thin.
pub(super) fn files_of_thin(path: &str) -> Result<Vec<(PathBuf, String)>, Obstacle> {
    let members = if magic_of(path) == Some(THIN_MAGIC) { read(path)? } else { Vec::new() };
    Ok(members.into_iter().map(|member| (file_of_member(path, &member.name), member.name)).collect())
}

fn file_of_member(archive: &str, name: &str) -> PathBuf {
    Path::new(archive).with_file_name("").join(name)
}

pub fn read(path: &str) -> Result<Vec<Member>, Obstacle> {
    let bytes = fs::read(path).map_err(|error| Obstacle::file(path, error))?;
    let invalid = |error| Obstacle::file(path, error);
    let members = ArchiveFile::parse(&*bytes).map_err(invalid)?.members().map(|member| {
        let member = member.map_err(invalid)?;
        let name = String::from_utf8(member.name().to_vec()).map_err(|_| Obstacle::OddName)?;
        let bytes = if member.is_thin() {
            let file = file_of_member(path, &name);
            fs::read(&file).map_err(|error| Obstacle::file(file.display(), error))?
        } else {
            member.data(&*bytes).map_err(invalid)?.to_vec()
        };
        Ok(Member { name, bytes })
    });
    members.collect()
}

/// Writes some members of the archive at `original` to a new one, and gives its path.
///
/// The file name stays, since linker scripts and `--exclude-libs` match it. It has no index, which
/// only GNU ld needs, and only to search it.
pub fn write<'a>(
    original: &str,
    members: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    scratch: &Scratch,
) -> Result<String, Obstacle> {
    let members: Vec<_> =
        members.into_iter().map(|(name, bytes)| (file_name(name).as_bytes(), bytes)).collect();
    let _postponed = interrupt::postpone();
    let write = || {
        let path = tempfile::tempdir_in(scratch.path())?.keep().join(file_name(original).replace('=', "_"));
        let mut archive =
            ar::GnuBuilder::new(Vec::new(), members.iter().map(|(name, _)| name.to_vec()).collect());
        for &(name, bytes) in &members {
            archive.append(&ar::Header::new(name.to_vec(), bytes.len() as u64), bytes)?;
        }
        fs::write(&path, archive.into_inner()?).map(|()| path)
    };
    super::word_of(&write().map_err(|error| Obstacle::file(scratch.path().display(), error))?)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
