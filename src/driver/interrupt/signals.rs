//! What depends on the operating system. Without a handler the command still works, and an interrupt ends
//! it as it would any other.

pub use system::*;

#[cfg(unix)]
mod system {
    use std::mem::MaybeUninit;
    use std::os::unix::process::CommandExt;
    use std::process::Command;
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::{ptr, thread};

    use rustix::process::{Pid, Signal, kill_process_group};
    use shared_child::SharedChild;
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;

    /// If `clean_up` returns, the signal ends the process.
    pub fn on_interrupt(clean_up: fn()) {
        // `nohup` and a shell's `&` ask for a signal to be ignored, here and in each tool.
        let wanted = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
        let Ok(mut signals) = Signals::new(wanted) else { return };
        let _ = thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().next() {
                clean_up();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }

    #[expect(unsafe_code, reason = "no safe interface reads how a signal is handled")]
    fn is_ignored(signal: libc::c_int) -> bool {
        let mut action = MaybeUninit::<libc::sigaction>::zeroed();
        // SAFETY: Without a new action the call only writes to `action`, for which zeros are valid too.
        unsafe {
            libc::sigaction(signal, ptr::null(), action.as_mut_ptr());
            action.assume_init().sa_sigaction == libc::SIG_IGN
        }
    }

    /// Rust's runtime ignores SIGPIPE before `main`, and restores the default for each tool. So what the
    /// caller wanted has to be read before that.
    static IGNORES_PIPE: AtomicBool = AtomicBool::new(false);

    #[cfg(target_os = "linux")]
    #[used]
    #[expect(unsafe_code, reason = "nothing else runs before Rust's runtime")]
    // SAFETY: The function needs nothing that the runtime sets up.
    #[unsafe(link_section = ".init_array")]
    static BEFORE_MAIN: extern "C" fn() = {
        extern "C" fn note() {
            IGNORES_PIPE.store(is_ignored(libc::SIGPIPE), Ordering::Relaxed);
        }
        note
    };

    /// The tool inherits the others by itself.
    #[expect(unsafe_code, reason = "no safe interface sets a signal for a child")]
    pub fn pass_on_ignored_signals(command: &mut Command) {
        if IGNORES_PIPE.load(Ordering::Relaxed) {
            // SAFETY: `signal` may be called between `fork` and `exec`.
            unsafe {
                command.pre_exec(|| {
                    libc::signal(libc::SIGPIPE, libc::SIG_IGN);
                    Ok(())
                });
            }
        }
    }

    pub fn start_group(command: &mut Command) {
        command.process_group(0);
    }

    pub fn kill_group(leader: &SharedChild) {
        if let Some(group) = Pid::from_raw(leader.id().cast_signed()) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

/// The console sends an interrupt to all of its processes, so no group is needed.
#[cfg(not(unix))]
mod system {
    pub fn on_interrupt(clean_up: fn()) {
        let _ = ctrlc::set_handler(move || {
            clean_up();
            std::process::exit(130);
        });
    }

    pub fn pass_on_ignored_signals(_: &mut std::process::Command) {}

    pub fn start_group(_: &mut std::process::Command) {}

    pub fn kill_group(_: &shared_child::SharedChild) {}
}
