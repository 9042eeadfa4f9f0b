//! Static libraries and rlibs, regular or thin.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::ArchiveFile;

use super::obstacle::Obstacle;
use crate::driver::interrupt::{self, Scratch};

#[derive(Debug)]
pub(super) struct Member {
    /// As lld shows it. Two members of an archive may share one.
    pub name: String,
    pub bytes: Vec<u8>,
}

pub(super) fn is_archive(path: &str) -> bool {
    let mut magic = [0; MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && [MAGIC, THIN_MAGIC].contains(&magic)
}

pub(super) fn read(path: &str) -> Result<Vec<Member>, Obstacle> {
    let bytes = fs::read(path).map_err(|error| Obstacle::file(path, error))?;
    let invalid = |error| Obstacle::file(path, error);
    let members = ArchiveFile::parse(&*bytes).map_err(invalid)?.members().map(|member| {
        let member = member.map_err(invalid)?;
        let name = String::from_utf8(member.name().to_vec()).map_err(|_| Obstacle::OddName)?;
        let bytes = if member.is_thin() {
            let file = Path::new(path).with_file_name("").join(&name);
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
/// The file name stays, since linker scripts and `--exclude-libs` match it. lld needs no index.
pub(super) fn write<'a>(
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

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
