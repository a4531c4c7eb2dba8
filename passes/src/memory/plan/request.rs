//! What an array's directives ask of its layout, and whether that can be had.

use std::collections::BTreeMap;

use kerf_ir::*;

use crate::memory::banks::block_size;

const MAX_BANKS: u64 = 65_536;

/// No RAM in an FPGA has more ports that can write.
const MAX_LOCAL_READ_WRITE_PORTS: u32 = 2;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub splits: BTreeMap<usize, Spanned<Split>>,
    pub ports: Option<Spanned<Ports>>,
    pub latency: Option<Spanned<u32>>,
    pub storage: Option<Spanned<Storage>>,
}

impl Request {
    pub fn of(array: &Array) -> Result<Request, Diagnostic> {
        let mut request = Request::default();
        for Spanned { value, span } in &array.directives {
            match *value {
                ArrayDirective::Partition { dim, split } => {
                    check_split(array, dim, split, *span)?;
                    let mut slot = request.splits.remove(&dim);
                    set(array, &mut slot, normalise(array, dim, split), *span)?;
                    request.splits.extend(slot.map(|split| (dim, split)));
                }
                ArrayDirective::Ports(ports) => set(array, &mut request.ports, ports, *span)?,
                ArrayDirective::Latency(cycles) => set(array, &mut request.latency, cycles, *span)?,
                ArrayDirective::Storage(kind) => set(array, &mut request.storage, kind, *span)?,
                ArrayDirective::Reset => check_reset(array, *span)?,
                ArrayDirective::Reuse => {}
            }
        }
        request.check_bank_count(array)?;
        request.check_latency(array)?;
        Ok(request)
    }

    /// Takes on what a callee asks of a parameter, wherever this says nothing itself.
    pub fn adopt(&mut self, callee: &Request, is_whole: bool) {
        if is_whole && self.splits.is_empty() {
            self.splits = callee.splits.clone();
        }
        // Without latency there are no ports to hand to the callee, which then gets a copy.
        if self.latency.as_ref().is_none_or(|cycles| cycles.value > 0) {
            self.ports = self.ports.take().or(callee.ports.clone());
            self.latency = self.latency.take().or(callee.latency.clone());
            self.storage = self.storage.take().or(callee.storage.clone());
        }
    }

    /// The default layout, with what is asked for in place of the defaults.
    pub fn layout(&self, array: &Array) -> Layout {
        let split = |dim| self.splits.get(&dim).map_or(Split::NONE, |split| split.value);
        let default = Layout::default();
        Layout {
            splits: tidy((0..array.dims.len()).map(split).collect()),
            ports: self.ports.as_ref().map_or(default.ports, |ports| ports.value),
            latency: self.latency.as_ref().map_or(default.latency, |cycles| cycles.value),
            storage: self.storage.as_ref().map(|kind| kind.value),
        }
    }

    pub fn is_met_by(&self, layout: &Layout) -> bool {
        let split = |dim: &usize| layout.splits.get(*dim).copied().unwrap_or(Split::NONE);
        let has_enough = |wanted: &Spanned<Ports>| match (wanted.value, layout.ports) {
            (Ports::Read(wanted), Ports::Read(count))
            | (Ports::ReadWrite(wanted), Ports::ReadWrite(count)) => wanted <= count,
            _ => false,
        };
        self.splits.iter().all(|(dim, wanted)| wanted.value == split(dim))
            && self.ports.as_ref().is_none_or(has_enough)
            && self.latency.as_ref().is_none_or(|cycles| cycles.value == layout.latency)
            && self.storage.as_ref().is_none_or(|kind| Some(kind.value) == layout.storage)
    }

    /// Checks the request for an array whose memory is inside the design.
    pub fn check_local(&self, array: &Array) -> Result<(), Diagnostic> {
        match self.ports {
            Some(Spanned { value: Ports::ReadWrite(count), span })
                if count > MAX_LOCAL_READ_WRITE_PORTS =>
            {
                Err(Diagnostic::error(format!(
                    "`{}` cannot have {count} read-write ports",
                    array.name
                ))
                .label(span, format!("a RAM has at most {MAX_LOCAL_READ_WRITE_PORTS}"))
                .hint("use `partition`: each bank has ports of its own"))
            }
            _ => Ok(()),
        }
    }

