//! A folder with a small C program, and a shell in it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use crate::folder::{FNSPEC, Folder};

/// `fold` is worth a clone for each callback, which only the whole program shows.
const FOLD: &str = "
__attribute__((noinline)) long fold(long (*step)(long, long), long n) {
    long total = 1;
    for (long i = 0; i < n; i++) total = step(total, i);
    return total;
}";

const MAIN: &str = r#"
int printf(const char *, ...);
long fold(long (*)(long, long), long);
static long add(long a, long b) { return a + b; }
static long mix(long a, long b) { return (a * 31 ^ b) % 1000003; }
int main(int argc, char **argv) { printf("%ld %ld\n", fold(add, argc * 1000), fold(mix, argc * 1000)); }"#;

/// The compiler, as a build with LTO calls it.
pub const CC: &str = "clang-22 -O2 -flto -fuse-ld=lld";

pub type Project = Folder;

impl Project {
    /// Has `main.c` and `fold.c`.
    pub fn new() -> Self {
        let project = Self::empty();
        fs::create_dir(project.path("tmp")).unwrap();
        project.write("main.c", MAIN);
        project.write("fold.c", FOLD);
        project
    }

    /// Also has `main.o` and `fold.o`.
    pub fn compiled() -> Self {
        let project = Self::new();
        project.run("clang-22 -O2 -flto -c main.c fold.c");
        project
    }

    /// `$CC` is [`CC`], and temporary files go to `tmp`.
    pub fn shell(&self, script: &str) -> Command {
        let folder = Path::new(FNSPEC).parent().unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let mut command = self.start("sh");
        command.args(["-ec", script]).env("PATH", path).env("CC", CC);
        command.env("TMPDIR", self.path("tmp"));
        command
    }

    pub fn output(&self, script: &str) -> Output {
        let output = self.shell(script).output().unwrap();
        self.assert_no_temporary_file();
        output
    }

    /// Must succeed with nothing on standard error. Gives standard output.
    pub fn run(&self, script: &str) -> String {
        let Output { status, stdout, stderr } = self.output(script);
        let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        assert!(status.success() && stderr.is_empty(), "{script}\n{status}\n{stdout}{stderr}");
        stdout
    }

    /// Must exit with `status`. Gives standard error.
    pub fn messages(&self, script: &str, status: i32) -> String {
        let output = self.output(script);
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{script}\n{stderr}");
        stderr
    }

    pub fn assert_no_temporary_file(&self) {
        let left: Vec<_> = fs::read_dir(self.path("tmp")).unwrap().collect();
        assert!(left.is_empty(), "{left:?}");
    }

    pub fn has_clones(&self, file: &str) -> bool {
        self.run(&format!("llvm-nm-22 '{file}'")).contains(".spec.")
    }

    /// Links `out` with and without `fnspec`. Gives what `observe` prints, which must be the same for both.
    pub fn compare_by(&self, args: &str, observe: &str) -> String {
        self.compare_with("$CC", args, observe)
    }

    pub fn compare_with(&self, compiler: &str, args: &str, observe: &str) -> String {
        let plain = self.run(&format!("{compiler} -o out {args}; {observe}"));
        assert!(!self.has_clones("out"));
        let specialized = self.run(&format!("rm out; fnspec link {compiler} -o out {args}; {observe}"));
        assert_eq!(specialized, plain, "{args}");
        assert!(self.has_clones("out"), "{args}");
        plain
    }

    pub fn compare(&self, args: &str) -> String {
        self.compare_by(args, "./out")
    }
}

/// Compiles `NAME.o`, whose constructor prints its name.
pub fn announcing(project: &Project, name: &str, flags: &str, code: &str) {
    let start = format!("__attribute__((constructor)) static void start(void) {{ puts(\"{name}\"); }}");
    project.write(format!("{name}.c"), format!("int puts(const char *);\n{start}\n{code}"));
    project.run(&format!("clang-22 -O2 {flags} -c {name}.c -o {name}.o"));
}
