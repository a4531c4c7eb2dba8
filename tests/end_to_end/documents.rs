//! Every `kerf` block in the manual is a whole file that compiles and passes its tests.

use std::fs;

use crate::support::{Scratch, check_each, files_under, repository};

#[test]
fn code_blocks_compile_and_pass_their_tests() {
    let mut pages = files_under(&repository().join("docs"), "md");
    let at_the_top = ["README.md", "ARCHITECTURE.md"].map(|name| repository().join(name));
    pages.extend(at_the_top.into_iter().filter(|page| page.exists()));

    check_each(&pages, |page| {
        kerf_blocks(&fs::read_to_string(page).unwrap()).iter().try_for_each(|(line, source)| {
            let ran = Scratch::new(source).kerf("test k.kerf --with builtin");
            ran.verdict().map(drop).map_err(|why| format!("the block at line {line}: {why}"))
        })
    });
}

/// Each block, with the line of its opening fence.
fn kerf_blocks(page: &str) -> Vec<(usize, String)> {
    let mut lines = page.lines().zip(1..);
    let mut blocks = Vec::new();
    while let Some((_, number)) = lines.find(|(line, _)| line.trim() == "```kerf") {
        let body = lines.by_ref().take_while(|(line, _)| line.trim() != "```");
        blocks.push((number, body.flat_map(|(line, _)| [line, "\n"]).collect()));
    }
    blocks
}
