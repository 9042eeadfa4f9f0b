//! Reading and writing files. A path of `None` is the standard stream.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use same_file::Handle;
use tempfile::NamedTempFile;

use super::interrupt;

/// Under 2^30, so that it fits in 2 GiB of address space beside what the allocator reserves.
const MAX_INPUT_BYTES: u64 = 1_000_000_000;

/// A buffer grows by copying, so past this size it gets all its room at once.
const MAX_GROWN_BYTES: u64 = MAX_INPUT_BYTES / 4;

/// The bytes of a file. One with a byte-order mark comes back as UTF-8 without it.
pub fn read(path: Option<&Path>) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    let source: Box<dyn Read> = match path {
        None => Box::new(io::stdin().lock()),
        Some(path) => {
            let file = File::open(path)?;
            let size = file.metadata()?.len();
            check_size(size)?;
            text.try_reserve_exact(size as usize)?;
            Box::new(file)
        }
    };
    let is_size_unknown = text.capacity() == 0;
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut source = decoded.take(MAX_GROWN_BYTES);
    source.read_to_end(&mut text)?;
    if source.limit() == 0 {
        source.set_limit(MAX_INPUT_BYTES + 1 - MAX_GROWN_BYTES);
        if is_size_unknown {
            text.try_reserve_exact(source.limit() as usize)?;
        }
        source.read_to_end(&mut text)?;
    }
    check_size(text.len() as u64)?;
    Ok(text)
}

fn check_size(bytes: u64) -> io::Result<()> {
    if bytes > MAX_INPUT_BYTES {
        return Err(io::Error::new(ErrorKind::FileTooLarge, "it is larger than the limit of 1 GB"));
    }
    Ok(())
}

/// The pipe that one of a tool's arguments names for reading, in whole or as a flag's value. What one run of
/// the tool has read from it, the next does not get.
pub fn pipe_among<S: AsRef<str>>(args: &[S]) -> Option<&str> {
    let is_macro = |place: usize| place > 0 && args[place - 1].as_ref() == "-D";
    let mut names = (0..args.len()).filter(|&place| !is_macro(place)).flat_map(|place| {
        let word = args[place].as_ref();
        let starts = word.match_indices(['=', '@']).map(|(at, _)| at + 1).chain([0]).chain(word.find('/'));
        starts.map(move |start| &word[start..])
    });
    names.find(|name| !["/dev/stdout", "/dev/stderr"].contains(name) && is_pipe(name))
}

/// Standard input counts whatever it is now, since a tool gets another.
pub fn is_pipe(name: &str) -> bool {
    #[cfg(unix)]
    let is_fifo = |file: fs::Metadata| std::os::unix::fs::FileTypeExt::is_fifo(&file.file_type());
    #[cfg(not(unix))]
    let is_fifo = |_| false;
    name == "/dev/stdin" || fs::metadata(name).is_ok_and(is_fifo)
}

/// What a file is to the command that writes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Another file follows it.
    Early,
    Output,
    /// The output replaces the input, which no second run could make again.
    OnlyCopy,
}

/// Replaces a regular file all at once or not at all. A device or a pipe is written in place.
pub fn write(
    path: Option<&Path>,
    role: Role,
    print: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let Some(path) = path else { return print(&mut io::stdout().lock()) };
    match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => print(&mut File::create(path)?),
        // `/dev/stdout` may lead to a file, which the shell holds open and perhaps appends to.
        Ok(_) if is_standard_output(path) => print(&mut io::stdout().lock()),
        _ => {
            let postponed = interrupt::postpone();
            let draft = Draft::new(path, Mode::Plain, print)?;
            if role == Role::OnlyCopy {
                draft.temporary.as_file().sync_all()?;
            }
            draft.publish()?;
            if role != Role::Early {
                postponed.commit();
            }
            Ok(())
        }
    }
}

/// Whether [`write`] writes this path in place.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|existing| !existing.is_file() || is_standard_output(path))
}

/// Whether writing one path would replace the other, which need not exist yet.
pub fn is_same(first: &Path, second: &Path) -> bool {
    let place = |path: &Path| {
        // Through a cycle of links, nothing can be written.
        fs::metadata(path).err().is_none_or(|error| error.kind() == ErrorKind::NotFound).then_some(())?;
        let target = std::path::absolute(follow_links(path)).ok()?;
        Some(fs::canonicalize(folder_of(&target)).ok()?.join(target.file_name()?))
    };
    place(first).is_some_and(|first| Some(first) == place(second))
}

fn is_standard_output(path: &Path) -> bool {
    matches!((Handle::from_path(path), Handle::stdout()), (Ok(file), Ok(stdout)) if file == stdout)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// That of the file which is replaced, or else of any new file.
    Plain,
    Executable,
}

/// The next contents of a regular file, in a temporary file beside it. Its owner postpones interrupts.
pub struct Draft {
    temporary: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    pub fn new(
        path: &Path,
        mode: Mode,
        print: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        let permissions = match fs::metadata(path) {
            Ok(existing) => (mode == Mode::Plain).then(|| existing.permissions()),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let target = follow_links(path);
        // Opened as any new file is, since the crate's own default ignores the umask.
        let mut options = File::options();
        #[cfg(unix)]
        if mode == Mode::Executable {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
        }
        let mut temporary = tempfile::Builder::new()
            .prefix(".fnspec")
            .make_in(folder_of(&target), |path| options.write(true).create_new(true).open(path))?;
        if let Some(permissions) = permissions {
            temporary.as_file().set_permissions(permissions)?;
        }
        print(temporary.as_file_mut())?;
        Ok(Self { temporary, target })
    }

    pub fn publish(self) -> io::Result<()> {
        self.temporary.persist(self.target)?;
        Ok(())
    }
}

/// Unlike `fs::canonicalize`, this follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    // A cycle has already failed in `fs::metadata`.
    while let Ok(target) = fs::read_link(&path) {
        path = folder_of(&path).join(target);
    }
    path
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
