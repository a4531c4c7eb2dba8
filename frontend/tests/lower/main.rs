//! The front end, from source to what the interpreter does with the result.
//!
//! A new case is a new file:
//! - in `programs/`, every `test` block must pass;
//! - in `faults/`, every `test` block must stop with a message that contains the test's name;
//! - in `errors/`, exactly the lines that end in `// <-` must get a diagnostic, and the text must
//!   be that of the `.expect` file beside it. `KERF_UPDATE_SNAPSHOTS=1` rewrites those.

mod limits;
mod options;

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use kerf_frontend::{Lowered, Options, lower};
use kerf_ir::interpret::{self, Host, Instance};
use kerf_ir::{Diagnostic, Int, KernelId, Sources, Span, Topic, Type};

#[test]
fn programs_pass_their_tests() {
    for case in Case::all_in("programs") {
        let lowered = case.lowered();
        assert!(lowered.warnings.is_empty(), "{}", case.render(&lowered.warnings));
        for &test in &lowered.tests {
            let printed = run(lowered, test).unwrap_or_else(|f| panic!("{}", case.render(&[f])));
            let name = &lowered.program.kernels[test].name;
            assert_eq!(printed.join("\n"), name.strip_prefix("prints ").unwrap_or_default());
        }
    }
}

#[test]
fn faults_stop_the_interpreter() {
    for case in Case::all_in("faults") {
        let lowered = case.lowered();
        for &test in &lowered.tests {
            let name = &lowered.program.kernels[test].name;
            let fault = run(lowered, test).expect_err(name);
            assert!(fault.message.contains(name), "`{name}` is not in `{}`", fault.message);
        }
    }
}

#[test]
fn errors_are_reported_where_they_are() {
    for case in Case::all_in("errors") {
        let diagnostics = case.diagnostics();
        let text = case.render(diagnostics);

        let source = fs::read_to_string(&case.path).unwrap();
        let marked = source.lines().positions(|line| line.ends_with("// <-")).map(|line| line + 1);
        let reported = diagnostics.iter().map(|found| case.sources.line(found.labels[0].span));
        assert_eq!(reported.collect_vec(), marked.collect_vec(), "\n{text}");

        let snapshot = case.path.with_extension("expect");
        if std::env::var_os("KERF_UPDATE_SNAPSHOTS").is_some() {
            fs::write(&snapshot, &text).unwrap();
        }
        assert_eq!(text, fs::read_to_string(&snapshot).unwrap(), "{}", snapshot.display());
    }
}

struct Case {
    path: PathBuf,
    sources: Sources,
    outcome: Result<Lowered, Vec<Diagnostic>>,
}

impl Case {
    fn all_in(folder: &str) -> Vec<Case> {
        let entries = fs::read_dir(Path::new("tests/lower").join(folder)).unwrap();
        let paths = entries.map(|entry| entry.unwrap().path()).sorted();
        let paths = paths.filter(|path| path.extension().is_some_and(|ending| ending == "kerf"));
        let load =
            |path| Case::new(&path, &fs::read_to_string(&path).unwrap(), &Options::default());
        paths.map(load).collect()
    }

    fn of(text: &str) -> Case {
        Case::with(text, &Options::default())
    }

    fn with(text: &str, options: &Options) -> Case {
        Case::new(&"case.kerf".into(), text, options)
    }

    fn new(path: &PathBuf, text: &str, options: &Options) -> Case {
        let mut sources = Sources::default();
        let file = sources.add(path, text);
        // The driver gives the compiler a large stack as well.
        let outcome = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(256 << 20);
            thread.spawn_scoped(scope, || lower(&mut sources, file, options)).unwrap().join()
        });
        Case { path: path.clone(), sources, outcome: outcome.unwrap() }
    }

    #[track_caller]
    fn lowered(&self) -> &Lowered {
        let lowered = self.outcome.as_ref().unwrap_or_else(|all| panic!("{}", self.render(all)));
        if let Err(broken) = kerf_ir::verify(&lowered.program) {
            panic!("{}: {broken:?}", self.path.display());
        }
        lowered
    }

    fn diagnostics(&self) -> &[Diagnostic] {
        self.outcome.as_ref().map_or_else(|all| all, |lowered| &lowered.warnings)
    }

    #[track_caller]
    fn passes(&self) {
        let lowered = self.lowered();
        assert!(!lowered.tests.is_empty());
        for &test in &lowered.tests {
            run(lowered, test).unwrap_or_else(|fault| panic!("{}", self.render(&[fault])));
        }
    }

    #[track_caller]
    fn fails_with(&self, words: &str) {
        let text = self.render(self.diagnostics());
        assert!(self.outcome.is_err() && text.contains(words), "`{words}` is not in:\n{text}");
    }

    fn render(&self, diagnostics: &[Diagnostic]) -> String {
        diagnostics.iter().map(|found| self.sources.render(found, false) + "\n").join("\n")
    }
}

/// Runs a test, and gives the lines that it prints.
fn run(lowered: &Lowered, test: KernelId) -> Result<Vec<String>, Diagnostic> {
    let mut host = Recorder::default();
    let options = interpret::Options { check_ranges: true, ..interpret::Options::STRICT };
    Instance::new(&lowered.program, test, options).call(&[], &mut host)?;
    Ok(host.lines)
}

/// Keeps what is printed, and answers queries with 1, 2, 3 and so on.
#[derive(Default)]
struct Recorder {
    lines: Vec<String>,
    queries: u32,
}

impl Host for Recorder {
    fn print(&mut self, line: &str) {
        self.lines.push(line.to_owned());
    }

    fn query(&mut self, _topic: Topic, _ty: Type, _span: Span) -> Result<Int, Diagnostic> {
        self.queries += 1;
        Ok(self.queries.into())
    }
}
