//! The flags that turn the cache on, and `fnspec cache`.

use std::ffi::OsString;
use std::io;
use std::time::SystemTime;

use bytesize::ByteSize;
use clap::CommandFactory;
use clap::error::ErrorKind;

use crate::args::{Command, OutputArgs};
use crate::driver::cache::{Cache, Folder, Policy, Tally};
use crate::{Failure, save, terminal};

#[derive(Debug, clap::Args)]
pub struct CacheArgs {
    #[command(flatten)]
    folder: FolderArgs,

    /// When and how far to prune the cache, such as `prune_after=24h:cache_size_bytes=2g`
    #[arg(long, value_name = "POLICY")]
    cache_policy: Option<Policy>,
}

#[derive(Debug, clap::Args)]
pub struct FolderArgs {
    /// The directory of the cache; an empty name turns it off [default: $FNSPEC_CACHE_DIR]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    cache_dir: Option<OsString>,
}

#[derive(Debug, clap::Subcommand)]
pub enum CacheCommand {
    /// Count the entries and their bytes
    Stats(FolderArgs),
    /// Apply the policy now, whatever its interval
    Prune(CacheArgs),
    /// Remove every entry
    Clear(FolderArgs),
}

impl CacheArgs {
    /// `None` if the cache is off. Give the result to [`close`] when the work is done.
    pub fn open(&self) -> Option<Cache> {
        Some(Cache::open(self.folder.find()?, self.cache_policy.unwrap_or_default()))
    }
}

/// Prunes if it is time to, and prints the warning if there is one.
pub fn close(cache: Option<Cache>) {
    if let Some(warning) = cache.and_then(Cache::finish) {
        terminal::warn(warning);
    }
}

impl FolderArgs {
    fn find(&self) -> Option<Folder> {
        let name = self.cache_dir.clone().or_else(|| std::env::var_os("FNSPEC_CACHE_DIR"))?;
        (!name.is_empty()).then(|| Folder::new(name.into()))
    }

    fn require(&self) -> Folder {
        self.find().unwrap_or_else(|| {
            let message = "name the cache with `--cache-dir DIR` or FNSPEC_CACHE_DIR\n";
            clap::Error::raw(ErrorKind::MissingRequiredArgument, message).with_cmd(&Command::command()).exit()
        })
    }
}

pub fn cache(command: &CacheCommand) -> Result<(), Failure> {
    let (CacheCommand::Stats(folder)
    | CacheCommand::Clear(folder)
    | CacheCommand::Prune(CacheArgs { folder, .. })) = command;
    let folder = folder.require();
    let file = folder.path().display().to_string();
    let text = match command {
        CacheCommand::Stats(_) => stats(&folder).map_err(|error| Failure::Read { file, error }),
        CacheCommand::Prune(args) => removed(folder.prune(&args.cache_policy.unwrap_or_default()), file),
        CacheCommand::Clear(_) => removed(folder.clear(), file),
    }?;
    save(&OutputArgs::default(), |out| writeln!(out, "{text}"))
}

fn stats(folder: &Folder) -> io::Result<String> {
    let stats = folder.stats()?;
    let mut text =
        format!("entries     {}\nsize        {}", stats.total.entries, ByteSize(stats.total.bytes));
    if let Some(time) = stats.oldest_use {
        // The formatter takes only the years from 1970 to 9999, and a file may have any date.
        let time = time.min(SystemTime::now()).max(SystemTime::UNIX_EPOCH);
        text += &format!("\noldest use  {}", humantime::format_rfc3339_seconds(time));
    }
    Ok(text)
}

fn removed(outcome: io::Result<Tally>, file: String) -> Result<String, Failure> {
    let Tally { entries, bytes } = outcome.map_err(|error| Failure::Write { file, error })?;
    Ok(format!("removed {entries} {}, {}", if entries == 1 { "entry" } else { "entries" }, ByteSize(bytes)))
}
