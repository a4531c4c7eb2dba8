//! The contents of arrays, and the parts of them that kernels see.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::low_word;
use crate::{Array, Diagnostic, Int, Label, Span, Type};

/// The most elements that the interpreter finds room for in one array.
const MAX_ELEMENTS: u64 = 1 << 28;

#[derive(Clone)]
pub struct Memory {
    element: Type,
    /// One of these two holds the elements, by their width.
    words: Vec<i64>,
    wide: Vec<Int>,
    /// An element is written if its stamp is `generation`, so that clearing takes no time.
    stamps: Vec<u32>,
    generation: u32,
    pub watches: Vec<Watch>,
}

/// The part of a memory that stands behind one of a kernel's arrays.
#[derive(Clone, Default)]
pub struct View {
    pub memory: usize,
    pub base: usize,
    pub sizes: SmallVec<[u64; 2]>,
    /// The size of the last dimension, and the product of the others.
    columns: u64,
    rows: u64,
}

/// Checks a loop's promise that no iteration touches an element that another one writes.
#[derive(Clone)]
pub struct Watch {
    /// The frame that runs the loop, and the loop.
    pub owner: (usize, Label),
    pub array: String,
    pub loop_name: String,
    pub promise: Span,
    pub view: View,
    pub iteration: u64,
    /// The first touch of each element, or the first write once there is one.
    pub touches: FxHashMap<usize, Touch>,
}

#[derive(Clone, Copy)]
pub struct Touch {
    iteration: u64,
    writes: bool,
    span: Span,
}

impl Memory {
    /// An empty memory, until it is cleared.
    pub fn new(element: Type) -> Memory {
        let (words, wide, stamps, watches) = Default::default();
        Memory { element, words, wide, stamps, generation: 0, watches }
    }

    /// Makes room for `count` elements of an array, all of them unwritten.
    pub fn clear(&mut self, array: &Array, count: usize) -> Result<(), Diagnostic> {
        if count as u64 > MAX_ELEMENTS {
            return Err(Diagnostic::error(format!("`{}` is too large to run", array.name))
                .label(array.span, format!("it has {count} elements"))
                .note(format!("the interpreter holds at most {MAX_ELEMENTS} in one array"))
                .hint("try a smaller size, for example with `-D`"));
        }
        if count > self.stamps.len() || self.generation == u32::MAX {
            self.stamps = vec![0; count];
            self.generation = 0;
            if self.element.width <= 64 {
                self.words = vec![0; count];
            } else {
                self.wide = vec![Int::ZERO; count];
            }
        }
        self.generation += 1;
        Ok(())
    }

    pub fn get(&self, position: usize) -> Option<Int> {
        (self.stamps[position] == self.generation).then(|| match self.words.get(position) {
            Some(&word) if self.element.signed => Int::from(word),
            Some(&word) => Int::from(word as u64),
            None => self.wide[position].clone(),
        })
    }

    pub fn set(&mut self, position: usize, value: &Int) {
        let value = self.element.wrap(value);
        match self.words.get_mut(position) {
            Some(word) => *word = low_word(&value),
            None => self.wide[position] = value,
        }
        self.stamps[position] = self.generation;
    }

    pub fn read(&self, view: &View) -> Vec<Option<Int>> {
        view.extent().map(|position| self.get(position)).collect()
    }

    /// Sets those elements of a view for which there is a value.
    pub fn write(&mut self, view: &View, elements: &[Option<Int>]) {
        for (position, element) in view.extent().zip(elements) {
            if let Some(value) = element {
                self.set(position, value);
            }
        }
    }

    #[inline]
    pub fn is_watched(&self) -> bool {
        !self.watches.is_empty()
    }

    /// An element, if nothing about reading it is unusual.
    #[inline]
    pub fn load_word(&self, position: usize) -> Option<i64> {
        let is_plain = self.stamps[position] == self.generation && !self.is_watched();
        is_plain.then(|| self.words[position])
    }

    #[inline]
    pub fn store_word(&mut self, position: usize, word: i64) {
        self.words[position] = word;
        self.stamps[position] = self.generation;
    }

    /// Tells the watches about an access.
    pub fn touch(&mut self, position: usize, writes: bool, span: Span) -> Result<(), Diagnostic> {
        let mut watches = self.watches.iter_mut();
        watches.try_for_each(|watch| watch.touch(position, writes, span))
    }
}

impl View {
    pub fn new(memory: usize, base: usize, sizes: SmallVec<[u64; 2]>) -> View {
        let (columns, rows) = match sizes.split_last() {
            Some((&last, others)) => (last, others.iter().product()),
            None => (1, 1),
        };
        View { memory, base, sizes, columns, rows }
    }

    pub fn count(&self) -> usize {
        (self.rows * self.columns) as usize
    }

    pub fn extent(&self) -> Range<usize> {
        self.base..self.base + self.count()
    }

    /// Where an element is in the memory, unless it is out of range.
    #[inline]
    pub fn position(&self, row: i64, column: i64) -> Option<usize> {
        let (row, column) = (row as u64, column as u64);
        let is_inside = row < self.rows && column < self.columns;
        is_inside.then(|| self.base + (row * self.columns + column) as usize)
    }

    /// Names the element at a position in the memory, as in `a[2][3]`.
    pub fn element_name(&self, array: &str, position: usize) -> String {
        let mut rest = (position - self.base) as u64;
        let mut indices = String::new();
        for size in self.sizes.iter().rev() {
            indices.insert_str(0, &format!("[{}]", rest % size));
            rest /= size;
        }
        format!("{array}{indices}")
    }
}

impl Watch {
    fn touch(&mut self, position: usize, writes: bool, span: Span) -> Result<(), Diagnostic> {
        if !self.view.extent().contains(&position) {
            return Ok(());
        }
        let touch = Touch { iteration: self.iteration, writes, span };
        let earlier = *self.touches.entry(position).or_insert(touch);
        if earlier.iteration != touch.iteration && (earlier.writes || writes) {
            return Err(self.broken(position, earlier, touch));
        }
        if writes && !earlier.writes {
            self.touches.insert(position, touch);
        }
        Ok(())
    }

    fn broken(&self, position: usize, earlier: Touch, later: Touch) -> Diagnostic {
        let Watch { array, loop_name, .. } = self;
        let element = self.view.element_name(array, position);
        let describe = |touch: Touch| {
            let verb = if touch.writes { "writes" } else { "reads" };
            format!("iteration {} {verb} `{element}`", touch.iteration)
        };
        Diagnostic::error(format!("loop `{loop_name}` breaks its promise `independent({array})`"))
            .label(later.span, describe(later))
            .label(earlier.span, describe(earlier))
            .label(self.promise, "promised here")
            .note("iterations are counted from 0")
            .hint("remove the promise; the loop is then right for any data")
    }
}
