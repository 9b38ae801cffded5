//! What `--help` shows must be what the parser takes.

use clap::{Command, CommandFactory, Parser};

use crate::Arguments;

/// The words of each example, without its pipe, redirection and comment.
fn examples(command: &Command) -> Vec<Vec<String>> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let words = |line: &str| {
        let words = shlex::split(line.strip_prefix("  ")?)?.into_iter();
        let words = words.skip_while(|word| word != "lattice").take_while(|word| word != ">");
        Some(Vec::from_iter(words)).filter(|words| !words.is_empty())
    };
    help.replace("\\\n", "").lines().filter_map(words).collect()
}

fn faults(command: &Command, path: &[&str]) -> Vec<String> {
    let (path, examples) = ([path, &[command.get_name()]].concat(), examples(command));
    let mut found = Vec::from_iter(command.get_subcommands().flat_map(|sub| faults(sub, &path)));
    if !examples.iter().any(|words| words.get(..path.len()).is_some_and(|start| start == path)) {
        found.push(format!("{} has no example", path.join(" ")));
    }
    let refusal = |words: &Vec<String>| {
        Arguments::try_parse_from(words).err().map(|error| format!("{words:?}: {error}"))
    };
    found.extend(examples.iter().filter_map(refusal));
    found
}

#[test]
fn every_command_shows_an_example_that_parses() {
    assert_eq!(faults(&Arguments::command(), &[]), [""; 0]);
}
