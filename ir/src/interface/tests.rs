use std::sync::Arc;

use itertools::Itertools;

use super::*;
use crate::*;

const BYTE: Type = Type::unsigned(8);

fn kernel(name: &str) -> Kernel {
    Kernel::new(name, KernelKind::Module, Span::default())
}

fn add_param(kernel: &mut Kernel, name: &str, way: Direction, kind: ParamKind, data: DataType) {
    let (name, span) = (name.to_owned(), Span::default());
    kernel.params.push(Param { name, direction: way, kind, data, span });
}

fn add_array(kernel: &mut Kernel, name: &str, direction: Direction, layout: Layout) {
    let array = Array::new(name, BYTE, vec![Dim::fixed(9)], ArrayKind::Param, Span::default());
    let array = kernel.arrays.push(Array { layout, ..array });
    add_param(kernel, name, direction, ParamKind::Array(array), DataType::Int(BYTE));
}

fn interface_of(kernel: Kernel) -> Interface {
    let mut program = Program::default();
    let id = program.kernels.push(kernel);
    Interface::of(&program, id, &Options::default())
}

/// The ports after the five of clock, reset and control.
fn data_ports(interface: &Interface) -> String {
    interface.ports.values().skip(5).map(|port| format!("{}:{}", port.name, port.width)).join(" ")
}

#[test]
fn names_that_are_not_free_get_a_suffix() {
    let mut kernel = kernel("module");
    for name in ["input", "clk", "clk_p", "Signal", "module_p", "Wire"] {
        let var = kernel.new_var(name, BYTE, VarKind::Immutable);
        add_param(&mut kernel, name, Direction::In, ParamKind::Scalar(var), DataType::Int(BYTE));
    }
    let interface = interface_of(kernel);
    assert_eq!(interface.module, "module_p");
    assert_eq!(
        data_ports(&interface),
        "input_p:8 clk_p:8 clk_p_p:8 Signal_p:8 module_p_p:8 Wire:8"
    );
}

#[test]
fn arrays_have_the_ports_of_their_layouts() {
    let mut kernel = kernel("k");
    let layout = |ports, splits| Layout { ports, splits, ..Layout::default() };
    add_array(&mut kernel, "a", Direction::In, layout(Ports::Read(2), vec![]));
    add_array(&mut kernel, "b", Direction::Out, layout(Ports::Read(1), vec![Split::Cyclic(2)]));
    add_array(&mut kernel, "c", Direction::InOut, layout(Ports::ReadWrite(1), vec![]));
    assert_eq!(
        data_ports(&interface_of(kernel)),
        "a_raddr:4 a_ren:1 a_rdata:8 a_raddr1:4 a_ren1:1 a_rdata1:8 \
         b_b0_waddr:3 b_b0_wen:1 b_b0_wdata:8 b_b1_waddr:2 b_b1_wen:1 b_b1_wdata:8 \
         c_addr:4 c_en:1 c_we:1 c_wdata:8 c_rdata:8"
    );
}

#[test]
fn marked_fields_leave_tdata() {
    let field = |name: &str, width, offset, align, side_channel| {
        let ty = DataType::Int(Type::unsigned(width));
        Field { name: name.to_owned(), ty, offset, align, side_channel }
    };
    let fields = vec![
        field("end", 1, 0, 1, Some(SideChannel::Last)),
        field("low", 7, 1, 1, None),
        field("high", 4, 8, 8, None),
    ];
    let data = DataType::Struct(Arc::new(StructType { name: "Beat".to_owned(), fields }));
    let (name, span) = ("x".to_owned(), Span::default());
    let mut kernel = kernel("k");
    let stream = Stream { name, element: data.ty(), shape: vec![], depth: None, span };
    let stream = kernel.streams.push(stream);
    add_param(&mut kernel, "x", Direction::In, ParamKind::Stream(stream), data);

    let interface = interface_of(kernel);
    assert_eq!(data_ports(&interface), "x_tdata:16 x_tlast:1 x_tvalid:1 x_tready:1");
    let ParamPorts::Stream(channels) = &interface.params[0] else { panic!("not a stream") };
    let tdata = &channels[0].payloads[0];
    assert_eq!(tdata.port_bits(&Int::from(0xAFF)), Int::from(0xA7F));
    assert_eq!(tdata.element_bits(&Int::from(0xFAFF)), Int::from(0xAFE));
}
