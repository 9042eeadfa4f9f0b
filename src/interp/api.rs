//! Setting up a run.

use std::fmt;
use std::io::{BufRead, Write};

use super::host::Host;
use super::machine::Unit;
use super::shape::Shapes;
use super::{Datum, Ending, HostCall, HostError, Machine, Memory, Placement, Run, Setting, Step, Val};
use crate::ir::Module;

/// What a run may use. Start from [`Limits::default`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Steps: one for each instruction, and more for bulk work. The default is 1,000,000,000.
    pub fuel: u64,
    /// Calls in progress at once. The default is 100,000.
    pub call_depth: u32,
    /// The program's bytes, of which a large object counts only those written. The default is 128 MiB.
    ///
    /// The interpreter needs up to eight bytes for each.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { fuel: 1_000_000_000, call_depth: 100_000, memory: 128 << 20 }
    }
}

/// Where a run starts.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Entry {
    /// At `main`, as a C program.
    Main {
        /// The command line after the program's name.
        args: Vec<Vec<u8>>,
    },
    /// At any function.
    Function {
        /// Its name, without the `@`.
        name: String,
        /// One for each parameter.
        args: Vec<Datum>,
    },
}

impl Entry {
    /// `main`, with an empty command line.
    pub fn main() -> Self {
        Self::Main { args: Vec::new() }
    }
}

/// The standard streams of a run.
#[non_exhaustive]
pub struct Streams<'a> {
    /// Standard input.
    pub input: &'a mut dyn BufRead,
    /// Standard output. It is flushed before input is read, and at the end.
    pub output: &'a mut dyn Write,
    /// Standard error.
    pub error: &'a mut dyn Write,
}

impl<'a> Streams<'a> {
    /// Standard input, output and error.
    pub fn new(input: &'a mut dyn BufRead, output: &'a mut dyn Write, error: &'a mut dyn Write) -> Self {
        Self { input, output, error }
    }
}

impl fmt::Debug for Streams<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Streams").finish_non_exhaustive()
    }
}

/// Runs modules, with limits, linked runtimes and host functions. Every run starts afresh.
///
/// ```
/// use fnspec::{Datum, Ending, Entry, Interpreter, Module};
///
/// let module = Module::parse(
///     "declare i32 @triple(i32)
///      define i32 @main() {
///        %r = call i32 @triple(i32 14)
///        ret i32 %r
///      }",
/// )?;
/// let mut interpreter = Interpreter::default();
/// interpreter.define("triple", |call| match call.args() {
///     &[Datum::Int(n)] => Ok(Some(Datum::Int(3 * n))),
///     _ => Err(fnspec::HostError::new("expected an integer")),
/// });
/// assert_eq!(interpreter.run(&module, &Entry::main()).ending, Ending::Returned(Some(Datum::Int(42))));
/// # Ok::<(), fnspec::InputError>(())
/// ```
#[derive(Default)]
pub struct Interpreter<'a> {
    pub(crate) limits: Limits,
    runtimes: Vec<&'a Module>,
    hosts: Vec<(String, Box<Host<'a>>)>,
}

impl fmt::Debug for Interpreter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interpreter").field("limits", &self.limits).finish_non_exhaustive()
    }
}

impl<'a> Interpreter<'a> {
    /// Replaces the limits.
    ///
    /// ```
    /// use fnspec::{Ending, Entry, Interpreter, Limits, Module};
    ///
    /// let endless = Module::parse("define i32 @main() { br label %loop  loop: br label %loop }")?;
    /// let mut limits = Limits::default();
    /// limits.fuel = 1_000;
    /// let run = Interpreter::default().limits(limits).run(&endless, &Entry::main());
    /// assert_eq!(run.ending, Ending::OutOfFuel);
    /// # Ok::<(), fnspec::InputError>(())
    /// ```
    pub fn limits(&mut self, limits: Limits) -> &mut Self {
        self.limits = limits;
        self
    }

    /// Links a module, such as a language's runtime, into every run.
    ///
    /// ```
    /// use fnspec::{Datum, Ending, Entry, Interpreter, Module};
    ///
    /// let runtime = Module::parse("define i32 @seven() { ret i32 7 }")?;
    /// let program = Module::parse("declare i32 @seven()  define i32 @main() { %r = call i32 @seven()  ret i32 %r }")?;
    /// let run = Interpreter::default().link(&runtime).run(&program, &Entry::main());
    /// assert_eq!(run.ending, Ending::Returned(Some(Datum::Int(7))));
    /// # Ok::<(), fnspec::InputError>(())
    /// ```
    pub fn link(&mut self, runtime: &'a Module) -> &mut Self {
        self.runtimes.push(runtime);
        self
    }

