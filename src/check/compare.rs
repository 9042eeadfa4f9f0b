//! Compares two runs of one entry.

use itertools::{EitherOrBoth, Itertools};

use super::memory::{Pairing, scalar_allows};
use crate::interp::{Datum, Ending, Event, Observation, Sight};

/// How much of a line of output is quoted.
const QUOTED_BYTES: usize = 60;

/// Whether the program came to an end of its own.
pub(super) fn has_ended(observation: &Observation) -> bool {
    matches!(observation.run.ending, Ending::Returned(_) | Ending::Exited(_) | Ending::Aborted)
}

/// The first thing that `after` did and `before` does not allow. `before` has no undefined behaviour.
pub(super) fn difference(before: &Observation, after: &Observation) -> Option<String> {
    let ended = [has_ended(before), has_ended(after)];
    match after.run.ending {
        // Had BEFORE gone on, it might have come to the same.
        Ending::UndefinedBehaviour(_) if !ended[0] => return None,
        Ending::UndefinedBehaviour(_) => {
            return Some(format!("BEFORE {}, but AFTER has {}", before.run.ending, after.run));
        }
        Ending::BadEntry(ref why) if ended[0] => return Some(format!("in AFTER, {why}")),
        _ => {}
    }
    streams("the output", &before.run.output, &after.run.output, ended)
        .or_else(|| streams("standard error", &before.errors, &after.errors, ended))
        .or_else(|| host_calls(&before.events, &after.events, ended))
        .or_else(|| (ended == [true; 2]).then(|| final_state(before, after)).flatten())
}

/// Where two sequences part. One that is cut short may be a prefix of the other.
fn first_mismatch<T>(
    before: &[T],
    after: &[T],
    ended: [bool; 2],
    allows: impl Fn(&T, &T) -> bool,
) -> Option<usize> {
    before.iter().zip_longest(after).position(|pair| match pair {
        EitherOrBoth::Both(before, after) => !allows(before, after),
        EitherOrBoth::Left(_) => ended[1],
        EitherOrBoth::Right(_) => ended[0],
    })
}

fn streams(what: &str, before: &[u8], after: &[u8], ended: [bool; 2]) -> Option<String> {
    let at = first_mismatch(before, after, ended, u8::eq)?;
    let start = memchr::memrchr(b'\n', &before[..at])
        .map_or(0, |newline| newline + 1)
        .max(at.saturating_sub(QUOTED_BYTES / 2));
    let quote = |bytes: &[u8]| {
        let line = bytes[start..].split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        format!("\"{}\"", line[..line.len().min(QUOTED_BYTES)].escape_ascii())
    };
    let line = memchr::memchr_iter(b'\n', &before[..at]).count() + 1;
    Some(format!("line {line} of {what} is {} in BEFORE and {} in AFTER", quote(before), quote(after)))
}

fn host_calls(before: &[Event], after: &[Event], ended: [bool; 2]) -> Option<String> {
    let allows = |before: &Event, after: &Event| {
        let sight_allows = |before: &Sight, after: &Sight| match (before, after) {
            (Sight::Value(before), Sight::Value(after)) => scalar_allows(before, after),
            (Sight::Value(before), Sight::Place(..)) => Datum::from(before) == Datum::Undefined,
            _ => before == after,
        };
        (&before.function, before.after_output) == (&after.function, after.after_output)
            && first_mismatch(&before.sights, &after.sights, ended, sight_allows).is_none()
    };
    let at = first_mismatch(before, after, ended, allows)?;
    let [before, after] =
        [before, after].map(|events| events.get(at).map_or_else(|| "not made".to_owned(), event_text));
    Some(format!("call {} to the outside is {before} in BEFORE and {after} in AFTER", at + 1))
}

fn event_text(event: &Event) -> String {
    let sights = event.sights.iter().map(|sight| match sight {
        Sight::Value(value) => Datum::from(value).to_string(),
        Sight::Place(object, 0) => object.clone(),
        Sight::Place(object, offset) => format!("{object} + {}", *offset as i64),
        Sight::Bytes(bytes) => {
            format!("reading \"{}\"", bytes[..bytes.len().min(QUOTED_BYTES)].escape_ascii())
        }
    });
    format!(
        "@{}({}) after {} bytes of output",
        event.function.escape_debug(),
        sights.format(", "),
        event.after_output
    )
}

/// Returning from `main` is exiting.
fn exit_status(observation: &Observation) -> Option<i32> {
    match observation.run.ending {
        Ending::Exited(status) => Some(status),
        Ending::Returned(Some(Datum::Int(status))) if observation.is_main => Some(status as i32),
        _ => None,
    }
}

fn final_state(before: &Observation, after: &Observation) -> Option<String> {
    let mut pairing = Pairing::new(&before.memory, &after.memory);
    let ends_alike = match (&before.result, &after.result) {
        (Some(before), Some(after)) => pairing.allows(before, after, "the result"),
        _ => {
            before.run.ending == after.run.ending
                || exit_status(before).is_some_and(|status| exit_status(after) == Some(status))
        }
    };
    if !ends_alike {
        return Some(format!("BEFORE {}, but AFTER {}", before.run.ending, after.run.ending));
    }
    if before.unread_input != after.unread_input {
        return Some(format!(
            "BEFORE leaves {} bytes of input unread, and AFTER {}",
            before.unread_input, after.unread_input
        ));
    }
    for ((name, before), (_, after)) in before.variables.iter().zip(&after.variables) {
        pairing.add_root(*before, *after, format!("@{}", name.escape_debug()));
    }
    pairing.difference()
}
