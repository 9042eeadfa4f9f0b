//! The files of `--profile-use` and `--profile-generate`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fnspec::{Profile, ProfileError};
use itertools::Itertools;

use crate::{Failure, terminal};

/// The sum of some files, and of those in some folders.
pub fn read(paths: &[PathBuf]) -> Result<Option<Profile>, Failure> {
    let mut sum = None::<Profile>;
    for path in paths {
        let is_folder = path.is_dir();
        let files = if is_folder { list(path).map_err(unread(path))? } else { vec![path.clone()] };
        let mut is_empty = true;
        for file in files {
            let name = file.display().to_string();
            match Profile::parse(&std::fs::read(&file).map_err(unread(&file))?) {
                Ok(profile) => {
                    sum.get_or_insert_default().add(profile);
                    is_empty = false;
                }
                Err(ProfileError::NotAProfile) if is_folder => {
                    terminal::warn(format_args!("{name} is no profile, and is left out"))
                }
                Err(error) => return Err(Failure::Profile { file: name, error }),
            }
        }
        if is_empty {
            return Err(Failure::NoProfile(path.display().to_string()));
        }
    }
    Ok(sum)
}

fn unread(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::Read { file: path.display().to_string(), error }
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths: Vec<_> = std::fs::read_dir(folder)?.map_ok(|entry| entry.path()).try_collect()?;
    Ok(paths.into_iter().filter(|path| path.is_file()).sorted().collect())
}

/// Under a new name, as the recorder would.
pub fn write(folder: &Path, profile: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().prefix("fnspec-").tempfile_in(folder)?;
    file.write_all(profile)?;
    Ok(file.keep().map(drop)?)
}
