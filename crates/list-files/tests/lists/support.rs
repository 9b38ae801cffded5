use list_files::{ErrorKind, List, Options, Remedy};

pub(crate) fn read(file: impl AsRef<[u8]>, options: &Options) -> List {
    List::read("list", file.as_ref(), options).unwrap()
}

pub(crate) fn texts(file: impl AsRef<[u8]>, options: &Options) -> Vec<String> {
    read(file, options).iter().map(|item| options.item_type.text(item).unwrap()).collect()
}

pub(crate) fn notes(file: impl AsRef<[u8]>, options: &Options) -> Vec<String> {
    read(file, options).summary().notes().iter().map(ToString::to_string).collect()
}

/// The option that a refusal points to.
#[track_caller]
pub(crate) fn remedy(file: &str, options: &Options) -> Option<Remedy> {
    List::read("list", file.as_bytes(), options).expect_err(file).remedy()
}

#[track_caller]
pub(crate) fn assert_refused(
    file: impl AsRef<[u8]>,
    options: &Options,
    (kind, line, cause): (ErrorKind, u64, &str),
) {
    let error = List::read("list", file.as_ref(), options).expect_err(cause);
    let message = error.to_string();
    assert_eq!((error.kind(), error.line()), (kind, Some(line)), "{message}");
    assert!(
        message.starts_with(&format!("list: line {line}: ")) && message.contains(cause),
        "{message}"
    );
    assert!(!message.contains(char::is_control), "{message:?}");
}