    /// Checks the request for an array whose memory is outside the design.
    pub fn check_external(&self, array: &Array) -> Result<(), Diagnostic> {
        match &self.storage {
            Some(kind) => {
                Err(Diagnostic::error(format!("`storage` does not apply to `{}`", array.name))
                    .label(kind.span, "the memory behind a top-level array is outside the kernel")
                    .hint("copy it into a local array, and give that the directive"))
            }
            None => Ok(()),
        }
    }

    fn check_bank_count(&self, array: &Array) -> Result<(), Diagnostic> {
        let mut count = 1;
        for split in self.splits.values() {
            count *= u64::from(split.value.banks());
            if count > MAX_BANKS {
                return Err(Diagnostic::error(format!("`{}` has too many banks", array.name))
                    .label(split.span, format!("this makes {count}; the limit is {MAX_BANKS}"))
                    .hint("partition it into fewer banks"));
            }
        }
        Ok(())
    }

    fn check_latency(&self, array: &Array) -> Result<(), Diagnostic> {
        let Some(Spanned { value: 0, span }) = self.latency else { return Ok(()) };
        let error = Diagnostic::error(format!("`{}` cannot have a latency of 0", array.name))
            .label(span, "this asks for data in the cycle of its address");

        let error = match (&self.storage, &self.ports) {
            _ if array.kind == ArrayKind::Param => {
                error.note("a parameter's ports take at least a cycle")
            }
            (Some(Spanned { value: Storage::BlockRam | Storage::UltraRam, span }), _) => {
                error.label(*span, "this kind of RAM takes at least a cycle")
            }
            (_, Some(ports)) => {
                error.label(ports.span, "without latency, each load has a port of its own")
            }
            _ => return Ok(()),
        };
        Err(error.hint("use `latency(1)`, or leave the directive out"))
    }
}

/// The one way to write a list of splits.
pub fn tidy(splits: Vec<Split>) -> Vec<Split> {
    if splits.iter().all(|split| split.banks() == 1) { Vec::new() } else { splits }
}

/// Blocks that are the whole dimension, or one element each, are the same as a cyclic split.
fn normalise(array: &Array, dim: usize, split: Split) -> Split {
    let is_cyclic = split.banks() == 1 || u64::from(split.banks()) == array.dims[dim].max;
    if is_cyclic { Split::Cyclic(split.banks()) } else { split }
}

fn set<T: PartialEq>(
    array: &Array,
    slot: &mut Option<Spanned<T>>,
    value: T,
    span: Span,
) -> Result<(), Diagnostic> {
    match slot.replace(Spanned { value, span }) {
        Some(old) if slot.as_ref().is_some_and(|new| new.value != old.value) => {
            Err(Diagnostic::error(format!("two directives on `{}` disagree", array.name))
                .label(span, "this asks for one thing")
                .label(old.span, "and this for another")
                .hint("keep one of them"))
        }
        _ => Ok(()),
    }
}

fn check_split(array: &Array, dim: usize, split: Split, span: Span) -> Result<(), Diagnostic> {
    let (name, rank, banks) = (&array.name, array.dims.len(), u64::from(split.banks()));
    let Some(&Dim { max, .. }) = array.dims.get(dim) else {
        return Err(Diagnostic::error(format!("`{name}` has no dimension {dim}"))
            .label(span, format!("it has {rank}, counted from 0")));
    };

    let filled = match split {
        _ if banks == 0 => 1,
        Split::Cyclic(_) => banks.min(max),
        Split::Block(_) => max.div_ceil(block_size(split, max)),
    };
    if filled == banks {
        return Ok(());
    }
    Err(Diagnostic::error(format!("`{name}` cannot be split into {banks} banks"))
        .label(span, format!("dimension {dim} has {max} elements, which fill {filled} of them"))
        .hint(format!("ask for {filled}")))
}

fn check_reset(array: &Array, span: Span) -> Result<(), Diagnostic> {
    if matches!(array.kind, ArrayKind::Static(_)) {
        return Ok(());
    }
    Err(Diagnostic::error(format!("`reset` does not apply to `{}`", array.name))
        .label(span, "only a `static` array has contents for reset to restore")
        .hint("remove the directive"))
}
