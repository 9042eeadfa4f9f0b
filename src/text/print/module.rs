//! Joins kept text and new text into a file.

use std::fmt;
use std::io::{self, BufWriter, Write};

use super::locals::{Locals, params_keep_numbers};
use super::rename::Renaming;
use super::{Printer, Snippets};
use crate::ir::{Body, GlobalId, Item, Module, Span};

/// How many instructions may be printed while a slow reader holds up the writing.
const BATCH_INSTS: usize = 100_000;

/// A little above the average, so that few buffers grow.
const BYTES_PER_INST: usize = 64;

const BYTES_PER_HEADER: usize = 256;

const OUTPUT_BUFFER_BYTES: usize = 128 << 10;

impl Module {
    /// Writes the module as text. Whatever no pass changed comes back byte for byte.
    ///
    /// The writes are buffered.
    ///
    /// ```
    /// let text = "define i32 @one() { ret i32 1 } ; As written.";
    /// let mut out = Vec::new();
    /// fnspec::Module::parse(text)?.write(&mut out)?;
    /// assert_eq!(out, text.as_bytes());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        Plan::new(self, Functions::KeptIfUnchanged).write(out)
    }

    /// Like [`Self::write`], but prints every function anew from the IR, without its comments.
    ///
    /// ```
    /// let mut out = Vec::new();
    /// fnspec::Module::parse("define i32 @one() { ret i32 1 }\n")?.write_formatted(&mut out)?;
    /// assert_eq!(out, b"define i32 @one() {\n  ret i32 1\n}\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_formatted(&self, out: impl Write) -> io::Result<()> {
        Plan::new(self, Functions::Reprinted).write(out)
    }
}

/// What [`Module::write`] writes, with U+FFFD for any bytes that are not UTF-8.
impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write(&mut text).expect("a vector takes any write");
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Functions {
    KeptIfUnchanged,
    Reprinted,
}

/// What is decided once for the whole module.
struct Plan<'a> {
    module: &'a Module,
    functions: Functions,
    changed: bool,
    renaming: Renaming,
    newline: &'static str,
}

/// The parts of a global that are copied from the source. Any other part is printed.
#[derive(Clone, Copy)]
struct Kept {
    header: Option<Span>,
    body: Option<Span>,
}

impl<'a> Plan<'a> {
    fn new(module: &'a Module, functions: Functions) -> Self {
        let source = &module.context.source;
        let changed = module.globals_changed
            || module.bodies.values().any(|body| body.source().is_none())
            || module.globals().any(|id| module.context[id].source.is_none());
        let is_crlf = memchr::memchr(b'\n', source).is_some_and(|end| source[..end].ends_with(b"\r"));
        let newline = if is_crlf { "\r\n" } else { "\n" };
        let mut plan = Self { module, functions, changed, renaming: Renaming::default(), newline };
        plan.renaming = Renaming::new(module, |body| plan.kept_body(body).is_none());
        plan
    }

    fn kept_body(&self, body: &Body) -> Option<Span> {
        let is_outdated = self.changed && body.has_use_list_order;
        body.source().filter(|_| self.functions == Functions::KeptIfUnchanged && !is_outdated)
    }

    fn kept(&self, id: GlobalId) -> Kept {
        let global = &self.module.context[id];
        let is_reprinted = self.functions == Functions::Reprinted && global.as_function().is_some();
        let header = global.source.filter(|_| !is_reprinted);
        let Some(body) = self.module.bodies.get(id) else { return Kept { header, body: None } };
        match self.kept_body(body).filter(|_| self.renaming.given_names(id).is_none()) {
            None => Kept { header: header.filter(|_| params_keep_numbers(body)), body: None },
            body => Kept { header, body },
        }
    }

    /// How many instructions must be printed for an item; 0 if all of it is kept.
    fn work(&self, item: Item) -> usize {
        let Item::Global { id, .. } = item else { return 0 };
        let kept = self.kept(id);
        match self.module.bodies.get(id) {
            Some(body) if kept.body.is_none() => body.inst_count() + 1,
            _ => kept.header.is_none().into(),
        }
    }

