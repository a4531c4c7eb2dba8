//! Depfiles, untouched outputs, and the library.

use std::fs::File;
use std::time::{Duration, SystemTime};

use kerf_hls::Build;
use kerf_testkit::needs;

use crate::support::{Scratch, run};

const LIBRARY: &str = "a $b #c/lib.kerf";

fn project() -> Scratch {
    let scratch = Scratch::new(&format!(
        "use {LIBRARY:?};
         const N = 1;
         kernel k(x: u8) -> u8 {{ return flip(x) + N; }}"
    ));
    scratch.write(LIBRARY, "#[verilog(\"flip.v\")] extern fn flip(x: u8) -> u8 { return ~x; }");
    let flip = "module flip(input [7:0] x, output [7:0] result); assign result = ~x; endmodule";
    scratch.write("a $b #c/flip.v", flip);
    scratch
}

fn set_modified(scratch: &Scratch, name: &str, time: SystemTime) {
    File::options().write(true).open(scratch.path(name)).unwrap().set_modified(time).unwrap();
}

#[needs(make)]
#[test]
fn make_sees_every_source_in_the_depfile() {
    let scratch = project();
    scratch.kerf("build k.kerf -D N=2 -o out --depfile k.d").succeeds();
    scratch.write("Makefile", "out/k.v:\n\tfalse\ninclude k.d\n");
    let is_fresh = || run(scratch.command("make").arg("--question")).status == 0;

    assert!(is_fresh());
    for source in ["k.kerf", LIBRARY, "a $b #c/flip.v"] {
        set_modified(&scratch, source, SystemTime::now() + Duration::from_secs(60));
        assert!(!is_fresh(), "{source}");
        set_modified(&scratch, source, SystemTime::UNIX_EPOCH + Duration::from_secs(60));
    }
    assert!(is_fresh());
}

#[test]
fn a_path_that_make_would_misread_is_refused() {
    project().kerf("build k.kerf -o N=1 --depfile k.d").exits(1, &["N=1/k.v", "rename"]);
}

#[test]
fn unchanged_outputs_are_left_untouched() {
    let scratch = project();
    let is_untouched =
        || scratch.path("k.v").metadata().unwrap().modified().unwrap() == SystemTime::UNIX_EPOCH;
    scratch.kerf("build k.kerf").succeeds();
    set_modified(&scratch, "k.v", SystemTime::UNIX_EPOCH);
    scratch.kerf("build k.kerf").succeeds();
    assert!(is_untouched());
    scratch.kerf("build k.kerf -D N=2").succeeds();
    assert!(!is_untouched());
}

#[test]
fn the_library_runs_a_series_and_explains_bad_data() {
    let scratch = project();
    let build = Build::new(scratch.path("k.kerf")).define("N", 2);
    let outputs = r#"[{"outputs":{"return":1}},{"outputs":{"return":252}}]"#;
    assert_eq!(build.interpret(r#"[{"x": 0}, {"x": 5}]"#).unwrap(), outputs);
    assert!(build.simulate("{").unwrap_err().to_string().contains("not JSON"));
    assert!(build.simulate("{}").unwrap_err().to_string().contains("`x` is missing"));
    assert_eq!(build.compile().unwrap().sources().count(), 3);
}
