//! The body of a function: arenas of instructions and blocks, and their order.

use std::ops::Index;
use std::sync::OnceLock;

use super::{Context, Inst, Mention, Span, Type, Value};
use crate::support::{Arena, SlotSet, Table, arena_key};

arena_key! {
    /// Means something only in its own body and in copies of it.
    InstId
}

arena_key! {
    /// Means something only in its own body and in copies of it.
    BlockId
}

/// The name of a parameter, block or result. One without text is numbered anew when printed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LocalName {
    /// The instruction has no result, or a pass made it.
    None,
    /// The number in the input, shown or implied.
    Number(u32),
    /// See [`Body::spelling`].
    Text(Spelling),
}

/// One of a body's names, as the input spelled it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Spelling(u32);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Param {
    pub(crate) ty: Type,
    pub(crate) name: LocalName,
}

#[derive(Debug, Clone)]
pub(crate) struct Block {
    pub(crate) name: LocalName,
    /// In program order: phis first, one terminator last.
    pub(crate) insts: Vec<InstId>,
    /// A `blockaddress` names the block, so it must stay, under its name.
    pub(crate) address_taken: bool,
    /// Where the block starts in the source; 0 if a pass made it.
    pub(crate) offset: u32,
}

/// Every method that takes `&mut self` marks the body as changed, so it is printed anew.
#[derive(Debug, Clone, Default)]
pub(crate) struct Body {
    params: Vec<Param>,
    insts: Arena<InstId, Inst>,
    blocks: Arena<BlockId, Block>,
    /// Program order, from the entry block.
    order: Vec<BlockId>,
    spellings: Vec<u8>,
    spelling_ends: Vec<u32>,
    until_changed: UntilChanged,
    /// The source has `uselistorder` directives, which are wrong once anything in the module changes.
    pub(crate) has_use_list_order: bool,
}

/// What is true of a body only until it is edited.
#[derive(Debug, Clone, Default)]
struct UntilChanged {
    /// The text from `{` to `}`.
    source: Option<Span>,
    mentions: OnceLock<Vec<Mention>>,
}

impl UntilChanged {
    #[inline]
    fn forget(&mut self) {
        self.source = None;
        self.mentions.take();
    }
}

impl Index<InstId> for Body {
    type Output = Inst;

    #[inline]
    fn index(&self, inst: InstId) -> &Inst {
        &self.insts[inst]
    }
}

impl Index<BlockId> for Body {
    type Output = Block;

    #[inline]
    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block]
    }
}

/// Reading.
impl Body {
    #[inline]
    pub(crate) fn params(&self) -> &[Param] {
        &self.params
    }

    #[inline]
    pub(crate) fn entry(&self) -> BlockId {
        self.order[0]
    }

    /// The blocks in program order.
    #[inline]
    pub(crate) fn blocks(&self) -> &[BlockId] {
        &self.order
    }

    /// The instructions in program order.
    #[inline]
    pub(crate) fn insts(&self) -> impl Iterator<Item = (InstId, &Inst)> {
        self.order.iter().flat_map(|&block| self.insts_in(block))
    }

    #[inline]
    pub(crate) fn insts_in(&self, block: BlockId) -> impl DoubleEndedIterator<Item = (InstId, &Inst)> {
        self[block].insts.iter().map(|&inst| (inst, &self[inst]))
    }

    pub(crate) fn phis(&self, block: BlockId) -> impl Iterator<Item = (InstId, &Inst)> {
        self.insts_in(block).take_while(|(_, inst)| inst.is_phi())
    }

    #[inline]
    pub(crate) fn terminator(&self, block: BlockId) -> InstId {
        *self[block].insts.last().expect("a block ends with a terminator")
    }

