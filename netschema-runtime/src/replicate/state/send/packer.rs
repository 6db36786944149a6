//! Fills packets with runs of cached deltas, and sets apart the objects that cannot be sent that way.

use super::atomic::{AtomicWriter, needs_atomic_group};
use super::block_mask::BlockMask;
use super::copy::{Cursor, copy, copy_deltas};
use super::encode_cache::{EncodeCache, EntryId, Part};
use super::in_flight::Content;
use super::lifecycle::Baseline;
use super::listed::is_scattered;
use super::output::{Output, add_to_profile, subject};
use super::runs::{Run, Runs};
use super::speculation::MAX_SPECULATIVE_OBJECTS;
use crate::base::bits::{BitWriter, golomb_len};
use crate::base::ids::Slot;
use crate::base::mask::Mask;
use crate::net::connection::Frame;
use crate::replicate::state::format::{EncodingKey, Gaps, Layout, RunHeader};
use crate::value::view::View;

#[derive(Debug, Default)]
pub(super) struct Packer {
    table_runs: Runs,
    runs: RunWriter,
    atomic: AtomicWriter,
}

impl Packer {
    /// Forgets the previous client.
    #[inline]
    pub(super) fn start(&mut self) {
        self.runs.trial_bits = Some(0);
        self.atomic.start();
    }

    pub(super) fn atomic(&mut self) -> &mut AtomicWriter {
        &mut self.atomic
    }

    /// Writes due objects of the state table, as far as there is room.
    pub(super) fn write_individual(&mut self, due: &[BlockMask], output: &mut Output<'_, '_>) {
        let now = output.source.store.tick();
        let may_speculate = output.sender.may_speculate();
        self.table_runs.clear();
        self.runs.apart.clear();
        for &BlockMask { block, objects } in due {
            // An atomic group may have taken some of them along already.
            let objects = objects - output.sent.in_block(block);
            let entries = output.sender.acks().table().in_block(block);
            for entry in entries.iter().filter(|entry| entry.objects.intersects(objects)) {
                let (objects, end) = (entry.with(entry.objects & objects), entry.state.end().map(|(end, _)| end));
                let key = match entry.state.update() {
                    Some((_, baseline)) if baseline == Baseline::Snapshot || entry.state.is_oversize() => {
                        self.runs.apart.push(objects);
                        continue;
                    }
                    Some((view, Baseline::Acked(pair))) => {
                        Some(EncodingKey { view, base: Some(pair) }.within_reach(now))
                    }
                    Some((view, _)) => Some(EncodingKey { view, base: None }),
                    None => None,
                };
                let header = match entry.state.unacked_baselines().filter(|_| may_speculate) {
                    Some(pair) if pair.newer.0 + 1 == now.0 => {
                        let key = EncodingKey { view: pair.view, base: Some(pair) }.within_reach(now);
                        RunHeader { key: Some(key), end, layout: Layout::Speculative }
                    }
                    _ => RunHeader::new(key, end),
                };
                objects.append_to(self.table_runs.objects_under(header, Content::of(header)));
            }
        }
        if self.table_runs.as_slice().iter().all(|run| self.runs.write(run, false, output).is_ok()) {
            self.atomic.write_all(&self.runs.apart, output);
        }
    }

    /// Writes the runs of baseline groups, as far as there is room. The members that do not go into those runs are demoted
    /// and added to `individual`.
    #[inline]
    pub(super) fn write_grouped(&mut self, runs: &Runs, individual: &mut Vec<BlockMask>, output: &mut Output<'_, '_>) {
        self.runs.apart.clear();
        let (first_demoted, mut is_full) = (individual.len(), false);
        // A client remembers one list for each tick. The longest run gains the most from it.
        let listable = runs.as_slice().iter().enumerate().filter(|(_, run)| can_be_listed(run.header));
        let listed = listable.max_by_key(|(_, run)| run.objects.len()).map(|(index, _)| index);
        for (index, run) in runs.as_slice().iter().enumerate() {
            let result = if is_full { Err(Slot(0)) } else { self.runs.write(run, listed == Some(index), output) };
            if let Err(first_unsent) = result {
                is_full = true;
                individual.extend(run.objects.iter().map(|item| item.starting_at(first_unsent)));
            }
        }
        individual.extend(&self.runs.apart);
        for &objects in &individual[first_demoted..] {
            output.sender.demote(objects, output.source.store.tick());
        }
        // How far an unfinished run was looked at depends on this thread's cache, and must not affect what is sent.
        if is_full {
            BlockMask::normalize(individual);
        } else {
            self.atomic.write_all(&self.runs.apart, output);
        }
    }
}

