//! Tests, and what their host sees.

use super::*;

#[derive(Default)]
struct Recorder {
    lines: Vec<String>,
    calls: Vec<(Vec<Value>, Outputs)>,
}

impl Host for Recorder {
    fn print(&mut self, line: &str) {
        self.lines.push(line.into());
    }

    fn after_call(&mut self, call: &ModuleCall, outputs: &Outputs) -> Result<(), Diagnostic> {
        self.calls.push((call.inputs.to_vec(), outputs.clone()));
        Ok(())
    }

    fn query(&mut self, _topic: Topic, _ty: Type, _span: Span) -> Result<Int, Diagnostic> {
        Ok(Int::from(256 + self.calls.len()))
    }
}

#[test]
fn a_test_has_one_instance_of_each_module() {
    let program = program(
        r#"kernel add(in x: stream<u8>, out sums: u8[2]) -> u8 {
            static total: u8 = 0;
            read v: u8 = x;
            total = total + v;
            store sums[1] = total;
            return total;
        }
        top test t() {
            fifo x: stream<u8>;
            allocate sums: u8[2];
            store sums[0] = 77;
            write x = 1; write x = 2;
            call first: u8 = add(stream x, array sums[0]);
            poll left: u8 = length x;
            write x = 4;
            call second: u8 = add(stream x, array sums[0]);
            load kept: u8 = sums[0];
            load sum: u8 = sums[1];
            query cycles: u8 = cycles;
            print(first as u8, " ", left as u8, " ", second as u8);
            print(kept as u8, " ", sum as u8, " ", cycles as u8);
        }"#,
    );
    let mut host = Recorder::default();
    instance(&program).call(&[], &mut host).unwrap();

    assert_eq!(host.lines, ["1 1 3", "77 3 2"]);
    let (inputs, outputs) = &host.calls[1];
    assert_eq!(inputs[..], [Value::stream([4]), Value::Absent]);
    assert_eq!(outputs.params[1], Value::Array(vec![None, Some(Int::from(3))]));
}
