//! The ways to write an interpreter, and which of them go together.

#[derive(Debug, Clone, Copy)]
pub struct Style {
    pub engine: Engine,
    pub counter: Counter,
    pub home: Home,
    pub supply: Supply,
    pub storage: Storage,
    pub dispatch: Dispatch,
    pub condition: Condition,
    pub stranger: Stranger,
    /// The function that sets up the state has the loop too.
    pub is_one_function: bool,
    pub fetches_by_helper: bool,
    /// A switch or a chain calls a function for each operation.
    pub has_handlers: bool,
    /// Otherwise it has one link register, and only the main routine calls.
    pub has_return_stack: bool,
    /// A tree's loops are cycles of nodes, not loops of the walker.
    pub has_cycles: bool,
    pub has_layout: bool,
    /// The interpreter gets a copy in a slot.
    pub copies_code: bool,
    /// Each guest starts by changing one of its own instructions.
    pub rewrites_code: bool,
    pub idioms: Idioms,
}

/// What real interpreters add to the plain styles. The default adds nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Idioms {
    pub decoder: Decoder,
    pub bounds: Bounds,
    /// The decoder is `noinline`.
    pub hides_decoder: bool,
    /// Each operation fetches the next instruction itself, before a computed `goto`.
    pub repeats_dispatch: bool,
    /// A tail call has the counter as an argument.
    pub passes_counter: bool,
    /// The loop only calls a function that runs one instruction.
    pub has_step: bool,
    /// Helpers are reached by `invoke`, with a landing pad that cleans up. Nothing throws.
    pub invokes: bool,
    /// The operands are on the heap, where `realloc` makes room.
    pub grows_stack: bool,
    /// Return addresses are on the stack of operands.
    pub shares_stack: bool,
    /// The return stack has room for routines that call themselves.
    pub recurses: bool,
}

/// What reads an instruction.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Decoder {
    #[default]
    Inline,
    /// A function that returns a struct, with the next counter in it.
    ByValue,
    Sret,
    /// A function that moves the counter in a struct, and says whether the code goes on.
    Iterator,
    /// A function whose address is in the state.
    Callback,
}

/// What happens when the counter, a stack or an index is out of bounds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Bounds {
    #[default]
    Unchecked,
    Exit,
    LongJump,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Stack,
    Registers,
    Tree,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    Index,
    Pointer,
}

/// Where the state is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// A slot for each field, which `promote` makes values of.
    Slots,
    Struct,
    Heap,
    /// A struct whose address is in a global.
    Escaped,
    Globals,
    GlobalStruct,
}

/// Where the code is while it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// Where it was defined, in sight of the passes.
    Static,
    /// A loader copies each guest into a block of its own, and the input may have it moved.
    Heap,
    /// A loader copies each guest over the last, into one global.
    Buffer,
}

/// How the interpreter gets its code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Supply {
    /// So only the first guest runs, unless the name is that of the buffer.
    Named,
    Passed,
    InState,
    /// One function puts each guest in a global in turn.
    Global,
    /// One function puts each guest in a field of the same state in turn.
    Reused,
    /// One condition selects the address of a guest, and its length.
    Selected,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dispatch {
    Switch,
    Chain,
    Table,
    /// `indirectbr`, through a table of labels.
    Labels,
    /// `indirectbr`, through a table of the distances from one label.
    Distances,
    /// `indirectbr`, to a label in the instruction.
    Threaded,
    /// Each handler calls the next.
    Tail,
    MustTail,
}

/// How a conditional jump picks the next counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    Branch,
    Select,
    Product,
    Mask,
    /// The instruction holds both counters, and one load reads from a selected offset.
    Load,
}

/// How much the pass can see of the functions that change the state from outside.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stranger {
    Plain,
    NoInline,
    Weak,
    Volatile,
}

impl Style {
    /// With the choices that do not go together changed.
    pub fn settled(mut self) -> Self {
        self.settle_idioms();
        self.has_handlers |= self.dispatch == Dispatch::Table;
        let is_split = self.has_handlers
            || self.fetches_by_helper
            || self.dispatch.is_by_tail_call()
            || self.idioms.has_step
            || self.supply == Supply::Reused;
        if self.home == Home::Slots && (self.engine == Engine::Tree || is_split) {
            self.home = Home::Struct;
        }
        self.is_one_function |= self.home == Home::Slots;
        self.copies_code &= self.has_layout && self.supply != Supply::Named;
        if self.storage != Storage::Static {
            self.copies_code = false;
            if self.supply == Supply::Named {
                self.storage = Storage::Buffer;
            } else if self.supply.is_shared() {
                self.storage = Storage::Heap;
            }
        }
        self
    }

    fn settle_idioms(&mut self) {
        let idioms = &mut self.idioms;
        if self.engine == Engine::Tree {
            *idioms = Idioms { bounds: idioms.bounds, invokes: idioms.invokes, ..Idioms::default() };
            if self.dispatch.is_by_tail_call() || self.dispatch == Dispatch::Threaded {
                self.dispatch = Dispatch::Labels;
            }
        }
        if self.dispatch == Dispatch::Threaded && idioms.decoder == Decoder::Callback {
            self.dispatch = Dispatch::Labels;
        }
        if idioms.decoder == Decoder::Iterator && self.home == Home::Globals {
            self.home = Home::GlobalStruct;
        }
        let is_by_tail_call = self.dispatch.is_by_tail_call();
        idioms.has_step &= !is_by_tail_call;
        if idioms.has_step && self.supply == Supply::Passed {
            self.supply = Supply::InState;
        }
        idioms.repeats_dispatch &= self.dispatch.is_by_label() && !idioms.has_step;
        idioms.passes_counter &= is_by_tail_call;
        idioms.hides_decoder &= idioms.decoder != Decoder::Inline;
        idioms.grows_stack &= self.engine == Engine::Stack;
        idioms.shares_stack &= self.engine == Engine::Stack;
        self.has_return_stack |= idioms.shares_stack;
        self.has_handlers &= !is_by_tail_call && !idioms.repeats_dispatch;
        self.fetches_by_helper &= idioms.decoder == Decoder::Inline;
        // A jump would leave the copy for the original, which is out of bounds.
        self.copies_code &=
            !(self.has_length() && self.condition == Condition::Load && self.counter == Counter::Pointer);
    }

    /// Whether the machine knows how long its code is, and compares the counter with that.
    pub fn has_length(self) -> bool {
        self.engine != Engine::Tree && (self.is_checked() || self.supply == Supply::Selected)
    }

    pub fn is_checked(self) -> bool {
        self.idioms.bounds != Bounds::Unchecked
    }

    /// Whether an instruction is a struct, and not just a word.
    pub fn has_nodes(self) -> bool {
        self.engine == Engine::Tree
            || self.dispatch == Dispatch::Threaded
            || self.condition == Condition::Load
    }
}

impl Home {
    /// Whether any function can find the state.
    pub fn is_exposed(self) -> bool {
        matches!(self, Self::Escaped | Self::Globals | Self::GlobalStruct)
    }
}

impl Supply {
    /// Whether one function runs all the guests.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Global | Self::Reused | Self::Selected)
    }
}

impl Dispatch {
    pub fn is_by_label(self) -> bool {
        matches!(self, Self::Labels | Self::Distances | Self::Threaded)
    }

    pub fn is_by_tail_call(self) -> bool {
        matches!(self, Self::Tail | Self::MustTail)
    }
}
