//! Even choices from quickcheck's generator, whose own integers favour extremes.

use quickcheck::Gen;

static INDICES: [usize; 1024] = {
    let (mut indices, mut index) = ([0; 1024], 0);
    while index < indices.len() {
        indices[index] = index;
        index += 1;
    }
    indices
};

pub trait Dice {
    fn below(&mut self, bound: usize) -> usize;

    fn between(&mut self, least: usize, most: usize) -> usize {
        least + self.below(most - least + 1)
    }

    fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn try_pick<T: Clone>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let choices = Vec::from_iter(choices);
        (!choices.is_empty()).then(|| self.pick(&choices))
    }
}

impl Dice for Gen {
    fn below(&mut self, bound: usize) -> usize {
        *self.choose(&INDICES[..bound]).expect("there is something to choose from")
    }
}