#[derive(Debug, Default)]
struct RunWriter {
    /// The objects that were left out of their runs. The list is not sorted.
    apart: Vec<BlockMask>,
    /// How many bits of large objects have been encoded for this client, or `None` if no more are to be tried.
    trial_bits: Option<usize>,
    screened: Vec<BlockMask>,
    parts: Vec<Part>,
    /// The rest of a run that must be complete before its header can be written.
    body: BitWriter,
    difference: Vec<BlockMask>,
}

impl RunWriter {
    /// Writes a run, in as many packets as it takes. Fails with the first slot for which there was no room.
    #[inline]
    fn write(&mut self, run: &Run, may_list: bool, output: &mut Output<'_, '_>) -> Result<(), Slot> {
        let store = output.source.store;
        // An object that leaves the view needs no other object, whatever it is linked to.
        let is_leaving = run.header.end.is_some_and(|end| !end.is_final());
        if is_leaving || !(output.source.dirty.has_large() || store.links.are_in_use()) {
            return self.write_screened(run, may_list, &run.objects, output);
        }
        let mut screened = std::mem::take(&mut self.screened);
        screened.clear();
        for &item in &run.objects {
            let mut linked = item.objects & store.links.in_block(item.block);
            // The members of a group have arrived, so nothing below them can be waiting for them.
            if !linked.is_empty() && matches!(run.content, Content::GroupUpdate { .. }) {
                linked &= store.links.with_prerequisites(item.block);
            }
            let mut apart = linked.filter(|place| needs_atomic_group(item.block.slot(place), output.sender, store));
            if let Some(key) = run.header.key {
                let large = (item.objects - apart) & output.source.dirty.large_in(item.block);
                apart |= large.filter(|place| !self.fits_a_packet(item.block.slot(place), key, output));
            }
            item.with(apart).append_to(&mut self.apart);
            item.with(item.objects - apart).append_to(&mut screened);
        }
        let result = self.write_screened(run, may_list, &screened, output);
        self.screened = screened;
        result
    }

    /// Writes objects in the run's layout if they fit one packet, and otherwise interleaved.
    #[inline]
    fn write_screened(
        &mut self,
        &Run { mut header, mut content, .. }: &Run,
        may_list: bool,
        objects: &[BlockMask],
        output: &mut Output<'_, '_>,
    ) -> Result<(), Slot> {
        if header.layout == Layout::Speculative {
            if self.write_speculative(header, objects, output) {
                return Ok(());
            }
            header = RunHeader::new(header.key.map(|key| EncodingKey { base: None, ..key }), None);
            content = Content::of(header);
        } else if let Content::GroupUpdate { key, .. } = content
            && may_list
            && is_scattered(objects)
            && self.write_listed(header, Content::GroupUpdate { key, is_listed: true }, objects, output)
        {
            return Ok(());
        }
        self.write_interleaved(header, content, objects, output)
    }

    fn write_speculative(&mut self, header: RunHeader, objects: &[BlockMask], output: &mut Output<'_, '_>) -> bool {
        if objects.is_empty() || BlockMask::count(objects) > MAX_SPECULATIVE_OBJECTS {
            return false;
        }
        let (mut gaps, end_bits) = (Gaps::default(), output.packets.max_frame_bits());
        self.body.clear();
        let is_complete = self.fill_body(header, objects, output, |body, parts, cache| {
            copy(body, end_bits, &mut gaps, parts, Some(cache), false).part == parts.len()
        });
        gaps.write_stop(&mut self.body);
        is_complete && self.send_body(header, Content::of(header), objects, output)
    }

