//! Skips the work whose product an earlier run has left.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::tool::{self, Result};

/// Runs commands that make `product` from `inputs`, unless the same commands, of the same version, have made it
/// from the same bytes.
pub fn make(product: &Path, inputs: &[impl AsRef<Path>], commands: &[&Command]) -> Result<()> {
    let mut recipe = String::new();
    for command in commands {
        recipe += &format!("{command:?}\n{}\n", tool::version(command.get_program())?);
    }
    unless_made(product, inputs, &recipe, || commands.iter().try_for_each(|it| tool::output(it).map(drop)))
}

/// Calls `make`, unless `product` was made by the same `recipe` from the same bytes.
pub fn unless_made(
    product: &Path,
    inputs: &[impl AsRef<Path>],
    recipe: &str,
    make: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let mut recipe = recipe.to_owned();
    for input in inputs.iter().map(AsRef::as_ref) {
        let bytes = fs::read(input).map_err(|error| format!("cannot read {}: {error}", input.display()))?;
        recipe += &format!("{}\n", blake3::hash(&bytes));
    }
    let stamp = stamp(product);
    if product.exists() && fs::read_to_string(&stamp).is_ok_and(|last| last == recipe) {
        return Ok(());
    }
    // Work that is cut short must not pass for the last.
    fs::write(&stamp, "")?;
    make()?;
    Ok(fs::write(stamp, recipe)?)
}

/// The file that says how `product` was made.
pub fn stamp(product: &Path) -> PathBuf {
    product.with_added_extension("recipe")
}

/// Leaves an empty folder, in place of what an earlier run made.
pub fn clear(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir(folder)?)
}
