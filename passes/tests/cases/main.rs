//! One test for each `.kerf` file in the folders here. A file begins with the passes to run:
//!
//! ```text
//! // passes: unroll, promote-arrays
//! ```
//!
//! They run after `strip-checks` and `inline`. The IR that they leave, or the error that they give,
//! must match the `.expect` file beside it; `UPDATE_EXPECT=1` rewrites those. The name of a file
//! begins with `error_` if it is to give an error.
//!
//! A snapshot catches change, and execution catches wrong answers: after each of those passes, and
//! then after each pass of the whole pipeline, the program must verify and compute what the source
//! does on random inputs.

mod affine_forms;
mod enumerated;
mod random_memories;
mod random_nests;
mod reference;

use std::path::{Path, PathBuf};
use std::{env, fs};

use kerf_passes::{PASSES, Pass};
use libtest_mimic::{Arguments, Failed, Trial};

use reference::Reference;

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let files = entries(&root).into_iter().filter(|it| it.is_dir()).flat_map(|it| entries(&it));
    let mut trials: Vec<Trial> = files
        .filter(|path| path.extension().is_some_and(|extension| extension == "kerf"))
        .map(|path| {
            let name = path.strip_prefix(&root).unwrap().with_extension("");
            Trial::test(name.display().to_string(), move || check(&path))
        })
        .collect();
    trials.push(Trial::test("random_nests", random_nests::check));
    trials.push(Trial::test("random_accesses", random_memories::check_accesses));
    trials.push(Trial::test("random_stencils", random_memories::check_stencils));
    trials.push(Trial::test("enumerated_distances", enumerated::check_distances));
    trials.push(Trial::test("enumerated_legality", enumerated::check_legality));
    trials.push(Trial::test("reductions", enumerated::check_reductions));
    trials.push(Trial::test("affine_forms", affine_forms::check));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

fn check(path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let name = path.file_name().unwrap().to_string_lossy();
    let reference = Reference::new(&name, &text)?;

    let snapshot = match (reference.check_passes(named_passes(&text)?)?, name.starts_with("error_"))
    {
        (Ok(program), false) => {
            reference.check_passes(PASSES)??;
            program.to_string()
        }
        (Err(message), true) => message,
        (Ok(_), true) => return Err("the passes gave no error".into()),
        (Err(message), false) => return Err(message.into()),
    };
    compare(&path.with_extension("expect"), &snapshot)
}

fn named_passes(text: &str) -> Result<Vec<&'static Pass>, Failed> {
    let header = text.lines().next().and_then(|line| line.strip_prefix("// passes:"));
    let listed = header.ok_or("the first line must be `// passes: …`")?.split(',').map(str::trim);
    let listed = listed.filter(|name| !["strip-checks", "inline"].contains(name));
    let find =
        |name| PASSES.iter().find(|it| it.name == name).ok_or(format!("no pass `{name}`").into());
    ["strip-checks", "inline"].into_iter().chain(listed).map(find).collect()
}

fn compare(path: &Path, actual: &str) -> Result<(), Failed> {
    if env::var_os("UPDATE_EXPECT").is_some() {
        return Ok(fs::write(path, actual)?);
    }
    let expected = fs::read_to_string(path).unwrap_or_default();
    if expected.lines().eq(actual.lines()) {
        return Ok(());
    }
    let path = path.display();
    Err(format!("expected, in {path}:\n{expected}\nfound (UPDATE_EXPECT=1 accepts it):\n{actual}")
        .into())
}
