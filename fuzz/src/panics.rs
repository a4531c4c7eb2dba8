//! Turns a panic in the compiler into a value.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<Panic> = RefCell::default();
}

#[derive(Default)]
pub struct Panic {
    pub location: String,
    pub message: String,
}

/// Runs `work`, and prints nothing if it panics.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);

    IS_CATCHING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(false);
    outcome.map_err(|_| LAST_PANIC.take())
}

fn install_hook() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !IS_CATCHING.get() {
            return previous(info);
        }
        LAST_PANIC.set(Panic {
            location: info.location().map(ToString::to_string).unwrap_or_default(),
            message: info.payload_as_str().unwrap_or_default().to_string(),
        });
    }));
}
