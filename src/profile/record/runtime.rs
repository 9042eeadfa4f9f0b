//! Fills in `recorder.ll` for one module.
//!
//! In that text `$NAME` is a number or a list, `$name` a function of the C library, and `ptr<T>` a pointer to `T`
//! in the module's own style.

use std::fmt::Write;
use std::path::Path;

use ahash::AHashMap;
use itertools::Itertools;

use super::RecorderError;
use crate::cost::limits;
use crate::ir::{
    Attrs, Call, CallKind, ConstKind, Context, Function, FunctionType, Global, GlobalId, GlobalKind, Inst,
    Module, Name, Op, Operands, PointerStyle, Type, TypeKind, Value,
};
use crate::profile::format::{self, OUTSIDE};
use crate::profile::identity::Symbol;
use crate::text;

/// What a probe calls. All parameters are words.
#[derive(Debug, Clone, Copy)]
pub(super) enum Routine {
    Count,
    Enter,
    Origin,
    Fetch,
    Edge,
    Operand,
    Value,
    Step,
}

/// Name, result and number of parameters, in the order of [`Routine`].
const ROUTINES: [(&str, Type, usize); 8] = [
    ("count", Type::I64, 1),
    ("enter", Type::I64, 2),
    ("origin", Type::I64, 1),
    ("fetch", Type::I64, 7),
    ("edge", Type::VOID, 4),
    ("operand", Type::VOID, 3),
    ("value", Type::VOID, 4),
    ("step", Type::VOID, 4),
];

/// Name, result and parameters.
const LIBRARY: [(&str, &str, &str); 9] = [
    ("errno", "ptr<i32>", ""),
    ("getrlimit", "i32", "i32, ptr<i64>"),
    ("mkdir", "i32", "ptr<i8>, i32"),
    ("mkstemp", "i32", "ptr<i8>"),
    ("pwrite", "i64", "i32, ptr<i8>, i64, i64"),
    ("mmap", "ptr<i8>", "ptr<i8>, i64, i32, i32, i32, i64"),
    ("close", "i32", "i32"),
    ("unlink", "i32", "ptr<i8>"),
    ("perror", "void", "ptr<i8>"),
];

/// Stand-ins that are never printed. Their definitions follow the module's text.
pub(super) struct Routines([GlobalId; ROUTINES.len()]);

impl Routines {
    pub(super) fn declare(context: &mut Context) -> Self {
        Self(ROUTINES.map(|(name, result, params)| {
            let name = format!("fnspec.profile.{name}");
            let ty = FunctionType { result, params: vec![Type::I64; params].into(), variadic: false };
            let ty = context.types.intern(TypeKind::Function(ty));
            let kind = GlobalKind::Function(Function::plain(vec![Attrs::NONE; params].into()));
            let header = Global {
                name: Name::Text(context.symbols.intern(name.as_bytes())),
                ..Global::plain(context.symbols.intern(format!("@{name}").as_bytes()), ty, kind)
            };
            let pointer = context.pointer_to(ty, 0);
            context.add_global(|constants, id| Global {
                address: constants.intern(pointer, ConstKind::Global(id)),
                ..header
            })
        }))
    }

    pub(super) fn call(&self, context: &Context, routine: Routine, args: &[Value]) -> Inst {
        let callee = &context[self.0[routine as usize]];
        let call = Call {
            kind: CallKind::Plain(None),
            convention: None,
            function_type: callee.value_type,
            attrs: Attrs::NONE,
            result_attrs: Attrs::NONE,
            arg_attrs: args.iter().map(|_| Attrs::NONE).collect(),
            bundles: Box::default(),
            forwards_varargs: false,
        };
        let operands: Operands =
            [Value::Const(callee.address)].into_iter().chain(args.iter().copied()).collect();
        Inst::new(Op::Call(Box::new(call)), ROUTINES[routine as usize].1, operands)
    }
}

/// The functions of the C library as the module can name them, and the declarations that it lacks.
pub(super) struct Library {
    names: Vec<(&'static str, String)>,
    declarations: String,
}

impl Library {
    pub(super) fn of(module: &Module) -> Result<Self, RecorderError> {
        let context = &module.context;
        let triple = &context.layout.triple;
        let systems = [
            ("android", "__errno"),
            ("linux", "__errno_location"),
            ("apple", "__error"),
            ("macos", "__error"),
            ("freebsd", "__error"),
        ];
        // A front end that names no system means the one that it runs on.
        let system = if triple.contains("unknown-unknown") || !triple.contains('-') {
            std::env::consts::OS
        } else {
            triple
        };
        let errno = systems.iter().find(|(name, _)| system.contains(name)).map(|&(_, errno)| errno);
        let errno = errno.filter(|_| context.layout.pointer_width(0).is_none_or(|width| width == 64));
        let errno = errno.ok_or(RecorderError::Target(triple.clone()))?;
        let layout = &context.layout;
        if [layout.program_address_space, layout.globals_address_space, layout.alloca_address_space] != [0; 3]
        {
            return Err(RecorderError::AddressSpace);
        }
        let (mut names, mut declarations) = (Vec::new(), String::new());
        for (key, result, params) in LIBRARY {
            let name = if key == "errno" { errno } else { key };
            let callee = match context.global_named(name.as_bytes()).map(|id| &context[id]) {
                Some(own) if !own.is_declaration() || own.as_function().is_none() => {
                    return Err(RecorderError::NameTaken(name));
                }
                Some(own) if context.pointer_style == PointerStyle::Typed => {
                    let from = text::type_text(context, context.constants.ty(own.address));
                    format!("bitcast ({from} @{name} to ptr<{result} ({params})>)")
                }
                Some(_) => format!("@{name}"),
                None => {
                    let _ = writeln!(declarations, "declare {result} @{name}({params})");
                    format!("@{name}")
                }
            };
            names.push((key, callee));
        }
        Ok(Self { names, declarations })
    }
}

/// What the image of a module holds.
pub(super) struct Image<'a> {
    /// The words of the functions' entries.
    pub(super) functions: &'a [u64],
    pub(super) symbols: &'a [Symbol],
    pub(super) counters: u64,
    pub(super) slots: u64,
    pub(super) has_interpreters: bool,
}

