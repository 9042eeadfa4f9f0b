//! A program and its command. `docs/testing.md` has the format.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linker {
    Default,
    Lld,
    /// Stands for the linkers that cannot be asked.
    Gold,
}

#[derive(Debug, Clone, Default)]
pub struct Case {
    pub files: Vec<File>,
    pub linkers: Vec<Linker>,
    pub prepare: Vec<String>,
    pub flags: Vec<String>,
    pub inputs: String,
    pub observe: Vec<String>,
    pub prints: Option<String>,
    /// The sources that `build` must keep apart.
    pub apart: Vec<String>,
    /// Whether a clone must show in the output.
    pub has_clones: bool,
    /// Whether clang's own link-time optimization can build it.
    pub suits_lto: bool,
}

#[derive(Debug, Clone)]
pub struct File {
    pub name: String,
    pub text: String,
}

impl Linker {
    const ALL: [Self; 3] = [Self::Default, Self::Lld, Self::Gold];

    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "ld",
            Self::Lld => "lld",
            Self::Gold => "gold",
        }
    }
}

impl Case {
    pub fn parse(text: &str) -> Self {
        let (mut case, mut clones) = (Self { suits_lto: true, ..Self::default() }, None);
        for line in text.lines() {
            if let Some(name) = line.strip_prefix("-- ").and_then(|line| line.strip_suffix(" --")) {
                case.files.push(File { name: name.to_owned(), text: String::new() });
            } else if let Some(file) = case.files.last_mut() {
                file.text += &format!("{line}\n");
            } else if !line.is_empty() && !line.starts_with('#') {
                let (key, value) = line.split_once(": ").unwrap_or_else(|| panic!("not a setting: {line}"));
                let words = || value.split(' ').map(str::to_owned).collect();
                match key {
                    // A row of the table comes before the program's own settings, and wins.
                    "linkers" if !case.linkers.is_empty() => {}
                    "linkers" => case.linkers = value.split(' ').map(linker_named).collect(),
                    "clones" => clones = clones.or(Some(value == "yes")),
                    "prepare" => case.prepare.push(value.to_owned()),
                    "flags" => case.flags.push(value.to_owned()),
                    "inputs" => case.inputs = value.to_owned(),
                    "observe" => case.observe.push(value.to_owned()),
                    "prints" => case.prints = Some(value.to_owned()),
                    "apart" => case.apart = words(),
                    "lto" => case.suits_lto = value == "yes",
                    _ => panic!("unknown setting: {key}"),
                }
            }
        }
        case.has_clones = clones.unwrap_or(false);
        if case.linkers.is_empty() {
            case.linkers = Linker::ALL.into();
        }
        case
    }
}

fn linker_named(name: &str) -> Linker {
    Linker::ALL.into_iter().find(|linker| linker.name() == name).unwrap_or_else(|| panic!("no linker {name}"))
}
