//! Finds what a module only declares.

use std::collections::BTreeMap;

pub(super) struct Host {
    given: BTreeMap<String, usize>,
    libraries: Vec<libloading::Library>,
}

impl Host {
    pub(super) fn new(given: BTreeMap<String, usize>) -> Self {
        Self { given, libraries: libraries() }
    }

    #[allow(unsafe_code, reason = "a symbol has no type that could be checked")]
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        // SAFETY: the symbol is only taken as an address, and its library lives as long as the code that uses that.
        let look_up = |library: &libloading::Library| {
            unsafe { library.get::<*const u8>(name) }.ok().map(|it| it.expose_provenance())
        };
        self.given.get(name).copied().or_else(|| self.libraries.iter().find_map(look_up))
    }
}

#[cfg(unix)]
#[allow(unsafe_code, reason = "a library may run code when it is loaded")]
fn libraries() -> Vec<libloading::Library> {
    // A Rust program has glibc's math library only if it calls that itself.
    // SAFETY: it is a part of the C library, and sets up nothing but its own functions.
    let math = cfg!(target_env = "gnu").then(|| unsafe { libloading::Library::new("libm.so.6") }.ok());
    [libloading::os::unix::Library::this().into()].into_iter().chain(math.flatten()).collect()
}

#[cfg(not(unix))]
fn libraries() -> Vec<libloading::Library> {
    Vec::new()
}
