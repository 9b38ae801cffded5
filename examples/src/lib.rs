//! One short program per crate; run one with `cargo run --bin NAME`.

/// Makes a test of each Rust block in the manual.
macro_rules! pages {
    ($($name:ident: $page:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $page))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    architecture: "docs/architecture.md",
    ballot_files: "docs/ballot-files.md",
    bft: "docs/bft.md",
    board: "docs/board.md",
    board_files: "docs/board-files.md",
    booth: "docs/booth.md",
    cli: "docs/cli.md",
    core: "docs/core.md",
    count: "docs/count.md",
    development: "docs/development.md",
    elect_command: "docs/elect-command.md",
    formats: "docs/formats.md",
    gks23: "docs/gks23.md",
    glossary: "docs/glossary.md",
    list_files: "docs/list-files.md",
    lwe1024: "docs/lwe1024.md",
    mix_command: "docs/mix-command.md",
    mix_report: "docs/mix-report.md",
    mix_survival: "docs/mix-survival.md",
    mix_tutorial: "docs/mix-tutorial.md",
    mixnet: "docs/mixnet.md",
    mpsu: "docs/mpsu.md",
    net: "docs/net.md",
    oblivious_transfer: "docs/oblivious-transfer.md",
    performance: "docs/performance.md",
    proofs: "docs/proofs.md",
    qelect: "docs/qelect.md",
    sampling: "docs/sampling.md",
    security: "docs/security.md",
    sign_command: "docs/sign-command.md",
    store: "docs/store.md",
    swoosh: "docs/swoosh.md",
    union_command: "docs/union-command.md",
    voter_lists: "docs/voter-lists.md",
    wire: "docs/wire.md",
}