    fn write_listed(
        &mut self,
        header: RunHeader,
        content: Content,
        objects: &[BlockMask],
        output: &mut Output<'_, '_>,
    ) -> bool {
        // An update takes about two bytes, so a longer run is unlikely to fit.
        let Some(pair) = header
            .key
            .and_then(|key| key.base)
            .filter(|_| BlockMask::count(objects) <= output.packets.max_frame_bits() / 16)
        else {
            return false;
        };
        self.body.clear();
        let ticks = (pair.newer, output.source.store.tick());
        let reference = output.sender.acked_list().write(objects, ticks, &mut self.difference, &mut self.body);
        let header = RunHeader { layout: Layout::Listed { reference }, ..header };
        let end_bits = output.packets.max_frame_bits();
        self.fill_body(header, objects, output, |body, parts, cache| copy_deltas(body, end_bits, parts, cache))
            && self.send_body(header, content, objects, output)
    }

    /// Has `copy` add the deltas of all `objects` to the body. Fails if one of them is unfit, or they exceed a packet.
    #[inline]
    fn fill_body(
        &mut self,
        header: RunHeader,
        mut objects: &[BlockMask],
        output: &mut Output<'_, '_>,
        mut copy: impl FnMut(&mut BitWriter, &[Part], &EncodeCache) -> bool,
    ) -> bool {
        let Some(key) = header.key else { return false };
        while !objects.is_empty() {
            let are_plain = output.cache.fetch(key, objects, output.source.store, &mut self.parts);
            if !are_plain && self.parts.iter().any(|part| !unfit(part, output).is_empty()) {
                return false;
            }
            if !copy(&mut self.body, &self.parts, output.cache) {
                return false;
            }
            objects = &objects[self.parts.len()..];
        }
        true
    }

    /// Puts a header and the body into one packet, unless there is no room for all of it.
    fn send_body(
        &self,
        header: RunHeader,
        content: Content,
        objects: &[BlockMask],
        output: &mut Output<'_, '_>,
    ) -> bool {
        let len = self.body.len();
        let bits = RunHeader::MAX_BITS + golomb_len(len as u64, RunHeader::LENGTH_ORDER) + len;
        if bits > output.packets.max_frame_bits()
            || bits / 8 > output.packets.allowance()
            || !output.packets.reserve(bits)
        {
            return false;
        }
        let out = output.packets.frame(Frame::Run);
        header.write(out, output.source.store.tick());
        if header.layout == Layout::Speculative {
            out.put_golomb(len as u64, RunHeader::LENGTH_ORDER);
        }
        out.append(&self.body, 0..len);
        on_written(header, content, objects.iter().copied(), output);
        true
    }

    /// Finds out whether the delta of a large object fits a packet, by encoding it. Thousands of such objects may be
    /// waiting, so this gives up after the first that does not fit, and once more is encoded than the budget allows.
    fn fits_a_packet(&mut self, slot: Slot, key: EncodingKey, output: &mut Output<'_, '_>) -> bool {
        let Some(spent) = self.trial_bits.filter(|bits| bits / 8 <= output.packets.allowance()) else { return false };
        output.cache.fetch(key, &[BlockMask::of(slot)], output.source.store, &mut self.parts);
        let entry = output.cache.entry(self.parts[0].entry);
        let fits = entry.longer_than(slot.mask(), longest_delta_bits(output)).is_empty();
        self.trial_bits = fits.then(|| spent + entry.span(slot.place()).len());
        fits
    }

