//! Sets `cfg(unoptimised)` at optimisation level 0.
//!
//! There the compiler gives every inlined temporary a stack slot of its own, so the AES
//! rounds are left as calls.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(unoptimised)");
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level == "0") {
        println!("cargo::rustc-cfg=unoptimised");
    }
}
