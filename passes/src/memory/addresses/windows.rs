//! Groups the accesses that can share one word of each bank.
//!
//! A window's loads all run at the first of them, and its stores at the last.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use itertools::Itertools;
use kerf_ir::traverse::any_stmt;
use kerf_ir::{Access, Array, ArrayId, ExprId, Int, Kernel, Stmt, StmtKind};

use crate::analysis::affine::{Affine, AffineForms, Overlap};
use crate::memory::banks::{Index, Neighbourhood};

/// At most this many windows wait for more members, and each is compared with at most
/// `MAX_WATCHED` accesses. That keeps the search linear.
const MAX_OPEN: usize = 64;
const MAX_WATCHED: usize = 256;

/// Some loads, or some stores, of one array.
#[derive(Clone, Debug)]
pub struct Window {
    pub array: ArrayId,
    pub axes: Vec<Axis>,
    /// How many accesses it has.
    pub size: usize,
}

/// Where a window lies along one dimension.
#[derive(Clone, Debug)]
pub struct Axis {
    /// The index of its first access.
    pub first: ExprId,
    pub lowest: Affine,
    /// How far the highest index is above the lowest.
    pub spread: Int,
    pub banks: BTreeSet<u32>,
    neighbourhood: Neighbourhood,
}

impl Window {
    /// The window of one access alone.
    pub fn around(kernel: &Kernel, forms: &mut AffineForms, access: &Access) -> Window {
        let array = &kernel.arrays[access.array];
        let axes = access.exprs().iter().enumerate().map(|(dim, &first)| {
            let (split, max) = (array.split(dim), array.dims[dim].max);
            let index = Index::new(kernel, forms, first);
            let banks = index.banks(split, max);
            let neighbourhood = index.neighbourhood(split, max, banks.len());
            let banks = banks.into_iter().collect();
            Axis { first, lowest: index.form, spread: Int::ZERO, banks, neighbourhood }
        });
        Window { array: access.array, axes: axes.collect(), size: 1 }
    }

    /// The coordinates of each bank that it may touch, in row-major order.
    pub fn each_bank(&self) -> impl Iterator<Item = Vec<u32>> {
        self.axes.iter().map(|axis| axis.banks.iter().copied()).multi_cartesian_product()
    }

    pub fn only_bank(&self) -> Option<Vec<u32>> {
        self.each_bank().exactly_one().ok()
    }

    /// Whether it can take another access, and still need only one word of each bank.
    fn has_room_for(&self, array: &Array, access: &Window) -> bool {
        self.axes.iter().zip(&access.axes).enumerate().all(|(dim, (axis, other))| {
            axis.neighbourhood == other.neighbourhood
                && axis.reach_with(other).1 < Int::from(array.split(dim).banks())
        })
    }

    fn add(&mut self, access: &Window) {
        self.size += 1;
        for (axis, other) in self.axes.iter_mut().zip(&access.axes) {
            axis.banks.extend(&other.banks);
            (axis.lowest.constant, axis.spread) = axis.reach_with(other);
        }
    }
}

impl Axis {
    /// The constant of the lowest index, and the spread, with one more access.
    fn reach_with(&self, access: &Axis) -> (Int, Int) {
        let (low, new) = (&self.lowest.constant, &access.lowest.constant);
        match self.neighbourhood {
            Neighbourhood::Around(_) => {
                let high = (low + &self.spread).max(new.clone());
                (low.min(new).clone(), high - low.min(new))
            }
            _ => (low.clone(), Int::ZERO),
        }
    }
}

/// The window of each load and store of a kernel.
pub struct Windows {
    windows: Vec<Rc<Window>>,
    /// In program order.
    membership: VecDeque<usize>,
}

impl Windows {
    pub fn find(kernel: &Kernel, forms: &mut AffineForms) -> Windows {
        let found = Windows { windows: Vec::new(), membership: VecDeque::new() };
        let mut finder = Finder { kernel, forms, found, open: Vec::new() };
        finder.search(&kernel.body);
        finder.found
    }

    /// The number and the window of the next load or store, in program order.
    pub fn next_access(&mut self) -> (usize, Rc<Window>) {
        let number = self.membership.pop_front().expect("every access has a window");
        (number, Rc::clone(&self.windows[number]))
    }
}