    #[inline]
    fn write_interleaved(
        &mut self,
        header: RunHeader,
        content: Content,
        mut objects: &[BlockMask],
        output: &mut Output<'_, '_>,
    ) -> Result<(), Slot> {
        let (now, mut open) = (output.source.store.tick(), None::<Gaps>);
        while !objects.is_empty() {
            objects = &objects[self.fetch(header.key, objects, output)..];
            let mut parts = self.parts.as_mut_slice();
            while let Some((part, place)) = parts.first().and_then(|part| Some(part).zip(part.objects.first())) {
                let (cache, packets) = (header.key.map(|_| &*output.cache), &mut *output.packets);
                let is_fresh = open.is_none();
                if is_fresh {
                    let delta_bits = cache.map_or(0, |cache| cache.entry(part.entry).span(place).len());
                    if !packets.reserve(RunHeader::MAX_BITS + Gaps::MAX_BITS + delta_bits) {
                        return Err(part.block.slot(place));
                    }
                    header.write(packets.frame(Frame::Run), now);
                }
                let (gaps, end_bits) = (open.get_or_insert_default(), packets.end_bits());
                let Cursor { part: finished, left } = copy(packets.out(), end_bits, gaps, parts, cache, is_fresh);
                let mut started = finished;
                if let Some(cut) = parts.get_mut(finished) {
                    gaps.write_stop(packets.out());
                    open = None;
                    cut.objects -= left;
                    started += usize::from(!cut.objects.is_empty());
                }
                on_written(header, content, parts[..started].iter().map(Part::block_mask), output);
                parts = &mut parts[finished..];
                if let Some(cut) = parts.first_mut() {
                    cut.objects = left;
                }
            }
        }
        if let Some(gaps) = open {
            gaps.write_stop(output.packets.out());
        }
        Ok(())
    }

    /// Makes parts of the first items of `objects`, and returns how many items that took.
    #[inline]
    fn fetch(&mut self, key: Option<EncodingKey>, objects: &[BlockMask], output: &mut Output<'_, '_>) -> usize {
        let Some(key) = key else {
            self.parts.clear();
            let parts =
                objects.iter().map(|&BlockMask { block, objects }| Part { block, objects, entry: EntryId::NONE });
            self.parts.extend(parts);
            return objects.len();
        };
        let are_plain = output.cache.fetch(key, objects, output.source.store, &mut self.parts);
        let count = self.parts.len();
        if !are_plain {
            self.set_unfit_apart(output);
        }
        count
    }

    #[cold]
    fn set_unfit_apart(&mut self, output: &Output<'_, '_>) {
        self.parts.retain_mut(|part| {
            let unfit = unfit(part, output);
            part.block_mask().with(unfit).append_to(&mut self.apart);
            part.objects -= unfit;
            !part.objects.is_empty()
        });
    }
}

fn longest_delta_bits(output: &Output<'_, '_>) -> usize {
    output.packets.max_frame_bits() - RunHeader::MAX_BITS - Gaps::MAX_BITS
}

/// The objects whose deltas are too long for this client's packets, or use tokens that the client lacks.
fn unfit(part: &Part, output: &Output<'_, '_>) -> Mask {
    let entry = output.cache.entry(part.entry);
    let with_new_tokens = entry.with_token(|id| !output.sender.tokens().knows(id, &output.source.store.tokens));
    (part.objects & with_new_tokens) | entry.longer_than(part.objects, longest_delta_bits(output))
}

fn can_be_listed(header: RunHeader) -> bool {
    header.key.is_some_and(|key| key.view == View::BYSTANDER && key.base.is_some())
}

/// Notes that objects went into the open packet.
#[inline]
fn on_written(
    header: RunHeader,
    content: Content,
    copied: impl ExactSizeIterator<Item = BlockMask> + Clone,
    output: &mut Output<'_, '_>,
) {
    let store = output.source.store;
    if let Some((profile, key)) = output.packets.profile().zip(header.key) {
        let subjects =
            copied.clone().flat_map(BlockMask::slots).filter_map(|slot| subject(slot, key, output.sender, store));
        subjects.for_each(|subject| add_to_profile(&subject, true, store, profile));
    }
    if !matches!(content, Content::GroupUpdate { .. }) {
        copied.clone().for_each(|item| output.sent.insert_all(item.block, item.objects));
    }
    output.sender.on_sent(output.packets.number(), store.tick(), header.key, content, copied);
}