pub(super) fn text(context: &Context, library: &Library, image: &Image<'_>, folder: &Path) -> String {
    let &Image { functions, symbols, counters, slots, has_interpreters } = image;
    let sizes = [(functions.len() / format::FUNCTION) as u64, symbols.len() as u64, counters, slots];
    let mut header = [&[format::MAGIC, format::VERSION][..], &sizes, &[0], functions].concat();
    let first_address = header.len() + format::SYMBOL - 1;
    header.extend(symbols.iter().flat_map(|symbol| [symbol.name, symbol.size, 0]));
    let table = header.len() as u64 + counters;
    let words = table + slots * format::SLOT as u64;
    let numbers = [
        ("WORDS", words),
        ("BYTES", 8 * words),
        ("HEADER_WORDS", header.len() as u64),
        ("SYMBOL_COUNT", symbols.len() as u64),
        ("FIRST_ADDRESS", first_address as u64),
        ("TABLE", table),
        ("SLOTS", slots),
        ("OUTSIDE", OUTSIDE),
        ("SEEN", if has_interpreters { limits::WATCHED_ADDRESSES.get() } else { 2 }),
        ("UNSAMPLED", limits::UNSAMPLED_EVENTS.get()),
        ("KEPT_VALUES", limits::KEPT_VALUES.get()),
        ("WARM_PAST_QUOTA", limits::WARM_PAST_QUOTA.get()),
        ("WARM", limits::WARM.get()),
        ("GUEST_INSTRUCTIONS", limits::GUEST_INSTRUCTIONS.get()),
    ];
    let path = [folder.join("fnspec-XXXXXX").as_os_str().as_encoded_bytes(), b"\0"].concat();
    let warning = format!("fnspec: warning: cannot write a profile into {}\0", folder.display());
    // Text from outside is all escaped.
    let string = |bytes: &[u8]| {
        format!("c\"{}\"", bytes.iter().format_with("", |byte, put| put(&format_args!("\\{byte:02X}"))))
    };
    let lengths = [("PATH_BYTES", path.len() as u64), ("WARNING_BYTES", warning.len() as u64)];
    let mut meanings: AHashMap<_, _> =
        numbers.into_iter().chain(lengths).map(|(name, number)| (name, number.to_string())).collect();
    let spell = |text: &str| spell_pointers(text, context.pointer_style);
    meanings.extend(library.names.iter().map(|(name, callee)| (*name, spell(callee))));
    meanings.extend([
        ("HEADER", header.iter().map(|&word| format!("i64 {}", word as i64)).join(", ")),
        ("PATH", string(&path)),
        ("WARNING", string(warning.as_bytes())),
    ]);
    fill_in(&spell(include_str!("recorder.ll")), &meanings) + "\n" + &spell(&library.declarations)
}

fn fill_in(template: &str, meanings: &AHashMap<&str, String>) -> String {
    let mut pieces = template.split('$');
    let mut text = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_alphabetic() || letter == '_');
        text.extend([&meanings[&piece[..piece.len() - rest.len()]], rest]);
    }
    text
}

/// Any other `<` is that of a vector or a packed struct in the module's own declaration of a function.
fn spell_pointers(template: &str, style: PointerStyle) -> String {
    // For each open `<`, where its `ptr` starts if it has one.
    let (mut text, mut open) = (String::new(), Vec::new());
    for piece in template.split_inclusive(['<', '>']) {
        text.push_str(piece);
        if piece.ends_with('<') {
            open.push(piece.ends_with("ptr<").then(|| text.len() - "ptr<".len()));
        } else if let Some(start) = open.pop_if(|_| piece.ends_with('>')).flatten() {
            let pointee = &text[start + "ptr<".len()..text.len() - 1];
            let spelled = if style == PointerStyle::Typed { format!("{pointee}*") } else { "ptr".into() };
            text.replace_range(start.., &spelled);
        }
    }
    text
}