    fn printer(&self, work: usize) -> Printer<'_> {
        let (context, snippets) = (&self.module.context, Snippets::new(work));
        Printer {
            context,
            renaming: &self.renaming,
            newline: self.newline,
            snippets,
            out: Vec::new(),
            longest_name: None,
        }
    }

    /// The parts of an item that are not kept.
    fn print(&self, printer: &mut Printer, item: Item, work: usize) -> Vec<u8> {
        let (Item::Global { id, .. }, 1..) = (item, work) else { return Vec::new() };
        printer.out.reserve(BYTES_PER_HEADER + work * BYTES_PER_INST);
        let kept = self.kept(id);
        let locals = self.module.bodies.get(id).map(|body| match kept.body {
            Some(_) => Locals::as_in_input(body),
            None => Locals::renumbered(body, self.renaming.given_names(id)),
        });
        if kept.header.is_none() {
            printer.global(id, locals.as_ref());
        }
        if let (Some(locals), None) = (&locals, kept.body) {
            printer.body(locals);
        }
        std::mem::take(&mut printer.out)
    }

    fn write(&self, out: impl Write) -> io::Result<()> {
        let out = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, out);
        let mut file = File { plan: self, out, position: Some(0), last: None };
        let mut items = self.module.items.iter().map(|&item| (item, self.work(item))).peekable();
        while items.peek().is_some() {
            let (mut jobs, mut work, mut written) = (Vec::new(), 0, Ok(()));
            while let Some(job) = items.next_if(|_| work < BATCH_INSTS) {
                work += job.1;
                jobs.push(job);
            }
            let print = |printer: &mut Printer, (item, work)| (item, self.print(printer, item, work));
            let write = |(item, printed): (Item, Vec<u8>)| {
                if written.is_ok() {
                    written = file.item(item, &printed);
                }
            };
            self.module.workers.stream(jobs, work, |&(_, work)| work, || self.printer(work), print, write);
            written?;
        }
        file.finish()
    }
}

/// The output, and enough about its end to keep the next piece from running into it.
struct File<'a, W: Write> {
    plan: &'a Plan<'a>,
    out: BufWriter<W>,
    /// Where in the source the output has got to; `None` after printed text.
    position: Option<u32>,
    last: Option<Last>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Last {
    LineEnd,
    /// A token, after which the line may go on.
    Token,
    /// Perhaps a comment.
    Unknown,
}

impl<W: Write> File<'_, W> {
    fn item(&mut self, item: Item, printed: &[u8]) -> io::Result<()> {
        match item {
            Item::Global { id, lead } => self.global(id, lead, printed),
            Item::Perishable(_) if self.plan.changed => Ok(()),
            Item::Text(span) | Item::Perishable(span) => self.copy(span),
        }
    }

    fn global(&mut self, id: GlobalId, lead: Span, printed: &[u8]) -> io::Result<()> {
        let (global, kept) = (&self.plan.module.context[id], self.plan.kept(id));
        let is_new = lead == Span::default() && global.source.is_none();
        if is_new && self.last.is_some() {
            self.end_line()?;
            if global.as_function().is_some() {
                self.write(self.plan.newline.as_bytes())?;
            }
        }
        self.copy(lead)?;
        match kept.header {
            Some(header) => self.copy(header)?,
            None if lead.range().is_empty() => self.end_line()?,
            None => {}
        }
        if !printed.is_empty() {
            self.write(printed)?;
            self.position = None;
        }
        if let Some(body) = kept.body {
            self.position = Some(body.start);
            self.copy(body)?;
        }
        self.last = Some(Last::Token);
        Ok(())
    }

    /// Copies text from the source, on a line of its own if it did not follow what is written.
    fn copy(&mut self, span: Span) -> io::Result<()> {
        let context = &self.plan.module.context;
        let text = &context.source[span.range()];
        let fits = match text {
            [] => return Ok(()),
            _ if self.position == Some(span.start) => true,
            [b'\n' | b'\r', ..] => true,
            [b' ' | b'\t' | b';', ..] => self.last == Some(Last::Token),
            _ => false,
        };
        if !fits {
            self.end_line()?;
        }
        self.position = Some(span.end);
        let mut copied = span.start as usize;
        for (old, new) in context.metadata.replaced_in(span) {
            self.write(&self.plan.renaming.apply(context, &context.source[copied..old.start as usize]))?;
            self.write(&self.plan.renaming.apply(context, new))?;
            copied = old.end as usize;
        }
        self.write(&self.plan.renaming.apply(context, &context.source[copied..span.end as usize]))
    }

    fn write(&mut self, text: &[u8]) -> io::Result<()> {
        self.last = Some(if text.ends_with(b"\n") { Last::LineEnd } else { Last::Unknown });
        self.out.write_all(text)
    }

    /// Does nothing at the start of a line.
    fn end_line(&mut self) -> io::Result<()> {
        match self.last {
            None | Some(Last::LineEnd) => Ok(()),
            Some(_) => self.write(self.plan.newline.as_bytes()),
        }
    }

    fn finish(mut self) -> io::Result<()> {
        let context = &self.plan.module.context;
        for (id, text) in context.metadata.added() {
            self.end_line()?;
            write!(self.out, "!{} = ", id.0)?;
            self.write(&self.plan.renaming.apply(context, text))?;
            self.end_line()?;
        }
        self.out.flush()
    }
}
