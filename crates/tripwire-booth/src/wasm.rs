//! The WebAssembly boundary. The module has no imports: `page/worker.js` writes bytes into its
//! memory, calls it, and reads the result there.

#![allow(unsafe_code, reason = "exports need fixed names, and getrandom passes a raw buffer")]

use std::cell::RefCell;

use zeroize::Zeroizing;

use crate::session::Session;

const SEED_LEN: usize = 32;

#[derive(Default)]
struct Module {
    session: Session,
    /// Each call takes them, and so wipes them.
    inputs: Vec<Zeroizing<Vec<u8>>>,
    output: Zeroizing<Vec<u8>>,
}

thread_local! {
    static MODULE: RefCell<Module> = RefCell::default();
    /// It lives for one command, whose seed is the browser's.
    static RANDOM: RefCell<Option<Zeroizing<blake3::OutputReader>>> = RefCell::default();
}

/// Where to write the next input of a call.
// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
extern "C" fn booth_input(len: usize) -> *mut u8 {
    MODULE.with_borrow_mut(|module| module.inputs.push_mut(vec![0; len].into()).as_mut_ptr())
}

/// Takes a random seed and a command, and gives the length of the result.
// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
extern "C" fn booth_run(is_repeated: bool) -> usize {
    MODULE.with_borrow_mut(|module| {
        let [seed, command] = module.take_inputs();
        assert!(seed.len() == SEED_LEN && seed.iter().any(|&byte| byte != 0));
        let mut hasher = Zeroizing::new(blake3::Hasher::new_derive_key("lattice booth random v1"));
        RANDOM.set(Some(hasher.update(&seed).finalize_xof().into()));
        module.output = module.session.run(&command, is_repeated).to_string().into_bytes().into();
        RANDOM.set(None);
        module.output.len()
    })
}

/// Where that result is.
// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
extern "C" fn booth_output() -> *const u8 {
    MODULE.with_borrow(|module| module.output.as_ptr())
}

/// Takes a request that was wanted, and the body of the board's answer.
// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
extern "C" fn booth_answer(status: u16) {
    MODULE.with_borrow_mut(|module| {
        let [request, mut body] = module.take_inputs();
        module.session.answer(&request, status, std::mem::take(&mut body));
    });
}

impl Module {
    fn take_inputs(&mut self) -> [Zeroizing<Vec<u8>>; 2] {
        std::mem::take(&mut self.inputs).try_into().ok().expect("each call has two inputs")
    }
}

// SAFETY: this is the name and the type by which getrandom finds its custom back end.
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    destination: *mut u8,
    len: usize,
) -> Result<(), getrandom::Error> {
    // SAFETY: getrandom lends `len` writable bytes, which are set before the slice is made.
    let bytes = unsafe {
        destination.write_bytes(0, len);
        std::slice::from_raw_parts_mut(destination, len)
    };
    let filled = RANDOM.with_borrow_mut(|random| random.as_mut().map(|it| it.fill(bytes)));
    filled.ok_or(getrandom::Error::UNSUPPORTED)
}
