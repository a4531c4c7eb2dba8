//! Marks the tests that need an outside tool or outside data.
//!
//! ```text
//! #[kerf_testkit::needs(verilator, data)]
//! #[test]
//! fn agrees_with_the_published_vectors() { … }
//! ```
//!
//! The tools are those that `build.rs` lists, and `data` is the folder that
//! `KERF_TEST_DATA` names. A test that lacks one shows as ignored. If `KERF_TEST_REQUIRE` lists
//! the missing thing, as it does in CI, the tests fail to build.

use proc_macro::{TokenStream, TokenTree};

#[proc_macro_attribute]
pub fn needs(names: TokenStream, test: TokenStream) -> TokenStream {
    let names = names.into_iter().filter(|token| !matches!(token, TokenTree::Punct(_)));
    let prefix = names.filter_map(|name| obstacle(&name.to_string())).max().unwrap_or_default();
    let mut output: TokenStream = prefix.parse().expect("the prefix is Rust");
    output.extend(test);
    output
}

/// What to put before a test that needs `name`, if it cannot run. An error sorts after `#[ignore]`.
fn obstacle(name: &str) -> Option<String> {
    let is_in = |list: &str| list.split([' ', ',']).any(|word| word == name);
    let what = if name == "data" { "the folder KERF_TEST_DATA" } else { name };
    if !is_in(env!("KNOWN")) {
        Some(format!("compile_error!({:?});", format!("{name} is not one of: {}", env!("KNOWN"))))
    } else if !is_in(env!("MISSING")) {
        None
    } else if is_in(env!("REQUIRED")) {
        Some(format!("compile_error!(\"{what} is missing, and KERF_TEST_REQUIRE lists it\");"))
    } else {
        Some(format!("#[ignore = \"needs {what}\"]"))
    }
}
