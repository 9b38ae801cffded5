//! Which top-level modules of a crate name which others, outside its tests.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// What `lib.rs` itself defines counts as a module of this name.
const ROOT: &str = "lib";

/// For each top-level module, the modules and outside paths that it names, each with a file that
/// does so. An outside path keeps its first two segments, as in `std::fs`.
pub(super) type Imports = BTreeMap<String, BTreeMap<String, PathBuf>>;

pub(super) fn read(source: &Path) -> anyhow::Result<Imports> {
    let mut scan = Scan::default();
    scan.file(&source.join("lib.rs"), source, &[])?;
    let mut imports: Imports = scan.modules.iter().map(|top| (top.clone(), [].into())).collect();
    for (from, path, file) in &scan.paths {
        let Some(to) = scan.target(path) else { continue };
        if to != *from {
            imports.entry(from.clone()).or_default().entry(to).or_insert_with(|| file.clone());
        }
    }
    Ok(imports)
}

#[derive(Default)]
struct Scan {
    modules: BTreeSet<String>,
    /// The first segment of the path behind each name that `lib.rs` imports or exports.
    exports: BTreeMap<String, String>,
    /// Each path, with `super` resolved, after the top-level module that holds it.
    paths: Vec<(String, Vec<String>, PathBuf)>,
}

impl Scan {
    fn target(&self, path: &[String]) -> Option<String> {
        let [first, second, ..] = path else { return None };
        if first != "crate" {
            return Some(format!("{first}::{second}"));
        }
        match self.exports.get(second) {
            _ if self.modules.contains(second) => Some(second.clone()),
            Some(origin) if self.modules.contains(origin) => Some(origin.clone()),
            Some(origin) => Some(format!("{origin}::{second}")),
            None => Some(ROOT.to_owned()),
        }
    }

    fn file(&mut self, file: &Path, folder: &Path, module: &[String]) -> anyhow::Result<()> {
        let text = fs::read_to_string(file).with_context(|| file.display().to_string())?;
        let tokens = text.parse().map_err(|error| anyhow!("{}: {error}", file.display()))?;
        self.tokens(tokens, file, folder, module)
    }

    fn tokens(
        &mut self,
        stream: TokenStream,
        file: &Path,
        folder: &Path,
        module: &[String],
    ) -> anyhow::Result<()> {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let mut rest = &tokens[..];
        while let [token, after @ ..] = rest {
            rest = match (token, after) {
                _ if marks_test(token) => skip_item(after),
                (TokenTree::Group(group), _) => {
                    self.tokens(group.stream(), file, folder, module)?;
                    after
                }
                (TokenTree::Ident(word), [TokenTree::Ident(name), body, after @ ..])
                    if word == "mod" =>
                {
                    let inner = [module, &[name.to_string()]].concat();
                    self.modules.insert(inner[0].clone());
                    let folder = folder.join(name.to_string());
                    match (body, folder.with_extension("rs")) {
                        (TokenTree::Group(body), _) => {
                            self.tokens(body.stream(), file, &folder, &inner)
                        }
                        (_, flat) if flat.exists() => self.file(&flat, &folder, &inner),
                        _ => self.file(&folder.join("mod.rs"), &folder, &inner),
                    }?;
                    after
                }
                (TokenTree::Ident(word), _) => {
                    let is_use = word == "use";
                    let mut paths = Vec::new();
                    let after = expand(if is_use { after } else { rest }, Vec::new(), &mut paths);
                    for (path, name) in paths {
                        self.record(path, is_use.then_some(name), file, module);
                    }
                    after
                }
                _ => after,
            };
        }
        Ok(())
    }

    fn record(&mut self, path: Vec<String>, used: Option<String>, file: &Path, module: &[String]) {
        let ups = path.iter().take_while(|&segment| segment == "super").count();
        let is_local = ups > 0 || (module.is_empty() && self.modules.contains(&path[0]));
        let base = &module[..module.len().saturating_sub(ups)];
        let path =
            if is_local { [&["crate".to_owned()], base, &path[ups..]].concat() } else { path };
        match (module.first(), used) {
            (None, Some(name)) => {
                self.exports.insert(name, path[usize::from(path[0] == "crate")].clone());
            }
            (top, _) => {
                let top = top.map_or(ROOT, String::as_str);
                self.paths.push((top.to_owned(), path, file.to_owned()));
            }
        }
    }
}

/// Reads a path or a tree of them, each with the name that it binds, and returns what follows.
fn expand<'a>(
    mut tokens: &'a [TokenTree],
    mut path: Vec<String>,
    paths: &mut Vec<(Vec<String>, String)>,
) -> &'a [TokenTree] {
    while let [TokenTree::Ident(segment), after @ ..] = tokens {
        path.push(segment.to_string());
        tokens = match after {
            [first, second, after @ ..] if is(first, ':') && is(second, ':') => after,
            [TokenTree::Ident(word), TokenTree::Ident(alias), ..] if word == "as" => {
                paths.push((path, alias.to_string()));
                return after;
            }
            _ => {
                paths.push((path, segment.to_string()));
                return after;
            }
        };
    }
    if let [TokenTree::Group(branches), after @ ..] = tokens {
        let branches: Vec<TokenTree> = branches.stream().into_iter().collect();
        for branch in branches.split(|token| is(token, ',')).filter(|branch| !branch.is_empty()) {
            expand(branch, path.clone(), paths);
        }
        return after;
    }
    // A glob, or generic arguments.
    paths.extend(path.last().cloned().map(|name| (path, name)));
    tokens
}

fn is(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(mark) if mark.as_char() == character)
}

fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == delimiter)
}

fn marks_test(token: &TokenTree) -> bool {
    is_group(token, Delimiter::Bracket) && {
        let attribute = token.to_string().replace(' ', "");
        ["[test]", "[cfg(test)]", "[cfg(all(test,"].iter().any(|mark| attribute.starts_with(mark))
    }
}

fn skip_item(tokens: &[TokenTree]) -> &[TokenTree] {
    let end = tokens.iter().position(|token| is(token, ';') || is_group(token, Delimiter::Brace));
    end.map_or(&[], |end| &tokens[end + 1..])
}
