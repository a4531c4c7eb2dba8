//! Streams, processes, starvation and deadlock.

use super::*;

const KERNELS: &str = "
    kernel fork(in x: stream<u8>, out a: stream<u8>, out b: stream<u8>) {
        loop { read v: u8 = x; write a = v; write b = v; }
    }
    kernel sum_of_ten(in a: stream<u8>, out s: stream<u8>) @control_none {
        var sum: u8 = 0;
        for i: u4 in 0..10 { read v: u8 = a; sum = sum + v; }
        write s = sum;
    }
    kernel join(in s: stream<u8>, in b: stream<u8>, out y: stream<u8>) {
        loop { read sum: u8 = s; for i: u4 in 0..10 { read v: u8 = b; write y = sum - v; } }
    }
    kernel copy(in n: u8, in x: stream<u8>, out y: stream<u8>) {
        for i: u8 in 0..n { read v: u8 = x; write y = v; }
    }";

fn system(body: &str) -> String {
    format!("{KERNELS} top kernel k(in x: stream<u8>, out y: stream<u8>) {{ {body} }}")
}

fn centre(depth: u32) -> String {
    system(&format!(
        "fifo a: stream<u8> @depth(2); fifo s: stream<u8> @depth(2);
        fifo bypass: stream<u8> @depth({depth});
        dataflow {{
            call fork(stream x, stream a, stream bypass);
            call sum_of_ten(stream a, stream s);
            call join(stream s, stream bypass, stream y);
        }}"
    ))
}

fn feed(text: &str, entries: std::ops::Range<i32>) -> Result<Outputs, Diagnostic> {
    run_with(Options::STRICT, text, &[Value::stream(entries), Value::Absent])
}

#[test]
fn a_starved_system_resumes_where_it_waits() {
    let program = program(&centre(16));
    let mut instance = instance(&program);
    let mut call = |x| instance.call(&[Value::stream(x), Value::Absent], &mut NoHost).unwrap();

    let first = call(0..7);
    assert_eq!((first.ending, &first.params[1]), (Ending::Starved, &Value::stream(0..0)));
    assert_eq!(call(7..12).params[1], Value::stream((36..=45).rev()));
}

#[test]
fn a_deadlock_shows_its_circle_and_the_least_depth_that_clears_it() {
    let expected = [
        "deadlock",
        "`fork` waits to write `bypass`, which is full (2 of 2 entries)",
        "`join` waits to read `s`",
        "`sum_of_ten` waits to read `a`",
        "`#[depth(9)]` on `bypass`",
    ];
    assert_fault(feed(&centre(2), 0..20), &expected);
    assert!(feed(&centre(8), 0..20).is_err());
    assert!(feed(&centre(9), 0..20).is_ok());
}

#[test]
fn unread_input_stays_for_the_next_call() {
    let program = program(&system("call copy(2, stream x, stream y);"));
    let mut instance = instance(&program);
    let mut call = |x| instance.call(&[Value::stream(x), Value::Absent], &mut NoHost).unwrap();
    assert_eq!(call(0..3).ending, Ending::Finished);
    assert_eq!(call(3..4).params[1], Value::stream(2..4));
}

#[test]
fn waiting_for_a_writer_that_has_ended_is_a_deadlock() {
    let text = system(
        "fifo mid: stream<u8> @depth(2);
        dataflow { call copy(3, stream x, stream mid); call copy(4, stream mid, stream y); }",
    );
    assert_fault(feed(&text, 0..9), &["deadlock", "`mid`", "has ended"]);
    assert_eq!(feed(&text, 0..2).unwrap().ending, Ending::Starved);
}

#[test]
fn a_kernel_with_a_result_may_not_starve() {
    let text = "top kernel k(in x: stream<u8>) -> u8 { read v: u8 = x; return v; }";
    let outcome = run_with(Options::STRICT, text, &[Value::stream(0..0)]);
    assert_fault(outcome, &["deadlock", "`x`, which is used up"]);
}

#[test]
fn a_kernel_without_control_runs_from_reset_and_does_not_hold_up_the_end() {
    let text = system(
        "fifo mid: stream<u8> @depth(2);
        call copy(10, stream x, stream mid);
        dataflow { call sum_of_ten(stream mid, stream y); }",
    );
    let outputs = feed(&text, 0..10).unwrap();
    assert_eq!((outputs.ending, &outputs.params[1]), (Ending::Finished, &Value::stream([45])));
}

#[test]
fn a_top_of_free_running_kernels_comes_to_rest() {
    let text = format!(
        "{KERNELS} top kernel k(in x: stream<u8>, out y: stream<u8>) @control_none {{
            dataflow {{ call sum_of_ten(stream x, stream y); }}
        }}"
    );
    let outputs = feed(&text, 0..21).unwrap();
    assert_eq!((outputs.ending, &outputs.params[1]), (Ending::Starved, &Value::stream([45, 145])));
}

#[test]
fn readers_wait_for_the_end_of_the_writer() {
    let text = "kernel produce(in x: stream<u8>, out a: u8[1], out n: u8) {
        read v: u8 = x; store a[0] = v; n = v + 1;
    }
    kernel by_array(in a: u8[1], out r: u8) { load v: u8 = a[0]; r = v; }
    kernel by_value(in n: u8, out r: u8) { r = n; }
    kernel source(out x: stream<u8>) { write x = 5; }
    top kernel k(out p: u8, out q: u8) {
        fifo x: stream<u8> @depth(2);
        allocate a: u8[1];
        var n: u8 = 0;
        dataflow {
            call produce(stream x, array a[0], var n);
            call by_array(array a[0], var p);
            call by_value(n * 2, var q);
            call source(stream x);
        }
    }";
    let params = outputs(text, &[Value::Absent, Value::Absent]).params;
    assert_eq!(params, [Value::scalar(5), Value::scalar(12)]);
}

/// Writes each entry, or 99 when there is none.
const POLLER: &str = "fn ready(in x: stream<u8>) -> u1 { poll r: u1 = can_read x; return r; }
    kernel poller(out y: stream<u8>, in x: stream<u8>) {
        loop { call r: u1 = ready(stream x); read v: u8 = x if r; write y = select(r, v, 99); }
    }
    top kernel k(in x: stream<u8>, out y: stream<u8>) { call poller(stream y, stream x) @site(4); }";

#[test]
fn polls_are_replayed() {
    let program = program(POLLER);
    let mut instance = instance(&program);
    let (stream, question) = (StreamId::new(1), Question::CanRead);
    let key = PollKey { instance: vec![Site(4)], stream, lane: 0, question };
    instance.replay(Answers::from([(key, [false, true, false, true].into())]));
    let outputs = instance.call(&[Value::stream(1..3), Value::Absent], &mut NoHost).unwrap();
    assert_eq!(outputs.params[1], Value::stream([99, 1, 99, 2]));
    assert_eq!(outputs.ending, Ending::Starved);
}

#[test]
fn polling_an_input_that_is_used_up_is_starvation() {
    let text = system("loop { poll r: u1 = can_read x; read v: u8 = x if r; write y = v if r; }");
    let outputs = feed(&text, 0..3).unwrap();
    assert_eq!((outputs.ending, &outputs.params[1]), (Ending::Starved, &Value::stream(0..3)));
}

#[test]
fn a_poller_that_writes_when_idle_starves_too() {
    let Value::Streams(lanes) = &feed(POLLER, 1..3).unwrap().params[1] else { panic!("no stream") };
    assert_eq!(lanes[0][..3], [1, 2, 99].map(Int::from));
}
