//! A channel that reads: it cuts rows into bursts, and their beats into entries.

use kerf_ir::Type;

use super::Burst;
use super::rows::{Row, Site, cleared, plus, scaled};
use crate::generate::streams::Streams;
use crate::netlist::{Binary, Net};
use crate::parts::Fifo;

pub struct Reader {
    pub burst: Burst,
    /// The bus pushes what arrives, for which there is always room.
    pub beats: Fifo,
}

impl Reader {
    pub fn new(site: &Site, streams: &mut Streams<'_>) -> Reader {
        let Site { b, bundle, channel, .. } = *site;
        let row = site.rows(streams);
        // Otherwise the kernel takes a whole row before it asks for another.
        let runs_ahead = channel.levels > 0 || channel.lead > 0;
        let useful = if runs_ahead { u64::MAX } else { site.row_beats() / site.burst_beats() + 1 };
        let bursts = useful.min(bundle.outstanding.into());
        let depth = (bursts * site.burst_beats()).max(2);
        let beats = Fifo::without_probe(b, &site.part("beats"), 8 * bundle.bus_bytes, depth);

        // For each row that was asked for: its last entry's number, and where it begins in a beat.
        let shape = b.concat([b.decrement(row.entries), site.position(row.address)]);
        let rows = if runs_ahead { bursts + 1 } else { 2 };
        let shapes = Fifo::without_probe(b, &site.part("shapes"), b.width(shape), rows);

        let promised = site.counter("promised", Type::index_for(depth + 1).width);
        let most = b.constant(depth - site.burst_beats(), b.width(promised));
        let (burst, accepts) = ask(site, &row, shapes.can_push, b.not(b.lt(most, promised)));
        row.queue.pop(b, accepts);
        shapes.push(b, accepts, shape);

        let leaves = unpack(site, shapes, beats, site.stream_to_kernel(streams, channel.data));
        let fit = |net| b.resize(net, b.width(promised));
        let asked = cleared(b, b.not(burst.granted), b.increment(fit(burst.length)));
        b.connect(promised, b.sub(b.add(promised, asked), fit(leaves)));
        Reader { burst, beats }
    }
}

/// Returns the next burst, and whether a row is accepted at this edge.
fn ask(site: &Site, row: &Row, may_accept: Net, has_room: Net) -> (Burst, Net) {
    let (b, bits) = (site.b, site.count_bits());
    let bytes = b.resize(scaled(b, row.entries, site.channel.entry_bytes), bits);
    let last_byte = b.decrement(b.add(bytes, b.resize(site.position(row.address), bits)));

    let is_asking = b.flag(site.part("is_asking"));
    let address = b.register(site.part("beat"), b.width(site.beat(row.address)), None);
    // The beats that are left, less one.
    let left = b.register(site.part("left"), bits, None);

    let most = site.beats_to_boundary(address);
    let is_final = b.not(b.lt(b.resize(most, bits), left));
    let granted = b.wire(site.part("granted"), 1);
    let boundary = b.or(address, b.constant(site.bundle.burst - 1, b.width(address)));
    b.connect_when(address, granted, b.increment(boundary));
    b.connect_when(left, granted, b.add(left, b.not(b.resize(most, bits))));

    let goes_on = b.and_not(is_asking, b.and(granted, is_final));
    let accepts =
        b.name(site.part("accepts"), b.all([row.queue.can_pop, may_accept, b.not(goes_on)]));
    b.connect(is_asking, b.or(goes_on, accepts));
    b.connect_when(address, accepts, site.beat(row.address));
    b.connect_when(left, accepts, b.resize(site.beat(last_byte), bits));

    let length = b.mux(is_final, b.resize(left, 8), most);
    (Burst { valid: b.and(is_asking, has_room), address, length, granted }, accepts)
}

/// Makes entries of beats, and returns whether a beat leaves at this edge.
///
/// An entry is made when the beat with its last byte is the oldest. If it begins in the beat
/// before, those bytes have been kept; a row's first beat may be needed for nothing else.
fn unpack(site: &Site, shapes: Fifo, beats: Fifo, entries: Fifo) -> Net {
    let (b, bytes, bits) = (site.b, site.channel.entry_bytes, site.channel.offset_bits);
    let start = b.slice(shapes.front, 0, b.width(shapes.front) - bits);
    let (made, is_primed) = (site.counter("made", bits), b.flag(site.part("is_primed")));
    let is_last = b.eq(made, b.slice(shapes.front, b.width(start), bits));
    let end = site.position_after(plus(b, start, bytes - 1), made);

    let is_ready = b.and(shapes.can_pop, beats.can_pop);
    let primes = b.all([is_ready, site.carries(start, bytes - 1), b.not(is_primed)]);
    let makes = b.name(site.part("makes"), b.all([is_ready, b.not(primes), entries.can_push]));
    let (ends, crosses) = (b.and(makes, is_last), b.and(makes, site.carries(end, bytes)));
    let leaves = b.name(site.part("leaves"), b.any([primes, ends, crosses]));
    b.connect_when(made, makes, cleared(b, is_last, b.increment(made)));
    b.connect(is_primed, b.and_not(b.or(is_primed, primes), ends));
    shapes.pop(b, ends);
    beats.pop(b, leaves);

    let kept = (bytes > 1).then(|| {
        let width = 8 * (bytes - 1);
        b.delay(
            site.part("kept"),
            leaves,
            b.slice(beats.front, b.width(beats.front) - width, width),
        )
    });
    let window = b.concat([beats.front].into_iter().chain(kept));
    let shifted = b.binary(Binary::Shr, window, scaled(b, end, 8), b.width(window));
    entries.push(b, makes, b.resize(shifted, 8 * bytes));
    leaves
}
