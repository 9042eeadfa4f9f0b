//! `strtol`, `strtod` and their kin, and `abs`.

use super::call::{Call, Errno, Reply, after, int, size};
use super::source::Signedness::{self, Signed, Unsigned};
use super::source::{Origin, Scanned, Source};
use super::{Row, fixed};
use crate::interp::{Step, Val};
use crate::ir::{Float, FloatFormat};

pub(super) const FUNCTIONS: &[Row] = &[
    fixed("atoi", 1, |c| int(integer(c, 10, Signed)? as i32)),
    fixed("atol atoll", 1, |c| size(integer(c, 10, Signed)?)),
    fixed("strtol strtoll strtoimax", 3, |c| size(integer(c, c.int(2)?, Signed)?)),
    fixed("__isoc23_strtol __isoc23_strtoll __isoc23_strtoimax", 3, |c| size(integer(c, c.int(2)?, Signed)?)),
    fixed("strtoul strtoull strtoumax", 3, |c| size(integer(c, c.int(2)?, Unsigned)?)),
    fixed("__isoc23_strtoul __isoc23_strtoull __isoc23_strtoumax", 3, |c| {
        size(integer(c, c.int(2)?, Unsigned)?)
    }),
    fixed("atof", 1, |c| float(c, FloatFormat::Double)),
    fixed("strtof", 2, |c| float(c, FloatFormat::Single)),
    fixed("strtod", 2, |c| float(c, FloatFormat::Double)),
    fixed("strtold", 2, |c| float(c, FloatFormat::X87)),
    fixed("abs", 1, |c| int(c.int(0)?.checked_abs().ok_or_else(|| c.undefined("overflows"))?)),
    fixed("labs llabs imaxabs", 1, |c| {
        size(c.long(0)?.checked_abs().ok_or_else(|| c.undefined("overflows"))? as u64)
    }),
];

fn integer(call: &mut Call<'_, '_>, base: i32, signedness: Signedness) -> Step<u64> {
    if !matches!(base, 0 | 2..=36) {
        call.set_errno(Errno::Invalid)?;
        return Ok(0);
    }
    Ok(convert(call, |source| source.integer(base as u32, signedness))?.unwrap_or(0))
}

fn float(call: &mut Call<'_, '_>, format: FloatFormat) -> Reply {
    let value = convert(call, |source| source.float(format))?;
    Ok(Some(Val::Float(value.unwrap_or(Float { format, bits: 0 }))))
}

/// Scans the first argument, and stores where the number ends through the second, if there is one.
fn convert<T>(
    call: &mut Call<'_, '_>,
    scan: impl FnOnce(&mut Source<'_, '_, '_>) -> Step<Option<Scanned<T>>>,
) -> Step<Option<T>> {
    let text = call.pointer(0)?;
    let mut source = Source::new(call, Origin::String(text));
    source.skip_space()?;
    let scanned = scan(&mut source)?;
    if call.args.len() > 1 && !call.pointer(1)?.is_null() {
        call.write_pointer(call.pointer(1)?, after(text, scanned.as_ref().map_or(0, |scanned| scanned.end)))?;
    }
    Ok(scanned.map(|scanned| scanned.value))
}
