//! What may be done with a pointer, so that none dangles and every attribute is true.
//!
//! A record points only to records that live at least as long as it does.

/// Records at a lower level live longer. Each block is one level above the block around it.
pub type Level = usize;

/// Globals, the stack slots of `main`, and the heap that is never freed.
pub const LASTING: Level = 0;
pub const CALLER: Level = 1;
pub const FRAME: Level = 2;

#[derive(Debug, Clone, Copy)]
pub struct Rights {
    /// The bounds on the level of the record.
    pub lowest: Level,
    pub highest: Level,
    pub may_write: bool,
    pub may_capture: bool,
}

impl Rights {
    pub const ALL: Self = Self::at(LASTING);

    pub const fn at(level: Level) -> Self {
        Self { lowest: level, highest: level, may_write: true, may_capture: true }
    }

    pub const fn up_to(highest: Level) -> Self {
        Self { highest, ..Self::ALL }
    }

    /// Of a value that is one of two.
    pub fn either(self, other: Self) -> Self {
        Self {
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
            may_write: self.may_write && other.may_write,
            may_capture: self.may_capture && other.may_capture,
        }
    }

    /// Whether it can be used wherever `wanted` is, whose `lowest` does not count.
    pub fn serves_as(self, wanted: Self) -> bool {
        self.highest <= wanted.highest
            && (self.may_write || !wanted.may_write)
            && (self.may_capture || !wanted.may_capture)
    }
}
