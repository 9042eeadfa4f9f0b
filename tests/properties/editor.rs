//! Lists the programs that are one edit simpler than a given one, in any family.

/// `edit` walks the possible edits of a program, in the same order each time.
pub fn simpler<P: Clone + 'static>(
    original: &P,
    edit: fn(&mut Editor, &mut P) -> bool,
) -> Box<dyn Iterator<Item = P>> {
    let original = original.clone();
    Box::new((0..).map_while(move |skip| {
        let mut program = original.clone();
        edit(&mut Editor { skip }, &mut program).then_some(program)
    }))
}

/// Walks the possible edits, and makes the one after the first `skip`. Each method says whether it did.
pub struct Editor {
    skip: usize,
}

impl Editor {
    /// Passes over `count` edits, unless the wanted one is among them.
    pub fn among(&mut self, count: usize) -> Option<usize> {
        if self.skip < count {
            return Some(self.skip);
        }
        self.skip -= count;
        None
    }

    pub fn remove<T>(&mut self, items: &mut Vec<T>, among_first: usize) -> bool {
        self.among(among_first).map(|index| items.remove(index)).is_some()
    }

    pub fn reset<T: PartialEq>(&mut self, place: &mut T, simplest: T) -> bool {
        self.among(usize::from(*place != simplest)).map(|_| *place = simplest).is_some()
    }
}
