//! Reads the objects that a run leaves behind, so that two runs can be compared.

use ahash::AHashSet;

use super::{Memory, Permission, Region};
use crate::interp::Origin;
use crate::interp::storage::{Byte, PAGE};

/// What the world outside can tell an object by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Identity<'a> {
    /// A function or a visible variable.
    Named(&'a str),
    /// Only by its contents, since equal constants may be merged.
    Constant,
    Anonymous,
}

impl Memory {
    pub(crate) fn identity(&self, origin: Origin) -> Identity<'_> {
        let object = &self.objects[&origin];
        match &object.region {
            Region::Global { name, visible: true }
            | Region::Function { name, .. }
            | Region::Missing(name) => Identity::Named(name),
            _ if object.permission == Permission::Read => Identity::Constant,
            _ => Identity::Anonymous,
        }
    }

    /// The name of a global or function, visible or not.
    pub(crate) fn name(&self, origin: Origin) -> Option<&str> {
        match &self.objects[&origin].region {
            Region::Global { name, .. } | Region::Function { name, .. } | Region::Missing(name) => Some(name),
            _ => None,
        }
    }

    pub(crate) fn size(&self, origin: Origin) -> u64 {
        self.objects[&origin].size
    }

    /// Where the pages start that may differ from the rest of the object, and one of the rest.
    pub(crate) fn page_starts(&self, origin: Origin) -> Vec<u64> {
        let object = &self.objects[&origin];
        let mut starts = object.storage.page_starts();
        let written: AHashSet<_> = starts.iter().copied().collect();
        starts.extend((0..object.size).step_by(PAGE as usize).find(|start| !written.contains(start)));
        starts
    }

    /// The bytes of a page, and enough beyond it to finish a pointer.
    pub(crate) fn page(&self, origin: Origin, start: u64) -> (Vec<Byte>, usize) {
        let object = &self.objects[&origin];
        let left = object.size.saturating_sub(start);
        let mut bytes = vec![Byte::UNDEF; left.min(PAGE + 7) as usize];
        object.storage.read(start, &mut bytes);
        (bytes, left.min(PAGE) as usize)
    }
}