    /// One for each edge, so a block may repeat.
    #[inline]
    pub(crate) fn successors(&self, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> + Clone {
        self[self.terminator(block)].successors()
    }

    #[inline]
    pub(crate) fn get(&self, inst: InstId) -> Option<&Inst> {
        self.insts.get(inst)
    }

    #[inline]
    pub(crate) fn contains(&self, inst: InstId) -> bool {
        self.insts.get(inst).is_some()
    }

    #[inline]
    pub(crate) fn contains_block(&self, block: BlockId) -> bool {
        self.blocks.get(block).is_some()
    }

    /// Debug records included.
    #[inline]
    pub(crate) fn inst_count(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    pub(crate) fn type_of(&self, context: &Context, value: Value) -> Type {
        match value {
            Value::Inst(inst) => self[inst].ty,
            Value::Param(position) => self.params[position as usize].ty,
            Value::Const(constant) => context.constants.ty(constant),
            Value::Block(_) => Type::LABEL,
        }
    }

    /// A name without its `%`, but with any quotes and escapes.
    pub(crate) fn spelling(&self, Spelling(index): Spelling) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.spelling_ends[previous as usize]);
        &self.spellings[start as usize..self.spelling_ends[index as usize] as usize]
    }

    /// The text that the body was parsed from, unless it has changed since.
    pub(crate) fn source(&self) -> Option<Span> {
        self.until_changed.source
    }

    /// A place for `analysis` to keep the globals that the body names. An edit empties it.
    pub(crate) fn mentions(&self) -> &OnceLock<Vec<Mention>> {
        &self.until_changed.mentions
    }
}

/// Side tables. Each covers the keys that exist when it is made.
impl Body {
    pub(crate) fn inst_slots(&self) -> usize {
        self.insts.slots()
    }

    pub(crate) fn block_slots(&self) -> usize {
        self.blocks.slots()
    }

    pub(crate) fn inst_table<V: Clone>(&self, initial: V) -> Table<InstId, V> {
        Table::new(self.insts.slots(), initial)
    }

    pub(crate) fn block_table<V: Clone>(&self, initial: V) -> Table<BlockId, V> {
        Table::new(self.blocks.slots(), initial)
    }

    pub(crate) fn inst_set(&self) -> SlotSet<InstId> {
        SlotSet::new(self.insts.slots())
    }

    pub(crate) fn block_set(&self) -> SlotSet<BlockId> {
        SlotSet::new(self.blocks.slots())
    }
}

/// Editing.
impl Body {
    pub(crate) fn with_capacity(insts: usize) -> Self {
        Self { insts: Arena::with_capacity(insts), ..Self::default() }
    }

    /// Declares that `source` says exactly what the body now holds, or with `None` that no text does.
    pub(crate) fn set_source(&mut self, source: Option<Span>) {
        self.until_changed.source = source;
    }

    /// For an edit after which the body does nothing with a global that it did not do before.
    pub(crate) fn edit_keeping_mentions<R>(&mut self, edit: impl FnOnce(&mut Self) -> R) -> R {
        let mentions = std::mem::take(&mut self.until_changed.mentions);
        let result = edit(self);
        self.until_changed.mentions = mentions;
        result
    }

    pub(crate) fn add_param(&mut self, param: Param) -> Value {
        self.until_changed.forget();
        self.params.push(param);
        Value::Param(self.params.len() as u32 - 1)
    }

    /// The caller sees to the uses.
    pub(crate) fn set_param_name(&mut self, position: u32, name: LocalName) {
        self.set_source(None);
        self.params[position as usize].name = name;
    }

    pub(crate) fn set_param_type(&mut self, position: u32, ty: Type) {
        self.until_changed.forget();
        self.params[position as usize].ty = ty;
    }

    /// Deletes the parameters at the positions that `keep` refuses. Nothing may use them.
    pub(crate) fn retain_params(&mut self, keep: impl Fn(usize) -> bool) {
        self.until_changed.forget();
        let mut positions = Vec::with_capacity(self.params.len());
        for (position, param) in std::mem::take(&mut self.params).into_iter().enumerate() {
            positions.push(self.params.len() as u32);
            self.params.extend(keep(position).then_some(param));
        }
        self.replace_operands(|value| match value {
            Value::Param(position) => Some(Value::Param(positions[position as usize])),
            _ => None,
        });
    }

    /// The caller keeps names distinct.
    pub(crate) fn add_spelling(&mut self, spelling: &[u8]) -> LocalName {
        self.spellings.extend_from_slice(spelling);
        self.spelling_ends.push(self.spellings.len() as u32);
        LocalName::Text(Spelling(self.spelling_ends.len() as u32 - 1))
    }

