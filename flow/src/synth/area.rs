//! Counts the cells of a mapped module.

use std::fmt;

use kerf_ir::Family;
use serde_json::Value as Json;

#[derive(Clone, Copy, Debug, Default)]
pub struct Area {
    pub luts: u64,
    pub ffs: u64,
    pub dsps: u64,
    pub brams: u64,
}

impl Area {
    /// `module` is in Yosys's JSON.
    pub(super) fn of(module: &Json, family: Family) -> Option<Area> {
        let mut area = Area::default();
        for cell in module["cells"].as_object()?.values() {
            area.add(family, cell["type"].as_str()?);
        }
        Some(area)
    }

    fn add(&mut self, family: Family, cell: &str) {
        let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| cell.starts_with(prefix));
        match family {
            Family::Ecp5 if is(&["LUT4"]) => self.luts += 1,
            // A carry cell fills two LUTs, and a distributed RAM six.
            Family::Ecp5 if is(&["CCU2C"]) => self.luts += 2,
            Family::Ecp5 if is(&["TRELLIS_DPR16X4"]) => self.luts += 6,
            Family::Ecp5 if is(&["TRELLIS_FF"]) => self.ffs += 1,
            Family::Ecp5 if is(&["MULT18X18D"]) => self.dsps += 1,
            Family::Ecp5 if is(&["DP16KD", "PDPW16KD"]) => self.brams += 1,

            Family::Ice40 if is(&["SB_LUT4"]) => self.luts += 1,
            Family::Ice40 if is(&["SB_DFF"]) => self.ffs += 1,
            Family::Ice40 if is(&["SB_MAC16"]) => self.dsps += 1,
            Family::Ice40 if is(&["SB_RAM", "SB_SPRAM"]) => self.brams += 1,

            Family::Xc7 if is(&["RAMB"]) => self.brams += 1,
            Family::Xc7 if is(&["LUT", "SRL", "RAM"]) => self.luts += 1,
            Family::Xc7 if is(&["FD"]) => self.ffs += 1,
            Family::Xc7 if is(&["DSP"]) => self.dsps += 1,
            _ => {}
        }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Area { luts, ffs, dsps, brams } = self;
        write!(f, "{luts} LUTs, {ffs} flip-flops, {dsps} DSPs, {brams} block RAMs")
    }
}
