//! How a program ends, `errno`, and C++'s guards for static variables.

use super::call::{Call, Reply, after, int, pointer};
use super::{Row, fixed};
use crate::interp::{Ending, Stop};

pub(super) const FUNCTIONS: &[Row] = &[
    fixed("exit", 1, |c| Err(Stop::from(Ending::Exited(c.int(0)?)))),
    fixed("_exit _Exit", 1, |c| {
        c.machine.exit_handlers.clear();
        Err(Stop::from(Ending::Exited(c.int(0)?)))
    }),
    fixed("abort __cxa_pure_virtual _ZSt9terminatev", 0, |_| Err(Stop::from(Ending::Aborted))),
    fixed("__assert_fail", 4, assert_fail),
    fixed("atexit", 1, |c| {
        c.machine.at_exit(c.pointer(0)?, Vec::new())?;
        int(0)
    }),
    fixed("__cxa_atexit", 3, |c| {
        c.machine.at_exit(c.pointer(0)?, vec![c.args[1].clone()])?;
        int(0)
    }),
    fixed("__errno_location", 0, |c| pointer(c.errno()?)),
    fixed("__cxa_guard_acquire", 1, acquire_guard),
    fixed("__cxa_guard_release", 1, |c| c.write_bytes(c.pointer(0)?, &[1, 0]).map(|()| None)),
    fixed("__cxa_guard_abort", 1, |c| c.write_bytes(c.pointer(0)?, &[0, 0]).map(|()| None)),
];

fn assert_fail(call: &mut Call<'_, '_>) -> Reply {
    let (condition, file, line) = (call.string(0)?, call.string(1)?, format!(":{}: ", call.size(2)?));
    let function =
        if call.pointer(3)?.is_null() { Vec::new() } else { [call.string(3)?, b": ".into()].concat() };
    let message = [&file, line.as_bytes(), &function, b"Assertion `", &condition, b"' failed.\n"].concat();
    call.machine.write_error(&message)?;
    Err(Stop::from(Ending::Aborted))
}

/// A guard's first byte says that its variable is ready, and the second that it is being built.
fn acquire_guard(call: &mut Call<'_, '_>) -> Reply {
    let guard = call.pointer(0)?;
    if call.read_byte(guard, 0)? != 0 {
        return int(0);
    }
    if call.read_byte(guard, 1)? != 0 {
        return Err(call.undefined("is reached again while its variable is being initialized"));
    }
    call.write_bytes(after(guard, 1), &[1])?;
    int(1)
}