    /// Supplies a function that no module defines. It takes the place of the C library's.
    ///
    /// A check runs a program several times, so there it must give the same answers each time.
    ///
    /// ```
    /// use fnspec::{Datum, Entry, HostError, Interpreter, Module};
    ///
    /// let module = Module::parse(
    ///     r#"@text = constant [3 x i8] c"hi\00"
    ///        declare void @shout(ptr)
    ///        define i32 @main() { call void @shout(ptr @text)  ret i32 0 }"#,
    /// )?;
    /// let mut interpreter = Interpreter::default();
    /// interpreter.define("shout", |call| {
    ///     let &[Datum::Pointer(text)] = call.args() else { return Err(HostError::new("expected a string")) };
    ///     let text = call.read_string(text)?;
    ///     call.print(&text.to_ascii_uppercase())?;
    ///     Ok(None)
    /// });
    /// assert_eq!(interpreter.run(&module, &Entry::main()).output, b"HI");
    /// # Ok::<(), fnspec::InputError>(())
    /// ```
    pub fn define(
        &mut self,
        name: &str,
        function: impl Fn(&mut HostCall<'_, '_>) -> Result<Option<Datum>, HostError> + 'a,
    ) -> &mut Self {
        self.hosts.push((name.to_owned(), Box::new(function)));
        self
    }

    /// Runs a module with no input, and keeps its standard output.
    ///
    /// ```
    /// use fnspec::{Datum, Ending, Entry, Interpreter, Module};
    ///
    /// let module = Module::parse("define i8 @share(i8 %n) { %r = udiv i8 12, %n  ret i8 %r }")?;
    /// let share = |n| {
    ///     let entry = Entry::Function { name: "share".into(), args: vec![Datum::Int(n)] };
    ///     Interpreter::default().run(&module, &entry).ending
    /// };
    /// assert_eq!(share(4), Ending::Returned(Some(Datum::Int(3))));
    /// assert!(matches!(share(0), Ending::UndefinedBehaviour(_)));
    /// # Ok::<(), fnspec::InputError>(())
    /// ```
    pub fn run(&self, module: &Module, entry: &Entry) -> Run {
        self.observe(
            module,
            Setting { entry, input: &[], limits: self.limits, placement: Placement::Upwards, visible: &[] },
        )
        .run
    }

    /// Runs a module on the given streams.
    ///
    /// ```
    /// use fnspec::{Entry, Interpreter, Module, Streams};
    ///
    /// let echo = Module::parse(
    ///     "declare i32 @getchar()
    ///      declare i32 @putchar(i32)
    ///      define i32 @main() { %c = call i32 @getchar()  call i32 @putchar(i32 %c)  ret i32 0 }",
    /// )?;
    /// let (mut input, mut output, mut error) = (&b"xyz"[..], Vec::new(), std::io::stderr());
    /// Interpreter::default().run_with(&echo, &Entry::main(), Streams::new(&mut input, &mut output, &mut error));
    /// assert_eq!(output, b"x");
    /// # Ok::<(), fnspec::InputError>(())
    /// ```
    pub fn run_with(&self, module: &Module, entry: &Entry, streams: Streams<'_>) -> Run {
        let mut machine = self.machine(
            self.limits,
            Placement::Upwards,
            Streams { input: streams.input, output: streams.output, error: streams.error },
        );
        let result = self.load(&mut machine, module).and_then(|()| machine.run(entry));
        let flushed = machine.output.flush();
        let result = match (result, flushed) {
            (Err(stop), Err(error)) if matches!(*stop.0, Ending::Exited(_)) => Err(error.into()),
            (Ok(_), Err(error)) => Err(error.into()),
            (result, _) => result,
        };
        summary(&mut machine, result).0
    }

    pub(super) fn machine<'run>(
        &'run self,
        limits: Limits,
        placement: Placement,
        streams: Streams<'run>,
    ) -> Machine<'run> {
        Machine {
            memory: Memory::new(limits.memory, placement),
            libc: Default::default(),
            units: Vec::new(),
            hosts: self.hosts.iter().map(|(name, host)| (name.as_str(), &**host as &Host<'run>)).collect(),
            outside: Default::default(),
            uninitialized: Vec::new(),
            frames: Vec::new(),
            registers: Vec::new(),
            stack_slots: Vec::new(),
            exit_handlers: Vec::new(),
            callbacks: 0,
            limits,
            fuel: limits.fuel,
            events: None,
            shown: Default::default(),
            made_choice: false,
            written: 0,
            keeps_output: false,
            input: streams.input,
            output: streams.output,
            error: streams.error,
        }
    }

    pub(super) fn load<'run>(&'run self, machine: &mut Machine<'run>, module: &'run Module) -> Step<()> {
        for module in [module].into_iter().chain(self.runtimes.iter().copied()) {
            module.verify_once().map_err(Ending::Invalid)?;
            let (constants, addresses, blocks) = Default::default();
            machine.units.push(Unit {
                module,
                shapes: Shapes::new(&module.context)?,
                constants,
                addresses,
                blocks,
            });
        }
        Ok(())
    }
}

pub(super) fn summary(machine: &mut Machine<'_>, result: Step<Option<Val>>) -> (Run, Option<Val>) {
    let (ending, result) = match result {
        Ok(result) => (Ending::Returned(result.as_ref().map(Datum::from)), result),
        Err(stop) => (*stop.0, None),
    };
    (
        Run {
            ending,
            output: Vec::new(),
            steps: machine.limits.fuel - machine.fuel,
            stack: machine.stack(),
            profile: machine.profile(),
        },
        result,
    )
}
