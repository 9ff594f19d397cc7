//! Builds the import graph of a crate's top-level modules from its tokens.
//!
//! An import is a path that reaches the crate root through `crate::` or `super::`, also inside a macro
//! call. Items under `#[cfg(test)]`, and items defined in the root file, are not part of the graph.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Maps each top-level module to the modules that it imports, each with the imported names.
pub(super) type ImportGraph = BTreeMap<String, BTreeMap<String, BTreeSet<String>>>;
/// Returns the text of a file, or `None` if it cannot be read.
type ReadFile<'a> = &'a dyn Fn(&Path) -> Option<String>;

const ITEM_KEYWORDS: [&str; 7] = ["struct", "enum", "trait", "type", "fn", "const", "static"];

/// The names in one top-level module, including its submodules.
#[derive(Default)]
struct ModuleNames {
    /// The first segment after the crate root, of each path that starts there.
    imported: BTreeSet<String>,
    /// The items that the module defines, for resolving glob re-exports.
    defined: BTreeSet<String>,
}

/// Builds the graph of the crate whose `lib.rs` or `main.rs` is `root_path`.
pub(super) fn build_import_graph(root_path: &Path, read_file: ReadFile) -> Result<ImportGraph> {
    let source = read_file(root_path).with_context(|| format!("cannot read {root_path:?}"))?;
    let tokens = tokenize(&source, root_path)?;
    let directory = root_path.parent().context("crate root has no parent directory")?;
    let mut modules = BTreeMap::new();
    for index in 0..tokens.len() {
        if let Some((name, body)) = read_module(&tokens[index..], directory, read_file)? {
            let mut names = ModuleNames::default();
            names.collect(&body, &directory.join(&name), 1, read_file)?;
            modules.insert(name, names);
        }
    }

    let owners = resolve_root_names(&tokens, &modules);
    let mut graph = ImportGraph::new();
    for (module, names) in &modules {
        let edges = graph.entry(module.clone()).or_default();
        for name in &names.imported {
            if let Some(owner) = owners.get(name).filter(|owner| *owner != module) {
                edges.entry(owner.clone()).or_default().insert(name.clone());
            }
        }
    }
    Ok(graph)
}

impl ModuleNames {
    /// Adds the names in `tokens`, which are `depth` modules below the crate root. The files of their
    /// submodules are in `directory`.
    fn collect(
        &mut self,
        tokens: &[TokenTree],
        directory: &Path,
        depth: usize,
        read_file: ReadFile,
    ) -> Result<()> {
        let mut remaining = tokens;
        while let [token, rest @ ..] = remaining {
            if let Some((name, body)) = read_module(remaining, directory, read_file)? {
                self.collect(&body, &directory.join(name), depth + 1, read_file)?;
                remaining = &remaining[3..];
                continue;
            }
            let root_path = strip_segments(remaining, "crate", 1)
                .or_else(|| strip_segments(remaining, "super", depth));
            match (root_path, token) {
                (Some([TokenTree::Group(list), ..]), _) => {
                    let list = Vec::from_iter(list.stream());
                    let paths = list.split(|token| is_punct(token, ','));
                    self.imported.extend(paths.filter_map(<[_]>::first).map(ToString::to_string));
                }
                (Some([name, ..]), _) => self.imported.extend([name.to_string()]),
                (_, TokenTree::Group(group)) => {
                    self.collect(&remove_test_items(group.stream()), directory, depth, read_file)?;
                }
                _ if ITEM_KEYWORDS.iter().any(|keyword| is_ident(token, keyword)) => {
                    self.defined.extend(rest.first().map(ToString::to_string));
                }
                _ => {}
            }
            remaining = rest;
        }
        Ok(())
    }
}

