//! Pins every message of the three protocols.

use std::cell::RefCell;

use lattice_wire::{Header, Reader};

thread_local! {
    static NOTED: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Lists a message, unless one of its kind has been listed on this thread.
pub(crate) fn note(message: Vec<u8>) {
    let kind = Header::read(&mut Reader::new(&message)).unwrap().kind;
    NOTED.with_borrow_mut(|noted| {
        if !noted.contains(&format!("{kind}:")) {
            *noted += &format!("{kind}: {} bytes, {}\n", message.len(), blake3::hash(&message));
        }
    });
}

/// Checks that `run` notes exactly these lines of the golden file.
#[track_caller]
pub(crate) fn assert_pinned(lines: std::ops::Range<usize>, run: impl FnOnce()) {
    NOTED.take();
    run();
    let (noted, golden) = (NOTED.take(), include_str!("../../tests/golden/messages-v1.txt"));
    let expected: Vec<&str> = golden.lines().take(lines.end).skip(lines.start).collect();
    assert!(noted.lines().eq(expected), "the messages are now:\n{noted}");
}