    /// Makes an empty block, which has no place until [`Self::append_block`].
    pub(crate) fn create_block(&mut self, name: LocalName) -> BlockId {
        self.blocks.insert(Block { name, insts: Vec::new(), address_taken: false, offset: 0 })
    }

    pub(crate) fn append_block(&mut self, block: BlockId) {
        self.until_changed.forget();
        self.order.push(block);
    }

    /// `order` must hold each block once, the entry first.
    pub(crate) fn set_block_order(&mut self, order: Vec<BlockId>) {
        debug_assert_eq!(order.len(), self.blocks.len(), "every block has a place");
        self.until_changed.forget();
        self.order = order;
    }

    /// Makes an instruction, which the caller must put in one block's list.
    #[inline]
    pub(crate) fn create_inst(&mut self, inst: Inst) -> InstId {
        self.insts.insert(inst)
    }

    #[inline]
    pub(crate) fn inst_mut(&mut self, inst: InstId) -> &mut Inst {
        self.until_changed.forget();
        &mut self.insts[inst]
    }

    #[inline]
    pub(crate) fn block_mut(&mut self, block: BlockId) -> &mut Block {
        self.until_changed.forget();
        &mut self.blocks[block]
    }

    /// Deletes the instructions that `keep` refuses. Nothing that stays may use them.
    pub(crate) fn retain_insts(&mut self, mut keep: impl FnMut(InstId, &Inst) -> bool) {
        let before = self.insts.len();
        for &block in &self.order {
            let list = &mut self.blocks[block].insts;
            list.retain(|&inst| keep(inst, &self.insts[inst]) || self.insts.remove(inst).is_none());
        }
        if self.insts.len() != before {
            self.until_changed.forget();
        }
    }

    /// Deletes the blocks that `keep` refuses, with their instructions. Nothing that stays may name them.
    pub(crate) fn retain_blocks(&mut self, mut keep: impl FnMut(BlockId) -> bool) {
        self.order.retain(|&block| {
            let kept = keep(block);
            if !kept {
                self.until_changed.forget();
                for inst in self.blocks.remove(block).expect("an ordered block exists").insts {
                    self.insts.remove(inst);
                }
            }
            kept
        });
    }

    /// Replaces each operand for which `replacement` has another value, in no particular order.
    pub(crate) fn replace_operands(&mut self, mut replacement: impl FnMut(Value) -> Option<Value>) {
        let mut has_changed = false;
        for inst in self.insts.values_mut() {
            for operand in inst.operands.as_mut_slice() {
                if let Some(value) = replacement(*operand) {
                    (*operand, has_changed) = (value, true);
                }
            }
        }
        if has_changed {
            self.until_changed.forget();
        }
    }

    /// Closes the gaps that deleted instructions have left, if there are many. That gives the others new keys.
    ///
    /// Side tables shrink, and a walk in program order becomes a walk through memory.
    pub(crate) fn compact(&mut self) -> Renumbering {
        const LEAST_GAPS: usize = 16;
        let count = self.insts.len();
        self.blocks.shrink_to_fit();
        if self.insts.slots() < count + count / 4 + LEAST_GAPS {
            self.insts.shrink_to_fit();
            return Renumbering(None);
        }
        let mut moved = self.inst_table(InstId::default());
        let mut old = std::mem::replace(&mut self.insts, Arena::with_capacity(count));
        for &block in &self.order {
            for id in &mut self.blocks[block].insts {
                moved[*id] = self.insts.insert(old.remove(*id).expect("a listed instruction exists"));
                *id = moved[*id];
            }
        }
        self.replace_operands(|value| Some(Value::Inst(moved[value.as_inst()?])));
        Renumbering(Some(moved))
    }
}

/// What [`Body::compact`] has done to the keys of instructions.
#[derive(Debug)]
pub(crate) struct Renumbering(Option<Table<InstId, InstId>>);

impl Renumbering {
    /// The key that an instruction has now. That of a deleted one is not in the body.
    pub(crate) fn of(&self, old: InstId) -> InstId {
        self.0.as_ref().map_or(old, |moved| moved[old])
    }
}
