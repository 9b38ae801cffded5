use super::*;

fn imports_of(files: &[(&str, &str)]) -> Imports {
    let source = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = source.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    imports::read(source.path()).unwrap()
}

fn stack_with(inner: &str) -> anyhow::Result<Vec<String>> {
    stack(&imports_of(&[
        ("lib.rs", "mod a; pub mod b; pub use b::{B, c::C as D};"),
        ("a/mod.rs", "mod inner;"),
        ("a/inner.rs", inner),
        ("b.rs", "use crate::a::A;"),
    ]))
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    for inner in [
        "use crate::b::B;",
        "use crate::{a::A, B};",
        "use crate::D as E;",
        "use super::super::b::*;",
        "fn f() { assert!(crate::b::g::<u8>()) }",
        "mod deeper { type T = super::super::super::B; }",
        "#[test] fn t() {} use crate::B;",
    ] {
        let circle = stack_with(inner).unwrap_err().to_string();
        assert!(circle.contains("`a` imports `b`") && circle.contains("inner.rs"), "{inner}");
    }
}

#[test]
fn tests_and_links_in_comments_make_no_circle() {
    let inner = "/// [`crate::B`]\nuse super::A; #[cfg(test)] mod tests { use crate::B; }";
    assert_eq!(stack_with(inner).unwrap(), ["a", "b"]);
}

#[test]
fn a_protocol_keeps_to_its_skeleton() {
    let faults = |modules: &str| misplaced("gks23", &imports_of(&[("lib.rs", modules)])).len();
    let with = |phase: &str| {
        faults(&format!(
            "mod params {{}} mod error {{}} mod sign {{ {phase} }} mod local {{ use std::fs; }} \
             mod net {{ use crate::sign; use lattice_net::Group; }}"
        ))
    };
    assert_eq!(with("use crate::params; use lattice_core::ring;"), 0);
    for phase in ["use crate::local;", "use std::{fs, io};", "use tokio::time;", "use qelect::Key;"]
    {
        assert_eq!(with(phase), 1, "{phase}");
    }
    assert_eq!(faults("mod params { use crate::sign; } mod sign {} mod local {} mod net {}"), 2);
}