/// Maps each name at the crate root to the module that owns it: the modules themselves, and the
/// names that the `use` declarations in `root_tokens` bring in from them.
fn resolve_root_names(
    root_tokens: &[TokenTree],
    modules: &BTreeMap<String, ModuleNames>,
) -> BTreeMap<String, String> {
    let mut owners = BTreeMap::new();
    for item in root_tokens.split(|token| is_punct(token, ';')) {
        let Some(index) = item.iter().position(|token| is_ident(token, "use")) else { continue };
        let tree = &item[index + 1..];
        let tree =
            ["crate", "self"].iter().find_map(|root| strip_segments(tree, root, 1)).unwrap_or(tree);
        let module = tree.first().and_then(|first| modules.get_key_value(&first.to_string()));
        let Some((module, module_names)) = module else { continue };
        let mut names = list_bound_names(tree);
        if names.remove("*") {
            names.extend(module_names.defined.iter().cloned());
        }
        owners.extend(names.into_iter().map(|name| (name, module.clone())));
    }
    owners.extend(modules.keys().map(|module| (module.clone(), module.clone())));
    owners
}

/// Returns the names that the `use` tree binds, with `*` for a glob.
fn list_bound_names(tree: &[TokenTree]) -> BTreeSet<String> {
    let leaves = tree.split(|token| is_punct(token, ',')).filter_map(<[_]>::last);
    let list_names = |leaf: &TokenTree| match leaf {
        TokenTree::Group(list) => list_bound_names(&Vec::from_iter(list.stream())),
        name => BTreeSet::from([name.to_string()]),
    };
    leaves.flat_map(list_names).collect()
}

/// If `tokens` start with a module declaration, returns the module's name and its tokens.
fn read_module(
    tokens: &[TokenTree],
    directory: &Path,
    read_file: ReadFile,
) -> Result<Option<(String, Vec<TokenTree>)>> {
    let [keyword, TokenTree::Ident(name), body, ..] = tokens else { return Ok(None) };
    if !is_ident(keyword, "mod") {
        return Ok(None);
    }
    if let TokenTree::Group(body) = body {
        return Ok(Some((name.to_string(), remove_test_items(body.stream()))));
    }
    let paths = [format!("{name}.rs"), format!("{name}/mod.rs")].map(|file| directory.join(file));
    let file = paths.iter().find_map(|path| Some((read_file(path)?, path)));
    let (source, path) =
        file.with_context(|| format!("no file for module {name} in {directory:?}"))?;
    Ok(Some((name.to_string(), tokenize(&source, path)?)))
}

fn tokenize(source: &str, path: &Path) -> Result<Vec<TokenTree>> {
    let stream = source.parse().map_err(|error| anyhow!("cannot tokenize {path:?}: {error}"))?;
    Ok(remove_test_items(stream))
}

/// Returns the tokens of `stream` without the items that follow `#[cfg(test)]`.
fn remove_test_items(stream: TokenStream) -> Vec<TokenTree> {
    let is_group = |token: &TokenTree, delimiter| matches!(token, TokenTree::Group(group) if group.delimiter() == delimiter);
    let (mut input, mut output) = (stream.into_iter(), Vec::new());
    while let Some(token) = input.next() {
        if is_group(&token, Delimiter::Bracket)
            && token.to_string().replace(' ', "") == "[cfg(test)]"
        {
            input.find(|token| is_punct(token, ';') || is_group(token, Delimiter::Brace));
        } else {
            output.push(token);
        }
    }
    output
}

/// Returns `tokens` after `count` repetitions of `segment::`, or `None` if they start otherwise.
fn strip_segments<'a>(
    tokens: &'a [TokenTree],
    segment: &str,
    count: usize,
) -> Option<&'a [TokenTree]> {
    (0..count).try_fold(tokens, |tokens, _| match tokens {
        [name, colon, _, rest @ ..] if is_ident(name, segment) && is_punct(colon, ':') => {
            Some(rest)
        }
        _ => None,
    })
}

fn is_ident(token: &TokenTree, text: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == text)
}

fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}