/// A window that may get more members.
struct Open<'k> {
    number: usize,
    array: ArrayId,
    is_store: bool,
    /// For loads, the stores that a new member would pass; for stores, the members.
    stores: Vec<&'k Access>,
}

struct Finder<'k> {
    kernel: &'k Kernel,
    forms: &'k mut AffineForms,
    found: Windows,
    open: Vec<Open<'k>>,
}

impl<'k> Finder<'k> {
    fn search(&mut self, block: &'k [Stmt]) {
        let first_own = self.found.windows.len();
        for stmt in block {
            match &stmt.kind {
                StmtKind::Let(_) | StmtKind::Assign(_) => {}
                StmtKind::Load(node) => self.add(&node.access, false),
                StmtKind::Store(node) => self.add(&node.access, true),
                _ => {
                    // A load may move out of a branch, or ahead of a stream's wait.
                    let loads_pass = matches!(stmt.kind, StmtKind::If(_)) || stmt.lane().is_some();
                    let stores_pass =
                        self.open.iter().any(|open| open.is_store) && only_computes(stmt);
                    self.open.retain(|open| if open.is_store { stores_pass } else { loads_pass });
                    stmt.blocks().into_iter().for_each(|inner| self.search(inner));
                }
            }
        }
        self.open.retain(|open| open.number < first_own);
    }

    fn add(&mut self, access: &'k Access, is_store: bool) {
        let alone = Window::around(self.kernel, self.forms, access);
        let may_share = alone.only_bank().is_none()
            && access.exprs().iter().all(|&index| self.forms.is_stable(self.kernel, index));

        let joined = may_share.then(|| self.join(access, &alone, is_store)).flatten();
        let number = joined.unwrap_or(self.found.windows.len());
        self.found.membership.push_back(number);
        if joined.is_none() {
            self.found.windows.push(Rc::new(alone));
            if may_share {
                self.open.push(Open { number, array: access.array, is_store, stores: Vec::new() });
                self.open.drain(..self.open.len().saturating_sub(MAX_OPEN));
            }
        }
        self.show_to_open_windows(access, is_store, number);

        // A window with a store for each bank has no use for more.
        if is_store
            && self.found.windows[number].size
                >= self.kernel.arrays[access.array].bank_count() as usize
        {
            self.open.retain(|open| open.number != number);
        }
    }

    /// Adds an access to the first open window that can take it.
    fn join(&mut self, access: &Access, alone: &Window, is_store: bool) -> Option<usize> {
        let Finder { kernel, forms, found, open } = self;
        let mut candidates =
            open.iter().filter(|it| it.array == access.array && it.is_store == is_store);
        let open = candidates.find(|open| {
            found.windows[open.number].has_room_for(&kernel.arrays[access.array], alone)
                && (is_store || !may_touch(kernel, forms, &open.stores, access))
        })?;
        Rc::make_mut(&mut found.windows[open.number]).add(alone);
        Some(open.number)
    }

    /// Closes the windows of stores that cannot pass an access, which is in window `number`.
    fn show_to_open_windows(&mut self, access: &'k Access, is_store: bool, number: usize) {
        let Finder { kernel, forms, open, .. } = self;
        // A store brings the earlier ones of its window down to where it stands.
        let own = open.iter().find(|open| open.is_store && open.number == number);
        let brought = own.map_or(Vec::new(), |open| open.stores.clone());

        open.retain_mut(|open| {
            if open.array != access.array {
                return true;
            }
            if open.is_store && open.number != number {
                return !may_touch(kernel, forms, &open.stores, access);
            }
            if !open.is_store {
                open.stores.extend(&brought);
            }
            open.stores.extend(is_store.then_some(access));
            open.stores.len() < MAX_WATCHED
        });
    }
}

fn may_touch(
    kernel: &Kernel,
    forms: &mut AffineForms,
    stores: &[&Access],
    access: &Access,
) -> bool {
    stores.iter().any(|store| forms.overlap(kernel, store, access) != Overlap::Never)
}

/// Whether a statement has no effect but on variables.
fn only_computes(stmt: &Stmt) -> bool {
    use StmtKind::*;
    !any_stmt(std::slice::from_ref(stmt), |it| {
        !matches!(it.kind, Let(_) | Assign(_) | Load(_) | If(_))
    })
}
